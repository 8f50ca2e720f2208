#pragma once

// One advance of one scene, as a program that every thread of a worker runs. They all keep the same copy of the state.
// The record is also the saved state that an interval is taken back to. A worker provides these, and each after the
// first line ends with a barrier:
//
//   for_each(count, work), leads(), next(counter), copy(to, from, words)
//   sync()
//   most(number), sum(number)       over its threads, in a fixed order
//   take_steps(count)               of the table: the terms, the passes and contact
//   find_forces()                   the internal ones
//   check_stability()               the terms' bounds and both passes
//   run_terms(inputs)

#include "kernels/batch/scene_controls.hpp"
#include "kernels/contact/rigid_body.hpp"

namespace tetfem::detail {

/// A scene has diverged once its step is below this share of its step at rest. All others would wait for it.
inline constexpr double least_share_of_step = 1.0 / 50;

template <class Real, class Worker>
class SceneProgram {
 public:
  TETFEM_INLINE SceneProgram(const SceneSet<Real>& set, WorkerViews<Real>& views, const Worker& worker, int scene)
      : set_(set),
        views_(views),
        nodes_(views.problem.nodes),
        worker_(worker),
        scene_(scene),
        controls_(set, scene),
        state_(set.records.state(scene)),
        rules_(set.rules) {}

  TETFEM_INLINE void advance(double seconds) {
    if (state_.fault != SceneFault::none) return;
    const double goal = state_.clock.time + seconds;
    worker_.for_each(set_.control_count, [&](int control) { controls_.take_over(control, state_.clock.time, goal); });
    load();
    rules_.least_step = state_.least_step;
    if (!state_.has_started) start();
    bool has_stepped = false;
    while (state_.clock.time < goal && state_.fault == SceneFault::none) has_stepped |= take_interval(goal);
    write_readings(has_stepped && state_.fault == SceneFault::none);
    if (worker_.leads()) set_.records.state(scene_) = state_;
    worker_.sync();
  }

 private:
  struct Check {
    double limit;
    double inverted_elements;
    bool is_finite, is_measured;
  };

  template <class T>
  [[nodiscard]] TETFEM_INLINE T* part(std::size_t offset) const {
    return set_.records.template part<T>(scene_, offset);
  }

  TETFEM_INLINE void copy_segments(int count, bool into_record) const {
    for (int index = 0; index < count; ++index) {
      const RecordSegment segment = set_.segments[index];
      auto* const in_record = part<std::byte>(segment.in_record);
      std::byte* const in_workspace = views_.workspace + segment.in_workspace;
      worker_.copy(into_record ? in_record : in_workspace, into_record ? in_workspace : in_record, segment.words);
    }
  }

  // The list of pairs starts as those that were engaged, and the next step searches.
  TETFEM_CALLED void load() const {
    copy_segments(set_.segment_count, false);
    if (views_.has_contact) {
      worker_.copy(views_.lists.pairs[0], part<Pair>(set_.records.pairs),
                   state_.pair_count * (sizeof(Pair) / sizeof(Word)));
    }
    worker_.sync();
    worker_.for_each(set_.control_count, [&](int control) { controls_.put_peak(control, nodes_.peak_values); });
    if (worker_.leads()) {
      nodes_.inversions[0] = state_.inversions;
      const MaterialEntry<Real>& entry = views_.problem.materials.entries[0];
      if (!views_.problem.mixed) views_.problem.uniform_law = uniform_law_of(entry);
      if (views_.has_contact) {
        ContactStatus& status = views_.status = {};
        views_.contact.status = &status;
        views_.contact.stiffening = *part<double>(set_.records.stiffening);
        status.lists = views_.lists;
        status.counts[0] = state_.pair_count;
        status.flags = state_.flags;
        status.must_search = true;
      }
    }
    worker_.sync();
  }

  // Steps that went wrong may have left anything in the workspace, and the next scene must not depend on that.
  TETFEM_CALLED void take_back(const StepClock& saved) {
    worker_.sync();
    worker_.copy(views_.workspace, set_.fresh_workspace, set_.fresh_words);
    worker_.sync();
    state_.clock = saved;
    load();
  }

  // Returns false, having stored nothing, if the record has no room for them.
  [[nodiscard]] TETFEM_CALLED bool store_pairs() {
    ContactStatus& status = *views_.contact.status;
    const Pair* const pairs = views_.lists.pairs[status.current];
    if (worker_.leads()) status.saved_count = 0;
    double engaged = 0;
    worker_.for_each(status.counts[status.current],
                     [&](int index) { engaged += pairs[index].engagement != Engagement::none ? 1 : 0; });
    engaged = worker_.sum(engaged);
    if (engaged > set_.pair_capacity) return false;
    worker_.for_each(status.counts[status.current], [&](int index) {
      if (pairs[index].engagement != Engagement::none)
        part<Pair>(set_.records.pairs)[worker_.next(status.saved_count)] = pairs[index];
    });
    state_.pair_count = static_cast<int>(engaged);
    state_.flags = status.flags;
    return true;
  }

