// The public interface: its checks, progress, cancellation and threads.

#include <gmock/gmock.h>

#include <cmath>
#include <future>
#include <thread>

#include "solver/api/access.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using ::testing::HasSubstr;

TEST(Devices, AMissingGpuIsAnErrorAndAutomaticNeverIs) {
  const Model model = Model::build(box_of(1, 1, 1), {});
  EXPECT_THAT(message_of<SystemError>([&] { return Simulation(model, {.device = Device::cuda, .gpu = 999}); }),
              HasSubstr("CUDA device"));
  const Options chosen = Simulation(model).options();
  EXPECT_EQ(chosen.device, detail::count_gpus().count > 0 ? Device::cuda : Device::cpu);
  EXPECT_THAT(chosen.assembly, ::testing::AnyOf(Assembly::colored, Assembly::gather));
}

TEST(Devices, AutomaticTakesTheCpuForTheReasonThatCudaFails) {
  const Model model = Model::build(box_of(1, 1, 1), {});
  EXPECT_EQ(Simulation(model, {.device = Device::cpu}).fallback_reason(), "");
  const Simulation automatic(model);
  ASSERT_EQ(automatic.fallback_reason().empty(), automatic.options().device == Device::cuda);
  if (automatic.options().device == Device::cuda) return;
  EXPECT_THAT(message_of<SystemError>([&] { return Simulation(model, {.device = Device::cuda}); }),
              HasSubstr(automatic.fallback_reason()));
}

class Simulations : public OnEachDevice {};

TEST_P(Simulations, AnOpenEndedAnalysisOnlyAdvances) {
  const TetMesh mesh = box_of(3, 2, 2);
  tetfem::Setup setup{.supports = stretch_test_supports(mesh), .analysis = {.type = AnalysisType::dynamics}};
  EXPECT_THAT(message_of<SettingError>([&] { return Model::build(mesh, setup); }), HasSubstr("a ramp has no end"));

  setup.supports[1].curve.end = 0.5;
  setup.analysis.time_step = 1e-3;
  Simulation open_ended(Model::build(mesh, setup), in_double());
  EXPECT_THAT(message_of<InputError>([&] { return open_ended.run(); }), HasSubstr("no end to run to"));
  EXPECT_EQ(open_ended.advance(0.5).status, Status::completed);

  setup.supports[1].curve.end.reset();
  setup.analysis.duration = 0.5;
  Simulation bounded(Model::build(mesh, setup), in_double());
  bounded.run();
  EXPECT_EQ(displacements_of(open_ended, mesh), displacements_of(bounded, mesh));
}

Model pulled_model(const TetMesh& mesh, std::int64_t steps) {
  Setup setup = dynamic_setup(steps);
  setup.supports = stretch_test_supports(mesh);
  return Model::build(mesh, setup);
}

TEST_P(Simulations, RefuseBadArguments) {
  const TetMesh mesh = box_of(1, 1, 1);
  Simulation simulation(pulled_model(mesh, 1), in_float());
  Field too_short(7);
  EXPECT_THROW(simulation.read_displacements(too_short), InputError);
  EXPECT_THROW(simulation.set_state(Field(8, {0, NAN, 0})), InputError);
  EXPECT_THROW(simulation.advance(1), InputError);  // it counts steps
  const tetfem::Setup timed{.analysis = {.type = AnalysisType::dynamics, .duration = 1}};
  EXPECT_THROW(Simulation(Model::build(mesh, timed), in_float()).advance(-1), InputError);
  EXPECT_THROW(Simulation(Model::build(mesh, {}), in_float()).run_to(1.5), InputError);
}

TEST_P(Simulations, AskForDoubleWhenFloatCannotHoldTheMesh) {
  TetMesh mesh = box_of(1, 1, 1);
  for (int corner = 0; corner < 4; ++corner) {
    mesh.nodes.push_back({1e3 + (corner == 1 ? 1e-6 : 0), corner == 2 ? 1e-6 : 0, corner == 3 ? 1e-6 : 0});
  }
  mesh.tets.push_back({8, 9, 10, 11});
  const Model model = Model::build(mesh, {.analysis = {.solver = Solver::explicit_solver}});
  EXPECT_THAT(message_of([&] { return Simulation(model, in_float()); }), HasSubstr("double precision"));
  EXPECT_EQ(Simulation(model, in_double()).run().status, Status::converged);
}

TEST_P(Simulations, ShowProgressWhileRunningAndCanBeCancelled) {
  const TetMesh mesh = box_of(5, 5, 5);
  for (const Layout layout : {Layout::flat, Layout::tiled}) {
    Simulation simulation(pulled_model(mesh, 1'000'000'000'000), {.device = GetParam(), .layout = layout});
    auto run = std::async(std::launch::async, [&] { return simulation.run(); });
    Progress seen;
    for (int changes = 0; changes < 5; std::this_thread::yield()) {
      const Progress now = simulation.progress();
      EXPECT_GE(now.steps, seen.steps);
      changes += now.steps > seen.steps ? 1 : 0;
      seen = now;
    }
    simulation.cancel();
    const StepReport report = run.get();
    EXPECT_EQ(report.status, Status::interrupted);
    EXPECT_GE(report.steps, seen.steps - 2048);  // the steps since the last stability check are taken back
    EXPECT_LE(report.steps, simulation.progress().steps);
    EXPECT_NEAR(simulation.progress().fraction * 1e12, static_cast<double>(report.steps), 1);
  }
}

