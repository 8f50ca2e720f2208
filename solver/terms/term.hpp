#pragma once

// A force term is one kind of load or contact. docs/architecture.md says how to add one.

#include <tuple>

#include "solver/device/term_uploader.hpp"
#include "solver/model/controls.hpp"
#include "tetfem/results.hpp"

namespace tetfem::detail {

/// The present state, as measurements see it.
struct Observation {
  const ModelData& model;
  const Controls& controls;
  std::span<const Ramp> factors;                // per control
  std::span<const NodeSample<double>> samples;  // of the model's watched nodes

  [[nodiscard]] const NodeSample<double>& sample_of(int node) const;
  /// Adds a support's `force` at one of its nodes, which this rank counts.
  void add_reaction(int support, int node, const Vec& force, Measurements& measurements) const;
};

/// A result as users see it: in the summary under `path`, and in the history as `column`, with x, y and z for a vector.
/// One with no column is not in the history.
struct Reading {
  std::vector<std::string> path;
  std::string column;
  std::vector<double> values;
};

/// All but `prepare` may be null.
struct Term {
  template <class Real>
  using Upload = void (*)(TermUploader<Real>&);

  /// Checks its items of the set-up, and declares in `model.conditions` what they need: controls, nodal loads, tables,
  /// state fields and a bound on their stiffness. Throws `SettingError`.
  void (*prepare)(ModelData& model, std::span<const RestModuli> moduli);
  /// Fills in its stages, which hold its forces and their products with the tangent; see kernels/terms/phase.hpp.
  std::tuple<Upload<float>, Upload<double>> upload{};
  void (*measure)(const Observation& now, Measurements& measurements) = nullptr;
  /// Names its measurements. Any that are missing count as zeros, which gives a history its header.
  void (*report)(const Setup& setup, const Measurements& measurements, std::vector<Reading>& readings) = nullptr;
};

/// In the order of their controls, which checkpoints rely on: a new term goes last.
[[nodiscard]] std::span<const Term* const> force_terms();

/// Of the probes, the supports, the terms and contact, in the order of a history's columns.
[[nodiscard]] std::vector<Reading> readings_of(const Setup& setup, const Measurements& measurements);

// For the terms.

/// Adds the control `item.member`, which takes a load from nothing to `full` on its curve. Returns its index.
int add_load_control(ModelData& model, const Setting& item, std::string_view member, const Curve& curve,
                     const Vec& full, int width = 3);

/// For each of the `loads`, whose nodes rise, its places among the nodes of the loaded faces.
[[nodiscard]] Csr uses_by_load(std::span<const std::int32_t> face_nodes, std::span<const LoadSlot> loads);

[[nodiscard]] inline std::vector<double> numbers_of(const Vector& vector) { return {vector.begin(), vector.end()}; }

template <class T>
[[nodiscard]] T measured(const std::vector<T>& list, std::size_t index) {
  return index < list.size() ? list[index] : T{};
}

}  // namespace tetfem::detail
