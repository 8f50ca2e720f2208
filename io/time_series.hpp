#pragma once

#include <future>

#include "tetfem/io.hpp"

namespace tetfem::detail {

/// The `.vtu` file beside a `.pvd` that holds one of its samples.
[[nodiscard]] std::filesystem::path frame_path(const std::filesystem::path& series, std::int64_t sample);

/// Whether a file of this name, beside the series, would be one of its frames.
[[nodiscard]] bool is_frame_name(const std::filesystem::path& series, const std::filesystem::path& name);

/// A `.pvd` file and its frames. They are written on another thread, one at a time, and the `.pvd` lists only whole
/// ones.
class TimeSeries {
 public:
  /// Keeps the frames before `first_sample` that the file lists. `mesh_file` must outlive this.
  TimeSeries(std::filesystem::path path, const MeshFile& mesh_file, std::int64_t first_sample);

  /// Waits for the frame before, throws if that failed, and starts on this one.
  void add(std::int64_t sample, double time, Result result);
  /// Waits for the last frame, and throws if it failed.
  void flush();

 private:
  std::filesystem::path path_;
  const MeshFile& mesh_file_;
  std::string entries_;        // the .pvd's lines for the frames so far
  std::future<void> writing_;  // last, so that it is waited for while the rest still exists
};

}  // namespace tetfem::detail
