#include "io/formats/mesh_builder.hpp"

#include <cmath>
#include <limits>

#include "mesh/geometry.hpp"
#include "mesh/repair.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr double unset = std::numeric_limits<double>::quiet_NaN();
constexpr std::array<std::int32_t, 2> no_edge{-1, -1};
constexpr std::size_t max_components = 1 << 16;
constexpr std::size_t max_notes = 100;

void fill_up(DataArray& array, std::size_t items) {
  array.values.resize(items * array.components, unset);
  array.integer = array.integer && std::ranges::none_of(array.values, [](double x) { return std::isnan(x); });
}

}  // namespace

void refuse_solid(std::string_view solid, const Scanner& place) {
  place.fail("it has a {}, and only tetrahedra can be simulated; mesh the whole body with tetrahedra", solid);
}

void MeshBuilder::reserve(std::size_t nodes, std::size_t tets) {
  file_.mesh.nodes.reserve(nodes);
  file_.mesh.tets.reserve(tets);
}

void MeshBuilder::add_node(const Vector& position, const Scanner& place) {
  if (!std::ranges::all_of(position, [](double x) { return std::isfinite(x); })) {
    place.fail("a coordinate is not finite");
  }
  if (mesh().nodes.size() == max_mesh_size) place.fail("there are more than {} nodes", max_mesh_size);
  file_.mesh.nodes.push_back(position);
}

std::int32_t MeshBuilder::add_tet(std::span<const std::int32_t> nodes, const Scanner& place, const EdgeOrder& edges) {
  if (mesh().tets.size() == max_mesh_size) place.fail("there are more than {} tetrahedra", max_mesh_size);
  file_.mesh.tets.push_back({nodes[0], nodes[1], nodes[2], nodes[3]});
  if (nodes.size() > 4) edge_of_node_.resize(node_count(), no_edge);
  for (std::size_t i = 4; i < nodes.size(); ++i) {
    edge_of_node_[nodes[i]] = {nodes[edges[i - 4][0]], nodes[edges[i - 4][1]]};
  }
  return tet_count() - 1;
}

MeshBuilder::Tagged& MeshBuilder::tagged(const TagKey& key) {
  if (last_tagged_ == nullptr || last_tagged_->first != key) last_tagged_ = &*tagged_.try_emplace(key).first;
  return last_tagged_->second;
}

void MeshBuilder::tag_tet(std::int64_t tag, std::int32_t tet) { tagged({0, tag}).members.push_back(tet); }

void MeshBuilder::tag_nodes(int dimension, std::int64_t tag, std::span<const std::int32_t> nodes) {
  if (tag == 0) return;
  std::vector<std::int32_t>& set = tagged({3 - dimension, tag}).members;
  set.insert(set.end(), nodes.begin(), nodes.end());
}

void MeshBuilder::add_boundary_cell(int dimension, Outline outline, std::span<const std::int64_t> tags,
                                    std::span<const std::int32_t> nodes) {
  for (const std::int64_t tag : tags) {
    if (tag == 0) continue;
    tag_nodes(dimension, tag, nodes);
    Tagged& set = tagged({3 - dimension, tag});
    if (!append_faces(set.faces, outline, nodes)) set.lacks_faces = true;
  }
  count_boundary_cell(std::ranges::any_of(tags, [](std::int64_t tag) { return tag != 0; }));
}

void MeshBuilder::count_boundary_cell(bool in_node_set) {
  ++boundary_cells_;
  if (!in_node_set) ++ignored_cells_;
}

void MeshBuilder::name_tag(int dimension, std::int64_t tag, std::string_view name) {
  tag_names_[{3 - dimension, tag}] = name;
}

void MeshBuilder::add_group(Site site, std::string name, std::vector<std::int32_t> members,
                            std::vector<FaceNodes> faces) {
  if (members.empty()) return;
  make_rising(members);
  make_rising(faces);
  (site == Site::nodes ? file_.node_sets : file_.regions)
      .push_back({{}, std::move(name), std::move(members), std::move(faces)});
}

