#include "meshing/surface_repair.hpp"

#include <fmt/core.h>

#include <map>
#include <random>

#include "mesh/disjoint_sets.hpp"
#include "mesh/geometry.hpp"
#include "meshing/point_grid.hpp"
#include "solver/common/setting.hpp"
#include "solver/common/text.hpp"

namespace tetfem::detail {
namespace {

// Shares of a patch's area.
constexpr double most_filled = 0.1;
constexpr double quietly_filled = 0.01;
constexpr double most_debris = 0.01;

using Patch = std::vector<Triangle>;

class SurfaceRepair {
 public:
  explicit SurfaceRepair(const TriangleMesh& surface) {
    if (surface.triangles.empty()) throw InputError("the surface has no triangles");
    Setting("mesh").require_sound(surface, "a surface");
    weld(surface);
  }

  RepairedSurface run() && {
    const std::vector<Triangle> once = drop_repeats();
    // Where bodies share a wall, dropping one of its two copies leaves them open. Dropping both joins them.
    const double leak = close(triangles_);
    if (leak > 0 && (once.size() == triangles_.size() || close(once) > 0)) {
      throw InputError(fmt::format(
          "the surface is open, so it has no inside: {:.0f}% of the lines through its open part cross it an odd number "
          "of times. Holes of up to {:.0f}% of its area are filled. Close it, or give a sheet a thickness",
          100 * leak, 100 * most_filled));
    }
    if (out_.shells.empty()) throw InputError("the surface is not closed, and encloses no volume");
    tell_of_repairs();
    out_.has_turned = turned_ > 0;
    return std::move(out_);
  }

 private:
  void weld(const TriangleMesh& surface) {
    Box box = empty_box;
    for (const Triangle& triangle : surface.triangles) {
      for (const int vertex : triangle) extend(box, {surface.vertices[vertex], surface.vertices[vertex]});
    }
    const double size = diagonal_of(box);
    if (!(size > 1e-12 && size < 1e12) || size < 1e-9 * length_of(vec_of(box.low)))
      throw InputError(fmt::format("a surface of {:g} m across is too small or too large to work with", size));
    const double tolerance = 1e-6 * size;
    PointGrid grid(64 * tolerance);
    std::vector<int> welded(surface.vertices.size(), -1);
    for (Triangle triangle : surface.triangles) {
      for (int& vertex : triangle) {
        int& own = welded[vertex];
        const Vec point = vec_of(surface.vertices[vertex]);
        const auto is_same = [&](int other) { return distance_between(out_.vertices[own = other], point) < tolerance; };
        if (own < 0 && !grid.any_near(point - vec_of(box.low), tolerance, is_same)) {
          grid.add(point - vec_of(box.low), own = count_of(out_.vertices));
          out_.vertices.push_back(point);
        }
        vertex = own;
      }
      const auto [a, b, c] = triangle;
      if (a != b && b != c && c != a) triangles_.push_back(triangle);
    }
  }

  // Returns the triangles that had no repeat.
  std::vector<Triangle> drop_repeats() {
    std::ranges::stable_sort(triangles_, {}, sorted_corners);
    std::vector<Triangle> kept;
    std::vector<Triangle> once;
    for (std::size_t first = 0, end = 0; first < triangles_.size(); first = end) {
      while (end < triangles_.size() && sorted_corners(triangles_[end]) == sorted_corners(triangles_[first])) ++end;
      kept.push_back(triangles_[first]);
      if (end == first + 1) once.push_back(triangles_[first]);
    }
    repeats_ = count_of(triangles_) - count_of(kept);
    triangles_ = std::move(kept);
    return once;
  }

  [[nodiscard]] double area_of_patch(const Patch& patch) const {
    double area = 0;
    for (const Triangle& triangle : patch) area += length_of(area_vector(out_.facet_of(triangle)));
    return area;
  }

  // Patches hang together by edges that have just two triangles.
  std::vector<Patch> oriented_patches(const std::vector<Triangle>& triangles) {
    DisjointSets sides(2 * triangles.size());  // 2 i is the front of triangle i, and 2 i + 1 its back
    for_each_edge(triangles, [&](std::span<const EdgeUse> uses) {
      if (uses.size() != 2) return;
      const int twist = uses[0].is_forward == uses[1].is_forward ? 1 : 0;
      for (const int side : {0, 1}) sides.join(2 * uses[0].triangle + side, 2 * uses[1].triangle + (side ^ twist));
    });
    std::vector<double> areas(2 * triangles.size());
    for (int i = 0; i < count_of(triangles); ++i)
      areas[sides.root_of(2 * i)] += length_of(area_vector(out_.facet_of(triangles[i])));
    std::map<int, Patch> patches;
    for (int i = 0; i < count_of(triangles); ++i) {
      const int front = sides.root_of(2 * i);
      const int back = sides.root_of(2 * i + 1);
      Triangle& triangle = patches[std::min(front, back)].emplace_back(triangles[i]);
      if (std::pair(areas[front], front) >= std::pair(areas[back], back)) continue;
      std::swap(triangle[0], triangle[1]);
      ++turned_;
    }
    std::vector<Patch> list;
    list.reserve(patches.size());
    for (auto& entry : patches) list.push_back(std::move(entry.second));
    return list;
  }

