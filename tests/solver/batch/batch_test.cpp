#include "tetfem/batch.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/actuated.hpp"

namespace tetfem::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A step below the stable one is the same for a batch and a simulation.
constexpr Analysis short_steps{.type = AnalysisType::dynamics, .time_step = 1e-4, .damping = 20};

class Batches : public OnEachDevice {
 protected:
  static Field field_in(Batch& batch, BatchField field, int scene) {
    const std::vector<double> all = batch.read(field);
    Field own(all.size() / 3 / batch.count());
    std::copy_n(&all[3 * own.size() * scene], 3 * own.size(), own.front().data());
    return own;
  }

  static tetfem::Setup pressed(const TetMesh& mesh, Element element = Element::anp) {
    return {.element = element,
            .materials = {neo_hookean(1e4, 0.45)},
            .supports = {{.name = "base", .nodes = side_of(mesh, 2, 0)}},
            .forces = {{.nodes = side_of(mesh, 0, 0)}},
            .probes = {{"top", {cell, 2 * cell, 2 * cell}}},
            .analysis = {.type = AnalysisType::dynamics, .damping = 20},
            .tools = {{.name = "ball", .radius = 2 * cell, .friction = 0.3, .path = {{over(0)}}}}};
  }
  static Vector over(double depth) { return {1.5 * cell + depth, 1.6 * cell, 4 * cell - depth}; }

  // Each scene to its depth, in five frames.
  static void press(Batch& batch, const std::vector<double>& depths) {
    for (int frame = 1; frame <= 5; ++frame) {
      std::vector<double> positions;
      for (const double depth : depths) std::ranges::copy(over(depth * frame / 5), std::back_inserter(positions));
      batch.move_tool(0, positions);
      batch.advance(0.01);
    }
  }

  const TetMesh block_ = box_of(3, 3, 2);
};

TEST_P(Batches, MatchSeparateSimulationsWithEveryActuator) {
  for (const Element element : {Element::t4, Element::anp, Element::t10}) {
    const HollowBlock hollow(element);
    tetfem::Setup setup = hollow.with_everything(short_steps);
    setup.analysis.time_step = 2e-5;
    setup.materials[0].prony = {{0.3, 0.002}};
    const Model model = Model::build(hollow.mesh, setup);
    const std::vector<double> pulls{1e-5, 4e-5};
    const std::vector<double> shifts{0, 0, 1e-5, 0, -2e-5, 0};
    const std::vector<double> gravities{0, 0, -9, 3, 0, 0};
    const std::vector<MaterialChange> changes{{{{"young", {7e3}}}}};
    Batch batch(model, 2, in_double());
    batch.set_material(0, std::vector{1}, changes);
    batch.set_load("cable[0].pull", pulls);
    batch.set_load("gravity", gravities);
    batch.move_support(0, shifts);
    batch.advance(0.001);
    batch.advance(0.0005);
    for (std::size_t scene = 0; scene < 2; ++scene) {
      Simulation alone(model, in_double());
      if (scene == 1) alone.set_material(0, changes[0]);
      alone.set_load("cable[0].pull", std::span(pulls).subspan(scene, 1));
      alone.set_load("gravity", std::span(gravities).subspan(3 * scene, 3));
      alone.move_support(0, {0, shifts[3 * scene + 1], shifts[3 * scene + 2]});
      alone.advance(0.001);
      alone.advance(0.0005);
      const Measurements wanted = alone.measure();
      const auto own = static_cast<int>(scene);
      EXPECT_LT(relative_error(field_in(batch, BatchField::displacement, own), displacements_of(alone, hollow.mesh)),
                1e-6);
      EXPECT_LT(relative_error(field_in(batch, BatchField::probes, own), wanted.probes), 1e-6);
      EXPECT_NEAR(batch.read(BatchField::cables)[2 * scene], wanted.cables[0].length, 1e-10);
      EXPECT_NEAR(batch.read(BatchField::cables)[2 * scene + 1], wanted.cables[0].tension, 1e-6);
      EXPECT_NEAR(batch.read(BatchField::pressures)[2 * scene], wanted.pressures[0].value, 1e-3);
      EXPECT_NEAR(batch.read(BatchField::springs)[2 * scene + 1], wanted.springs[0].tension, 1e-8);
    }
  }
}

