#include "tests/support/materials.hpp"

#include <algorithm>

namespace tetfem::testing {
namespace {

template <class Real>
detail::Response<Real> response_of(const detail::AnyMaterial<Real>& any, const Matrix& h, int families) {
  const detail::Deformation<Real> d = detail::deformation_from(tensor_of<Real>(h));
  detail::Response<Real> response{};
  detail::visit_material(any,
                         [&](const auto& material) { response = material.respond(d, sample_fibres<Real>(families)); });
  return response;
}

}  // namespace

int model_number(const std::string& name) {
  const std::vector<detail::MaterialKind>& kinds = detail::material_kinds();
  return static_cast<int>(std::ranges::find(kinds, name, &detail::MaterialKind::name) - kinds.begin());
}

Solid::Solid(const MaterialSpec& spec)
    : in_double_(make<double>(spec)), in_float_(make<float>(spec)), families_(spec.families) {
  detail::visit_material(in_double_, [&](const auto& material) { bulk_ = material.bulk; });
}

detail::Response<double> Solid::respond(const Matrix& h) const { return response_of(in_double_, h, families_); }

detail::Response<float> Solid::respond_in_float(const Matrix& h) const { return response_of(in_float_, h, families_); }

double Solid::energy(const Matrix& h) const {
  const detail::Response<double> response = respond(h);
  return response.energy + bulk_ / 2 * response.volume.value * response.volume.value;
}

Matrix Solid::stress(const Matrix& h) const {
  const detail::Response<double> response = respond(h);
  return matrix_of(response.stress) + bulk_ * response.volume.value * matrix_of(response.volume.gradient);
}

double Solid::bound(const Matrix& h, double pressure) const { return modulus_bound(respond(h), bulk_, pressure); }

Curvatures Solid::curvatures(const Matrix& h) const {
  constexpr double step = 1e-7;
  Curvatures result;
  for (int i = 0; i < 9; ++i) {
    Matrix change = Matrix::Zero();
    change(i) = step;
    const detail::Response<double> ahead = respond(h + change);
    const detail::Response<double> behind = respond(h - change);
    Eigen::Map<Matrix>(result.shape.col(i).data()) = (matrix_of(ahead.stress) - matrix_of(behind.stress)) / (2 * step);
    Eigen::Map<Matrix>(result.volume.col(i).data()) =
        (matrix_of(ahead.volume.gradient) - matrix_of(behind.volume.gradient)) / (2 * step);
  }
  return result;
}

bool Solid::stretches_fibres(const Matrix& strain) const {
  const auto lengthens = [&](const detail::Vec3<double>& fibre) {
    const Eigen::Vector3d along(fibre.x, fibre.y, fibre.z);
    return along.dot(strain * along) > strain.trace() / 3;
  };
  const detail::Fibres<double> fibres = sample_fibres<double>(families_);
  return families_ > 0 && (lengthens(fibres.first) || lengthens(fibres.second));
}

}  // namespace tetfem::testing
