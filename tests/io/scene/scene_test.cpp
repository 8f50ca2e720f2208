// Reading scenes. Line 1 of each names the mesh, so the text given here starts on line 2.

#include <gmock/gmock.h>

#include "tests/support/block_scene.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using Scenes = WithBlock;
using Parameters = std::map<std::string, std::vector<double>>;

const std::string held = "[[support]]\nside = 'zmin'\n";
const std::string tissue = "[[material]]\nyoung = 5000\npoisson = 0.4\n";

struct SceneFault {
  std::string text;
  int line;
  std::string cause;
};

class SceneFaults : public WithBlock {
 protected:
  void expect_refused(const std::vector<SceneFault>& faults) const {
    for (const auto& [text, line, cause] : faults) {
      EXPECT_THAT(refusal_of(text), AllOf(StartsWith("scene.toml:" + std::to_string(line) + ": "), HasSubstr(cause)))
          << text;
    }
  }
};

TEST_F(Scenes, WithNothingButAMeshGetTheStretchTestOnSoftTissue) {
  for (const Scene& scene : {scene_of(""), read_scene(folder / "block.vtu")}) {
    EXPECT_TRUE(scene.stretch_test && scene.default_material);
    EXPECT_EQ(scene.mesh_path, folder / "block.vtu");
    EXPECT_EQ(scene.setup.supports.at(1).displacement[2], 0.05 * 0.04);
    EXPECT_EQ(scene.setup.materials.at(0).parameters, Material{}.parameters);
  }
  for (const char* text : {"gravity = [0, 0, -1]", "[[initial_velocity]]\nvalue = [0, 0, 1]", held.c_str()}) {
    EXPECT_FALSE(scene_of(text).stretch_test) << text;
  }
}

TEST_F(Scenes, GiveMaterialsTheirRegionsArraysAndParameters) {
  const Scene scene = scene_of(R"(
    [[material]]
    region = 2
    model = "ogden"
    mu = [800, 40.5]
    alpha = [-4.7, 2]
    bulk = 9000
    density = 1040
    prony = [{ share = 0.25, time = 0.5 }, { share = 0.125, time = 50 }]
    [[material]]
    young = "modulus"
    poisson = 0.4)");
  const Material& upper = scene.setup.materials.at(0);
  EXPECT_EQ(upper.model, "ogden");
  EXPECT_EQ(upper.parameters, (Parameters{{"mu", {800, 40.5}}, {"alpha", {-4.7, 2}}, {"bulk", {9000}}}));
  EXPECT_EQ(upper.density, 1040);
  EXPECT_EQ(upper.prony.at(1).share, 0.125);
  EXPECT_EQ(upper.prony.at(1).time, 50);
  EXPECT_EQ(upper.tets.size(), 48);
  for (const int tet : upper.tets) EXPECT_EQ(block.cell_arrays[0].values[tet], 2);

  const Material& rest = scene.setup.materials.at(1);
  EXPECT_EQ(rest.parameters, (Parameters{{"poisson", {0.4}}}));
  EXPECT_EQ(rest.young_per_tet, block.cell_arrays[2].values);
  EXPECT_TRUE(rest.tets.empty());
  EXPECT_EQ(build_model(scene).report().tets, 96);
}

TEST_F(Scenes, TakeFibresAsOneDirectionOrAnArray) {
  const auto fibres = scene_of(tissue + "fibres = [[1, 0, 0], 'grain']").setup.materials[0].fibres;
  EXPECT_THAT(fibres.at(0), ElementsAre(Vector{1, 0, 0}));
  ASSERT_EQ(fibres.at(1).size(), 96);
  EXPECT_EQ(fibres[1][95][1], block.cell_arrays[3].values[3 * 95 + 1]);
}

TEST_F(Scenes, TakeRegionsFromAListOrAChosenArray) {
  EXPECT_EQ(scene_of(tissue + "region = [2, '1', 2]").setup.materials[0].tets.size(), 96);
  const std::vector<std::int32_t> tets =
      scene_of("region_array = 'side'\n" + tissue + "region = 9").setup.materials[0].tets;
  EXPECT_EQ(tets.size(), 48);
  for (const int tet : tets) EXPECT_EQ(block.cell_arrays[1].values[tet], 9);
}

