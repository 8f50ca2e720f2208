#pragma once

// The data of an image, which the three formats store alike.

#include <zlib.h>

#include <span>

#include "io/formats/input.hpp"
#include "io/shapes/number_type.hpp"
#include "tetfem/meshing.hpp"

namespace tetfem::detail {

/// Reads plain bytes, or those that gzip or zlib has compressed. It throws `InputError` if they run out or are damaged.
class VoxelStream {
 public:
  VoxelStream(std::string_view bytes, bool is_compressed);
  VoxelStream(const VoxelStream&) = delete;
  VoxelStream& operator=(const VoxelStream&) = delete;
  ~VoxelStream();

  void read(std::span<char> out);
  void skip(std::size_t bytes);
  /// Checks the checksum of compressed data.
  void finish();
  /// That may be left.
  [[nodiscard]] double most_bytes() const;

 private:
  // Returns how many bytes it made, which is 0 at the end.
  std::size_t inflate_into(std::span<char> out);

  std::string_view rest_;
  bool is_compressed_;
  bool is_at_end_of_member_ = false;
  z_stream stream_{};
};

struct VoxelFormat {
  NumberType type;
  std::endian order;
  double slope = 1;
  double intercept = 0;
};

/// Fills the labels of an image that has its shape. Throws `InputError` for values that are no labels.
void read_labels(VoxelStream& data, const VoxelFormat& format, LabelImage& image);

/// The bytes of a data file that a header names. It lies beside the header.
[[nodiscard]] std::string_view detached_data(Input& input, std::string_view name);

/// Throws `InputError`, for an image with these sizes along its axes, unless it is one volume.
[[nodiscard]] std::array<std::int64_t, 3> shape_of_volume(std::span<const std::int64_t> sizes);

}  // namespace tetfem::detail
