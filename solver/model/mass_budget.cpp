#include "solver/model/mass_budget.hpp"

#include <limits>
#include <numeric>

#include "mesh/edge_nodes.hpp"
#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {

// A patch is the nodes that can move within so many edges of one: about the smallest part whose motion a mesh resolves.
constexpr int patch_radius = 4;
// Its nodes may gain this many shares on average: by default 5%, which slows its vibration by 2.5%.
constexpr double shares_of_a_patch = 50;
constexpr int patches_at_once = 256;

// Breadth-first searches from many nodes in turn. Each thread needs its own.
class PatchFinder {
 public:
  PatchFinder(const TetMesh& mesh, const Csr& uses, std::span<const double> stiffnesses)
      : mesh_(mesh), uses_(uses), stiffnesses_(stiffnesses), is_found_(mesh.nodes.size()) {}

  std::span<const std::int32_t> around(int centre, int radius) {
    for (const int node : patch_) is_found_[node] = false;
    patch_.assign(1, centre);
    is_found_[centre] = true;
    for (int ring = 1, first = 0; ring <= radius; ++ring) {
      for (const int end = count_of(patch_); first < end; ++first) add_neighbours(patch_[first]);
    }
    return patch_;
  }

 private:
  void add_neighbours(int node) {
    for (const int use : uses_[node]) {
      for (const int other : nodes_of(mesh_, use / nodes_per_tet(mesh_))) {
        if (is_found_[other] || stiffnesses_[other] == 0) continue;
        is_found_[other] = true;
        patch_.push_back(other);
      }
    }
  }

  const TetMesh& mesh_;
  const Csr& uses_;
  std::span<const double> stiffnesses_;
  std::vector<bool> is_found_;
  std::vector<std::int32_t> patch_;
};

}  // namespace

// Where the mass needed, the sum of max(k reach - m, 0), meets the budget; `by_factors`, each term is divided by its m.
// That sum is convex and piecewise linear, so Newton's method comes down on the answer from above, and stops there.
double MassBudget::reach_within(std::span<const std::int32_t> nodes, double budget, bool by_factors) const {
  for (double reach = std::numeric_limits<double>::infinity();;) {
    double mass = budget;
    double stiffness = 0;
    for (const int node : nodes) {
      if (stiffnesses_[node] == 0 || masses_[node] / stiffnesses_[node] > reach) continue;
      mass += by_factors ? 1 : masses_[node];
      stiffness += by_factors ? stiffnesses_[node] / masses_[node] : stiffnesses_[node];
    }
    if (!(mass / stiffness < reach)) return reach;
    reach = mass / stiffness;
  }
}

double MassBudget::reach_of_the_whole() const {
  std::vector<std::int32_t> all(masses_.size());
  std::iota(all.begin(), all.end(), 0);
  return reach_within(all, share_ * std::reduce(masses_.begin(), masses_.end()), false);
}

double MassBudget::reach_of_bodies(std::span<const std::int32_t> body_of_node) const {
  std::vector<std::int32_t> keys(body_of_node.size());  // 0 for the unused nodes
  std::ranges::transform(body_of_node, keys.begin(), [](int body) { return body + 1; });
  const Csr bodies = group_by_key(keys, std::ranges::max(keys) + 1);
  double reach = std::numeric_limits<double>::infinity();
  for (int body = 1; body < bodies.rows(); ++body) {
    double mass = 0;
    for (const int node : bodies[body]) mass += masses_[node];
    reach = std::min(reach, reach_within(bodies[body], share_ * mass, false));
  }
  return reach;
}

// Patches go by the nodes' factors and not their masses, so that a heavy neighbour does not hide a light part.
double MassBudget::reach_of_every_part(const TetMesh& mesh, std::span<const std::int32_t> body_of_node) const {
  double reach = reach_of_bodies(body_of_node);
  const double mean_gain = shares_of_a_patch * share_;
  std::vector<std::pair<double, int>> suspects;  // a patch can gain too much only if one of its nodes does
  for (int node = 0; node < count_of(masses_); ++node) {
    if (stiffnesses_[node] * reach > (1 + mean_gain) * masses_[node])
      suspects.emplace_back(masses_[node] / stiffnesses_[node], node);
  }
  if (suspects.empty()) return reach;
  std::ranges::sort(suspects);
  const Csr uses = uses_of_nodes(mesh);
  std::vector finders(TeamSize::current(), PatchFinder(mesh, uses, stiffnesses_));
  std::vector<bool> is_covered(masses_.size());  // its own patch would be much the same as a neighbour's
  const auto may_gain_too_much = [&](const auto& suspect) { return reach > (1 + mean_gain) * suspect.first; };
  for (auto next = suspects.begin(); next != suspects.end() && may_gain_too_much(*next);) {
    std::vector<std::pair<double, int>> centres;
    for (; next != suspects.end() && may_gain_too_much(*next) && count_of(centres) < patches_at_once; ++next) {
      if (is_covered[next->second]) continue;
      centres.push_back(*next);
      for (const int node : finders.front().around(next->second, 1)) is_covered[node] = true;
    }
    std::vector<double> reaches(centres.size());
    parallel_for(count_of(centres), 8, [&](int i) {
      const std::span patch = finders[place_in_team()].around(centres[i].second, patch_radius);
      reaches[i] = reach_within(patch, mean_gain * count_of(patch), true);
    });
    for (int i = 0; i < count_of(centres) && may_gain_too_much(centres[i]); ++i) reach = std::min(reach, reaches[i]);
  }
  return reach;
}

}  // namespace tetfem::detail