TEST_F(Scenes, ReadSupportsAndNameThoseWithoutAName) {
  const std::vector<Support> supports = scene_of(R"(
    [[support]]
    side = "zmin"
    [[support]]
    name = "support_1"
    side = "xmin"
    displacement = { y = 2 }
    curve = "linear"
    [[support]]
    side = "zmax"
    displacement = [1, 2, 3.5]
    rotation = { axis = [0, 1, 0], origin = [4, 5, 6], degrees = 30 }
    curve = { shape = "smooth", start = 0.1, end = 0.3 })")
                                            .setup.supports;
  ASSERT_EQ(supports.size(), 3);
  EXPECT_THAT((std::array{supports[0].name, supports[1].name, supports[2].name}),
              ElementsAre("support_1_", "support_1", "support_3"));
  EXPECT_THAT(supports[0].displacement, ElementsAre(0, 0, 0));
  EXPECT_THAT(supports[1].displacement, ElementsAre(std::nullopt, 2, std::nullopt));
  EXPECT_THAT(supports[2].displacement, ElementsAre(1, 2, 3.5));
  EXPECT_EQ(supports[0].curve, Curve{});
  EXPECT_EQ(supports[1].curve, Curve{CurveShape::linear});
  EXPECT_EQ(supports[2].curve, (Curve{CurveShape::smooth, 0.1, 0.3}));
  const Rotation rotation = supports[2].rotation.value();
  EXPECT_EQ(std::tie(rotation.axis, rotation.origin, rotation.degrees),
            std::make_tuple(Vector{0, 1, 0}, Vector{4, 5, 6}, 30));
}

TEST_F(Scenes, ReadLoadsVelocitiesAndProbes) {
  const tetfem::Setup setup = scene_of(R"(
    gravity = [0, 0, -9]
    gravity_curve = "smooth"
    [[force]]
    nodes = [3]
    total = [1, 2, 3]
    curve = { shape = "sine", frequency = 2, start = 0.1 }
    [[traction]]
    side = "zmax"
    value = [4, 5, 6]
    curve = { shape = "table", points = [[0, 0], [0.5, 2]] }
    [[pressure]]
    side = "xmax"
    value = 7
    [[initial_velocity]]
    value = [1, 0, 0]
    [[initial_velocity]]
    nodes = [2]
    value = [0, 1, 0]
    [[probe]]
    name = "inside"
    point = [0.005, 0.005, 0.005]
    [[probe]]
    node = 44)")
                                  .setup;
  EXPECT_EQ(setup.gravity, (Vector{0, 0, -9}));
  EXPECT_EQ(setup.gravity_curve.shape, CurveShape::smooth);
  EXPECT_THAT(setup.forces.at(0).nodes, ElementsAre(3));
  EXPECT_EQ(setup.forces[0].total, (Vector{1, 2, 3}));
  EXPECT_EQ(setup.forces[0].curve, (Curve{.shape = CurveShape::sine, .start = 0.1, .frequency = 2}));
  EXPECT_EQ(setup.tractions.at(0).value, (Vector{4, 5, 6}));
  EXPECT_EQ(setup.tractions[0].curve, (Curve{.shape = CurveShape::table, .points = {{0, 0}, {0.5, 2}}}));
  EXPECT_EQ(setup.pressures.at(0).value, 7);
  EXPECT_EQ(setup.pressures[0].nodes.size(), 15);
  EXPECT_EQ(setup.initial_velocities.at(1), (Vector{1, 0, 0}));
  EXPECT_EQ(setup.initial_velocities.at(2), (Vector{0, 1, 0}));
  EXPECT_EQ(setup.initial_velocities.at(45), Vector{});
  EXPECT_EQ(setup.probes.at(0).point, (Vector{0.005, 0.005, 0.005}));
  EXPECT_EQ(setup.probes.at(1).name, "probe_2");
  EXPECT_EQ(setup.probes[1].point, block.mesh.nodes[44]);
}

TEST_F(Scenes, AreDynamicWithADurationOrSteps) {
  const Scene scene =
      scene_of("[analysis]\nduration = 2\ntime_step = 1e-5\ndamping = 3\nmax_added_mass = 0\nsamples = 7");
  const Analysis& analysis = scene.setup.analysis;
  EXPECT_EQ(analysis.type, AnalysisType::dynamics);
  EXPECT_THAT((std::array{analysis.duration, analysis.time_step, analysis.damping, analysis.max_added_mass}),
              ElementsAre(2, 1e-5, 3, 0));
  EXPECT_TRUE(analysis.energy_balance);
  EXPECT_EQ(scene.samples, 7);

  const Analysis counted = scene_of("[analysis]\nsteps = 1e3\nenergy_balance = false").setup.analysis;
  EXPECT_EQ(std::tie(counted.type, counted.steps, counted.energy_balance),
            std::make_tuple(AnalysisType::dynamics, 1000, false));
}

TEST_F(Scenes, InStaticsAreUnmovedByTheKeysOfDynamics) {
  const auto solve = [&](const std::string& more) {
    const Scene scene = scene_of("gravity = [0, 0, -1]\n" + held + "[analysis]\ntype = 'static'\n" + more);
    Simulation simulation(build_model(scene), {.device = Device::cpu});
    EXPECT_EQ(simulation.run().status, Status::converged);
    return displacements_of(simulation, block.mesh);
  };
  EXPECT_EQ(
      solve("steps = 5\ntime_step = 9\ndamping = 50\nenergy_balance = true\n[[initial_velocity]]\nvalue = [9, 0, 0]"),
      solve(""));
}

