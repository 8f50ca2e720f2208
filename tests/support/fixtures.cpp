#include "tests/support/fixtures.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <random>

#include "mesh/generators.hpp"
#include "mesh/geometry.hpp"
#include "solver/common/names.hpp"

namespace tetfem::testing {
namespace {

Field read_into_poison(Simulation& simulation, void (Simulation::*read)(std::span<Vector>), const TetMesh& mesh) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  Field field(mesh.nodes.size(), {nan, nan, nan});
  (simulation.*read)(field);
  return field;
}

}  // namespace

TetMesh box_of(int x_cells, int y_cells, int z_cells) {
  return detail::make_box({x_cells, y_cells, z_cells}, {x_cells * cell, y_cells * cell, z_cells * cell}, 0.15);
}

TetMesh shuffled_mesh(int count) {
  int cells = 1;
  while (6 * cells * cells * cells < count) ++cells;
  const TetMesh cube = box_of(cells, cells, cells);
  std::mt19937 random(count);
  std::vector<std::int32_t> number(cube.nodes.size());
  std::iota(number.begin(), number.end(), 0);
  std::ranges::shuffle(number, random);

  TetMesh mesh{cube.nodes, {cube.tets.begin(), cube.tets.begin() + count}};
  for (std::size_t node = 0; node < number.size(); ++node) mesh.nodes[number[node]] = cube.nodes[node];
  for (Tet& tet : mesh.tets) {
    for (std::int32_t& node : tet) node = number[node];
    std::ranges::shuffle(tet, random);
  }
  std::ranges::shuffle(mesh.tets, random);
  return mesh;
}

TetMesh star_mesh(int cells) {
  const TetMesh cube = box_of(cells, cells, cells);
  const double side = cells * cell;
  TetMesh star{{{side / 2, side / 2, side / 2}}, {}};
  star.nodes.insert(star.nodes.end(), cube.nodes.begin(), cube.nodes.end());
  for (const Tet& tet : cube.tets) {
    for (int skipped = 0; skipped < 4; ++skipped) {
      const Tet cone{0, 1 + tet[(skipped + 1) % 4], 1 + tet[(skipped + 2) % 4], 1 + tet[(skipped + 3) % 4]};
      for (int axis = 0; axis < 3; ++axis) {
        const auto at = [&](int corner) { return star.nodes[cone[corner]][axis]; };
        if (at(1) == at(2) && at(1) == at(3)) star.tets.push_back(cone);  // only the cube's sides are not jittered
      }
    }
  }
  return star;
}

TetMesh with_edge_nodes(TetMesh mesh, double bulge) {
  constexpr std::array<std::array<int, 2>, 6> edges{{{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}}};
  std::mt19937 random(5);
  std::uniform_real_distribution offset(-1.0, 1.0);
  std::map<std::pair<int, int>, int> node_of_edge;
  for (const Tet& tet : mesh.tets) {
    EdgeNodes& nodes = mesh.edge_nodes.emplace_back();
    for (int edge = 0; edge < 6; ++edge) {
      const auto [a, b] = std::minmax(tet[edges[edge][0]], tet[edges[edge][1]]);
      const auto [place, is_new] = node_of_edge.try_emplace({a, b}, mesh.nodes.size());
      nodes[edge] = place->second;
      if (!is_new) continue;
      const Vector from = mesh.nodes[a];
      const Vector to = mesh.nodes[b];
      const double reach = bulge * std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]);
      Vector& middle = mesh.nodes.emplace_back();
      for (int i = 0; i < 3; ++i) middle[i] = (from[i] + to[i]) / 2 + (from[i] == to[i] ? 0 : reach * offset(random));
    }
  }
  return mesh;
}

void add_sliver(TetMesh& mesh, int element, double share) {
  const Tet tet = mesh.tets[element];
  Vector& inner = mesh.nodes.emplace_back();
  for (int i = 0; i < 12; ++i) inner[i % 3] += (i / 3 == 0 ? share : (1 - share) / 3) * mesh.nodes[tet[i / 3]][i % 3];
  mesh.tets.erase(mesh.tets.begin() + element);
  for (int corner = 0; corner < 4; ++corner) {
    mesh.tets.push_back(tet);
    mesh.tets.back()[corner] = static_cast<std::int32_t>(mesh.nodes.size() - 1);
  }
}

std::vector<std::int32_t> nodes_where(const TetMesh& mesh, const std::function<bool(const Vector&)>& test) {
  std::vector<bool> used = detail::used_nodes(mesh);
  for (const EdgeNodes& edges : mesh.edge_nodes) {
    for (const int node : edges) used[node] = true;
  }
  std::vector<std::int32_t> nodes;
  for (std::int32_t node = 0; node < std::ssize(used); ++node) {
    if (used[node] && test(mesh.nodes[node])) nodes.push_back(node);
  }
  return nodes;
}

std::vector<std::int32_t> side_of(const TetMesh& mesh, int axis, double at) {
  return nodes_where(mesh, [&](const Vector& x) { return std::abs(x[axis] - at) < 1e-9; });
}

