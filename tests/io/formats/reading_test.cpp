// What holds for every format: on the files that other programs write, whole, respelled and damaged.

#include "tests/support/reading.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <regex>

#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Files written_files() {
  Files files;
  for (const auto& entry : fs::directory_iterator(mesh_path("written"))) {
    const std::string name = entry.path().filename().string();
    files[name] = bytes_of("written/" + name);
  }
  return files;
}

std::vector<std::string> written_names(const char* left_out) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(mesh_path("written"))) {
    if (!has(entry.path().filename().string(), left_out)) names.push_back(entry.path().filename().string());
  }
  std::ranges::sort(names);
  return names;
}

std::string test_name(const ::testing::TestParamInfo<std::string>& info) { return replaced(info.param, ".", "_"); }

double centre_x(const TetMesh& mesh, int tet) {
  double sum = 0;
  for (const int node : mesh.tets[tet]) sum += mesh.nodes[node][0];
  return sum / 4;
}

template <class Predicate>
Members those_of(std::size_t count, Predicate predicate) {
  Members members;
  for (int item = 0; item < static_cast<int>(count); ++item) {
    if (predicate(item)) members.push_back(item);
  }
  return members;
}

// The box that tests/meshes/generate.py describes.
class Dialect : public ::testing::TestWithParam<std::string> {
 protected:
  const std::string& name = GetParam();
  Files files = written_files();
  const MeshFile file = parse(name, files);
  const TetMesh& mesh = file.mesh;
};

TEST_P(Dialect, GivesTheBox) {
  EXPECT_EQ(mesh.tets.size(), 12U);
  EXPECT_NEAR(volume_of(mesh), 1.5, 1e-12);
  for (const double x : {0, 1, 3}) {
    for (const Vector& corner : {Vector{x, 0, 0}, {x, 1, 0}, {x, 0, 0.5}, {x, 1, 0.5}}) {
      EXPECT_THAT(mesh.nodes, Contains(corner));
    }
  }
  ASSERT_EQ(file.midside_nodes.size(), has(name, "quadratic") ? 33U : 0U);
  EXPECT_EQ(mesh.nodes.size(), 12 + file.midside_nodes.size());
  for (const auto& [node, ends] : file.midside_nodes) {
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_NEAR(mesh.nodes[node][axis], (mesh.nodes[ends[0]][axis] + mesh.nodes[ends[1]][axis]) / 2, 1e-9);
    }
  }
  EXPECT_EQ(std::ranges::count_if(file.notes, [](const auto& note) { return has(note, "quadratic"); }),
            has(name, "quadratic") ? 1 : 0);
}

TEST_P(Dialect, KeepsRegionsSetsAndArrays) {
  ASSERT_EQ(file.regions.empty(), has(name, "meshio_40"));
  if (file.regions.empty()) return;
  const Members soft = those_of(12, [&](int tet) { return centre_x(mesh, tet) < 1; });
  const Members stiff = those_of(12, [&](int tet) { return centre_x(mesh, tet) > 1; });
  const Members base = those_of(mesh.nodes.size(), [&](int node) { return mesh.nodes[node][0] == 0; });
  if (has(name, "meshio.*inp")) {
    EXPECT_EQ(members_of(file.regions, "set-gmsh:physical-2"), stiff);
    EXPECT_EQ(members_of(file.node_sets, "set-gmsh:physical-11"), base);
  } else if (!has(name, "inp$")) {
    EXPECT_EQ(file.regions.size(), has(name, "overlap") ? 3U : 2U);
    EXPECT_EQ(members_of(file.regions, 1), soft);
    EXPECT_EQ(members_of(file.regions, 2), stiff);
    EXPECT_EQ(members_of(file.node_sets, 11), has(name, "meshio.*(node|ele)$") ? Members() : base);
  }
  if (has(name, "_(22|4[01]).*msh$|gmsh.*inp$")) {
    EXPECT_EQ(members_of(file.regions, "soft"), soft);
    EXPECT_EQ(members_of(file.node_sets, "base"), base);
    EXPECT_EQ(mesh.nodes.at(members_of(file.node_sets, "origin").at(0)), (Vector{0, 0, 0}));
  }
  if (has(name, "overlap")) {
    EXPECT_EQ(members_of(file.regions, "whole body").size(), 12U);
  }
  for (int tet = 0; tet < 12 && !has(name, "(inp|vt.)$"); ++tet) {
    EXPECT_EQ(values_of(file.cell_arrays, "region").at(tet), centre_x(mesh, tet) < 1 ? 1 : 2);
  }
  for (int item = 0; item < 12 && has(name, "meshio.*(msh|vt.)$"); ++item) {
    EXPECT_EQ(values_of(file.cell_arrays, "centre_x").at(item), centre_x(mesh, item));
    EXPECT_EQ(values_of(file.point_arrays, "position").at(3 * item + 2), mesh.nodes[item][2]);
  }
}

