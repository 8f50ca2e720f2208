#include "meshing/conforming.hpp"

#include <utility>

#include "mesh/disjoint_sets.hpp"
#include "mesh/parallel.hpp"
#include "meshing/delaunay.hpp"
#include "meshing/distortion.hpp"

namespace tetfem::detail {
namespace {

constexpr double longest_solid_edge = 3;  // a longer one spans empty space
constexpr double least_sample_gap = 0.25;

class Conforming {
 public:
  Conforming(const Domain& domain, Samples samples)
      : domain_(domain), delaunay_(std::ranges::max(array_of(domain.extent())) + 2 * outside_distance) {
    mesh_.crease_middles = std::move(samples.crease_middles);
    for (const Vec& point : samples.on_creases) add_on_surface({point, {}, {}}, Freedom::fixed);
    for (const SurfacePoint& point : samples.on_surface) add_on_surface(point, Freedom::on_surface);
    for (const Vec& point : samples.off_surface) mesh_.add_node({point});
    points_.resize(mesh_.nodes.size());
    regions_.insert(regions_.end(), samples.regions.begin(), samples.regions.end());
  }

  WorkingMesh run() && {
    std::vector<Tet> tets;
    for (int round = 0, inserted = 0; inserted < count_of(mesh_.nodes); ++round) {
      std::vector<Vec> fresh;
      for (int node = inserted; node < count_of(mesh_.nodes); ++node)
        fresh.push_back(mesh_.nodes[node].position + outside_distance * Vec{1, 1, 1});
      delaunay_.insert(fresh);
      tets = delaunay_.tets();
      const int first_fresh = std::exchange(inserted, count_of(mesh_.nodes));
      if (round < 8) {
        split_missing_creases(tets);
        split_crossing_edges(tets, first_fresh);
      }
    }
    std::vector<int> regions(tets.size());
    parallel_for(count_of(tets), 1024, [&](int tet) { regions[tet] = region_of(tets[tet]); });
    for (int tet = 0; tet < count_of(tets); ++tet) {
      if (regions[tet] != 0) mesh_.add_tet({tets[tet], regions[tet]});
    }
    for (int node = 0, count = count_of(mesh_.nodes); node < count; ++node) {
      if (regions_[node] < 0) part_at_pinch(node);
    }
    settle_freedoms();
    return std::move(mesh_);
  }

 private:
  void add_on_surface(const SurfacePoint& point, Freedom freedom) {
    grid_.add(point.position, mesh_.add_node({point.position, point.normal, freedom}));
    if (freedom == Freedom::fixed) sides_[count_of(points_)] = convex_sides_at(domain_, point.position);
    points_.push_back(point);
    regions_.push_back(-1);
  }

  [[nodiscard]] std::optional<SurfacePoint> crossing_of(const NodePair& edge) const {
    const Vec from = mesh_.nodes[edge[0]].position;
    const Vec step = mesh_.nodes[edge[1]].position - from;
    const double length = std::sqrt(square_of(step));
    std::optional<SurfacePoint> crossing;
    if (length > longest_solid_edge) return crossing;
    domain_.surface().for_each_crossing(from, step, 1 - 2e-3, [&](int facet, double t) {
      if (crossing || t < 2e-3 || std::abs(dot(step, domain_.normal_of(facet))) < 1e-3) return;
      crossing = domain_.surface_point(from + t * step, facet);
      if (crossing && (is_crowded(*crossing, gap_for(edge, *crossing)) || is_chord(edge, *crossing))) crossing.reset();
    });
    return crossing;
  }

  [[nodiscard]] bool is_beside(int node, const SurfacePoint& point) const {
    return mesh_.nodes[node].freedom == Freedom::fixed ? !faces(node, point) : point.is_on_sheet_of(points_[node]);
  }

  // Of the sheet that it crosses.
  [[nodiscard]] bool is_chord(const NodePair& edge, const SurfacePoint& crossing) const {
    const auto is_on_sheet = [&](int node) { return is_beside(node, crossing); };
    const Vec middle = midpoint_of(mesh_.nodes[edge[0]].position, mesh_.nodes[edge[1]].position);
    return std::ranges::all_of(edge, is_on_sheet) && domain_.distance_to_surface(middle, 0.2) < 0.2;
  }

  // An edge that ends on the far side of a slit must go, even if that takes a node very near another.
  [[nodiscard]] double gap_for(const NodePair& edge, const SurfacePoint& crossing) const {
    const auto is_opposite = [&](int node) {
      return (points_[node].regions == crossing.regions && dot(points_[node].normal, crossing.normal) < -0.7) ||
             faces(node, crossing);
    };
    return std::ranges::any_of(edge, is_opposite) ? 0.05 : least_sample_gap;
  }

  [[nodiscard]] bool is_crowded(const SurfacePoint& point, double gap) const {
    return grid_.any_near(point.position, gap, [&](int node) {
      const bool is_rival = is_beside(node, point);
      return distance_between(mesh_.nodes[node].position, point.position) < (is_rival ? gap : 1e-2);
    });
  }

  void split_missing_creases(const std::vector<Tet>& tets) {
    std::map<NodePair, Vec> missing = mesh_.crease_middles;
    for (const Tet& tet : tets) {
      for (int edge = 0; edge < 6; ++edge) {
        const NodePair ends = ends_of(tet, edge);
        if (mesh_.nodes[ends[1]].freedom == Freedom::fixed) missing.erase(ends);
      }
    }
    for (const auto& [ends, middle] : missing) {
      if (is_crowded({middle, {}, {}}, least_sample_gap)) continue;
      add_on_surface({middle, {}, {}}, Freedom::fixed);
      mesh_.split_crease(ends, count_of(mesh_.nodes) - 1);
    }
  }

