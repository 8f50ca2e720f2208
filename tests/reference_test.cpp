// Against CalculiX. Each folder's case.md describes its problem and its answers.

#include <cmath>
#include <fstream>
#include <sstream>

#include "tests/support/fixtures.hpp"
#include "tetfem/io.hpp"

namespace tetfem::testing {
namespace {

std::filesystem::path file_of(const char* problem, const char* name) {
  return std::filesystem::path(TETFEM_SOURCE_DIR) / "tests" / "references" / problem / name;
}

// The three columns after the first.
Field read_rows(const std::filesystem::path& path) {
  std::ifstream file(path);
  Field rows;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    std::istringstream cells(line.substr(line.find(',')));
    char comma = 0;
    for (double& value : rows.emplace_back()) cells >> comma >> value;
  }
  return rows;
}

Support plane(const TetMesh& mesh, int axis, double at, double shift = 0) {
  Support support{"", nodes_where(mesh, [&](const Vector& x) { return std::abs(x[axis] - at) < 2e-4; })};
  support.displacement[axis] = shift;
  return support;
}

class References : public OnEachDevice {
 protected:
  // To 1e-3 by default, and to 1e-5 in double. `reaction` is on the last support.
  static void expect_static(const TetMesh& mesh, tetfem::Setup setup, const Field& wanted, double vertical_reaction) {
    for (const bool strict : {false, true}) {
      if (strict) setup.analysis.tolerance = 1e-9;
      Simulation simulation(Model::build(mesh, setup), strict ? in_double() : in_float());
      EXPECT_EQ(simulation.run().status, Status::converged);
      EXPECT_LT(relative_error(displacements_of(simulation, mesh), wanted), strict ? 1e-5 : 1e-3);
      EXPECT_NEAR(simulation.measure().reactions.back().force[2] / vertical_reaction, 1, strict ? 1e-5 : 1e-3);
    }
  }
};

TEST_P(References, CantileverUnderGravity) {
  const TetMesh mesh = read_mesh(file_of("a_cantilever_gravity", "mesh.vtk")).mesh;
  expect_static(mesh, {Element::t4, {neo_hookean(50'000, 0.35)}, {plane(mesh, 0, 0)}, {}, {}, {}, {0, 0, -9.81}},
                read_rows(file_of("a_cantilever_gravity", "expected.csv")), 0.3924);
}

TEST_P(References, BlockCompression) {
  const TetMesh mesh = read_mesh(file_of("b_block_compression", "mesh.vtk")).mesh;
  expect_static(mesh, {Element::t4, {neo_hookean(10'000, 0.4)}, {plane(mesh, 2, 0), plane(mesh, 2, 0.04, -0.012)}},
                read_rows(file_of("b_block_compression", "expected.csv")), -13.7233);
}

TEST_P(References, NearlyIncompressibleBlockWithEitherElement) {
  const TetMesh mesh = read_mesh(file_of("i_locking_compression", "mesh.vtk")).mesh;
  tetfem::Setup setup{Element::t4, {neo_hookean(10'000, 0.499)}, {plane(mesh, 2, 0), plane(mesh, 2, 0.03, -0.003)}};
  expect_static(mesh, setup, read_rows(file_of("i_locking_compression", "expected.csv")), -16.24582);
  setup.element = Element::anp;
  expect_static(mesh, setup, read_rows(file_of("i_locking_compression", "expected_anp.csv")), -5.046609);
}

TEST_P(References, SwingingCantilever) {
  const TetMesh mesh = read_mesh(file_of("j_cantilever_dynamic", "mesh.vtk")).mesh;
  const tetfem::Setup setup{Element::t4,
                            {neo_hookean(200'000, 0.35)},
                            {plane(mesh, 0, 0)},
                            {},
                            {},
                            {},
                            {0, 0, -9.81},
                            {},
                            {},
                            {},
                            {.type = AnalysisType::dynamics, .duration = 0.5, .max_added_mass = 0}};
  Simulation simulation(Model::build(mesh, setup), in_float());
  const Field wanted_tip = read_rows(file_of("j_cantilever_dynamic", "tip_history.csv"));  // every millisecond
  Field tip(1);
  while (tip.size() < wanted_tip.size()) {
    simulation.advance(0.001);
    tip.push_back(displacements_of(simulation, mesh)[4]);
  }
  EXPECT_LT(relative_error(tip, wanted_tip), 1e-3);
  EXPECT_LT(
      relative_error(displacements_of(simulation, mesh), read_rows(file_of("j_cantilever_dynamic", "expected.csv"))),
      1e-3);
}

RUN_ON_EACH_DEVICE(References);

}  // namespace
}  // namespace tetfem::testing
