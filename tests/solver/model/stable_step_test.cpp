// The automatic time step against the true limit, which power iteration finds from differences of the forces.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "solver/api/access.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/rough_scene.hpp"

namespace tetfem::testing {
namespace {

constexpr Options exactly{.device = Device::cpu, .precision = Precision::float64, .threads = 1};

// The automatic step of a free body in this shape, over its true limit.
double share_of_true_limit(const TetMesh& mesh, Setup setup, const Field& shape) {
  setup.supports.clear();
  setup.tools.clear();
  const Model model = Model::build(mesh, setup);
  Simulation simulation(model, {.device = Device::cpu, .threads = 1});
  simulation.set_state(shape);
  return simulation.advance(0).time_step / true_limit(mesh, setup, detail::Access::data(model).inertias, shape);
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
    EXPECT_LT(share, 0.905) << seed;
    EXPECT_GT(share, 0.85) << seed;
  }
}

// The shapes that a body takes as it is dented, and then stretched and twisted far, and shapes of mere noise.
TEST(StableStep, StaysBelowItAsTheBodyDeformsUnevenly) {
  std::vector<double> shares;
  for (unsigned seed = 0; seed < trials; ++seed) {
    auto [mesh, setup] = trial(seed);
    const double top = mesh.nodes[19 + 20 * (1 + seed % 3)][2];
    setup.supports = stretch_test_supports(mesh);
    setup.supports[1].rotation = Rotation{{1, 0, 0}, {0, 1.5 * cell, top / 2}, 0};
    setup.tools = {{.radius = cell / 2, .friction = 0.5, .path = {{{2 * cell, cell, top + cell / 2}}}}};
    Simulation simulation(Model::build(mesh, setup), exactly);
    const auto check = [&, &mesh = mesh, &setup = setup](const Field& shape) {
      const double share = share_of_true_limit(mesh, setup, shape);
      EXPECT_LT(share, 1) << seed;
      shares.push_back(share);
    };
    simulation.move_tool(0, {{2.3 * cell, cell, top - 0.4 * cell}});
    EXPECT_EQ(simulation.advance(0.05).status, Status::completed);
    check(displacements_of(simulation, mesh));
    simulation.move_support(1, {(seed % 2 == 0 ? 3 : seed < linear_trials ? -1.5 : -1) * cell, 0, 0}, 90);
    EXPECT_EQ(simulation.advance(0.1).status, Status::completed);
    check(displacements_of(simulation, mesh));
    std::mt19937 random(seed);
    std::normal_distribution noise(0.0, (seed < linear_trials ? 0.02 : 0.01) * cell * (1 + seed % 11));
    check(field_of(mesh, [&](const Vector&) { return Vector{noise(random), noise(random), noise(random)}; }));
  }
  // A few shapes have an element that is all but flat, whose stiffness changes within a nudge.
  EXPECT_LE(std::ranges::count_if(shares, [](double share) { return !(share > 0.85 && share < 0.905); }), 3);
}

// No restart comes between the steps here, so the step rests on older measurements, grown with the stiffness bound.
TEST(StableStep, FollowsTheTrueLimitDuringARun) {
  for (const unsigned seed : {2, 3, 4, 8, 13, 14}) {
    auto [mesh, setup] = trial(seed);
    setup.supports = {{"held", side_of(mesh, 0, 0)}, {"pushed", side_of(mesh, 0, 4 * cell)}};
    setup.analysis.damping = 50;
    const Model model = Model::build(mesh, setup);
    Simulation simulation(model, {.device = Device::cpu, .threads = 1});
    StepReport report;
    for (int frame = 1; frame <= 600; ++frame) {
      simulation.move_support(1, {-1.2 * cell * frame / 600, 0, 0});
      report = simulation.advance(8 * simulation.advance(0).time_step);
    }
    const double limit =
        true_limit(mesh, setup, detail::Access::data(model).inertias, displacements_of(simulation, mesh));
    EXPECT_LT(report.time_step, 0.92 * limit) << seed;
    EXPECT_GT(report.time_step, 0.75 * limit) << seed;
  }
}

// With no damping the step cannot soon rise again, so the measurements have to keep up with the deformation.
TEST(StableStep, KeepsUpWithARampOfAFewThousandSteps) {
  const TetMesh mesh = box_of(4, 4, 4);
  tetfem::Setup setup{
      .materials = {{"ogden", {{"mu", {2000}}, {"alpha", {-4}}, {"bulk", {100'000}}}}},
      .supports = {{"base", side_of(mesh, 2, 0)}, {"top", side_of(mesh, 2, 4 * cell), {0.0, 0.0, -cell}}},
      .analysis = {.type = AnalysisType::dynamics, .duration = 2}};
  const Model model = Model::build(mesh, setup);
  Simulation simulation(model, {.device = Device::cpu, .threads = 1});
  const double step = simulation.run().time_step;
  setup.supports[1].displacement = {0.0, 0.0, 0.0};
  const double limit =
      true_limit(mesh, setup, detail::Access::data(model).inertias, displacements_of(simulation, mesh));
  EXPECT_LT(step, 0.92 * limit);
  EXPECT_GT(step, 0.7 * limit);
}

TEST(StableStep, CountsFibresThatAreSlackNow) {
  const TetMesh mesh = box_of(3, 3, 3);
  tetfem::Setup setup{.analysis = {.type = AnalysisType::dynamics}};
  setup.materials = {{.model = "holzapfel-gasser-ogden",
                      .parameters = {{"c10", {500}}, {"k1", {1e5}}, {"k2", {1}}, {"bulk", {5000}}},
                      .fibres = {{{1, 0, 0}}}}};
  const Model model = Model::build(mesh, setup);
  const Field taut = field_of(mesh, [](const Vector& x) { return Vector{1e-3 * x[0], 0, 0}; });
  const double limit = true_limit(mesh, setup, detail::Access::data(model).inertias, taut);
  EXPECT_NEAR(Simulation(model, exactly).advance(0).time_step / limit, 0.88, 0.03);
}

TEST(StableStep, ThatIsGivenIsTakenIfItIsStable) {
  for (const unsigned seed : {4, 6, 13}) {
    auto [mesh, setup] = trial(seed);
    const double limit =
        true_limit(mesh, setup, detail::Access::data(Model::build(mesh, setup)).inertias, Field(mesh.nodes.size()));
    setup.analysis.duration = 0;
    setup.analysis.steps = 500;
    setup.analysis.time_step = 0.96 * limit;
    setup.initial_velocities = wavy_field(mesh, 1e-3);
    Simulation simulation(Model::build(mesh, setup), exactly);
    EXPECT_NEAR(simulation.run().time / limit, 500 * 0.96, 1e-6) << seed;
    EXPECT_LT(largest(displacements_of(simulation, mesh)), 1e-3 * cell) << seed;
    setup.analysis.time_step = 1.01 * limit;
    EXPECT_THAT(message_of([&, &mesh = mesh, &setup = setup] { return Model::build(mesh, setup); }),
                ::testing::HasSubstr("unstable"))
        << seed;
  }
}

struct RoughRun {
  Status status;
  double mean_step;             // s
  double peak_gain, last_gain;  // of energy, as shares of the most work that was done
};

RoughRun run_rough_scene(unsigned seed, double time_step, std::int64_t most_steps) {
  auto [mesh, setup] = rough_scene(seed);
  setup.analysis.time_step = time_step;
  Simulation simulation(Model::build(mesh, setup), {.device = Device::cpu, .threads = 1});
  double most_work = 0;
  std::vector<double> errors;
  StepReport report;
  for (int sample = 1; sample <= 40 && report.steps < most_steps && report.status == Status::completed; ++sample) {
    report = simulation.run_to(sample / 40.0);
    const EnergyBalance balance = simulation.measure().energies.balance.value_or(EnergyBalance{});
    most_work = std::max(most_work, balance.external_work);
    errors.push_back(balance.error);
  }
  return {report.status, report.time / static_cast<double>(report.steps), std::ranges::max(errors) / most_work,
          errors.back() / most_work};
}

// TETFEM_TEST_SEEDS asks for more.
TEST(StableStep, NoRoughRunDivergesOrGainsEnergyThatAQuarterOfTheStepWouldNot) {
  constexpr std::int64_t most_steps = 60'000;
  // The energy of central differences swings about the true one, by some per cent if the highest modes hold it.
  constexpr double swing = 0.06;
  constexpr double drift = 0.03;
  const char* const asked = std::getenv("TETFEM_TEST_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  for (unsigned seed = 0; seed < (asked != nullptr ? std::stoul(asked) : 16); ++seed) {
    const RoughRun run = run_rough_scene(seed, 0, most_steps);
    EXPECT_EQ(run.status, Status::completed) << seed;
    if (run.peak_gain < swing && run.last_gain < drift) continue;
    const RoughRun finer = run_rough_scene(seed, run.mean_step / 4, 4 * most_steps);
    EXPECT_LT(run.peak_gain, std::max(finer.peak_gain, 0.0) + swing) << seed;
    EXPECT_LT(run.last_gain, std::max(finer.last_gain, 0.0) + drift) << seed;
  }
}

}  // namespace
}  // namespace tetfem::testing
