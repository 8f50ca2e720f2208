#include "tests/support/oracle.hpp"

#include <Eigen/Core>
#include <Eigen/LU>

#include <cmath>

namespace tetfem::testing {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;

Matrix3d edges(const Field& points, const Tet& tet) {
  Matrix3d columns;
  for (int i = 0; i < 3; ++i) columns.col(i) = Vector3d(points[tet[i + 1]].data()) - Vector3d(points[tet[0]].data());
  return columns;
}

struct ElementState {
  double volume;
  Matrix3d inverse_rest;
  Matrix3d f;
  double j;

  ElementState(const TetMesh& mesh, const Field& displacements, const Tet& tet)
      : volume(std::abs(edges(mesh.nodes, tet).determinant()) / 6),
        inverse_rest(edges(mesh.nodes, tet).inverse()),
        f(Matrix3d::Identity() + edges(displacements, tet) * inverse_rest),
        j(f.determinant()) {}
};

}  // namespace

Oracle::Oracle(TetMesh mesh, Setup setup)
    : mesh_(std::move(mesh)),
      setup_(std::move(setup)),
      shear_(setup_.material.young / (2 + 2 * setup_.material.poisson)),
      bulk_(setup_.material.young / (3 - 6 * setup_.material.poisson)),
      volumes_(mesh_.nodes.size()) {
  for (const Tet& tet : mesh_.tets) {
    for (const int node : tet) volumes_[node] += std::abs(edges(mesh_.nodes, tet).determinant()) / 24;
  }
  for (const double volume : volumes_) masses_.push_back(setup_.material.density * volume);
}

std::vector<double> Oracle::nodal_volume_ratios(const Field& displacements) const {
  std::vector<double> ratios(mesh_.nodes.size());
  for (const Tet& tet : mesh_.tets) {
    const ElementState element(mesh_, displacements, tet);
    for (const int node : tet) ratios[node] += element.volume * element.j / 4 / volumes_[node];
  }
  return ratios;
}

double Oracle::strain_energy(const Field& displacements) const {
  double energy = 0;
  for (const Tet& tet : mesh_.tets) {
    const ElementState element(mesh_, displacements, tet);
    energy += element.volume * shear_ / 2 * (std::pow(element.j, -2.0 / 3) * element.f.squaredNorm() - 3);
    if (setup_.element == Element::t4) energy += element.volume * bulk_ / 2 * std::pow(element.j - 1, 2);
  }
  if (setup_.element == Element::anp) {
    const std::vector<double> ratios = nodal_volume_ratios(displacements);
    for (std::size_t node = 0; node < ratios.size(); ++node) {
      energy += volumes_[node] * bulk_ / 2 * std::pow(ratios[node] - 1, 2);
    }
  }
  return energy;
}

Field Oracle::internal_forces(const Field& displacements) const {
  const std::vector<double> ratios = nodal_volume_ratios(displacements);
  Field forces(mesh_.nodes.size());
  for (const Tet& tet : mesh_.tets) {
    const ElementState element(mesh_, displacements, tet);
    const double mean_ratio = (ratios[tet[0]] + ratios[tet[1]] + ratios[tet[2]] + ratios[tet[3]]) / 4;
    const double pressure = bulk_ * ((setup_.element == Element::anp ? mean_ratio : element.j) - 1);
    const Matrix3d inverse_t = element.f.inverse().transpose();
    const Matrix3d piola =
        shear_ * std::pow(element.j, -2.0 / 3) * (element.f - element.f.squaredNorm() / 3 * inverse_t) +
        pressure * element.j * inverse_t;
    const Matrix3d columns = element.volume * piola * element.inverse_rest.transpose();
    for (int i = 0; i < 3; ++i) {
      Eigen::Map<Vector3d>(forces[tet[i + 1]].data()) += columns.col(i);
      Eigen::Map<Vector3d>(forces[tet[0]].data()) -= columns.col(i);
    }
  }
  return forces;
}

Field Oracle::integrate(Field displacements, Field velocities) const {
  const Analysis& analysis = setup_.analysis;
  const double dt = analysis.time_step;
  const double half_damping = analysis.damping * dt / 2;
  for (std::int64_t step = 0; step < analysis.steps; ++step) {
    const Field forces = internal_forces(displacements);
    for (std::size_t node = 0; node < forces.size(); ++node) {
      for (int axis = 0; axis < 3 && masses_[node] > 0; ++axis) {
        const double acceleration = setup_.gravity[axis] - forces[node][axis] / masses_[node];
        double& v = velocities[node][axis];
        v = (step == 0 ? v + dt / 2 * acceleration : (1 - half_damping) * v + dt * acceleration) / (1 + half_damping);
        displacements[node][axis] += dt * v;
      }
    }
    const double x = static_cast<double>(step + 1) / static_cast<double>(analysis.steps);
    const double ramp = 6 * std::pow(x, 5) - 15 * std::pow(x, 4) + 10 * std::pow(x, 3);
    for (const Support& support : setup_.supports) {
      for (int axis = 0; axis < 3; ++axis) {
        const std::optional<double> full = support.displacement[axis];
        if (!full) continue;
        for (const int node : support.nodes) displacements[node][axis] = ramp * *full;
      }
    }
  }
  return displacements;
}

}  // namespace tetfem::testing
