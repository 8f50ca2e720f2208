#pragma once

// What the supports and the force terms declare to the rest of the solver, which knows none of them by name.

#include <array>
#include <string_view>

#include "solver/common/vectors.hpp"
#include "solver/model/tables.hpp"
#include "tetfem/curve.hpp"

namespace tetfem::detail {

using ControlValue = std::array<double, control_width>;

/// A quantity that follows a curve, until a program takes it over. The curve's factor picks a value along the keys.
struct Control {
  std::string key;  // as users name it, such as `force[0].total`
  ControlKind kind = ControlKind::load;
  Curve curve{};                     // never automatic
  std::vector<ControlValue> keys{};  // two or more, for factors at equal intervals from 0 to 1
  int width = 3;                     // of a load, as users give it. One number fills the whole vector
  int first_value = -1;              // among a step's boundary values: a load's vector, a pose, or a support's matrix
  bool scales_stiffness = false;     // then stability checks are given its peak
  double inner_force = 0;            // the 2-norm of the forces that a unit of it causes within the elements, N
  double inner_motion = 0;           // and of the displacements that count as none beside those, m
};

/// The force on a node is `weight` times a boundary value, component by component. No node has two of one value.
struct NodalLoad {
  std::int32_t nodes[1];
  std::int32_t value;
  std::int32_t control = -1;  // whose vector that value is; -1 if the force only resists
  bool from_faces = false;    // each rank finds the weight from its own faces, and the ranks add theirs up
  Vec weight{};               // at rest. A stage may replace it ahead of each force pass
};
inline constexpr TableName<NodalLoad> load_table{"loads"};

/// A part of a simulation's state: [layers][items][width] numbers. Checkpoints store it under its name.
struct StateField {
  static constexpr const char* over_nodes = "nodes";
  static constexpr const char* over_tets = "tets";
  static constexpr const char* over_spare_pieces = "spare pieces";  // see `CuttingData`
  /// Any number of rows, and none at the start. Each rank stores its own, and is given those of all.
  static constexpr const char* listed = "list";

  std::string name;
  std::string domain;  // one of those, or the table whose rows are the items
  int width = 1;
  int layers = 1;
  bool is_optional = false;  // whoever uses it stores it when it matters. If it is missing, it is 0
};

// Every model has these four.
inline constexpr const char* displacement_field = "displacement";
inline constexpr const char* velocity_field = "half_step_velocity";
inline constexpr const char* history_field = "history";  // see viscosity.hpp
inline constexpr const char* dropped_history_field = "history_dropped";

// Explicit dynamics has these too; see `LanczosFields`.
inline constexpr const char* measured_bounds_field = "frequency.node_bounds";
inline constexpr std::array lanczos_fields{"lanczos.state", "lanczos.latest", "lanczos.next"};

struct Conditions {
  std::vector<Control> controls;  // the supports' first, in their order. Checkpoints count them in this order
  int gravity_control = -1;
  int contact_value = -1;  // scales contact's loads: 1, but 0 in a step, which contact corrects afterwards
  int value_count = 0;     // boundary values of a step; see `StepTable`
  std::vector<std::int32_t> unit_values;     // those that are always 1, for weights that are whole forces
  std::vector<std::int32_t> bounded_values;  // those whose loads get bounds on their stiffness from a stage
  bool has_support_states = false;           // each support has its second value
  bool has_stages = false;                   // on any rank
  bool has_free_bodies = false;              // likewise
  bool has_shared_nodes = false;             // some supports overlap
  Tables tables;
  std::vector<StateField> fields;
  std::vector<double> stiffnesses;  // per node, the most that the terms add at rest, N/m. Empty means none
  double contact_stiffness = 0;     // a bound on the implicit solver's penalty at a node, N/m

  /// Returns the index of the first.
  int add_values(int count) { return (value_count += count) - count; }
  int add_unit_value() { return unit_values.emplace_back(add_values(1)); }

  /// -1 if there is none. It allocates nothing.
  [[nodiscard]] int find_control(std::string_view key) const;
  /// Of the key `list[index].member`, which must exist. It allocates nothing.
  [[nodiscard]] int control_of(std::string_view list, int index, std::string_view member) const;
};

}  // namespace tetfem::detail
