#pragma once

// A law gives each element its material. Passes are compiled for both laws, so that the plain case pays for nothing.

#include "kernels/elements/viscosity.hpp"
#include "kernels/materials/neo_hookean.hpp"

namespace tetfem::detail {

/// The mean of an element's nodal pressures, or that it has to find its own.
template <class T>
struct GivenPressure {
  bool nodal;
  T value;
  LaneOf<T> kept = 0;  // the share of the bulk modulus that the nodal pressures leave to it

  [[nodiscard]] TETFEM_INLINE T or_own(const T& bulk, const T& volume_strain) const {
    if (!nodal) return bulk * volume_strain;
    return kept > 0 ? value + T(kept) * bulk * volume_strain : value;
  }
};

/// What a stability check asks of an element.
template <class T>
struct StiffnessBound {
  T modulus;     // Pa; see response.hpp
  T energy;      // J/m^3
  T of_volume;   // the part of the modulus that is K (d theta)^2
  T correction;  // what the other parts lack without it
};

/// `weight` scales the shape's stiffness, and `relaxed_weight` its energy.
template <class T>
TETFEM_INLINE StiffnessBound<T> stiffness_bound_of(Response<T> response, const T& bulk, const GivenPressure<T>& given,
                                                   const T& weight, const T& relaxed_weight) {
  const T pressure = given.or_own(bulk, response.volume.value);
  response.modulus = weight * response.modulus;
  // Summed over the mesh, p theta / 2 is the volumetric energy of either element.
  return {modulus_bound(response, bulk, pressure),
          relaxed_weight * response.energy + T(0.5) * pressure * response.volume.value,
          bulk * squared_norm_bound(response.volume.gradient), compression_correction(response.volume, bulk, pressure)};
}

/// One elastic neo-Hookean material, held in registers.
template <class RealType>
struct UniformLaw {
  using Real = RealType;
  static constexpr bool mixed = false;

  NeoHookean<Real> material;
  Real kept = 0;  // see `MaterialEntry`

  [[nodiscard]] TETFEM_INLINE Real kept_share(const ElementPlace& /*place*/) const { return kept; }

  /// First Piola-Kirchhoff.
  template <class T>
  TETFEM_INLINE Mat3<T> stress(const Deformation<T>& d, const ElementPlace& /*place*/, const GivenPressure<T>& given,
                               const HistoryStep<Real>& /*step*/) const {
    return material.stress(d, given.or_own(T(material.bulk), d.dilatation));
  }
  template <class T>
  TETFEM_INLINE StiffnessBound<T> stiffness_bound(const Deformation<T>& d, const ElementPlace& /*place*/,
                                                  const GivenPressure<T>& given) const {
    return stiffness_bound_of(material.respond(d, Fibres<T>{}), T(material.bulk), given, T(1), T(1));
  }
};

template <class Real>
TETFEM_INLINE UniformLaw<Real> uniform_law_of(const MaterialEntry<Real>& entry) {
  UniformLaw<Real> law{entry.constants.storage.first, entry.kept};
  law.material.shear *= entry.instant;
  return law;
}

/// Any materials, by region, with data and histories per element.
template <class RealType>
struct MixedLaw {
  using Real = RealType;
  static constexpr bool mixed = true;

  MaterialTable<Real> table;

  /// 6 V theta.
  template <class T>
  TETFEM_OUTLINE T volume_change(const Tetrahedron<T>& tet, const ElementPlace& place) const {
    const RestShape<T> shape = rest_shape(tet);
    T strain(0);
    respond(deformation_of(tet, shape), place,
            [&](const Response<T>& response, Real /*bulk*/) { strain = response.volume.value; });
    return shape.six_volumes * strain;
  }

  template <class T>
  TETFEM_OUTLINE Mat3<T> stress(const Deformation<T>& d, const ElementPlace& place, const GivenPressure<T>& given,
                                const HistoryStep<Real>& step) const {
    const MaterialEntry<Real>& entry = entry_at(place);
    return stress_with(d, place, given, step, entry, active_stress(entry), [&](auto use) { respond(d, place, use); });
  }

