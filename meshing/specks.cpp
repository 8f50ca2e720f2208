#include "meshing/specks.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "mesh/disjoint_sets.hpp"
#include "solver/common/text.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr std::size_t most_runs = 50'000'000;
// Of the voxels in the label's largest piece.
constexpr double small_share = 0.1;
constexpr double island_share = 0.01;

// Voxels of one label in a row.
struct Run {
  std::int64_t first;
  std::int32_t length;
  std::uint16_t label;
};

struct LabelPiece {
  int first_run;
  std::int64_t voxels = 0;
  Vec moment{};  // the sum of its voxels' indices
  bool touches_solid = false;
  bool is_speck = false;
};

// The connected components of an image. Voxels are joined only across their faces, since a mesh parts them at an edge.
class LabelPieces {
 public:
  explicit LabelPieces(const LabelImage& image) : image_(image) {
    find_runs();
    DisjointSets joined(runs.size());
    for_each_contact([&](int a, int b, std::int64_t /*faces*/) {
      if (runs[a].label == runs[b].label) joined.join(a, b);
    });
    piece_of_run = std::move(joined).roots();
    const auto [nx, ny, nz] = image.shape;
    for (int run = 0; run < count_of(runs); ++run) {
      const int root = piece_of_run[run];
      if (root == run) pieces.push_back({run});
      piece_of_run[run] = root == run ? count_of(pieces) - 1 : piece_of_run[root];
      const auto [first, length, label] = runs[run];
      const std::int64_t row = first / nx;
      const std::int64_t slice = row / ny;
      LabelPiece& piece = pieces[piece_of_run[run]];
      piece.voxels += length;
      piece.moment = piece.moment + 1.0 * length * Vec{first % nx + (length - 1) / 2.0, 1.0 * (row % ny), 1.0 * slice};
    }
    for_each_contact([&](int a, int b, std::int64_t /*faces*/) {
      if (runs[a].label == runs[b].label) return;
      pieces[piece_of_run[a]].touches_solid |= runs[b].label != 0;
      pieces[piece_of_run[b]].touches_solid |= runs[a].label != 0;
    });
  }

  [[nodiscard]] int label_of(const LabelPiece& piece) const { return runs[piece.first_run].label; }

  [[nodiscard]] Vector centre_of(const LabelPiece& piece) const {
    const auto [i, j, k] = (1.0 / piece.voxels) * piece.moment;
    const auto& steps = image_.steps;
    return array_of(vec_of(image_.origin) + i * vec_of(steps[0]) + j * vec_of(steps[1]) + k * vec_of(steps[2]));
  }

  /// Calls `visit(a, b, faces)` for any two runs that share voxel faces.
  template <class Visit>
  void for_each_contact(Visit visit) const {
    const auto [nx, ny, nz] = image_.shape;
    for (std::int64_t row = 0; row < ny * nz; ++row) {
      for (int run = row_starts_[row] + 1; run < row_starts_[row + 1]; ++run) visit(run - 1, run, 1);
      if (row % ny > 0) visit_rows(row - 1, row, visit);
      if (row >= ny) visit_rows(row - ny, row, visit);
    }
  }

  std::vector<Run> runs;
  std::vector<int> piece_of_run;
  std::vector<LabelPiece> pieces;

 private:
  void find_runs() {
    const std::int64_t nx = image_.shape[0];
    for (std::int64_t row = 0; row < std::ssize(image_.labels); row += nx) {
      row_starts_.push_back(count_of(runs));
      for (std::int64_t voxel = row; voxel < row + nx; ++voxel) {
        if (voxel == row || image_.labels[voxel] != runs.back().label) runs.push_back({voxel, 0, image_.labels[voxel]});
        ++runs.back().length;
        if (runs.size() <= most_runs) continue;
        throw InputError(
            fmt::format("its rows hold over {} million runs of a label; remove noise from the segmentation",
                        most_runs / 1'000'000));
      }
    }
    row_starts_.push_back(count_of(runs));
  }

  template <class Visit>
  void visit_rows(std::int64_t one, std::int64_t other, Visit& visit) const {
    const std::int64_t nx = image_.shape[0];
    int a = row_starts_[one];
    int b = row_starts_[other];
    for (std::int64_t at = 0; at < nx;) {
      const std::int64_t end_of_a = runs[a].first + runs[a].length - one * nx;
      const std::int64_t end_of_b = runs[b].first + runs[b].length - other * nx;
      const std::int64_t end = std::min(end_of_a, end_of_b);
      visit(a, b, end - std::exchange(at, end));
      a += end == end_of_a ? 1 : 0;
      b += end == end_of_b ? 1 : 0;
    }
  }

