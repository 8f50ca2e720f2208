// Torques, against the balance of momentum.

#include <gmock/gmock.h>

#include "solver/api/access.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using detail::Vec;
using detail::vec_of;
using ::testing::HasSubstr;

class Torques : public OnEachDevice {};

// However far the body tumbles and travels, about its centre of mass L = T t, and the torque adds no momentum.
TEST_P(Torques, SpinAFreeBodyWithoutPushingIt) {
  const TetMesh mesh = box_of(3, 2, 2);
  const Vector torque{2e-4, -1e-4, 3e-4};
  const Model model =
      Model::build(mesh, {.materials = {neo_hookean(1e5, 0.3)},
                          .forces = {{.nodes = side_of(mesh, 0, 0), .torque = torque}},
                          .initial_velocities = Field(mesh.nodes.size(), {1, 0, 0}),
                          .analysis = {.type = AnalysisType::dynamics, .duration = 0.15, .max_added_mass = 0}});
  for (const Assembly assembly : {Assembly::atomic, Assembly::colored, Assembly::gather}) {
    for (const Layout layout : {Layout::flat, Layout::tiled}) {
      Simulation simulation(
          model, {.device = GetParam(), .assembly = assembly, .layout = layout, .precision = Precision::float64});
      ASSERT_EQ(simulation.run().status, Status::completed);
      const Field u = displacements_of(simulation, mesh);
      const Field v = velocities_of(simulation, mesh);
      Vec momentum{};
      Vec spin{};
      for (std::size_t node = 0; node < u.size(); ++node) {
        const Vec own = detail::Access::data(model).masses[node] * (vec_of(v[node]) - Vec{1, 0, 0});
        momentum = momentum + own;
        spin = spin + cross(vec_of(mesh.nodes[node]) + vec_of(u[node]), own);
      }
      EXPECT_GT(detail::length_of(vec_of(u.front()) - vec_of(u.back())), 2 * cell);
      EXPECT_LT(detail::length_of(momentum), 1e-13);
      EXPECT_LT(relative_error({detail::array_of((1 / 0.15) * spin)}, {torque}), 1e-9);
    }
  }
}

TEST_P(Torques, ComeBackAtTheClampAndCanBeSteered) {
  const TetMesh mesh = box_of(2, 2, 4);
  const std::vector<std::int32_t> top = side_of(mesh, 2, 4 * cell);
  Simulation simulation(Model::build(mesh, {.supports = {{"", side_of(mesh, 2, 0)}},
                                            .forces = {{.nodes = top, .torque = Vector{0, 0, 6e-4}},
                                                       {.nodes = side_of(mesh, 0, 0), .torque = Vector{}}}}),
                        in_float());
  const auto expect = [&](double fraction, const Vector& torque) {
    ASSERT_EQ(simulation.run_to(fraction).status, Status::converged);
    const Reaction reaction = simulation.measure().reactions[0];
    EXPECT_LT(relative_error({reaction.torque}, {torque}), 1e-3);
    EXPECT_LT(largest({reaction.force}), 1e-3 * 6e-4 / cell);
  };
  expect(0.5, {0, 0, -3e-4});
  simulation.set_force(0, {0, 0, 0});  // its torque stays on its curve
  simulation.set_load("force[1].torque", Vector{1e-4, 0, 0});
  expect(1, {-1e-4, 0, -6e-4});
  EXPECT_THAT(message_of([&] { simulation.set_load("force[2].torque", Vector{}); }), HasSubstr("force[1].torque"));
  EXPECT_THAT(message_of([&] { simulation.set_load("gravity", std::array{1.0}); }), HasSubstr("takes 3 numbers"));
}

RUN_ON_EACH_DEVICE(Torques);

TEST(TorqueFaults, NodesOnALineAreRefused) {
  const TetMesh mesh = box_of(3, 1, 1);
  const std::vector<std::int32_t> edge = nodes_where(mesh, [](const Vector& x) { return x[1] == 0 && x[2] == 0; });
  for (const auto& nodes : {edge, std::vector{0}}) {
    EXPECT_THAT(message_of([&] {
                  return Model::build(mesh, {.forces = {{.nodes = nodes, .torque = Vector{0, 0, 1}}}});
                }),
                HasSubstr("one line"));
  }
}

}  // namespace
}  // namespace tetfem::testing