TEST_F(Scenes, GiveWayToOverrides) {
  const Scene scene = scene_of(
      "scale = 5\ngravity = [1, 1, 1]\n[[material]]\nyoung = 'modulus'\npoisson = 0.3\ndensity = 900\n"
      "[[support]]\nname = 'zmin'\nnodes = [0]\ndisplacement = { x = 1 }\n"
      "[analysis]\ntype = 'static'\nduration = 3\ndamping = 4\ntolerance = 1e-3",
      {.scale = 2,
       .young = 7000,
       .fixed_sides = {"zmin", "xmax"},
       .gravity = Vector{0, 0, -1},
       .steps = 9,
       .damping = 0});
  const tetfem::Setup& setup = scene.setup;
  EXPECT_EQ(build_model(scene).report().bounds.high, (Vector{0.04, 0.04, 0.08}));
  EXPECT_EQ(setup.materials[0].parameters, (Parameters{{"young", {7000}}, {"poisson", {0.3}}}));
  EXPECT_TRUE(setup.materials[0].young_per_tet.empty());
  EXPECT_EQ(setup.materials[0].density, 900);
  ASSERT_EQ(setup.supports.size(), 2);
  EXPECT_EQ(setup.supports[0].nodes.size(), 9);
  EXPECT_THAT(setup.supports[0].displacement, ElementsAre(0, 0, 0));
  EXPECT_EQ(setup.gravity, (Vector{0, 0, -1}));
  const Analysis& analysis = setup.analysis;
  EXPECT_EQ(std::tie(analysis.type, analysis.steps, analysis.duration, analysis.damping, analysis.tolerance),
            std::make_tuple(AnalysisType::dynamics, 9, 0, 0, 1e-3));
}

TEST_F(Scenes, MayBeSavedByWindowsEditors) {
  const auto path =
      save("SCÈNE 1.TOML", "\xEF\xBB\xBFmesh\t=\t\"block.vtu\"\r\n\r\n[[support]]\r\n\tside = \"zmin\" # é\r\n\r\n");
  EXPECT_EQ(read_scene(path).setup.supports.at(0).nodes.size(), 9);
}

TEST_F(SceneFaults, OfSyntaxComeWithTheirUsualCause) {
  expect_refused({{"scale = 0,001", 2, "decimal point"},
                  {"gravity = [0, 0, -9,81]", 2, "decimal comma"},
                  {"scale = 1.0D-03", 2, "exponent"},
                  {"\nelement = \"C:\\Users\"", 3, "/ in place of \\"},
                  {"\n\n# caf\xE9\n", 4, "UTF-8"},
                  {"scale = 1\nscale = 2", 3, "not valid TOML"}});
  EXPECT_THAT(message_of([&] { return read_scene(save("a.toml", R"(mesh = "meshes\tumour.vtk")")); }),
              AllOf(HasSubstr("a.toml:1: "), HasSubstr("/ in place of \\")));
  EXPECT_THAT(message_of([&] { return read_scene(save("b.toml", "")); }),
              HasSubstr(R"(b.toml: a scene needs the key "mesh")"));
}

TEST_F(SceneFaults, OfOpeningNameTheFile) {
  std::filesystem::create_directory(folder / "a.toml");
  EXPECT_THAT(message_of([&] { return read_scene(folder / "a.toml"); }),
              HasSubstr("a.toml: cannot be opened: it is not a regular file"));
  EXPECT_THAT(message_of([&] { return read_scene(folder / "b.toml"); }), HasSubstr("b.toml: cannot be opened"));
}

TEST_F(SceneFaults, OfSpellingComeWithTheNearestWord) {
  expect_refused({{"gravty = [0, 0, 1]", 2, R"(did you mean "gravity")"},
                  {"[[supports]]", 2, R"(did you mean "support")"},
                  {"[support]", 2, "[[support]]"},
                  {tissue + "densty = 1", 5, R"(did you mean "density")"},
                  {tissue + "regoin = 1", 5, R"(did you mean "region")"},
                  {"[[material]]\nyuong = 1", 3, R"(did you mean "young")"},
                  {"[[material]]\nmodel = 'neohookean'", 3, R"(did you mean "neo-hookean")"},
                  {tissue + "prony = [{ shar = 0.1, time = 1 }]", 5, R"(did you mean "share")"},
                  {tissue + "scale = 0.001", 5, "top of the file"},
                  {held + "displacement = { w = 1 }", 4, R"(unknown key "w")"},
                  {held + "curve = 'smoth'", 4, R"(did you mean "smooth")"},
                  {"[analysis]\ntimestep = 1", 3, R"(did you mean "time_step")"},
                  {"[analysis]\ntype = 'dynamics'", 3, R"(did you mean "dynamic")"}});
}

