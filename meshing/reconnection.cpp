#include "meshing/reconnection.hpp"

#include "meshing/distortion.hpp"
#include "meshing/smoothing.hpp"

namespace tetfem::detail {
namespace {

constexpr double longest_new_edge = 1.8;

struct Cavity {
  std::vector<int> simplex;
  std::vector<int> star;
  std::vector<int> link;  // the star's other nodes, rising
  std::vector<InterfaceFace> interfaces;
  double energy = 0;
  std::optional<double> gap{};  // of its interfaces from the surface, once that has been needed
};

struct Operation {
  int cavity;
  int apex;            // -1 for a new node
  WorkingNode middle;  // that new node
  double gain;         // in energy
};

class Reconnection {
 public:
  Reconnection(const Domain& domain, WorkingMesh& mesh, const ReconnectionRules& rules)
      : domain_(domain), mesh_(mesh), rules_(rules) {}

  std::vector<int> at(const Tet& tet) && {
    cavities_.reserve(14);
    for (int edge = 0; edge < 6; ++edge) consider({tet[edge_end(edge, 0)], tet[edge_end(edge, 1)]});
    for (const auto [i, j, k] : face_corners) consider({tet[i], tet[j], tet[k]});
    for (const int node : tet) {
      if (rules_.removes_fixed || mesh_.nodes[node].freedom != Freedom::fixed) consider({node});
    }
    std::ranges::stable_sort(operations_, std::greater{}, &Operation::gain);
    int trials = 0;
    for (const Operation& operation : operations_) {
      Cavity& cavity = cavities_[operation.cavity];
      const int apex = operation.apex < 0 ? mesh_.add_node(operation.middle) : operation.apex;
      const bool is_allowed = keeps_topology(cavity, apex) && keeps_shape(cavity, apex);
      if (is_allowed && apply(operation, apex)) return nodes_of_cavity(cavity, apex);
      if (operation.apex < 0) mesh_.nodes.pop_back();
      if (is_allowed && ++trials == 8) break;
    }
    return {};
  }

 private:
  // Calls `visit` with each tetrahedron or face of the cone that replaces this one, until that returns false.
  template <class Simplex, class Visit>
  static bool for_each_in_cone(const Cavity& cavity, const Simplex& old, int apex, Visit visit) {
    if (has_node(old, apex)) return true;
    return std::ranges::all_of(cavity.simplex, [&](int gone) {
      Simplex made = old;
      *std::ranges::find(made, gone) = apex;
      return visit(made);
    });
  }

  void consider(std::vector<int> simplex) {
    Cavity& cavity = cavities_.emplace_back(Cavity{std::move(simplex), {}, {}, {}});
    cavity.star = mesh_.star_of(cavity.simplex);
    if (std::ranges::none_of(cavity.simplex, [&](int node) { return mesh_.nodes[node].freedom == Freedom::free; }))
      cavity.interfaces = mesh_.interfaces_at(cavity.simplex, cavity.star);
    if (cavity.simplex.size() == 3 && !cavity.interfaces.empty()) return;
    if (cavity.simplex.size() == 2 && cavity.interfaces.size() > 2) return;  // three regions meet there
    cavity.energy = energy_of_tets(mesh_, cavity.star);
    for (const int tet : cavity.star) {
      for (const int node : mesh_.tets()[tet].corners) {
        if (!has_node(cavity.simplex, node) && !has_node(cavity.link, node)) cavity.link.push_back(node);
      }
    }
    for (const int apex : cavity.link) {
      const auto has_apex = [&](const InterfaceFace& face) { return has_node(face.corners, apex); };
      if (cavity.interfaces.empty() || std::ranges::any_of(cavity.interfaces, has_apex))
        weigh(cavity, apex, mesh_.nodes[apex]);
    }
    if (cavity.simplex.size() != 2 || !rules_.smooths_to_try) return;
    if (const auto middle = middle_of_edge(cavity)) weigh(cavity, -1, *middle);
  }

