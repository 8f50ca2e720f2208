// The solid against itself and other bodies.

#include "tests/support/bodies.hpp"

#include <cmath>

#include "mesh/generators.hpp"
#include "solver/api/access.hpp"
#include "solver/contact/device_contact.hpp"
#include "solver/engine/engine.hpp"

namespace tetfem::testing {
namespace {

class Bodies : public OnEachDevice {};

// Two blocks of 2 by 2 by 1 cells' size whose meshes do not match. `gap` is between them.
TwoBodies unmatched_blocks(double gap = 0) {
  const Vector size{2 * cell, 2 * cell, cell};
  return {detail::make_box({2, 2, 1}, size, 0.15), placed(detail::make_box({3, 3, 1}, size, 0.15), {0, 0, cell + gap})};
}

Setup in_free_flight(double friction, const Field& velocities) {
  return {.materials = {neo_hookean(2e4, 0.4)},
          .initial_velocities = velocities,
          .analysis = {.type = AnalysisType::dynamics, .duration = 0.06, .max_added_mass = 0},
          .contact = Contact{friction}};
}

// The second comes down on the first, aslant and corner first.
TwoBodies about_to_collide() {
  return {box_of(3, 3, 2), placed(box_of(2, 2, 2), {0.012, 0.008, 2 * cell + 0.001}, 0.4, 0.3)};
}

TEST_P(Bodies, PassThePatchTestOnUnmatchedMeshes) {
  const TwoBodies bodies = unmatched_blocks();
  const double pressure = 30;
  for (const Element element : {Element::t4, Element::anp, Element::t10}) {
    for (const Solver solver : {Solver::explicit_solver, Solver::implicit_solver}) {
      tetfem::Setup setup{.element = element,
                          .materials = {neo_hookean(1e5, 0.3)},
                          .supports = rollers(bodies.mesh),
                          .pressures = {{bodies.side(1, 2, 2 * cell), pressure}},
                          .analysis = {.solver = solver},
                          .contact = Contact{}};
      Simulation simulation(Model::build(bodies.mesh, setup), in_float());
      ASSERT_EQ(simulation.run().status, Status::converged);
      double worst = 0;
      for (const ElementResult& result : elements_of(simulation, bodies.mesh))
        worst = std::max(worst, std::abs(result.stress[2] / pressure + 1));
      EXPECT_LT(worst, 0.02) << int(element) << int(solver);
      const std::vector<double> pressures = simulation.recover_stresses().contact_pressures;
      for (const int node : side_of(bodies.mesh, 2, cell)) ASSERT_NEAR(pressures[node], pressure, 0.05 * pressure);
      for (const int node : side_of(bodies.mesh, 2, 0)) ASSERT_EQ(pressures[node], 0);
    }
  }
}

TEST_P(Bodies, TwoCapsPressOnEachOtherAsHertzSays) {
  const double radius = 0.1;  // of the gap; each cap has twice that
  const double contact = 0.004;
  const double approach = contact * contact / radius;
  const auto force_over_hertz = [&](int cells) {
    const TwoBodies caps(hertz_block(cells, contact, 0.5 / radius, -1), hertz_block(cells + 1, contact, 0.5 / radius));
    tetfem::Setup setup{.supports = rollers(caps.mesh),
                        .analysis = {.tolerance = 1e-3, .solver = Solver::implicit_solver},
                        .contact = Contact{}};
    setup.supports.back() = {"base", side_of(caps.mesh, 2, -50 * contact)};
    setup.supports.push_back({"top", side_of(caps.mesh, 2, 50 * contact), {0.0, 0.0, -approach}});
    Simulation simulation(Model::build(caps.mesh, setup), in_double());
    EXPECT_EQ(simulation.run().status, Status::converged);
    return 4 * reactions_of(simulation)[2][2] / (4.0 / 3 * 1500 / (1 - 0.45 * 0.45) * contact * approach);
  };
  const double coarse = force_over_hertz(7);
  const double fine = force_over_hertz(10);
  EXPECT_LT(std::abs(fine - 1), std::abs(coarse - 1));
  EXPECT_NEAR((10.5 * 10.5 * fine - 7.5 * 7.5 * coarse) / (10.5 * 10.5 - 7.5 * 7.5), 1, 0.05);  // at second order
}

// Linear, and then angular about the origin.
std::array<Vector, 2> momenta_of(Simulation& simulation, const TetMesh& mesh) {
  const std::vector<double> masses = lumped_masses(mesh, 1000);
  const Field u = displacements_of(simulation, mesh);
  const Field v = velocities_of(simulation, mesh);
  std::array<Vector, 2> sums{};
  for (std::size_t node = 0; node < masses.size(); ++node) {
    for (int i = 0, j = 1, k = 2; i < 3; j = k, k = i++) {
      sums[0][i] += masses[node] * v[node][i];
      sums[1][i] += masses[node] *
                    ((mesh.nodes[node][j] + u[node][j]) * v[node][k] - (mesh.nodes[node][k] + u[node][k]) * v[node][j]);
    }
  }
  return sums;
}

TEST_P(Bodies, ACollisionKeepsMomentumAndGainsNoEnergy) {
  const TwoBodies bodies = about_to_collide();
  for (const Solver solver : {Solver::explicit_solver, Solver::implicit_solver}) {
    for (const double friction : {0.0, 0.6}) {
      tetfem::Setup setup = in_free_flight(friction, bodies.by_body({}, {0.1, 0.05, -0.4}));
      setup.analysis.solver = solver;
      if (solver == Solver::implicit_solver) setup.analysis.time_step = 1e-3;
      Simulation simulation(Model::build(bodies.mesh, setup), in_double());
      const auto [linear, angular] = momenta_of(simulation, bodies.mesh);
      const double at_first = simulation.measure().energies.kinetic;
      for (int sample = 1; sample <= 20; ++sample) {
        ASSERT_EQ(simulation.run_to(sample / 20.0).status, Status::completed);
        const Energies energies = simulation.measure().energies;
        ASSERT_LT(energies.kinetic + energies.strain, 1.002 * at_first) << int(solver) << friction;
      }
      const auto [linear_now, angular_now] = momenta_of(simulation, bodies.mesh);
      EXPECT_LT(relative_error({linear_now}, {linear}), 1e-4) << int(solver) << friction;
      EXPECT_LT(relative_error({angular_now}, {angular}), 0.01) << int(solver) << friction;
      EXPECT_LT(velocities_of(simulation, bodies.mesh)[0][2] + displacements_of(simulation, bodies.mesh)[0][2], 0);
      EXPECT_FALSE(simulation.run().passed_through);
    }
  }
}

// No node of either bar comes near the other.
TEST_P(Bodies, AnEdgeCatchesAnEdge) {
  const TetMesh bar = placed(detail::make_box({1, 1, 1}, {4 * cell, cell, cell}), {-2 * cell, 0, 0}, M_PI / 4);
  const double height = std::sqrt(2.0) * cell;
  const TwoBodies bars(bar, placed(bar, {0, 0, height + 0.001}, 0, M_PI / 2));
  Simulation simulation(Model::build(bars.mesh, in_free_flight(0, bars.by_body({}, {0, 0, -0.1}))), in_float());
  ASSERT_EQ(simulation.run().status, Status::completed);
  const Field u = displacements_of(simulation, bars.mesh);
  EXPECT_LT(u.front()[2], -0.002);
  EXPECT_GT(u.back()[2], -0.004);
}

TEST_P(Bodies, FrictionHoldsWithoutCreepUpToItsLimit) {
  const TwoBodies bodies(box_of(5, 4, 1),
                         placed(detail::make_box({3, 3, 1}, {0.02, 0.02, 0.005}), {0.005, 0.01, cell}));
  const double friction = 0.4;
  const auto speeds = [&](double slope, double span) {
    tetfem::Setup setup{.materials = {neo_hookean(1e5, 0.3)},
                        .supports = {{"base", side_of(bodies.mesh, 2, 0)}},
                        .probes = {{"middle", {0.015, 0.02, 0.0125}}},
                        .analysis = {.type = AnalysisType::dynamics, .max_added_mass = 0},
                        .contact = Contact{friction}};
    setup.materials[0].prony = {{0.5, 3e-4}};
    Simulation simulation(Model::build(bodies.mesh, setup), in_float());
    for (int frame = 1; frame <= 100; ++frame) {
      simulation.set_gravity({std::clamp(frame / 50.0 - 1, 0.0, 1.0) * 10 * slope, 0, -std::min(frame / 5.0, 10.0)});
      simulation.advance(0.001);
    }
    std::array<double, 2> found{};
    for (double& speed : found) {
      const double before = simulation.measure().probes[0][0];
      simulation.advance(span);
      speed = (simulation.measure().probes[0][0] - before) / span;
    }
    return found;
  };
  EXPECT_LT(std::abs(speeds(0.9 * friction, 3)[1]), 1e-7);
  const auto [earlier, later] = speeds(1.25 * friction, 0.05);
  EXPECT_NEAR((later - earlier) / 0.05, 10 * 0.25 * friction, 0.05);
}

TEST_P(Bodies, ThatTouchOrOverlapAtTheStartStayAtRest) {
  for (const double gap : {0.0, -0.03 * cell}) {
    const TwoBodies bodies = unmatched_blocks(gap);
    Simulation simulation(Model::build(bodies.mesh, in_free_flight(0.3, bodies.by_body({}, {}))), in_float());
    ASSERT_EQ(simulation.run().status, Status::completed);
    EXPECT_LT(largest(displacements_of(simulation, bodies.mesh)), 1e-7) << gap;
  }
}

TEST_P(Bodies, WithoutContactTheirCrossingIsReported) {
  const TwoBodies bodies = about_to_collide();
  for (const double speed : {0.4, -0.4}) {
    tetfem::Setup setup = in_free_flight(0, bodies.by_body({}, {0, 0, speed}));
    setup.contact.reset();
    setup.analysis.duration = 0.3;  // so that it comes out on the other side
    EXPECT_EQ(Simulation(Model::build(bodies.mesh, setup), in_float()).run().passed_through, speed < 0);
  }
}

// They are too far apart at first for any pair to be listed, and then meet all at once.
Model plates_that_clap() {
  const Vector size{10 * cell, 10 * cell, cell};
  const TwoBodies plates(detail::make_box({10, 10, 1}, size, 0.1),
                         placed(detail::make_box({11, 11, 1}, size, 0.1), {0, 0, 2.5 * cell}));
  tetfem::Setup setup = in_free_flight(0.3, plates.by_body({}, {0.1, 0, -1}));
  setup.analysis.duration = 0.03;
  return Model::build(plates.mesh, setup);
}

Field displacements_at_end(Simulation& simulation) {
  EXPECT_EQ(simulation.run().status, Status::completed);
  Field u(simulation.model().nodes().size());
  simulation.read_displacements(u);
  return u;
}

TEST_P(Bodies, BitsDoNotDependOnThreadsOrOnWhetherTheListsHadToGrow) {
  const Model model = plates_that_clap();
  Simulation first(model, {.device = GetParam(), .threads = 1});
  const auto capacity = [&] { return detail::Access::engine(first).contact()->report().status->lists.capacity; };
  const State start = first.save_state();
  const int at_first = capacity();
  const Field wanted = displacements_at_end(first);
  EXPECT_GT(capacity(), at_first);
  EXPECT_LT(wanted.front()[2], -0.005);
  first.restore_state(start);
  EXPECT_EQ(displacements_at_end(first), wanted);
  Simulation second(model, {.device = GetParam(), .threads = 3});
  EXPECT_EQ(displacements_at_end(second), wanted);
}

TEST_P(Bodies, ASavedStateCarriesTheirContactOn) {
  const TwoBodies bodies = about_to_collide();
  for (const Element element : {Element::anp, Element::t10}) {
    tetfem::Setup setup = in_free_flight(0.6, bodies.by_body({}, {0.1, 0.05, -0.4}));
    setup.element = element;
    setup.analysis.duration = 0.02;
    const Model model = Model::build(bodies.mesh, setup);
    Simulation whole(model, in_float());
    whole.run_to(0.4);
    EXPECT_GT(std::ranges::max(whole.recover_stresses().contact_pressures), 0);
    Simulation resumed(model, in_float());
    resumed.restore_state(whole.save_state());
    EXPECT_EQ(displacements_at_end(resumed), displacements_at_end(whole));
  }
}

// A GPU does this across ranks.
TEST_P(Bodies, TheHostCanRunContactForADevice) {
  const TwoBodies bodies = about_to_collide();
  tetfem::Setup setup = in_free_flight(0.3, bodies.by_body({}, {0, 0, -0.4}));
  setup.analysis.duration = 0.01;
  setup.tools = {{.radius = 0.01, .path = {{{-0.0105, 0.015, 0.01}}}, .mass = 0.005, .velocity = {0.3, 0, 0}}};
  const Model model = Model::build(bodies.mesh, setup);
  Simulation own(model, in_double());
  Simulation hosted = detail::Access::simulation(model, in_double(), {.contact_on_host = true});
  EXPECT_LT(relative_error(displacements_at_end(hosted), displacements_at_end(own)), 1e-6);
  EXPECT_LT(relative_error({hosted.tool_pose(0).position}, {own.tool_pose(0).position}), 1e-6);
}

TEST_P(Bodies, ATieBondsUnmatchedMeshesInTension) {
  const TwoBodies bodies = unmatched_blocks();
  for (const Element element : {Element::t4, Element::anp, Element::t10}) {
    for (const Solver solver : {Solver::explicit_solver, Solver::implicit_solver}) {
      tetfem::Setup setup{.element = element,
                          .materials = {neo_hookean(1e5, 0.3)},
                          .supports = rollers(bodies.mesh),
                          .tractions = {{bodies.side(1, 2, 2 * cell), {0, 0, 100}}},
                          .probes = {{"top", {cell, cell, 2 * cell}}},
                          .analysis = {.solver = solver},
                          .ties = {{bodies.side(1, 2, cell)}}};
      Simulation simulation(Model::build(bodies.mesh, setup), in_float());
      ASSERT_EQ(simulation.run().status, Status::converged);
      EXPECT_NEAR(simulation.measure().probes[0][2] / (2 * cell * 100 / 1e5), 1, 0.03) << int(element) << int(solver);
      EXPECT_NEAR(reactions_of(simulation)[2][2], -100 * 4 * cell * cell, 1e-5);
    }
  }
}

// In a homogeneous strain that its supports give the host, both bodies store their own energy.
TEST_P(Bodies, ATieEmbedsOneInAnother) {
  const TwoBodies bodies(detail::make_box({1, 1, 1}, {3 * cell, 3 * cell, 3 * cell}),
                         placed(box_of(1, 1, 1), {cell, cell, cell}));
  std::vector<std::int32_t> inner = all_nodes(bodies.mesh);
  inner.erase(inner.begin(), inner.begin() + bodies.first_nodes);
  tetfem::Setup setup{.materials = {neo_hookean(1e5, 0)},
                      .supports = {{"base", side_of(bodies.mesh, 2, 0)},
                                   {"top", side_of(bodies.mesh, 2, 3 * cell), {0.0, 0.0, 0.003 * cell}}},
                      .ties = {{inner}}};
  Simulation simulation(Model::build(bodies.mesh, setup), in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  EXPECT_NEAR(simulation.measure().energies.strain / (0.5 * 1e5 * 1e-6 * 28 * cell * cell * cell), 1, 0.003);

  setup.ties = {{bodies.side(0, 2, 0), "far"}};
  EXPECT_NE(message_of([&] { return Model::build(bodies.mesh, setup); }).find(R"(no node of tie "far")"),
            std::string::npos);
}

RUN_ON_EACH_DEVICE(Bodies);

TEST(Ties, ThatMissManyNodesNarrowlyAreWarnedOf) {
  TwoBodies bodies = unmatched_blocks();
  const tetfem::Setup setup{.ties = {{bodies.side(1, 2, cell)}}};
  EXPECT_TRUE(Model::build(bodies.mesh, setup).warnings().empty());
  for (Vector& node : std::span(bodies.mesh.nodes).subspan(bodies.first_nodes)) node[2] += 0.1 * node[0];
  EXPECT_NE(Model::build(bodies.mesh, setup).warnings().at(0).find("just outside"), std::string::npos);
}

}  // namespace
}  // namespace tetfem::testing
