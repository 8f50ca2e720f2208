// The faces of node sets, in every format.

#include <fmt/format.h>

#include <cmath>

#include "tests/support/reading.hpp"
#include "tetfem/io.hpp"

namespace tetfem::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Faces = std::vector<FaceNodes>;

Faces faces_of(const MeshFile& file, const std::string& name) {
  const auto set = std::ranges::find(file.node_sets, name, &Group::name);
  EXPECT_TRUE(set != file.node_sets.end()) << "there is no set " << name;
  return set == file.node_sets.end() ? Faces() : set->faces;
}

bool is_face_of_a_tet(const TetMesh& mesh, const FaceNodes& face) {
  return std::ranges::any_of(mesh.tets, [&](Tet tet) {
    std::ranges::sort(tet);
    return std::ranges::includes(tet, face);
  });
}

// The area of the faces that lie in each plane, by names such as "x=0". Those across the axes count as "slanted".
using Areas = std::map<std::string, double>;

Areas areas_of(const MeshFile& file, const std::string& name) {
  Areas areas;
  for (const FaceNodes& face : faces_of(file, name)) {
    EXPECT_TRUE(is_face_of_a_tet(file.mesh, face));
    const Vector &a = file.mesh.nodes[face[0]], &b = file.mesh.nodes[face[1]], &c = file.mesh.nodes[face[2]];
    std::string plane = "slanted";
    Vector normal{};
    for (int axis = 0; axis < 3; ++axis) {
      const int u = (axis + 1) % 3, v = (axis + 2) % 3;
      normal[axis] = (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u]);
      if (a[axis] == b[axis] && a[axis] == c[axis]) plane = fmt::format("{}={:g}", "xyz"[axis], a[axis]);
    }
    areas[plane] += std::hypot(normal[0], normal[1], normal[2]) / 2;
  }
  for (auto& [plane, area] : areas) area = std::round(area * 1e9) / 1e9;
  return areas;
}

// The box and the sheet that tests/meshes/generate.py describes.
TEST(Faces, CoverTheBaseOfTheBoxInEveryDialect) {
  for (const auto& entry : std::filesystem::directory_iterator(mesh_path("written"))) {
    const std::string name = entry.path().filename().string();
    if (name.ends_with(".face")) continue;
    SCOPED_TRACE(name);
    const MeshFile file = read_mesh(entry.path());
    std::vector<std::string> with_faces;
    for (const Group& set : file.node_sets) {
      if (!set.faces.empty() && set.name != "surface_20" && set.name != "Surface5") with_faces.push_back(set.name);
    }
    ASSERT_EQ(with_faces.size(), has(name, "meshio_(40|.*node$|.*ele$)") ? 0U : 1U);
    if (with_faces.empty()) continue;
    EXPECT_TRUE(has(with_faces[0], "^base$|11$")) << with_faces[0];
    EXPECT_EQ(areas_of(file, with_faces[0]), (Areas{{"x=0", 0.5}}));
  }
}

TEST(Faces, IncludeThoseBetweenTetrahedra) {
  const Areas areas{{"x=1", 0.5}, {"x=3", 0.5}, {"y=0", 1.5}, {"y=1", 1.5}, {"z=0", 3}, {"z=0.5", 3}};
  for (const char* name : {"written/tetgen_linear.node", "written/tetgen_quadratic.node"}) {
    EXPECT_EQ(areas_of(read_mesh(mesh_path(name)), "surface_20"), areas) << name;
  }
}

TEST(Faces, LeaveOutTheRimOfASheet) {
  for (const auto& entry : std::filesystem::directory_iterator(mesh_path("sheets"))) {
    const std::string name = entry.path().filename().string();
    if (has(name, "(face|ele)$")) continue;
    SCOPED_TRACE(name);
    const MeshFile file = read_mesh(entry.path());
    const bool has_names = has(name, "_(22|4[01]).*msh$|inp$");
    const std::string sides = has_names ? "sides" : "surface_5";
    EXPECT_EQ(members_of(file.node_sets, sides).size(), has(name, "quadratic") ? 30U : 12U);
    EXPECT_EQ(areas_of(file, sides), (Areas{{"z=0", 2}, {"z=0.25", 2}}));
    if (has_names) {
      EXPECT_EQ(areas_of(file, "top"), (Areas{{"z=0.25", 2}}));
    }
  }
}

