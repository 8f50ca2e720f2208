#pragma once

#include <memory>
#include <span>
#include <string>

#include "kernels/node_tasks.hpp"
#include "solver/plan.hpp"

namespace tetfem::detail {

/// One step, as an analysis asks for it. See `StepRow`.
struct StepSpec {
  double dt, keep, push;
  double load;    // the factor on gravity
  double motion;  // the factor on prescribed displacements, at the step's end
};

/// Velocities move from half a step before the present to half a step after it, with damping taken at the present.
[[nodiscard]] inline StepSpec central_difference(double last_dt, double dt, double damping, double load,
                                                 double motion) {
  const double behind = last_dt / 2;
  const double ahead = dt / 2;
  const double divisor = 1 + damping * ahead;
  return {.dt = dt,
          .keep = (1 - damping * behind) / divisor,
          .push = (behind + ahead) / divisor,
          .load = load,
          .motion = motion};
}

/// Supplies steps to an `Engine`.
class StepSource {
 public:
  virtual StepSpec next_step() = 0;
  /// Asked between batches.
  [[nodiscard]] virtual bool cancelled() const = 0;

 protected:
  ~StepSource() = default;
};

enum class Field { displacement, half_step_velocity, scratch };

/// Figures of the data layout, for benchmarks and tests.
struct LayoutFacts {
  std::size_t device_bytes = 0;
  int colors = 0;
  int tiles = 0;
  int fans = 0;
  int shared_nodes = 0;
  bool resident = false;
};

/// A model's arrays on one device. It hides the precision and the renumbering: all it takes and gives is in double,
/// and in the caller's node order.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Starts up to `count` steps, and returns how many: fewer only if cancelled. They may still be running.
  virtual std::int64_t step(std::int64_t count, StepSource& source) = 0;
  virtual void find_forces() = 0;
  /// A survey pass, then the task that reads what it found.
  virtual Tally survey(const NodeTask& task) = 0;
  virtual Tally visit_nodes(const NodeTask& task) = 0;

  virtual void read(Field field, std::span<Vector> out) = 0;
  /// An empty span means zeros.
  virtual void write(Field field, std::span<const Vector> values) = 0;
  [[nodiscard]] virtual std::int64_t inversions() = 0;

  [[nodiscard]] virtual std::int64_t steps_started() const = 0;
  /// Safe from any thread.
  [[nodiscard]] virtual std::int64_t steps_finished() const = 0;
  [[nodiscard]] virtual const LayoutFacts& facts() const = 0;
  [[nodiscard]] virtual std::string device_name() const = 0;
};

/// The model must outlive the engine.
[[nodiscard]] std::unique_ptr<Engine> make_engine(const ModelData& model, const Target& target);

}  // namespace tetfem::detail
