#pragma once

#include <variant>

#include "solver/device/field_registry.hpp"

namespace tetfem::detail {

/// A `NodalLoad` on the device.
struct LoadSlot {
  std::int32_t node;  // of the model
  std::int32_t slot;  // into `NodeFields::loads`
};

/// A simulation's stages, for a term's work between steps.
template <class Real>
struct TermDevice {
  Executor<Real>& executor;
  TermStages<Real>& stages;
};
using AnyTermDevice = std::variant<TermDevice<float>, TermDevice<double>>;

/// What a force term is given to put itself on a device.
template <class Real>
class TermUploader {
 public:
  /// `order` gives the model's number for each node of the device. All must outlive this, and all but the arena the
  /// simulation too.
  TermUploader(const ModelData& data, std::span<const std::int32_t> order, Arena& memory, FieldRegistry<Real>& fields,
               TermStages<Real>& stages);

  const ModelData& model;
  Arena& arena;

  /// The device's number for a node of the model.
  [[nodiscard]] std::int32_t number(int node) const { return number_[node]; }
  [[nodiscard]] std::span<const std::int32_t> numbers() const { return number_; }
  /// The loads of one boundary value, in the order in which they were added.
  [[nodiscard]] std::vector<LoadSlot> loads_of(int value) const;
  /// Per row of `load_table`.
  [[nodiscard]] std::span<const std::int32_t> slots() const { return slots_; }

  template <class Stage>
  [[nodiscard]] Stage& stage() {
    return stages_.template get<Stage>();
  }

  enum class Changes : bool { between_calls, in_steps };

  /// Allocates a state field that the term has declared, as zeros.
  template <class T>
  void add_field(const std::string& name, T*& pointer, Changes changes) {
    const StateField& field = model.field(name);
    assert_that(sizeof(T) == field.width * sizeof(Real) && field.domain != StateField::over_tets,
                "a term's field is over nodes or a table, and as wide as its type");
    const bool nodal = field.domain == StateField::over_nodes;
    const std::size_t count = field.layers * (nodal ? order_.size() : model.item_count(field.domain));
    arena.add_zeros(pointer, count);
    fields_.add(name, pointer, {.order = nodal ? order_ : std::span<const std::int32_t>{}});
    if (changes == Changes::in_steps) fields_.roll_back(arena, pointer, count);
  }

  /// Points to the [count][items] numbers of `ResultSums` that the term has declared.
  void add_results(std::string_view name, Real*& values);
  /// A reduction in every step, over all ranks: a stage of the first phase writes [rows][columns] `summands`, and one
  /// of the second reads a sum for each row. `columns` may differ from row to row.
  void add_reduction(std::span<const int> columns, double*& summands, const double*& sums);

  /// Adds the nodes' loads, and all that the stages share. Call it once, after the terms.
  void finish(NodeFields<Real>& nodes);

 private:
  template <class T>
  void add_rows(Rows<T>& rows, const std::vector<std::int64_t>& starts);
  void add_stiffnesses();

  std::span<const std::int32_t> order_;
  FieldRegistry<Real>& fields_;
  TermStages<Real>& stages_;
  std::vector<std::int32_t> number_;
  Csr rows_of_node_;   // of `load_table`, by the device's numbers
  Csr rows_of_value_;  // and by boundary value
  std::vector<std::int32_t> slots_;
  std::vector<std::int64_t> result_starts_{0};
  std::vector<std::int64_t> summand_starts_{0};
};

}  // namespace tetfem::detail
