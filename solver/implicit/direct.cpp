#include "solver/implicit/direct.hpp"

#include <numeric>

#include "mesh/parallel.hpp"
#include "mesh/partition.hpp"
#include "solver/algebra/sparse_ldlt.hpp"
#include "solver/implicit/element_matrix.hpp"

namespace tetfem::detail {
namespace {

constexpr int most_direct_nodes = 600'000;
constexpr std::size_t most_factor_entries = 400'000'000;

bool has_pressure(const ModelData& model, int node, int channel) {
  return channel < model.pressure_channels() && model.pressure_factor(node, channel) > 0;
}

// Nested dissection of the corners. An edge node goes just before the earlier of its ends.
std::vector<std::int32_t> elimination_order(const TetMesh& mesh) {
  const Csr corners = node_graph(mesh, /*corners_only=*/true);
  std::vector<std::int32_t> number(mesh.nodes.size());
  Csr compact;
  for (int node = 0; node < corners.rows(); ++node) {
    if (corners[node].empty()) continue;
    number[node] = compact.rows();
    compact.offsets.push_back(corners.offsets[node + 1]);
  }
  for (const int node : corners.items) compact.items.push_back(number[node]);
  const std::vector<std::int32_t> place = dissection_places(std::move(compact));
  std::vector<std::int32_t> keys(mesh.nodes.size());
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    for (const int node : mesh.tets[tet]) keys[node] = 2 * place[number[node]] + 1;
    for (int edge = 0; edge < 6 && !mesh.edge_nodes.empty(); ++edge) {
      const auto [a, b] = ends_of(mesh.tets[tet], edge);
      keys[mesh.edge_nodes[tet][edge]] = std::min(keys[a], keys[b]) - 1;
    }
  }
  return group_by_key(keys, 2 * count_of(place)).items;
}

class Direct final : public Preconditioner {
 public:
  Direct(const ModelData& model, const DeviceAlgebra& algebra, DirectPlan plan, InstructionSet instruction_set)
      : model_(model),
        algebra_(algebra),
        matrix_(std::move(plan.supernodes), instruction_set),
        first_(matrix_.shape().first_unknown),
        staged_(algebra.nodes()),
        values_(matrix_.unknowns()) {}

  // The exact tangent, unless that has a direction of negative curvature.
  bool set_up(const Linearisation& state) override {
    DeformedMesh deformed(model_, state.displacements);
    deformed.add_to_pressures(state.pressure_offsets);
    projections_.resize(state.displacements.size());
    for (int node = 0; node < count_of(projections_); ++node) projections_[node] = state.projection(node);
    return std::ranges::any_of(std::array{Tangent::exact, Tangent::definite}, [&](Tangent tangent) {
      assemble(state, deformed, tangent);
      return matrix_.factorise() == matrix_.unknowns() - 3 * algebra_.nodes();
    });
  }

  void apply(const Triple* residual, Triple* out) override {
    const auto [executor, nodes, order] = algebra_.engine();
    executor.copy(staged_.data(), residual, std::span(staged_).size_bytes());
    std::ranges::fill(values_, 0);
    for (int node = 0; node < nodes.count; ++node)
      std::ranges::copy(array_of(staged_[node]), &values_[first_[order[node]]]);
    matrix_.solve(values_);
    for (int node = 0; node < nodes.count; ++node) {
      const double* const own = &values_[first_[order[node]]];
      staged_[node] = projections_[order[node]] * Vec{own[0], own[1], own[2]};
    }
    executor.copy(out, staged_.data(), std::span(staged_).size_bytes());
  }

  [[nodiscard]] int cost_of_set_up() const override {
    return 8 + static_cast<int>(matrix_.shape().products / static_cast<double>(matrix_.shape().entries) / 30);
  }

 private:
  // Among the node's unknowns.
  [[nodiscard]] int pressure_place(int node, int channel) const {
    int place = 3;
    for (int earlier = 0; earlier < channel; ++earlier) place += has_pressure(model_, node, earlier) ? 1 : 0;
    return place;
  }

  void assemble(const Linearisation& state, const DeformedMesh& deformed, Tangent tangent) {
    constexpr int batch = 128;
    matrix_.clear();
    diagonal_.assign(model_.mesh.nodes.size(), 0);
    std::vector<ElementMatrix> matrices(batch);
    std::vector<Places> places(batch);
    const int tets = count_of(model_.mesh.tets);
    for (int first = 0; first < tets; first += batch) {
      const int count = std::min(batch, tets - first);
      parallel_for(count, 8, [&](int i) {
        find_element_matrix(model_, deformed, first + i, tangent, state, matrices[i]);
        prepare(first + i, matrices[i], places[i]);
      });
      for (int i = 0; i < count; ++i) add_element(first + i, deformed.channel_at(first + i), matrices[i], places[i]);
    }
    for (const int node : algebra_.engine().order) add_node(node, state.springs(node, model_.masses[node]));
  }

