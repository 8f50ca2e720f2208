#include "io/shapes/voxels.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr double most_voxels = 2e9;
constexpr std::size_t voxel_buffer_bytes = 1 << 16;

std::uint16_t label_of_value(double value) {
  if (value >= 0 && value <= UINT16_MAX) {
    // Some programs store labels with a slope, which rounds them.
    const auto label = static_cast<std::uint16_t>(std::lrint(value));
    if (std::abs(value - label) < 1e-3) return label;
  }
  throw InputError(fmt::format(
      "it holds the value {:g}, so it is no label image: labels are whole numbers from 0 to {}. Segment or threshold a "
      "grey-level image first",
      value, UINT16_MAX));
}

}  // namespace

VoxelStream::VoxelStream(std::string_view bytes, bool is_compressed) : rest_(bytes), is_compressed_(is_compressed) {
  constexpr int either_header = 32;
  if (inflateInit2(&stream_, MAX_WBITS + either_header) != Z_OK) throw std::bad_alloc();
}

VoxelStream::~VoxelStream() { inflateEnd(&stream_); }

std::size_t VoxelStream::inflate_into(std::span<char> out) {
  stream_.next_out = reinterpret_cast<Bytef*>(out.data());
  stream_.avail_out = out.size();
  while (stream_.avail_out == out.size() && !(is_at_end_of_member_ && !rest_.starts_with("\x1f\x8b"))) {
    if (is_at_end_of_member_) inflateReset(&stream_);  // parallel compressors write several
    stream_.next_in = reinterpret_cast<const Bytef*>(rest_.data());
    stream_.avail_in = std::min<std::size_t>(rest_.size(), 1 << 30);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    rest_.remove_prefix(reinterpret_cast<const char*>(stream_.next_in) - rest_.data());
    is_at_end_of_member_ = status == Z_STREAM_END;
    if (status != Z_OK && !is_at_end_of_member_)
      throw InputError(fmt::format("its compressed data is {}", status == Z_BUF_ERROR ? "cut short" : "damaged"));
  }
  return out.size() - stream_.avail_out;
}

void VoxelStream::read(std::span<char> out) {
  while (!out.empty()) {
    const std::size_t count = is_compressed_ ? inflate_into(out) : rest_.copy(out.data(), out.size());
    if (count == 0) throw InputError("it is cut short");
    if (!is_compressed_) rest_.remove_prefix(count);
    out = out.subspan(count);
  }
}

void VoxelStream::skip(std::size_t bytes) {
  std::vector<char> buffer(voxel_buffer_bytes);
  for (; bytes > 0; bytes -= std::min(bytes, buffer.size()))
    read(std::span(buffer).first(std::min(bytes, buffer.size())));
}

void VoxelStream::finish() {
  std::vector<char> spare(voxel_buffer_bytes);
  if (is_compressed_ && !is_at_end_of_member_) inflate_into(spare);
}

double VoxelStream::most_bytes() const {
  constexpr double best_compression = 1032;
  return is_compressed_ ? best_compression * (static_cast<double>(rest_.size()) + 16)
                        : static_cast<double>(rest_.size());
}

void read_labels(VoxelStream& data, const VoxelFormat& format, LabelImage& image) {
  const auto [nx, ny, nz] = image.shape;
  const double voxels = static_cast<double>(nx) * static_cast<double>(ny) * static_cast<double>(nz);
  if (voxels > most_voxels)
    throw InputError(fmt::format("it has {:g} voxels, and the limit is {:g}", voxels, most_voxels));
  if (voxels * format.type.bytes > data.most_bytes())
    throw InputError(fmt::format("it is cut short: it cannot hold {} by {} by {} voxels", nx, ny, nz));
  image.labels.resize(nx * ny * nz);
  std::vector<char> buffer(voxel_buffer_bytes);
  for (std::span<std::uint16_t> rest = image.labels; !rest.empty();) {
    const std::size_t count = std::min(rest.size(), buffer.size() / format.type.bytes);
    data.read(std::span(buffer).first(count * format.type.bytes));
    format.type.visit([&]<class T>(T /*zero*/) {
      T last{};  // most voxels repeat the one before
      std::uint16_t label = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const T value = from_bytes<T>(&buffer[i * sizeof(T)], format.order);
        if (i == 0 || value != last)
          label = label_of_value(format.slope * static_cast<double>(last = value) + format.intercept);
        rest[i] = label;
      }
    });
    rest = rest.subspan(count);
  }
  data.finish();
}

std::string_view detached_data(Input& input, std::string_view name) {
  const auto bytes = input.bytes_of(input.path().parent_path() / name);
  if (!bytes) throw InputError(fmt::format("its data file {} is missing. The data must be in one file", excerpt(name)));
  return *bytes;
}

std::array<std::int64_t, 3> shape_of_volume(std::span<const std::int64_t> sizes) {
  if (sizes.size() < 3 || std::ranges::min(sizes) < 1 ||
      std::ranges::any_of(sizes.subspan(3), [](std::int64_t size) { return size != 1; })) {
    throw InputError(
        fmt::format("it measures {}, and a label image has three axes and one number in each voxel. Merge "
                    "channels or layers into one label map, or save one time alone",
                    fmt::join(sizes, " by ")));
  }
  return {sizes[0], sizes[1], sizes[2]};
}

}  // namespace tetfem::detail
