#pragma once

#include <functional>

#include "io/scene/lookup.hpp"

namespace tetfem::detail {

struct Side {
  int axis;
  bool high;
};

[[nodiscard]] Names<Side> side_names();

/// `others`, and the keys with which a table selects nodes.
[[nodiscard]] Words with_selection_keys(Words others);

/// Picks among the corners of the tetrahedra that will be simulated, and lists them in rising order.
class Selector {
 public:
  /// `mesh_file` is in metres, at `scale` metres to the unit of its file, and must outlive this.
  Selector(const MeshFile& mesh_file, double scale);

  /// What a table selects. An empty selection is refused, and so is none at all unless the default is everything.
  [[nodiscard]] Selection select(const Entry& table, bool all_by_default = false) const;
  /// With no `depth` (m): the flat face on that side if there is one, or else the outer 5%.
  [[nodiscard]] Selection on_side(Side side, std::optional<double> depth = {}) const;

 private:
  /// How far a point is outside a shape, m. 0 or less inside.
  using Distance = std::function<double(const Vector&)>;

  [[nodiscard]] double read_depth(const Entry& depth, Side side) const;
  [[nodiscard]] std::vector<std::int32_t> within(const Distance& distance, double slack) const;
  [[nodiscard]] Selection in_shape(const Entry& shape, std::string_view name, const Distance& distance) const;
  [[nodiscard]] Selection corners_among(const Entry& source, Selection selection) const;

  const MeshFile& mesh_file_;
  const TetMesh& mesh_;
  double scale_;
  std::vector<double> volumes_;  ///< [tetrahedra]. 0 if flat.
  std::vector<bool> is_corner_;  ///< [nodes].
  Box bounds_;
  double rounding_;  ///< How far a coordinate may be from what was meant, m.
};

/// A node's number, counted from 0.
[[nodiscard]] std::int32_t read_node(const Entry& node, const TetMesh& mesh);

}  // namespace tetfem::detail
