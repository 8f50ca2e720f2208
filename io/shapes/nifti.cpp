#include <nifti2_io.h>

#include <cmath>
#include <memory>

#include "io/shapes/shapes.hpp"
#include "io/shapes/voxels.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

NumberType type_of_nifti(int code) {
  const std::map<int, NumberType> types{{DT_UINT8, {NumberType::unsigned_integer, 1}},
                                        {DT_INT8, {NumberType::signed_integer, 1}},
                                        {DT_UINT16, {NumberType::unsigned_integer, 2}},
                                        {DT_INT16, {NumberType::signed_integer, 2}},
                                        {DT_UINT32, {NumberType::unsigned_integer, 4}},
                                        {DT_INT32, {NumberType::signed_integer, 4}},
                                        {DT_UINT64, {NumberType::unsigned_integer, 8}},
                                        {DT_INT64, {NumberType::signed_integer, 8}},
                                        {DT_FLOAT32, {NumberType::real, 4}},
                                        {DT_FLOAT64, {NumberType::real, 8}}};
  if (!types.contains(code))
    throw InputError(fmt::format("its voxels are of type {}, which holds no labels", nifti_datatype_string(code)));
  return types.at(code);
}

// The library prints what it finds wrong with a header, so those faults are caught first.
template <class Header>
Segmentation read_nifti_as(VoxelStream& data, int version, std::endian order,
                           nifti_image* (*convert)(Header, const char*)) {
  Header header{};
  data.read(std::span(reinterpret_cast<char*>(&header), sizeof(Header)).subspan(sizeof(header.sizeof_hdr)));
  if (order != std::endian::native) swap_nifti_header(&header, version);
  header.sizeof_hdr = sizeof(Header);
  if (std::string_view(header.magic, 3) != fmt::format("n+{}", version) || header.dim[0] < 1 || header.dim[0] > 7)
    throw InputError("its header is not that of a NIfTI image in one file");
  Segmentation out;
  out.image.shape = shape_of_volume(std::vector<std::int64_t>(header.dim + 1, header.dim + 1 + header.dim[0]));
  VoxelFormat format{type_of_nifti(header.datatype), order};
  const auto offset = static_cast<double>(header.vox_offset);
  if (!(offset >= sizeof(Header) && offset < 1e9))
    throw InputError("its header is damaged: it has no place for the voxels");
  data.skip(static_cast<std::size_t>(offset) - sizeof(Header));

  const std::unique_ptr<nifti_image, void (*)(nifti_image*)> image(convert(header, nullptr), nifti_image_free);
  if (!image) throw std::bad_alloc();
  if (image->scl_slope != 0) format = {format.type, order, image->scl_slope, image->scl_inter};
  const nifti_dmat44& to_world = image->sform_code > 0 ? image->sto_xyz : image->qto_xyz;
  for (int row = 0; row < 3; ++row) {
    out.image.origin[row] = to_world.m[row][3];
    for (int axis = 0; axis < 3; ++axis) out.image.steps[axis][row] = to_world.m[row][axis];
  }
  read_labels(data, format, out.image);
  return out;
}

}  // namespace

Segmentation read_nifti(Input& input) {
  const std::string_view bytes = input.open().rest();
  VoxelStream data(bytes, bytes.starts_with("\x1f\x8b"));
  std::array<char, 4> size{};
  data.read(size);
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const auto header_bytes = from_bytes<std::uint32_t>(size.data(), order);
    if (header_bytes == sizeof(nifti_1_header)) return read_nifti_as(data, 1, order, nifti_convert_n1hdr2nim);
    if (header_bytes == sizeof(nifti_2_header)) return read_nifti_as(data, 2, order, nifti_convert_n2hdr2nim);
  }
  throw InputError("this is no NIfTI file");
}

}  // namespace tetfem::detail