  // Each new edge has a fresh node.
  void split_crossing_edges(const std::vector<Tet>& tets, int first_fresh) {
    std::vector<NodePair> edges;
    for (const Tet& tet : tets) {
      for (int edge = 0; edge < 6; ++edge) {
        const auto [a, b] = ends_of(tet, edge);
        if (b >= first_fresh && (regions_[a] < 0 || regions_[a] != regions_[b])) edges.push_back({a, b});
      }
    }
    make_rising(edges);
    std::vector<std::optional<SurfacePoint>> crossings(edges.size());
    parallel_for(count_of(edges), 1024, [&](int edge) { crossings[edge] = crossing_of(edges[edge]); });
    for (int edge = 0; edge < count_of(edges); ++edge) {
      const auto& crossing = crossings[edge];
      if (crossing && !is_crowded(*crossing, gap_for(edges[edge], *crossing)))
        add_on_surface(*crossing, Freedom::on_surface);
    }
  }

  [[nodiscard]] std::span<const SurfacePoint> sides_of(int node) const {
    if (mesh_.nodes[node].freedom == Freedom::fixed) return sides_.at(node);
    return {&points_[node], regions_[node] < 0 ? 1U : 0U};
  }
  [[nodiscard]] bool faces(int node, const SurfacePoint& other) const {
    return face_each_other(sides_of(node), {&other, 1});
  }
  // An element with such an edge would glue the sides of a slit together.
  [[nodiscard]] bool spans_gap(const NodePair& edge) const {
    return face_each_other(sides_of(edge[0]), sides_of(edge[1])) &&
           domain_.region_at(midpoint_of(mesh_.nodes[edge[0]].position, mesh_.nodes[edge[1]].position)) == 0;
  }

  [[nodiscard]] int region_of(const Tet& tet) const {
    const std::array<Vec, 4> x = mesh_.corners_of(tet);
    for (int edge = 0; edge < 6; ++edge) {
      if (distance_between(x[edge_end(edge, 0)], x[edge_end(edge, 1)]) > longest_solid_edge ||
          spans_gap(ends_of(tet, edge)))
        return 0;
    }
    const int highest = std::max({regions_[tet[0]], regions_[tet[1]], regions_[tet[2]], regions_[tet[3]]});
    if (highest >= 0 &&
        std::ranges::all_of(tet, [&](int node) { return regions_[node] < 0 || regions_[node] == highest; }))
      return highest;
    const Vec centre = midpoint_of(midpoint_of(x[0], x[1]), midpoint_of(x[2], x[3]));
    if (volume_of(x) > 1e-4) return domain_.region_at(centre);
    // A flat one that lies in the surface goes to the lower region, which is the outside if that is there.
    const auto foot = domain_.surface().nearest(centre, 1e-3);
    const auto point = foot ? domain_.surface_point(foot->point, foot->facet) : std::nullopt;
    return point ? point->regions[0] : domain_.region_at(centre);
  }

  // Pieces that meet only at this node get one each: a joint with no area is no part of any solid.
  void part_at_pinch(int node) {
    const std::vector<int> star = mesh_.star_of(node);
    DisjointSets pieces(star.size());
    mesh_.for_each_face_at(node, [&](int i, int j) { pieces.join(i, j); });
    std::map<int, int> copies;
    for (int i = 0; i < count_of(star); ++i) {
      const int piece = pieces.root_of(i);
      if (piece == 0) continue;
      if (!copies.contains(piece)) {
        copies[piece] = mesh_.add_node(WorkingNode(mesh_.nodes[node]));
        regions_.push_back(-1);
      }
      RegionTet tet = mesh_.tets()[star[i]];
      std::ranges::replace(tet.corners, node, copies[piece]);
      mesh_.remove_tet(star[i]);
      mesh_.add_tet(tet);
    }
  }

  // Where a feature is too thin, a sample may have been buried, or a node of the lattice laid bare.
  // A node at which three regions meet stays there.
  void settle_freedoms() {
    std::vector<char> is_near_surface(mesh_.nodes.size());
    for (const auto& [corners, region] : mesh_.tets()) {
      if (std::ranges::all_of(corners, [&, own = region](int node) { return regions_[node] == own; })) continue;
      for (const int node : corners) is_near_surface[node] = 1;
    }
    parallel_for(count_of(mesh_.nodes), 1024, [&](int node) {
      if (is_near_surface[node] == 0) return;
      Freedom& freedom = mesh_.nodes[node].freedom;
      const std::vector<InterfaceFace> faces = mesh_.interfaces_at(std::array{node});
      if (faces.empty()) {
        freedom = Freedom::free;
      } else if (freedom == Freedom::free ||
                 std::ranges::count(faces, faces[0].regions, &InterfaceFace::regions) < std::ssize(faces)) {
        freedom = Freedom::fixed;
      }
    });
  }

  const Domain& domain_;
  Delaunay delaunay_;
  WorkingMesh mesh_;
  std::vector<SurfacePoint> points_;                // per node; it means nothing for those of the lattice
  std::map<int, std::vector<SurfacePoint>> sides_;  // of the nodes on creases
  std::vector<int> regions_;                        // per node; -1 on the surface
  PointGrid grid_{2};                               // of the nodes on the surface
};

}  // namespace

WorkingMesh conforming_mesh(const Domain& domain, Samples samples) {
  return Conforming(domain, std::move(samples)).run();
}

}  // namespace tetfem::detail
