#include "tetfem/realtime.hpp"

#include <chrono>
#include <deque>
#include <optional>
#include <thread>

#include "gpu/trace.hpp"
#include "solver/api/access.hpp"
#include "solver/api/steering.hpp"
#include "solver/common/names.hpp"
#include "solver/common/requirements.hpp"
#include "solver/cutting/cut_log.hpp"
#include "solver/model/actuators.hpp"
#include "solver/realtime/background_cutter.hpp"
#include "solver/realtime/latencies.hpp"
#include "solver/realtime/posting_callback.hpp"
#include "solver/realtime/triple_buffer.hpp"

namespace tetfem {
namespace detail {
namespace {

using LoopClock = std::chrono::steady_clock;

double seconds_between(LoopClock::time_point from, LoopClock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

LoopOptions checked(LoopOptions options, const Analysis& analysis) {
  if (analysis.type != AnalysisType::dynamics || analysis.steps > 0) {
    throw InputError("a real-time loop needs a dynamic analysis that is not of a number of steps");
  }
  if (analysis.solver == Solver::implicit_solver) {
    throw InputError("a real-time loop cannot use the implicit solver, whose steps take no fixed time");
  }
  if (!(options.period >= 1e-6 && options.period <= 1)) {
    throw InputError(fmt::format("a loop's period must be from 1e-6 to 1 s, not {}", options.period));
  }
  if (!(options.snapshot_period >= 0 && options.stale_periods >= 0)) {
    throw InputError("a loop's snapshot_period and stale_periods must be 0 or more");
  }
  return options;
}

}  // namespace

/// All that a tool's thread has asked for. The counts tell the loop what is new.
struct ToolCommands {
  Pose pose;
  std::int64_t poses = 0;
  std::int64_t grasps = 0;
  std::int64_t releases = 0;
  std::optional<double> reach;  // of a grasp since the last release
};

struct FrameStamp {
  std::int64_t frame = 0;
  double time = 0;
  LoopClock::time_point published;
};

struct ToolMailbox {
  struct Answer {
    ForceSample sample;
    FrameStamp stamp;
  };

  ToolCommands posted;  // the tool's thread's
  TripleBuffer<ToolCommands> commands{[] { return ToolCommands{}; }};
  TripleBuffer<Answer> answers{[] { return Answer{}; }};
  ToolCommands applied;  // this and the next are the loop's
  int grasped_nodes = 0;