  // The model's measurement holds for other materials too, scaled by the most that any modulus has been.
  [[nodiscard]] TETFEM_CALLED Check check() const {
    worker_.check_stability();
    const double stiffening = *part<double>(set_.records.stiffening);
    double bound = 0;
    double estimate = 0;
    double inverted = 0;
    double sanity = 0;
    worker_.for_each(nodes_.count, [&](int node) {
      const Triple found = widened(nodes_.scratch[node]);
      inverted += found.z;
      sanity += found.x + found.y;
      if (has_conditions(nodes_.velocity[node]) && !can_move(nodes_, node)) return;
      const double mobility = magnitude(nodes_.velocity[node].w);
      const double then = stiffening * set_.measured_bounds[node];
      bound = most(found.x * mobility, bound);
      estimate = most(grown_frequency(stiffening * set_.measured, then, found.x, mobility), estimate);
    });
    return {rules_.limit_of(worker_.most(estimate)), worker_.sum(inverted), magnitude(worker_.sum(sanity)) < no_limit,
            !rules_.is_bounded(worker_.most(bound))};
  }

  TETFEM_INLINE void start() {
    const Check found = check();
    state_.has_started = state_.choice.measures_frequency = true;
    state_.choice.start(rules_, found.limit, state_.clock.step);
    rules_.least_step = state_.least_step = least_share_of_step * state_.choice.allowed_dt;
    // The half step that the velocities lag by may be far too long for new materials.
    StepClock& clock = state_.clock;
    const double excess = most(clock.last_dt - state_.choice.allowed_dt, 0.0);
    clock = {clock.step, clock.time, clock.last_dt - excess, clock.history_delay + excess / 2};
    if (!found.is_finite) state_.fault = SceneFault::diverged;
  }

  // See `heating_limit`.
  [[nodiscard]] TETFEM_CALLED double heating_limit(double dt) const {
    HeatingSums sums{};
    for (int stage = 0; stage <= 3; ++stage) {
      worker_.for_each(nodes_.count, [&](int node) { sample_last_step(nodes_, node, stage, dt, sums); });
      worker_.sync();
      if (stage < 3) worker_.find_forces();
    }
    return harmless_step({worker_.sum(sums.of_kicks), worker_.sum(sums.of_motion), worker_.sum(sums.of_rounding)}, dt,
                         rules_.damping) /
           step_safety;
  }

  // The values that no control sets are in the table from the start.
  TETFEM_CALLED void fill_table(int steps, double dt) {
    worker_.for_each(steps, [&](int row) {
      StepClock clock = state_.clock;
      for (int i = 0; i < row; ++i) clock.take(dt, rules_.damping, set_.history_period);
      const double start = clock.time;
      const StepTimes times = clock.take(dt, rules_.damping, set_.history_period);
      Triple gravity{};
      for (int control = 0; control < set_.control_count; ++control) {
        const Triple vector = controls_.put(control, times, start, views_.values_of(row));
        if (control == set_.gravity_control) gravity = vector;
      }
      views_.rows[row] = row_of<Real>(times, gravity, 0, false);
    });
    for (int i = 0; i < steps; ++i) state_.clock.take(dt, rules_.damping, set_.history_period);
    worker_.sync();
  }

  [[nodiscard]] TETFEM_INLINE double peak_penetration() const {
    double peak = 0;
    for (int i = 0; views_.has_contact && i <= views_.contact.tool_count; ++i)
      peak = most(peak, views_.contact.depths[i].peak_share);
    return peak;
  }

  // Returns whether it was kept.
  TETFEM_INLINE bool take_interval(double goal) {
    const StepClock saved = state_.clock;
    StepChoice& choice = state_.choice;
    const double to_goal = saved.steps_to(goal, choice.allowed_dt);
    const double dt = (goal - saved.time) / to_goal;
    const auto steps = static_cast<int>(least(to_goal, static_cast<double>(choice.next_check - saved.step)));
    for (int done = 0; done < steps; done += steps_in_table) {
      const int rows = least(steps - done, int{steps_in_table});
      fill_table(rows, dt);
      worker_.take_steps(rows);
    }
    if (steps == to_goal) state_.clock.time = goal;
    const SceneFault fault = review(steps, dt);
    if (is_kept_) return true;
    take_back(saved);
    state_.fault = fault;
    return false;
  }

