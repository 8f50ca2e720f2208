// `leave_out` and `merge_nodes`, and selections on the mesh that they leave.

#include <gmock/gmock.h>

#include <thread>

#include "mesh/generators.hpp"
#include "tests/support/fixtures.hpp"
#include "tetfem/realtime.hpp"
#include "tetfem/selection.hpp"

namespace tetfem::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Two cubes of 2 cm, one on the other, with nodes of their own.
TetMesh stacked_cubes(double gap, int upper_cells = 2) {
  TetMesh mesh = detail::make_box({2, 2, 2}, {0.02, 0.02, 0.02});
  const TetMesh upper = detail::make_box({upper_cells, upper_cells, 2}, {0.02, 0.02, 0.02});
  const int first = std::ssize(mesh.nodes);
  for (const auto& [x, y, z] : upper.nodes) mesh.nodes.push_back({x, y, z + 0.02 + gap});
  for (const auto& [a, b, c, d] : upper.tets) mesh.tets.push_back({a + first, b + first, c + first, d + first});
  return mesh;
}

std::vector<std::int32_t> tets_around(const TetMesh& mesh, const Vector& centre) {
  std::vector<std::int32_t> tets;
  for (int tet = 0; tet < std::ssize(mesh.tets); ++tet) {
    const auto near = [&](int node) {
      const Vector& x = mesh.nodes[node];
      return std::hypot(x[0] - centre[0], x[1] - centre[1], x[2] - centre[2]) < cell;
    };
    if (std::ranges::all_of(mesh.tets[tet], near)) tets.push_back(tet);
  }
  return tets;
}

class MeshEdits : public OnEachDevice {};