  void post() {
    commands.draft() = posted;
    commands.publish();
  }
};

/// The latest value that was posted for a load.
struct LoadMailbox {
  TripleBuffer<Vector> values{[] { return Vector{}; }};
};

/// A snapshot as the loop leaves it. The thread that takes it puts it in order, since the loop has no time to.
struct RawSnapshot {
  FieldCopy displacements;
  std::vector<Pose> tools;
  std::vector<ActuatorReading> actuators;
  FrameStamp stamp;
  CutRecord cuts{};         // only its events
  std::int64_t resets = 0;  // of the mesh that they are from
  std::size_t added_nodes = 0;
  bool cutting_stopped = false;
};

class LoopState {
 public:
  LoopState(Simulation& simulation, LoopOptions options)
      : simulation_(simulation),
        model_(simulation.model()),
        engine_(Access::engine(simulation)),
        options_(checked(std::move(options), simulation.model().setup().analysis)),
        tools_(simulation.model().setup().tools.size()),
        loads_(Access::data(model_).conditions.controls.size()),
        factors_(loads_.size()),
        actuators_(has_actuator_states(Access::data(model_)) ? Access::data(model_).table(actuator_table)
                                                             : std::span<const ActuatorRow>{}),
        snapshots_([&] {
          RawSnapshot raw{engine_.make_field_copy(),
                          std::vector<Pose>(tools_.size()),
                          std::vector<ActuatorReading>(actuators_.size()),
                          {}};
          make_room(Access::data(model_), raw.cuts);
          return raw;
        }),
        snapshot_{std::vector<Vector>(simulation.model().nodes().size()), std::vector<Pose>(tools_.size())} {
    snapshot_.pressures.resize(actuators_.empty() ? 0 : model_.setup().pressures.size());
    snapshot_.cables.resize(model_.setup().cables.size());
    snapshot_.springs.resize(model_.setup().springs.size());
    make_room(Access::data(model_), snapshot_.cuts);
    const FrameStamp start{0, simulation.time(), LoopClock::now()};
    publish_forces(start);
    publish_snapshot(start);
    // `before_frame` may read or change the mesh at any frame.
    const bool leaves_mesh_alone = !options_.before_frame || options_.before_frame.target<PostingCallback>() != nullptr;
    if (Access::cutter(simulation).scans() && leaves_mesh_alone)
      cutter_.emplace(engine_, Access::cutter(simulation), Access::procedure(simulation));
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

  [[nodiscard]] const Tool& tool_of(int tool) const { return simulation_.model().setup().tools[tool]; }

  ToolMailbox& mailbox(int tool) {
    require_item(tool, tools_.size(), "tool");
    return tools_[tool];
  }

  void post_load(std::string_view key, std::span<const double> value) {
    const LoadCommand command = command_for_load(Access::data(model_), key, value);
    TripleBuffer<Vector>& values = loads_[command.control].values;
    values.draft() = command.value;
    values.publish();
  }

  ForceSample latest_force(int tool) {
    TripleBuffer<ToolMailbox::Answer>& answers = mailbox(tool).answers;
    const Freshness at_best = freshness_;  // first, so that a fault comes with the last sound answer
    answers.update();
    auto [sample, stamp] = answers.current();
    sample.frame = stamp.frame;
    sample.time = stamp.time;
    sample.age = seconds_between(stamp.published, LoopClock::now());
    sample.freshness = aged(at_best, sample.age - options_.period);
    return sample;
  }

  const Snapshot& latest_snapshot() {
    const Freshness at_best = freshness_;
    const bool changed = snapshots_.update();
    const RawSnapshot& raw = snapshots_.current();
    const double age = seconds_between(raw.stamp.published, LoopClock::now());
    snapshot_.freshness = aged(at_best, age - std::max(options_.snapshot_period, options_.period));
    if (changed) {
      raw.displacements.unpack(snapshot_.displacements);
      Access::data(model_).count_from_mesh(snapshot_.displacements);
      copy_to_merged(Access::data(model_).merged_nodes, snapshot_.displacements);
      std::ranges::copy(raw.tools, snapshot_.tools.begin());
      unpack_actuators(raw.actuators);
      unpack_cuts(raw);
      snapshot_.frame = raw.stamp.frame;
      snapshot_.time = raw.stamp.time;
    }
    return snapshot_;
  }

  [[nodiscard]] LoopStatistics statistics() const {
    const auto within = [&](double share) { return latencies_.percentile(share); };
    return {latencies_.count(), steps_,       missed_deadlines_, within(0.5),
            within(0.9),        within(0.99), within(0.999),     within(1)};
  }

  [[nodiscard]] const std::string& fault() const { return freshness_ == Freshness::faulted ? fault_ : no_fault_; }

  void stop() {
    thread_.request_stop();
    if (thread_.joinable()) thread_.join();
  }

 private:
  [[nodiscard]] Freshness aged(Freshness at_best, double overdue) const {
    const bool late = overdue > options_.stale_periods * options_.period;
    return at_best == Freshness::fresh && late ? Freshness::stale : at_best;
  }

  void unpack_actuators(std::span<const ActuatorReading> readings) {
    std::size_t index = 0;
    for (PressureReading& pressure : snapshot_.pressures) {
      pressure = {readings[index].force, 0 - readings[index].extent};
      ++index;
    }
    for (std::vector<LineReading>* lines : {&snapshot_.cables, &snapshot_.springs}) {
      for (LineReading& line : *lines) {
        line = {actuators_[index].size + readings[index].extent, readings[index].force};
        ++index;
      }
    }
  }

  void unpack_cuts(const RawSnapshot& raw) {
    snapshot_.cuts.events.assign(raw.cuts.events.begin(), raw.cuts.events.end());
    snapshot_.cuts.displacements.resize(raw.added_nodes);
    if (raw.added_nodes > 0) raw.displacements.unpack(snapshot_.cuts.displacements, snapshot_.displacements.size());
    snapshot_.cutting_stopped = raw.cutting_stopped;
  }

  // Only the events that this buffer lacks.
  void pack_cuts(const CutMesh& mesh, RawSnapshot& raw) {
    if (std::exchange(raw.resets, mesh.resets()) != mesh.resets()) raw.cuts.events.clear();
    append_events(mesh.events().subspan(raw.cuts.events.size() / 3), raw.cuts.events);
    raw.added_nodes = mesh.node_count() - mesh.model().mesh.nodes.size();
    raw.cutting_stopped = Access::cutter(simulation_).has_stopped();
  }

  void run(const std::stop_token& stop) {
    Freshness ending = Freshness::faulted;
    engine_.set_pinned(true);
    try {
      run_frames(stop);
      ending = Freshness::stale;
    } catch (const std::exception& error) {
      fault_ = error.what();
    } catch (...) {
      fault_ = "before_frame threw an exception";
    }
    cutter_.reset();
    engine_.set_pinned(false);
    freshness_ = ending;
  }

  void run_frames(const std::stop_token& stop) {
    const auto period = std::chrono::round<LoopClock::duration>(std::chrono::duration<double>(options_.period));
    const double frames_per_snapshot = std::floor(options_.snapshot_period / options_.period + 1e-9);
    const std::int64_t first_step = engine_.steps_started();
    FrameStamp stamp{0, simulation_.time(), {}};
    std::int64_t snapshot_frame = 0;
    for (LoopClock::time_point due = LoopClock::now(); !stop.stop_requested(); wait_until(due)) {
      if (options_.before_frame) options_.before_frame(simulation_);
      const LoopClock::time_point start = LoopClock::now();
      stamp = {stamp.frame + 1, advance(), LoopClock::now()};
      publish_forces(stamp);

      due += period;
      if (stamp.published > due) {
        ++missed_deadlines_;
        due = stamp.published;  // lost time stays lost: a burst of frames would jolt the hand
      }
      steps_ = engine_.steps_started() - first_step;
      latencies_.add(seconds_between(start, stamp.published));
      const bool is_settled = !cutter_ || cutter_->collect();
      if (is_settled && static_cast<double>(stamp.frame - snapshot_frame) >= frames_per_snapshot) {
        publish_snapshot(stamp);
        snapshot_frame = stamp.frame;
      }
      if (cutter_ && is_settled) cutter_->start();
      Access::procedure(simulation_).catch_up();
    }
    if (cutter_) cutter_->settle();
    publish_snapshot(stamp);
  }

  // A sleep can run over by a tenth of a millisecond or so, so the last part is spent awake.
  static void wait_until(LoopClock::time_point due) {
    std::this_thread::sleep_until(due - std::chrono::microseconds(300));
    while (LoopClock::now() < due) std::this_thread::yield();
  }

  // Returns the simulated time.
  double advance() {
    const TraceRange range("frame");
    for (int tool = 0; tool < count_of(tools_); ++tool) apply(tool, tools_[tool]);
    for (int index = 0; index < count_of(loads_); ++index) {
      TripleBuffer<Vector>& values = loads_[index].values;
      const Control& control = Access::data(model_).conditions.controls[index];
      if (values.update()) simulation_.set_load(control.key, std::span(values.current()).first(control.width));
    }
    const StepReport report = Access::advance(simulation_, options_.period);
    if (report.status == Status::completed) return report.time;
    throw Error(
        report.status == Status::diverged
            ? fmt::format("the simulation diverged at {:g} s, in tetrahedron {}", report.time, report.failing_element)
            : fmt::format("the simulation was {} at {:g} s", name_of(report.status), report.time));
  }

  void apply(int tool, ToolMailbox& mailbox) {
    if (!mailbox.commands.update()) return;
    const ToolCommands& commands = mailbox.commands.current();
    if (commands.releases != mailbox.applied.releases) {
      simulation_.release(tool);
      mailbox.grasped_nodes = 0;
    }
    if (commands.grasps != mailbox.applied.grasps && commands.reach)
      mailbox.grasped_nodes = simulation_.grasp(tool, *commands.reach);
    if (commands.poses != mailbox.applied.poses) simulation_.move_tool(tool, commands.pose);
    mailbox.applied = commands;
  }

  void publish_forces(const FrameStamp& stamp) {
    for (int tool = 0; tool < count_of(tools_); ++tool) {
      ToolMailbox& mailbox = tools_[tool];
      mailbox.answers.draft() = {{.wrench = simulation_.tool_wrenches()[tool],
                                  .pose = mailbox.applied.poses,
                                  .grasped_nodes = mailbox.grasped_nodes},
                                 stamp};
      mailbox.answers.publish();
    }
  }

  void publish_snapshot(const FrameStamp& stamp) {
    RawSnapshot& raw = snapshots_.draft();
    engine_.fetch(Field::displacement, raw.displacements);
    for (int tool = 0; tool < count_of(tools_); ++tool) raw.tools[tool] = simulation_.tool_pose(tool);
    if (!actuators_.empty()) Access::read_actuators(simulation_, factors_, raw.actuators);
    if (engine_.cut_mesh() != nullptr) pack_cuts(*engine_.cut_mesh(), raw);
    raw.stamp = stamp;
    snapshots_.publish();
  }

  Simulation& simulation_;
  const Model model_;  // a copy, since a stopped loop may outlive its simulation
  MixedPrecisionEngine& engine_;
  const LoopOptions options_;
  std::deque<ToolMailbox> tools_;
  std::deque<LoadMailbox> loads_;                 // per control
  std::vector<double> factors_;                   // likewise
  const std::span<const ActuatorRow> actuators_;  // those that snapshots have readings of
  TripleBuffer<RawSnapshot> snapshots_;
  Snapshot snapshot_;  // the reader's
  std::optional<BackgroundCutter> cutter_;

  Latencies latencies_;
  std::atomic<std::int64_t> steps_ = 0;
  std::atomic<std::int64_t> missed_deadlines_ = 0;
  std::atomic<Freshness> freshness_ = Freshness::fresh;  // the best that anything can be
  std::string fault_;                                    // written before `freshness_` says so
  const std::string no_fault_;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace detail

RealTimeLoop::RealTimeLoop(Simulation& simulation, LoopOptions options)
    : state_(std::make_unique<detail::LoopState>(simulation, std::move(options))) {}

RealTimeLoop::~RealTimeLoop() = default;

std::int64_t RealTimeLoop::post_pose(int tool, const Pose& pose) {
  detail::ToolMailbox& mailbox = state_->mailbox(tool);
  detail::require_driven(state_->tool_of(tool));
  detail::require_pose(pose);
  mailbox.posted.pose = pose;
  ++mailbox.posted.poses;
  mailbox.post();
  return mailbox.posted.poses;
}

void RealTimeLoop::post_grasp(int tool, double reach) {
  detail::ToolMailbox& mailbox = state_->mailbox(tool);
  detail::require_reach(reach);
  mailbox.posted.reach = reach;
  ++mailbox.posted.grasps;
  mailbox.post();
}

void RealTimeLoop::post_release(int tool) {
  detail::ToolMailbox& mailbox = state_->mailbox(tool);
  mailbox.posted.reach.reset();
  ++mailbox.posted.releases;
  mailbox.post();
}

void RealTimeLoop::post_load(std::string_view key, std::span<const double> value) { state_->post_load(key, value); }

ForceSample RealTimeLoop::latest_force(int tool) { return state_->latest_force(tool); }

const Snapshot& RealTimeLoop::latest_snapshot() { return state_->latest_snapshot(); }

LoopStatistics RealTimeLoop::statistics() const { return state_->statistics(); }

const std::string& RealTimeLoop::fault() const { return state_->fault(); }

void RealTimeLoop::stop() { state_->stop(); }

}  // namespace tetfem