  using Places = std::array<std::array<SparseLdlt::Block, quadratic_nodes>, quadratic_nodes>;

  // Takes out the held directions, and finds where the blocks go.
  void prepare(int tet, ElementMatrix& matrix, Places& places) {
    const ElementNodes nodes = nodes_of(model_.mesh, tet);
    const auto is_held = [&](int i) { return trace(projections_[nodes[i]]) < 2.5; };
    for (int i = 0; i < nodes.count; ++i) {
      for (int j = 0; j <= i; ++j) {
        Block3& block = matrix.stiffness[i][j];
        if (is_held(i) || is_held(j))
          block = product_of(projections_[nodes[i]], product_of(block, projections_[nodes[j]]));
        const auto [column, row] = std::minmax(first_[nodes[i]], first_[nodes[j]]);
        places[i][j] = matrix_.block_at(row, column);
      }
      for (Vec& force : matrix.coupling[i]) force = projections_[nodes[i]] * force;
    }
  }

  void add_element(int tet, int channel, const ElementMatrix& matrix, const Places& places) {
    const ElementNodes nodes = nodes_of(model_.mesh, tet);
    const int corners = model_.pressure_channels() > 0 ? 4 : 0;
    for (int i = 0; i < nodes.count; ++i) {
      diagonal_[nodes[i]] += std::abs(trace(matrix.stiffness[i][i]));
      for (int j = 0; j <= i; ++j) {
        const bool turned = first_[nodes[i]] < first_[nodes[j]];
        const auto at = [&](int of_i, int of_j) -> double& {
          return turned ? places[i][j].at(of_j, of_i) : places[i][j].at(of_i, of_j);
        };
        const auto entries = std::bit_cast<std::array<double, 9>>(matrix.stiffness[i][j]);
        for (int k = 0; k < 9; ++k) at(k / 3, k % 3) += entries[k];
        for (int axis = 0; axis < 3; ++axis) {
          if (j < corners) at(axis, pressure_place(nodes[j], channel)) += array_of(matrix.coupling[i][j])[axis];
          if (i < corners) at(pressure_place(nodes[i], channel), axis) += array_of(matrix.coupling[j][i])[axis];
        }
      }
    }
  }

  void add_node(int node, const Block3& springs) {
    constexpr double against_rigid_motion = 1e-13;
    const Block3& free = projections_[node];
    const double scale = diagonal_[node] > 0 ? diagonal_[node] : 1;
    const Block3 added = product_of(free, product_of(springs, free)) +
                         combine(-scale, free, 0.0, free, scale * (1 + against_rigid_motion));
    const SparseLdlt::Block block = matrix_.block_at(first_[node], first_[node]);
    const auto entries = std::bit_cast<std::array<double, 9>>(added);
    for (int k = 0; k < 9; ++k) block.at(k / 3, k % 3) += entries[k];
    for (int channel = 0, place = 3; channel < model_.pressure_channels(); ++channel) {
      if (!has_pressure(model_, node, channel)) continue;
      block.at(place, place) = -1 / (24 * model_.pressure_factor(node, channel));
      ++place;
    }
  }

  const ModelData& model_;
  const DeviceAlgebra& algebra_;
  SparseLdlt matrix_;
  const std::vector<std::int32_t>& first_;  // per node of the model, its first unknown
  std::vector<Block3> projections_;
  std::vector<double> diagonal_;  // per node, the trace of its stiffness
  std::vector<Triple> staged_;
  std::vector<double> values_;
};

}  // namespace

std::optional<DirectPlan> plan_direct(const ModelData& model) {
  const auto nodes = std::ranges::count_if(model.masses, [](double mass) { return mass > 0; });
  if (nodes > most_direct_nodes) return std::nullopt;
  DirectPlan plan{std::vector<std::int32_t>(model.masses.size()), {}};
  for (int node = 0; node < count_of(plan.sizes); ++node) {
    if (model.masses[node] == 0) continue;
    plan.sizes[node] = 3;
    for (int channel = 0; channel < most_pressure_channels; ++channel)
      plan.sizes[node] += has_pressure(model, node, channel) ? 1 : 0;
  }
  plan.supernodes =
      find_supernodes(node_graph(model.mesh, /*corners_only=*/false), plan.sizes, elimination_order(model.mesh));
  if (plan.supernodes.entries > most_factor_entries) return std::nullopt;
  return plan;
}

std::unique_ptr<Preconditioner> make_direct(const ModelData& model, const DeviceAlgebra& algebra, DirectPlan plan,
                                            InstructionSet instruction_set) {
  return std::make_unique<Direct>(model, algebra, std::move(plan), instruction_set);
}

}  // namespace tetfem::detail