  [[nodiscard]] std::optional<WorkingNode> middle_of_edge(const Cavity& cavity) const {
    const auto [a, b] = std::minmax(cavity.simplex[0], cavity.simplex[1]);
    const Vec middle = midpoint_of(mesh_.nodes[a].position, mesh_.nodes[b].position);
    if (cavity.interfaces.empty()) return WorkingNode{middle};
    if (const auto found = mesh_.crease_middles.find({a, b}); found != mesh_.crease_middles.end())
      return WorkingNode{found->second, {}, Freedom::fixed};
    const auto foot = domain_.surface().nearest(middle, 0.3);
    if (!foot) return std::nullopt;
    return WorkingNode{foot->point, domain_.normal_of(foot->facet), Freedom::on_surface};
  }

  void weigh(const Cavity& cavity, int apex, const WorkingNode& node) {
    const double limit = cavity.energy * (rules_.smooths_to_try ? 1e3 : 0.98);
    double energy = 0;
    const auto add = [&](const Tet& made) {
      Corners x;
      for (int i = 0; i < 4; ++i) {
        x[i] = made[i] == apex ? node.position : mesh_.nodes[made[i]].position;
        if (square_of(x[i] - node.position) > longest_new_edge * longest_new_edge && apex >= 0 &&
            !is_edge_in(cavity, apex, made[i]))
          return false;
      }
      const double distortion = distortion_of(x);
      return distortion < ShapeSums::flat && (energy += energy_of(distortion)) < limit;
    };
    if (std::ranges::all_of(cavity.star,
                            [&](int tet) { return for_each_in_cone(cavity, mesh_.tets()[tet].corners, apex, add); }))
      operations_.push_back({count_of(cavities_) - 1, apex, node, cavity.energy - energy});
  }

  [[nodiscard]] bool is_edge_in(const Cavity& cavity, int a, int b) const {
    return std::ranges::any_of(cavity.star, [&](int tet) {
      return has_node(mesh_.tets()[tet].corners, a) && has_node(mesh_.tets()[tet].corners, b);
    });
  }

  // A new edge must be new to the whole mesh, and one that comes to the surface must not be on it already.
  [[nodiscard]] bool keeps_topology(const Cavity& cavity, int apex) const {
    return std::ranges::all_of(cavity.link, [&](int node) {
      if (node == apex) return true;
      const std::array edge{apex, node};
      if (!is_edge_in(cavity, apex, node)) return mesh_.star_of(edge).empty();
      bool joins_surface = false;
      for (const InterfaceFace& face : cavity.interfaces) {
        if (has_node(face.corners, node) && has_node(face.corners, apex)) return true;
        joins_surface |= has_node(face.corners, node);
      }
      return !joins_surface || mesh_.interfaces_at(edge).empty();
    });
  }

  [[nodiscard]] double gap_of(const Triangle& face) const {
    const Facet facet = mesh_.facet_of(face);
    double gap = 0;
    for (const Triple& weights :
         {Triple{0, 0.5, 0}, Triple{0, 0, 0.5}, Triple{0, 0.5, 0.5}, Triple{0, 1.0 / 3, 1.0 / 3}})
      gap = std::max(gap, domain_.distance_to_surface(facet.at(weights), 1));
    return gap;
  }

