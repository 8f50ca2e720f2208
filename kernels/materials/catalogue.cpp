#include "kernels/materials/catalogue.hpp"

#include <fmt/core.h>

#include <type_traits>

#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

template <class Real, template <class> class... Models>
std::vector<MaterialKind> kinds_of(const OneOf<Real, Models...>& /*registered*/) {
  return {MaterialKind{Models<Real>::name,
                       {Models<Real>::parameter_names.begin(), Models<Real>::parameter_names.end()},
                       Models<Real>::isochoric,
                       Models<Real>::takes_fibres}...};
}

template <class Storage>
Storage store(int place, const MaterialParameters& parameters) {
  if constexpr (Storage::count > 1) {
    if (place != 0) return {.rest = store<typename Storage::Rest>(place - 1, parameters)};
  }
  return {.first = Storage::Model::from(parameters)};
}

}  // namespace

const std::vector<MaterialKind>& material_kinds() {
  static const std::vector<MaterialKind> kinds = kinds_of(RegisteredMaterials<double>{});
  return kinds;
}

template <class Real>
AnyMaterial<Real> make_material(int model, const MaterialParameters& parameters) {
  static_assert(std::is_trivially_copyable_v<AnyMaterial<Real>>);
  if (model < 0 || model >= RegisteredMaterials<Real>::count) {
    throw SettingError("model", fmt::format("there is no material model number {}", model));
  }
  return {model, store<RegisteredMaterials<Real>>(model, parameters)};
}

template AnyMaterial<float> make_material(int, const MaterialParameters&);
template AnyMaterial<double> make_material(int, const MaterialParameters&);

}  // namespace tetfem::detail
