// Batches, new materials and gradients.

#include "tests/capi/owners.hpp"

namespace tetfem::testing::c {
namespace {

TEST(CApiBatch, LetsEachSceneFallUnderItsOwnGravity) {
  const Owner<tetfem_setup> setup = setup_of(box_of(1, 1, 1));
  ok(tetfem_setup_set_analysis(setup.get(), TETFEM_ANALYSIS_DYNAMICS, 0));
  const Owner<tetfem_batch> batch =
      own(tetfem_batch_destroy, tetfem_batch_create, model_of(setup).get(), 2, nullptr, 1);
  const std::array<float, 6> gravities{0, 0, -2, 4, 0, 0};
  tetfem_batch_input input{sizeof input, gravities.data(), 6, TETFEM_PRECISION_FLOAT32, TETFEM_DEVICE_CPU};
  ok(tetfem_batch_set_load(batch.get(), "gravity", &input));
  EXPECT_EQ(tetfem_batch_move_tool(batch.get(), 0, &input, nullptr), TETFEM_ERROR_INPUT);
  const double young = 9000;
  const tetfem_parameter stiffer{"young", &young, 1};
  ok(tetfem_batch_set_material(batch.get(), 1, 0, &stiffer, 1));
  ok(tetfem_batch_advance(batch.get(), 0.1));
  auto array = blank<tetfem_batch_array>();
  ok(tetfem_batch_get_device_array(batch.get(), TETFEM_BATCH_DISPLACEMENT, &array));
  EXPECT_EQ(std::to_array(array.shape), (std::array<std::int64_t, 3>{2, 8, 3}));
  std::vector<double> fallen(48);
  ok(tetfem_batch_read(batch.get(), TETFEM_BATCH_DISPLACEMENT, fallen.data(), 48));
  EXPECT_NEAR(fallen[2], -0.01, 1e-4);
  EXPECT_NEAR(fallen[24], 0.02, 1e-4);
  const std::array<std::uint8_t, 2> mask{1, 0};
  ok(tetfem_batch_reset(batch.get(), mask.data(), 2, TETFEM_DEVICE_CPU));
  ok(tetfem_batch_read(batch.get(), TETFEM_BATCH_TIME, fallen.data(), 2));
  EXPECT_EQ(fallen[0], 0);
  EXPECT_NEAR(fallen[1], 0.1, 1e-7);
  std::array<std::int32_t, 2> statuses{-1, -1};
  ok(tetfem_batch_read_statuses(batch.get(), statuses.data(), 2));
  EXPECT_EQ(statuses[1], TETFEM_SCENE_RUNNING);
}

TEST(CApiGradient, OfAReactionIsInProportionToTheModulus) {
  const Owner<tetfem_setup> setup = setup_of(box_of(2, 1, 1));
  const Vector pull{0.002, 0, 0};
  ok(tetfem_setup_set_text(setup.get(), "support[0].side", "xmin"));
  ok(tetfem_setup_set_text(setup.get(), "support[1].side", "xmax"));
  ok(tetfem_setup_set_numbers(setup.get(), "support[1].displacement", pull.data(), 3));
  const Owner<tetfem_simulation> simulation = simulation_of(model_of(setup));
  const double young = 5000;
  const tetfem_parameter stiffer{"young", &young, 1};
  ok(tetfem_simulation_set_material(simulation.get(), 0, &stiffer, 1));
  auto report = blank<tetfem_step_report>();
  ok(tetfem_simulation_run_to(simulation.get(), 1, &report));
  std::array<double, 6> forces{};
  ok(tetfem_simulation_read_reactions(simulation.get(), forces.data(), nullptr, 2));
  const std::array<double, 6> of_pull{0, 0, 0, 1, 0, 0};
  auto weights = blank<tetfem_result_weights>();
  weights.reactions = of_pull.data();
  const Owner<tetfem_gradient> gradient =
      own(tetfem_gradient_destroy, tetfem_simulation_find_gradient, simulation.get(), &weights);
  const double* slope = nullptr;
  std::int32_t count = 0;
  ok(tetfem_gradient_get(gradient.get(), "material[0].young", &slope, &count));
  EXPECT_EQ(count, 1);
  EXPECT_NEAR(*slope * young / forces[3], 1, 1e-3);
  EXPECT_EQ(tetfem_gradient_get(gradient.get(), "material[1].young", &slope, &count), TETFEM_ERROR_INPUT);
}

}  // namespace
}  // namespace tetfem::testing::c
