// Follower pressures.

#include "solver/common/text.hpp"
#include "solver/model/items.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::detail {
namespace {

struct PressedFace {
  std::int32_t nodes[3];  // anticlockwise from outside
  std::int32_t value;     // the pressure's boundary value
};
constexpr TableName<PressedFace> pressed_faces{"pressed faces"};

void prepare_pressures(ModelData& model, std::span<const RestModuli> /*moduli*/) {
  for (int index = 0; index < count_of(model.setup.pressures); ++index) {
    const Pressure& pressure = model.setup.pressures[index];
    const Item item{{"pressure", index}, "a pressure"};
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
    const int control =
        add_load_control(model, item.setting, "value", pressure.curve, pressure.value * Vec{1, 1, 1}, 1);
    const int value = model.conditions.controls[control].first_value;
    std::vector<PressedFace> rows;
    std::map<std::int32_t, Vec> inward_areas;
    for (const Triangle& face : faces.boundary) {
      rows.push_back({{face[0], face[1], face[2]}, value});
      for (const int node : face) inward_areas[node] = inward_areas[node] - (1.0 / 3) * area_of(model.mesh, face);
    }
    model.conditions.tables.append(pressed_faces, rows);
    for (const auto& [node, area] : inward_areas) model.add_load({{node}, value, control, /*from_faces=*/true, area});
    model.conditions.has_stages = true;
  }
}

template <class Real>
void upload_pressures(TermUploader<Real>& device) {
  const Conditions& conditions = device.model.conditions;
  std::map<int, std::vector<Triangle>> faces_of_value;
  for (const auto& [nodes, value] : conditions.tables[pressed_faces])
    faces_of_value[value].push_back(std::to_array(nodes));

  std::vector<LoadedNode> nodes;
  std::vector<OppositeEdge> edges;
  for (int index = 0; index < count_of(device.model.setup.pressures); ++index) {
    const int value = conditions.controls[conditions.control_of("pressure", index, "value")].first_value;
    const std::vector<Triangle>& faces = faces_of_value[value];
    const std::vector<LoadSlot> loads = device.loads_of(value);
    const Csr corners = corners_by_load(faces, loads);
    for (int i = 0; i < count_of(loads); ++i) {
      nodes.push_back(
          {device.number(loads[i].node), loads[i].slot, count_of(edges), count_of(edges) + count_of(corners[i])});
      for (const int corner : corners[i]) {
        const Triangle& face = faces[corner / 3];
        edges.push_back({device.number(face[(corner + 1) % 3]), device.number(face[(corner + 2) % 3])});
      }
    }
  }
  auto& stage = device.template stage<PressureStage<Real>>();
  stage.count = count_of(nodes);
  device.arena.add(stage.nodes, std::move(nodes));
  device.arena.add(stage.edges, std::move(edges));
}

}  // namespace

extern const Term pressure_term{.prepare = prepare_pressures,
                                .upload = {upload_pressures<float>, upload_pressures<double>}};

}  // namespace tetfem::detail
