#pragma once

#include <functional>

#include "solver/model/groups.hpp"
#include "solver/model/mesh_edits.hpp"
#include "tetfem/selection.hpp"

namespace tetfem::detail {

/// Picks among the nodes and faces that will be simulated.
class MeshSelector {
 public:
  /// `mesh_file` must outlive it. `scale`, the metres in a unit of its file, is only for hints.
  MeshSelector(const MeshFile& mesh_file, const Setup& setup, std::optional<double> scale = {});

  /// Throws `SettingError`, whose setting is the selector's key, or is empty. Without `wants_faces`, it finds none.
  [[nodiscard]] Selection select(const Selector& selector, bool wants_faces) const;
  [[nodiscard]] Selection everything() const;

 private:
  /// How far a point is outside a shape, m. 0 or less inside.
  using Distance = std::function<double(const Vector&)>;

  [[nodiscard]] NodeSet find(const Selector& selector) const;
  [[nodiscard]] NodeSet on_side(Selector::Side side, std::optional<double> depth) const;
  [[nodiscard]] NodeSet in_shape(const char* name, const Distance& distance) const;
  [[nodiscard]] NodeSet around_cavity(const Vector& point) const;
  [[nodiscard]] NodeSet simulated_part(const char* key, NodeSet set) const;
  [[nodiscard]] std::vector<std::int32_t> within(const Distance& distance, double slack) const;
  [[nodiscard]] std::vector<FaceNodes> faces_beyond_nodes(const NodeSet& set) const;

  const MeshFile& mesh_file_;
  std::optional<double> scale_;
  TetMesh mesh_;  // edited and repaired
  std::vector<MergedNode> merged_;
  MeshReport report_;
  std::vector<bool> is_corner_;  // [nodes]
  double rounding_ = 0;          // how far a coordinate may be from what was meant, m
};

/// Whether an item of a set-up acts on faces. A support does only if it is a bed.
template <class Item>
[[nodiscard]] bool takes_faces(const Item& item) {
  if constexpr (std::same_as<Item, Support>) return item.stiffness.has_value();
  return requires { item.faces; };
}

/// Gives an item its nodes and faces. Returns the selection's description.
template <class Item>
std::string place_item(Item& item, Selection selection) {
  item.nodes = std::move(selection.nodes);
  if constexpr (requires { item.faces; }) item.faces = std::move(selection.faces);
  return std::move(selection.description);
}

}  // namespace tetfem::detail