const Faces both_diagonals{{0, 1, 2}, {0, 1, 3}, {0, 2, 3}, {1, 2, 3}};

// Ten nodes in a row serve where only the numbers matter.
std::string nodes_in_a_row(const char* pattern) {
  std::string text;
  for (int id = 1; id <= 10; ++id) text += fmt::format(fmt::runtime(pattern), id);
  return text;
}

TEST(Faces, OfGmshComeFromTrianglesAndQuadrilaterals) {
  const MeshFile file =
      parse("a.msh", "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n10\n" + nodes_in_a_row("{0} {0} 0 0\n") +
                         "$EndNodes\n$Elements\n9\n1 4 0 1 2 3 4\n"
                         "2 2 1 1 4 3 2\n3 2 1 1 3 1 2\n4 2 1 1 2 3 4\n5 2 1 1 5 5 6\n6 8 1 1 7 8 9\n"
                         "7 3 1 2 4 3 2 1\n8 16 1 3 1 2 3 4 5 6 7 8\n9 3 1 4 1 2 3 3\n$EndElements\n");
  EXPECT_EQ(faces_of(file, "surface_1"), (Faces{{0, 1, 2}, {1, 2, 3}}));
  EXPECT_THAT(faces_of(file, "line_1"), IsEmpty());
  EXPECT_EQ(faces_of(file, "surface_2"), both_diagonals);
  EXPECT_EQ(faces_of(file, "surface_3"), both_diagonals);
  EXPECT_EQ(faces_of(file, "surface_4"), (Faces{{0, 1, 2}}));
}

TEST(Faces, OfMeditComeFromTrianglesAndQuadrilaterals) {
  const MeshFile file = parse("a.mesh", "MeshVersionFormatted 2\nVertices 10\n" + nodes_in_a_row("{} 0 0 1\n") +
                                            "Tetrahedra 1 1 2 3 4 0\nEdgesP2 1 1 2 3 1\nTriangles 1 4 2 1 1\n"
                                            "QuadrilateralsQ2 1 1 2 3 4 5 6 7 8 9 2\nEnd\n");
  EXPECT_EQ(faces_of(file, "surface_1"), (Faces{{0, 1, 3}}));
  EXPECT_EQ(faces_of(file, "surface_2"), both_diagonals);
  EXPECT_THAT(faces_of(file, "line_1"), IsEmpty());
  EXPECT_THAT(faces_of(file, "point_1"), IsEmpty());
}

TEST(Faces, OfTetgenStayApartFromNodeMarkers) {
  const MeshFile file = parse("a.node", Files{{"a.node", "10 3 0 1\n" + nodes_in_a_row("{0} {0} 0 0 7\n")},
                                              {"a.ele", "1 4 0\n1 1 2 3 4\n"},
                                              {"a.face", "2 1\n1 4 2 1 7\n2 1 2 3 0\n"}});
  EXPECT_EQ(faces_of(file, "surface_7"), (Faces{{0, 1, 3}}));
  EXPECT_THAT(members_of(file.node_sets, "surface_7"), ElementsAre(0, 1, 3));
  EXPECT_THAT(faces_of(file, "point_7"), IsEmpty());
}

