#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "solver/common/vectors.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {

/// A place in a `Setup`, for checks to blame. See `SettingError`.
class Setting {
 public:
  explicit Setting(std::string path) : path_(std::move(path)) {}
  Setting(std::string_view list, int index) : path_(fmt::format("{}[{}]", list, index)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Setting operator/(std::string_view key) const { return Setting(fmt::format("{}.{}", path_, key)); }

  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) const {
    throw SettingError(path_, fmt::format(format, std::forward<Values>(values)...));
  }

  void require_positive(double value, std::string_view name) const {
    if (!(value > 0) || std::isinf(value)) refuse("{} must be above 0, not {}", name, value);
  }
  void require_not_negative(double value, std::string_view name) const {
    if (!(value >= 0) || std::isinf(value)) refuse("{} must be 0 or more, not {}", name, value);
  }
  void require_finite(const Vector& value, std::string_view name) const {
    if (!is_finite(value)) refuse("{} is not finite", name);
  }
  /// `owner` lists `index` among the mesh's `count` nodes or tetrahedra, which `kind` names.
  void require_index(int index, std::size_t count, std::string_view owner, std::string_view kind) const {
    if (index < 0 || std::cmp_greater_equal(index, count)) {
      refuse("{} refers to {} {}, but the mesh has {}, numbered from 0", owner, kind, index, count);
    }
  }
  void require_sound(const TriangleMesh& surface, std::string_view owner) const {
    for (const Vector& vertex : surface.vertices) {
      if (!is_finite(vertex)) refuse("a vertex of {} is not finite", owner);
    }
    for (const auto& triangle : surface.triangles) {
      for (const int vertex : triangle) require_index(vertex, surface.vertices.size(), owner, "vertex");
    }
  }

 private:
  std::string path_;
};

}  // namespace tetfem::detail
