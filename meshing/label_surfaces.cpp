// Surface nets: a vertex in each cube of eight voxel centres that differ, and a quadrilateral between any two voxels
// that do. The vertices are then smoothed, each within its cube.

#include "meshing/label_surfaces.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "mesh/parallel.hpp"
#include "meshing/arithmetic.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

using Voxel = std::array<std::int64_t, 3>;

constexpr std::size_t most_voxel_faces = 4'000'000;

Voxel shifted(Voxel voxel, int axis, int by = 1) {
  voxel[axis] += by;
  return voxel;
}

class SurfaceNet {
 public:
  SurfaceNet(const LabelImage& image, std::vector<Shell> labels, double size)
      : image_(image), shell_of_label_(1 << 16, -1) {
    out_.shells = std::move(labels);
    for (int shell = 0; shell < count_of(out_.shells); ++shell) shell_of_label_[out_.shells[shell].region] = shell;
    for (int axis = 0; axis < 3; ++axis) {
      // The mesh cannot show what lies between voxels that are much finer than it.
      const double wanted = std::clamp(size / (5 * length_of(vec_of(image.steps[axis]))), 1.0, 1e9);
      shape_[axis] = (image.shape[axis] - 1) / static_cast<std::int64_t>(wanted) + 1;
      strides_[axis] = static_cast<double>(image.shape[axis]) / static_cast<double>(shape_[axis]);
      for (std::int64_t i = 0; i < shape_[axis]; ++i)
        sources_[axis].push_back(static_cast<std::int64_t>((static_cast<double>(i) + 0.5) * strides_[axis]));
    }
  }

  Shells run() && {
    for (std::int64_t k = -1; k < shape_[2]; ++k) {
      for (std::int64_t j = -1; j < shape_[1]; ++j) {
        for (std::int64_t i = -1; i < shape_[0]; ++i) add_faces({i, j, k});
      }
    }
    if (out_.triangles.empty())
      throw InputError("the labels are far too small for the mesh size; give a smaller mesh_size");
    link_vertices();
    smooth();
    for (int round = 0; round < 8; ++round) restore_volumes();
    for (Vec& vertex : out_.vertices) {
      const Vector at = array_of(vertex);
      vertex = vec_of(image_.origin);
      for (int axis = 0; axis < 3; ++axis)
        vertex = vertex + ((at[axis] + 0.5) * strides_[axis] - 0.5) * vec_of(image_.steps[axis]);
    }
    return std::move(out_);
  }

