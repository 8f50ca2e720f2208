#pragma once

// A force term is one kind of load or contact. docs/architecture.md says how to add one.

#include <tuple>

#include "mesh/surface.hpp"
#include "solver/common/couplings.hpp"
#include "solver/cutting/loaded_faces.hpp"
#include "solver/device/term_uploader.hpp"
#include "solver/model/actuators.hpp"
#include "solver/model/controls.hpp"
#include "tetfem/results.hpp"

namespace tetfem::detail {

/// The present state, as measurements see it.
struct Observation {
  const ModelData& model;
  const Controls& controls;
  std::span<const Ramp> factors;                // per control
  std::span<const NodeSample<double>> samples;  // of the model's watched nodes, and then of the copies that cuts add
  std::span<const ActuatorReading> actuators;
  const CutMesh* cuts = nullptr;

  /// Whether a cut has changed anything at a node, or made it.
  [[nodiscard]] bool is_cut(int node) const { return cuts != nullptr && cuts->all_changed_nodes().has(node); }
  /// Of the same node, or -1.
  [[nodiscard]] int next_copy(int node) const { return is_cut(node) ? cuts->copy(node).next : -1; }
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
  /// Only those of actuators, and the probes' rotations, have one. In the history they follow the energies, since its
  /// earlier columns keep their places from release to release.
  const char* unit = nullptr;

  [[nodiscard]] bool follows_energies() const { return unit != nullptr; }
};

/// The terms' stiffness, as preconditioners take it.
struct TermMatrix {
  Couplings springs;
  Couplings cables;     // what their tensions add against turning
  Couplings membranes;  // each row has the nodes of one face, in their order
  Couplings gradients;  // a row for each actuator: that of its extent if it `is_dense`, and otherwise empty
};

/// For the adjoint method. The terms' share of the tangent K is the derivative of minus their forces.
struct VirtualWork {
  const ModelData& model;
  std::span<const Vector> displacements, motions;
  std::span<const Vec4<double>> values;  // the boundary values
  std::span<const double> multipliers;   // per actuator: for a constraint, that of its adjoint equation
  std::span<Vec> product;                // gets (K^T - K) times the motions
  std::span<Vec> by_values;              // gets the derivatives of minus the loads' work, beyond their `NodalLoad`s'
};

/// All but `prepare` may be null.
struct Term {
  template <class Real>
  using Upload = void (*)(TermUploader<Real>&);

  /// Checks its items of the set-up, and declares in `model.conditions` what they need: controls, nodal loads, tables,
  /// state fields and a bound on their stiffness. Throws `SettingError`.
  void (*prepare)(ModelData& model, std::span<const RestModuli> moduli);
  /// Fills in its stages, which find its forces; see kernels/terms/phase.hpp.
  std::tuple<Upload<float>, Upload<double>> upload{};
  void (*measure)(const Observation& now, Measurements& measurements) = nullptr;
  /// Names its measurements. Any that are missing count as zeros, which gives a history its header.
  void (*report)(const Setup& setup, const Measurements& measurements, std::vector<Reading>& readings) = nullptr;
  /// What it stores on this rank, J.
  double (*energy)(const Observation& now) = nullptr;
  /// `values` has the x of each boundary value.
  void (*linearise)(const ModelData& model, std::span<const Vector> displacements, std::span<const double> values,
                    TermMatrix& matrix) = nullptr;
  /// For a term whose forces have no potential.
  void (*transpose)(const VirtualWork& work) = nullptr;
};

/// In the order of their controls, which checkpoints rely on: a new term goes last.
[[nodiscard]] std::span<const Term* const> force_terms();

/// Of the probes, the supports, the terms and contact, in the order of a history's columns.
[[nodiscard]] std::vector<Reading> readings_of(const Setup& setup, const Measurements& measurements);

// For the terms.

/// Adds the control `item.member`, which takes a load from nothing to `full` on its curve. Returns its index.
int add_load_control(ModelData& model, const Setting& item, std::string_view member, const Curve& curve,
                     const Vec& full, int width = 3);

/// Likewise for a number that goes `from` one value `to` another. With no curve it moves as a support does.
int add_parameter_control(ModelData& model, const Setting& item, std::string_view member, const Curve& curve,
                          double from, double to);

/// The `name`, or else `<kind>_<position from 1>`.
[[nodiscard]] std::string name_or_number(const std::string& name, std::string_view kind, std::size_t index);

/// A face, and the boundary value of the item that it belongs to.
struct FaceRow {
  std::int32_t nodes[6];  // as in `QuadraticTriangle`. A linear face has its corners twice
  std::int32_t value;
};
[[nodiscard]] inline int nodes_per_face(const ModelData& model) { return model.is_quadratic() ? 6 : 3; }
[[nodiscard]] std::vector<FaceRow> rows_of_faces(const ModelData& model, std::span<const Triangle> faces, int value);
/// Those of a table that have this value. The values must rise.
[[nodiscard]] std::span<const FaceRow> faces_of_value(std::span<const FaceRow> faces, int value);
/// [faces][nodes of each].
[[nodiscard]] std::vector<std::int32_t> nodes_of_faces(const ModelData& model, std::span<const FaceRow> faces);

/// For each of the `loads`, whose nodes rise, its places among the nodes of the loaded faces.
[[nodiscard]] Csr uses_by_load(std::span<const std::int32_t> face_nodes, std::span<const LoadSlot> loads);

[[nodiscard]] inline std::vector<double> numbers_of(const Vector& vector) { return {vector.begin(), vector.end()}; }

template <class T>
[[nodiscard]] T measured(const std::vector<T>& list, std::size_t index) {
  return index < list.size() ? list[index] : T{};
}

}  // namespace tetfem::detail
