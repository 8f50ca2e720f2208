#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tetfem/mesh_file.hpp"
#include "tetfem/setup.hpp"

namespace tetfem {

/// Where a support or a load acts, as a scene says it; see docs/scenes.md. Give one member, and `depth` with a `side`.
struct Selector {
  enum class Side { xmin, xmax, ymin, ymax, zmin, zmax };
  struct Sphere {
    Vector centre{};
    double radius = 0;
  };

  std::optional<std::array<Vector, 2>> box{};  ///< Two opposite corners.
  std::optional<Sphere> sphere{};
  std::optional<Side> side{};
  std::optional<double> depth{};                                 ///< m.
  std::optional<std::variant<std::int64_t, std::string>> set{};  ///< A tag or a name.
  std::optional<std::vector<std::int32_t>> nodes{};
  std::optional<Vector> cavity{};  ///< A point in a closed cavity, whose wall is selected.
};

struct Selection {
  std::vector<std::int32_t> nodes;  ///< Rising.
  /// For a surface load. Empty if its faces are just the boundary triangles whose three nodes are selected.
  std::vector<FaceNodes> faces{};
  std::string description{};  ///< Such as "9 nodes in the box".
};

/// Picks among what will be simulated, given the set-up's `leave_out` and `merge_nodes`. Throws `InputError`, also if
/// nothing is selected.
[[nodiscard]] Selection select(const MeshFile& mesh_file, const Selector& selector, const Setup& setup = {});

}  // namespace tetfem
