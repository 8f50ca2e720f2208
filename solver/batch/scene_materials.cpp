#include "solver/batch/scene_materials.hpp"

#include "solver/common/requirements.hpp"
#include "solver/layout/material_fields.hpp"
#include "solver/model/masses.hpp"

namespace tetfem::detail {
namespace {

template <class T>
std::vector<std::byte> bytes_of(const std::vector<T>& items) {
  const std::span bytes = std::as_bytes(std::span(items));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

SceneMaterials::SceneMaterials(const ModelData& model, const Plan& plan, Precision precision, int scenes)
    : model_(model), plan_(plan), precision_(precision), moduli_(rest_moduli(model.materials)), constants_(scenes) {
  if (!model.materials.arrays.scales.empty()) order_ = find_element_order(model, plan);
}

template <class Real>
PackedMaterials SceneMaterials::pack(ModelData& changed) const {
  changed.materials = model_.materials_of(changed.setup);
  const std::vector<RestModuli> moduli = rest_moduli(changed.materials);
  lump_compliances(changed, moduli);
  bound_stiffnesses(changed, moduli);
  double stiffening = model_.conditions.stiffnesses.empty() ? 0 : 1;  // the force terms stay as they are
  for (std::size_t tet = 0; tet < moduli.size(); ++tet)
    stiffening =
        std::max({stiffening, moduli[tet].bulk / moduli_[tet].bulk, moduli[tet].young() / moduli_[tet].young()});
  const std::span order(plan_.original_node);
  return {stiffening,
          {bytes_of(rest_field<Real>(changed, order)), bytes_of(pressure_factor_fields<Real>(changed, order)),
           bytes_of(volume_factor_field<Real>(changed, order)), bytes_of(material_entries<Real>(changed.materials)),
           bytes_of(order_.arranged<Real>(changed.materials.arrays.scales, changed.materials.tet_count))}};
}

std::vector<PackedMaterials> SceneMaterials::change(int material, std::span<const std::int32_t> scenes,
                                                    std::span<const MaterialChange> changes) {
  require_item(material, model_.setup.materials.size(), "material");
  if (scenes.size() != changes.size())
    throw InputError(fmt::format("there are {} changes of material for {} scenes", changes.size(), scenes.size()));
  if (model_.setup.prestress) Setting("prestress").refuse("set_material does not go with prestress");
  for (const int scene : scenes) {
    if (scene < 0 || scene >= count_of(constants_))
      throw InputError(fmt::format("there is no scene {} in a batch of {}", scene, constants_.size()));
  }
  if (model_.materials.arrays.scales.empty() &&
      std::ranges::any_of(changes, [](const MaterialChange& it) { return !it.young_per_tet.empty(); })) {
    (Setting("material", material) / "young")
        .refuse("a scene takes a modulus for each element only if the set-up has those; give it young_per_tet");
  }
  std::vector<PackedMaterials> packed(scenes.size());
  std::vector<std::vector<MaterialChange>> next(scenes.size());
  parallel_for(count_of(scenes), 1, [&](int index) {
    ModelData changed = model_;
    std::vector<Material>& materials = changed.setup.materials;
    const std::vector<MaterialChange>& earlier = constants_[scenes[index]];
    for (int i = 0; i < count_of(earlier); ++i) {
      materials[i].parameters = earlier[i].parameters;
      materials[i].young_per_tet = earlier[i].young_per_tet;
    }
    try {
      apply_change(changes[index], material, materials[material]);
      packed[index] = precision_ == Precision::float32 ? pack<float>(changed) : pack<double>(changed);
    } catch (const SettingError& error) {
      throw SettingError(error.setting(), fmt::format("scene {}: {}", scenes[index], error.what()));
    }
    for (Material& it : materials) next[index].push_back({std::move(it.parameters), std::move(it.young_per_tet)});
  });
  for (std::size_t index = 0; index < scenes.size(); ++index) constants_[scenes[index]] = std::move(next[index]);
  return packed;
}

}  // namespace tetfem::detail