  // A fan for each hole, about its middle.
  std::vector<Patch> covers_of(const Patch& patch) {
    std::multimap<int, int> rim;
    for_each_edge(patch, [&](std::span<const EdgeUse> uses) {
      if (uses.size() % 2 == 1) rim.emplace(uses[0].ends[uses[0].is_forward], uses[0].ends[!uses[0].is_forward]);
    });
    std::vector<Patch> covers;
    while (!rim.empty()) {
      Patch& cover = covers.emplace_back();
      Vec sum{};
      for (auto edge = rim.begin(); edge != rim.end(); edge = rim.find(cover.back()[1])) {
        cover.push_back({edge->first, edge->second, count_of(out_.vertices)});
        sum = sum + out_.vertices[edge->first];
        rim.erase(edge);
        if (cover.back()[1] == cover.front()[0]) break;
      }
      out_.vertices.push_back((1.0 / count_of(cover)) * sum);
    }
    return covers;
  }

  // Of lines through random points of the triangles, the share that cross them an odd number of times.
  [[nodiscard]] double leak_of(const Patch& patch) const {
    constexpr int lines = 400;
    std::vector<Facet> facets;
    for (const Triangle& triangle : patch) facets.push_back(out_.facet_of(triangle));
    const TriangleTree tree(std::move(facets));
    std::mt19937 random(1);
    const auto around_zero = [&] { return static_cast<double>(random()) / 0x1p32 - 0.5; };
    const double area_per_line = area_of_patch(patch) / lines;
    double due = 0.5;
    int odd = 0;
    for (const Facet& facet : tree.facets()) {
      due += length_of(area_vector(facet)) / area_per_line;
      while (due >= 1) {
        due -= 1;
        const Vec step{around_zero(), around_zero(), around_zero()};
        const Vec from = facet.at({0, 0.31, 0.37}) + (1e-3 * std::sqrt(area_per_line)) * step;
        int crossings = 0;
        for (const Vec& way : {step, -step})
          tree.for_each_crossing(from, way, endless, [&](int, double) { ++crossings; });
        odd += crossings % 2;
      }
    }
    return static_cast<double>(odd) / lines;
  }

  // Makes the shells. Returns the leak if they are not closed, and otherwise 0.
  double close(const std::vector<Triangle>& triangles) {
    out_.shells.clear();
    turned_ = holes_ = debris_ = 0;
    filled_share_ = 0;
    std::vector<Patch> patches = oriented_patches(triangles);
    std::vector<std::vector<Patch>> covers;
    // Patches with cracks between them, such as a CAD model's faces, may be closed as a whole.
    Patch pool;
    for (const Patch& patch : patches) {
      if (!covers.emplace_back(covers_of(patch)).empty()) pool.insert(pool.end(), patch.begin(), patch.end());
    }
    const auto open_patches = std::ranges::count_if(covers, [](const auto& some) { return !some.empty(); });
    const bool is_tight = open_patches > 1 && area_of_patch(pool) > 0 && leak_of(pool) == 0;
    if (!is_tight) pool.clear();
    for (int i = 0; i < count_of(patches); ++i) {
      if (covers[i].empty() || (!is_tight && fill(patches[i], covers[i]))) {
        out_.shells.push_back(std::move(patches[i]));
      } else if (!is_tight) {
        pool.insert(pool.end(), patches[i].begin(), patches[i].end());
      }
    }
    if (area_of_patch(pool) <= most_debris * area_of_patch(triangles) && !is_tight) {
      debris_ = count_of(pool);
      return 0;
    }
    if (const double leak = leak_of(pool); leak > 2 * quietly_filled) return leak;
    out_.shells.push_back(std::move(pool));
    return 0;
  }

  bool fill(Patch& patch, const std::vector<Patch>& covers) {
    double area = 0;
    for (const Patch& cover : covers) area += area_of_patch(cover);
    const double share = area / area_of_patch(patch);
    if (!(share <= most_filled)) return false;
    for (const Patch& cover : covers) patch.insert(patch.end(), cover.begin(), cover.end());
    holes_ += count_of(covers);
    filled_share_ = std::max(filled_share_, share);
    return true;
  }

  void tell_of_repairs() {
    const auto note = [&](int count, const char* what, const char* done) {
      if (count > 0) out_.notes.push_back(fmt::format("{}: {}", done, counted(count, what)));
    };
    note(repeats_, "triangle", "listed again, and left out");
    note(turned_, "triangle", "facing the wrong way, and turned round");
    note(debris_, "triangle", "loose, and left out");
    note(holes_, "hole", "filled");
    if (filled_share_ <= quietly_filled) return;
    out_.warnings.push_back(fmt::format(
        "the surface is not closed: holes of {:.1f}% of its area were covered, and what lies behind them is now solid",
        100 * filled_share_));
  }

  RepairedSurface out_;
  std::vector<Triangle> triangles_;
  int repeats_ = 0;
  int turned_ = 0;
  int holes_ = 0;
  int debris_ = 0;
  double filled_share_ = 0;
};

}  // namespace

RepairedSurface repair_surface(const TriangleMesh& surface) { return SurfaceRepair(surface).run(); }

}  // namespace tetfem::detail
