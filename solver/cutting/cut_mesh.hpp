#pragma once

// A mesh as cuts have left it, on the host and in the model's numbers. It is the phantom-node method: each piece of an
// element is a whole tetrahedron with a share of its volume, on *copies* of the four nodes. A node has one copy for
// each set of pieces around it that hang together by faces.

#include "solver/cutting/cut_element.hpp"
#include "solver/cutting/index_set.hpp"
#include "solver/model/constraints.hpp"
#include "solver/model/cutting.hpp"
#include "solver/model/volume_mode.hpp"

namespace tetfem::detail {

/// The same events give the same mesh, so checkpoints store these.
struct CutEvent {
  static constexpr double removal = -1;  // of the piece of the tetrahedron `first` that has its node `second`
  static constexpr double commit = -2;   // the end of a batch

  std::int32_t first, second;  // the nodes of an edge, rising
  double at;                   // the way along it, or one of the above

  bool operator==(const CutEvent&) const = default;
};

/// What a copy has of its node.
struct NodeCopy {
  std::int32_t original;
  std::int32_t parent;     // the copy that it was parted from, or itself
  std::int32_t next = -1;  // of the same node
  bool is_live = true;
  std::uint32_t constraints = ~0U;  // a bit for each of its node's rows that holds it
  double mass = 0, inertia = 0;
  double volume_factor = 0;
  double bulk_softening = 1;  // a factor on its pressure
  double excess = 0;          // its squared frequency over what the time step allows
  std::array<double, most_pressure_channels> compliances{};
};

/// Only its constructor allocates.
class CutMesh {
 public:
  /// The model must outlive it.
  explicit CutMesh(const ModelData& model);

  [[nodiscard]] const ModelData& model() const { return model_; }
  [[nodiscard]] std::span<const CutEvent> events() const { return events_; }
  /// Some element is no longer as the mesh has it.
  [[nodiscard]] bool is_cut() const { return !all_elements_.empty(); }

  /// Whether it would change anything.
  [[nodiscard]] bool is_news(const CutEvent& event) const;
  [[nodiscard]] bool has_room_for(const CutEvent& event) const;
  /// It must be news, and have room.
  void apply(const CutEvent& event);
  /// Ends a batch of events. The changes are then complete, and stay listed until the next event.
  void commit();
  void reset();
  /// Between two resets, events are only ever added.
  [[nodiscard]] std::int64_t resets() const { return resets_; }

  // The tetrahedra and the copies of nodes that the last batch has changed, or that any has.
  [[nodiscard]] const IndexSet& changed_elements() const { return changed_elements_; }
  [[nodiscard]] const IndexSet& changed_nodes() const { return changed_nodes_; }
  [[nodiscard]] const IndexSet& all_changed_elements() const { return all_elements_; }
  [[nodiscard]] const IndexSet& all_changed_nodes() const { return all_nodes_; }

  /// The last batch has moved these copies to the numbers of their nodes, whose own elements were all gone.
  [[nodiscard]] std::span<const std::int32_t> moved_copies() const { return moved_copies_; }

  /// Null if nothing has touched it.
  [[nodiscard]] const CutElement* find_element(int tet) const {
    return place_of_tet_[tet] < 0 ? nullptr : &elements_[place_of_tet_[tet]];
  }
  [[nodiscard]] CutElement element(int tet) const {
    return place_of_tet_[tet] < 0 ? CutElement(tet, model_.mesh.tets[tet]) : elements_[place_of_tet_[tet]];
  }
  /// Visits the live ones.
  template <class Visit>
  void for_each_piece(int tet, Visit visit) const {
    if (place_of_tet_[tet] < 0) return visit(Piece{.nodes = model_.mesh.tets[tet], .number = tet});
    for (const Piece& piece : elements_[place_of_tet_[tet]].pieces()) {
      if (piece.is_live()) visit(piece);
    }
  }
  /// The piece that one was parted from. It must be an added one.
  [[nodiscard]] int parent_of_piece(int number) const { return piece_parents_[number - count_of(model_.mesh.tets)]; }

  /// Of a whole tetrahedron, kg.
  [[nodiscard]] double mass_of(int tet) const {
    return data_.elements[tet].volume * model_.setup.materials[material_of(tet)].density;
  }
  /// The most pieces that a node can have.
  [[nodiscard]] std::size_t most_uses() const { return uses_.capacity(); }

