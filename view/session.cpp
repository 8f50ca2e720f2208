#include "view/session.hpp"

#include "solver/api/access.hpp"
#include "solver/common/curve.hpp"
#include "solver/realtime/posting_callback.hpp"

namespace tetfem::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_force_rows = 600;
constexpr double frames_per_row = 10;
constexpr double slider_seconds = 0.5;  // from one end to the other

}  // namespace

Session::Session(const LiveModel& live, const Options& options)
    : live_(live),
      simulation_(live.model, options),
      start_(simulation_.save_state()),
      device_name_(simulation_.device_name()),
      hand_(live.hand),
      sliders_(live.sliders.size()) {
  resume();
}

Session::~Session() { pause(); }

void Session::pause() {
  const std::scoped_lock lock(mutex_);
  if (!loop_) return;
  loop_->stop();
  fault_ = loop_->fault();
  loop_.reset();
  paces_.clear();
}

void Session::resume() {
  const std::scoped_lock lock(mutex_);
  if (loop_ || !fault_.empty()) return;
  // A frame goes unsteered rather than wait.
  const PostingCallback before_frame{[this] {
    if (const std::unique_lock turn(mutex_, std::try_to_lock); turn) steer();
  }};
  loop_ = std::make_unique<RealTimeLoop>(simulation_, LoopOptions{live_.period, 16 * live_.period, 3, before_frame});
}

void Session::reset() {
  pause();
  {
    const std::scoped_lock lock(mutex_);
    simulation_.restore_state(start_);
    hand_ = Hand(live_.hand);
    std::ranges::fill(sliders_, std::nullopt);
    rows_.clear();
    time_ = 0;
    fault_.clear();
  }
  resume();
}

Session::SliderState Session::state_of_slider(int slider) const {
  if (sliders_[slider]) return *sliders_[slider];
  const ModelData& model = Access::data(live_.model);
  const Control& control = model.conditions.controls[live_.sliders[slider].control];
  const double value = control.keys.back()[0] * evaluate(control.curve, time_, model.setup.analysis.duration).value;
  return {value, value};
}

void Session::set_slider(int slider, double value) {
  const std::scoped_lock lock(mutex_);
  sliders_[slider] = {state_of_slider(slider).value,
                      std::clamp(value, live_.sliders[slider].low, live_.sliders[slider].high)};
}

void Session::aim(std::int64_t stroke, const Aim& aim) {
  const std::scoped_lock lock(mutex_);
  hand_.aim(stroke, aim);
  last_seen_ = Clock::now();
}

void Session::let_go() {
  const std::scoped_lock lock(mutex_);
  hand_.let_go();
}

void Session::steer() {
  const Clock::time_point now = Clock::now();
  const double time = loop_->latest_force(live_.hand.ball).time;
  if (paces_.empty() || now - paces_.back().clock > 50ms) paces_.push_back({now, time});
  if (paces_.size() > 20) paces_.pop_front();
  time_ = time;
  if (now - last_seen_ > 3s) hand_.let_go();
  hand_.move(*loop_, simulation_, live_.period);
  for (int index = 0; index < count_of(sliders_); ++index) {
    if (!sliders_[index]) continue;
    auto& [value, goal] = *sliders_[index];
    const Slider& slider = live_.sliders[index];
    const double reach = (slider.high - slider.low) * live_.period / slider_seconds;
    value = std::clamp(goal, value - reach, value + reach);
    loop_->post_load(Access::data(live_.model).conditions.controls[slider.control].key, {&value, 1});
  }
  if (!rows_.empty() && time < rows_.back().time + frames_per_row * live_.period) return;
  ForceRow& row = rows_.emplace_back(ForceRow{++serial_, time, {}});
  for (int tool = 0; tool < count_of(live_.model.setup().tools); ++tool)
    row.tools.push_back(loop_->latest_force(tool).wrench.force);
  if (rows_.size() > most_force_rows) rows_.pop_front();
}

SessionStatus Session::status(std::int64_t serial) {
  const std::scoped_lock lock(mutex_);
  last_seen_ = Clock::now();
  SessionStatus status{!loop_, loop_ ? loop_->fault() : fault_, 0, 0, hand_.tool_in_use(), {}, {}};
  if (paces_.size() > 1) {
    const std::chrono::duration<double> passed = paces_.back().clock - paces_.front().clock;
    status.real_time_factor = (paces_.back().time - paces_.front().time) / passed.count();
    status.frames_per_second = status.real_time_factor / live_.period;
  }
  for (int slider = 0; slider < count_of(sliders_); ++slider) {
    const auto [value, goal] = state_of_slider(slider);
    status.sliders.push_back(goal);
    if (live_.sliders[slider].is_pressure) status.given_pressures.push_back({value});
  }
  std::ranges::copy_if(rows_, std::back_inserter(status.rows),
                       [&](const ForceRow& row) { return row.serial > serial; });
  return status;
}

}  // namespace tetfem::detail
