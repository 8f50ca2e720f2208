#include "solver/layout/upload.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/trace.hpp"
#include "kernels/materials/catalogue.hpp"
#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"
#include "solver/common/shape_functions.hpp"
#include "solver/device/arena.hpp"
#include "solver/layout/halo_layout.hpp"
#include "solver/layout/material_fields.hpp"
#include "solver/terms/term.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// Kernels find shapes from positions rounded to float. That must not flatten an element.
void check_fits_float(const ModelData& model, const Vector& centre) {
  TetMesh rounded = model.mesh;
  for (Vector& node : rounded.nodes) {
    for (int axis = 0; axis < 3; ++axis) {
      // Volatile, or GCC 12's vectoriser drops the trip through float.
      const volatile auto narrow = static_cast<float>(node[axis] - centre[axis]);
      node[axis] = narrow;
    }
  }
  std::vector<char> spoilt(model.mesh.tets.size());
  parallel_for(count_of(spoilt), light_work, [&](int index) {
    const auto exact = point_volumes(model.mesh, index);
    const auto narrow = point_volumes(rounded, index);
    for (int point = 0; point < model.points(); ++point) {
      const double ratio = narrow[point] / exact[point];
      if (!(ratio > 0.5 && ratio < 2 && narrow[point] > 1e-30 && narrow[point] < 1e30)) spoilt[index] = 1;
    }
  });
  if (const auto found = std::ranges::find(spoilt, 1); found != spoilt.end()) {
    throw InputError(fmt::format("float cannot hold the shape of tetrahedron {}; use double precision",
                                 model.input_number(static_cast<int>(found - spoilt.begin()))));
  }
}

// Which nodes take the slower path through `advance_node`.
std::vector<bool> nodes_with_conditions(const ModelData& model) {
  std::vector<bool> chosen(model.masses.size(), model.all_nodes_count_work());
  for (const Constraint& constraint : model.table(constraint_table)) chosen[constraint.nodes[0]] = true;
  for (const NodalLoad& load : model.table(load_table)) {
    if (load.value != model.conditions.contact_value || model.keeps_balance()) chosen[load.nodes[0]] = true;
  }
  return chosen;
}

template <class Real>
class Uploader {
 public:
  Uploader(const ModelData& model, const Plan& plan, std::span<const std::int32_t> node_order, Uploaded<Real>& result)
      : model_(model),
        plan_(plan),
        node_order_(node_order),
        result_(result),
        terms_(model, node_order, arena_, result.stages) {}

  void upload(const Target& target, Executor<Real>& executor) && {
    add_nodes();
    add_constraints();
    add_pressures();
    add_working_space();
    if (model_.is_explicit_dynamics()) add_lanczos_fields();
    for (const Term* term : force_terms()) {
      if (const auto upload_term = std::get<Term::Upload<Real>>(term->upload)) upload_term(terms_);
    }
    terms_.finish(problem_.nodes, count_of(point_masses_));
    if (has_actuator_states(model_)) register_actuators();
    if (!model_.part.is_whole()) add_halo();
    add_topology(target.options);
    add_materials();
    register_histories(result_.fields, model_, {history_field, dropped_history_field}, problem_.materials.history,
                       result_.order.tet_at);
    for (const StateField& field : model_.conditions.fields)
      assert_that(
          result_.fields.has(field.name) || DeviceContact::has_field(field.name) || field.name.starts_with("cuts."),
          "every state field has a place");
    arena_.place(executor);
    problem_.materials.boundary_values = problem_.nodes.peak_values;
    problem_.nodes.count -= spare_nodes_;
    problem_.nodes.watched_count -= spare_nodes_;
    if (model_.has_contact()) {
      result_.contact.emplace(model_, number_, problem_.nodes.count, terms_.loads_of(model_.conditions.contact_value),
                              executor, target.gpu && (!model_.part.is_whole() || target.tuning.contact_on_host));
    }
  }

 private:
  void add_nodes() {
    const Vector centre = centre_of(model_.report.bounds);
    if constexpr (std::is_same_v<Real, float>) check_fits_float(model_, centre);
    const std::vector<bool> conditioned = nodes_with_conditions(model_);
    NodeFields<Real>& nodes = problem_.nodes;
    nodes.capacity = nodes.count = count_of(plan_.original_node);
    std::vector<Vec4<Real>> displacement(nodes.count);
    std::vector<Vec4<Real>> velocity(nodes.count);
    parallel_for(nodes.count - spare_nodes_, light_work, [&](int node) {
      const int original = plan_.original_node[node];
      displacement[node].w =
          static_cast<Real>((model_.gravity_masses.empty() ? model_.masses : model_.gravity_masses)[original]);
      velocity[node].w = static_cast<Real>((conditioned[original] ? -1 : 1) / model_.inertias[original]);
    });
    for (const double mass : point_masses_) {
      displacement.push_back({0, 0, 0, static_cast<Real>(mass)});
      velocity.push_back({0, 0, 0, static_cast<Real>(1 / mass)});
    }
    arena_.add(nodes.rest, rest_field<Real>(model_, plan_.original_node));
    arena_.add(nodes.displacement, std::move(displacement));
    arena_.add(nodes.velocity, std::move(velocity));
    result_.fields.add(displacement_field, nodes.displacement, {.width = 4, .order = node_order_});
    result_.fields.add(velocity_field, nodes.velocity, {.width = 4, .order = node_order_});
  }

