// Follower pressures: given, driven by the volume that they sweep, or of a sealed gas.

#include "solver/common/text.hpp"
#include "solver/model/items.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::detail {
namespace {

// Anticlockwise from outside. The value is the actuator's force.
constexpr TableName<FaceRow> pressed_faces{"pressed faces"};

// Empty displacements mean zeros.
std::map<std::int32_t, AreaSums<double>> area_sums(const ModelData& model, std::span<const FaceRow> faces,
                                                   std::span<const Vector> displacements = {}) {
  std::map<std::int32_t, AreaSums<double>> sums;
  for (const FaceRow& face : faces) {
    const auto at = [&](int i) { return corner_of(model.mesh, face.nodes[i], displacements, {}); };
    for (int i = 0; i < nodes_per_face(model); ++i) {
      AreaSums<double>& own = sums[face.nodes[i]];
      for (const auto& [second, third, weight] : area_terms(i, nodes_per_face(model)))
        own.add(6 * weight, relative_to(at(i), at(second)), relative_to(at(i), at(third)));
    }
  }
  return sums;
}

// m^3.
double volume_of_gas(const ModelData& model, std::span<const FaceRow> faces, const Setting& setting) {
  std::map<NodePair, int> unpaired;
  for (const FaceRow& face : faces) {
    for (int i = 0; i < 3; ++i) {
      const auto [low, high] = std::minmax(face.nodes[i], face.nodes[(i + 1) % 3]);
      unpaired[{low, high}] += low == face.nodes[i] ? 1 : -1;
    }
  }
  for (const auto& [edge, count] : unpaired) {
    if (count == 0) continue;
    setting.refuse(
        "a gas needs a closed cavity, but these faces are open near {} m. Select the whole wall with cavity = [x, y, "
        "z]; "
        "a model that is cut along a plane of symmetry has no closed one",
        text_of(model.mesh.nodes[edge[0]]));
  }
  const Vec origin = vec_of(model.mesh.nodes[faces.front().nodes[0]]);
  double volume = 0;
  for (const auto& [node, sums] : area_sums(model, faces))
    volume += dot(vec_of(model.mesh.nodes[node]) - origin, sums.inward_area()) / 3;
  if (!(volume > 0)) setting.refuse("a gas needs a closed cavity, but these faces enclose the solid");
  return volume;
}

ActuatorRow drive_pressure(ModelData& model, const Pressure& pressure, const Setting& setting) {
  if (int{pressure.value != 0} + int{pressure.volume_change.has_value()} + int{pressure.gas.has_value()} > 1) {
    (setting / (pressure.gas ? "gas" : "volume_change"))
        .refuse(R"(a pressure takes just one of "value", "volume_change" and "gas")");
  }
  ActuatorRow row{};
  if (pressure.gas) {
    if (pressure.curve.shape != CurveShape::automatic) (setting / "curve").refuse("a sealed gas follows no curve");
    row.law = ActuatorLaw::gas;
    row.ambient = *pressure.gas;
    row.control = add_parameter_control(model, setting, "gas", {}, row.ambient, row.ambient);
  } else if (pressure.volume_change) {
    row.law = ActuatorLaw::constraint;
    row.control = add_parameter_control(model, setting, "volume_change", pressure.curve, 0, *pressure.volume_change);
  } else {
    row.control = add_load_control(model, setting, "value", pressure.curve, pressure.value * Vec{1, 1, 1}, 1);
  }
  row.command = model.conditions.controls[row.control].first_value;
  row.force = row.law == ActuatorLaw::given ? row.command : model.conditions.add_values(1);
  return row;
}

void prepare_pressures(ModelData& model, std::span<const RestModuli> /*moduli*/) {
  for (int index = 0; index < count_of(model.setup.pressures); ++index) {
    const Item item{{"pressure", index}, "a pressure"};
    const Pressure& pressure = model.setup.pressures[index];
    const FoundFaces faces = simulated_faces(model, pressure.nodes, pressure.faces, item);
    if (faces.boundary.empty()) {
      item.setting.refuse(
          "a pressure acts on no surface: all its faces lie inside the solid, where it has no side to push on");
    }
    if (!faces.inner.empty()) {
      model.warnings.push_back(
          fmt::format("pressure {} leaves out {} inside the solid, where it has no side to push on", index + 1,
                      counted(count_of(faces.inner), "face")));
    }
    ActuatorRow actuator = drive_pressure(model, pressure, item.setting);
    const std::vector<FaceRow> rows = rows_of_faces(model, faces.boundary, actuator.force);
    if (pressure.gas) {
      actuator.size = volume_of_gas(model, rows, item.setting / "gas");
      actuator.stiffness = actuator.ambient / actuator.size;
    }
    model.conditions.tables.append(pressed_faces, rows);
    add_loaded_faces(model, LoadedFace::Kind::pressure, actuator.force, faces.boundary);
    const std::size_t first_load = model.table(load_table).size();
    const int control = actuator.law == ActuatorLaw::given ? actuator.control : -1;
    for (const auto& [node, sums] : area_sums(model, rows))
      model.add_load({{node}, actuator.force, control, /*from_faces=*/true, sums.inward_area()});
    add_actuator(model, actuator, first_load);
  }
}

std::span<const ActuatorRow> actuators_of_pressures(const ModelData& model) {
  return model.table(actuator_table).first(model.setup.pressures.size());
}

double extent_in_mesh(const ModelData& model, std::span<const FaceRow> faces) {
  if (model.prestress.displacements.empty()) return 0;
  double extent = 0;
  for (const auto& [node, sums] : area_sums(model, faces, model.prestress.displacements))
    extent += sums.extent(model.initial_displacement(node));
  return extent;
}

template <class Real>
void upload_pressures(TermUploader<Real>& device) {
  const ModelData& model = device.model;
  const int each = nodes_per_face(model);
  std::vector<LoadedNode> nodes;
  std::vector<OppositeEdge> edges;
  std::vector<Real> weights;
  for (const ActuatorRow& actuator : actuators_of_pressures(model)) {
    const std::span faces = faces_of_value(model.table(pressed_faces), actuator.force);
    const std::vector<std::int32_t> face_nodes = nodes_of_faces(model, faces);
    const std::vector<LoadSlot> loads = device.loads_of(actuator.force);
    const Csr uses = uses_by_load(face_nodes, loads);
    for (int i = 0; i < count_of(loads); ++i) {
      const int first = count_of(edges);
      for (const int use : uses[i]) {
        const std::int32_t* const face = &face_nodes[use - use % each];
        for (const auto& [second, third, weight] : area_terms(use % each, each)) {
          edges.push_back({device.number(face[second]), device.number(face[third])});
          if (each > 3) weights.push_back(static_cast<Real>(6 * weight));
        }
      }
      nodes.push_back({device.number(loads[i].node), loads[i].slot, first, count_of(edges)});
    }
    const int groups = groups_for(count_of(loads));
    nodes.insert(nodes.end(), groups * items_per_group - loads.size(), {0, -1, 0, 0});
    device.place_actuator(groups, extent_in_mesh(model, faces));
  }
  auto& stage = device.template stage<ActuatorStage<Real>>();
  stage.groups_of_faces = count_of(nodes) / items_per_group;
  device.arena.add(stage.face_nodes, std::move(nodes));
  device.arena.add(stage.edges, std::move(edges));
  device.arena.add(stage.edge_weights, std::move(weights));
}

void measure_pressures(const Observation& now, Measurements& measurements) {
  for (const ActuatorReading& reading : now.actuators.first(now.model.setup.pressures.size()))
    measurements.pressures.push_back({reading.force, 0 - reading.extent});
}

void report_pressures(const Setup& setup, const Measurements& measurements, std::vector<Reading>& readings) {
  for (std::size_t i = 0; i < setup.pressures.size(); ++i) {
    const std::string name = name_or_number(setup.pressures[i].name, "pressure", i);
    const auto [value, volume_change] = measured(measurements.pressures, i);
    readings.push_back({{"pressures", name, "value"}, name + "_value", {value}, "Pa"});
    readings.push_back({{"pressures", name, "volume_change"}, name + "_volume_change", {volume_change}, "m³"});
  }
}

void linearise_pressures(const ModelData& model, std::span<const Vector> displacements,
                         std::span<const double> /*values*/, TermMatrix& matrix) {
  for (const ActuatorRow& actuator : actuators_of_pressures(model)) {
    const std::span faces = faces_of_value(model.table(pressed_faces), actuator.force);
    for (const auto& [node, sums] :
         area_sums(model, faces.first(actuator.is_dense() ? faces.size() : 0), displacements))
      matrix.gradients.add(node, -sums.inward_area());
    matrix.gradients.nodes.close_row();
  }
}

// A closed surface, or one whose rim is held, has a potential. At other rims these sums do not cancel. A constraint's
// extent there has a gradient that is not minus the area.
void transpose_pressures(const VirtualWork& work) {
  const ModelData& model = work.model;
  for (int index = 0; index < count_of(model.setup.pressures); ++index) {
    const int force = actuators_of_pressures(model)[index].force;
    const double pressure = work.values[force].x;
    const double multiplier = work.multipliers[index];
    for (const FaceRow& face : faces_of_value(model.table(pressed_faces), force)) {
      const auto at = [&](int i) { return corner_of(model.mesh, face.nodes[i], work.displacements, {}); };
      const auto motion = [&](int i) { return vec_of(work.motions[face.nodes[i]]); };
      for (int i = 0; i < nodes_per_face(model); ++i) {
        for (const auto& [second, third, weight] : area_terms(i, nodes_per_face(model))) {
          const Corner<double> a = relative_to(at(i), at(second));
          const Corner<double> b = relative_to(at(i), at(third));
          const Vec to_a = a.rest + a.displacement;
          const Vec to_b = b.rest + b.displacement;
          const Vec moved = multiplier * at(i).displacement;
          const Vec by_a = pressure * cross(to_b, motion(i)) + cross(0.5 * to_b - (1.0 / 6) * b.displacement, moved);
          const Vec by_b = pressure * cross(motion(i), to_a) + cross(moved, 0.5 * to_a - (1.0 / 6) * a.displacement);
          const Vec turning = cross(motion(second) - motion(i), to_b) + cross(to_a, motion(third) - motion(i));
          AreaSums<double> sums;
          sums.add(1, a, b);
          const Vec own = multiplier * (sums.swept - 0.5 * sums.now) - pressure * turning - by_a - by_b;
          for (const auto& [place, sum] : {std::pair{i, own}, {second, by_a}, {third, by_b}})
            work.product[face.nodes[place]] = work.product[face.nodes[place]] + weight * sum;
        }
      }
    }
  }
}

}  // namespace

extern const Term pressure_term{.prepare = prepare_pressures,
                                .upload = {upload_pressures<float>, upload_pressures<double>},
                                .measure = measure_pressures,
                                .report = report_pressures,
                                .linearise = linearise_pressures,
                                .transpose = transpose_pressures};

}  // namespace tetfem::detail