  /// With the copies that have been added.
  [[nodiscard]] int node_count() const { return node_count_; }
  [[nodiscard]] int original(int node) const {
    return node < count_of(model_.mesh.nodes) ? node : copies_[place_of_node_[node]].original;
  }
  [[nodiscard]] NodeCopy copy(int node) const;
  /// Calls `visit(tet, corner, piece)` for the live pieces on a copy, in a fixed order.
  template <class Visit>
  void for_each_use(int node, Visit visit) const {
    for (const int use : data_.rings[original(node)]) {
      for_each_piece(use / 4, [&](const Piece& piece) {
        if (piece.nodes[use % 4] == node) visit(use / 4, use % 4, piece);
      });
    }
  }

  /// Whether the piece has any corner of a face in common with this other, of the element across it.
  [[nodiscard]] bool are_joined(int tet, unsigned corners, int face, int other_tet, unsigned other_corners) const;
  /// The parts that hang together by faces. It allocates.
  [[nodiscard]] int count_parts() const;

 private:
  /// A piece at the node that is being parted.
  struct Use {
    std::int32_t tet, corner, piece, node, root;
    unsigned corners;
    double share;
  };
  /// Of the pieces on one copy, or of all the elements at a node.
  struct Sums {
    double elements = 0, squared_shares = 0, mass = 0, stiffness = 0, bulk_volume = 0;
    std::array<double, most_pressure_channels> compliances{};
  };

  [[nodiscard]] int material_of(int tet) const {
    const std::vector<std::uint16_t>& entries = model_.materials.arrays.entry_of_unit;
    return entries.empty() ? 0 : entries[tet];
  }
  /// Calls `visit(tet, edge)` for those that have the event's edge.
  void for_each_at_edge(const CutEvent& event, auto visit) const;
  CutElement& edit_element(int tet);
  NodeCopy& edit_copy(int node);
  void note_change(int tet, bool has_new_shape);
  void part_node(int node);
  void group_uses(int node);
  int root_of(int use);
  void settle_group(int root, int node, const Sums& whole);
  void give_back_number(int node);
  [[nodiscard]] std::uint32_t constraints_of_group(int root, int original);

  // In cut_weights.cpp.
  [[nodiscard]] double excess_of_group(int root, int original, const Sums& whole) const;
  void soften_at(int node);
  void soften_pressure(int node);
  void weigh(int node);
  void add_to(Sums& sums, int tet, double share, double softening) const;
  [[nodiscard]] Sums sums_at(int original) const;
  [[nodiscard]] double inertia_of(int original, const Sums& own, const Sums& whole) const;

  const ModelData& model_;
  const CuttingData& data_;
  std::vector<CutEvent> events_;
  std::vector<std::int32_t> place_of_tet_, place_of_node_;  // among the next two, or -1
  std::vector<CutElement> elements_;
  std::vector<NodeCopy> copies_;
  std::vector<std::int32_t> piece_parents_;
  int node_count_;
  IndexSet changed_elements_, changed_nodes_, all_elements_, all_nodes_;
  // An element may have to join the pool once cuts have reached two of its nodes, since it leaves with its fan.
  IndexSet reached_;
  std::vector<std::uint8_t> reached_corners_;
  int pooled_ = 0;
  std::int64_t resets_ = 0;
  std::vector<std::int32_t> to_part_, moved_copies_;
  VolumeMode volume_mode_{0};
  std::vector<Use> uses_;
  std::vector<std::int32_t> first_uses_;  // per element of the ring, and one more
};

/// Of a node's rows, those that hold one of its copies; see `NodeCopy::constraints`.
class HeldBy {
 public:
  HeldBy(std::span<const Constraint> of_node, std::uint32_t mask) : all_(of_node), has_all_(mask == ~0U) {
    for (int row = 0; row < std::min(count_of(of_node), 32) && !has_all_; ++row) {
      if ((mask >> row & 1U) != 0) some_[count_++] = of_node[row];
    }
  }
  [[nodiscard]] std::span<const Constraint> rows() const { return has_all_ ? all_ : std::span(some_).first(count_); }

 private:
  std::span<const Constraint> all_;
  bool has_all_;
  std::array<Constraint, 32> some_;
  std::size_t count_ = 0;
};

/// The rows of `constraint_table` that are of one node.
[[nodiscard]] std::span<const Constraint> constraints_at(const ModelData& model, int node);

}  // namespace tetfem::detail
