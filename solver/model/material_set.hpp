#pragma once

#include <span>
#include <vector>

#include "kernels/elements/laws.hpp"
#include "kernels/materials/parameters.hpp"
#include "tetfem/setup.hpp"

namespace tetfem::detail {

/// The contents of a `MaterialTable`, in host memory, less the histories.
struct MaterialArrays {
  std::vector<MaterialEntry<double>> entries;
  std::vector<Relaxation<double>> terms;
  std::vector<std::uint16_t> entry_of_unit;
  std::vector<double> scales;
  std::vector<double> fibres;
};

/// A model's materials, checked. Each simulated tetrahedron is a unit, and each material an entry. A field has a value
/// for each quadrature point.
struct MaterialSet {
  MaterialArrays arrays;
  std::vector<MaterialParameters> parameters;  // instantaneous
  int tet_count = 0;
  int points = 1;                   // of each
  int history_terms = 0;            // the most that any material has
  int channels = 1;                 // of nodal pressures
  bool uniform = false;             // `UniformLaw` will do
  bool own_volume_strains = false;  // see `MaterialTable`
  // Stress may jump between zones. A zone is a material or, if its Young's moduli take just a few values, one of those.
  std::vector<std::int32_t> zone_of_tet;  // empty if there is one
  std::vector<std::int32_t> material_of_zone;

  [[nodiscard]] int zone_of(int tet) const { return zone_of_tet.empty() ? 0 : zone_of_tet[tet]; }
  [[nodiscard]] std::size_t history_size() const { return std::size_t{6} * history_terms * points * tet_count; }
  /// With `history`, of six fields a term, it can evaluate viscous materials too.
  [[nodiscard]] MixedLaw<double> law(double* history = nullptr) const;
  [[nodiscard]] std::vector<ElasticModuli> initial_moduli_of_entries() const;
  /// Whether any has an active stress, once that term is prepared.
  [[nodiscard]] bool is_active() const;
  /// For an entry with its `own_fibres`.
  void set_fibres(int tet, int point, const Fibres<double>& fibres);
};

/// `original_tet` gives the number of each of the repaired `mesh`'s tetrahedra among the `input_tets`. Nodes beyond the
/// `given_nodes` were added on edges. Throws
/// `SettingError`.
[[nodiscard]] MaterialSet assign_materials(const Setup& setup, const TetMesh& mesh, int given_nodes,
                                           std::span<const std::int32_t> original_tet, int input_tets);

/// `material` is the set-up's with that index. Throws `SettingError` if the change gives Young's modulus twice.
void apply_change(const MaterialChange& change, int index, Material& material);

/// Whether a parameter is a stiffness that Prony terms relax, Pa.
[[nodiscard]] bool is_shear_parameter(std::string_view name);

/// Of one element at rest, with no relaxation. Pa.
struct RestModuli {
  double bulk;
  double bound;  // see response.hpp

  /// Roughly.
  [[nodiscard]] double young() const { return 2 * (bound - bulk); }
};

/// One for each simulated tetrahedron.
[[nodiscard]] std::vector<RestModuli> rest_moduli(const MaterialSet& materials);

/// At small strain and with no relaxation, before an element's own scale. Pa.
[[nodiscard]] ElasticModuli initial_moduli(const MaterialEntry<double>& entry);

[[nodiscard]] inline ElementPlace place_of(int tet, int point = 0) { return {tet, point, 1}; }

}  // namespace tetfem::detail
