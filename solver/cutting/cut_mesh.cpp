#include "solver/cutting/cut_mesh.hpp"

#include <numeric>

namespace tetfem::detail {
namespace {

// Of its element, in dynamics. Contact would fling the nodes of a lighter piece about.
constexpr double lightest_piece = 0.01;

int corner_in(const Tet& tet, int node) { return static_cast<int>(std::ranges::find(tet, node) - tet.begin()); }

}  // namespace

std::span<const Constraint> constraints_at(const ModelData& model, int node) {
  const auto rows = std::ranges::equal_range(model.table(constraint_table), node, {},
                                             [](const Constraint& row) { return row.nodes[0]; });
  return {rows.begin(), rows.end()};
}

CutMesh::CutMesh(const ModelData& model)
    : model_(model),
      data_(*model.cutting),
      place_of_tet_(model.mesh.tets.size(), -1),
      place_of_node_(model.node_capacity(), -1),
      node_count_(count_of(model.mesh.nodes)),
      changed_elements_(model.mesh.tets.size()),
      changed_nodes_(model.node_capacity()),
      all_elements_(model.mesh.tets.size()),
      all_nodes_(model.node_capacity()),
      reached_(model.mesh.nodes.size()),
      reached_corners_(model.mesh.tets.size()) {
  events_.reserve(data_.events);
  elements_.reserve(std::min(data_.pooled, count_of(model.mesh.tets)));
  copies_.reserve(model.node_capacity());
  piece_parents_.reserve(data_.pieces);
  std::size_t largest_ring = 0;
  for (int node = 0; node < data_.rings.rows(); ++node) largest_ring = std::max(largest_ring, data_.rings[node].size());
  to_part_.reserve(4 * largest_ring);
  moved_copies_.reserve(data_.nodes);
  volume_mode_ = VolumeMode(4 * largest_ring);
  uses_.reserve(4 * largest_ring);
  first_uses_.reserve(largest_ring + 1);
}

void CutMesh::reset() {
  for (const CutElement& element : elements_) place_of_tet_[element.tet] = -1;
  std::ranges::fill(place_of_node_, -1);
  std::ranges::fill(reached_corners_, 0);
  events_.clear();
  elements_.clear();
  copies_.clear();
  piece_parents_.clear();
  moved_copies_.clear();
  for (IndexSet* set : {&changed_elements_, &changed_nodes_, &all_elements_, &all_nodes_, &reached_}) set->clear();
  node_count_ = count_of(model_.mesh.nodes);
  pooled_ = 0;
  ++resets_;
}

void CutMesh::for_each_at_edge(const CutEvent& event, auto visit) const {
  for (const int use : data_.rings[event.first]) {
    const int other = corner_in(model_.mesh.tets[use / 4], event.second);
    if (other < 4) visit(use / 4, edge_between(use % 4, other));
  }
}

bool CutMesh::is_news(const CutEvent& event) const {
  if (event.at == CutEvent::removal) {
    const int corner = corner_in(model_.mesh.tets[event.first], event.second);
    const CutElement* const known = find_element(event.first);
    return corner < 4 && (known == nullptr || known->piece_at(corner).is_live());
  }
  bool is_new = false;
  for_each_at_edge(event, [&](int tet, int edge) {
    const CutElement* const known = find_element(tet);
    is_new |=
        known == nullptr || (known->cuts[edge] == CutElement::uncut && known->piece_at(edge_end(edge, 0)).is_live());
  });
  return is_new;
}

bool CutMesh::has_room_for(const CutEvent& event) const {
  int elements = 0;
  int around = 0;  // counts most nodes twice
  const auto count = [&](int tet, int /*edge*/) {
    ++elements;
    for (const int node : model_.mesh.tets[tet]) {
      if (event.at == CutEvent::removal || elements == 1 || (node != event.first && node != event.second))
        around += count_of(data_.rings[node]);
    }
  };
  event.at == CutEvent::removal ? count(event.first, 0) : for_each_at_edge(event, count);
  return pooled_ + max_fan_length * around + elements <= data_.pooled && count_of(elements_) + around <= data_.pooled &&
         node_count_ + around <= model_.node_capacity() && count_of(piece_parents_) + elements <= data_.pieces &&
         count_of(events_) + 2 <= data_.events;
}

CutElement& CutMesh::edit_element(int tet) {
  if (place_of_tet_[tet] < 0) {
    place_of_tet_[tet] = count_of(elements_);
    elements_.emplace_back(tet, model_.mesh.tets[tet]);
  }
  return elements_[place_of_tet_[tet]];
}

NodeCopy CutMesh::copy(int node) const {
  if (place_of_node_[node] >= 0) return copies_[place_of_node_[node]];
  NodeCopy whole{.original = node, .parent = node, .mass = model_.masses[node], .inertia = model_.inertias[node]};
  whole.excess = std::min(data_.frequency_shares[node], 1.0);
  if (!model_.volume_factors.empty()) whole.volume_factor = model_.volume_factors[node];
  for (int channel = 0; channel < model_.materials.channels; ++channel)
    whole.compliances[channel] = model_.compliances[channel * model_.masses.size() + node];
  return whole;
}

NodeCopy& CutMesh::edit_copy(int node) {
  if (place_of_node_[node] < 0) {
    copies_.push_back(copy(node));
    place_of_node_[node] = count_of(copies_) - 1;
  }
  changed_nodes_.add(node);
  all_nodes_.add(node);
  return copies_[place_of_node_[node]];
}

void CutMesh::note_change(int tet, bool has_new_shape) {
  for (const int node : model_.mesh.tets[tet]) {
    if (has_new_shape && std::ranges::count(to_part_, node) == 0) to_part_.push_back(node);
    if (!has_new_shape || !reached_.add(node)) continue;
    for (const int use : data_.rings[node]) pooled_ += ++reached_corners_[use / 4] == 2 ? 1 : 0;
  }
  if (all_elements_.add(tet) && !has_new_shape) pooled_ += max_fan_length;
  changed_elements_.add(tet);
  for (const Piece& piece : edit_element(tet).pieces()) {
    for (const int node : piece.nodes) edit_copy(node);
  }
}

void CutMesh::apply(const CutEvent& event) {
  if (!events_.empty() && events_.back().at == CutEvent::commit) {
    changed_elements_.clear();
    changed_nodes_.clear();
  }
  events_.push_back(event);
  to_part_.clear();
  if (event.at == CutEvent::removal) {
    const CutElement& element = edit_element(event.first);
    const_cast<Piece&>(element.piece_at(corner_in(element.corners, event.second))).state = Piece::State::removed;
    note_change(event.first, true);
  } else {
    for_each_at_edge(event, [&](int tet, int edge) {
      CutElement& element = edit_element(tet);
      if (element.cuts[edge] != CutElement::uncut || !element.piece_at(edge_end(edge, 0)).is_live()) return;
      element.cuts[edge] = event.at;
      element.order[edge] = count_of(events_);
      Piece* const part = element.split(edge, model_.is_dynamic() ? lightest_piece : 0);
      if (part == nullptr) return;
      if (part->is_live()) {
        piece_parents_.push_back(part->number);
        part->number = count_of(model_.mesh.tets) + count_of(piece_parents_) - 1;
        ++pooled_;
      }
      note_change(tet, true);
    });
  }
  for (const int node : to_part_) part_node(node);
  for (int i = 0; i < count_of(to_part_) && model_.is_dynamic(); ++i) soften_at(to_part_[i]);
}

bool CutMesh::are_joined(int tet, unsigned corners, int face, int other_tet, unsigned other_corners) const {
  corners &= ~(1U << face);
  if (other_corners == 0b1111) return corners != 0;
  return std::ranges::any_of(face_corners[face], [&](int corner) {
    return (corners >> corner & 1U) != 0 &&
           (other_corners >> corner_in(model_.mesh.tets[other_tet], model_.mesh.tets[tet][corner]) & 1U) != 0;
  });
}

int CutMesh::root_of(int use) {
  while (uses_[use].root != use) use = uses_[use].root = uses_[uses_[use].root].root;
  return use;
}

void CutMesh::group_uses(int node) {
  const std::span ring = data_.rings[node];
  uses_.clear();
  first_uses_.assign(1, 0);
  for (const int use : ring) {
    const CutElement* const element = find_element(use / 4);
    if (element == nullptr) uses_.push_back({use / 4, use % 4, 0, node, count_of(uses_), 0b1111, 1});
    for (int i = 0; element != nullptr && i < element->piece_count; ++i) {
      const Piece& piece = element->all_pieces[i];
      if (piece.is_live())
        uses_.push_back({use / 4, use % 4, i, piece.nodes[use % 4], count_of(uses_), piece.corners, piece.share});
    }
    first_uses_.push_back(count_of(uses_));
  }
  for (int i = 0; i < count_of(ring); ++i) {
    const int tet = ring[i] / 4;
    for (int face = 0; face < 4; ++face) {
      const int across = data_.neighbours[4 * tet + face];
      if (face == ring[i] % 4 || across < 4 * tet) continue;
      const auto k = std::ranges::lower_bound(ring, across / 4 * 4) - ring.begin();
      for (int a = first_uses_[i]; a < first_uses_[i + 1]; ++a) {
        for (int b = first_uses_[k]; b < first_uses_[k + 1]; ++b) {
          if (uses_[a].node == uses_[b].node && are_joined(tet, uses_[a].corners, face, across / 4, uses_[b].corners))
            uses_[root_of(a)].root = root_of(b);
        }
      }
    }
  }
  for (int use = 0; use < count_of(uses_); ++use) uses_[use].root = root_of(use);
}

// Of the groups that one copy falls into, that with the most material at the node itself keeps it.
void CutMesh::part_node(int node) {
  group_uses(node);
  const auto claim_of = [&](int root) {
    std::tuple<double, double, int> claim{0, 0, root};
    for (const Use& use : uses_) {
      if (use.root == root)
        ((use.corners >> use.corner & 1U) != 0 ? std::get<0>(claim) : std::get<1>(claim)) += use.share;
    }
    return claim;
  };
  const Sums whole = sums_at(node);
  for (int root = 0; root < count_of(uses_); ++root) {
    if (uses_[root].root != root) continue;
    int own = uses_[root].node;
    bool keeps = true;
    for (int other = 0; other < count_of(uses_) && keeps; ++other) {
      if (other != root && uses_[other].root == other && uses_[other].node == own)
        keeps = claim_of(root) > claim_of(other);
    }
    if (!keeps) {
      const NodeCopy parent = edit_copy(own);
      place_of_node_[node_count_] = count_of(copies_);
      copies_.push_back(parent);
      copies_.back().parent = own;
      edit_copy(own).next = node_count_;
      own = node_count_++;
    }
    settle_group(root, own, whole);
  }
}

void CutMesh::settle_group(int root, int node, const Sums& whole) {
  for (const Use& use : uses_) {
    if (use.root != root || use.node == node) continue;
    edit_element(use.tet).all_pieces[use.piece].nodes[use.corner] = node;
    note_change(use.tet, false);
  }
  NodeCopy& own = edit_copy(node);
  own.constraints &= constraints_of_group(root, own.original);
  if (model_.is_dynamic()) own.excess = excess_of_group(root, own.original, whole);
}

// A support holds a copy if the copy's material reaches one of the support's nodes.
std::uint32_t CutMesh::constraints_of_group(int root, int original) {
  const std::span rows = constraints_at(model_, original);
  std::uint32_t held = 0;
  for (int i = 0; i < 4 * count_of(uses_) && !rows.empty(); ++i) {
    const Use& use = uses_[i / 4];
    if (use.root != root || (use.corners >> i % 4 & 1U) == 0) continue;
    for (const Constraint& other : constraints_at(model_, model_.mesh.tets[use.tet][i % 4])) {
      for (int row = 0; row < std::min(count_of(rows), 32); ++row)
        held |= (rows[row].support == other.support ? 1U : 0U) << row;
    }
  }
  return std::ranges::all_of(rows, &Constraint::plain) || held == 0 ? held : ~0U;
}

// Users read a node by its number, so that stays with the material.
void CutMesh::give_back_number(int node) {
  const auto share_of = [&](int copy) {
    double share = 0;
    for_each_use(copy, [&](int /*tet*/, int corner, const Piece& piece) {
      share += piece.share * (piece.has(corner) ? 1 : 1e-6);
    });
    return share;
  };
  if (copy(node).next < 0 || share_of(node) > 0) return;
  int heir = node;
  for (int other = copy(node).next; other >= 0; other = copy(other).next)
    heir = share_of(other) > share_of(heir) ? other : heir;
  if (heir == node) return;
  for (const int use : data_.rings[node]) {
    if (find_element(use / 4) == nullptr) continue;
    for (Piece& piece : edit_element(use / 4).pieces()) {
      if (piece.nodes[use % 4] != heir || !piece.is_live()) continue;
      piece.nodes[use % 4] = node;
      note_change(use / 4, false);
    }
  }
  edit_copy(node).constraints = edit_copy(heir).constraints;
  edit_copy(node).excess = copy(heir).excess;
  edit_copy(node).bulk_softening = copy(heir).bulk_softening;
  moved_copies_.push_back(heir);
}

void CutMesh::commit() {
  events_.push_back({0, 0, CutEvent::commit});
  moved_copies_.clear();
  for (std::size_t i = 0; i < changed_nodes_.size(); ++i) {  // it may grow
    if (const int node = changed_nodes_.begin()[static_cast<std::ptrdiff_t>(i)]; node == original(node))
      give_back_number(node);
  }
  for (const int tet : changed_elements_) {
    for (Piece& piece : edit_element(tet).pieces()) piece.settled_softening = piece.softening;
  }
  for (const int node : changed_nodes_) weigh(node);
  if (data_.volume_frequency == 0) return;
  for (const int node : changed_nodes_) soften_pressure(node);
}

int CutMesh::count_parts() const {
  std::vector<std::int32_t> roots(model_.mesh.tets.size() + piece_parents_.size());
  std::iota(roots.begin(), roots.end(), 0);
  const auto root = [&](int piece) {
    while (roots[piece] != piece) piece = roots[piece] = roots[roots[piece]];
    return piece;
  };
  int parts = 0;
  for (int tet = 0; tet < count_of(model_.mesh.tets); ++tet) {
    for_each_piece(tet, [&](const Piece& piece) {
      ++parts;
      for (int face = 0; face < 4; ++face) {
        const int across = data_.neighbours[4 * tet + face];
        if (across < 4 * tet) continue;
        for_each_piece(across / 4, [&](const Piece& other) {
          if (root(piece.number) == root(other.number) ||
              !are_joined(tet, piece.corners, face, across / 4, other.corners))
            return;
          roots[root(piece.number)] = root(other.number);
          --parts;
        });
      }
    });
  }
  return parts;
}

}  // namespace tetfem::detail
