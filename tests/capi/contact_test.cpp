// Contact and free tools, set by key.

#include "tests/capi/owners.hpp"
#include "tests/support/bodies.hpp"

namespace tetfem::testing::c {
namespace {

TEST(CApiContact, CarriesABlockAndAFreeTool) {
  const TwoBodies bodies(box_of(2, 2, 1), placed(box_of(2, 2, 1), {0, 0, cell}));
  const Owner<tetfem_setup> setup = setup_of(bodies.mesh);
  ok(tetfem_setup_set_text(setup.get(), "support[0].side", "zmin"));
  ok(tetfem_setup_set_text(setup.get(), "tool[0].shape", "box"));
  const std::vector<std::pair<const char*, std::vector<double>>> settings{
      {"material[0].young", {1e5}}, {"material[0].poisson", {0}},
      {"gravity", {0, 0, -10}},     {"contact.friction", {0.5}},
      {"tool[0].mass", {0.02}},     {"tool[0].size", {3 * cell, 3 * cell, cell}},
      {"tool[0].friction", {0.5}},  {"tool[0].path[0].position", {cell, cell, 2.5 * cell}}};
  for (const auto& [key, numbers] : settings)
    ok(tetfem_setup_set_numbers(setup.get(), key, numbers.data(), std::ssize(numbers)));
  const Owner<tetfem_simulation> simulation = simulation_of(model_of(setup));
  auto report = blank<tetfem_step_report>();
  ok(tetfem_simulation_run_to(simulation.get(), 1, &report));
  ASSERT_EQ(report.status, TETFEM_STATUS_CONVERGED);

  std::vector<double> pressures(bodies.mesh.nodes.size());
  ok(tetfem_simulation_read_contact_pressures(simulation.get(), pressures.data(), std::ssize(pressures)));
  EXPECT_NEAR(pressures[bodies.side(0, 2, cell)[4]], 10 * (0.02 + 0.004) / (4 * cell * cell), 30);
  auto penetration = blank<tetfem_penetration>();
  for (const int tool : {-1, 0}) {
    ok(tetfem_simulation_read_penetration(simulation.get(), tool, &penetration));
    EXPECT_GT(penetration.depth, 0);
    EXPECT_LT(penetration.peak, 1e-3 * cell);
    EXPECT_EQ(penetration.is_large + penetration.passed_through, 0);
  }
  EXPECT_EQ(tetfem_simulation_read_penetration(simulation.get(), 1, &penetration), TETFEM_ERROR_INPUT);
}

}  // namespace
}  // namespace tetfem::testing::c
