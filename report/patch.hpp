#pragma once

// The solid as a page draws it.

#include <cstdint>
#include <vector>

#include "mesh/surface.hpp"
#include "tetfem/mesh_file.hpp"
#include "tetfem/simulation.hpp"

namespace tetfem::detail {

/// In the order of `PatchFrame::per_vertex`. All are SI. The strain is the largest principal Green strain, and the
/// error is the mean of `Stresses::element_errors` round the node.
inline constexpr std::array drawn_field_names{
    "ux", "uy", "uz", "speed", "von_mises", "pressure", "volume_ratio", "strain", "contact_pressure", "error"};
using DrawnValues = std::array<float, drawn_field_names.size()>;

/// Any more are not told apart.
inline constexpr std::size_t most_drawn_regions = 255;

struct PatchFrame {
  double time = 0;                      // s
  std::vector<Pose> tools;              // in the order of the set-up
  std::vector<DrawnValues> per_vertex;  // for those of the faces, or for all
  std::vector<Vector> line_points{};    // of the cables and then the springs, m
  /// For each region and then for all: the highest displacement, von Mises stress and strain, inside it too.
  std::vector<Vector> peaks{};
  bool has_interior = false;
};

/// A node has a vertex for each region and material that it is in, so that fields can jump between them. One rank's
/// patch includes the faces at which it was cut from the whole.
struct Patch {
  static constexpr std::uint8_t held = 1;      // by a support
  static constexpr std::uint8_t mid_side = 2;  // on an edge of a quadratic element

  // Per vertex. Those of the faces come first.
  std::vector<std::int32_t> nodes;
  std::vector<std::array<std::int32_t, 2>> zones;  // the region, from 1 or 0 for none, and the material
  std::vector<Vector> rest;                        // m
  std::vector<std::uint8_t> flags;

  int face_vertices = 0;
  std::vector<Triangle> faces{};  // all round each zone
  int nodes_per_tet = 4;
  std::vector<std::int32_t> tets{};  // empty if no section can be drawn
  std::vector<PatchFrame> frames{};
};

/// A patch, and how to fill its frames.
class PatchSource {
 public:
  PatchSource(const Model& model, std::span<const Group> regions);
  PatchSource(const Model& model, std::span<const Group> regions, const CutShape& shape);

  [[nodiscard]] const Patch& patch() const { return patch_; }
  /// For all vertices, with the peaks. Of an uncut solid, `fields` needs no mesh.
  [[nodiscard]] PatchFrame frame_of(const CutShape& fields) const;

 private:
  void build(const Model& model, const TetMesh& mesh);
  [[nodiscard]] std::vector<Vector> peaks_of(std::span<const DrawnValues> values) const;

  std::span<const Group> regions_;
  std::size_t input_tets_;
  std::vector<std::int32_t> parents_;  // per tetrahedron, that of the input
  bool is_cut_;
  Patch patch_;
};

/// The state's fields, and once it has been cut its shape too.
[[nodiscard]] CutShape read_drawn_fields(Simulation& simulation);

/// Leaves out the faces at which patches meet. Their `nodes` are numbered in the whole mesh.
[[nodiscard]] Patch join_patches(std::span<const Patch> patches);

}  // namespace tetfem::detail
