// Membranes. Their loads' weights are for a unit of Young's modulus, which is their boundary value.

#include <numbers>
#include <numeric>

#include "mesh/parallel.hpp"
#include "solver/model/items.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::detail {
namespace {

constexpr TableName<FaceRow> membrane_faces{"membrane faces"};
// For each of those, the volume of each of its points in the mesh, m^3. It has the same nodes, to go to the same rank.
struct FaceVolumes {
  std::int32_t nodes[6];
  std::int32_t membrane;
  double volumes[3];
};
constexpr TableName<FaceVolumes> membrane_volumes{"membrane volumes"};

// Along the edges from corner 0, at rest.
std::array<Vec, 2> tangents_at(const ModelData& model, const std::int32_t* nodes, const FacePoint& at) {
  std::array<Vec, 2> tangents{};
  for (int i = 1; i < nodes_per_face(model); ++i) {
    const Vec position = vec_of(model.mesh.nodes[nodes[i]]) - vec_of(model.mesh.nodes[nodes[0]]);
    tangents = {tangents[0] + at.towards_second[i] * position, tangents[1] + at.towards_third[i] * position};
  }
  return tangents;
}

int points_per_face(const ModelData& model) { return count_of(membrane_points(nodes_per_face(model))); }

template <class Real>
MembranePoint<Real> point_of(const ModelData& model, const FaceVolumes& face, int point) {
  const FacePoint& at = membrane_points(nodes_per_face(model))[point];
  const auto [second, third] = tangents_at(model, face.nodes, at);
  const Vec along = unit_along(second);
  const Vec across = unit_along(third - dot(third, along) * along);
  const double poisson = model.setup.membranes[face.membrane].poisson;
  MembranePoint<Real> found{{narrowed<Real>(along), narrowed<Real>(across)},
                            {},
                            static_cast<Real>(face.volumes[point] / (2 * (1 + poisson))),
                            static_cast<Real>(poisson / (1 - poisson))};
  for (int i = 0; i < nodes_per_face(model); ++i) {
    const double slope = at.towards_second[i] / dot(second, along);
    found.slopes[i][0] = static_cast<Real>(slope);
    found.slopes[i][1] = static_cast<Real>((at.towards_third[i] - slope * dot(third, along)) / dot(third, across));
  }
  return found;
}

// Calls `visit(point, response)`.
void for_each_response(const ModelData& model, const FaceVolumes& face, const auto& displacement_of,
                       const auto& visit) {
  Vec moved[most_face_nodes]{};
  for (int i = 1; i < nodes_per_face(model); ++i)
    moved[i] = displacement_of(face.nodes[i]) - displacement_of(face.nodes[0]);
  for (int index = 0; index < points_per_face(model); ++index) {
    const MembranePoint<double> point = point_of<double>(model, face, index);
    visit(point, MembraneResponse<double>(point, moved, nodes_per_face(model)));
  }
}

// A quadratic face's mass is lumped as an element's is, and its weight in statics is consistent.
void add_face(ModelData& model, const FaceRow& row, int index) {
  const Membrane& membrane = model.setup.membranes[index];
  const int each = nodes_per_face(model);
  FaceVolumes face{{}, index, {}};
  std::ranges::copy(row.nodes, face.nodes);
  for (int point = 0; point < points_per_face(model); ++point) {
    const FacePoint& at = membrane_points(each)[point];
    const auto [second, third] = tangents_at(model, face.nodes, at);
    face.volumes[point] = membrane.thickness * at.weight * length_of(cross(second, third));
    const double mass = membrane.density * face.volumes[point];
    for (int i = 0; i < each; ++i) {
      model.masses[face.nodes[i]] += (each == 3 ? 1.0 / 3 : i < 3 ? 3.0 / 57 : 16.0 / 57) * mass;
      if (!model.gravity_masses.empty()) model.gravity_masses[face.nodes[i]] += at.shapes[i] * mass;
    }
  }
  for_each_response(
      model, face, [](int /*node*/) { return Vec{}; },
      [&](const MembranePoint<double>& /*point*/, const MembraneResponse<double>& response) {
        for (int i = 0; i < each; ++i) model.add_stiffness(face.nodes[i], membrane.young * response.bound(i, each));
      });
  model.conditions.tables.append(membrane_faces, {&row, 1});
  model.conditions.tables.append(membrane_volumes, {&face, 1});
}

void prepare_membranes(ModelData& model, std::span<const RestModuli> /*moduli*/) {
  for (int index = 0; index < count_of(model.setup.membranes); ++index) {
    const Membrane& membrane = model.setup.membranes[index];
    const Item item{{"membrane", index}, "a membrane"};
    if (membrane.poisson > 0.5)
      (item.setting / "poisson")
          .refuse("a membrane's Poisson's ratio must lie from 0 to 0.5, not {}", membrane.poisson);
    FoundFaces faces = simulated_faces(model, membrane.nodes, membrane.faces, item);
    std::ranges::copy(faces.inner, std::back_inserter(faces.boundary));
    Control& control =
        model.conditions
            .controls[add_parameter_control(model, item.setting, "young", {}, membrane.young, membrane.young)];
    control.scales_stiffness = true;
    const std::vector<FaceRow> rows = rows_of_faces(model, faces.boundary, control.first_value);
    for (const FaceRow& row : rows) add_face(model, row, index);
    add_loaded_faces(model, LoadedFace::Kind::membrane, control.first_value, faces.boundary);
    std::vector<std::int32_t> nodes = nodes_of_faces(model, rows);
    make_rising(nodes);
    for (const int node : nodes) model.add_load({.nodes = {node}, .value = control.first_value, .from_faces = true});
    std::ranges::copy(nodes, std::back_inserter(model.watched));
    model.conditions.has_stages = true;
  }
}

template <class Real>
void upload_membranes(TermUploader<Real>& device) {
  const ModelData& model = device.model;
  std::vector<std::int32_t> face_nodes;
  std::vector<LoadedNode> nodes;
  std::vector<std::int32_t> all_uses;
  for (int index = 0; index < count_of(model.setup.membranes); ++index) {
    const int value = model.conditions.controls[model.conditions.control_of("membrane", index, "young")].first_value;
    const std::vector<std::int32_t> own = nodes_of_faces(model, faces_of_value(model.table(membrane_faces), value));
    const std::vector<LoadSlot> loads = device.loads_of(value);
    const Csr uses = uses_by_load(own, loads);
    for (int i = 0; i < count_of(loads); ++i) {
      const int first = count_of(all_uses);
      for (const int use : uses[i]) all_uses.push_back(count_of(face_nodes) + use);
      nodes.push_back({device.number(loads[i].node), loads[i].slot, first, count_of(all_uses)});
    }
    for (const int node : own) face_nodes.push_back(device.number(node));
  }
  std::vector<MembranePoint<Real>> points;
  for (const FaceVolumes& face : model.table(membrane_volumes)) {
    for (int point = 0; point < points_per_face(model); ++point) points.push_back(point_of<Real>(model, face, point));
  }
  auto& of_faces = device.template stage<MembraneFaceStage<Real>>();
  of_faces.count = count_of(model.table(membrane_faces));
  of_faces.nodes_per_face = nodes_per_face(model);
  of_faces.points_per_face = points_per_face(model);
  device.arena.add_zeros(of_faces.forces, face_nodes.size());
  device.arena.add(of_faces.nodes, std::move(face_nodes));
  device.arena.add(of_faces.points, std::move(points));
  auto& of_nodes = device.template stage<MembraneNodeStage<Real>>();
  of_nodes.count = count_of(nodes);
  device.arena.add(of_nodes.nodes, std::move(nodes));
  device.arena.add(of_nodes.uses, std::move(all_uses));
  device.arena.after_placing([&of_faces, &of_nodes] { of_nodes.forces = of_faces.forces; });
}

double energy_of_membranes(const Observation& now) {
  const std::span faces = now.model.table(membrane_volumes);
  std::vector<double> moduli(now.model.setup.membranes.size());
  for (int index = 0; index < count_of(moduli); ++index) {
    const int control = now.model.conditions.control_of("membrane", index, "young");
    moduli[index] = now.controls.vector(control, now.factors[control].value).x;
  }
  std::vector<double> energies(faces.size());
  parallel_for(count_of(faces), light_work / 32, [&](int face) {
    const std::int32_t* const nodes = faces[face].nodes;
    const auto add_piece = [&](const auto& copy_of, double share) {
      for_each_response(
          now.model, faces[face], [&](int node) { return now.sample_of(copy_of(node)).displacement; },
          [&](const MembranePoint<double>& /*point*/, const MembraneResponse<double>& response) {
            energies[face] += share * moduli[faces[face].membrane] * response.energy();
          });
    };
    if (!now.is_cut(nodes[0])) return add_piece(std::identity{}, 1);
    for_each_piece_of_face(*now.cuts, nodes, [&](const Triangle& copies, double share) {
      add_piece([&](int node) { return copies[std::find(nodes, nodes + 3, node) - nodes]; }, share);
    });
  });
  return std::accumulate(energies.begin(), energies.end(), 0.0);
}

// With L the gradient of a motion within the deformed plane, the second derivative of the energy is
// 2 mu det C^-b (b tr L^2 + |sym L|^2) + S : dF^T dF. Compression is left out of the last term.
void add_membrane_rows(const MembranePoint<double>& point, const MembraneResponse<double>& response, double young,
                       std::span<const std::int32_t> nodes, Couplings& couplings) {
  const auto add_row = [&](double weight, const Vec& of_first, const Vec& of_second) {
    if (!(weight > 0) || std::isinf(weight)) return;
    for (std::size_t i = 0; i < nodes.size(); ++i)
      couplings.add(nodes[i],
                    std::sqrt(young * weight) * (point.slopes[i][0] * of_first + point.slopes[i][1] * of_second));
    couplings.nodes.close_row();
  };
  const auto& [first, second] = response.columns;
  const Vec along = unit_along(first);
  const Vec across = unit_along(second - dot(second, along) * along);
  const double area = dot(first, along) * dot(second, across);
  if (!(area > 1e-3)) return;
  // The derivatives along these two, times the area's ratio, are a d/dx and b d/dx + c d/dy at rest.
  const double a = dot(second, across);
  const double b = -dot(second, along);
  const double c = dot(first, along);
  const double shear = point.weight * response.power();
  add_row((2 * point.exponent + 1) * shear, a * along + b * across, c * across);
  add_row(shear, a * along - b * across, -c * across);
  add_row(shear, a * across + b * along, c * along);
  const auto [xx, yy, xy] = response.stress();
  const double angle = std::atan2(2 * xy, xx - yy) / 2;
  for (const double side : {1.0, -1.0}) {
    const double turned = angle + (1 - side) * std::numbers::pi / 4;
    for (const Vec& axis : {along, across, cross(along, across)})
      add_row((xx + yy) / 2 + side * std::hypot((xx - yy) / 2, xy), std::cos(turned) * axis, std::sin(turned) * axis);
  }
}

void linearise_membranes(const ModelData& model, std::span<const Vector> displacements, std::span<const double> values,
                         TermMatrix& matrix) {
  const std::span faces = model.table(membrane_volumes);
  for (std::size_t face = 0; face < faces.size(); ++face) {
    for_each_response(
        model, faces[face], [&](int node) { return vec_of(displacements[node]); },
        [&](const MembranePoint<double>& point, const MembraneResponse<double>& response) {
          add_membrane_rows(point, response, values[model.table(membrane_faces)[face].value],
                            std::span(faces[face].nodes).first(nodes_per_face(model)), matrix.membranes);
        });
  }
}

}  // namespace

extern const Term membrane_term{.prepare = prepare_membranes,
                                .upload = {upload_membranes<float>, upload_membranes<double>},
                                .energy = energy_of_membranes,
                                .linearise = linearise_membranes};

}  // namespace tetfem::detail
