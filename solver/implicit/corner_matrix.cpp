#include "solver/implicit/corner_matrix.hpp"

#include "mesh/parallel.hpp"
#include "solver/implicit/element_matrix.hpp"

namespace tetfem::detail {
namespace {

// What is beyond this is left to the iterations.
constexpr double most_bulk_over_shear = 6;

// By the present position, times the volume ratio, so that a crushed element has no large ones.
Gradients present_gradients(const Tetrahedron<double>& tet, int point, int points, double& volume) {
  const RestShape<double> shape = rest_shape(tet);
  const Block3 cofactor = plus_identity(deformation_of(tet, shape).g);
  Gradients gradients = gradients_at(shape, point, points);
  for (int i = 0; i < (points == 1 ? 4 : quadratic_nodes); ++i) gradients[i] = cofactor * gradients[i];
  volume = shape.six_volumes / (6 * points);
  return gradients;
}

}  // namespace

CornerLevel::CornerLevel(const ModelData& model, std::span<const std::int32_t> order)
    : model_(model), order_(order), vertex_of_(model.mesh.nodes.size(), -1), uses_(uses_of_nodes(model.mesh)) {
  const Csr graph = node_graph(model.mesh, /*corners_only=*/true);
  for (const int node : order) {
    if (graph[node].empty()) continue;
    vertex_of_[node] = count_of(nodes_);
    nodes_.push_back(node);
  }
  for (const int node : nodes_) {
    pattern_.items.push_back(vertex_of_[node]);
    for (const int other : graph[node]) pattern_.items.push_back(vertex_of_[other]);
    std::sort(pattern_.items.begin() + pattern_.offsets.back(), pattern_.items.end());
    pattern_.close_row();
  }
}

LinkedVertices CornerLevel::links() const {
  const MixedLaw<double> law = model_.materials.law();
  std::vector<double> shears;
  for (const MaterialEntry<double>& entry : model_.materials.arrays.entries)
    shears.push_back(initial_moduli(entry).shear);
  LinkedVertices found{pattern_, std::vector<float>(pattern_.items.size())};
  parallel_for(pattern_.rows(), light_work / 64, [&](int vertex) {
    for (const int use : uses_[nodes_[vertex]]) {
      const int tet = use / nodes_per_tet(model_.mesh);
      const auto shear = static_cast<float>(law.scale_at<double>(place_of(tet)) * shears[law.table.entry_number(tet)]);
      for (const int node : model_.mesh.tets[tet]) {
        const auto place = std::ranges::lower_bound(pattern_[vertex], vertex_of_[node]) - pattern_[vertex].begin();
        float& modulus = found.moduli[pattern_.offsets[vertex] + place];
        modulus = std::max(modulus, shear);
      }
    }
  });
  return found;
}

CornerLevel::Matrices CornerLevel::assemble(const Linearisation& state) const {
  const TetMesh& mesh = model_.mesh;
  const DeformedMesh deformed(model_, state.displacements);
  std::vector<ElasticModuli> moduli(mesh.tets.size());
  parallel_for(count_of(moduli), light_work / 16, [&](int tet) {
    const Tetrahedron<double> corners = tetrahedron_of(mesh, tet, state.displacements);
    moduli[tet] = present_moduli(deformed, place_of(tet), deformation_of(corners, rest_shape(corners)));
    moduli[tet].bulk = std::min(moduli[tet].bulk, most_bulk_over_shear * moduli[tet].shear);
  });
  Matrices out{{pattern_, std::vector<Block3>(pattern_.items.size()), pattern_.rows()}, {}, {}};
  BlockMatrix& matrix = out.matrix;
  for (const int node : nodes_) {
    out.positions.push_back(vec_of(mesh.nodes[node]) + vec_of(state.displacements[node]));
    out.projections.push_back(state.projections[node]);
    matrix.blocks[matrix.place_of(vertex_of_[node], vertex_of_[node])] = state.springs[node];
  }
  if (model_.is_quadratic()) add_quadratic_level(state, moduli, out);
  const int each = nodes_per_tet(mesh);
  parallel_for(matrix.rows(), light_work / 256, [&](int vertex) {
    for (const int use : uses_[nodes_[vertex]]) {
      double volume = 0;
      const Gradients g = present_gradients(tetrahedron_of(mesh, use / each, state.displacements), 0, 1, volume);
      for (int j = 0; j < 4; ++j) {
        Block3& block = matrix.blocks[matrix.place_of(vertex, vertex_of_[mesh.tets[use / each][j]])];
        block = block + isotropic_block(moduli[use / each], volume * g[use % each], g[j]);
      }
    }
    for (int i = pattern_.offsets[vertex]; i < pattern_.offsets[vertex + 1]; ++i)
      matrix.blocks[i] =
          product_of(out.projections[vertex], product_of(matrix.blocks[i], out.projections[pattern_.items[i]]));
  });
  return out;
}

void CornerLevel::add_quadratic_level(const Linearisation& state, std::span<const ElasticModuli> moduli,
                                      Matrices& out) const {
  const TetMesh& mesh = model_.mesh;
  constexpr int batch = 1 << 14;
  std::vector<Block3> diagonal = state.springs;
  std::vector<std::array<Block3, quadratic_nodes>> of_tets(batch);
  for (int first = 0; first < count_of(mesh.tets); first += batch) {
    const int count = std::min(batch, count_of(mesh.tets) - first);
    parallel_for(count, light_work / 128, [&](int i) {
      const ElementPoints points(mesh, first + i, state.displacements);
      of_tets[i] = {};
      for (int point = 0; point < quadrature_points; ++point) {
        double volume = 0;
        const Gradients g = present_gradients(points.at(point), point, quadrature_points, volume);
        for (int k = 0; k < quadratic_nodes; ++k)
          of_tets[i][k] = of_tets[i][k] + isotropic_block(moduli[first + i], volume * g[k], g[k]);
      }
    });
    for (int i = 0; i < count; ++i) {
      const ElementNodes nodes = nodes_of(mesh, first + i);
      for (int k = 0; k < quadratic_nodes; ++k) diagonal[nodes[k]] = diagonal[nodes[k]] + of_tets[i][k];
    }
  }
  out.interpolation.columns = count_of(nodes_);
  for (const int node : order_) {
    const Block3& free = state.projections[node];
    out.inverse_diagonal.push_back(
        product_of(free, product_of(regularised_inverse(product_of(free, product_of(diagonal[node], free))), free)));
    const int use = uses_[node].front();
    std::vector ends{vertex_of_[node]};
    if (ends.front() < 0) {
      const auto [a, b] = ends_of(mesh.tets[use / quadratic_nodes], use % quadratic_nodes - 4);
      ends = {std::min(vertex_of_[a], vertex_of_[b]), std::max(vertex_of_[a], vertex_of_[b])};
    }
    for (const int end : ends) {
      out.interpolation.pattern.items.push_back(end);
      out.interpolation.blocks.push_back((1.0 / count_of(ends)) * product_of(free, out.projections[end]));
      Block3& lumped = out.matrix.blocks[out.matrix.place_of(end, end)];
      if (ends.size() == 2) lumped = lumped + 0.5 * state.springs[node];
    }
    out.interpolation.pattern.close_row();
  }
}

}  // namespace tetfem::detail
