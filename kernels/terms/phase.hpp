#pragma once

// A force term that depends on the deformation works its forces out ahead of each force pass, in *stages*, and leaves
// them in the nodes' loads. A stage provides:
//
//   in               the `StageInputs`, which the engine fills
//   size()           its count of items; 0 if the model has no such term
//   operator()       the work of one item
//
// Stages of one *phase* do not depend on each other, so they share one launch or barrier. They also run ahead of a
// stability check, for their `bounds`. The x and y of a weight times its peak value then add up to a stiffness k at its
// node, such that diag(k) bounds the term's tangent.

#include <type_traits>

#include "kernels/problem.hpp"

namespace tetfem::detail {

/// A node that one item of a term acts on, and its range in a list of that term.
struct alignas(16) LoadedNode {
  std::int32_t node;
  std::int32_t load;  // into `NodeFields::loads`; -1 if the stage passes it over
  std::int32_t first, end;
};

/// Rows of numbers, each of which a back end adds up in double and in a fixed order.
template <class T>
struct Rows {
  int count;
  const std::int64_t* starts;  // and one more
  T* values;
};

template <class Real>
struct StageInputs {
  const Vec4<Real>* rest;  // see `NodeFields` for these three
  const Vec4<Real>* displacement;
  NodeLoad<Real>* loads;
  StepInputs<Real> step;
};

template <class... Stages>
struct Phase : Stages... {
  template <class Visit>
  TETFEM_INLINE void for_each(Visit visit) const {
    (visit(static_cast<const Stages&>(*this)), ...);
  }
  template <class Visit>
  TETFEM_INLINE void change_each(Visit visit) {
    (visit(static_cast<Stages&>(*this)), ...);
  }
  [[nodiscard]] TETFEM_INLINE bool empty() const { return ((static_cast<const Stages&>(*this).size() == 0) && ...); }
};

/// All the device's work for the force terms.
template <class Real, class First, class Second, class Actuators>
struct PhasedStages {
  First first;
  Rows<double> summands;  // the first phase writes them
  double* sums;           // and the second reads their totals, over all ranks
  Second second;

  [[nodiscard]] TETFEM_INLINE bool empty() const { return first.empty() && second.empty(); }

  [[nodiscard]] TETFEM_INLINE const Actuators& actuators() const { return first; }

  template <class Stage>
  Stage& get() {
    if constexpr (std::is_base_of_v<Stage, First>) {
      return first;
    } else {
      return second;
    }
  }
};

template <class Stages, class Real>
TETFEM_INLINE Stages at_step(Stages phase, const StepInputs<Real>& step) {
  phase.change_each([&](auto& stage) { stage.in.step = step; });
  return phase;
}

/// `run` carries out a phase, the reductions, or what is left of the actuators' work, on some back end. With no
/// boundary values, only the internal forces are wanted.
TETFEM_EITHER_SIDE
template <class Stages, class Real, class Run>
TETFEM_INLINE void run_stages(const Stages& stages, const StepInputs<Real>& step, const Run& run) {
  if (step.boundary_values == nullptr) return;
  if (!stages.first.empty()) run.phase(at_step(stages.first, step));
  if (stages.actuators().needs_sums(step)) run.finish(stages.actuators(), step);
  if (stages.summands.count > 0) run.reduce(stages.summands, stages.sums);
  if (!stages.second.empty()) run.phase(at_step(stages.second, step));
}

/// What the stages are given ahead of a stability check.
template <class Real>
TETFEM_INLINE StepInputs<Real> inputs_for_bounds(const NodeFields<Real>& nodes) {
  return {.row = nullptr,
          .boundary_values = nodes.term_stiffnesses != nullptr ? nodes.peak_values : nullptr,
          .lag = 0,
          .bounds = true};
}

}  // namespace tetfem::detail
