#include "solver/model/controls.hpp"

#include <cstring>
#include <numeric>

#include "mesh/geometry.hpp"
#include "solver/model/masses.hpp"

namespace tetfem::detail {
namespace {

// In a state's record of the controls taken over: the control, its ramp's start and end, and its two keys.
constexpr std::size_t record_width = 3 + 2 * std::tuple_size_v<ControlValue>;
constexpr double no_end = -1;
constexpr const char* release_record = "released_by";

Travel travel_in(const ControlValue& value) { return {{value[0], value[1], value[2]}, value[3], value[4]}; }

}  // namespace

ControlValue value_of(const Pose& pose) {
  const auto [w, x, y, z] = pose.orientation;
  const double scale = 1 / std::hypot(w, std::hypot(x, y, z));
  return {pose.position[0], pose.position[1], pose.position[2], scale * w, scale * x, scale * y, scale * z};
}

Controls::Controls(const ModelData& model) : model_(model) { reset(); }

void Controls::reset() {
  states_.clear();
  for (const Control& control : model_.conditions.controls) states_.push_back({control.curve, control.keys});
  released_by_ = 0;
}

double Controls::next_release() const {
  double next = std::numeric_limits<double>::infinity();
  for (const Support& support : model_.setup.supports) {
    if (support.until > released_by_) next = std::min(next, *support.until);
  }
  return next;
}

bool Controls::varies(int control) const {
  const std::vector<ControlValue>& keys = states_[control].keys;
  return std::ranges::adjacent_find(keys, std::not_equal_to{}) != keys.end();
}

double Controls::share_of(int control, double change) const {
  const Vec from = vector(control, 0);
  const Vec to = vector(control, 1);
  return change == 0 ? 0 : std::abs(change) * length_of(to - from) / std::max(length_of(from), length_of(to));
}

void Controls::check_overlaps(double end, double run_length) const {
  const std::vector<Support>& supports = model_.setup.supports;
  const auto steered = [](const ControlState& state) { return state.taken_over || state.goal; };
  if (!model_.conditions.has_shared_nodes || std::ranges::none_of(std::span(states_).first(supports.size()), steered))
    return;
  check_supports_agree(model_, released_by_, [&](int support) {
    if (const std::optional<ControlValue>& goal = states_[support].goal) return travel_in(*goal);
    return travel(support, counts_steps(support) ? 1 : evaluate(curve(support), end, run_length).value);
  });
}

bool Controls::begin(double now, double end, std::span<double> factors) {
  bool any = false;
  for (int index = 0; index < size(); ++index) {
    ControlState& state = states_[index];
    if (!state.goal) continue;
    const bool sudden = end == now || (model_.is_dynamic() && kind(index) == ControlKind::load);
    state.keys[0] = value(index, factors[index]);
    state.keys[1] = *state.goal;
    state.keys.resize(2);
    state.curve.shape = sudden ? CurveShape::step : CurveShape::linear;
    state.curve.start = sudden ? 0 : now;
    state.curve.end = sudden ? 0 : end;
    state.taken_over = any = true;
    state.goal.reset();
    factors[index] = 0;
  }
  return any;
}

ControlValue Controls::value(int control, double factor) const {
  const std::vector<ControlValue>& keys = states_[control].keys;
  ControlValue found{};
  find_control_value(kind(control), reinterpret_cast<const double*>(keys.data()), count_of(keys), factor, found.data());
  return found;
}

Travel Controls::travel(int support, double factor) const { return travel_in(value(support, factor)); }

Travel Controls::rate(int support) const {
  const Travel from = travel(support, 0);
  const Travel to = travel(support, 1);
  return {to.shift - from.shift, to.degrees - from.degrees, to.nodal - from.nodal};
}

Vec Controls::vector(int control, double factor) const { return travel(control, factor).shift; }

Vec Controls::gravity(std::span<const double> factors) const {
  return vector(model_.conditions.gravity_control, factors[model_.conditions.gravity_control]);
}

Pose Controls::pose(int control, double factor) const {
  const auto [px, py, pz, w, x, y, z] = value(control, factor);
  return {{px, py, pz}, {w, x, y, z}};
}

RigidFrame Controls::frame(int control, double factor) const { return frame_of(value(control, factor)); }

RigidFrame frame_of(const ControlValue& pose) { return frame_of_pose(pose.data()); }

ControlPlace place_of_control(const ModelData& model, int index) {
  const Control& control = model.conditions.controls[index];
  const int supports = count_of(model.setup.supports);
  if (index >= supports) return {control.kind, control.first_value};
  const Rotation rotation = model.setup.supports[index].rotation.value_or(Rotation{});
  return {control.kind,
          control.first_value,
          index,
          model.conditions.has_support_states ? supports + index : -1,
          model.setup.supports[index].rotation.has_value(),
          unit_along(vec_of(rotation.axis)),
          vec_of(rotation.origin)};
}

void Controls::shift(int control, const Vec& by) {
  for (ControlValue& key : states_[control].keys)
    key = {key[0] + by.x, key[1] + by.y, key[2] + by.z, key[3], key[4], key[5], key[6]};
}

template <class Real>
void Controls::fill_boundary_values(std::span<const double> factors, Vec4<Real>* values,
                                    std::span<const double> before) const {
  const auto put = [&](int index, const Vec& value) { values[index] = with_w(narrowed<Real>(value), Real(0)); };
  const Vec origin = vec_of(centre_of(model_.report.bounds));  // of the kernels' positions
  const Conditions& conditions = model_.conditions;
  for (int index = 0; index < size(); ++index) {
    const ControlPlace place = place_of_control(model_, index);
    const ControlValue now = value(index, factors[index]);
    const bool has_moved = place.kind == ControlKind::pose && !before.empty() && before[index] != factors[index];
    put_control(place, now.data(), (has_moved ? value(index, before[index]) : now).data(),
                place.state_value >= 0 && holds_at(model_.setup.supports[index], released_by_), origin, values);
  }
  for (const int index : conditions.unit_values) put(index, {1, 1, 1});
  if (conditions.contact_value >= 0) put(conditions.contact_value, before.empty() ? Vec{1, 1, 1} : Vec{});
}

template void Controls::fill_boundary_values(std::span<const double>, Vec4<float>*, std::span<const double>) const;
template void Controls::fill_boundary_values(std::span<const double>, Vec4<double>*, std::span<const double>) const;

double Controls::peak(int control) const {
  const auto [low, high] = range_of(curve(control), std::numeric_limits<double>::infinity(), 1e300);
  const double peak = std::max(std::abs(value(control, low)[0]), std::abs(value(control, high)[0]));
  return states_[control].taken_over ? rounded_peak(peak) : peak;
}

template <class Real>
bool Controls::fill_peak_values(Vec4<Real>* values) const {
  bool has_changed = false;
  const auto put = [&](int index, double peak) {
    const auto value = static_cast<Real>(caution_for_terms(model_) * peak);
    has_changed |= std::exchange(values[index].x, value) != value;
  };
  const Conditions& conditions = model_.conditions;
  for (const int index : conditions.bounded_values) put(index, 1);
  for (int index = 0; index < size(); ++index) {
    if (conditions.controls[index].scales_stiffness) put(conditions.controls[index].first_value, peak(index));
  }
  return has_changed;
}

template bool Controls::fill_peak_values(Vec4<float>*) const;
template bool Controls::fill_peak_values(Vec4<double>*) const;

double Controls::inner_norm(double Control::*member, std::span<const double> factors) const {
  double norm = 0;
  for (int index = 0; index < size(); ++index) {
    const double unit = model_.conditions.controls[index].*member;
    if (unit > 0) norm = std::hypot(norm, unit * value(index, factors[index])[0]);
  }
  return norm;
}

void Controls::store(Records& records) const {
  if (released_by_ > 0) records[release_record] = {released_by_};
  for (int index = 0; index < size(); ++index) {
    const ControlState& state = states_[index];
    if (!state.taken_over) continue;
    std::vector<double>& record = records["controls"];
    record.insert(record.end(), {static_cast<double>(index), state.curve.start, state.curve.end.value_or(no_end)});
    for (const ControlValue& key : state.keys) record.insert(record.end(), key.begin(), key.end());
  }
}

void Controls::load(const RecordReader& reader) {
  reset();
  if (!reader.optional_list(release_record).empty()) reader(release_record, released_by_);
  RecordReader::require(released_by_ >= 0, release_record);
  const std::span<const double> record = reader.optional_list("controls");
  RecordReader::require(record.size() % record_width == 0, "controls");
  for (auto row = record.begin(); row != record.end(); row += record_width) {
    RecordReader::require(row[0] >= 0 && row[0] < size(), "controls");
    ControlState& state = states_[static_cast<int>(row[0])];
    state = {{row[2] == row[1] ? CurveShape::step : CurveShape::linear, row[1]}, std::vector<ControlValue>(2), true};
    if (row[2] != no_end) state.curve.end = row[2];
    std::copy_n(row + 3, ControlValue{}.size(), state.keys[0].begin());
    std::copy_n(row + 3 + ControlValue{}.size(), ControlValue{}.size(), state.keys[1].begin());
  }
}

}  // namespace tetfem::detail
