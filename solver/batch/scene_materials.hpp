#pragma once

#include "solver/layout/element_order.hpp"

namespace tetfem::detail {

/// What a scene's record holds of its materials: the arrays of `material_fields.hpp`, and the elements' scales.
inline constexpr int material_arrays = 5;

struct PackedMaterials {
  double stiffening;  // the most that any modulus at rest is over the model's
  std::array<std::vector<std::byte>, material_arrays> arrays;
};

/// The constants that each scene has been given, on the host.
class SceneMaterials {
 public:
  /// Both must outlive it.
  SceneMaterials(const ModelData& model, const Plan& plan, Precision precision, int scenes);

  /// Of the scenes after these changes. It keeps them unless it throws `InputError`.
  [[nodiscard]] std::vector<PackedMaterials> change(int material, std::span<const std::int32_t> scenes,
                                                    std::span<const MaterialChange> changes);

 private:
  template <class Real>
  [[nodiscard]] PackedMaterials pack(ModelData& changed) const;

  const ModelData& model_;
  const Plan& plan_;
  Precision precision_;
  std::vector<RestModuli> moduli_;
  ElementOrder order_;
  std::vector<std::vector<MaterialChange>> constants_;  // per scene and material; empty while they are the model's
};

}  // namespace tetfem::detail
