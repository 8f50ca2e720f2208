// Forces, which are shared equally among their nodes, and their torques.

#include "mesh/geometry.hpp"
#include "solver/model/items.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::detail {
namespace {

constexpr TableName<TorqueData> torque_table{"torques"};

void prepare_torque(ModelData& model, const Force& force, std::span<const std::int32_t> nodes, const Setting& setting) {
  const auto count = static_cast<double>(nodes.size());
  const Vec centre = mean_position(model.mesh, nodes);
  Moments moments{};
  for (const int node : nodes) {
    const Moments own = Moments::of(vec_of(model.mesh.nodes[node]) - centre);
    std::ranges::transform(moments.sums, own.sums, moments.sums, std::plus{});
  }
  if (const Mat3<double> inertia = moments.inertia(count);
      !(determinant(inertia) > 1e-6 * std::pow(trace(inertia) / 2, 3))) {
    (setting / "torque").refuse("a torque needs three or more nodes that do not lie on one line; select more");
  }
  Conditions& conditions = model.conditions;
  const int control = add_load_control(model, setting, "torque", force.curve, vec_of(*force.torque));
  const TorqueData torque{centre - vec_of(centre_of(model.report.bounds)), count,
                          conditions.controls[control].first_value, conditions.add_unit_value()};
  conditions.tables.append(torque_table, {&torque, 1});
  for (const int node : nodes) model.add_load({{node}, torque.load_value});
  conditions.has_stages = true;
}

void prepare_forces(ModelData& model, std::span<const RestModuli> /*moduli*/) {
  for (int index = 0; index < count_of(model.setup.forces); ++index) {
    const Force& force = model.setup.forces[index];
    const Item item{{"force", index}, "a force"};
    const std::vector<std::int32_t> nodes = simulated_nodes(model, force.nodes, {}, item);
    if (nodes.empty()) item.setting.refuse("a force acts on no node of any tetrahedron");
    const int control = add_load_control(model, item.setting, "total", force.curve, vec_of(force.total));
    for (const int node : nodes) model.add_load(node, control, (1.0 / count_of(nodes)) * Vec{1, 1, 1});
    if (model.is_quadratic() && force.total != Vector{} && nodes.size() >= 6 &&
        !boundary_triangles(model.mesh, mask_of(nodes, model.masses.size())).empty()) {
      model.warnings.push_back(fmt::format(
          "force {} is shared equally among the nodes of quadratic faces, which wrinkles them and gives false peaks of "
          "stress there. A traction with the same total spreads it evenly",
          index + 1));
    }
    if (force.torque) prepare_torque(model, force, nodes, item.setting);
  }
}

template <class Real>
void upload_torques(TermUploader<Real>& device) {
  const std::span torques = device.model.table(torque_table);
  if (torques.empty()) return;
  std::vector<TorqueNode> nodes;
  std::vector<int> columns;
  for (int torque = 0; torque < count_of(torques); ++torque) {
    const std::vector<LoadSlot> loads = device.loads_of(torques[torque].load_value);
    const int first = count_of(nodes);
    for (const auto& [node, slot] : loads) {
      nodes.push_back(
          {device.number(node), slot, torque, device.model.part.counts(node) ? 1 : 0, first, first + count_of(loads)});
    }
    columns.insert(columns.end(), Moments::count, count_of(loads));
  }
  auto& first = device.template stage<TorqueStage<Real, false>>();
  first.count = count_of(nodes);
  device.arena.add(first.nodes, std::move(nodes));
  device.arena.add_unset(first.torques, torques.size(), torques.data());
  device.add_reduction(columns, first.summands, first.sums);
  device.arena.after_placing([&first, &second = device.template stage<TorqueStage<Real, true>>()] {
    second = {{}, first.count, first.nodes, first.torques, first.summands, first.sums};
  });
}

// The forces are s x r, where the inertia times the spin s is the torque. Their work is s . (sum of r x motion).
void transpose_torques(const VirtualWork& work) {
  const ModelData& model = work.model;
  for (const TorqueData& torque : model.table(torque_table)) {
    std::vector<std::int32_t> nodes;
    for (const NodalLoad& load : model.table(load_table)) {
      if (load.value == torque.load_value) nodes.push_back(load.nodes[0]);
    }
    const auto position = [&](int node) { return vec_of(model.mesh.nodes[node]) + vec_of(work.displacements[node]); };
    Vec centre{};
    Vec drift{};
    for (const int node : nodes) {
      centre = centre + (1 / torque.node_count) * position(node);
      drift = drift + (1 / torque.node_count) * vec_of(work.motions[node]);
    }
    const auto add_up = [&](auto term) {
      Vec sum{};
      for (const int node : nodes) sum = sum + term(position(node) - centre, vec_of(work.motions[node]) - drift);
      return sum;
    };
    const auto inertia_times = [&](const Vec& spin) {
      return add_up([&](const Vec& r, const Vec& /*v*/) { return cross(r, cross(spin, r)); });
    };
    const Mat3<double> m{inertia_times({1, 0, 0}), inertia_times({0, 1, 0}), inertia_times({0, 0, 1})};
    const Mat3<double> inverse = (1 / determinant(m)) * Mat3<double>{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
    const Vec spin = inverse * xyz(work.values[torque.value]);
    const Vec turn = inverse * add_up([](const Vec& r, const Vec& v) { return cross(r, v); });
    const Vec slowing = inverse * add_up([&](const Vec& r, const Vec& v) {
                          return cross(v, cross(spin, r)) + cross(r, cross(spin, v));
                        });
    for (const int node : nodes) {
      const Vec r = position(node) - centre;
      const Vec v = vec_of(work.motions[node]) - drift;
      const Vec transposed = cross(v, spin) - 2 * dot(turn, spin) * r + dot(spin, r) * turn + dot(turn, r) * spin;
      work.product[node] = work.product[node] - transposed + cross(spin, v) - cross(slowing, r);
    }
    work.by_values[torque.value] = -turn;
  }
}

}  // namespace

extern const Term force_term{.prepare = prepare_forces,
                             .upload = {upload_torques<float>, upload_torques<double>},
                             .transpose = transpose_torques};

}  // namespace tetfem::detail