  const LabelImage& image_;
  std::vector<int> row_starts_;
};

// Returns the voxels of each label's largest piece.
std::map<int, std::int64_t> mark_specks(LabelPieces& found, double voxels_in_a_cube) {
  std::map<int, std::int64_t> largest;
  for (const LabelPiece& piece : found.pieces)
    largest[found.label_of(piece)] = std::max(largest[found.label_of(piece)], piece.voxels);
  for (LabelPiece& piece : found.pieces) {
    const double share = static_cast<double>(piece.voxels) / largest[found.label_of(piece)];
    piece.is_speck =
        (share < small_share && piece.voxels < voxels_in_a_cube) || (share < island_share && !piece.touches_solid);
  }
  return largest;
}

// From the outside of a cluster of specks inwards.
void relabel_specks(const LabelPieces& found, LabelImage& image) {
  std::vector<int> labels;  // per piece; -1 while it has none
  labels.reserve(found.pieces.size());
  for (const LabelPiece& piece : found.pieces) labels.push_back(piece.is_speck ? -1 : found.label_of(piece));
  constexpr int deepest_cluster = 8;
  for (int depth = 0; depth < deepest_cluster && std::ranges::min(labels) < 0; ++depth) {
    std::map<int, std::map<int, std::int64_t>> borders;  // faces, by speck and by label
    found.for_each_contact([&](int a, int b, std::int64_t faces) {
      const auto [speck, other] = std::minmax({found.piece_of_run[a], found.piece_of_run[b]},
                                              [&](int i, int j) { return labels[i] < labels[j]; });
      if (labels[speck] < 0 && labels[other] >= 0) borders[speck][labels[other]] += faces;
    });
    for (const auto& [speck, faces] : borders)
      labels[speck] = std::ranges::max_element(faces, {}, [](const auto& it) { return it.second; })->first;
  }
  for (std::size_t run = 0; run < found.runs.size(); ++run) {
    const auto [first, length, label] = found.runs[run];
    const int wanted = labels[found.piece_of_run[run]];
    if (wanted >= 0 && wanted != label) std::fill_n(&image.labels[first], length, static_cast<std::uint16_t>(wanted));
  }
}

}  // namespace

CleanedImage remove_specks(const LabelImage& image, double size) {
  const auto& [i, j, k] = image.steps;
  const double voxel = std::abs(dot(vec_of(i), cross(vec_of(j), vec_of(k))));
  LabelPieces found(image);
  const std::map<int, std::int64_t> largest = mark_specks(found, size * size * size / voxel);
  std::map<int, std::vector<const LabelPiece*>> specks;  // by label
  std::map<int, int> kept;
  for (const LabelPiece& piece : found.pieces) {
    if (piece.is_speck) specks[found.label_of(piece)].push_back(&piece);
    if (!piece.is_speck && found.label_of(piece) != 0) ++kept[found.label_of(piece)];
  }
  CleanedImage out;
  for (const auto& [label, own] : specks) {
    std::int64_t voxels = 0;
    for (const LabelPiece* speck : own) voxels += speck->voxels;
    const LabelPiece& most = *std::ranges::max(own, {}, &LabelPiece::voxels);
    const bool matters = label != 0 && voxels > island_share * largest.at(label);
    (matters ? out.warnings : out.notes)
        .push_back(fmt::format("{}: {}, of {:.2g} m^3 in all. The largest has {}, at {}{}",
                               label == 0 ? "filled" : fmt::format("left out of label {}", label),
                               counted(count_of(own), label == 0 ? "tiny hole" : "speck"), voxels * voxel,
                               counted(most.voxels, "voxel"), text_of(found.centre_of(most)),
                               matters ? ". To keep one, give it a label of its own, or a smaller mesh_size" : ""));
  }
  for (const auto& [label, pieces] : kept) {
    if (pieces > 1) out.notes.push_back(fmt::format("label {} is in {} pieces", label, pieces));
  }
  if (!specks.empty()) relabel_specks(found, out.image.emplace(image));
  return out;
}

}  // namespace tetfem::detail