std::vector<std::int32_t> all_nodes(const TetMesh& mesh) {
  return nodes_where(mesh, [](const Vector&) { return true; });
}

std::vector<Support> rollers(const TetMesh& mesh) {
  return {{"x", side_of(mesh, 0, 0), {0.0, std::nullopt, std::nullopt}},
          {"y", side_of(mesh, 1, 0), {std::nullopt, 0.0, std::nullopt}},
          {"z", side_of(mesh, 2, 0), {std::nullopt, std::nullopt, 0.0}}};
}

Field field_of(const TetMesh& mesh, const std::function<Vector(const Vector&)>& function) {
  Field field(mesh.nodes.size());
  for (const int node : all_nodes(mesh)) field[node] = function(mesh.nodes[node]);
  return field;
}

Field wavy_field(const TetMesh& mesh, double strain, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution noise(-0.05, 0.05);
  return field_of(mesh, [&](const Vector& x) {
    Vector u{};
    for (int axis = 0; axis < 3; ++axis) {
      const double phase = (0.6 * x[axis] + 0.8 * x[(axis + 1) % 3]) / (2 * cell) + axis + seed;
      u[axis] = strain * cell * (2 * std::sin(phase) + noise(random));
    }
    return u;
  });
}

Material neo_hookean(double young, double poisson, double density) {
  return {.parameters = {{"young", {young}}, {"poisson", {poisson}}}, .density = density};
}

Setup dynamic_setup(std::int64_t steps, Element element) {
  return {.element = element, .analysis = {.type = AnalysisType::dynamics, .steps = steps, .max_added_mass = 0}};
}

Field displacements_of(Simulation& simulation, const TetMesh& mesh) {
  return read_into_poison(simulation, &Simulation::read_displacements, mesh);
}

Field velocities_of(Simulation& simulation, const TetMesh& mesh) {
  return read_into_poison(simulation, &Simulation::read_velocities, mesh);
}

Field forces_of(Simulation& simulation, const TetMesh& mesh) {
  return read_into_poison(simulation, &Simulation::read_internal_forces, mesh);
}

Field reactions_of(Simulation& simulation) {
  Field forces;
  for (const Reaction& reaction : simulation.measure().reactions) forces.push_back(reaction.force);
  return forces;
}

std::vector<ElementResult> elements_of(Simulation& simulation, const TetMesh& mesh) {
  std::vector<ElementResult> results(mesh.tets.size());
  simulation.read_elements(results);
  return results;
}

double true_limit(const TetMesh& mesh, Setup setup, const std::vector<double>& inertias, const Field& shape) {
  std::vector<bool> held(mesh.nodes.size());
  for (const Support& support : std::exchange(setup.supports, {})) {
    for (const int node : support.nodes) held[node] = true;
  }
  setup.analysis.time_step = 1e-12;  // so that it spends no time on a limit of its own
  Simulation simulation(Model::build(mesh, setup),
                        {.device = Device::cpu, .precision = Precision::float64, .threads = 1});
  simulation.set_state(shape);
  const Field forces = forces_of(simulation, mesh);

  std::mt19937 random(1);
  std::normal_distribution normal;
  Field mode = field_of(mesh, [&](const Vector&) { return Vector{normal(random), normal(random), normal(random)}; });
  double squared_frequency = 0;
  for (int iteration = 0; iteration < 150; ++iteration) {
    const double nudge = 1e-7 * cell / largest(mode);
    Field nudged = shape;
    for (std::size_t i = 0; i < 3 * mode.size(); ++i)
      nudged[i / 3][i % 3] += mode[i / 3][i % 3] *= held[i / 3] ? 0 : nudge;
    simulation.set_state(nudged);
    const Field pushed = forces_of(simulation, mesh);
    double work = 0;
    double inertia = 0;
    for (std::size_t i = 0; i < 3 * mode.size(); ++i) {
      double& move = mode[i / 3][i % 3];
      const double change = pushed[i / 3][i % 3] - forces[i / 3][i % 3];
      work += change * move;
      inertia += inertias[i / 3] * move * move;
      // The shift keeps negative eigenvalues from winning.
      move = change / inertias[i / 3] + 0.2 * std::abs(squared_frequency) * move;
    }
    squared_frequency = work / inertia;
  }
  return 2 / std::sqrt(squared_frequency);
}

double largest(const Field& field) {
  double most = 0;
  for (const Vector& v : field) {
    if (!std::isfinite(v[0] + v[1] + v[2])) return std::numeric_limits<double>::infinity();
    most = std::max(most, std::hypot(v[0], v[1], v[2]));
  }
  return most;
}

double relative_error(const Field& got, const Field& wanted) {
  Field difference = wanted;
  for (std::size_t node = 0; node < wanted.size(); ++node) {
    for (int axis = 0; axis < 3; ++axis) difference[node][axis] -= got.at(node)[axis];
  }
  return largest(difference) / largest(wanted);
}

void OnEachDevice::SetUp() {
  if (GetParam() == Device::cuda) {
    SKIP_WITHOUT_GPU();
  }
}

std::string device_label(const ::testing::TestParamInfo<Device>& info) { return detail::name_of(info.param); }

}  // namespace tetfem::testing
