#include "meshing/improvement.hpp"

#include "mesh/disjoint_sets.hpp"
#include "mesh/parallel.hpp"
#include "meshing/distortion.hpp"
#include "meshing/reconnection.hpp"
#include "meshing/smoothing.hpp"

namespace tetfem::detail {
namespace {

// Below this distortion, every dihedral angle is good.
constexpr double sound_distortion = 2;

class Improvement {
 public:
  Improvement(const Domain& domain, WorkingMesh& mesh) : domain_(domain), mesh_(mesh), active_(mesh.nodes.size()) {}

  void run() {
    for (const int tet : tets_over(1.3)) activate(mesh_.tets()[tet].corners);
    for (const double limit : {4.0, 2.5, 2.0, 1.8, 1.7, 1.7}) {
      reconnect_all(tets_over(limit), {});
      for (int sweep = 0; sweep < 2; ++sweep) smooth_nodes(domain_, mesh_, active_);
    }
    for (int round = 0; round < 4; ++round) {
      std::vector<int> worst = tets_over(1.7);
      worst.resize(std::min<std::size_t>(worst.size(), 100 + mesh_.tets().size() / 1000));
      reconnect_all(worst, {.smooths_to_try = true});
      for (int sweep = 0; sweep < 2; ++sweep) smooth_nodes(domain_, mesh_, active_);
    }
    // A detail far below the mesh size is not worth the time step that it costs.
    for (const double tolerance : {0.03, 0.06, 0.09, 0.12, 0.12}) {
      reconnect_all(tets_over(5), {.tolerance = tolerance, .removes_fixed = true});
      smooth_nodes(domain_, mesh_, active_);
    }
    mend_angles();
  }

 private:
  // The most distorted first.
  [[nodiscard]] std::vector<int> tets_over(double limit) const {
    std::vector<float> distortions(mesh_.tets().size());
    parallel_for(count_of(distortions), light_work, [&](int tet) {
      if (mesh_.tets()[tet].region != 0) distortions[tet] = static_cast<float>(distortion_of(corners_of(tet)));
    });
    std::vector<int> tets;
    for (int tet = 0; tet < count_of(distortions); ++tet) {
      if (distortions[tet] > limit) tets.push_back(tet);
    }
    std::ranges::stable_sort(tets, std::greater{}, [&](int tet) { return distortions[tet]; });
    return tets;
  }

  [[nodiscard]] Corners corners_of(int tet) const { return mesh_.corners_of(mesh_.tets()[tet].corners); }
  [[nodiscard]] bool is_bad(int tet) const {
    return mesh_.tets()[tet].region != 0 && !has_good_angles(corners_of(tet));
  }

  [[nodiscard]] std::vector<int> bad_tets() const {
    std::vector<int> tets = tets_over(sound_distortion);
    std::erase_if(tets, [&](int tet) { return !is_bad(tet); });
    return tets;
  }

  void activate(std::span<const int> nodes) {
    active_.resize(mesh_.nodes.size());
    for (const int node : nodes) active_[node] = 1;
  }

  void reconnect_all(const std::vector<int>& tets, const ReconnectionRules& rules) {
    std::vector<Tet> corners;  // a number may pass to a new tetrahedron meanwhile
    corners.reserve(tets.size());
    for (const int tet : tets) corners.push_back(mesh_.tets()[tet].corners);
    for (int i = 0; i < count_of(tets); ++i) {
      const RegionTet& tet = mesh_.tets()[tets[i]];
      if (tet.region != 0 && tet.corners == corners[i]) activate(reconnect(domain_, mesh_, tets[i], rules));
    }
  }

  // Each round allows more.
  void mend_angles() {
    constexpr int rounds = 60;
    for (int round = 0; round < rounds; ++round) {
      const std::vector<int> bad = bad_tets();
      if (bad.empty()) return;
      const bool is_few = bad.size() < 200 + mesh_.tets().size() / 1000;
      reconnect_all(
          bad,
          {.tolerance = 0.02 + 0.015 * round, .removes_fixed = round >= 3, .smooths_to_try = is_few && round < 20});
      for (const int tet : bad_tets()) {
        const Tet corners = mesh_.tets()[tet].corners;
        for (const int node : corners) smooth_node(domain_, mesh_, node);
        for (const int node : corners) {
          if (round >= 5 && is_bad(tet)) release_node(mesh_, node, 0.003 * round);
        }
        for (const int node : corners) {
          if (round >= 10 && is_bad(tet)) widen_angles(mesh_, node, 0.01 * round);
        }
        if (round >= rounds - 10 && is_bad(tet)) peel(tet);
      }
    }
  }

  void peel(int tet) {
    const Tet corners = mesh_.tets()[tet].corners;
    const auto is_bare = [&](const auto& face) {
      return mesh_.star_of(std::array{corners[face[0]], corners[face[1]], corners[face[2]]}).size() == 1;
    };
    if (std::ranges::none_of(face_corners, is_bare)) return;
    mesh_.remove_tet(tet);
    for (const int node : corners) mesh_.nodes[node].freedom = Freedom::fixed;
  }

  const Domain& domain_;
  WorkingMesh& mesh_;
  std::vector<char> active_;  // per node: whether smoothing may still move it
};

}  // namespace

void improve(const Domain& domain, WorkingMesh& mesh) { Improvement(domain, mesh).run(); }

int remove_crumbs(WorkingMesh& mesh) {
  const std::vector<RegionTet>& tets = mesh.tets();
  DisjointSets pieces(tets.size());
  for (int node = 0; node < count_of(mesh.nodes); ++node) {
    const std::vector<int>& star = mesh.star_of(node);
    if (mesh.nodes[node].freedom == Freedom::free) {
      for (const int tet : star) pieces.join(star[0], tet);
    } else {
      mesh.for_each_face_at(node, [&](int i, int j) { pieces.join(star[i], star[j]); });
    }
  }
  std::vector<int> sizes(tets.size());
  for (int tet = 0; tet < count_of(tets); ++tet) sizes[pieces.root_of(tet)] += tets[tet].region != 0 ? 1 : 0;
  const int least = sizes.empty() ? 0 : std::min(20, std::ranges::max(sizes) / 10);
  for (int tet = 0; tet < count_of(tets); ++tet) {
    if (tets[tet].region != 0 && sizes[pieces.root_of(tet)] < least) mesh.remove_tet(tet);
  }
  return static_cast<int>(std::ranges::count_if(sizes, [&](int size) { return size >= std::max(least, 1); }));
}

}  // namespace tetfem::detail