// A tetrahedron, then the triangle 7 8 9 and a cell of the nodes from 0, both with tag 1.
MeshFile vtk_with_cell(int type, int nodes) {
  std::string cell = std::to_string(nodes);
  for (int node = 0; node < nodes; ++node) cell += fmt::format(" {}", node);
  return parse("a.vtk", fmt::format("# vtk DataFile Version 2.0\ncells\nASCII\nDATASET UNSTRUCTURED_GRID\n"
                                    "POINTS 10 double\n{}CELLS 3 {}\n4 0 1 2 3\n3 7 8 9\n{}\nCELL_TYPES 3\n10 5 {}\n"
                                    "CELL_DATA 3\nSCALARS region int\nLOOKUP_TABLE default\n1 1 1\n",
                                    nodes_in_a_row("{} 0 0\n"), 10 + nodes, cell, type));
}

TEST(Faces, OfVtkComeFromEveryKindOfFace) {
  const Faces triangle{{0, 1, 2}};
  const Faces strip{{0, 1, 2}, {1, 2, 3}, {2, 3, 4}};
  const std::vector<std::tuple<int, int, Faces>> cells{{5, 3, triangle},
                                                       {22, 6, triangle},
                                                       {34, 7, triangle},
                                                       {69, 10, triangle},
                                                       {7, 3, triangle},
                                                       {7, 4, both_diagonals},
                                                       {8, 4, both_diagonals},
                                                       {9, 4, both_diagonals},
                                                       {23, 8, both_diagonals},
                                                       {28, 9, both_diagonals},
                                                       {70, 9, both_diagonals},
                                                       {6, 5, strip},
                                                       {6, 2, {}},
                                                       {69, 1, {}},
                                                       {21, 3, {}},
                                                       {2, 3, {}}};
  for (auto [type, nodes, faces] : cells) {
    faces.push_back({7, 8, 9});
    EXPECT_EQ(faces_of(vtk_with_cell(type, nodes), "surface_1"), faces) << type;
  }
}

TEST(Faces, AreLeftOutOfASetWithALargePolygon) {
  const MeshFile file = vtk_with_cell(7, 5);
  EXPECT_THAT(faces_of(file, "surface_1"), IsEmpty());
  EXPECT_EQ(members_of(file.node_sets, "surface_1").size(), 8U);
  EXPECT_THAT(file.notes, Contains(HasSubstr("polygon")));
}

const std::string sheet_deck =
    "*Node\n" + nodes_in_a_row("{0},{0},0,0\n") + "*Element,type=C3D4,elset=e\n1,1,2,3,4\n2,2,3,4,5\n";

TEST(AbaqusFaces, FollowTheLabels) {
  const std::map<std::string, FaceNodes> faces{
      {"S1", {0, 1, 2}}, {"s2", {0, 1, 3}}, {"S3", {1, 2, 3}}, {"S4", {0, 2, 3}}};
  for (const std::string& mesh : {sheet_deck, bytes_of("quirks/c3d10_continued.inp")}) {
    for (const auto& [label, face] : faces) {
      const std::string surface = std::string("*Surface,name=s\n1,").append(label).append("\n");
      EXPECT_THAT(faces_of(parse("a.inp", mesh + surface), "s"), ElementsAre(face));
    }
  }
}

TEST(AbaqusFaces, AreTheFreeOnesWhereThereIsNoLabel) {
  const MeshFile file = parse("a.inp", sheet_deck + "*Surface,name=one\n1\n*Surface,name=all\ne,\n");
  EXPECT_EQ(faces_of(file, "one"), (Faces{{0, 1, 2}, {0, 1, 3}, {0, 2, 3}}));
  EXPECT_EQ(faces_of(file, "all"), (Faces{{0, 1, 2}, {0, 1, 3}, {0, 2, 3}, {1, 2, 4}, {1, 3, 4}, {2, 3, 4}}));
}

TEST(AbaqusFaces, FollowInstances) {
  const MeshFile file = read_mesh(mesh_path("features/assembly.inp"));
  const std::map<std::string, Faces> sets{{"left.floor", {{0, 1, 2}}},
                                          {"right.floor", {{5, 6, 7}}},
                                          {"right.skin", {{6, 7, 9}}},
                                          {"outside", {{5, 6, 7}, {5, 6, 8}, {5, 7, 8}}},
                                          {"left.low", {}},
                                          {"tip", {}},
                                          {"tip.surface", {}}};
  for (const auto& [name, faces] : sets) EXPECT_EQ(faces_of(file, name), faces) << name;
}

