// Every gradient against central differences of whole solves.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "tests/support/actuated.hpp"

namespace tetfem::testing {
namespace {

using ::testing::HasSubstr;

constexpr Analysis tight_statics{.tolerance = 1e-12, .solver = Solver::implicit_solver};

class Gradients : public OnEachDevice {
 protected:
  using Change = std::function<void(tetfem::Setup&, double)>;

  // Rows of contact that are nearly redundant share out their force only over many solves, which differences would see.
  static void run(Simulation& simulation) {
    EXPECT_EQ(simulation.run().status, Status::converged);
    for (int i = 0; i < 30 && !simulation.model().setup().tools.empty(); ++i) {
      simulation.move_tool(0, simulation.tool_pose(0));
      simulation.advance(1);
    }
  }

  // The number is a seeded sum over all results, each kind scaled to count about as much.
  void solve(const TetMesh& mesh, const tetfem::Setup& setup) {
    mesh_ = mesh;
    setup_ = setup;
    Simulation simulation(Model::build(mesh, setup), in_double());
    run(simulation);
    start_ = displacements_of(simulation, mesh);
    std::mt19937 random(5);  // NOLINT(cert-msc*)
    const auto weights_for = [&](const Field& values) {
      Field weights(values.size());
      for (Vector& weight : weights) {
        for (double& part : weight)
          part = std::uniform_real_distribution(-0.3, 1.0)(random) / largest(values) / std::ssize(values);
      }
      return weights;
    };
    const ResultWeights results = results_of(simulation);
    weights_ = {weights_for(results.displacements), weights_for(results.probes), weights_for(results.reactions),
                weights_for(results.tool_forces)};
    found_ = simulation.gradient(weights_);
    EXPECT_EQ(displacements_of(simulation, mesh), start_);
  }

  void expect(const std::string& name, double slope, double step, const Change& change) {
    const auto number = [&](double amount) {
      tetfem::Setup changed = setup_;
      change(changed, amount);
      Simulation simulation(Model::build(mesh_, changed), in_double());
      run(simulation);
      const ResultWeights results = results_of(simulation);
      double sum = 0;
      for (const auto list : {&ResultWeights::displacements, &ResultWeights::probes, &ResultWeights::reactions,
                              &ResultWeights::tool_forces}) {
        for (std::size_t i = 0; i < 3 * (results.*list).size(); ++i)
          sum += (weights_.*list)[i / 3][i % 3] * (results.*list)[i / 3][i % 3];
      }
      return sum;
    };
    const double wanted = (number(step) - number(-step)) / (2 * step);
    EXPECT_NEAR(slope, wanted, 1e-4 * std::abs(wanted)) << name << " with element " << static_cast<int>(setup_.element);
  }

  void expect_constants() {
    for (const auto& [name, values] : setup_.materials[0].parameters) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        expect(setup_.materials[0].model + " " + name, found_.at("material[0]." + name)[i], 1e-4 * values[i],
               [&, key = name](tetfem::Setup& it, double by) { it.materials[0].parameters[key][i] += by; });
      }
    }
  }

  double slope_by(const std::string& key, int component = 0) { return found_.at(key).at(component); }

  ResultWeights results_of(Simulation& simulation) const {
    const Measurements measured = simulation.measure();
    ResultWeights results{displacements_of(simulation, mesh_), measured.probes};
    for (const Reaction& reaction : measured.reactions) results.reactions.push_back(reaction.force);
    for (const Wrench& wrench : measured.tools) results.tool_forces.push_back(wrench.force);
    return results;
  }

  static TetMesh block_for(Element element) {
    return element == Element::t10 ? with_edge_nodes(box_of(2, 2, 1)) : box_of(2, 2, 1);
  }

