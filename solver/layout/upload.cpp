#include "solver/layout/upload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "gpu/trace.hpp"
#include "kernels/materials/catalogue.hpp"
#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"
#include "solver/layout/arena.hpp"
#include "solver/layout/halo_layout.hpp"
#include "solver/model/controls.hpp"
#include "solver/model/masses.hpp"
#include "solver/terms/tools.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// Kernels find shapes from positions rounded to float. That must not flatten an element.
void check_fits_float(const ModelData& model, const Vector& centre) {
  std::vector<Vector> rounded = model.mesh.nodes;
  for (Vector& node : rounded) {
    for (int axis = 0; axis < 3; ++axis) node[axis] = static_cast<float>(node[axis] - centre[axis]);
  }
  std::vector<char> spoilt(model.mesh.tets.size());
  parallel_for(count_of(spoilt), light_work, [&](int index) {
    const double volume = signed_volume(rounded, model.mesh.tets[index]);
    const double ratio = volume / signed_volume(model.mesh.nodes, model.mesh.tets[index]);
    spoilt[index] = ratio > 0.5 && ratio < 2 && volume > 1e-30 && volume < 1e30 ? 0 : 1;
  });
  if (const auto found = std::ranges::find(spoilt, 1); found != spoilt.end()) {
    throw InputError(fmt::format("float cannot hold the shape of tetrahedron {}; use double precision",
                                 model.input_number(static_cast<int>(found - spoilt.begin()))));
  }
}

// Which nodes take the slower path through `advance_node`.
std::vector<bool> nodes_with_conditions(const ModelData& model) {
  std::vector<bool> chosen(model.masses.size(), model.all_nodes_count_work());
  for (const int node : model.watched) chosen[node] = chosen[node] || model.held_axes(node) > 0;
  for (const NodalLoad& load : model.loads) {
    for (const int node : load.nodes) chosen[node] = true;
  }
  for (const int node : model.contact.nodes) chosen[node] = true;
  return chosen;
}

template <class Real>
class Uploader {
 public:
  Uploader(const ModelData& model, const Plan& plan) : model_(model), plan_(plan), number_(model.masses.size()) {
    for (int node = 0; node < count_of(plan.original_node); ++node) number_[plan.original_node[node]] = node;
  }

  Uploaded<Real> upload(const Options& options, Executor<Real>& executor) && {
    add_nodes();
    add_pressures();
    add_working_space();
    if (!model_.loads.empty() || !model_.setup.tools.empty()) add_loads();
    if (!model_.part.is_whole()) add_halo();
    add_topology(options);
    add_materials();
    result_.bytes = arena_.place(executor);
    // The tools point into the arena, so they are copied only now that it has its place.
    if (!tools_.empty()) executor.copy(device_tools_, tools_.data(), tools_.size() * sizeof(ToolData<Real>));
    result_.surface.contact.tools = device_tools_;
    return std::move(result_);
  }

 private:
  void add_nodes() {
    const Vector centre = centre_of(model_.report.bounds);
    if constexpr (std::is_same_v<Real, float>) check_fits_float(model_, centre);
    const std::vector<bool> conditioned = nodes_with_conditions(model_);
    NodeFields<Real>& nodes = problem_.nodes;
    nodes.count = count_of(plan_.original_node);
    std::vector<Vec4<Real>> rest(nodes.count);
    std::vector<Vec4<Real>> displacement(nodes.count);
    std::vector<Vec4<Real>> velocity(nodes.count);
    std::vector<ConstraintMap> constraint_map(nodes.count);
    parallel_for(nodes.count, light_work, [&](int node) {
      const int original = plan_.original_node[node];
      rest[node] = with_w(narrowed<Real>(vec_of(model_.mesh.nodes[original]) - vec_of(centre)),
                          static_cast<Real>(model_.pressure_factor(original, 0)));
      displacement[node].w = static_cast<Real>(model_.masses[original]);
      velocity[node].w = static_cast<Real>((conditioned[original] ? -1 : 1) / model_.inertias[original]);
      constraint_map[node] = model_.constraint_map[original];
    });
    arena_.add(nodes.rest, std::move(rest));
    arena_.add(nodes.displacement, std::move(displacement));
    arena_.add(nodes.velocity, std::move(velocity));
    arena_.add(nodes.constraint_map, std::move(constraint_map));
  }