// Nothing here makes the host wait for a result, so only the device's own counter can show progress.
TEST_P(Simulations, PublishStepsWithoutTheHost) {
  struct Endless final : detail::StepSource {
    explicit Endless(const detail::Engine& watched) : engine(watched) {}
    detail::StepSpec next_step() override { return {{1e-5, 1e-5, 0, 0}, factors}; }
    [[nodiscard]] bool cancelled() const override { return engine.steps_finished() > 600; }
    const detail::Engine& engine;
    std::array<double, 3> factors{};
  };
  for (const Layout layout : {Layout::flat, Layout::tiled}) {
    Simulation simulation(pulled_model(box_of(4, 4, 4), 1), {.device = GetParam(), .layout = layout});
    detail::Engine& engine = detail::Access::engine(simulation);
    Endless steps(engine);
    EXPECT_LT(engine.step(100'000, steps), 5000);
    EXPECT_LE(engine.steps_finished(), engine.steps_started());
  }
}

TEST_P(Simulations, CarryOnAfterACancellation) {
  const TetMesh mesh = box_of(5, 3, 3);
  for (const Model& model : {pulled_model(mesh, 300), Model::build(mesh, {.supports = stretch_test_supports(mesh)})}) {
    Simulation unbroken(model, in_float());
    const Status wanted = unbroken.run().status;
    Simulation broken(model, in_float());
    broken.cancel();
    EXPECT_EQ(broken.run().status, Status::interrupted);
    EXPECT_EQ(broken.run().status, wanted);
    EXPECT_EQ(broken.progress().fraction, 1);
    EXPECT_EQ(displacements_of(broken, mesh), displacements_of(unbroken, mesh));
  }
}

// Stopped again and again from another thread, and moved to a new simulation each time.
TEST_P(Simulations, CarryOnFromASavedStateToTheSameBits) {
  const TetMesh mesh = box_of(6, 3, 3);
  for (const AnalysisType type : {AnalysisType::dynamics, AnalysisType::statics}) {
    tetfem::Setup setup{.supports = stretch_test_supports(mesh),
                        .gravity = {0, 0, -9.81},
                        .analysis = {.type = type, .duration = 1.5, .damping = 2, .energy_balance = true}};
    setup.materials[0].prony = {{0.3, 0.01}, {0.2, 60}};
    setup.supports.back().displacement[0] = 4 * cell;
    const Model model = Model::build(mesh, setup);
    const auto outcome = [&](Simulation& simulation, const StepReport& report) {
      const Measurements found = simulation.measure();
      return std::tuple(report.status, report.steps, report.time, displacements_of(simulation, mesh),
                        found.reactions[0].force, found.energies.balance.value_or(EnergyBalance{}).error);
    };
    Simulation unbroken(model, in_float());
    const auto wanted = outcome(unbroken, unbroken.run());

    bool stopped_midway = false;  // on a busy machine, a run can be over before this thread stops it
    for (int attempt = 0; attempt < 200 && !stopped_midway; ++attempt) {
      Simulation broken(model, in_float());
      StepReport report{.status = Status::interrupted};
      for (int stops = 0; report.status == Status::interrupted; ++stops) {
        const State state = broken.save_state();
        broken = Simulation(model, in_float());
        broken.restore_state(state);
        auto run = std::async(std::launch::async, [&] { return broken.run(); });
        while (broken.progress().steps < 40 && run.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
          std::this_thread::yield();
        }
        if (stops < 6) stops % 2 == 0 ? broken.pause() : broken.cancel();
        report = run.get();
        stopped_midway |= report.status == Status::interrupted && report.steps > 0;
      }
      EXPECT_TRUE(outcome(broken, report) == wanted);
    }
    EXPECT_TRUE(stopped_midway);
  }
}

TEST_P(Simulations, TakeAStateFromOtherOptionsButNotFromAnotherModel) {
  const TetMesh mesh = box_of(5, 3, 3);
  tetfem::Setup setup = pulled_model(mesh, 400).setup();
  setup.materials[0].prony = {{0.6, 0.02}};
  const Model model = Model::build(mesh, setup);
  Simulation first(model, {Device::cpu, 0, Assembly::atomic, Layout::flat, Precision::float64});
  first.run_to(0.5);
  Simulation second(model, in_float());
  second.restore_state(first.save_state());
  EXPECT_EQ(second.run().steps, first.run().steps);
  EXPECT_LT(relative_error(displacements_of(second, mesh), displacements_of(first, mesh)), 1e-5);
  EXPECT_LT(relative_error(reactions_of(second), reactions_of(first)), 1e-4);
  EXPECT_THROW(Simulation(pulled_model(mesh, 400), in_float()).restore_state(first.save_state()), InputError);
}

TEST_P(Simulations, RunSideBySideAsTheyDoAlone) {
  const TetMesh mesh = box_of(8, 4, 4);
  const Model model = pulled_model(mesh, 300);
  for (const Layout layout : {Layout::flat, Layout::tiled}) {
    const auto run = [&] {
      Simulation simulation(model, {.device = GetParam(), .layout = layout, .threads = 1});
      simulation.run();
      return displacements_of(simulation, mesh);
    };
    const Field alone = run();
    std::array<std::future<Field>, 4> together;
    for (auto& result : together) result = std::async(std::launch::async, run);
    for (auto& result : together) EXPECT_EQ(result.get(), alone);
  }
}

RUN_ON_EACH_DEVICE(Simulations);

}  // namespace
}  // namespace tetfem::testing
