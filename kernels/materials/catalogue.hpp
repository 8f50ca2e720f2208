#pragma once

// The registered materials, as the host's set-up code sees them.

#include <string>
#include <vector>

#include "kernels/materials/parameters.hpp"
#include "kernels/materials/registry.hpp"

namespace tetfem::detail {

struct MaterialKind {
  std::string name;
  std::vector<std::string> parameter_names;
  bool isochoric;
  bool takes_fibres;
};

/// Indexed by `AnyMaterial::model`. Neo-Hookean is the first.
[[nodiscard]] const std::vector<MaterialKind>& material_kinds();

/// For float and double. Throws `SettingError` if the parameters are impossible.
template <class Real>
[[nodiscard]] AnyMaterial<Real> make_material(int model, const MaterialParameters& parameters);

}  // namespace tetfem::detail