 private:
  // Beyond each side of the image is a negative label of its own, so that a body that is cut off there has a rim.
  [[nodiscard]] int label_of(const Voxel& voxel) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (voxel[axis] < 0 || voxel[axis] >= shape_[axis]) return -1 - axis;
    }
    const auto [i, j, k] = voxel;
    return image_.labels[(sources_[2][k] * image_.shape[1] + sources_[1][j]) * image_.shape[0] + sources_[0][i]];
  }

  // A cube goes by its lowest voxel.
  int vertex_of(const Voxel& cube) {
    const auto [i, j, k] = cube;
    const auto [entry, is_new] =
        vertices_.try_emplace((k * (shape_[1] + 2) + j) * (shape_[0] + 2) + i, count_of(cubes_));
    if (is_new) cubes_.push_back(cube);
    return entry->second;
  }

  void add_faces(const Voxel& voxel) {
    const int own = label_of(voxel);
    for (int axis = 0; axis < 3; ++axis) {
      const int other = label_of(shifted(voxel, axis));
      if (own == other || std::max(own, other) <= 0) continue;
      if (out_.triangles.size() > 2 * most_voxel_faces) {
        throw InputError(
            fmt::format("the labels' surfaces have over {} million voxel faces; remove noise from the "
                        "segmentation, or give a larger mesh_size",
                        most_voxel_faces / 1'000'000));
      }
      const int u = (axis + 1) % 3;
      const int v = (axis + 2) % 3;
      std::array quad{vertex_of(voxel), vertex_of(shifted(voxel, u, -1)),
                      vertex_of(shifted(shifted(voxel, u, -1), v, -1)), vertex_of(shifted(voxel, v, -1))};
      if (own < other) std::swap(quad[1], quad[3]);
      out_.triangles.push_back({quad[0], quad[1], quad[2]});
      out_.triangles.push_back({quad[0], quad[2], quad[3]});
      const std::array shells{shell_of_label_[std::max(own, other)],
                              shell_of_label_[std::max(std::min(own, other), 0)]};
      out_.shells_of_triangle.resize(out_.triangles.size(), shells);
      for (int side = 0; side < 4; ++side)
        sides_.push_back({std::min(quad[side], quad[(side + 1) % 4]), std::max(quad[side], quad[(side + 1) % 4])});
    }
  }

  // Whether three labels lie round the side between two neighbouring cubes.
  [[nodiscard]] bool is_junction(const NodePair& side) const {
    const Voxel voxel = std::max(cubes_[side[0]], cubes_[side[1]]);
    const int axis = cubes_[side[0]][0] != cubes_[side[1]][0] ? 0 : (cubes_[side[0]][1] != cubes_[side[1]][1] ? 1 : 2);
    const Voxel beside = shifted(voxel, (axis + 1) % 3);
    std::array labels{label_of(voxel), label_of(beside), label_of(shifted(voxel, (axis + 2) % 3)),
                      label_of(shifted(beside, (axis + 2) % 3))};
    std::ranges::sort(labels);
    return std::unique(labels.begin(), labels.end()) - labels.begin() >= 3;
  }

  // A vertex of a junction is smoothed along that alone, and one where junctions meet stays.
  void link_vertices() {
    make_rising(sides_);
    std::vector<int> junctions(cubes_.size());
    std::ranges::copy_if(sides_, std::back_inserter(out_.creases),
                         [&](const NodePair& side) { return is_junction(side); });
    for (const NodePair& side : out_.creases) {
      for (const int end : side) ++junctions[end];
    }
    std::vector<int> owners;
    std::vector<int> neighbours;
    for (const NodePair& side : sides_) {
      for (const int end : {0, 1}) {
        const int count = junctions[side[end]];
        if (count != 0 && (count != 2 || !is_junction(side))) continue;
        owners.push_back(side[end]);
        neighbours.push_back(side[1 - end]);
      }
    }
    links_ = group_by_key(owners, count_of(cubes_));
    for (int& item : links_.items) item = neighbours[item];
  }

  [[nodiscard]] Vec umbrella(const std::vector<Vec>& field, int vertex) const {
    Vec sum{};
    for (const int other : links_[vertex]) sum = sum + (field[other] - field[vertex]);
    return links_[vertex].empty() ? sum : (1.0 / count_of(links_[vertex])) * sum;
  }

  // Steps of the bi-Laplacian, which flatten terraces and do not shrink the body. Momentum makes them reach further.
  void smooth() {
    std::vector<Vec>& positions = out_.vertices;
    for (const auto [i, j, k] : cubes_) positions.push_back({i + 0.5, j + 0.5, k + 0.5});
    std::vector<Vec> bends(positions.size());
    std::vector<Vec> moves(positions.size());
    for (int step = 0; step < 80; ++step) {
      parallel_for(count_of(positions), light_work, [&](int vertex) { bends[vertex] = umbrella(positions, vertex); });
      parallel_for(count_of(positions), light_work, [&](int vertex) {
        Vector to = array_of(positions[vertex] + 0.85 * moves[vertex] - 0.4 * umbrella(bends, vertex));
        for (int axis = 0; axis < 3; ++axis) {
          const std::int64_t low = cubes_[vertex][axis];
          const double room = is_on_border(vertex, axis) ? 0 : 0.49;
          to[axis] = std::clamp(to[axis], low + 0.5 - room, low + 0.5 + room);
        }
        moves[vertex] = vec_of(to) - positions[vertex];
        positions[vertex] = vec_of(to);
      });
    }
  }

  [[nodiscard]] bool is_on_border(int vertex, int axis) const {
    return cubes_[vertex][axis] < 0 || cubes_[vertex][axis] + 1 == shape_[axis];
  }

  // Moves each label's surface along its normals, part of the way to the volume of its voxels.
  void restore_volumes() {
    const auto area_of_triangle = [&](const Triangle& at) {
      return area_vector({out_.vertices[at[0]], out_.vertices[at[1]], out_.vertices[at[2]]});
    };
    const auto& [i, j, k] = image_.steps;
    const double voxel =
        std::abs(dot(vec_of(i), cross(vec_of(j), vec_of(k)))) * strides_[0] * strides_[1] * strides_[2];
    std::vector<Shell> now(out_.shells.size());
    for (std::size_t index = 0; index < out_.triangles.size(); ++index) {
      const Vec area = area_of_triangle(out_.triangles[index]);
      for (const int side : {0, 1}) {
        const int shell = out_.shells_of_triangle[index][side];
        if (shell < 0) continue;
        now[shell].volume += (1 - 2 * side) * dot(area, out_.vertices[out_.triangles[index][0]]) / 3;
        now[shell].area += std::sqrt(square_of(area));
      }
    }
    const auto offset_of = [&](int shell) {
      if (shell < 0 || now[shell].area == 0) return 0.0;
      return std::clamp(0.6 * (out_.shells[shell].volume / voxel - now[shell].volume) / now[shell].area, -0.06, 0.06);
    };
    std::vector<Vec> moves(cubes_.size());
    std::vector<double> weights(cubes_.size(), 1e-9);
    for (std::size_t index = 0; index < out_.triangles.size(); ++index) {
      const Vec area = area_of_triangle(out_.triangles[index]);
      const auto [behind, ahead] = out_.shells_of_triangle[index];
      for (const int vertex : out_.triangles[index]) {
        moves[vertex] = moves[vertex] + (offset_of(behind) - offset_of(ahead)) * area;
        weights[vertex] += std::sqrt(square_of(area));
      }
    }
    for (int vertex = 0; vertex < count_of(moves); ++vertex) {
      Vector move = array_of((1 / weights[vertex]) * moves[vertex]);
      for (int axis = 0; axis < 3; ++axis) move[axis] *= is_on_border(vertex, axis) ? 0 : 1;
      out_.vertices[vertex] = out_.vertices[vertex] + vec_of(move);
    }
  }

  const LabelImage& image_;
  std::vector<int> shell_of_label_;
  Voxel shape_{};  // of the voxels that are looked at
  Vector strides_{};
  std::array<std::vector<std::int64_t>, 3> sources_;  // their places in the image
  std::unordered_map<std::int64_t, int> vertices_;
  std::vector<Voxel> cubes_;  // per vertex
  std::vector<NodePair> sides_;
  Csr links_;
  Shells out_;
};

}  // namespace

Shells shells_of(const LabelImage& image, std::vector<Shell> labels, double size) {
  return SurfaceNet(image, std::move(labels), size).run();
}

}  // namespace tetfem::detail
