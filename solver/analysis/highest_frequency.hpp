#pragma once

#include <array>

#include "solver/common/records.hpp"
#include "solver/engine/engine.hpp"

namespace tetfem::detail {

/// Measures the highest natural frequency, which sets the stable time step, by Lanczos' method on differences of the
/// forces. A measurement is of one state, which the engine keeps, so its iterations can be spread over many frames.
/// Stability checks carry the result over to later states; see `grown_frequency`. Frequencies here are squared, 1/s^2.
///
/// All calls but `check` need the engine to be at its saved state.
class HighestFrequency {
 public:
  /// From noise, these come within about 2% of the highest.
  static constexpr int iterations = 24;

  HighestFrequency(Engine& engine, const ModelData& model) : engine_(engine), model_(model) {}

  /// A stability check.
  [[nodiscard]] Reduction check();
  /// The first of these is what `check` has just found.
  void start(const Reduction& check);
  /// Takes up to `count` iterations. Returns whether that has ended a measurement. A lone iteration only starts with
  /// `catch_up`, which must come before any more steps, and ends with the next `check`.
  bool iterate(std::int64_t count);
  void catch_up();
  /// Both of those, with no regard to earlier measurements. Returns what `check` would now find.
  Reduction measure(Reduction check);
  /// Checks then go by the stiffness bound alone.
  void forget();
  /// After `LanczosFields::forces` has been overwritten, or the engine has changed its precision.
  void forget_forces() { has_forces_ = false; }
  /// Ahead of a cut. A measurement that is under way goes on, and another follows it.
  void pause() {
    if (is_iterating_) end_iteration();
  }
  /// The nodes that it has changed take their bounds for those of the last measurement, now or at the next check.
  void note_cut(bool at_once) {
    if (at_once) static_cast<void>(engine_.check_stability(CheckFor::time_step, {.job = NodeJob::read_stability}));
    forget_forces();
    state_.is_cut = true;
  }

  [[nodiscard]] bool is_under_way() const { return state_.under_way; }
  /// Whether a new measurement is likely to give a longer step.
  [[nodiscard]] bool is_outdated(const Reduction& check) const;
  /// The share by which the check's estimate is above the last measurement.
  [[nodiscard]] double growth(const Reduction& check) const {
    return state_.measured > 0 ? check.frequency_estimate / state_.measured - 1 : 0;
  }
  /// What `check` would find at the state of the last measurement.
  [[nodiscard]] Reduction with_result(Reduction check) const;

  void store(Records& records);
  void check_state(const RecordReader& reader) const { static_cast<void>(read_state(reader)); }
  void load(const RecordReader& reader);

 private:
  struct State {
    double measured = 0;  // with its margin; 0 if there is none
    double bound = 0;     // at the state of that

    // Of the measurement that is under way.
    bool under_way = false;
    int taken = 0;
    double unit = 0;     // the bound at its state
    double travel = 0;   // of the most nudged node, m
    double largest = 0;  // of the next Lanczos vector at any node, or more
    std::array<double, iterations> alphas{};
    std::array<double, iterations + 1> betas{};  // the first is the size of the noise
    bool is_cut = false;                         // since the last measurement began

    /// See records.hpp.
    void list(const auto& record);
  };

  void start_iteration();
  bool end_iteration();
  void finish();
  [[nodiscard]] State read_state(const RecordReader& reader) const;

  Engine& engine_;
  const ModelData& model_;
  State state_;
  bool owes_iteration_ = false;
  bool is_iterating_ = false;
  bool has_forces_ = false;  // see `LanczosFields`
};

/// The longest stable step, s, by a stability check.
[[nodiscard]] double stability_limit(const Reduction& check, const ModelData& model);

/// The same for a model at rest, measured on the CPU.
[[nodiscard]] double measure_stability_limit(const ModelData& model);

}  // namespace tetfem::detail
