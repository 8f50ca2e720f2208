#pragma once

// Sharp edges, and the lines along which three regions meet.

#include "meshing/domain.hpp"

namespace tetfem::detail {

/// The edges at which the surface turns sharply, or at which two flat faces that are wider than `size` meet.
[[nodiscard]] std::vector<NodePair> sharp_edges(const Shells& shells, double size);

/// The vertices round which the triangles' angles fall far short of a full turn.
[[nodiscard]] std::vector<int> sharp_tips(const Shells& shells);

/// Joins `shells.creases` into lines, which end where they branch or turn sharply. The longest comes first.
/// A tip is a line of one point.
[[nodiscard]] std::vector<Polyline> chain_creases(const Shells& shells);

[[nodiscard]] double length_of_line(const Polyline& line);
/// The point that lies `distance` along it.
[[nodiscard]] Vec point_along(const Polyline& line, double distance);

}  // namespace tetfem::detail
