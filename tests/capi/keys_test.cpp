// Setting a problem up by keys. tests/io/schema_test.cpp tries every key.

#include <gmock/gmock.h>

#include "tests/capi/owners.hpp"

namespace tetfem::testing::c {
namespace {

void set_numbers(const Owner<tetfem_setup>& setup, const char* key, const std::vector<double>& numbers) {
  ok(tetfem_setup_set_numbers(setup.get(), key, numbers.data(), std::ssize(numbers)));
}

TEST(CApiKeys, BuildWhatCxxBuilds) {
  const TetMesh mesh = box_of(2, 2, 2);
  const std::vector<std::int32_t> top = side_of(mesh, 2, 2 * cell);
  const Owner<tetfem_setup> setup = setup_of(mesh);
  ok(tetfem_setup_set_text(setup.get(), "support[0].side", "zmin"));
  set_numbers(setup, "support[0].stiffness", {1e6});
  set_numbers(setup, "support[1].box", {0, 0, 0, 0, 1, 1});
  set_numbers(setup, "support[1].normal", {1, 0, 0.1});
  set_numbers(setup, "support[1].until", {0.5});
  ok(tetfem_setup_set_integers(setup.get(), "force[0].nodes", top.data(), std::ssize(top)));
  set_numbers(setup, "force[0].torque", {0, 0, 0});
  set_numbers(setup, "material[0].young", {5000});
  set_numbers(setup, "material[0].poisson", {0.3});
  auto options = blank<tetfem_options>();
  options.device = TETFEM_DEVICE_CPU;
  const Owner<tetfem_simulation> simulation = simulation_of(model_of(setup), options);
  const Vector torque{0, 0, 1e-4};
  ok(tetfem_simulation_set_load(simulation.get(), "force[0].torque", torque.data(), 3));
  auto report = blank<tetfem_step_report>();
  ok(tetfem_simulation_run_to(simulation.get(), 1, &report));
  EXPECT_EQ(report.status, TETFEM_STATUS_CONVERGED);

  Simulation twin(
      Model::build(mesh,
                   {.materials = {neo_hookean(5000, 0.3)},
                    .supports = {{.name = "", .nodes = side_of(mesh, 2, 0), .stiffness = 1e6},
                                 {.name = "", .nodes = side_of(mesh, 0, 0), .normal = Vector{1, 0, 0.1}, .until = 0.5}},
                    .forces = {{.nodes = top, .torque = Vector{}}}}),
      {.device = Device::cpu});
  twin.set_load("force[0].torque", torque);
  twin.run();
  EXPECT_EQ(read(simulation, mesh), displacements_of(twin, mesh));
  EXPECT_GT(largest(read(simulation, mesh)), 1e-4);
}

TEST(CApiKeys, ThatAreWrongSayWhyAndChangeNothing) {
  const Owner<tetfem_setup> setup = setup_of(box_of(1, 1, 1));
  const auto expect = [&](const char* key, const std::vector<double>& numbers, const char* cause) {
    EXPECT_EQ(tetfem_setup_set_numbers(setup.get(), key, numbers.data(), std::ssize(numbers)), TETFEM_ERROR_INPUT);
    EXPECT_THAT(tetfem_last_error(), ::testing::AllOf(::testing::HasSubstr(key), ::testing::HasSubstr(cause)));
  };
  expect("suport[0].until", {1}, "the nearest is");
  expect("support[0].untill", {1}, R"(the nearest is "until")");
  expect("support[1].until", {1}, "the next is [0]");
  expect("support[-1].until", {1}, "as in [0]");
  expect("support.until", {1}, "as in [0]");
  expect("support[0].until.x", {1}, "no parts");
  expect("support[0].normal", {1, 2}, "must be 3, not 2");
  expect("pressure[0].faces", {0, 1}, "rows of 3");
  expect("pressure[0].nodes", {0.5}, "whole number");
  expect("element", {1}, "takes text");
  expect("", {1}, "no key");
  std::int32_t supports = -1;
  ok(tetfem_model_get_count(model_of(setup).get(), TETFEM_ITEM_SUPPORT, &supports));
  EXPECT_EQ(supports, 0);

  set_numbers(setup, "pressure[0].cavity", {0.005, 0.005, 0.005});
  EXPECT_THAT(message_of<std::runtime_error>([&] { return model_of(setup); }),
              ::testing::HasSubstr("pressure[0].cavity: the point"));
}

}  // namespace
}  // namespace tetfem::testing::c
