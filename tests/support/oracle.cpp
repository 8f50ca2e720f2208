#include "tests/support/oracle.hpp"

#include <Eigen/Geometry>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

namespace tetfem::testing {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;

Vector3d vector_of(const Vector& v) { return Vector3d(v.data()); }
Eigen::Map<Vector3d> view_of(Vector& v) { return Eigen::Map<Vector3d>(v.data()); }

Matrix3d edges(const Field& points, const Tet& tet) {
  Matrix3d columns;
  for (int i = 0; i < 3; ++i) columns.col(i) = vector_of(points[tet[i + 1]]) - vector_of(points[tet[0]]);
  return columns;
}

// W = energy + bulk / 2 strain^2, with the derivatives of both by F.
struct Law {
  double energy = 0;
  Matrix3d stress = Matrix3d::Zero();
  double bulk = 0;
  double strain = 0;
  Matrix3d gradient;
};

// Any function of the isochoric C, from its derivative by that.
Matrix3d isochoric_stress(const Matrix3d& f, const Matrix3d& by_c) {
  const Matrix3d fictitious = 2 * std::pow(f.determinant(), -2.0 / 3) * f * by_c;
  return fictitious - fictitious.cwiseProduct(f).sum() / 3 * f.inverse().transpose();
}

Law law_of(const Material& material, int tet, const Matrix3d& f) {
  const auto parameter = [&](const char* name) { return material.parameters.at(name).front(); };
  const Matrix3d identity = Matrix3d::Identity();
  const Matrix3d c = std::pow(f.determinant(), -2.0 / 3) * f.transpose() * f;
  Law law{.strain = f.determinant() - 1, .gradient = f.determinant() * f.inverse().transpose()};
  if (material.parameters.contains("bulk")) {
    const double c01 = material.model == "mooney-rivlin" ? parameter("c01") : 0;
    law.bulk = parameter("bulk");
    law.energy = parameter("c10") * (c.trace() - 3) + c01 * ((c.trace() * c.trace() - c.squaredNorm()) / 2 - 3);
    Matrix3d by_c = (parameter("c10") + c01 * c.trace()) * identity - c01 * c;
    for (const Field& family : material.fibres) {
      const Vector3d along = vector_of(family[family.size() > 1 ? tet : 0]).normalized();
      const double strain = std::max(0.0, along.dot(c * along) - 1);
      law.energy += parameter("k1") / (2 * parameter("k2")) * std::expm1(parameter("k2") * strain * strain);
      by_c += parameter("k1") * strain * std::exp(parameter("k2") * strain * strain) * along * along.transpose();
    }
    law.stress = isochoric_stress(f, by_c);
    return law;
  }
  const double young = material.young_per_tet.empty() ? parameter("young") : material.young_per_tet[tet];
  const double shear = young / (2 + 2 * parameter("poisson"));
  law.bulk = young / (3 - 6 * parameter("poisson"));
  if (material.model == "neo-hookean") {
    law.energy = shear / 2 * (c.trace() - 3);
    law.stress = isochoric_stress(f, shear / 2 * identity);
    return law;
  }
  const Matrix3d green = (f.transpose() * f - identity) / 2;
  const Matrix3d deviator = green - green.trace() / 3 * identity;
  return {shear * deviator.squaredNorm(), 2 * shear * f * deviator, law.bulk, green.trace(), f};
}

double factor_of(const Curve& curve, double time, double automatic) {
  return curve.shape == CurveShape::sine ? std::sin(2 * std::numbers::pi * curve.frequency * time) : automatic;
}

// Calls `visit` with each boundary triangle among `nodes`, and its outward area at `points`.
template <class Visit>
void for_each_face(const TetMesh& mesh, const std::vector<std::int32_t>& nodes, const Field& points, Visit visit) {
  const std::set<int> chosen(nodes.begin(), nodes.end());
  std::map<std::set<int>, std::vector<int>> apexes;
  for (const Tet& tet : mesh.tets) {
    for (const int apex : tet) {
      std::set<int> face(tet.begin(), tet.end());
      face.erase(apex);
      if (std::ranges::all_of(face, [&](int node) { return chosen.contains(node); })) apexes[face].push_back(apex);
    }
  }
  for (const auto& [face, behind] : apexes) {
    if (behind.size() > 1) continue;
    const Tet tet{*face.begin(), *std::next(face.begin()), *face.rbegin(), behind.front()};
    const Matrix3d sides = edges(points, tet);
    visit(face, Vector3d(std::copysign(0.5, -edges(mesh.nodes, tet).determinant()) * sides.col(0).cross(sides.col(1))));
  }
}

}  // namespace

