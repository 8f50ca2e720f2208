// tests/meshes/generate_shapes.py describes the files.

#include "io/shapes/shapes.hpp"

#include "tests/support/reading.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/shapes.hpp"
#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem::testing::shapes {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Other files come from the disk.
detail::Input input_of(const std::string& name, const std::string& bytes) {
  return {name, [=](const std::filesystem::path& path) {
            return path == name ? bytes : text_in(mesh_path("shapes/" + path.string()));
          }};
}

detail::Segmentation image_in(const std::string& name, const std::string& bytes) {
  detail::Input input = input_of(name, bytes);
  return detail::parse_image(input);
}

TriangleMesh surface_in(const std::string& name, const std::string& bytes) {
  detail::Input input = input_of(name, bytes);
  return detail::parse_surface(input);
}

TEST(LabelImages, EveryDialectGivesTheSameVoxelsInTheSamePlace) {
  const LabelImage wanted =
      image_of({{6, 5, 4}, {}, {}, {Vector{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
               [](const Vector& at) { return at[0] < 2 ? 1 : (at[0] >= 4 && at[2] >= 1 ? 7 : 0); });
  const std::array<Vector, 3> steps{Vector{0, 2, 0}, {0.6, 0, 0.8}, {-2.4, 0, 1.8}};
  for (const std::string name : {"plain.nii", "second.nii.gz", "big_endian_qform.nii", "plain.mha", "zlib.mha",
                                 "apart.mhd", "plain.nrrd", "apart.nhdr", "slicer.seg.nrrd"}) {
    const LabelImage image = image_in(name, bytes_of("shapes/" + name)).image;
    EXPECT_EQ(image.shape, wanted.shape) << name;
    EXPECT_EQ(image.labels, wanted.labels) << name;
    EXPECT_EQ(image.origin, (Vector{10, -20, 30})) << name;
    for (int i = 0; i < 9; ++i) EXPECT_NEAR(image.steps[i / 3][i % 3], steps[i / 3][i % 3], 1e-5) << name;
  }
  EXPECT_EQ(image_in("a.nrrd", bytes_of("shapes/slicer.seg.nrrd")).names[7], "cyst");
}

TEST(LabelImages, AFileThatIsCutShortIsRefused) {
  for (const std::string name : {"plain.nii", "second.nii.gz", "zlib.mha", "plain.nrrd", "slicer.seg.nrrd"}) {
    const std::string bytes = bytes_of("shapes/" + name);
    for (std::size_t size = bytes.size() - 1; size > 7; size -= 7)
      EXPECT_THROW(static_cast<void>(image_in(name, bytes.substr(0, size))), InputError) << name << ' ' << size;
  }
}

TEST(LabelImages, RefusalsNameTheirCause) {
  const auto expect_refusal = [](const std::string& name, const char* from, const char* to, const char* cause) {
    EXPECT_THAT([&] { return image_in(name, replaced(bytes_of("shapes/" + name), from, to)); },
                ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  expect_refusal("plain.mha", "6 5 4", "6000 5000 4000", "the limit is");
  expect_refusal("plain.mha", "Offset = 10", "Offset = 10,5", "decimal");
  expect_refusal("plain.mha", "MET_SHORT", "MET_STRING", "holds no labels");
  expect_refusal("plain.nrrd", "sizes: 6 5 4", "sizes: 6 5", "header is damaged");
  expect_refusal("plain.nrrd", "encoding: raw", "encoding: bzip2", "raw or gzip");
  expect_refusal("slicer.seg.nrrd", "sizes: 1 6 5 4", "sizes: 2 3 5 4", "layers");
  std::string negative = bytes_of("shapes/plain.mha");
  negative.back() = '\xff';
  EXPECT_THAT([&] { return image_in("a.mha", negative); }, ThrowsMessage<InputError>(HasSubstr("grey-level")));
}

TEST(Surfaces, PolygonsThatAreNotConvexKeepTheirArea) {
  const std::string obj = bytes_of("shapes/prism.obj");
  const std::string typed =
      "\xEF\xBB\xBF" +
      replaced(replaced(obj.substr(obj.find("v ")), "f 1 2 8 7", "  f -12/1/1 2//3 8 7 # side"), "\nv ", "\r\n\tv\t");
  for (const auto& [name, bytes] : {std::pair{"a.obj", obj},
                                    {"a.obj", typed},
                                    {"a.ply", bytes_of("shapes/prism_text.ply")},
                                    {"a.ply", bytes_of("shapes/prism_binary.ply")}}) {
    const TriangleMesh surface = surface_in(name, bytes);
    double area = 0;
    for (const auto [a, b, c] : surface.triangles) {
      const auto& at = surface.vertices;
      area += detail::norm(detail::cross(detail::minus(at[b], at[a]), detail::minus(at[c], at[a]))) / 2;
    }
    EXPECT_NEAR(area, 14, 1e-12) << name;
    EXPECT_NEAR(enclosed_volume(surface), 3, 1e-12) << name;
  }
}

TEST(Surfaces, RefusalsNameTheirCause) {
  const auto expect_refusal = [](const char* name, const std::string& bytes, const char* cause) {
    EXPECT_THAT([&] { return surface_in(name, bytes); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  expect_refusal("a.obj", "v 0 0 0\nv 1,5 0 0\n", "line 2");
  expect_refusal("a.obj", "v 0 0 0\nf 1 1 2\n", "a face has vertex 2");
  expect_refusal("a.obj", "v 0 0 0\nf 1 1\n", "2 corners");
  const std::string ply = bytes_of("shapes/prism_binary.ply");
  expect_refusal("a.ply", ply.substr(0, ply.size() - 3), "ends");
  expect_refusal("a.ply", replaced(bytes_of("shapes/prism_text.ply"), "4 0 1 7 6", "4 0 1 7 12"), "12 is no vertex");
}

using MeshedFiles = InScratchFolder;

TEST_F(MeshedFiles, AQuadraticMeshIsSavedWholeWithItsRegions) {
  const MeshFile made = read_mesh(mesh_path("shapes/slicer.seg.nrrd"), 0.001, {0.003, true});
  ASSERT_EQ(made.regions.size(), 2U);
  EXPECT_EQ(made.regions[1].name, "cyst");
  for (const char* name : {"mesh.vtu", "mesh.vtk"}) {
    write_mesh(folder / name, made);
    const MeshFile again = read_mesh(folder / name);
    EXPECT_EQ(again.mesh.nodes, made.mesh.nodes);
    EXPECT_EQ(again.mesh.edge_nodes, made.mesh.edge_nodes);
    EXPECT_EQ(members_of(again.regions, 7), made.regions[1].members);
    EXPECT_TRUE(again.point_arrays.empty());
  }
  EXPECT_THAT([&] { return read_mesh(folder / "mesh.vtu", 1, {0.003}); },
              ThrowsMessage<InputError>(HasSubstr("tetrahedra already")));
}

}  // namespace
}  // namespace tetfem::testing::shapes
