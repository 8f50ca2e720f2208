// What is particular to VTK's formats.

#include <vtkCellData.h>
#include <vtkStringArray.h>
#include <vtkUnstructuredGrid.h>
#include <vtkUnstructuredGridReader.h>
#include <vtkUnstructuredGridWriter.h>
#include <vtkXMLUnstructuredGridWriter.h>

#include "tests/support/reading.hpp"

namespace tetfem::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

const std::string box = "written/meshio_42_binary.vtk";

// With strings and a component name besides, as ParaView leaves them.
vtkSmartPointer<vtkUnstructuredGrid> box_grid() {
  const vtkNew<vtkUnstructuredGridReader> reader;
  reader->SetFileName(mesh_path(box).c_str());
  reader->Update();
  vtkUnstructuredGrid* grid = reader->GetOutput();
  const vtkNew<vtkStringArray> labels;
  labels->SetName("labels");
  for (vtkIdType cell = 0; cell < grid->GetNumberOfCells(); ++cell) labels->InsertNextValue(std::string(9 * cell, 'x'));
  grid->GetCellData()->AddArray(labels);
  grid->GetPoints()->GetData()->SetComponentName(1, "depth");
  grid->GetPoints()->GetData()->GetRange(-1);
  return grid;
}

void expect_the_box(const MeshFile& file) {
  const MeshFile expected = parse(box, bytes_of(box));
  EXPECT_EQ(file.mesh.nodes, expected.mesh.nodes);
  EXPECT_EQ(file.mesh.tets, expected.mesh.tets);
  EXPECT_EQ(members_of(file.regions, 2), members_of(expected.regions, 2));
  EXPECT_EQ(values_of(file.cell_arrays, "centre_x"), values_of(expected.cell_arrays, "centre_x"));
}

TEST(LegacyVtk, ReadsWhatVtkWrites) {
  for (const int version : {42, 51}) {
    for (const int type : {VTK_ASCII, VTK_BINARY}) {
      const vtkNew<vtkUnstructuredGridWriter> writer;
      writer->SetInputData(box_grid());
      writer->SetFileVersion(version);
      writer->SetFileType(type);
      writer->WriteToOutputStringOn();
      ASSERT_EQ(writer->Write(), 1);
      expect_the_box(parse("a.vtk", writer->GetOutputStdString()));
    }
  }
}

