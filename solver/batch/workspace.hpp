#pragma once

#include <cstring>

#include "kernels/batch/scene_stages.hpp"
#include "kernels/executor.hpp"

namespace tetfem::detail {

[[nodiscard]] inline std::size_t rounded_up(std::size_t bytes, std::size_t multiple) {
  return (bytes + multiple - 1) / multiple * multiple;
}

/// Where the arrays of a model that has been uploaded once go in each worker's workspace. It takes those that the views
/// lead into and that kernels may write, so a new field needs no mention here.
class WorkspaceLayout {
 public:
  /// `of_materials` are constant in a simulation, but differ between scenes. The arrays from `first_unset` on, among
  /// the executor's, need no contents at the start.
  WorkspaceLayout(std::span<const std::byte> views, const ContactExecutor& executor,
                  std::span<const void* const> of_materials, std::size_t first_unset);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// Of those that come first.
  [[nodiscard]] std::size_t fresh_bytes() const { return fresh_bytes_; }
  /// Of a place in one of the arrays.
  [[nodiscard]] std::size_t offset_of(const void* place) const;
  /// From that place to the end of its array.
  [[nodiscard]] std::size_t bytes_from(const void* place) const;

  /// The contents of those bytes, as the device has them now.
  [[nodiscard]] std::vector<std::byte> fresh(ContactExecutor& executor) const;
  /// Makes the views lead into the workspace at `start`. Returns `SceneSet::leads_into_workspace`.
  [[nodiscard]] std::vector<std::uint8_t> relocate(std::span<std::byte> views, const std::byte* start) const;

 private:
  struct Array {
    std::uintptr_t start;
    std::size_t bytes, offset;
  };
  [[nodiscard]] const Array* array_at(std::uintptr_t address) const;

  std::vector<Array> arrays_;
  std::size_t bytes_ = 0, fresh_bytes_ = 0;
};

}  // namespace tetfem::detail