  static tetfem::Setup sheared(const TetMesh& mesh, Element element, const Material& material) {
    return {.element = element,
            .materials = {material},
            .supports = {{.name = "root", .nodes = side_of(mesh, 0, 0)},
                         {.name = "grip",
                          .nodes = side_of(mesh, 0, 2 * cell),
                          .displacement = {0.003, std::nullopt, 0.002},
                          .rotation = Rotation{{1, 0, 0}, {0, cell, 0}, 10}}},
            .gravity = {0, -20, 0},
            .probes = {{"side", {cell, 0.3 * cell, cell}}},
            .analysis = tight_statics};
  }

  TetMesh mesh_;
  tetfem::Setup setup_;
  Field start_;
  ResultWeights weights_;
  Gradient found_;
};

#define EXPECT_SLOPE(slope, step, place) \
  expect(#place, slope, step, [&](tetfem::Setup& it, double by) { it.place += by; })

TEST_P(Gradients, ByTheConstantsOfEveryMaterial) {
  const std::vector<std::vector<Vector>> fibres{{{1, 0.3, 0.2}}};
  const std::vector<Material> materials{
      {"stable-neo-hookean"},
      {"st-venant-kirchhoff"},
      {"corotational"},
      {"mooney-rivlin", {{"c10", {800}}, {"c01", {300}}, {"bulk", {2e4}}}},
      {"yeoh", {{"c10", {800}}, {"c20", {300}}, {"c30", {200}}, {"bulk", {2e4}}}},
      {"arruda-boyce", {{"mu", {1500}}, {"locking_stretch", {1.6}}, {"bulk", {2e4}}}},
      {"ogden", {{"mu", {1500, 300}}, {"alpha", {5, -3}}, {"bulk", {2e4}}}},
      {.model = "holzapfel-gasser-ogden",
       .parameters = {{"c10", {800}}, {"k1", {900}}, {"k2", {2}}, {"kappa", {0.1}}, {"bulk", {2e4}}},
       .fibres = fibres},
      {.model = "guccione",
       .parameters = {{"c", {900}}, {"bf", {8}}, {"bt", {2}}, {"bfs", {4}}, {"bulk", {2e4}}},
       .fibres = fibres},
      {.prony = {{0.4, 0.1}}}};
  for (const Material& material : materials) {
    const TetMesh mesh = block_for(Element::anp);
    solve(mesh, sheared(mesh, Element::anp, material));
    expect_constants();
  }
}

TEST_P(Gradients, ByModuliSupportsAndLoadsWithEachElement) {
  for (const Element element : {Element::t4, Element::anp, Element::t10}) {
    const TetMesh mesh = block_for(element);
    Material material{.parameters = {{"poisson", {0.45}}}};
    for (std::size_t i = 0; i < mesh.tets.size(); ++i)
      material.young_per_tet.push_back(4000 + 1500 * std::sin(static_cast<double>(i)));
    tetfem::Setup setup = sheared(mesh, element, material);
    const std::vector<std::int32_t> top = side_of(mesh, 2, cell);
    setup.supports.push_back({.name = "bed", .nodes = side_of(mesh, 2, 0), .stiffness = 5e4});
    setup.forces = {{.nodes = top, .total = {0, 0.01, 0}, .torque = Vector{0, 0, 2e-4}}};
    setup.tractions = {{.nodes = top, .value = {30, 0, 0}}};
    setup.pressures = {{.nodes = top, .value = 200}};
    solve(mesh, setup);
    expect_constants();
    EXPECT_SLOPE(slope_by("material[0].young_per_tet", 3), 1, materials[0].young_per_tet[3]);
    EXPECT_SLOPE(slope_by("material[0].young_per_tet", 16), 1, materials[0].young_per_tet[16]);
    EXPECT_SLOPE(slope_by("support[1].displacement", 0), 1e-6, supports[1].displacement[0].value());
    EXPECT_SLOPE(slope_by("support[2].displacement", 2), 1e-6, supports[2].displacement[2].value());
    EXPECT_SLOPE(slope_by("support[1].degrees"), 1e-2, supports[1].rotation.value().degrees);
    EXPECT_SLOPE(slope_by("force[0].total", 1), 1e-5, forces[0].total[1]);
    EXPECT_SLOPE(slope_by("force[0].torque", 2), 1e-7, forces[0].torque.value()[2]);
    EXPECT_SLOPE(slope_by("traction[0].value"), 0.1, tractions[0].value[0]);
    EXPECT_SLOPE(slope_by("pressure[0].value"), 0.1, pressures[0].value);
    EXPECT_SLOPE(slope_by("gravity", 2), 0.01, gravity[2]);
  }
}

TEST_P(Gradients, ByTheCommandsOfActuators) {
  const HollowBlock hollow(Element::anp);
  tetfem::Setup setup = hollow.with_everything(tight_statics);
  setup.springs[0].rest_length = 0.018;
  solve(hollow.mesh, setup);
  expect_constants();
  EXPECT_SLOPE(slope_by("cable[0].pull"), 1e-6, cables[0].pull.value());
  EXPECT_SLOPE(slope_by("pressure[0].volume_change"), 1e-10, pressures[0].volume_change.value());
  EXPECT_SLOPE(slope_by("spring[0].rest_length"), 1e-6, springs[0].rest_length.value());
  EXPECT_SLOPE(slope_by("membrane[0].young"), 30, membranes[0].young);
  EXPECT_SLOPE(slope_by("material[0].active.stress"), 0.1, materials[0].active.value().stress);

  setup = hollow.held(tight_statics);
  setup.cables = {{.points = hollow.tendon, .anchor = Vector{-cell, 0, 3 * cell}, .tension = 0.1}};
  setup.pressures = {{.nodes = {}, .faces = hollow.wall, .gas = 2e4}};
  solve(hollow.mesh, setup);
  expect_constants();
  EXPECT_SLOPE(slope_by("cable[0].tension"), 1e-5, cables[0].tension.value());
}

TEST_P(Gradients, ThroughFrictionlessContact) {
  for (const Element element : {Element::t4, Element::anp, Element::t10}) {
    const TetMesh mesh = element == Element::t10 ? block_for(element) : box_of(3, 3, 1);
    const Vector start{1.1 * cell, 1.2 * cell, 3 * cell};
    solve(mesh,
          {.element = element,
           .materials = {neo_hookean(1e4, 0.45)},
           .supports = {{.name = "base", .nodes = side_of(mesh, 2, 0)}},
           .analysis = tight_statics,
           .tools = {{.name = "ball", .radius = 2 * cell, .path = {{start}, {{start[0], start[1], 2.8 * cell}}}}}});
    expect_constants();
    EXPECT_SLOPE(slope_by("tool[0].position", 0), 1e-6, tools[0].path[1].position[0]);
    EXPECT_SLOPE(slope_by("tool[0].position", 2), 1e-6, tools[0].path[1].position[2]);
    EXPECT_SLOPE(slope_by("support[0].displacement", 2), 1e-6, supports[0].displacement[2].value());
  }
}

TEST_P(Gradients, InFloatAfterRelaxationAreNearThoseInDouble) {
  const TetMesh mesh = block_for(Element::anp);
  tetfem::Setup setup = sheared(mesh, Element::anp, {});
  solve(mesh, setup);
  setup.analysis = {.solver = Solver::explicit_solver};
  Simulation simulation(Model::build(mesh, setup), in_float());
  simulation.run();
  EXPECT_NEAR(simulation.gradient(weights_).at("material[0].young")[0] / found_.at("material[0].young")[0], 1, 1e-3);
}

TEST_P(Gradients, AreRefusedWhereTheyWouldBeWrong) {
  const TetMesh mesh = block_for(Element::anp);
  tetfem::Setup setup = sheared(mesh, Element::anp, {});
  const ResultWeights weights{.probes = {{0, 0, 1}}};
  const auto refusal = [&](Simulation& simulation) { return message_of([&] { return simulation.gradient(weights); }); };
  Simulation simulation(Model::build(mesh, setup), in_double());
  simulation.run();
  EXPECT_THAT(message_of([&] {
                return simulation.gradient({.reactions = {{0, 0, 1}}});
              }),
              HasSubstr("1 weights for 2 supports"));
  simulation.set_gravity({0, 0, -1});
  EXPECT_THAT(refusal(simulation), HasSubstr("has changed since"));
  simulation.run();
  EXPECT_EQ(refusal(simulation), "no error");
  simulation.set_material(0, {{{"poisson", {0.3}}}});
  EXPECT_THAT(refusal(simulation), HasSubstr("needs an equilibrium"));

  setup.tools = {{.name = "ball", .radius = cell, .friction = 0.3, .path = {{{cell, cell, 2 * cell}}}}};
  setup.analysis = {};
  Simulation rubbing(Model::build(mesh, setup), in_double());
  rubbing.run();
  EXPECT_THAT(refusal(rubbing), HasSubstr("friction"));

  const HollowBlock hollow(Element::anp);
  setup = hollow.held();
  setup.cables = {{.points = hollow.tendon, .pull = 0}};
  Simulation idle(Model::build(hollow.mesh, setup), in_double());
  idle.run();
  EXPECT_THAT(refusal(idle), HasSubstr("between slack and taut"));

  Simulation moving(Model::build(mesh, {.analysis = {.type = AnalysisType::dynamics}}), in_double());
  EXPECT_THAT(refusal(moving), HasSubstr("do not go with dynamics"));
}

TEST_P(Gradients, NewMaterialsKeepTheStateAndGiveTheAnswerOfANewModel) {
  const TetMesh mesh = block_for(Element::anp);
  tetfem::Setup setup = sheared(mesh, Element::anp, {});
  Simulation live(Model::build(mesh, setup), in_double());
  live.run();
  const Field before = displacements_of(live, mesh);
  EXPECT_THAT(message_of([&] { live.set_material(0, {{{"yung", {1}}}}); }), HasSubstr("yung"));
  std::vector<double> moduli(mesh.tets.size(), 2000);
  moduli[5] = 3e4;
  live.set_material(0, {.young_per_tet = moduli});
  EXPECT_EQ(displacements_of(live, mesh), before);
  EXPECT_EQ(live.run().status, Status::converged);
  setup.materials[0] = {.parameters = {{"poisson", {0.45}}}, .young_per_tet = moduli};
  Simulation fresh(Model::build(mesh, setup), in_double());
  fresh.run();
  EXPECT_LT(relative_error(displacements_of(live, mesh), displacements_of(fresh, mesh)), 1e-8);
}

TEST_P(Gradients, AFarStifferMaterialInMidSwingStaysStable) {
  const TetMesh mesh = box_of(4, 1, 1);
  Simulation live(Model::build(mesh, {.supports = {{.name = "root", .nodes = side_of(mesh, 0, 0)}},
                                      .gravity = {0, 0, -1},
                                      .analysis = {.type = AnalysisType::dynamics, .energy_balance = true}}),
                  in_double());
  const double soft_step = live.advance(0.02).time_step;
  const Field velocities = velocities_of(live, mesh);
  live.set_material(0, {{{"young", {3e5}}}});
  EXPECT_LT(relative_error(velocities_of(live, mesh), velocities), 1e-12);
  const StepReport report = live.advance(0.02);
  EXPECT_EQ(report.status, Status::completed);
  EXPECT_DOUBLE_EQ(report.time, 0.04);
  EXPECT_NEAR(report.time_step / soft_step, 0.1, 0.03);
  EXPECT_FALSE(live.measure().energies.balance.value().far_off);
}

#undef EXPECT_SLOPE

RUN_ON_EACH_DEVICE(Gradients);

}  // namespace
}  // namespace tetfem::testing
