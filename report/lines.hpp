#pragma once

#include <optional>

#include "tetfem/skin.hpp"

namespace tetfem::detail {

/// The material points of a model's cables, and then of its springs.
class DrawnLines {
 public:
  explicit DrawnLines(const Model& model);

  /// Where they are, m.
  [[nodiscard]] std::vector<Vector> at(std::span<const Vector> displacements) const;

 private:
  std::optional<Skin> skin_;
  std::size_t nodes_;
};

}  // namespace tetfem::detail