struct Oracle::Element {
  double volume;
  Matrix3d inverse_rest;
  Matrix3d f;
  Law law;
  double pressure;
};

// Per element and Prony term, at half steps.
struct Oracle::Histories {
  std::map<std::pair<int, int>, Matrix3d> values;

  void relax(Element& element, int tet, const Material& material, double behind, double ahead) {
    const auto share = [](double x) { return 1 - 1 / (1 + x + x * x / 2); };
    const Matrix3d target = std::pow(element.f.determinant(), 2.0 / 3) * element.f.inverse() * element.law.stress;
    for (int index = 0; index < std::ssize(material.prony); ++index) {
      const PronyTerm& term = material.prony[index];
      Matrix3d& history = values.try_emplace({tet, index}, Matrix3d::Zero()).first->second;
      const Matrix3d present = history + share(behind / term.time) * (target - history);
      element.law.stress -= isochoric_stress(element.f, term.share / 2 * present);
      history += share((behind + ahead) / term.time) * (target - history);
    }
  }
};

Oracle::Oracle(TetMesh mesh, Setup setup)
    : mesh_(std::move(mesh)), setup_(std::move(setup)), material_of_(mesh_.tets.size()), masses_(mesh_.nodes.size()) {
  for (int index = 0; index < std::ssize(setup_.materials); ++index) {  // the first fills the rest
    for (const int tet : setup_.materials[index].tets) material_of_[tet] = index;
  }
  for (int tet = 0; tet < std::ssize(mesh_.tets); ++tet) {
    const double volume = std::abs(edges(mesh_.nodes, mesh_.tets[tet]).determinant()) / 6;
    for (const int node : mesh_.tets[tet]) masses_[node] += setup_.materials[material_of_[tet]].density * volume / 4;
  }
}

std::vector<Oracle::Element> Oracle::elements_at(const Field& displacements) const {
  std::vector<Element> elements;
  std::vector changes(setup_.materials.size(), std::vector<double>(mesh_.nodes.size()));
  std::vector compliances = changes;
  for (const Tet& tet : mesh_.tets) {
    const int index = static_cast<int>(elements.size());
    const Matrix3d rest = edges(mesh_.nodes, tet);
    const Matrix3d f = Matrix3d::Identity() + edges(displacements, tet) * rest.inverse();
    const Law law = law_of(setup_.materials[material_of_[index]], index, f);
    elements.push_back({std::abs(rest.determinant()) / 6, rest.inverse(), f, law, law.bulk * law.strain});
    for (const int node : tet) {
      changes[material_of_[index]][node] += elements.back().volume * law.strain;
      compliances[material_of_[index]][node] += elements.back().volume / law.bulk;
    }
  }
  for (std::size_t tet = 0; tet < elements.size() && setup_.element == tetfem::Element::anp; ++tet) {
    elements[tet].pressure = 0;
    const int material = material_of_[tet];
    for (const int node : mesh_.tets[tet])
      elements[tet].pressure += changes[material][node] / compliances[material][node] / 4;
  }
  return elements;
}

double Oracle::strain_energy(const Field& displacements) const {
  const std::vector<Element> elements = elements_at(displacements);
  double energy = 0;
  for (std::size_t tet = 0; tet < elements.size(); ++tet) {
    double relaxed = 1;
    for (const PronyTerm& term : setup_.materials[material_of_[tet]].prony) relaxed -= term.share;
    const Element& element = elements[tet];
    energy += element.volume * (relaxed * element.law.energy + element.pressure * element.law.strain / 2);
  }
  return energy;
}