TEST_F(SceneFaults, OfTypeAndFormSayWhatIsWanted) {
  expect_refused({{"scale = '1'", 2, "must be a number, not text"},
                  {"scale = 0", 2, "above 0"},
                  {"scale = nan", 2, "finite"},
                  {"gravity = -9.81", 2, "three numbers"},
                  {"[[analysis]]", 2, "must be a table"},
                  {"[analysis]\nsteps = 1.5", 3, "whole number"},
                  {"[analysis]\nsamples = 0", 3, "from 1"},
                  {tissue + "region = []", 5, "empty list"},
                  {tissue + "region = 3", 5, "Its regions: 1"},
                  {"region_array = 'modulus'", 2, "whole numbers"},
                  {"[[material]]\nyoung = 'E'", 3, R"("modulus")"},
                  {"[[material]]\nyoung = 'grain'", 3, "must have 1 number"},
                  {held + "name = 'a'\n" + held + "name = 'a'", 7, "another support"},
                  {held + "displacement = {}", 4, "is empty"},
                  {held + "rotation = { axis = [0, 0, 1] }", 4, R"(needs the key "degrees")"},
                  {held + "curve = 'sine'", 4, "frequency"},
                  {held + "curve = { shape = 'step', end = 1 }", 4, "does not apply to a step curve"},
                  {"[[force]]\nside = 'zmax'", 2, R"(needs the key "total")"},
                  {"[[probe]]\nname = 'p'", 2, R"("point" or a "node")"}});
}

TEST_F(SceneFaults, ThatTheModelFindsGetTheirLineToo) {
  expect_refused({{tissue + "region = 1\n[[material]]\nyoung = 1\npoisson = 0.5", 8, "0.5"},
                  {"\n[[material]]\nyoung = 1", 3, "poisson"},
                  {"\n" + tissue + "region = 1", 3, "no material"},
                  {held + held + "displacement = { z = 1 }", 4, "support_1"},
                  {held + "curve = { shape = 'table', points = [[1, 0], [0, 1]] }", 4, "time"},
                  {held + "[[pressure]]\nnodes = [44]\nvalue = 1", 4, "triangle"},
                  {held + "[[probe]]\nnode = 0\n[[probe]]\npoint = [1, 1, 1]", 6, "probe_2"},
                  {"\ngravity = [0, 0, -1]", 3, "hold"},
                  {"[analysis]\nduration = 1\ntime_step = 0.5", 4, "stable"},
                  {"[analysis]\ntype = 'dynamic'", 2, "duration"}});
}

TEST_F(SceneFaults, OfSupportsLoadsAndMeshEditsGetTheirLine) {
  expect_refused({{held + "normal = [0, 0, 0]", 4, "is zero"},
                  {held + "stiffness = 0", 4, "above 0"},
                  {held + "until = -1", 4, "above 0"},
                  {held + "displacement = 'shift'", 4, "point array"},
                  {held + "[[force]]\nnodes = [44]\ntorque = [0, 0, 1]", 6, "one line"},
                  {held + "[[traction]]\nside = 'zmax'\nvalue = [0, 0, 1]\ntotal = [0, 0, 1]", 7, "keep one"},
                  {held + "[[pressure]]\nvalue = 1\ncavity = [0.005, 0.004, 0.003]", 6, "in no cavity"},
                  {"\nleave_out = ['air']", 3, "no region"},
                  {"\nleave_out = [1, 2]", 3, "leaves no tetrahedron"},
                  {"\nmerge_nodes = 0.5\n" + held, 3, "would join two corners"},
                  {"\nmerge_nodes = -1", 3, "0 or more"},
                  {held + "merge_nodes = 1", 4, "top of the file"}});
}

TEST_F(SceneFaults, OfOverridesNameTheFlag) {
  EXPECT_THAT(refusal_of(tissue, {.poisson = 0.7}), StartsWith("--poisson: "));
  EXPECT_THAT(refusal_of("", {.density = -1}), StartsWith("--density: "));
  EXPECT_THAT(refusal_of("", {.scale = -1}), StartsWith("--scale: "));
  EXPECT_THAT(refusal_of("", {.gravity = Vector{0, 0, 1}}), StartsWith("--gravity: "));
  EXPECT_THAT(refusal_of("", {.duration = 0}), StartsWith("--duration: "));
  EXPECT_THAT(refusal_of("[analysis]\ntime_step = 1e-9", {.duration = 1, .time_step = 0.5}),
              StartsWith("--time-step: "));
  EXPECT_THAT(refusal_of(held + "displacement = { z = 1 }", {.fixed_sides = {"xmin"}}), StartsWith("--fix xmin: "));
}

}  // namespace
}  // namespace tetfem::testing