  void add_constraints() {
    NodeFields<Real>& nodes = problem_.nodes;
    nodes.support_count = count_of(model_.setup.supports);
    // Contact's values are none of a step's business.
    const int of_contact = model_.has_contact() ? 1 + values_per_pose * count_of(model_.setup.tools) : 0;
    nodes.only_translations =
        model_.conditions.value_count == nodes.support_count + of_contact && !model_.keeps_balance();
    arena_.add(nodes.constraint_map, map_constraints(model_, number_, nodes.count));
    if (!model_.conditions.has_support_states) return;
    ListedConstraints<Real>& listed = result_.constraints.emplace(model_, number_, nodes.count);
    arena_.add(nodes.constraint_starts, listed.starts());
    arena_.add(nodes.constraints, listed.at(0));
  }

  void add_pressures() {
    NodeFields<Real>& nodes = problem_.nodes;
    nodes.pressure_channels = model_.pressure_channels();
    arena_.add_zeros(nodes.pressure, nodes.pressure_channels * plan_.original_node.size());
    arena_.add(nodes.pressure_factors, pressure_factor_fields<Real>(model_, plan_.original_node));
    arena_.add(nodes.volume_factors, volume_factor_field<Real>(model_, plan_.original_node));
  }

  void add_working_space() {
    NodeFields<Real>& nodes = problem_.nodes;
    arena_.add_zeros(nodes.scratch, nodes.count + point_masses_.size());
    nodes.keeps_velocities = model_.has_contact();
    arena_.add_unset(result_.velocity_before, model_.has_contact() && !model_.is_dynamic() ? nodes.count : 0);
    arena_.add_zeros(nodes.saved_displacement, nodes.count);
    arena_.add_zeros(nodes.saved_partner, nodes.count);
    arena_.add_zeros(nodes.work, model_.keeps_balance() ? nodes.count : 0);
    arena_.add_zeros(nodes.inversions, 2);
    std::vector<std::int32_t> watched = model_.watched;
    for (std::int32_t& node : watched) node = number_[node];
    for (int node = nodes.count - spare_nodes_; node < nodes.count; ++node) watched.push_back(node);
    nodes.watched_count = count_of(watched);
    arena_.add(nodes.watched, std::move(watched));
    arena_.add_unset(nodes.samples, nodes.watched_count);
  }

  void add_lanczos_fields() {
    LanczosFields<Real>& fields = problem_.nodes.lanczos;
    const auto add = [&](const char* name, auto*& field) {
      arena_.add_zeros(field, problem_.nodes.count);
      result_.fields.add(name, field, {.order = node_order_});
    };
    const auto [state, latest, next] = lanczos_fields;
    add(measured_bounds_field, fields.measured_bounds);
    add(state, fields.state);
    add(latest, fields.latest);
    add(next, fields.next);
    arena_.add_zeros(fields.forces, problem_.nodes.count);
    arena_.add_zeros(problem_.nodes.kept_state, problem_.nodes.count);
  }

  void register_actuators() {
    const ActuatorFields<Real>& actuators = result_.stages.actuators().fields;
    result_.fields.add(actuator_field, actuators.states);
    result_.fields.roll_back(arena_, actuators.states, actuators.count);
  }

  void add_halo() {
    std::vector<std::uint8_t> ghost(number_.size());
    for (int node = 0; node < count_of(number_); ++node) ghost[number_[node]] = model_.part.ghost[node];
    arena_.add(problem_.nodes.ghost, std::move(ghost));

    std::vector<std::int32_t> loaded;
    std::vector<std::int32_t> slots;
    const std::span loads = model_.table(load_table);
    for (int row = 0; row < count_of(loads); ++row) {
      if (!loads[row].from_faces) continue;
      loaded.push_back(loads[row].nodes[0]);
      slots.push_back(terms_.slots()[row]);
    }
    Csr loads_of_node = group_by_key(loaded, count_of(number_));
    for (std::int32_t& load : loads_of_node.items) load = slots[load];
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
    topology.quadratic = model_.is_quadratic();
    topology.first_shared_edge_node = tiling.first_shared_edge_node;
    topology.unit_count = plan_.color_starts.back();
    topology.first_shared_node = tiling.first_shared_node;
    topology.fan_count = static_cast<int>(tiling.fan_count());
    for (const Tile& tile : tiling.tiles)
      topology.most_tile_nodes = std::max(topology.most_tile_nodes, tile.node_count);
    topology.color_count = count_of(plan_.color_starts) - 1;
    topology.color_starts = plan_.color_starts.data();
    topology.outer_colors = plan_.outer_colors;
    arena_.add(topology.turns, plan_.turns);
    arena_.add(topology.tets, plan_.tets);
    arena_.add(topology.tiles, tiling.tiles);
    arena_.add(topology.fans, tiling.fans);
    arena_.add(topology.quadratic_fans, tiling.quadratic_fans);
    arena_.add(topology.slot_ranges, tiling.slot_ranges);
    arena_.add(topology.border_nodes, tiling.border_nodes);
    arena_.add(topology.source_starts, plan_.sources.offsets);
    arena_.add(topology.sources, plan_.sources.items);
    if (options.assembly == Assembly::gather) {
      arena_.add_zeros(problem_.partials, plan_.sources.items.size() + 1);
    } else {
      arena_.add_zeros(problem_.partials, problem_.nodes.count - topology.first_shared_node + 1);
    }
  }