TEST(LegacyVtk, KeepsEveryKindOfAttribute) {
  const MeshFile file = parse("a.vtk", bytes_of("features/attributes.vtk"));
  EXPECT_EQ(file.mesh.nodes.at(1)[0], 0.1);
  EXPECT_THAT(members_of(file.regions, 0), ElementsAre(0));
  EXPECT_THAT(members_of(file.node_sets, 7), ElementsAre(0, 1, 2));
  EXPECT_THAT(values_of(file.cell_arrays, "mat_id"), ElementsAre(2));
  EXPECT_THAT(values_of(file.cell_arrays, "fibre axis"), ElementsAre(1, 0, 0));
  EXPECT_THAT(values_of(file.cell_arrays, "strain"), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(values_of(file.cell_arrays, "element_id"), ElementsAre(1));
  EXPECT_THAT(values_of(file.point_arrays, "shade"), ElementsAre(0, 0.25, 0.5, 1));
  EXPECT_THAT(values_of(file.point_arrays, "uv"), ElementsAre(4, 3, 2, 1));
  EXPECT_THAT(values_of(file.point_arrays, "ids"), ElementsAre(11, 12, 13, 14));
  EXPECT_THAT(values_of(file.point_arrays, "5%"), ElementsAre(1, 0, 1, 1));
  EXPECT_THAT(file.notes, Contains(HasSubstr("'failed' is not finite")));
  for (const DataArray& array : file.point_arrays) EXPECT_EQ(array.integer, array.name == "ids" || array.name == "5%");
}

TEST(Vtk, RefusesFaults) {
  const char* legacy = "features/attributes.vtk";
  const char* xml = "features/pieces.vtu";
  for (const auto& [name, from, to, message] : std::vector<std::array<const char*, 4>>{
           {legacy, "POINTS 4", "POINTS 3", "line 9: expected the next section"},
           {legacy, "POINTS 4", "POINTS 400000000", "line 8: 400000000 points cannot fit"},
           {legacy, "CELLS 2 9", "CELLS 2 10", "line 15: CELLS declares 10 numbers"},
           {legacy, "CELL_TYPES 2", "CELL_TYPES 1", "line 18: there are 1 cell types for 2 cells"},
           {legacy, "4 0 1 2 3", "4 0 1 2 -1", "line 17: cell 1 refers to node -1"},
           {legacy, "4 0 1 2 3", "4 0 1 2 4294967299", "line 17: 4294967299 is out of range"},
           {legacy, "5 10", "5 1", "line 19: cell 1 has 4 nodes"},
           {legacy, "5 10", "5 42", "polyhedron"},
           {legacy, "5 10", "5 266", "cell of type 266"},
           {legacy, "POINT_DATA 4", "POINT_DATA 5", "is for 5 points, but there are 4"},
           {legacy, "failed 1 4", "failed 60000 4", "cannot fit"},
           {legacy, "UNSTRUCTURED_GRID", "POLYDATA", "a closed surface as .stl"},
           {"written/meshio_51.vtk", "\n0\n1\n3\n", "\n0\n3\n1\n", "does not suit its type"},
           {"written/meshio_51.vtk", "\n53\n57\n", "\n53\n58\n", "offset 58 is not between 53 and 57"},
           {xml, "Points=\"4\"", "Points=\"4000000000\"", "line 4: array '' has 4 tuples"},
           {xml, "Cells=\"1\"", "Cells=\"-1\"", "line 3: NumberOfCells must be"},
           {xml, "\">4<", "\">0<", "cell 0 has 0 nodes"},
           {xml, "\">4<", "\">4000000000<", "line 7: offset 4000000000"},
           {xml, ">0 1 2 3<", ">0 1 2 4<", "line 6: cell 0 refers to node 4"},
           {xml, ">0 1 2 3<", ">0 1 2 3 0<", "use 4 of 5"},
           {xml, ">10<", ">12<", "line 8: cell 0 has 4 nodes"},
           {xml, ">10<", ">42<", "line 8: it has a polyhedron"},
           {xml, "UnstructuredGrid", "PolyData", "surface"},
           {"written/meshio_zlib.vtu", "compressor=", "header_type=\"UInt64\" compressor=", "header_type"},
           {"written/meshio_lzma.vtu", "UInt64", "UInt32", "header_type"},
           {"written/meshio_zlib.vtu", "LittleEndian", "BigEndian", "byte_order"},
           {"written/meshio_zlib.vtu", "ZLib", "LZ4", "compressor"}}) {
    EXPECT_THAT(refusal(name, replaced(bytes_of(name), from, to)), HasSubstr(message)) << to;
  }
}

TEST(XmlVtk, ReadsEveryEncodingThatVtkWrites) {
  using Writer = vtkXMLUnstructuredGridWriter;
  for (const int mode : {Writer::Ascii, Writer::Binary, Writer::Appended}) {
    for (const int compressor : {Writer::NONE, Writer::ZLIB, Writer::LZ4, Writer::LZMA}) {
      for (unsigned choices = 0; choices < 8; ++choices) {
        const vtkNew<Writer> writer;
        writer->SetInputData(box_grid());
        writer->SetDataMode(mode);
        writer->SetCompressorType(compressor);
        writer->SetCompressionLevel(1);  // at the default, LZMA clears tens of megabytes for each block
        writer->SetBlockSize(96);
        writer->SetEncodeAppendedData((choices & 1U) != 0);
        writer->SetHeaderType((choices & 2U) != 0 ? Writer::UInt64 : Writer::UInt32);
        writer->SetByteOrder((choices & 4U) != 0 ? Writer::BigEndian : Writer::LittleEndian);
        writer->WriteToOutputStringOn();
        ASSERT_EQ(writer->Write(), 1);
        const std::string bytes = writer->GetOutputString();
        expect_the_box(parse("a.vtu", bytes));
        EXPECT_THAT(refusal("a.vtu", bytes.substr(0, bytes.size() - 60)), HasSubstr("cut short"));
      }
    }
  }
}

TEST(XmlVtk, RefusesAppendedDataThatIsCutOrMisplaced) {
  for (const char* name : {"features/appended_raw.vtu", "features/appended_lz4.vtu"}) {
    const std::string whole = bytes_of(name);
    expect_the_box(parse(name, whole));
    for (std::size_t size = 0; size < whole.rfind("</AppendedData>"); ++size) {
      EXPECT_NE(refusal(name, whole.substr(0, size)), "accepted") << size;
    }
    EXPECT_THAT(refusal(name, replaced(whole, "offset=\"0\"", "offset=\"99999\"")), HasSubstr("beyond"));
  }
}

TEST(XmlVtk, JoinsPiecesAtThePointsThatTheyRepeat) {
  const MeshFile file = parse("a.vtu", bytes_of("features/pieces.vtu"));
  EXPECT_EQ(file.mesh.nodes.size(), 8U);
  EXPECT_THAT(file.mesh.tets, ElementsAre(Tet{0, 1, 2, 3}, Tet{1, 2, 3, 7}));
  ASSERT_EQ(file.midside_nodes.size(), 3U);
  for (const auto& [node, ends] : file.midside_nodes) EXPECT_THAT(ends, ElementsAre(node - 3, node - 3));
  EXPECT_THAT(members_of(file.regions, 6), ElementsAre(1));
  EXPECT_THAT(members_of(file.node_sets, 9), ElementsAre(7));
  EXPECT_THAT(values_of(file.cell_arrays, "region"), ElementsAre(5, 6));
  EXPECT_THAT(values_of(file.cell_arrays, "element_id"), ElementsAre(0, 2));
  EXPECT_THAT(values_of(file.point_arrays, "a > b"), ElementsAre(IsNan(), IsNan(), IsNan(), IsNan(), 1, 2, 3, 4));
}

TEST(XmlVtk, SurvivesDeepNesting) {
  std::string nest;
  for (const char* tag : {"<a>", "</a>"}) {
    for (int depth = 0; depth < 500'000; ++depth) nest += tag;
  }
  const std::string text = replaced(bytes_of("features/pieces.vtu"), "</VTKFile>", nest + "</VTKFile>");
  EXPECT_EQ(parse("a.vtu", text).mesh.tets.size(), 2U);
}

}  // namespace
}  // namespace tetfem::testing
