// The part of the C API that is in tetfem::io.

#include <gmock/gmock.h>

#include "tests/capi/owners.hpp"
#include "tests/support/block_scene.hpp"

namespace tetfem::testing::c {
namespace {

using ::testing::HasSubstr;

class CApiFiles : public WithBlock {
 protected:
  const std::string scene_path = TETFEM_SOURCE_DIR "/tests/compatibility/dynamic.toml";
  const Scene scene = read_scene(scene_path);
};

TEST_F(CApiFiles, ASceneResumedFromACheckpointGivesTheBitsOfCxx) {
  const auto model = model_of(own(tetfem_setup_destroy, tetfem_setup_read_scene, scene_path.c_str()));
  const Owner<tetfem_simulation> first = simulation_of(model), second = simulation_of(model);
  const std::string checkpoint = folder / "half.checkpoint";
  auto report = blank<tetfem_step_report>();
  ok(tetfem_simulation_run_to(first.get(), 0.1, &report));
  const auto saved = own(tetfem_state_destroy, tetfem_simulation_save_state, first.get());
  ok(tetfem_state_write_checkpoint(saved.get(), checkpoint.c_str()));
  const auto loaded = own(tetfem_state_destroy, tetfem_state_read_checkpoint, checkpoint.c_str(), model.get());
  ok(tetfem_simulation_restore_state(second.get(), loaded.get()));
  ok(tetfem_simulation_run_to(second.get(), 0.2, &report));

  Simulation wanted(build_model(scene));
  wanted.run_to(0.1);
  const StepReport last = wanted.run_to(0.2);
  auto by = blank<tetfem_solver_report>();
  ok(tetfem_simulation_get_solver_report(second.get(), &by));
  EXPECT_EQ(std::tuple(last.steps, last.force_evaluations, last.solver == Solver::implicit_solver),
            std::tuple(report.steps, by.force_evaluations, by.is_implicit == 1));
  EXPECT_EQ(read(second, scene.mesh_file.mesh), displacements_of(wanted, scene.mesh_file.mesh));
  EXPECT_EQ(tetfem_state_write_checkpoint(saved.get(), (folder / "no/folder").c_str()), TETFEM_ERROR_SYSTEM);
}

TEST_F(CApiFiles, AMeshIsScaledAndHasNothingOnIt) {
  const auto setup = own(tetfem_setup_destroy, tetfem_setup_read_mesh, scene.mesh_path.c_str(), 0.001);
  const double* nodes = nullptr;
  int32_t count = 0;
  ok(tetfem_setup_get_nodes(setup.get(), &nodes, &count));
  ASSERT_EQ(count, std::ssize(scene.mesh_file.mesh.nodes));
  for (int i = 0; i < 3 * count; ++i) EXPECT_EQ(nodes[i], scene.mesh_file.mesh.nodes[i / 3][i % 3]);
  ok(tetfem_model_get_count(model_of(setup).get(), TETFEM_ITEM_SUPPORT, &count));
  EXPECT_EQ(count, 0);
}

TEST_F(CApiFiles, MistakesNameTheFileOrTheSetting) {
  tetfem_setup* made = nullptr;
  tetfem_state* state = nullptr;
  EXPECT_EQ(tetfem_setup_read_scene("absent.toml", &made), TETFEM_ERROR_INPUT);
  EXPECT_THAT(tetfem_last_error(), HasSubstr("absent.toml"));
  EXPECT_EQ(tetfem_setup_read_scene(nullptr, &made), TETFEM_ERROR_INPUT);
  EXPECT_EQ(tetfem_setup_read_mesh(scene.mesh_path.c_str(), 0, &made), TETFEM_ERROR_INPUT);
  EXPECT_EQ(tetfem_state_read_checkpoint(scene_path.c_str(), nullptr, &state), TETFEM_ERROR_INPUT);
  EXPECT_EQ(tetfem_state_write_checkpoint(nullptr, "unwritten"), TETFEM_ERROR_INPUT);

  const Scene wrong = scene_of("[[material]]\nyoung = 1000\npoisson = 0.7\n");
  const auto setup = own(tetfem_setup_destroy, tetfem_setup_read_scene, wrong.path.c_str());
  EXPECT_THAT(message_of<std::runtime_error>([&] { return model_of(setup); }), HasSubstr("scene.toml:4"));

  // What is added to a scene has no line in it.
  ok(tetfem_setup_set_parameter(setup.get(), 0, "poisson", Vector{0.3}.data(), 1));
  ok(tetfem_setup_add_tool(setup.get(), TETFEM_SHAPE_SPHERE, Vector{-1}.data(), 1, nullptr));
  EXPECT_THAT(message_of<std::runtime_error>([&] { return model_of(setup); }), HasSubstr("tool[0].radius"));
}

}  // namespace
}  // namespace tetfem::testing::c
