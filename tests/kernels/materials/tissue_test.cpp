// Materials inside a simulation: every model on every path, regions, and relaxation.

#include <cmath>
#include <numbers>

#include "mesh/generators.hpp"
#include "solver/api/access.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/sample_material.hpp"

namespace tetfem::testing {
namespace {

class Tissues : public OnEachDevice {};

// The nodal forces that the Cauchy stresses exert: a third of each deformed face's traction.
Field forces_from_stresses(const TetMesh& mesh, const Field& u, const std::vector<ElementResult>& elements) {
  Field forces(u.size());
  for (std::size_t index = 0; index < elements.size(); ++index) {
    const Tet& tet = mesh.tets[index];
    const auto [xx, yy, zz, xy, yz, xz] = elements[index].stress;
    for (int corner = 0; corner < 4; ++corner) {
      const auto at = [&](int next, int axis) {
        return mesh.nodes[tet[(corner + next) % 4]][axis % 3] + u[tet[(corner + next) % 4]][axis % 3];
      };
      const auto edge = [&](int next, int axis) { return at(next, axis) - at(1, axis); };
      Vector n{};
      for (int i = 0; i < 3; ++i)
        n[i] = (corner % 2 == 0 ? -1 : 1) * (edge(2, i + 1) * edge(3, i + 2) - edge(2, i + 2) * edge(3, i + 1)) / 6;
      const Vector force{xx * n[0] + xy * n[1] + xz * n[2], xy * n[0] + yy * n[1] + yz * n[2],
                         xz * n[0] + yz * n[1] + zz * n[2]};
      for (int i = 0; i < 3; ++i) forces[tet[corner]][i] += force[i];
    }
  }
  return forces;
}

std::vector<std::pair<Options, detail::Tuning>> paths_on(Device device) {
  std::vector<std::pair<Options, detail::Tuning>> paths;
  for (const Precision precision : {Precision::float64, Precision::float32}) {
    const detail::Tuning long_fans{.longest_fan = 6, .allow_resident = false};
    paths.emplace_back(Options{device, 0, Assembly::gather, Layout::tiled, precision}, detail::Tuning{});
    paths.emplace_back(Options{device, 0, Assembly::colored, Layout::tiled, precision}, long_fans);
    paths.emplace_back(Options{device, 0, Assembly::atomic, Layout::flat, precision},
                       detail::Tuning{.instruction_set = detail::InstructionSet::baseline});
  }
  return paths;
}

// The host finds stresses in plain double, and the tests of the models check that form against closed ones.
TEST_P(Tissues, EveryModelsForcesMatchItsStressesOnEveryPath) {
  const TetMesh mesh = box_of(4, 3, 3);
  for (const detail::MaterialKind& kind : detail::material_kinds()) {
    for (const Element element : {Element::t4, Element::anp}) {
      tetfem::Setup setup = dynamic_setup(12, element);
      setup.materials = {sample_material(kind)};
      if (kind.isochoric) setup.materials[0].prony = {{0.4, 2e-3}};
      setup.analysis.time_step = 1e-4;
      const Model model = Model::build(mesh, setup);
      Field first;
      for (const auto& [options, tuning] : paths_on(GetParam())) {
        const double tolerance = options.precision == Precision::float32 ? 2e-5 : 1e-11;
        Simulation simulation = detail::Access::simulation(model, options, tuning);
        simulation.set_state(wavy_field(mesh, 0.2));
        simulation.run();
        const Field u = displacements_of(simulation, mesh);
        if (first.empty()) first = u;
        EXPECT_LT(relative_error(u, first), tolerance) << kind.name;
        EXPECT_LT(
            relative_error(forces_of(simulation, mesh), forces_from_stresses(mesh, u, elements_of(simulation, mesh))),
            tolerance)
            << kind.name;
      }
    }
  }
}

// With Poisson's ratio 0 and small strains, layers in a row add their compliances.
TEST_P(Tissues, LayersInSeries) {
  const TetMesh mesh = detail::make_box({4, 2, 2}, {4 * cell, 2 * cell, 2 * cell});
  Material graded{.parameters = {{"poisson", {0}}}};
  Material end{"corotational", {{"young", {8000}}, {"poisson", {0}}}};
  for (int tet = 0; tet < std::ssize(mesh.tets); ++tet) {
    const int layer = tet / 6 % 4;
    graded.young_per_tet.push_back(layer < 3 ? 1000 << layer : -1);  // the last is not read
    if (layer == 3) end.tets.push_back(tet);
  }
  tetfem::Setup setup{Element::t4, {end, graded}, rollers(mesh)};
  setup.tractions = {{side_of(mesh, 0, 4 * cell), {0.01, 0, 0}}};
  Simulation simulation(Model::build(mesh, setup), in_float());
  ASSERT_EQ(simulation.run().status, Status::converged);
  EXPECT_NEAR(displacements_of(simulation, mesh).back()[0] / (0.01 * cell / 1000 * 1.875), 1, 1e-3);
}

// Two layers are stretched along their interface with their top free. Each strains evenly, at its own pressure.
TEST_P(Tissues, NodalPressureJumpsBetweenMaterials) {
  const TetMesh mesh = detail::make_box({3, 2, 4}, {3 * cell, 2 * cell, 4 * cell});
  Material upper = neo_hookean(30'000, 0.49);
  for (int tet = 72; tet < 144; ++tet) upper.tets.push_back(tet);
  tetfem::Setup setup{Element::anp, {neo_hookean(3000, 0.3), upper}, rollers(mesh)};
  const double strain = 1e-6;
  setup.supports.push_back({"pull", side_of(mesh, 0, 3 * cell), {strain * 3 * cell, std::nullopt, std::nullopt}});
  setup.supports.push_back({"plane", side_of(mesh, 1, 2 * cell), {std::nullopt, 0.0, std::nullopt}});
  setup.analysis.tolerance = 1e-9;
  Simulation simulation(Model::build(mesh, setup), in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  const std::vector<ElementResult> elements = elements_of(simulation, mesh);
  for (int tet = 0; tet < 144; ++tet) {
    EXPECT_NEAR(elements[tet].pressure / (-strain / 3 * (tet < 72 ? 3000 / 0.7 : 30'000 / 0.51)), 1, 1e-4);
  }
}

// One cell, sheared by 0.5 at once and held.
Model sheared_cell(const std::vector<PronyTerm>& prony, const Analysis& analysis) {
  const TetMesh mesh = box_of(1, 1, 1);
  Material material = neo_hookean(2900, 0.45);
  material.prony = prony;
  return Model::build(mesh,
                      {.materials = {material},
                       .supports = {{"top", side_of(mesh, 2, cell), {0.5 * cell, 0.0, 0.0}, {}, {CurveShape::step}},
                                    {"base", side_of(mesh, 2, 0)}},
                       .analysis = analysis});
}

double stiffness_left(Simulation& simulation) { return reactions_of(simulation)[0][0] / (1000 * 0.5 * cell * cell); }

TEST_P(Tissues, StressRelaxesAlongThePronySeries) {
  const std::vector<PronyTerm> prony{{0.3, 0.02}, {0.25, 0.3}, {0.1, 1e-9}};
  Simulation simulation(sheared_cell(prony, {.type = AnalysisType::dynamics, .duration = 2, .time_step = 2e-4}),
                        in_float());
  for (const double time : {0.01, 0.03, 0.1, 0.5, 2.0}) {
    simulation.run_to(time / 2);
    double wanted = 1;
    // The shear comes on over the first step, so on average half a step late.
    for (const PronyTerm& term : prony) wanted += term.share * std::expm1(-(time - 1e-4) / term.time);
    EXPECT_NEAR(stiffness_left(simulation), wanted, 2e-5) << time;
    EXPECT_NEAR(elements_of(simulation, box_of(1, 1, 1))[2].stress[5] / 500, wanted, 2e-5) << time;
  }

  Simulation at_rest(sheared_cell(prony, {}), in_float());
  at_rest.run();
  EXPECT_NEAR(stiffness_left(at_rest), 0.35, 1e-6);
}

// These terms are slow enough for their histories to be rewritten only every few steps.
TEST_P(Tissues, SlowTermsFollowAStepAndASine) {
  const std::vector<PronyTerm> prony{{0.4, 0.5}, {0.25, 50}};
  const Analysis analysis{.type = AnalysisType::dynamics, .duration = 2, .time_step = 1e-4};
  const Model model = sheared_cell(prony, analysis);
  tetfem::Setup swaying = model.setup();
  swaying.supports[0].displacement[0] = 0.005 * cell;  // the closed form is linear
  swaying.supports[0].curve = {.shape = CurveShape::sine, .frequency = 1};
  Simulation held(model, in_float());
  Simulation swayed(Model::build(box_of(1, 1, 1), swaying), in_float());
  for (const double time : {0.0007, 0.0031, 0.1003, 0.3333, 1.9}) {
    const double w = 2 * std::numbers::pi;
    double after_step = 1;
    double under_sine = std::sin(w * time);
    for (const auto& [share, tau] : prony) {
      after_step += share * std::expm1(-time / tau);
      under_sine -= share * (std::sin(w * time) - w * tau * (std::cos(w * time) - std::exp(-time / tau))) /
                    (1 + w * w * tau * tau);
    }
    held.run_to(time / 2);
    swayed.run_to(time / 2);
    EXPECT_NEAR(elements_of(held, box_of(1, 1, 1))[2].stress[5] / 500, after_step, 1e-3) << time;
    EXPECT_NEAR(elements_of(swayed, box_of(1, 1, 1))[2].stress[5] / 5, under_sine, 2e-5) << time;
  }
}

// Stiffening makes the run take steps back, between two rewritings of the histories or across one.
TEST_P(Tissues, SlowTermsSurviveRollbackAndRestoring) {
  const TetMesh mesh = box_of(3, 3, 3);
  tetfem::Setup setup{.materials = {{"ogden", {{"mu", {1000}}, {"alpha", {12}}, {"bulk", {20'000}}}}},
                      .supports = {{"base", side_of(mesh, 2, 0)}, {"top", side_of(mesh, 2, 3 * cell)}},
                      .analysis = {.type = AnalysisType::dynamics, .damping = 30}};
  setup.materials[0].prony = {{0.6, 1}};
  const auto pull = [&](Simulation& simulation) {
    simulation.move_support(1, {0, 0, 1.5 * cell});
    simulation.advance(0.05);
    simulation.advance(0.5);
    return reactions_of(simulation);
  };
  Simulation simulation(Model::build(mesh, setup), in_float());
  simulation.move_support(1, {0, 0, 0.1 * cell});
  simulation.advance(0.0333);
  const State state = simulation.save_state();
  const Field reactions = pull(simulation);
  EXPECT_GT(simulation.progress().steps, simulation.advance(0).steps);
  simulation.restore_state(state);
  EXPECT_EQ(pull(simulation), reactions);

  setup.analysis.time_step = 2e-5;
  Simulation fine(Model::build(mesh, setup), in_float());
  fine.move_support(1, {0, 0, 0.1 * cell});
  fine.advance(0.0333);
  EXPECT_LT(relative_error(reactions, pull(fine)), 1e-3);
}

// The pressure is that of the elastic material throughout. The rest starts at four times its stress, and ends there.
TEST_P(Tissues, LongTermModuliAreThoseOfTheRelaxedMaterial) {
  const TetMesh mesh = box_of(1, 1, 1);
  Support driven{.name = "all", .nodes = all_nodes(mesh), .curve = {CurveShape::step}};
  driven.displacements = field_of(mesh, [](const Vector& x) {
    return Vector{0.3 * x[0] + 0.4 * x[1], -0.1 * x[1], 0};
  });
  const auto state_of = [&](const Material& material, const Analysis& analysis) {
    Simulation simulation(Model::build(mesh, {.materials = {material}, .supports = {driven}, .analysis = analysis}),
                          in_double());
    simulation.run();
    return elements_of(simulation, mesh)[2];
  };
  const Analysis moment{.type = AnalysisType::dynamics, .duration = 1e-4};
  for (const detail::MaterialKind& kind : detail::material_kinds()) {
    if (!kind.isochoric) continue;
    Material material = sample_material(kind);
    if (material.parameters.contains("young")) material.young_per_tet = {1e3, 2e3, 3e3, 4e3, 5e3, 6e3};
    const ElementResult elastic = state_of(material, {});
    material.moduli = Moduli::long_term;
    material.prony = {{0.5, 1e6}, {0.25, 1e7}};
    for (const auto& [analysis, factor] : {std::pair(Analysis{}, 1), {moment, 4}}) {
      const ElementResult viscous = state_of(material, analysis);
      EXPECT_NEAR(viscous.von_mises / elastic.von_mises, factor, 1e-8) << kind.name;
      EXPECT_NEAR(viscous.pressure / elastic.pressure, 1, 1e-8) << kind.name;
    }
  }
}

// A step of 1e-6 s moves a history of 60 s by less than float's last digit.
TEST_P(Tissues, SlowRelaxationIsNotLostInFloat) {
  const Analysis analysis{.type = AnalysisType::dynamics, .duration = 1000};
  Simulation simulation(sheared_cell({{0.5, 60}}, analysis), in_float());
  simulation.advance(1e-6);
  for (int i = 0; i < 600; ++i) simulation.advance(0.1);
  const double before = stiffness_left(simulation);
  EXPECT_NEAR(before, 0.5 + 0.5 * std::exp(-1), 1e-6);

  Simulation fine(sheared_cell({{0.5, 60}}, {.type = AnalysisType::dynamics, .duration = 1000, .time_step = 1e-6}),
                  in_float());
  for (const char* field : {detail::history_field, detail::dropped_history_field}) {
    detail::Access::engine(fine).write_state(field, detail::Access::engine(simulation).read_state(field));
  }
  fine.advance(1e-6);
  const double start = stiffness_left(fine);
  fine.advance(0.2);
  EXPECT_NEAR((stiffness_left(fine) - start) / ((start - 0.5) * std::expm1(-0.2 / 60)), 1, 1e-3);
}

RUN_ON_EACH_DEVICE(Tissues);

}  // namespace
}  // namespace tetfem::testing