Field Oracle::forces_of(const std::vector<Element>& elements) const {
  Field forces(mesh_.nodes.size());
  for (std::size_t index = 0; index < elements.size(); ++index) {
    const Element& element = elements[index];
    const Matrix3d piola = element.law.stress + element.pressure * element.law.gradient;
    const Matrix3d columns = element.volume * piola * element.inverse_rest.transpose();
    for (int i = 0; i < 3; ++i) {
      view_of(forces[mesh_.tets[index][i + 1]]) += columns.col(i);
      view_of(forces[mesh_.tets[index][0]]) -= columns.col(i);
    }
  }
  return forces;
}

Field Oracle::internal_forces(const Field& displacements) const { return forces_of(elements_at(displacements)); }

Field Oracle::external_forces(const Field& displacements, double time) const {
  Field forces(mesh_.nodes.size());
  Field deformed = mesh_.nodes;
  for (std::size_t node = 0; node < forces.size(); ++node) {
    view_of(forces[node]) = factor_of(setup_.gravity_curve, time, 1) * masses_[node] * vector_of(setup_.gravity);
    view_of(deformed[node]) += vector_of(displacements[node]);
  }
  for (const Force& force : setup_.forces) {
    for (const int node : force.nodes) {
      view_of(forces[node]) += factor_of(force.curve, time, 1) * vector_of(force.total) / force.nodes.size();
    }
  }
  for (const Traction& load : setup_.tractions) {
    for_each_face(mesh_, load.nodes, mesh_.nodes, [&](const std::set<int>& face, const Vector3d& area) {
      for (const int node : face)
        view_of(forces[node]) += factor_of(load.curve, time, 1) * area.norm() / 3 * vector_of(load.value);
    });
  }
  for (const Pressure& load : setup_.pressures) {
    for_each_face(mesh_, load.nodes, deformed, [&](const std::set<int>& face, const Vector3d& area) {
      for (const int node : face) view_of(forces[node]) -= factor_of(load.curve, time, 1) * load.value / 3 * area;
    });
  }
  return forces;
}

void Oracle::place_supports(Field& displacements, double time) const {
  const double x = time / (setup_.analysis.time_step * static_cast<double>(setup_.analysis.steps));
  for (const Support& support : setup_.supports) {
    const double factor =
        factor_of(support.curve, time, 6 * std::pow(x, 5) - 15 * std::pow(x, 4) + 10 * std::pow(x, 3));
    const Rotation rotation = support.rotation.value_or(Rotation{});
    const Eigen::AngleAxisd turn(factor * rotation.degrees * std::numbers::pi / 180,
                                 vector_of(rotation.axis).normalized());
    for (const int node : support.nodes) {
      const Vector3d arm = vector_of(mesh_.nodes[node]) - vector_of(rotation.origin);
      for (int axis = 0; axis < 3; ++axis) {
        if (const auto full = support.displacement[axis])
          displacements[node][axis] = factor * *full + (turn * arm - arm)[axis];
      }
    }
  }
}

Field Oracle::integrate(Field displacements, Field velocities) const {
  const double dt = setup_.analysis.time_step;
  const double half_damping = setup_.analysis.damping * dt / 2;
  Histories histories;
  for (int step = 0; step < setup_.analysis.steps; ++step) {
    std::vector<Element> elements = elements_at(displacements);
    for (int tet = 0; tet < std::ssize(elements); ++tet) {
      histories.relax(elements[tet], tet, setup_.materials[material_of_[tet]], step == 0 ? 0 : dt / 2, dt / 2);
    }
    const Field internal = forces_of(elements);
    const Field external = external_forces(displacements, step * dt);
    for (std::size_t node = 0; node < internal.size(); ++node) {
      for (int axis = 0; axis < 3 && masses_[node] > 0; ++axis) {
        const double acceleration = (external[node][axis] - internal[node][axis]) / masses_[node];
        double& v = velocities[node][axis];
        v = (step == 0 ? v + dt / 2 * acceleration : (1 - half_damping) * v + dt * acceleration) / (1 + half_damping);
        displacements[node][axis] += dt * v;
      }
    }
    place_supports(displacements, (step + 1) * dt);
  }
  return displacements;
}

}  // namespace tetfem::testing