TEST_P(Batches, MatchSeparateSimulationsUnderAToolWithTheirOwnSteps) {
  for (const Element element : {Element::t4, Element::anp, Element::t10}) {
    const TetMesh mesh = element == Element::t10 ? with_edge_nodes(block_) : block_;
    const Model model = Model::build(mesh, pressed(mesh, element));
    const std::vector<double> depths{0.002, 0.004};
    Batch batch(model, 2, in_float());
    press(batch, depths);
    EXPECT_THAT(batch.statuses(), Each(SceneStatus::running));
    for (int scene = 0; scene < 2; ++scene) {
      Simulation alone(model, in_float());
      for (int frame = 1; frame <= 5; ++frame) {
        alone.move_tool(0, {over(depths[scene] * frame / 5)});
        alone.advance(0.01);
      }
      const Wrench wanted = alone.tool_wrenches()[0];
      ASSERT_GT(wanted.force[2], 0.01);
      EXPECT_LT(relative_error(field_in(batch, BatchField::displacement, scene), displacements_of(alone, mesh)), 0.01);
      EXPECT_LT(relative_error(field_in(batch, BatchField::wrenches, scene), {wanted.force, wanted.torque}), 0.02);
      EXPECT_LT(relative_error(field_in(batch, BatchField::tool_positions, scene), {wanted.position}), 1e-6);
    }
  }
}

TEST_P(Batches, GiveASceneTheSameBitsWhateverTheOthersDo) {
  const Model model = Model::build(block_, pressed(block_));
  Batch single(model, 1, in_float());
  press(single, {0.004});
  Batch crowd(model, 6, in_float());
  std::vector<double> forces(18);
  forces[3] = forces[9] = 1e20;
  crowd.set_load("force[0].total", forces);
  press(crowd, {0.007, 0.001, 0.004, 0.002, 0.004, 0.004});
  using enum SceneStatus;
  EXPECT_THAT(crowd.statuses(), ElementsAre(running, diverged, running, diverged, running, running));
  EXPECT_EQ(largest(field_in(crowd, BatchField::displacement, 1)), 0);
  for (const int scene : {2, 4, 5}) {
    for (const BatchField field : {BatchField::displacement, BatchField::velocity, BatchField::wrenches})
      EXPECT_EQ(field_in(crowd, field, scene), field_in(single, field, 0));
  }

  const Field kept = field_in(crowd, BatchField::displacement, 0);
  crowd.reset(std::vector<std::uint8_t>{0, 1, 1, 1, 0, 0});
  EXPECT_THAT(crowd.statuses(), Each(running));
  EXPECT_EQ(field_in(crowd, BatchField::displacement, 0), kept);
  EXPECT_EQ(crowd.read(BatchField::time)[2], 0);
  press(crowd, std::vector(6, 0.004));
  for (const int scene : {1, 2, 3})
    EXPECT_EQ(field_in(crowd, BatchField::displacement, scene), field_in(single, BatchField::displacement, 0));
}

TEST_P(Batches, HaveRoomForASlowOrFastBoxOnACoarseMesh) {
  tetfem::Setup setup = pressed(block_);
  setup.analysis = short_steps;
  const Vector start{1.5 * cell, 1.5 * cell, 2.31 * cell};
  setup.tools = {{.shape = ToolShape::box, .size = {2 * cell, 1.6 * cell, 0.6 * cell}, .path = {{start}}}};
  const Model model = Model::build(block_, setup);
  for (const double seconds : {0.02, 0.0005}) {
    Batch batch(model, 1, in_double());
    Simulation alone(model, in_double());
    const Vector end{start[0], start[1], start[2] - 0.2 * cell};
    batch.move_tool(0, end);
    batch.advance(seconds);
    alone.move_tool(0, {end});
    alone.advance(seconds);
    EXPECT_THAT(batch.statuses(), Each(SceneStatus::running));
    const double force = alone.measure().tools[0].force[2];
    EXPECT_GT(force, 0.1);
    EXPECT_NEAR(batch.read(BatchField::wrenches)[2], force, 0.01 * force);
  }
  Batch cramped(model, 1, in_double(), 0.01);
  cramped.advance(0.001);
  EXPECT_THAT(cramped.statuses(), Each(SceneStatus::too_many_contacts));
}

