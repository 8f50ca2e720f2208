#pragma once

#include <chrono>
#include <deque>
#include <mutex>

#include "view/hand.hpp"

namespace tetfem::detail {

struct ForceRow {
  std::int64_t serial;
  double time;                // simulated, s
  std::vector<Vector> tools;  // N
};

struct SessionStatus {
  bool is_paused;
  std::string fault;
  double real_time_factor;
  double frames_per_second;  // of the loop
  std::optional<int> tool_in_use;
  std::vector<double> sliders;
  std::vector<ForceRow> rows;
  std::vector<PressureReading> given_pressures{};  // those with a `value`, as they act now
};

/// A running simulation that a page steers. Call it from one thread at a time. The loop never waits for that one.
class Session {
 public:
  /// The model must outlive it.
  Session(const LiveModel& live, const Options& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  void pause();
  void resume();
  void reset();
  void set_slider(int slider, double value);
  void aim(std::int64_t stroke, const Aim& aim);
  void let_go();

  /// With the rows after that of `serial`. It also tells the session that a page is still there.
  [[nodiscard]] SessionStatus status(std::int64_t serial);
  /// One of these two is null: the simulation is the caller's only during a pause.
  [[nodiscard]] const Snapshot* snapshot() { return loop_ ? &loop_->latest_snapshot() : nullptr; }
  [[nodiscard]] Simulation* paused_simulation() { return loop_ ? nullptr : &simulation_; }
  [[nodiscard]] const std::string& device_name() const { return device_name_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct SliderState {
    double value;
    double goal;
  };
  struct Pace {
    Clock::time_point clock;
    double time;
  };

  // These need the lock.
  void steer();
  [[nodiscard]] SliderState state_of_slider(int slider) const;

  const LiveModel& live_;
  Simulation simulation_;
  const State start_;
  const std::string device_name_;

  std::mutex mutex_;  // for all below, between the caller and the loop
  std::unique_ptr<RealTimeLoop> loop_;
  Hand hand_;
  std::vector<std::optional<SliderState>> sliders_;  // none while it follows its curve
  std::deque<ForceRow> rows_;
  std::int64_t serial_ = 0;
  double time_ = 0;
  std::string fault_;
  std::deque<Pace> paces_;  // of the last second
  Clock::time_point last_seen_ = Clock::now();
};

}  // namespace tetfem::detail