// Only formats with no end mark can look whole when they are not: after a whole line, or with a note.
TEST_P(Dialect, IsNeverMisreadWhenCutShort) {
  const std::string whole = files[name];
  int refused = 0;
  for (std::size_t size = 0; size < whole.size(); ++size) {
    files[name] = whole.substr(0, size);
    if (refusal(name, files) != "accepted") {
      ++refused;
      continue;
    }
    const MeshFile cut = parse(name, files);
    if (std::ranges::any_of(cut.notes, [](const auto& note) { return note.find("cut short") != note.npos; })) continue;
    EXPECT_EQ(cut.mesh.nodes, mesh.nodes) << size;
    std::vector<Tet> expected = mesh.tets;
    if (name.ends_with(".inp")) expected.resize(cut.mesh.tets.size());
    EXPECT_EQ(cut.mesh.tets, expected) << size;
  }
  EXPECT_GT(refused, 100);
}

TEST_P(Dialect, IsRefusedOrSoundWhenDamaged) {
  const std::string whole = files[name];
  std::mt19937 random(7);
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    files[name] = whole;
    files[name][random() % whole.size()] = trial % 2 == 0 ? static_cast<char>(random()) : "0189-. \n"[random() % 8];
    refused += refusal(name, files) != "accepted" ? 1 : 0;  // `refusal` checks what it accepts
  }
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(Reading, Dialect, ::testing::ValuesIn(written_names("face$")), test_name);

class TextDialect : public Dialect {};

TEST_P(TextDialect, IsTheSameHoweverItIsSaved) {
  const std::string clean = files[name];
  const std::string fortran = std::regex_replace(clean, std::regex(R"((\s)(0\.5|5\.0+e-01)(?=[\s,]))"), "$1+5.0D-01");
  EXPECT_TRUE(fortran != clean || name.ends_with(".ele"));
  const std::string tabs = std::regex_replace(clean, std::regex(R"(([\d,]) (?=\d))"), "$1\t");
  for (const std::string& text : {replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"), "\xEF\xBB\xBF" + clean,
                                  clean + "\n \n\t\n", clean.substr(0, clean.size() - 1), tabs, fortran}) {
    files[name] = text;
    const MeshFile again = parse(name, files);
    EXPECT_EQ(again.mesh.nodes, mesh.nodes);
    EXPECT_EQ(again.mesh.tets, mesh.tets);
    ASSERT_EQ(again.regions.size(), file.regions.size());
    for (std::size_t i = 0; i < file.regions.size(); ++i) EXPECT_EQ(again.regions[i].name, file.regions[i].name);
  }
}

TEST_P(TextDialect, NamesTheLineAndCauseOfABadCoordinate) {
  const std::string target = name.ends_with(".ele") ? replaced(name, ".ele", ".node") : name;
  const std::string clean = files[target];
  const std::size_t nodes = has(name, "_4[01].*msh") ? clean.find("$Nodes") : 0;
  std::smatch half;
  ASSERT_TRUE(std::regex_search(clean.begin() + nodes, clean.end(), half, std::regex(R"(\s(0\.5|5\.0+e-01)(?=\s))")));
  const std::string before(clean.begin(), half[1].first);
  const std::string line = fmt::format("line {}: ", 1 + std::ranges::count(before, '\n'));
  for (const auto& [value, cause] : {std::pair{"0,5", "decimal comma"}, {"nan", "not finite"}, {"1e999", "range"}}) {
    files[target] = before + value + half.suffix().str();
    EXPECT_THAT(refusal(name, files), ::testing::AllOf(HasSubstr(line), HasSubstr(cause)));
  }
}

INSTANTIATE_TEST_SUITE_P(Reading, TextDialect, ::testing::ValuesIn(written_names("face$|binary|base64|zlib|lzma")),
                         test_name);