TEST_P(Batches, StayStableWithFarStifferMaterials) {
  const Model model = Model::build(block_, pressed(block_));
  Batch batch(model, 2, in_float());
  const std::vector<MaterialChange> changes{{{{"young", {1e6}}}}};
  batch.set_material(0, std::vector{1}, changes);
  batch.reset();
  press(batch, {0.003, 0.003});
  Simulation alone(model, in_float());
  alone.set_material(0, changes[0]);
  for (int frame = 1; frame <= 5; ++frame) {
    alone.move_tool(0, {over(0.003 * frame / 5)});
    alone.advance(0.01);
  }
  EXPECT_LT(relative_error(field_in(batch, BatchField::displacement, 1), displacements_of(alone, block_)), 0.01);
  const std::vector<double> steps = batch.read(BatchField::steps);
  EXPECT_GT(steps[1], 6 * steps[0]);
}

TEST_P(Batches, DropFreeToolsAndBodiesOnEachOther) {
  TetMesh mesh = box_of(2, 2, 1);
  const TetMesh lower = mesh;
  for (const auto& [x, y, z] : lower.nodes) mesh.nodes.push_back({x + 0.2 * cell, y + 0.1 * cell, z + 1.05 * cell});
  for (Tet tet : lower.tets) {
    for (std::int32_t& node : tet) node += static_cast<int>(lower.nodes.size());
    mesh.tets.push_back(tet);
  }
  const Model model = Model::build(
      mesh, {.supports = {{.name = "base", .nodes = side_of(mesh, 2, 0)}},
             .gravity = {0, 0, -9.81},
             .analysis = short_steps,
             .tools = {{.name = "ball", .radius = cell, .path = {{{cell, cell, 3.1 * cell}}}, .mass = 0.002}},
             .contact = Contact{0.2}});
  Batch batch(model, 3, in_double());
  Simulation alone(model, in_double());
  for (int frame = 0; frame < 4; ++frame) {
    batch.advance(0.01);
    alone.advance(0.01);
  }
  EXPECT_LT(relative_error(field_in(batch, BatchField::displacement, 2), displacements_of(alone, mesh)), 1e-3);
  EXPECT_LT(relative_error(field_in(batch, BatchField::tool_positions, 2), {alone.tool_pose(0).position}), 1e-4);
}

TEST_P(Batches, SayWhatIsWrong) {
  tetfem::Setup setup = pressed(block_);
  const Model model = Model::build(block_, setup);
  Batch batch(model, 2, in_float());
  EXPECT_THAT(message_of([&] { batch.move_tool(0, std::vector(5, 0.0)); }), HasSubstr("3 numbers for each of 2"));
  EXPECT_THAT(message_of([&] {
                batch.set_load("gravity", std::vector{0.0, 0.0, 0.0, 0.0, std::nan(""), 0.0});
              }),
              HasSubstr("scene 1: the values are not finite"));
  EXPECT_THAT(message_of([&] { batch.reset(std::vector<std::uint8_t>(3)); }), HasSubstr("3 entries for 2 scenes"));
  EXPECT_THAT(message_of([&] {
                batch.set_material(0, std::vector{0}, {{{{{"young", {-1}}}}}});
              }),
              HasSubstr("scene 0: Young"));
  EXPECT_THAT(message_of([&] { return Batch(model, 0); }), HasSubstr("not 0"));
  const TetMesh large = box_of(16, 16, 16);
  EXPECT_THAT(message_of<SystemError>([&] { return Batch(Model::build(large, pressed(large)), 1 << 24, in_float()); }),
              HasSubstr("a batch of 16777216 scenes"));
  setup.cutting = Cutting{};
  EXPECT_THAT(message_of([&] { return Batch(Model::build(block_, setup), 2); }), HasSubstr("does not go with cutting"));
  setup.cutting.reset();
  setup.analysis = {};
  EXPECT_THAT(message_of([&] { return Batch(Model::build(block_, setup), 2); }), HasSubstr("does not go with statics"));
}

RUN_ON_EACH_DEVICE(Batches);

}  // namespace
}  // namespace tetfem::testing