  void add_pressures() {
    NodeFields<Real>& nodes = problem_.nodes;
    nodes.pressure_channels = model_.pressure_channels();
    arena_.add_unset(nodes.pressure, nodes.pressure_channels * plan_.original_node.size());
    std::vector<Real> factors;
    for (int channel = 1; channel < nodes.pressure_channels; ++channel) {
      for (const int node : plan_.original_node)
        factors.push_back(static_cast<Real>(model_.pressure_factor(node, channel)));
    }
    arena_.add(nodes.pressure_factors, std::move(factors));
    std::vector<Real> volume_factors(model_.volume_factors.empty() ? 0 : nodes.count);
    for (int node = 0; node < count_of(volume_factors); ++node) {
      volume_factors[node] = static_cast<Real>(model_.volume_factors[plan_.original_node[node]]);
    }
    arena_.add(nodes.volume_factors, std::move(volume_factors));
  }

  void add_working_space() {
    NodeFields<Real>& nodes = problem_.nodes;
    arena_.add_unset(nodes.scratch, nodes.count);
    arena_.add_zeros(nodes.saved_displacement, nodes.count);
    arena_.add_zeros(nodes.saved_partner, nodes.count);
    nodes.only_translations =
        Controls::boundary_value_count(model_) == count_of(model_.setup.supports) && !model_.keeps_balance();
    arena_.add_zeros(nodes.work, model_.keeps_balance() ? nodes.count : 0);
    arena_.add_zeros(nodes.inversions, 2);
    std::vector<std::int32_t> watched = model_.watched;
    for (std::int32_t& node : watched) node = number_[node];
    nodes.watched_count = count_of(watched);
    arena_.add(nodes.watched, std::move(watched));
    arena_.add_unset(nodes.samples, nodes.watched_count);
  }

