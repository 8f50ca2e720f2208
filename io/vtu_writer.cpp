#include "io/vtu_writer.hpp"

#include <fmt/core.h>
#include <vtkBase64Utilities.h>
#include <vtkCellData.h>
#include <vtkPointData.h>
#include <vtkUnsignedCharArray.h>
#include <zlib.h>

#include <bit>
#include <cstring>
#include <span>

#include "io/text.hpp"
#include "mesh/parallel.hpp"
#include "solver/common/unset_vector.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

using ByteBuffer = UnsetVector<unsigned char>;
using ByteView = std::span<const unsigned char>;

// Whole values of any type, and whole groups of base64.
constexpr std::size_t block_bytes = std::size_t{3} << 15;

std::int64_t count_blocks(ByteView bytes) {
  return static_cast<std::int64_t>((bytes.size() + block_bytes - 1) / block_bytes);
}

ByteView block_of(ByteView bytes, std::size_t block) {
  return bytes.subspan(block * block_bytes, std::min(block_bytes, bytes.size() - block * block_bytes));
}

void append_base64(ByteView bytes, ByteBuffer& text) {
  const std::size_t start = text.size();
  text.resize(start + (bytes.size() + 2) / 3 * 4);
  parallel_for(count_blocks(bytes), 1, [&](std::size_t block) {
    const ByteView part = block_of(bytes, block);
    vtkBase64Utilities::Encode(part.data(), part.size(), &text[start + block * block_bytes / 3 * 4]);
  });
}

// Returns the packed size.
std::size_t deflate_block(ByteView bytes, int strategy, std::span<unsigned char> room) {
  z_stream stream{};
  stream.next_in = bytes.data();
  stream.avail_in = static_cast<unsigned>(bytes.size());
  stream.next_out = room.data();
  stream.avail_out = static_cast<unsigned>(room.size());
  const bool is_whole = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS, 8, strategy) == Z_OK &&
                        deflate(&stream, Z_FINISH) == Z_STREAM_END;
  deflateEnd(&stream);
  if (!is_whole) throw SystemError("zlib could not compress the result");
  return stream.total_out;
}

// The header counts the blocks, and gives their full size, that of a shorter last one, and each one's packed size.
ByteBuffer compressed_text(ByteView bytes, int strategy) {
  const std::size_t blocks = count_blocks(bytes);
  const std::size_t room = compressBound(block_bytes);
  std::vector<std::uint64_t> header{blocks, block_bytes, bytes.size() % block_bytes};
  header.resize(3 + blocks);
  ByteBuffer packed(blocks * room);
  parallel_for(count_blocks(bytes), 1, [&](std::size_t block) {
    header[3 + block] = deflate_block(block_of(bytes, block), strategy, {&packed[block * room], room});
  });
  std::size_t size = 0;
  for (std::size_t block = 0; block < blocks; size += header[3 + block++])
    std::memmove(&packed[size], &packed[block * room], header[3 + block]);
  ByteBuffer text;
  append_base64({reinterpret_cast<const unsigned char*>(header.data()), header.size() * sizeof header[0]}, text);
  append_base64({packed.data(), size}, text);
  return text;
}

bool is_real(vtkDataArray& array) { return array.GetDataType() == VTK_FLOAT || array.GetDataType() == VTK_DOUBLE; }

void write_array(std::ostream& out, vtkDataArray& array, vtkIdType first = 0) {
  const auto size = static_cast<std::size_t>((array.GetNumberOfValues() - first) * array.GetDataTypeSize());
  // Real numbers seldom repeat, and the search for repeats would take two thirds of the time.
  const ByteBuffer text = compressed_text({static_cast<const unsigned char*>(array.GetVoidPointer(first)), size},
                                          is_real(array) ? Z_RLE : Z_DEFAULT_STRATEGY);
  out << "<DataArray " << declaration_of(array) << " format=\"binary\">\n";
  out.write(reinterpret_cast<const char*>(text.data()), std::ssize(text)) << "\n</DataArray>\n";
}

void write_arrays(std::ostream& out, vtkFieldData& arrays) {
  for (int i = 0; i < arrays.GetNumberOfArrays(); ++i) write_array(out, *arrays.GetArray(i));
}

}  // namespace

std::string declaration_of(vtkDataArray& array) {
  const char* const integer = array.GetDataType() == VTK_UNSIGNED_CHAR ? "UInt" : "Int";
  return fmt::format(R"(type="{}{}" Name="{}"{})", is_real(array) ? "Float" : integer, 8 * array.GetDataTypeSize(),
                     xml_text(array.GetName()),
                     array.GetNumberOfComponents() > 1
                         ? fmt::format(R"( NumberOfComponents="{}")", array.GetNumberOfComponents())
                         : "");
}

void write_vtu(std::ostream& out, vtkUnstructuredGrid& grid) {
  out << fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="UnstructuredGrid" version="1.0" byte_order="{}Endian" header_type="UInt64"
         compressor="vtkZLibDataCompressor">
<UnstructuredGrid>
<Piece NumberOfPoints="{}" NumberOfCells="{}">
<PointData Vectors="displacement">
)",
                     std::endian::native == std::endian::little ? "Little" : "Big", grid.GetNumberOfPoints(),
                     grid.GetNumberOfCells());
  write_arrays(out, *grid.GetPointData());
  out << "</PointData>\n<CellData>\n";
  write_arrays(out, *grid.GetCellData());
  out << "</CellData>\n<Points>\n";
  write_array(out, *grid.GetPoints()->GetData());
  out << "</Points>\n<Cells>\n";
  const auto named = [](vtkDataArray* array, const char* name) -> vtkDataArray& {
    array->SetName(name);
    return *array;
  };
  write_array(out, named(grid.GetCells()->GetConnectivityArray(), "connectivity"));
  write_array(out, named(grid.GetCells()->GetOffsetsArray(), "offsets"), 1);
  write_array(out, named(grid.GetCellTypesArray(), "types"));
  out << "</Cells>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n";
}

}  // namespace tetfem::detail