  /// The same, where `find_response` does what `respond` would.
  template <class T, class Factors, class FindResponse>
  TETFEM_INLINE Mat3<T> stress_with(const Deformation<T>& d, const ElementPlace& place, const GivenPressure<T>& given,
                                    const HistoryStep<Real>& step, const Factors& entry, Real active,
                                    FindResponse find_response) const {
    const T scale = entry.own_scales ? load_field<T>(table, table.scales, place, 0) : T(1);
    HistoryPair<T> histories{};
    if (entry.term_count > 0) histories.load(table, entry, place, 0);
    Mat3<T> of_shape{};
    Mat3<T> gradient{};
    T pressure(0);
    find_response([&](const Response<T>& response, Real bulk) {
      of_shape = response.stress;
      gradient = response.volume.gradient;
      pressure = given.or_own(scale * T(bulk), response.volume.value);
    });
    if (entry.term_count > 0) {
      const Viscosity<T> viscosity(d, {table, entry, place, step.behind, histories}, of_shape);
      viscosity.advance(table, entry, place, step);
      of_shape = combine(T(1), of_shape, T(-1), viscosity.relief(), T(0));
    }
    Mat3<T> passive = combine(scale * T(entry.instant), of_shape, pressure, gradient, T(0));
    if (active == 0) return passive;
    const Vec3<T> fibre = fibres_at<T>(place).first;  // the gradient of active |F f|^2 / 2
    return add_outer(passive, T(active) * add_product(fibre, d.h, fibre), fibre);
  }

  template <class T>
  TETFEM_OUTLINE StiffnessBound<T> stiffness_bound(const Deformation<T>& d, const ElementPlace& place,
                                                   const GivenPressure<T>& given) const {
    const MaterialEntry<Real>& entry = entry_at(place);
    const T scale = scale_at<T>(place);
    StiffnessBound<T> found{};
    respond(d, place, [&](const Response<T>& response, Real bulk) {
      found = stiffness_bound_of(response, scale * T(bulk), given, scale * T(entry.instant), scale * T(entry.relaxed));
    });
    if (entry.term_count > 0) {
      HistoryPair<T> histories;
      histories.load(table, entry, place, 0);
      const Viscosity<T> viscosity(d, {table, entry, place, Real(0), histories}, Mat3<T>{});
      found.modulus = found.modulus + scale * viscosity.modulus();
    }
    found.modulus = found.modulus + T(magnitude(active_stress(entry)));
    return found;
  }

  [[nodiscard]] TETFEM_INLINE const MaterialEntry<Real>& entry_at(const ElementPlace& place) const {
    return table.entries[table.entry_number(place.unit)];
  }
  [[nodiscard]] TETFEM_INLINE Real kept_share(const ElementPlace& place) const { return entry_at(place).kept; }
  /// Pa.
  [[nodiscard]] TETFEM_INLINE Real active_stress(const MaterialEntry<Real>& entry) const {
    return entry.active_value >= 0 && table.boundary_values != nullptr ? table.boundary_values[entry.active_value].x
                                                                       : 0;
  }
  template <class T>
  TETFEM_INLINE T scale_at(const ElementPlace& place) const {
    return entry_at(place).own_scales ? load_field<T>(table, table.scales, place, 0) : T(1);
  }

  /// Calls `use(response, bulk modulus)` for the element's material, before its scale.
  template <class T, class Use>
  TETFEM_INLINE void respond(const Deformation<T>& d, const ElementPlace& place, Use use) const {
    visit_material(entry_at(place).constants,
                   [&](const auto& material) { use(response_of(material, d, place), material.bulk); });
  }

  template <class Model, class T>
  TETFEM_INLINE Response<T> response_of(const Model& material, const Deformation<T>& d,
                                        const ElementPlace& place) const {
    Fibres<T> fibres{};
    if constexpr (Model::takes_fibres) fibres = fibres_at<T>(place);
    return material.respond(d, fibres);
  }

  template <class T>
  TETFEM_INLINE Fibres<T> fibres_at(const ElementPlace& place) const {
    const MaterialEntry<Real>& entry = entry_at(place);
    const auto family = [&](const Vec3<Real>& common, int first) {
      if (!entry.own_fibres) return Vec3<T>{T(common.x), T(common.y), T(common.z)};
      return Vec3<T>{load_field<T>(table, table.fibres, place, first),
                     load_field<T>(table, table.fibres, place, first + 1),
                     load_field<T>(table, table.fibres, place, first + 2)};
    };
    return {family(entry.fibres.first, 0), family(entry.fibres.second, 3), table.fibres_in_compression};
  }
};

/// The stress of a `MixedLaw`, for a unit that is known to be of this material. It keeps the constants in registers.
template <class RealType, class Model>
struct KnownLaw {
  using Real = RealType;
  static constexpr bool mixed = true;

  const MixedLaw<Real>& all;
  Model material;
  Real instant;
  bool own_scales;
  int first_term, term_count;
  Real active;

  TETFEM_INLINE Mat3<Real> stress(const Deformation<Real>& d, const ElementPlace& place,
                                  const GivenPressure<Real>& given, const HistoryStep<Real>& step) const {
    return all.stress_with(d, place, given, step, *this, active,
                           [&](auto use) { use(all.response_of(material, d, place), material.bulk); });
  }
};

}  // namespace tetfem::detail