  void add_loads() {
    std::vector<std::int32_t> starts(problem_.nodes.count + 1);
    for (const NodalLoad& load : model_.loads) {
      for (const int node : load.nodes) ++starts[number_[node] + 1];
    }
    for (const int node : model_.contact.nodes) ++starts[number_[node] + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::int32_t> next = starts;
    std::vector<NodeLoad<Real>> loads(starts.back());
    std::vector<Follower> followers;
    std::vector<OppositeEdge> rims;
    int boundary_value = count_of(model_.setup.supports);
    for (const NodalLoad& load : model_.loads) {
      const Csr corners = corners_by_node(load.follower_faces, load.nodes);
      for (int i = 0; i < count_of(load.nodes); ++i) {
        const int node = number_[load.nodes[i]];
        const auto weight = static_cast<Real>(load.weights.empty() ? 0 : load.weights[i]);
        const int place = next[node]++;
        loads[place] = {{weight, weight, weight}, boundary_value};
        if (!load.weights.empty()) continue;
        surface_loads_.emplace_back(load.nodes[i], place);
        followers.push_back({node, place, count_of(rims), count_of(rims) + count_of(corners[i])});
        for (const int corner : corners[i]) {
          const Triangle& face = load.follower_faces[corner / 3];
          rims.push_back({number_[face[(corner + 1) % 3]], number_[face[(corner + 2) % 3]]});
        }
      }
      ++boundary_value;
    }
    if (!model_.setup.tools.empty()) add_contact(next, loads);
    result_.surface.follower_count = count_of(followers);
    arena_.add(result_.surface.followers, std::move(followers));
    arena_.add(result_.surface.rims, std::move(rims));
    arena_.add(problem_.nodes.load_starts, std::move(starts));
    arena_.add(problem_.nodes.loads, std::move(loads));
    arena_.add_zeros(problem_.nodes.present_values, Controls::boundary_value_count(model_));
  }

  // For each of the `nodes`, which rise, its corners of the faces, numbered 3 face + corner.
  static Csr corners_by_node(const std::vector<Triangle>& faces, const std::vector<std::int32_t>& nodes) {
    std::vector<std::int32_t> keys;
    for (const Triangle& face : faces) {
      for (const int node : face)
        keys.push_back(static_cast<int>(std::ranges::lower_bound(nodes, node) - nodes.begin()));
    }
    return group_by_key(keys, count_of(nodes));
  }

  // Each node of the boundary gets one more load, at its `next` place.
  void add_contact(const std::vector<std::int32_t>& next, std::vector<NodeLoad<Real>>& loads) {
    const ContactModel& wide = model_.contact;
    Contact<Real>& contact = result_.surface.contact;
    contact.tool_count = count_of(model_.setup.tools);
    contact.face_count = count_of(wide.faces);
    contact.node_count = count_of(wide.nodes);
    contact.first_value = Controls::contact_value(model_) + 1;
    for (int tool = 0; tool < contact.tool_count; ++tool) tools_.push_back(tool_data<Real>(model_, tool));
    for (int tool = 0; tool < contact.tool_count; ++tool)
      arena_.add(tools_[tool].body.grid.values, wide.grids[tool].values);
    arena_.add_unset(device_tools_, tools_.size());

    std::vector<Triangle> triangles;
    std::vector<ContactFace<Real>> faces;
    for (const auto& [nodes, size, stiffness, puncture] : wide.faces) {
      triangles.push_back({nodes[0], nodes[1], nodes[2]});
      faces.push_back({{number_[nodes[0]], number_[nodes[1]], number_[nodes[2]]},
                       static_cast<Real>(size),
                       static_cast<Real>(stiffness),
                       static_cast<Real>(puncture)});
    }
    Csr corners = corners_by_node(triangles, wide.nodes);
    const double caution = model_.is_dynamic() ? 1 : 1 / initial_margin;  // this bound has no slack to count on
    std::vector<ContactNode<Real>> nodes;
    for (int i = 0; i < contact.node_count; ++i) {
      const int node = number_[wide.nodes[i]];
      loads[next[node]] = {{}, Controls::contact_value(model_)};
      surface_loads_.emplace_back(wide.nodes[i], next[node]);
      nodes.push_back({node, next[node], corners.offsets[i], corners.offsets[i + 1],
                       static_cast<Real>(caution * wide.stiffnesses[wide.nodes[i]])});
    }
    arena_.add(contact.faces, std::move(faces));
    arena_.add(contact.nodes, std::move(nodes));
    arena_.add(contact.corners, std::move(corners.items));
    arena_.add_zeros(contact.grasps, problem_.nodes.count);
    arena_.add_unset(contact.held_count, 1);
    arena_.add_zeros(contact.touches, tools_.size() * wide.faces.size());
    arena_.add_zeros(result_.saved_touches, tools_.size() * wide.faces.size());
    arena_.add_zeros(contact.quiet, wide.faces.size());
    arena_.add_unset(contact.corner_forces, 3 * wide.faces.size());
    arena_.add_zeros(contact.wrenches, wrench_size * tools_.size() * wide.faces.size());
  }

  void add_halo() {
    std::vector<std::uint8_t> ghost(number_.size());
    for (int node = 0; node < count_of(number_); ++node) ghost[number_[node]] = model_.part.ghost[node];
    arena_.add(problem_.nodes.ghost, std::move(ghost));

    std::vector<std::int32_t> loaded(surface_loads_.size());
    std::ranges::transform(surface_loads_, loaded.begin(), &SurfaceLoad::first);
    Csr loads_of_node = group_by_key(loaded, count_of(number_));
    for (std::int32_t& load : loads_of_node.items) load = surface_loads_[load].second;
    HaloLayout layout = lay_out_halo(model_.part, number_, loads_of_node);
    result_.neighbours = std::move(layout.neighbours);
    Halo<Real>& halo = result_.halo;
    halo.node_count = layout.node_count;
    halo.load_count = count_of(layout.places) - layout.node_count;
    halo.slot_count = layout.slot_count;
    halo.neighbours = result_.neighbours.data();
    halo.neighbour_count = count_of(result_.neighbours);
    halo.communicator = model_.part.ranks;
    arena_.add_unset(halo.own, layout.places.size());
    arena_.add(halo.places, std::move(layout.places));
    arena_.add(halo.slot_starts, std::move(layout.slots.offsets));
    arena_.add(halo.slots, std::move(layout.slots.items));
  }

  void add_topology(const Options& options) {
    const Tiling& tiling = plan_.tiling;
    Topology& topology = problem_.topology;
    topology.assembly = options.assembly;
    topology.layout = options.layout;
    topology.unit_count = plan_.color_starts.back();
    topology.first_shared_node = tiling.first_shared_node;
    topology.fan_count = count_of(tiling.fans);
    for (const Tile& tile : tiling.tiles)
      topology.most_tile_nodes = std::max(topology.most_tile_nodes, tile.node_count);
    topology.color_count = count_of(plan_.color_starts) - 1;
    topology.color_starts = plan_.color_starts.data();
    topology.outer_colors = plan_.outer_colors;
    arena_.add(topology.tets, plan_.tets);
    arena_.add(topology.tiles, tiling.tiles);
    arena_.add(topology.fans, tiling.fans);
    arena_.add(topology.slot_ranges, tiling.slot_ranges);
    arena_.add(topology.border_nodes, tiling.border_nodes);
    arena_.add(topology.source_starts, plan_.sources.offsets);
    arena_.add(topology.sources, plan_.sources.items);
    if (options.assembly == Assembly::gather) {
      arena_.add_unset(problem_.partials, plan_.sources.items.size() + 1);
    } else {
      arena_.add_zeros(problem_.partials, problem_.nodes.count - topology.first_shared_node + 1);
    }
  }

  [[nodiscard]] MaterialEntry<Real> entry_of(int index) const {
    const MaterialEntry<double>& wide = model_.materials.arrays.entries[index];
    return {make_material<Real>(wide.constants.model, model_.materials.parameters[index]),
            static_cast<Real>(wide.instant),
            static_cast<Real>(wide.relaxed),
            wide.first_term,
            wide.term_count,
            wide.channel,
            wide.own_scales,
            wide.own_fibres,
            {narrowed<Real>(wide.fibres.first), narrowed<Real>(wide.fibres.second)}};
  }

  void add_materials() {
    const MaterialSet& materials = model_.materials;
    const MaterialArrays& arrays = materials.arrays;
    if (materials.uniform) {
      problem_.uniform_material = entry_of(0).constants.storage.first;
      problem_.uniform_material.shear *= entry_of(0).instant;
      return;
    }
    MaterialTable<Real>& table = problem_.materials;
    table.own_volume_strains = materials.own_volume_strains;
    std::vector<MaterialEntry<Real>> entries(arrays.entries.size());
    for (int index = 0; index < count_of(entries); ++index) entries[index] = entry_of(index);
    std::vector<Relaxation<Real>> terms;
    terms.reserve(arrays.terms.size());
    for (const auto& [share, rate] : arrays.terms) terms.push_back({static_cast<Real>(share), static_cast<Real>(rate)});
    arena_.add(table.entries, std::move(entries));
    arena_.add(table.terms, std::move(terms));
    if (arrays.entry_of_unit.size() + arrays.scales.size() + arrays.fibres.size() + materials.history_terms == 0)
      return;

    ElementOrder order = find_element_order(model_, plan_);
    table.unit_count = order.unit_count;
    table.field_size = std::ssize(order.tet_at);
    std::vector<std::uint16_t> entry_of_unit = order.arranged<std::uint16_t>(arrays.entry_of_unit, materials.tet_count);
    if (!entry_of_unit.empty()) entry_of_unit.resize(order.unit_count);  // a fan's first element speaks for it
    arena_.add(table.entry_of_unit, std::move(entry_of_unit));
    arena_.add(table.scales, order.arranged<Real>(arrays.scales, materials.tet_count));
    arena_.add(table.fibres, order.arranged<Real>(arrays.fibres, materials.tet_count));
    if (materials.history_terms == 0) return;
    result_.history_size = order.tet_at.size() * materials.history_terms * history_fields<Real>;
    result_.order = std::move(order);
    arena_.add_zeros(table.history, result_.history_size);
    arena_.add_unset(result_.saved_history, result_.history_size);
  }

  using SurfaceLoad =
      std::pair<std::int32_t, std::int32_t>;  // a node of the model, and an index of `NodeFields::loads`

  const ModelData& model_;
  const Plan& plan_;
  std::vector<std::int32_t> number_;        // per node of the model, the plan's
  std::vector<SurfaceLoad> surface_loads_;  // those that stages find
  Arena arena_;
  std::vector<ToolData<Real>> tools_;
  ToolData<Real>* device_tools_ = nullptr;
  Uploaded<Real> result_;
  Problem<Real>& problem_ = result_.problem;
};

}  // namespace

template <class Real>
Uploaded<Real> upload(const ModelData& model, const Options& options, const Plan& plan, Executor<Real>& executor) {
  const TraceRange range("upload");
  return Uploader<Real>(model, plan).upload(options, executor);
}

template Uploaded<float> upload(const ModelData&, const Options&, const Plan&, Executor<float>&);
template Uploaded<double> upload(const ModelData&, const Options&, const Plan&, Executor<double>&);

}  // namespace tetfem::detail
