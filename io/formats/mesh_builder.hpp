#pragma once

#include <map>
#include <span>

#include "io/formats/faces.hpp"
#include "io/formats/input.hpp"
#include "io/formats/solids.hpp"
#include "mesh/csr.hpp"
#include "tetfem/mesh_file.hpp"

namespace tetfem::detail {

inline constexpr const char* how_to_mesh =
    "tetfem needs a volume mesh, or a closed surface as .stl, .obj or .ply, which it meshes";

inline constexpr const char* how_to_save_volumes =
    "once a model has any physical group, Gmsh saves only the elements of physical groups. Add a Physical Volume, or "
    "run gmsh -3 -save_all";

/// For the fifth to tenth node of a quadratic tetrahedron, the corners between which it lies.
using EdgeOrder = std::array<std::array<int, 2>, 6>;

/// As in VTK, Abaqus, FEBio and Medit.
inline constexpr EdgeOrder usual_edges{{{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}}};

/// Refuses a solid that cannot be split, such as a "polyhedron".
[[noreturn]] void refuse_solid(std::string_view solid, const Scanner& place);

/// Whether `value` is a whole number that can serve as a tag.
[[nodiscard]] inline bool is_tag(double value) {
  return value >= -0x1p53 && value <= 0x1p53 && value == static_cast<double>(static_cast<std::int64_t>(value));
}

enum class Site { nodes, solids };

/// Gathers what a reader finds, and makes of it a `MeshFile` that keeps the promises of that type. Readers
/// give regions and arrays by the file's own solids, and `finish` splits those that are not tetrahedra.
class MeshBuilder {
 public:
  explicit MeshBuilder(Input& input) : input_(input) {}

  [[nodiscard]] const TetMesh& mesh() const { return file_.mesh; }
  [[nodiscard]] std::int32_t node_count() const { return static_cast<std::int32_t>(mesh().nodes.size()); }
  [[nodiscard]] std::int32_t solid_count() const { return static_cast<std::int32_t>(mesh().tets.size()); }

  void reserve(std::size_t nodes, std::size_t solids);
  void add_node(const Vector& position, const Scanner& place);
  /// Takes as many valid node indices as `solid_with` knows, and returns the solid's. `edges` is for tetrahedra.
  std::int32_t add_solid(std::span<const std::int32_t> nodes, const Scanner& place,
                         const EdgeOrder& edges = usual_edges);
  /// `node` is in no tetrahedron, and moves with the earlier node `original`.
  void add_twin(std::int32_t node, std::int32_t original) { twins_.push_back({node, original}); }
  /// A point (`dimension` 0), line or face. Its nodes, and a face's triangles, join the set of each of its tags.
  void add_boundary_cell(int dimension, Outline outline, std::span<const std::int64_t> tags,
                         std::span<const std::int32_t> nodes);
  /// The same, where every face is a triangle or quadrilateral of first or second order.
  void add_boundary_cell(int dimension, std::span<const std::int64_t> tags, std::span<const std::int32_t> nodes) {
    add_boundary_cell(dimension, dimension == 2 ? outline_of_face(nodes.size()) : Outline::none, tags, nodes);
  }
  /// For a point, line or face whose sets are made by `add_group`.
  void count_boundary_cell(bool in_node_set);

  void tag_solid(std::int64_t tag, std::int32_t solid);
  /// Adds nodes alone to the set of a tagged point (`dimension` 0), line or face. Tag 0 means none.
  void tag_nodes(int dimension, std::int64_t tag, std::span<const std::int32_t> nodes);
  void name_tag(int dimension, std::int64_t tag, std::string_view name);
  void add_group(Site site, std::string name, std::vector<std::int32_t> members, std::vector<FaceNodes> faces);

  /// The array of this name, with room for all nodes or solids so far. Values that are never set are NaN. The
  /// reference is good until the next call.
  DataArray& array(Site site, const std::string& name, std::size_t components, const Scanner& place);
  /// Adds `node_id` or `element_id`, unless `ids` count up from `first` and stay the positions.
  void add_ids(Site site, std::span<const std::int64_t> ids, std::int64_t first);
  /// Adds `region`: the lowest tag of each solid, or 0. Nothing is added if there are no tags.
  void add_region_array();

  void note(const std::string& text);
  void warn(const std::string& text);
  /// For formats with no end mark, in which a file cut inside its last number looks whole.
  void note_abrupt_end(const Scanner& file);

  /// `if_no_solids` is the advice for a file that has none, if the reader knows the cause.
  [[nodiscard]] MeshFile finish(std::string_view if_no_solids = {}) &&;

 private:
  using TagKey = std::pair<int, std::int64_t>;  ///< 3 - dimension, so that faces come before lines; tag.
  struct Tagged {
    std::vector<std::int32_t> members;
    std::vector<FaceNodes> faces;
    bool lacks_faces = false;  ///< It has a cell whose triangles cannot be told.
  };

  std::vector<DataArray>& arrays(Site site) { return site == Site::nodes ? file_.point_arrays : file_.cell_arrays; }
  void add_unless_present(Site site, DataArray array);
  Tagged& tagged(const TagKey& key);
  void finish_groups();
  void finish_solids();
  void finish_midside_nodes();

  Input& input_;
  MeshFile file_;  ///< Until `finish_solids`, it has one tetrahedron for each solid.
  OtherSolids other_solids_;
  std::size_t tets_ = 0;                                   ///< After the split.
  std::vector<std::array<std::int32_t, 2>> edge_of_node_;  ///< -1 for nodes on no edge.
  std::vector<std::array<std::int32_t, 2>> twins_;
  std::map<TagKey, Tagged> tagged_;
  std::pair<const TagKey, Tagged>* last_tagged_ = nullptr;
  std::map<TagKey, std::string> tag_names_;
  std::map<std::pair<Site, std::string>, std::size_t> array_positions_;
  std::int64_t boundary_cells_ = 0;
  std::int64_t ignored_cells_ = 0;  ///< The boundary cells that are in no node set.
};

}  // namespace tetfem::detail
