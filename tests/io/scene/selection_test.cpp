// How scenes pick nodes.

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/block_scene.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Selections : public WithBlock {
 protected:
  std::vector<std::int32_t> picked(const std::string& selection, const SceneOverrides& overrides = {}) const {
    return scene_of("[[support]]\n" + selection, overrides).setup.supports.at(0).nodes;
  }
  std::string refusal(const std::string& selection, const SceneOverrides& overrides = {}) const {
    return refusal_of("[[support]]\n" + selection, overrides);
  }
  // Of the block as it was made.
  std::vector<std::int32_t> layers(double low, double high) const {
    return nodes_where(block.mesh, [&](const Vector& x) { return x[2] > low - 1e-9 && x[2] < high + 1e-9; });
  }
  void reshape(const std::function<Vector(const Vector&)>& move) const {
    MeshFile moved = block;
    for (Vector& node : moved.mesh.nodes) node = move(node);
    save_mesh(moved);
  }
};

TEST_F(Selections, BoxesAndSpheresIncludeTheirSurfaceButNoUnusedNode) {
  EXPECT_EQ(picked("box = [[0, 0, -2], [0.02, 0.02, 0.01]]"), layers(0, 0.01));
  EXPECT_EQ(picked("box = [[0.02, 0, 0.04], [0, 0.02, 0.03]]"), layers(0.03, 0.04));
  EXPECT_EQ(picked("sphere = { centre = [0.01, 0.01, 0.02], radius = 0.01 }").size(), 7);
  EXPECT_EQ(picked("sphere = { center = [0.01, 0.01, 0.02], radius = 0.00999 }").size(), 1);
}

TEST_F(Selections, ForgiveSinglePrecisionAndScaling) {
  reshape([](const Vector& x) { return Vector{1000 * x[0], 1000 * x[1], static_cast<float>(1000 * x[2] + 1234.567)}; });
  EXPECT_EQ(picked("box = [[0, 0, 1.264567], [0.02, 0.02, 1.264567]]", {.scale = 0.001}), layers(0.03, 0.03));
}

TEST_F(Selections, ASideIsItsFlatFaceOrElseTheOuterTwentieth) {
  // The top two layers lie within 5% of the top.
  const auto height = [](const Vector& x) { return x[2] > 0.025 ? 0.036 + 0.1 * x[2] : x[2]; };
  reshape([&](const Vector& x) { return Vector{x[0], x[1], height(x)}; });
  EXPECT_EQ(picked("side = 'zmax'"), layers(0.04, 0.04));
  EXPECT_EQ(picked("side = 'zmin'"), layers(0, 0));
  EXPECT_EQ(picked("side = 'zmin'\ndepth = 0.02"), layers(0, 0.02));

  reshape([&](const Vector& x) { return Vector{x[0], x[1], height(x) + 0.01 * (x[0] + x[1])}; });
  EXPECT_EQ(picked("side = 'zmax'"), layers(0.03, 0.04));
  EXPECT_THAT(scene_of("", {.fixed_sides = {"zmax"}}).selections,
              ElementsAre(AllOf(HasSubstr("18 nodes in the outer 5%"), HasSubstr(R"(0.00202 m; "depth")"))));
}

TEST_F(Selections, ADepthInMillimetresDoesNotPassForTheWholeMesh) {
  EXPECT_EQ(picked("side = 'zmin'\ndepth = 0.04"), layers(0, 0.04));
  EXPECT_THAT(refusal("side = 'zmin'\ndepth = 10"),
              AllOf(StartsWith("scene.toml:4: depth is in metres"), HasSubstr("0.04 m along")));
}

TEST_F(Selections, ListsAreSortedAndRegionsAreSets) {
  EXPECT_THAT(picked("nodes = [7, 45, 0, 7]"), ElementsAre(0, 7));
  EXPECT_EQ(picked("set = 2"), layers(0.02, 0.04));
}

TEST_F(Selections, NamesComeFromTheMeshFile) {
  save("tet.inp",
       "*NODE\n11,0,0,0\n12,1,0,0\n13,0,1,0\n14,0,0,1\n15,1,1,1\n*ELEMENT,TYPE=C3D4,ELSET=LIVER\n1,11,12,13,14\n"
       "*ELEMENT,TYPE=C3D4,ELSET=TUMOUR\n2,12,13,14,15\n*NSET,NSET=BASE\n11,13\n");
  const auto read = [&](const std::string& set) {
    return read_scene(
               save("named.toml", "mesh = 'tet.inp'\n[[material]]\nregion = 'TUMOUR'\n[[support]]\nset = " + set))
        .setup;
  };
  EXPECT_THAT(read("'BASE'").supports[0].nodes, ElementsAre(0, 2));
  EXPECT_THAT(read("'TUMOUR'").supports[0].nodes, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(read("'BASE'").materials[0].tets, ElementsAre(1));
  EXPECT_THAT(message_of([&] { return read("'top'"); }),
              AllOf(HasSubstr("named.toml:5: "), HasSubstr("BASE"), HasSubstr("LIVER")));
}

TEST_F(Selections, ThatAreEmptyShowWhereTheMeshIs) {
  EXPECT_THAT(
      refusal("box = [[0, 0, 0.041], [0.02, 0.02, 0.042]]"),
      AllOf(StartsWith("scene.toml:3: "), HasSubstr("from (0, 0, 0) to (0.02, 0.02, 0.04)"), Not(HasSubstr("scale"))));
  EXPECT_THAT(refusal("nodes = [45]"), HasSubstr("corner of a tetrahedron"));
}

TEST_F(Selections, ThatMissByAUnitSuggestTheScale) {
  reshape([](const Vector& x) { return Vector{1000 * x[0], 1000 * x[1], 1000 * x[2]}; });
  EXPECT_THAT(refusal("box = [[0, 0, 0.039], [0.02, 0.02, 0.041]]"), HasSubstr("scale = 0.001:"));
  EXPECT_THAT(refusal("sphere = { centre = [10, 10, 40], radius = 2 }", {.scale = 0.001}), HasSubstr("scale = 1:"));
}

TEST_F(Selections, MustBeOneAndWellFormed) {
  EXPECT_THAT(refusal("name = 'a'"), HasSubstr("box, sphere, side, set, nodes"));
  EXPECT_THAT(refusal("side = 'zmin'\nnodes = [1]"), HasSubstr("keep one"));
  EXPECT_THAT(refusal("nodes = [1]\ndepth = 1"), HasSubstr(R"(only with "side")"));
  EXPECT_THAT(refusal("side = 'zmin'\ndepth = -1"), HasSubstr("0 or more"));
  EXPECT_THAT(refusal("nodes = [1,\n46]"), StartsWith("scene.toml:4: there is no node 46"));
  EXPECT_THAT(refusal("box = [0, 0, 0, 1, 1, 1]"), HasSubstr("two opposite corners"));
}

}  // namespace
}  // namespace tetfem::testing
