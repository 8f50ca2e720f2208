#include <gmock/gmock.h>

#include "tests/capi/owners.hpp"
#include "tests/support/shapes.hpp"

namespace tetfem::testing::c {
namespace {

TEST(CApiMeshing, ASurfaceGivesTheMeshOfTheLibraryAndItsWarning) {
  const TriangleMesh foil = box_surface({0, 0, 0}, {4, 3, 0.15});
  const Owner<tetfem_setup> setup = own(tetfem_setup_destroy, tetfem_setup_mesh_surface, foil.vertices[0].data(),
                                        foil.vertices.size(), foil.triangles[0].data(), foil.triangles.size(), 0.8, 0);
  const MeshFile wanted = mesh_surfaces({&foil, 1}, {0.8});
  const std::int32_t* tets = nullptr;
  std::int32_t count = 0;
  ok(tetfem_setup_get_tets(setup.get(), &tets, &count));
  ASSERT_EQ(count, std::ssize(wanted.mesh.tets));
  EXPECT_EQ(tets[4 * count - 1], wanted.mesh.tets.back()[3]);
  const char* warning = nullptr;
  ok(tetfem_setup_get_warning(setup.get(), 0, &warning));
  EXPECT_THAT(warning, ::testing::HasSubstr("too thin"));
  ok(tetfem_setup_get_warning(setup.get(), 99, &warning));
  EXPECT_EQ(warning, nullptr);
}

TEST(CApiMeshing, LabelsBecomeRegionsThatKeysCanName) {
  std::vector<std::uint16_t> labels(4 * 4 * 8, 3);
  std::fill_n(labels.begin(), 4 * 4 * 4, 5);
  const std::array shape{4, 4, 8};
  const std::array origin{0.0, 0.0, 0.5};
  const std::array steps{1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0};
  const Owner<tetfem_setup> setup = own(tetfem_setup_destroy, tetfem_setup_mesh_labels, labels.data(), shape.data(),
                                        origin.data(), steps.data(), 2.0, 0);
  ok(tetfem_setup_set_text(setup.get(), "leave_out", "3"));
  ok(tetfem_setup_set_text(setup.get(), "support[0].side", "zmin"));
  EXPECT_NO_THROW(model_of(setup));
  EXPECT_NE(tetfem_setup_set_text(setup.get(), "leave_out", "4"), TETFEM_OK);
  tetfem_setup* none = nullptr;
  EXPECT_NE(tetfem_setup_mesh_labels(nullptr, shape.data(), origin.data(), steps.data(), 2, 0, &none), TETFEM_OK);
}

}  // namespace
}  // namespace tetfem::testing::c
