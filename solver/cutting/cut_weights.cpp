// The mass and the stiffness that pieces and copies of nodes get, so that the time step stays as it was.

#include "kernels/cutting/pool.hpp"
#include "solver/cutting/cut_mesh.hpp"

namespace tetfem::detail {
namespace {

// A node's bound over its true squared frequency, relative to that within a solid. With few pieces, or one that
// outweighs the rest, a node has nothing to average with, and its true frequency comes nearer to the bound.
double allowance(double shares, double squared_shares) {
  return std::min(0.12 + 0.08 * shares * shares / squared_shares, 1.0);
}

// Of a copy's `VolumeMode` below the mesh's highest. Its other stiffness adds to that mode's.
constexpr double volume_mode_margin = 8;
// Over the bound on the other moduli. It is the bulk modulus of a Poisson's ratio of about 0.3.
constexpr double least_bulk = 1.3;

}  // namespace

double CutMesh::excess_of_group(int root, int original, const Sums& whole) const {
  Sums own;
  for (const Use& use : uses_) {
    if (use.root == root) add_to(own, use.tet, use.share, 1);
  }
  // Only a node that is held can be over its share.
  const double frequency = std::min(data_.frequency_shares[original], 1.0) * (own.stiffness / whole.stiffness) *
                           (model_.inertias[original] / inertia_of(original, own, whole));
  return frequency * allowance(whole.elements, whole.squared_shares) / allowance(own.elements, own.squared_shares);
}

// A piece whose nodes would shorten the time step loses as much stiffness as keeps it.
void CutMesh::soften_at(int node) {
  const auto excess_at = [&](int copy) {
    return place_of_node_[copy] < 0 ? std::min(data_.frequency_shares[copy], 1.0)
                                    : copies_[place_of_node_[copy]].excess;
  };
  for (const int use : data_.rings[node]) {
    const CutElement* const element = find_element(use / 4);
    const Piece whole{.nodes = model_.mesh.tets[use / 4], .number = use / 4};
    for (int i = 0; i < (element != nullptr ? element->piece_count : 1); ++i) {
      const Piece& piece = element != nullptr ? element->all_pieces[i] : whole;
      if (!piece.is_live()) continue;
      double excess = 0;
      for (const int own : piece.nodes) excess += excess_at(own) * excess_at(own) / 4;
      excess = std::sqrt(excess) * (1 + 4 * dashpot_share(piece.share));
      const double softening = std::min(excess > 1.02 ? 1 / excess : 1, piece.settled_softening);
      if (softening == piece.softening) continue;
      edit_element(use / 4).all_pieces[i].softening = softening;
      note_change(use / 4, false);
    }
  }
}

void CutMesh::add_to(Sums& sums, int tet, double share, double softening) const {
  const auto [volume, bulk, modulus, stiffness] = data_.elements[tet];
  const int material = material_of(tet);
  sums.elements += share;
  sums.squared_shares += share * share;
  sums.mass += share * volume * model_.setup.materials[material].density;
  sums.stiffness += share * softening * stiffness;
  sums.bulk_volume += share * softening * volume * bulk;
  sums.compliances[model_.materials.arrays.entries[material].channel] += share * softening * volume / bulk;
}

CutMesh::Sums CutMesh::sums_at(int original) const {
  Sums whole;
  for (const int use : data_.rings[original]) add_to(whole, use / 4, 1, 1);
  return whole;
}

// What mass scaling has added goes with the stiffness, which must not be the softened one.
double CutMesh::inertia_of(int original, const Sums& own, const Sums& whole) const {
  const double mass = model_.masses[original];
  return mass * own.mass / whole.mass + (model_.inertias[original] - mass) * own.stiffness / whole.stiffness;
}

void CutMesh::weigh(int node) {
  NodeCopy& it = copies_[place_of_node_[node]];
  Sums own;
  Sums softened;
  for_each_use(node, [&](int tet, int /*corner*/, const Piece& piece) {
    add_to(own, tet, piece.share, 1);
    add_to(softened, tet, piece.share, piece.softening);
  });
  const Sums whole = sums_at(it.original);
  it.is_live = own.elements > 0;
  it.mass = model_.masses[it.original] * own.mass / whole.mass;
  it.inertia = it.is_live ? inertia_of(it.original, own, whole) : model_.inertias[it.original];
  if (!it.is_live) it.constraints = 0;
  for (int channel = 0; channel < model_.materials.channels; ++channel) {
    const double all = model_.compliances[channel * model_.masses.size() + it.original];
    it.compliances[channel] = all > 0 ? all * softened.compliances[channel] / whole.compliances[channel] : 0;
  }
  if (it.is_live && !model_.volume_factors.empty()) {
    it.volume_factor = model_.volume_factors[it.original] * (softened.stiffness / whole.stiffness) /
                       (softened.bulk_volume / whole.bulk_volume);
  }
}

// The bulk modulus at a copy falls as far as keeps the time step.
void CutMesh::soften_pressure(int node) {
  volume_mode_.clear();
  double lowest = 0;
  for_each_use(node, [&](int tet, int /*corner*/, const Piece& piece) {
    const ElementMeasures& measures = data_.elements[tet];
    volume_mode_.add(model_, measures, tet, piece.nodes, piece.share, piece.softening);
    lowest = std::max<double>(lowest, least_bulk * (measures.modulus - measures.bulk) / measures.bulk);
  });
  const double squared =
      volume_mode_margin * volume_mode_.squared_frequency([&](int other) { return copy(other).inertia; });
  NodeCopy& it = copies_[place_of_node_[node]];
  if (squared > 0) it.bulk_softening = std::min(it.bulk_softening, std::max(data_.volume_frequency / squared, lowest));
  for (double& compliance : it.compliances) compliance /= it.bulk_softening;
}

}  // namespace tetfem::detail