TEST_P(MeshEdits, JoinedCubesStretchAsOneBarAndAllTheirNodesMove) {
  const TetMesh mesh = stacked_cubes(3e-9);
  const Model model =
      Model::build(mesh, {.materials = {{"corotational", {{"young", {1e4}}, {"poisson", {0}}}}},
                          .supports = {{"", side_of(mesh, 2, 0)}},
                          .tractions = {{nodes_where(mesh, [](const Vector& x) { return x[2] > 0.039; }), {0, 0, 100}}},
                          .analysis = {.tolerance = 1e-10},
                          .merge_nodes = 1e-8});
  EXPECT_EQ(std::tie(model.report().bodies, model.report().merged_nodes, model.report().unused_nodes),
            std::tuple(1, 9, 0));
  EXPECT_THAT(model.warnings(), IsEmpty());
  Simulation simulation(model, in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  const Field u = displacements_of(simulation, mesh);
  EXPECT_LT(relative_error(u, field_of(mesh, [](const Vector& x) { return Vector{0, 0, 0.01 * x[2]}; })), 1e-6);
  const DeviceArray array = simulation.device_array(NodalField::displacement);
  if (GetParam() != Device::cpu) return;
  const auto* exported = static_cast<const Vector*>(array.data);
  EXPECT_EQ(Field(exported, exported + u.size()), u);
}

TEST_P(MeshEdits, TheLoopSetsLoadsAndMovesJoinedNodes) {
  const TetMesh mesh = stacked_cubes(0);
  Simulation simulation(
      Model::build(mesh, {.analysis = {.type = AnalysisType::dynamics, .max_added_mass = 0}, .merge_nodes = 1e-8}),
      in_double());
  RealTimeLoop loop(simulation, {.snapshot_period = 0});
  EXPECT_THAT(message_of([&] { loop.post_load("pressure[0].value", std::array{1.0}); }), HasSubstr("it has gravity"));
  loop.post_load("gravity", Vector{0, 0, -10});
  while (loop.latest_snapshot().displacements[0][2] > -1e-4 && loop.fault().empty()) std::this_thread::yield();
  loop.stop();
  const Field& u = loop.latest_snapshot().displacements;
  EXPECT_LT(relative_error(u, Field(u.size(), {0, 0, u[0][2]})), 1e-9);
}

// With the same pressure outside and in the cavity the stress is even, and K (J - 1) = -p.
TEST_P(MeshEdits, ARegionThatIsLeftOutMakesACavity) {
  const MeshFile file{detail::make_box({3, 3, 3}, {0.03, 0.03, 0.03})};
  const Vector core{0.015, 0.015, 0.015};
  EXPECT_THAT(message_of([&] { return select(file, {.cavity = core}); }), HasSubstr("in the solid"));
  tetfem::Setup setup{.materials = {neo_hookean(3000, 0.3)},
                      .supports = rollers(file.mesh),
                      .analysis = {.tolerance = 1e-10},
                      .leave_out = tets_around(file.mesh, core)};
  EXPECT_THAT(message_of([&] {
                return select(file, {.cavity = Vector{1, 0, 0}}, setup);
              }),
              HasSubstr("no closed cavity"));
  const Selection wall = select(file, {.cavity = core}, setup);
  EXPECT_EQ(wall.description, "8 nodes on the wall of the cavity");
  setup.pressures = {{.nodes = wall.nodes, .value = 250, .faces = wall.faces}};
  for (const Selector::Side side : {Selector::Side::xmax, Selector::Side::ymax, Selector::Side::zmax}) {
    setup.pressures.push_back({select(file, {.side = side}, setup).nodes, 250});
  }
  const Model model = Model::build(file.mesh, setup);
  EXPECT_EQ(std::tie(model.report().left_out, model.report().degenerate), std::tuple(6, 0));
  EXPECT_NEAR(model.report().volume, 26e-6, 1e-15);
  Simulation simulation(model, in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  const double strain = std::cbrt(0.9) - 1;
  const Field wanted = field_of(file.mesh, [&](const Vector& x) {
    return Vector{strain * x[0], strain * x[1], strain * x[2]};
  });
  EXPECT_LT(relative_error(displacements_of(simulation, file.mesh), wanted), 1e-7);
}

RUN_ON_EACH_DEVICE(MeshEdits);

TEST(TouchingBodies, GetAWarningWhoseCureWorks) {
  for (const double gap : {0.0, 1.49e-8, 7e-6}) {
    const std::vector<std::string> warnings = Model::build(stacked_cubes(gap), {}).warnings();
    ASSERT_THAT(warnings, ElementsAre(HasSubstr("merge_nodes = ")));
    const double cure = std::stod(warnings[0].substr(warnings[0].rfind('=') + 1));
    EXPECT_EQ(Model::build(stacked_cubes(gap), {.merge_nodes = cure}).report().bodies, 1);
  }
  EXPECT_THAT(Model::build(stacked_cubes(0, 3), {}).warnings(), ElementsAre(HasSubstr("mesh them together")));
  EXPECT_THAT(Model::build(stacked_cubes(0.001), {}).warnings(), IsEmpty());
}

// Only the four corners match, so the faces between them still pass through each other.
TEST(TouchingBodies, ThatMergingJoinsOnlyInPartStillGetIt) {
  EXPECT_THAT(Model::build(stacked_cubes(0, 3), {.merge_nodes = 1e-7}).warnings(),
              ElementsAre(HasSubstr("mesh them together")));
}

TEST(MeshEditFaults, AreRefusedWithTheirCause) {
  const auto refusal = [](const tetfem::Setup& setup) {
    return message_of([&] { return Model::build(box_of(1, 1, 1), setup); });
  };
  EXPECT_THAT(refusal({.leave_out = {6}}), HasSubstr("tetrahedron 6"));
  EXPECT_THAT(refusal({.leave_out = {0, 1, 2, 3, 4, 5}}), HasSubstr("leaves no tetrahedron"));
  EXPECT_THAT(refusal({.merge_nodes = -1}), HasSubstr("0 or more"));
  EXPECT_THAT(refusal({.merge_nodes = 0.1}), HasSubstr("would join two corners"));
}

}  // namespace
}  // namespace tetfem::testing
