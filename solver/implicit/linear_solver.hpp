#pragma once

#include <functional>

#include "solver/common/records.hpp"
#include "solver/implicit/direct.hpp"
#include "solver/implicit/equations.hpp"
#include "solver/layout/target.hpp"

namespace tetfem::detail {

enum class LinearEnd { solved, negative_curvature, unfinished, failed };

/// Conjugate gradients on the tangent, with a preconditioner that it renews when that pays.
class LinearSolver {
 public:
  /// All that carries over from one solve to the next. A run that has it again gets the same bits.
  struct Memory {
    std::shared_ptr<const Linearisation> state;  // that the preconditioner is for; null if it is to be renewed
    double motion = 0;                           // since then, m
    double stale_after = 1e300;                  // a motion that has spoilt a preconditioner
    double fresh_pace = 0;                       // iterations for each factor of e, while it was new
    bool multigrid_was_slow = false;

    void store(Records& records) const;
    /// Throws `InputError` if the records make no sense.
    [[nodiscard]] static Memory read(const RecordReader& reader, const ModelData& model);
  };

  /// The model and the equations must outlive it. `should_stop` is asked in each iteration.
  LinearSolver(const ModelData& model, Equations& equations, const Target& target, std::function<bool()> should_stop);

  /// For the state that the equations last evaluated. The error's energy norm ends below `tolerance` of the answer's,
  /// whose square counts only up to `most_work`. It overwrites `right`. After `negative_curvature`, `out` is what it
  /// had reached, and still leads downhill.
  LinearEnd solve(Triple* right, double tolerance, double most_work, Triple* out);
  /// The preconditioner's answer alone. Returns false if there is no preconditioner.
  bool estimate(const Triple* right, Triple* out);

  /// The same from a new one.
  bool solve_assembled(const Triple* right, Triple* out);

  /// After `negative_curvature`.
  [[nodiscard]] Triple* direction() const { return direction_; }
  [[nodiscard]] double curvature() const { return curvature_; }

  /// The body has moved this far, m.
  void note_motion(double reach) { memory_.motion += reach; }
  /// The next solve makes a new preconditioner.
  void forget() { memory_ = {.state = {}, .multigrid_was_slow = memory_.multigrid_was_slow}; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  void recall(Memory memory) { memory_ = std::move(memory); }
  /// Whether the preconditioner is a factorisation, and so solves in an iteration or two while it is new.
  [[nodiscard]] bool is_direct() const;

 private:
  Preconditioner& preconditioner();
  bool renew();
  /// Sets the preconditioner up for the state in memory, unless it is already.
  bool catch_up();
  LinearEnd iterate(Triple* right, double tolerance, int most, Triple* out);

  const ModelData& model_;
  Equations& equations_;
  const DeviceAlgebra& algebra_;
  std::function<bool()> should_stop_;
  InstructionSet instruction_set_;
  bool on_gpu_;
  std::optional<DirectPlan> plan_;                      // until it is used
  int multigrid_budget_;                                // the iterations that take as long as a factorisation
  std::unique_ptr<Preconditioner> direct_, multigrid_;  // each from when it is first needed
  Triple* direction_;
  Triple* product_;
  Triple* preconditioned_;
  double curvature_ = 0;
  double work_ = 0;
  double most_work_ = 0;
  int iterations_ = 0;

  Memory memory_;
  std::shared_ptr<const Linearisation> set_up_for_;
};

}  // namespace tetfem::detail
