#pragma once

#include "io/formats/abaqus_deck.hpp"
#include "solver/common/vectors.hpp"

namespace tetfem::detail {

/// A rigid motion: where it takes the origin and the three axes.
struct Frame {
  Vec origin{};
  std::array<Vec, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

  [[nodiscard]] Vector operator()(const Vector& point) const;
};

/// Of `*Instance`: a translation, then a rotation about the line through two points.
[[nodiscard]] Frame instance_frame(const Card& card);

/// Of `*System`: the origin, a point on the x axis and a point in the xy plane.
[[nodiscard]] Frame system_frame(const Card& card);

/// The rest of a line of `*Node`, in rectangular coordinates.
[[nodiscard]] Vector read_position(Scanner& line, std::string_view system);

}  // namespace tetfem::detail