  [[nodiscard]] bool keeps_shape(Cavity& cavity, int apex) const {
    if (!cavity.gap) {
      cavity.gap = 0;
      for (const InterfaceFace& face : cavity.interfaces) cavity.gap = std::max(*cavity.gap, gap_of(face.corners));
    }
    const double allowed = *cavity.gap + rules_.tolerance;
    // The mesh must not draw back from a thin rim either, though its faces would stay near the surface.
    const Vec gone =
        midpoint_of(mesh_.nodes[cavity.simplex.front()].position, mesh_.nodes[cavity.simplex.back()].position);
    double retreat = cavity.interfaces.empty() ? 0 : endless;
    const bool stays_near = std::ranges::all_of(cavity.interfaces, [&](const InterfaceFace& face) {
      const Vec before = area_vector(mesh_.facet_of(face.corners));
      return for_each_in_cone(cavity, face.corners, apex, [&](const Triangle& made) {
        const Facet facet = mesh_.facet_of(made);
        retreat = std::min(retreat, distance_between(facet.at(facet.nearest_to(gone)), gone));
        return dot(area_vector(facet), before) > 0 && gap_of(made) < allowed;
      });
    });
    return stays_near && retreat < 0.1 + allowed;
  }

  static std::vector<int> nodes_of_cavity(const Cavity& cavity, int apex) {
    std::vector<int> nodes = cavity.simplex;
    nodes.insert(nodes.end(), cavity.link.begin(), cavity.link.end());
    if (!has_node(nodes, apex)) nodes.push_back(apex);
    return nodes;
  }

  [[nodiscard]] double energy_around(std::span<const int> nodes) const {
    std::vector<int> tets;
    for (const int node : nodes) tets.insert(tets.end(), mesh_.star_of(node).begin(), mesh_.star_of(node).end());
    make_rising(tets);
    return energy_of_tets(mesh_, tets);
  }

  // Returns false, with the mesh as it was, if that did not pay.
  bool apply(const Operation& operation, int apex) {
    Cavity& cavity = cavities_[operation.cavity];
    const bool is_trial = operation.gain < 0.02 * cavity.energy;
    const std::vector<int> nodes = nodes_of_cavity(cavity, apex);
    const double before = is_trial ? energy_around(nodes) : 0;
    std::vector<RegionTet> old;
    for (const int tet : cavity.star) {
      old.push_back(mesh_.tets()[tet]);
      mesh_.remove_tet(tet);
    }
    std::vector<int> made;
    for (const RegionTet& tet : old) {
      for_each_in_cone(cavity, tet.corners, apex, [&](const Tet& corners) {
        made.push_back(mesh_.add_tet({corners, tet.region}));
        return true;
      });
    }
    if (!is_trial || pays_when_smoothed(nodes, before - 0.05 * cavity.energy)) {
      if (operation.apex < 0 && operation.middle.freedom == Freedom::fixed)
        mesh_.split_crease({cavity.simplex[0], cavity.simplex[1]}, apex);
      return true;
    }
    // In the reverse order, each tetrahedron gets its number back.
    std::for_each(made.rbegin(), made.rend(), [&](int tet) { mesh_.remove_tet(tet); });
    std::for_each(old.rbegin(), old.rend(), [&](const RegionTet& tet) { mesh_.add_tet(tet); });
    return false;
  }

  bool pays_when_smoothed(const std::vector<int>& nodes, double goal) {
    std::vector<WorkingNode> saved;
    saved.reserve(nodes.size());
    for (const int node : nodes) saved.push_back(mesh_.nodes[node]);
    for (int sweep = 0; sweep < 3; ++sweep)
      std::for_each(nodes.rbegin(), nodes.rend(), [&](int node) { smooth_node(domain_, mesh_, node); });
    if (energy_around(nodes) < goal) return true;
    for (std::size_t i = 0; i < nodes.size(); ++i) mesh_.nodes[nodes[i]] = saved[i];
    return false;
  }

  const Domain& domain_;
  WorkingMesh& mesh_;
  const ReconnectionRules& rules_;
  std::vector<Cavity> cavities_;
  std::vector<Operation> operations_;
};

}  // namespace

std::vector<int> reconnect(const Domain& domain, WorkingMesh& mesh, int tet, const ReconnectionRules& rules) {
  return Reconnection(domain, mesh, rules).at(Tet(mesh.tets()[tet].corners));
}

}  // namespace tetfem::detail