TEST(Reading, QuirksAreReadOrRefusedAsTheirManifestSays) {
  const std::map<std::string, std::string> causes{
      {"surface_only.msh", "no tetrahedra, only 2 faces"},
      {"decimal_comma.vtk", "line 6: '0,0' has a decimal comma"},
      {"one_based_indices.vtk", "line 15: cell 0 refers to node 8"},
      {"cut_before_cell_types.vtk", "CELL_TYPES is missing"},
      {"cut_in_points.vtk", "byte 78: 24 values cannot fit"},
      {"cells_size_too_small.vtk", "line 14: CELLS declares"},
      {"cell_count_too_big.vtk", "line 14: CELLS declares"},
      {"nan_coordinate.vtu", "line 6: point 0 has a coordinate that is not finite"}};
  std::istringstream manifest(bytes_of("quirks/manifest.tsv"));
  std::string rest;
  std::getline(manifest, rest);
  int rows = 0;
  for (std::string name, verdict, tets, volume; manifest >> name >> verdict >> tets >> volume; ++rows) {
    SCOPED_TRACE(name);
    std::getline(manifest, rest);
    if (verdict == "refuse") {
      EXPECT_THAT(refusal(name, bytes_of("quirks/" + name)), HasSubstr(causes.at(name)));
      continue;
    }
    const TetMesh mesh = read_mesh(mesh_path("quirks/" + name)).mesh;
    EXPECT_EQ(mesh.tets.size(), std::stoul(tets));
    EXPECT_NEAR(volume_of(mesh), std::stod(volume), 1e-9);
  }
  EXPECT_EQ(rows, 23);
}

TEST(Reading, PathsMayHaveSpacesAccentsAndCapitals) {
  const fs::path folder = fs::temp_directory_path() / fmt::format("maillages d'été {}", getpid());
  fs::create_directories(folder / "dossier.vtk");
  fs::copy(mesh_path("written/tetgen_linear.node"), folder / "cœur 1.2.NODE");
  fs::copy(mesh_path("written/tetgen_linear.ele"), folder / "cœur 1.2.ELE");
  fs::copy(mesh_path("written/meshio_zlib.vtu"), folder / "foie é.VtK");
  fs::copy(mesh_path("written/gmsh_linear.inp"), folder / "nœuds é.inp");
  std::ofstream(folder / "deck.INP") << "*Include, input=\"nœuds é.inp\"\n";
  for (const char* name : {"cœur 1.2.NODE", "cœur 1.2.ELE", "foie é.VtK", "deck.INP"}) {
    EXPECT_NEAR(volume_of(read_mesh(folder / name).mesh), 1.5, 1e-12) << name;
  }
  EXPECT_THAT([&] { return read_mesh(folder / "dossier.vtk"); }, ThrowsMessage<InputError>(HasSubstr("regular file")));
  EXPECT_THAT([&] { return read_mesh(folder / "no.ele"); }, ThrowsMessage<InputError>(HasSubstr("cannot be opened")));
  fs::remove_all(folder);
}

TEST(Reading, TheLocaleDoesNotMatter) {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  for (const std::string& name : written_names("face$")) {
    EXPECT_NEAR(volume_of(read_mesh(mesh_path("written/" + name)).mesh), 1.5, 1e-12) << name;
  }
  std::locale::global(before);
}

// NOLINTBEGIN(concurrency-mt-unsafe)
TEST(Reading, LeavesTheApplicationsLocaleAsItWas) {
  ASSERT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr);
  static_cast<void>(read_mesh(TETFEM_SOURCE_DIR "/data/organ.vtk"));
  EXPECT_STREQ(std::setlocale(LC_CTYPE, nullptr), "C.UTF-8");
  static_cast<void>(std::setlocale(LC_CTYPE, "C"));
}
// NOLINTEND(concurrency-mt-unsafe)

TEST(Reading, FilesOfTheWrongKindAreToldApart) {
  for (const char* name : {"a.off", "a.VTP"}) EXPECT_THAT(refusal(name, "x"), HasSubstr("a closed surface as .stl"));
  for (const auto& [name, advice] : Files{{"a.XDMF", "an XDMF file"},
                                          {"a.g", "-i exodus a.g a.vtu"},
                                          {"a.med", "a MED file"},
                                          {"a b.bdf", "-i nastran 'a b.bdf' 'a b.vtu'"},
                                          {"a.meshb", "binary Medit"},
                                          {"a.mesh", "PrintVTK"},
                                          {"a.vtkhdf", "pyvista"}}) {
    EXPECT_THAT(refusal(name, "MFEM mesh v1.0\n"), HasSubstr(advice));
  }
  EXPECT_THAT(refusal("a.txt", "x"), HasSubstr("must end in"));
  for (const char* name : {"a.vtk", "a.msh", "a.mesh", "a.inp", "a.feb"}) {
    EXPECT_THAT(refusal(name, "some words\n"), HasSubstr("this is not"));
    EXPECT_THAT(refusal(name, "\n"), HasSubstr("empty"));
    EXPECT_THAT(refusal(name, "\xFF\xFE#"), HasSubstr("UTF-16"));
  }
}

}  // namespace
}  // namespace tetfem::testing
