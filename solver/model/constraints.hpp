#pragma once

// How supports hold single nodes.

#include <span>

#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// A support holds a node along a unit `direction`.
struct Constraint {
  std::int32_t nodes[1];
  std::int32_t support;
  Vec direction;
  double offset;  // the node's own displacement along it, m
  bool plain;     // its support holds whole axes for good, and moves as one piece: a `ConstraintMap` can say that
};
/// By node, and then in the order of the supports.
inline constexpr TableName<Constraint> constraint_table{"constraints"};

/// The same, through a spring of a bed.
struct BedSpring {
  std::int32_t nodes[1];
  std::int32_t support;
  Vec direction;
  double offset;
  double stiffness;  // N/m
};
/// By support, and then by node.
inline constexpr TableName<BedSpring> bed_table{"bed springs"};

/// A support makes a node move with a tool.
struct Attachment {
  std::int32_t nodes[1];
  std::int32_t support, tool;
};
inline constexpr TableName<Attachment> attachment_table{"attachments"};

/// The support has not let go by then.
[[nodiscard]] inline bool holds_at(const Support& support, double time) {
  return !support.until || time < *support.until;
}

/// Calls `visit` with each run of rows that are of one node.
template <class Row, class Visit>
void for_each_node(std::span<const Row> rows, Visit visit) {
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    while (end < rows.size() && rows[end].nodes[0] == rows[first].nodes[0]) ++end;
    visit(rows.subspan(first, end - first));
  }
}

/// The space of some directions.
class HeldDirections {
 public:
  /// Returns whether the unit `direction` was new. One within a milliradian of the others' span is not.
  bool add(const Vec& direction);
  [[nodiscard]] int count() const { return count_; }
  /// What is left of `v` across them all.
  [[nodiscard]] Vec free_part(Vec v) const;

 private:
  std::array<Vec, 3> basis_{};  // orthonormal
  int count_ = 0;
};

/// Of one node's constraints, those that hold it at some time: the first of each direction.
class ActiveConstraints {
 public:
  struct Active {
    const Constraint* constraint;
    Vec dual;  // see `NodeConstraint`
  };

  ActiveConstraints(const ModelData& model, std::span<const Constraint> of_node, double time);

  [[nodiscard]] const Active* begin() const { return active_.data(); }
  [[nodiscard]] const Active* end() const { return active_.data() + count_; }
  [[nodiscard]] int count() const { return count_; }

 private:
  std::array<Active, 3> active_{};
  int count_ = 0;
};

/// Per node, whether a support or a bed ever acts on it.
[[nodiscard]] std::vector<bool> supported_nodes(const ModelData& model);

/// "x", "y" or "z" for a direction along that axis, and otherwise its components.
[[nodiscard]] std::string direction_text(const Vec& direction);

}  // namespace tetfem::detail