  // Stores the scene if the interval is kept.
  TETFEM_CALLED SceneFault review(int steps, double dt) {
    StepChoice& choice = state_.choice;
    const Check found = check();
    const auto inversions = static_cast<std::int64_t>(nodes_.inversions[0]);
    const StepInterval interval{state_.clock.step, steps, dt,
                                state_.inverted_elements == 0 && inversions > state_.inversions};
    is_kept_ = false;
    const StepVerdict verdict =
        choice.judge_stability(rules_, found.limit, found.is_finite, found.is_measured, interval);
    if (verdict != StepVerdict::keep) return verdict == StepVerdict::diverged ? SceneFault::diverged : SceneFault::none;
    if (views_.has_contact && views_.contact.status->most_pairs > views_.lists.capacity)
      return SceneFault::too_many_contacts;
    const std::int64_t period = steps_between_heating_checks(choice.allowed_dt, rules_.damping, steps);
    const bool may_heat = found.is_measured && choice.watches_heating(found.limit, period, interval);
    const double penetration = peak_penetration();
    const double accuracy =
        StepChoice::accuracy_limit(rules_, found.limit, may_heat ? heating_limit(dt) : double{no_limit}, dt,
                                   found.is_measured ? penetration : 0, state_.peak_penetration);
    if (choice.judge_accuracy(accuracy, dt) != StepVerdict::keep) return SceneFault::none;
    if (views_.has_contact && !store_pairs()) return SceneFault::too_many_contacts;
    copy_segments(set_.state_segments, true);
    state_.peak_penetration = penetration;
    state_.inversions = inversions;
    state_.inverted_elements = static_cast<int>(llround(found.inverted_elements));
    choice.follow(rules_, found.limit, accuracy, interval.end, steps);
    is_kept_ = true;
    worker_.sync();
    return SceneFault::none;
  }

  static TETFEM_INLINE void put_triple(double* to, const Triple& value) {
    to[0] = value.x;
    to[1] = value.y;
    to[2] = value.z;
  }

  // Wrenches are those of the last step, and stay as they are if there was none.
  TETFEM_CALLED void write_readings(bool has_wrenches) const {
    auto* const readings = part<double>(set_.records.readings);
    const ReadingPlaces& places = set_.places;
    const double time = state_.clock.time;
    worker_.for_each(set_.control_count, [&](int control) {
      controls_.put(control, {0, 0, 0, time}, time, nodes_.present_values);
    });
    worker_.sync();
    const ActuatorStage<Real>& actuators = views_.stages.actuators();
    if (actuators.fields.count > 0) worker_.run_terms({nullptr, nodes_.present_values, 0});
    worker_.for_each(actuators.fields.count, [&](int index) {
      const ActuatorReading& now = actuators.fields.readings[index];
      const Actuator& it = actuators.actuators[index];
      readings[places.actuators + 2 * index] = it.is_line ? it.size + now.extent : now.force;
      readings[places.actuators + 2 * index + 1] = it.is_line ? now.force : 0 - now.extent;
    });
    worker_.for_each(set_.probe_count, [&](int index) {
      const SceneProbe& probe = set_.probes[index];
      Triple sum = -probe.at_start;
      for (int i = 0; i < probe.count; ++i) sum = sum + probe.weights[i] * widened(nodes_.displacement[probe.nodes[i]]);
      put_triple(readings + places.probes + 3 * index, sum);
    });
    worker_.for_each(views_.has_contact ? views_.contact.tool_count : 0,
                     [&](int tool) { write_tool(tool, has_wrenches); });
    if (!worker_.leads()) return;
    readings[places.time] = time;
    readings[places.steps] = static_cast<double>(state_.clock.step);
    readings[places.inverted] = state_.inverted_elements;
  }

  TETFEM_INLINE void write_tool(int tool, bool has_wrench) const {
    auto* const readings = part<double>(set_.records.readings);
    const ReadingPlaces& places = set_.places;
    const ContactData& c = views_.contact;
    const ContactTransfer<Real> transfer{nodes_, {nullptr, nodes_.present_values, 0}};
    const RigidFrame frame = c.tools[tool].is_free() ? frame_of(c.tools[tool].inertia, c.bodies[tool])
                                                     : transfer.load_tool(c, tool).poses.now;
    put_triple(readings + places.tool_positions + 3 * tool, frame.position + set_.origin);
    put_triple(readings + places.tool_rotations + 9 * tool, frame.rotation.x);
    put_triple(readings + places.tool_rotations + 9 * tool + 3, frame.rotation.y);
    put_triple(readings + places.tool_rotations + 9 * tool + 6, frame.rotation.z);
    if (!has_wrench) return;
    const ToolTotals& totals = c.totals[tool];
    put_triple(readings + places.wrenches + 6 * tool, totals.force);
    put_triple(readings + places.wrenches + 6 * tool + 3,
               totals.torque_about_origin(c.tools[tool].inertia, c.bodies[tool]));
  }

  const SceneSet<Real>& set_;
  WorkerViews<Real>& views_;
  const NodeFields<Real>& nodes_;
  const Worker& worker_;
  int scene_;
  SceneControls<Real> controls_;
  SceneState state_;
  StepRules rules_;
  bool is_kept_ = false;
};

}  // namespace tetfem::detail
