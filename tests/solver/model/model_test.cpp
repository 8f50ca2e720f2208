// What `Model::build` refuses, repairs and reports.

#include <gmock/gmock.h>

#include <cmath>

#include "mesh/generators.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// The setting to blame, if any, and the message.
std::string refusal(const std::function<void(TetMesh&, Setup&)>& spoil) {
  TetMesh mesh = box_of(1, 1, 1);
  Setup setup;
  spoil(mesh, setup);
  try {
    static_cast<void>(Model::build(mesh, setup));
  } catch (const SettingError& error) {
    return error.setting() + ": " + error.what();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

auto blames(const std::string& setting, const std::string& words) {
  return AllOf(StartsWith(setting + ": "), HasSubstr(words));
}

TEST(Model, RefusesBadMeshesWithTheCause) {
  EXPECT_THAT(refusal([](TetMesh& m, auto&) { m.tets.clear(); }), HasSubstr("no tetrahedra"));
  EXPECT_THAT(refusal([](TetMesh& m, auto&) { m.tets[2][1] = 8; }), HasSubstr("tetrahedron 2 refers to node 8"));
  EXPECT_THAT(refusal([](TetMesh& m, auto&) { m.tets[0][0] = -1; }), HasSubstr("node -1"));
  EXPECT_THAT(refusal([](TetMesh& m, auto&) { m.nodes[3][0] = NAN; }), HasSubstr("node 3"));
  EXPECT_THAT(refusal([](TetMesh& m, auto&) { m.tets = {{0, 1, 2, 3}}; }), HasSubstr("flat"));
}

TEST(Model, RefusesBadSettingsWithTheCause) {
  EXPECT_THAT(refusal([](auto&, auto& s) { s.materials = {neo_hookean(0, 0.3)}; }), HasSubstr("Young's modulus"));
  EXPECT_THAT(refusal([](auto&, auto& s) { s.materials = {neo_hookean(1, 0.5)}; }), HasSubstr("Poisson's ratio"));
  EXPECT_THAT(refusal([](auto&, auto& s) { s.materials[0].density = NAN; }), HasSubstr("density"));
  EXPECT_THAT(refusal([](auto&, auto& s) { s.gravity[1] = INFINITY; }), HasSubstr("gravity"));
  EXPECT_THAT(refusal([](auto&, auto& s) { s.analysis.damping = -1; }), HasSubstr("damping"));
  EXPECT_THAT(refusal([](auto& m, auto& s) {
                s = {.supports = stretch_test_supports(m), .analysis = {AnalysisType::dynamics}};
              }),
              HasSubstr("duration"));
  EXPECT_THAT(refusal([](auto&, auto& s) { s.supports = {{"top", {}}}; }), HasSubstr("\"top\" holds no node"));
  EXPECT_THAT(refusal([](auto&, auto& s) { s.supports = {{"top", {99}}}; }), HasSubstr("node 99"));
  EXPECT_THAT(refusal([](auto&, auto& s) {
                s.supports = {{"a", {1}}, {"b", {1}, {0.0, 0.1, 0.0}}};
              }),
              HasSubstr("\"a\" and \"b\" move node 1 differently along y"));
}

TEST(Model, RepairsAndReports) {
  TetMesh mesh = box_of(1, 1, 1);
  std::swap(mesh.tets[0][0], mesh.tets[0][1]);
  mesh.nodes.push_back({100, 100, 100});
  mesh.tets.push_back({0, 1, 2, 3});
  mesh.tets.push_back({0, 0, 2, 8});
  const MeshReport report = Model::build(mesh, {}).report();
  EXPECT_EQ(std::tuple(report.nodes, report.unused_nodes, report.tets, report.reoriented, report.degenerate),
            std::tuple(9, 1, 6, 1, 2));
  EXPECT_NEAR(report.volume, cell * cell * cell, 1e-20);
  EXPECT_EQ(report.bounds.high, (Vector{cell, cell, cell}));
}

TEST(Model, LeavesOutRepeatsAndCountsBodies) {
  TetMesh mesh = box_of(1, 1, 1);
  const Tet first = mesh.tets[0];
  mesh.tets.push_back({first[3], first[1], first[2], first[0]});
  for (const int node : first)
    mesh.nodes.push_back({mesh.nodes[node][0] + 1, mesh.nodes[node][1], mesh.nodes[node][2]});
  mesh.tets.insert(mesh.tets.end(), 3, {8, 9, 10, 11});
  const MeshReport report = Model::build(mesh, {}).report();
  EXPECT_EQ(std::tuple(report.tets, report.duplicates, report.bodies), std::tuple(7, 3, 2));
  EXPECT_NEAR(report.volume / std::pow(cell, 3), 7.0 / 6, 1e-12);
}

TEST(Model, RefusesBadMaterials) {
  const auto with = [](const Material& material) { return refusal([&](auto&, auto& s) { s.materials = {material}; }); };
  EXPECT_THAT(with({.model = "Neo Hooke"}), blames("material[0].model", "the nearest is \"neo-hookean\""));
  EXPECT_THAT(with({.parameters = {{"youngs_modulus", {1}}}}), blames("material[0].youngs_modulus", "is \"young\""));
  EXPECT_THAT(with(neo_hookean(1, 0.7)), blames("material[0].poisson", "0.7"));
  EXPECT_THAT(with({.young_per_tet = {1, 2}}), blames("material[0].young", "2 Young's moduli for 6"));
  EXPECT_THAT(with({.young_per_tet = {1, 2, 3, 0, 5, 6}}), blames("material[0].young", "tetrahedron 3"));
  EXPECT_THAT(with({.fibres = {{{1, 0, 0}}}}), blames("material[0].fibres", "has no fibres"));
  EXPECT_THAT(with({.prony = {{0.6, 1}, {0.4, 2}}}), blames("material[0].prony", "less than 1"));
  EXPECT_THAT(with({.prony = {{0.6, 0}}}), blames("material[0].prony", "time"));
  EXPECT_THAT(with({.model = "corotational", .prony = {{0.5, 1}}}), blames("material[0].prony", "isochoric"));
  Material fibred{"holzapfel-gasser-ogden", {{"c10", {1}}, {"k1", {1}}, {"k2", {1}}, {"bulk", {1}}}};
  EXPECT_THAT(with(fibred), blames("material[0].fibres", "one or two"));
  fibred.fibres = {{{0, 0, 0}}};
  EXPECT_THAT(with(fibred), blames("material[0].fibres", "zero"));
}

TEST(Model, NeedsOneMaterialForEachElement) {
  const auto with = [](const std::vector<Material>& list) {
    return refusal([&](auto&, auto& s) { s.materials = list; });
  };
  EXPECT_THAT(with({}), blames("material", "6 tetrahedra have no material"));
  EXPECT_THAT(with({{.tets = {0, 1, 2, 3}}}), blames("material", "the first being number 4"));
  EXPECT_THAT(with({{.tets = {0, 1}}, {}, {.tets = {1}}}), blames("material[2].region", "tetrahedron 1"));
  EXPECT_THAT(with({{}, {}}), blames("material[1].region", "no region"));
  EXPECT_THAT(with({{.tets = {6}}}), blames("material[0].region", "tetrahedron 6"));
}

TEST(Model, RefusesBadLoadsCurvesAndProbes) {
  EXPECT_THAT(refusal([](auto&, auto& s) { s.forces = {{{}}}; }), blames("force[0]", "no node"));
  EXPECT_THAT(refusal([](auto&, auto& s) { s.pressures = {{{0, 1}, 5}}; }), blames("pressure[0]", "no surface"));
  EXPECT_THAT(refusal([](auto&, auto& s) { s.tractions = {{{0, 1, 9}}}; }), blames("traction[0]", "node 9"));
  EXPECT_THAT(refusal([](auto&, auto& s) { s.probes = {{"p", {1, 0, 0}}}; }), blames("probe[0]", "outside"));
  EXPECT_THAT(refusal([](auto&, auto& s) { s.initial_velocities.resize(2); }), blames("initial_velocity", "8 nodes"));
  const auto with = [](const Curve& curve) { return refusal([&](auto&, auto& s) { s.gravity_curve = curve; }); };
  EXPECT_THAT(with({.shape = CurveShape::sine}), blames("gravity_curve.frequency", "above 0"));
  EXPECT_THAT(with({.shape = CurveShape::linear, .start = 2}), blames("gravity_curve", "end after"));
  EXPECT_THAT(with({.shape = CurveShape::table, .points = {{1, 0}, {1, 1}}}), blames("gravity_curve.points", "rise"));
}

TEST(Model, CatchesCurvesAndRotationsThatWouldDoNothing) {
  const Support loose{"top", {7}, {std::nullopt, std::nullopt, 0.001}, Rotation{.degrees = 45}};
  EXPECT_THAT(refusal([&](auto&, auto& s) { s.supports = {loose}; }), blames("support[0].displacement", "leaves free"));
  EXPECT_EQ(Model::build(box_of(1, 1, 1), {.gravity_curve = {CurveShape::smooth, 2, 3}}).setup().analysis.duration, 3);
}

TEST(Model, SupportsMayOverlapWhereTheyAgree) {
  const auto with = [](const Support& a, const Support& b) {
    return refusal([&](auto&, auto& s) { s.supports = {a, b}; });
  };
  const Support twist{.name = "twist", .nodes = {7}, .rotation = Rotation{.degrees = 360}};
  const Curve sine{.shape = CurveShape::sine, .frequency = 1};
  EXPECT_EQ(with(twist, {"flat", {7}, {std::nullopt, std::nullopt, 0.0}, {}, sine}), "no error");
  EXPECT_THAT(with(twist, {"held", {7}}), blames("support[1]", "differently along x"));
  EXPECT_THAT(with({"a", {7}, {1.0, 0.0, 0.0}}, {"b", {7}, {1.0, 0.0, 0.0}, {}, sine}),
              blames("support[1]", "along x"));
}

TEST(Model, RefusesAStaticLoadThatNothingHolds) {
  EXPECT_THAT(refusal([](auto&, auto& s) { s.gravity[2] = -9.81; }), blames("gravity", "nothing holds the body"));
  const auto on_rollers = [](const Vector& total) {
    return refusal([&](TetMesh& m, tetfem::Setup& s) {
      s.supports = {rollers(m).back()};
      s.forces = {{{7}, total}};
    });
  };
  EXPECT_EQ(on_rollers({0, 0, 1}), "no error");
  EXPECT_THAT(on_rollers({0, 0.1, 1}), blames("force[0]", "along y"));
  EXPECT_THAT(refusal([](TetMesh& m, tetfem::Setup& s) {
                s = {.supports = rollers(m), .gravity = {0, 0, -1}};
                m.nodes.insert(m.nodes.end(), {{1, 1, 1}, {2, 1, 1}, {1, 2, 1}, {1, 1, 2}});
                m.tets.push_back({8, 9, 10, 11});
              }),
              blames("gravity", "the body with node 8"));
}

TEST(Model, WarnsOfMillimetresReadAsMetres) {
  const auto warnings = [](double size, double young, double gravity) {
    const TetMesh mesh = detail::make_box({1, 1, 1}, {size, size, size});
    return Model::build(
               mesh, {.materials = {neo_hookean(young, 0.45)}, .supports = rollers(mesh), .gravity = {0, 0, gravity}})
        .warnings();
  };
  EXPECT_THAT(warnings(100, 3000, -9.81), ::testing::ElementsAre(HasSubstr("millimetres")));
  EXPECT_EQ(warnings(50, 6e5, -9.81).size(), 1);
  EXPECT_THAT(warnings(0.1, 3000, -9.81), ::testing::IsEmpty());
  EXPECT_THAT(warnings(100, 3e10, -9.81), ::testing::IsEmpty());
  EXPECT_THAT(warnings(100, 3000, 0), ::testing::IsEmpty());
  EXPECT_EQ(Model::build(detail::make_box({1, 1, 1}, {100, 100, 100}), {.tools = {{.radius = 1}}}).warnings().size(),
            1);
}

}  // namespace
}  // namespace tetfem::testing