DataArray& MeshBuilder::array(Site site, const std::string& name, std::size_t components, const Scanner& place) {
  if (components < 1 || components > max_components) {
    place.fail("array {} has {} components", excerpt(name), components);
  }
  const auto [position, is_new] = array_positions_.try_emplace({site, name}, arrays(site).size());
  if (is_new) arrays(site).push_back({name, static_cast<int>(components)});
  DataArray& found = arrays(site)[position->second];
  if (found.components != static_cast<int>(components)) {
    place.fail("array {} has {} components here, but {} before", excerpt(name), components, found.components);
  }
  const std::size_t size = components * (site == Site::nodes ? node_count() : tet_count());
  input_.spend(size - found.values.size(), place);
  found.values.resize(size, unset);
  return found;
}

void MeshBuilder::add_unless_present(Site site, DataArray array) {
  if (array_positions_.try_emplace({site, array.name}, arrays(site).size()).second) {
    arrays(site).push_back(std::move(array));
  }
}

void MeshBuilder::add_ids(Site site, std::span<const std::int64_t> ids, std::int64_t first) {
  if (std::ranges::all_of(ids, [&](std::int64_t id) { return id == first++; })) return;
  add_unless_present(site, {site == Site::nodes ? "node_id" : "element_id", 1, {ids.begin(), ids.end()}, true});
}

void MeshBuilder::add_region_array() {
  std::vector<double> tags;
  for (const auto& [key, region] : tagged_) {
    if (key.first != 0) break;
    tags.resize(tet_count());
    for (const std::int32_t tet : region.members) {
      if (tags[tet] == 0) tags[tet] = static_cast<double>(key.second);
    }
  }
  if (!tags.empty()) add_unless_present(Site::tets, {"region", 1, std::move(tags), true});
}

void MeshBuilder::note(const std::string& text) {
  std::vector<std::string>& notes = file_.notes;
  if (notes.size() < max_notes && std::ranges::find(notes, text) == notes.end()) notes.push_back(text);
}

void MeshBuilder::note_abrupt_end(const Scanner& file) {
  if (file.ends_abruptly()) note("the last line has no line break; if the file was cut short, its last value is wrong");
}

void MeshBuilder::finish_groups() {
  constexpr std::array kinds{"", "surface", "line", "point"};
  for (auto& [key, group] : tagged_) {
    const auto [kind, tag] = key;
    std::string name = tag_names_[key];
    // Points, lines and faces may share a tag, so their sets always get a name.
    if (name.empty() && kind != 0) name = fmt::format("{}_{}", kinds[kind], tag);
    if (group.members.empty()) continue;
    if (group.lacks_faces) {  // some of its faces would pass for all of them
      note(fmt::format("set {} has a polygon of more than four corners, so it has nodes but no faces", excerpt(name)));
      group.faces.clear();
    }
    make_rising(group.members);
    make_rising(group.faces);
    (kind == 0 ? file_.regions : file_.node_sets)
        .push_back({tag, name, std::move(group.members), std::move(group.faces)});
  }
}

void MeshBuilder::finish_midside_nodes() {
  if (edge_of_node_.empty() && twins_.empty()) return;
  if (!edge_of_node_.empty()) {
    note("quadratic tetrahedra are simulated on their corners, and their mid-side nodes are interpolated");
  }
  edge_of_node_.resize(node_count(), no_edge);
  const std::vector<bool> is_corner = used_nodes(mesh());
  for (const auto [node, original] : twins_) {
    edge_of_node_[node] = is_corner[original] ? std::array{original, original} : edge_of_node_[original];
  }
  for (std::int32_t node = 0; node < node_count(); ++node) {
    if (edge_of_node_[node] != no_edge && !is_corner[node]) file_.midside_nodes.push_back({node, edge_of_node_[node]});
  }
}

MeshFile MeshBuilder::finish() && {
  if (tet_count() == 0) {
    const std::string instead =
        boundary_cells_ > 0 ? fmt::format("only {} faces, lines or points", boundary_cells_) : "or is cut short";
    throw InputError(fmt::format("it has no tetrahedra, {}; {}", instead, how_to_mesh));
  }
  finish_groups();
  finish_midside_nodes();
  for (DataArray& array : file_.point_arrays) fill_up(array, node_count());
  for (DataArray& array : file_.cell_arrays) fill_up(array, tet_count());
  if (ignored_cells_ > 0) {
    note(fmt::format("boundary cells (faces, lines, points) ignored: {} that are in no node set", ignored_cells_));
  }
  return std::move(file_);
}

}  // namespace tetfem::detail