TEST(AbaqusFaces, ComeFromShellsButNotFromBeams) {
  const Faces triangle{{0, 1, 2}};
  const std::vector<std::tuple<std::string, std::string, Faces>> elements{{"S3R", "3,2,1", triangle},
                                                                          {"CPS6", "1,2,3,4,5,6", triangle},
                                                                          {"STRI65", "1,2,3,4,5,6", triangle},
                                                                          {"S4R5", "1,2,3,4", both_diagonals},
                                                                          {"M3D9", "1,2,3,4,5,6,7,8,9", both_diagonals},
                                                                          {"T3D3", "1,2,3", {}},
                                                                          {"B32", "1,2,3", {}}};
  for (const auto& [type, nodes, faces] : elements) {
    const MeshFile file =
        parse("a.inp", fmt::format("{}*Element,type={},elset=set\n3,{}\n*Element,type=T3D2,elset=set\n4,9,10\n"
                                   "*Surface,name=side\nset,SNEG\n*Surface,name=edge\nset,E1\n",
                                   sheet_deck, type, nodes));
    EXPECT_EQ(faces_of(file, "set"), faces) << type;
    EXPECT_EQ(faces_of(file, "side"), faces) << type;
    EXPECT_THAT(faces_of(file, "edge"), IsEmpty()) << type;
  }
}

TEST(AbaqusFaces, GoToANodeSetOfTheSameName) {
  const std::string nodes = "*Nset,nset=Top\n5,4,3,2,1\n";
  const std::string surface = "*Surface,name=TOP\n1,S1\n";
  const std::string shell = "*Element,type=S3,elset=top\n3,1,2,4\n";
  const MeshFile file = parse("a.inp", sheet_deck + nodes + surface + shell);
  EXPECT_THAT(members_of(file.node_sets, "Top"), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(faces_of(file, "Top"), (Faces{{0, 1, 2}}));
  EXPECT_EQ(faces_of(file, "TOP.surface"), (Faces{{0, 1, 2}}));
  EXPECT_EQ(faces_of(parse("a.inp", sheet_deck + nodes + shell), "Top"), (Faces{{0, 1, 3}}));
  EXPECT_THAT(faces_of(parse("a.inp", sheet_deck + nodes + shell + "*Elset,elset=top\n1\n"), "Top"), IsEmpty());

  const std::string assembly = "*Part,name=p\n" + sheet_deck + surface +
                               "*End Part\n*Instance,name=i,part=p\n*End Instance\n"
                               "*Nset,nset=top,instance=i\n1,2,3,4\n";
  EXPECT_EQ(faces_of(parse("a.inp", assembly), "top"), (Faces{{0, 1, 2}}));
  EXPECT_THAT(faces_of(parse("a.inp", assembly + "*Instance,name=j,part=p\n*End Instance\n"), "top"), IsEmpty());
}

TEST(AbaqusFaces, GoToANodeSetOnlyIfItHasTheirCorners) {
  const MeshFile file = parse("a.inp", sheet_deck + "*Nset,nset=top\n1,2,3\n*Surface,name=top\n1,S1\n1,S2\n");
  EXPECT_THAT(members_of(file.node_sets, "top"), ElementsAre(0, 1, 2));
  EXPECT_EQ(faces_of(file, "top"), (Faces{{0, 1, 2}}));
  EXPECT_EQ(faces_of(file, "top.surface"), (Faces{{0, 1, 2}, {0, 1, 3}}));
  EXPECT_THAT(file.notes, ElementsAre(HasSubstr("only 1 of the 2 faces")));
}

}  // namespace
}  // namespace tetfem::testing