  void add_materials() {
    const MaterialSet& materials = model_.materials;
    const MaterialArrays& arrays = materials.arrays;
    problem_.mixed = !materials.uniform;
    std::vector<MaterialEntry<Real>> entries = material_entries<Real>(materials);
    if (materials.uniform) problem_.uniform_law = uniform_law_of(entries.front());
    MaterialTable<Real>& table = problem_.materials;
    table.own_volume_strains = materials.own_volume_strains;
    std::vector<Relaxation<Real>> terms;
    terms.reserve(arrays.terms.size());
    for (const auto& [share, rate] : arrays.terms) terms.push_back({static_cast<Real>(share), static_cast<Real>(rate)});
    arena_.add(table.entries, std::move(entries));
    arena_.add(table.terms, std::move(terms));
    if (arrays.entry_of_unit.size() + arrays.scales.size() + arrays.fibres.size() + materials.history_terms == 0 &&
        !model_.cutting)
      return;

    ElementOrder order = find_element_order(model_, plan_);
    table.unit_count = order.unit_count;
    table.field_size = std::ssize(order.tet_at) * materials.points;
    std::vector<std::uint16_t> entry_of_unit = order.arranged<std::uint16_t>(arrays.entry_of_unit, materials.tet_count);
    if (!entry_of_unit.empty()) entry_of_unit.resize(order.unit_count);  // a fan's first element speaks for it
    arena_.add(table.entry_of_unit, std::move(entry_of_unit));
    arena_.add(table.scales, order.arranged<Real>(arrays.scales, materials.tet_count));
    arena_.add(table.fibres, order.arranged<Real>(arrays.fibres, materials.tet_count));
    if (materials.history_terms > 0 || model_.cutting) result_.order = std::move(order);
    if (materials.history_terms == 0) return;
    const std::size_t history_size = table.field_size * materials.history_terms * history_fields<Real>;
    arena_.add_zeros(table.history, history_size);
    if (model_.is_explicit_dynamics()) {
      arena_.add_zeros(table.saved_history, history_size);
      result_.history_bytes = history_size * sizeof(Real);
    } else {
      result_.fields.roll_back(arena_, table.history, history_size);
    }
  }

  const ModelData& model_;
  const Plan& plan_;
  std::span<const std::int32_t> node_order_;
  Uploaded<Real>& result_;
  Problem<Real>& problem_ = result_.problem;
  int spare_nodes_ = model_.node_capacity() - count_of(model_.mesh.nodes);  // the last ones, for cuts
  std::vector<double> point_masses_ = point_masses_of(model_);
  Arena arena_;
  TermUploader<Real> terms_;
  std::span<const std::int32_t> number_ = terms_.numbers();  // per node of the model, the device's
};

}  // namespace

template <class Real>
Uploaded<Real>::Uploaded(const ModelData& model, const Target& target, const Plan& plan,
                         std::span<const std::int32_t> node_order, Executor<Real>& executor)
    : fields(model, executor) {
  const TraceRange range("upload");
  Uploader<Real>(model, plan, node_order, *this).upload(target, executor);
}

// Each Prony term has six fields, and in float six more for what rounding dropped from them.
template <class Real>
void register_histories(FieldRegistry<Real>& fields, const ModelData& model, std::array<const char*, 2> names,
                        Real* const& history, std::span<const std::int32_t> order) {
  static constexpr Real* all_zeros = nullptr;
  const auto layout_from = [&](int first) {
    FieldLayout layout{.order = order};
    const int points = model.points();
    for (int i = 0; i < 6 * model.materials.history_terms; ++i) {
      for (int point = 0; point < points; ++point)
        layout.layers.push_back((i / 6 * history_fields<Real> + first + i % 6) * points + point);
    }
    return layout;
  };
  fields.add(names[0], history, layout_from(0));
  fields.add(names[1], history_fields<Real> > 6 ? history : all_zeros, layout_from(6));
}

template void register_histories(FieldRegistry<float>&, const ModelData&, std::array<const char*, 2>, float* const&,
                                 std::span<const std::int32_t>);
template void register_histories(FieldRegistry<double>&, const ModelData&, std::array<const char*, 2>, double* const&,
                                 std::span<const std::int32_t>);
template struct Uploaded<float>;
template struct Uploaded<double>;

}  // namespace tetfem::detail
