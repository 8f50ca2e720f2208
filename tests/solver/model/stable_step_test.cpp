// The automatic time step against the true limit, which power iteration finds from differences of the forces.

#include <cmath>
#include <random>

#include "solver/api/access.hpp"
#include "solver/model/masses.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

constexpr Options exactly{.device = Device::cpu, .precision = Precision::float64, .threads = 1};

// The limit that the stability check finds for a free body in this shape, over the true one.
double share_of_true_limit(const TetMesh& mesh, Setup setup, const Field& shape) {
  setup.supports.clear();
  setup.tools.clear();
  const Model model = Model::build(mesh, setup);
  const std::vector<double>& inertias = detail::Access::data(model).inertias;
  Simulation simulation(model, exactly);
  simulation.set_state(shape);
  const double found = simulation.advance(0).time_step / detail::step_safety;
  const Field forces = forces_of(simulation, mesh);

  std::mt19937 random(1);
  std::normal_distribution normal;
  Field mode = field_of(mesh, [&](const Vector&) { return Vector{normal(random), normal(random), normal(random)}; });
  double squared_frequency = 0;
  for (int iteration = 0; iteration < 40; ++iteration) {
    const double nudge = 1e-7 * cell / largest(mode);
    Field nudged = shape;
    for (std::size_t i = 0; i < 3 * mode.size(); ++i) nudged[i / 3][i % 3] += mode[i / 3][i % 3] *= nudge;
    simulation.set_state(nudged);
    const Field pushed = forces_of(simulation, mesh);
    double work = 0;
    double inertia = 0;
    for (std::size_t i = 0; i < 3 * mode.size(); ++i) {
      double& move = mode[i / 3][i % 3];
      const double change = pushed[i / 3][i % 3] - forces[i / 3][i % 3];
      work += change * move;
      inertia += inertias[i / 3] * move * move;
      move = change / inertias[i / 3];
    }
    squared_frequency = work / inertia;
  }
  return found * std::sqrt(std::max(squared_frequency, 0.0)) / 2;
}

constexpr unsigned linear_trials = 12;
constexpr unsigned trials = 18;

// Random meshes, materials and mass scaling.
std::pair<TetMesh, Setup> trial(unsigned seed) {
  TetMesh mesh = box_of(4, 3, 1 + static_cast<int>(seed % 3));
  const double poisson = std::array{0.49, 0.3, 0.499, 0.45}[seed % 4];
  if (seed % 5 < 2) add_sliver(mesh, static_cast<int>(seed % 50), 0.02);
  Setup setup{
      .materials = {neo_hookean(3000, poisson)},
      .analysis = {
          .type = AnalysisType::dynamics, .duration = 1, .damping = 5, .max_added_mass = 0.02 * (seed % 7 < 4)}};
  if (seed % 3 == 1) {
    setup.materials.push_back(neo_hookean(20000, poisson));
    for (int tet = 0; tet < 30; ++tet) setup.materials.back().tets.push_back(tet);
  }
  if (seed % 6 == 2) setup.materials[0].model = "corotational";
  if (seed >= linear_trials) {
    setup.element = Element::t10;
    mesh = with_edge_nodes(std::move(mesh), seed % 5 < 2 ? 0 : 0.02);
  }
  return {std::move(mesh), std::move(setup)};
}

TEST(StableStep, IsBelowTheTrueLimitAtRestButNotFarBelow) {
  for (unsigned seed = 0; seed < trials; ++seed) {
    const auto [mesh, setup] = trial(seed);
    const double share = share_of_true_limit(mesh, setup, Field(mesh.nodes.size()));
    EXPECT_LT(share, 1) << seed;
    EXPECT_GT(share, 0.4) << seed;
  }
}

// The shapes that a body takes as it is dented, and then stretched and twisted far, and shapes of mere noise.
TEST(StableStep, StaysBelowItAsTheBodyDeformsUnevenly) {
  for (unsigned seed = 0; seed < trials; ++seed) {
    auto [mesh, setup] = trial(seed);
    const double top = mesh.nodes[19 + 20 * (1 + seed % 3)][2];
    setup.supports = stretch_test_supports(mesh);
    setup.supports[1].rotation = Rotation{{1, 0, 0}, {0, 1.5 * cell, top / 2}, 0};
    setup.tools = {{.radius = cell / 2, .friction = 0.5, .path = {{{2 * cell, cell, top + cell / 2}}}}};
    Simulation simulation(Model::build(mesh, setup), exactly);
    const auto check = [&, &mesh = mesh, &setup = setup](const Field& shape) {
      EXPECT_LT(share_of_true_limit(mesh, setup, shape), 1) << seed;
    };
    simulation.move_tool(0, {{2.3 * cell, cell, top - 0.4 * cell}});
    EXPECT_EQ(simulation.advance(0.05).status, Status::completed);
    check(displacements_of(simulation, mesh));
    simulation.move_support(1, {(seed % 2 == 0 ? 3 : -1.5) * cell, 0, 0}, 90);
    EXPECT_EQ(simulation.advance(0.1).status, Status::completed);
    check(displacements_of(simulation, mesh));
    std::mt19937 random(seed);
    std::normal_distribution noise(0.0, (seed < linear_trials ? 0.02 : 0.01) * cell * (1 + seed % 11));
    check(field_of(mesh, [&](const Vector&) { return Vector{noise(random), noise(random), noise(random)}; }));
  }
}

}  // namespace
}  // namespace tetfem::testing
