// The costly algebra of the material tests. It is flattened, or the linker would swap in their unoptimised Eigen.

#include <Eigen/SVD>

#include <algorithm>

#include "tests/support/materials.hpp"

namespace tetfem::testing {
namespace {

Matrix times(const Tangent& tangent, const Matrix& m) {
  Matrix product;
  for (int i = 0; i < 9; ++i) product(i) = contract(Eigen::Map<const Matrix>(tangent.col(i).data()), m);
  return product;
}

}  // namespace

[[gnu::flatten]] Eigen::Vector3d signed_stretches(const Matrix& h) {
  const Matrix f = h + Matrix::Identity();
  Eigen::Vector3d stretches = f.jacobiSvd().singularValues();
  if (f.determinant() < 0) stretches[2] = -stretches[2];
  return stretches;
}

[[gnu::flatten]] double stiffest(const Tangent& tangent, const Matrix& start) {
  // Of full rank: `start` itself, and the matrix with its axes and equal singular values.
  const Eigen::JacobiSVD<Matrix> svd(start, Eigen::ComputeFullU | Eigen::ComputeFullV);
  const Matrix even = svd.matrixU() * svd.matrixV().transpose() / 3;
  const Matrix scaled = start / svd.singularValues().sum();
  double most = std::max(contract(even, times(tangent, even)), contract(scaled, times(tangent, scaled)));

  // Of rank one: power iteration on each factor in turn, shifted so that it climbs.
  const double shift = tangent.norm() / 4 + 1e-30;
  Eigen::Vector3d u = svd.matrixU().col(0);
  Eigen::Vector3d v = svd.matrixV().col(0);
  for (int step = 0; step < 12; ++step) {
    u = (times(tangent, u * v.transpose()) * v + shift * u).normalized();
    const Matrix image = times(tangent, u * v.transpose());
    most = std::max(most, u.dot(image * v));
    v = (image.transpose() * u + shift * v).normalized();
  }
  return most;
}

}  // namespace tetfem::testing
