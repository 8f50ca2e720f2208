#pragma once

// Materials on Eigen's matrices, for the tests of their formulas. Every `h` is F - I.

#include <Eigen/Core>
#include <Eigen/Geometry>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kernels/materials/catalogue.hpp"

namespace tetfem::testing {

using Matrix = Eigen::Matrix3d;
using Tangent = Eigen::Matrix<double, 9, 9>;  // on matrices flattened by columns
using Values = std::map<std::string, std::vector<double>>;

struct MaterialSpec {
  std::string model;
  Values values;
  int families = 0;
};

int model_number(const std::string& name);

template <class Real>
detail::AnyMaterial<Real> make(const MaterialSpec& spec) {
  return detail::make_material<Real>(model_number(spec.model), {spec.values, spec.families});
}

template <class T>
detail::Fibres<T> sample_fibres(int families) {
  const detail::Vec3<T> first{T(0.8), T(0.6), T(0)};
  return {first, families == 2 ? detail::Vec3<T>{T(6.0 / 7), T(-3.0 / 7), T(2.0 / 7)} : first};
}

template <class Real>
detail::Mat3<Real> tensor_of(const Matrix& matrix) {
  const auto m = [&](int row, int column) { return static_cast<Real>(matrix(row, column)); };
  return {{m(0, 0), m(0, 1), m(0, 2)}, {m(1, 0), m(1, 1), m(1, 2)}, {m(2, 0), m(2, 1), m(2, 2)}};
}

template <class T, class Read = std::identity>
Matrix matrix_of(const detail::Mat3<T>& m, Read read = {}) {
  Matrix result;
  result << read(m.x.x), read(m.x.y), read(m.x.z), read(m.y.x), read(m.y.y), read(m.y.z), read(m.z.x), read(m.z.y),
      read(m.z.z);
  return result;
}

inline double contract(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

/// Falling in size. The last has the sign of J.
Eigen::Vector3d signed_stretches(const Matrix& h);

/// The most that a search from `start` finds of dF : tangent : dF, over the square of the sum of dF's singular values.
double stiffest(const Tangent& tangent, const Matrix& start);

/// Second derivatives by F.
struct Curvatures {
  Tangent shape, volume;
};

/// A material with the `sample_fibres`.
class Solid {
 public:
  explicit Solid(const MaterialSpec& spec);

  [[nodiscard]] const detail::MaterialKind& kind() const { return detail::material_kinds()[in_double_.model]; }
  [[nodiscard]] detail::Response<double> respond(const Matrix& h) const;
  [[nodiscard]] detail::Response<float> respond_in_float(const Matrix& h) const;
  /// These three include the volumetric term.
  [[nodiscard]] double energy(const Matrix& h) const;
  [[nodiscard]] Matrix stress(const Matrix& h) const;
  [[nodiscard]] double bound(const Matrix& h, double pressure) const;
  /// By finite differences.
  [[nodiscard]] Curvatures curvatures(const Matrix& h) const;
  /// Whether the deviator of a small strain lengthens a fibre.
  [[nodiscard]] bool stretches_fibres(const Matrix& strain) const;

 private:
  detail::AnyMaterial<double> in_double_;
  detail::AnyMaterial<float> in_float_;
  int families_;
  double bulk_ = 0;
};

}  // namespace tetfem::testing
