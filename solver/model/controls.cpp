#include "solver/model/controls.hpp"

#include <numeric>

#include "mesh/geometry.hpp"

namespace tetfem::detail {
namespace {

using Value = Controls::Value;

constexpr int quaternion_start = 3;
// In a state's record of the channels taken over: the channel, its ramp's start and end, and its two keys.
constexpr std::size_t record_width = 3 + 2 * std::tuple_size_v<Value>;
constexpr double no_end = -1;

Value widened_to_value(const Vector& v) { return {v[0], v[1], v[2]}; }

// The weights of two unit quaternions that turn at a steady rate, by the shorter way.
std::pair<double, double> turning_weights(const Value& from, const Value& to, double t) {
  const double cosine =
      std::inner_product(from.begin() + quaternion_start, from.end(), to.begin() + quaternion_start, 0.0);
  const double sign = cosine < 0 ? -1 : 1;
  const double angle = std::acos(std::min(sign * cosine, 1.0));
  if (angle < 1e-6) return {1 - t, sign * t};
  return {std::sin((1 - t) * angle) / std::sin(angle), sign * std::sin(t * angle) / std::sin(angle)};
}

}  // namespace

Value value_of(const Pose& pose) {
  const auto [w, x, y, z] = pose.orientation;
  const double scale = 1 / std::hypot(w, std::hypot(x, y, z));
  return {pose.position[0], pose.position[1], pose.position[2], scale * w, scale * x, scale * y, scale * z};
}

Controls::Controls(const ModelData& model) : model_(model) { reset(); }

void Controls::reset() {
  channels_.clear();
  const auto add = [&](std::vector<Value> keys) {
    channels_.push_back({model_.curves[channels_.size()], std::move(keys)});
  };
  for (const Support& support : model_.setup.supports) {
    const Travel full = travel_of(support, 1);
    add({{}, {full.shift.x, full.shift.y, full.shift.z, full.degrees}});
  }
  for (const NodalLoad& load : model_.loads) add({{}, widened_to_value(load.value)});
  add({{}, widened_to_value(model_.setup.gravity)});
  for (const Tool& tool : model_.setup.tools) {
    std::vector<Value> keys(std::max<std::size_t>(tool.path.size(), 2), value_of(tool.path.front()));
    std::ranges::transform(tool.path, keys.begin(), value_of);
    add(std::move(keys));
  }
}

bool Controls::begin(double now, std::optional<double> end, std::span<double> factors) {
  bool any = false;
  for (int index = 0; index < size(); ++index) {
    Channel& channel = channels_[index];
    if (!channel.goal) continue;
    const bool is_load = index >= count_of(model_.setup.supports) && index <= model_.gravity_channel();
    const bool sudden = model_.is_dynamic() && (is_load || end == now);
    channel.keys[0] = value(index, factors[index]);
    channel.keys[1] = *channel.goal;
    channel.keys.resize(2);
    channel.curve.shape = sudden || end == now ? CurveShape::step : CurveShape::linear;
    channel.curve.start = now;
    channel.curve.end = channel.curve.shape == CurveShape::step ? now : end;
    channel.taken_over = any = true;
    channel.goal.reset();
    factors[index] = 0;
  }
  return any;
}

Value Controls::value(int channel, double factor) const {
  const std::vector<Value>& keys = channels_[channel].keys;
  const double place = factor * (count_of(keys) - 1);
  const auto leg = static_cast<int>(std::clamp<double>(place, 0, count_of(keys) - 2));
  const Value& from = keys[leg];
  const Value& to = keys[leg + 1];
  Value found{};
  for (int i = 0; i <= quaternion_start; ++i) found[i] = from[i] + (place - leg) * (to[i] - from[i]);
  if (channel > model_.gravity_channel()) {
    const auto [of_from, of_to] = turning_weights(from, to, place - leg);
    for (int i = quaternion_start; i < count_of(found); ++i) found[i] = of_from * from[i] + of_to * to[i];
  }
  return found;
}

Travel Controls::travel(int support, double factor) const {
  const Value found = value(support, factor);
  return {{found[0], found[1], found[2]}, found[3]};
}

NodeRates Controls::rates(int support, const Ramp& factor, int node) const {
  const Travel from = travel(support, 0);
  const Travel to = travel(support, 1);
  return rates_of(model_.setup.supports[support], travel(support, factor.value),
                  {to.shift - from.shift, to.degrees - from.degrees}, factor, vec_of(model_.mesh.nodes[node]));
}

Vec Controls::vector(int channel, double factor) const { return travel(channel, factor).shift; }

Vec Controls::gravity(std::span<const double> factors) const {
  return vector(model_.gravity_channel(), factors[model_.gravity_channel()]);
}

Pose Controls::pose(int tool, double factor) const {
  const auto [px, py, pz, w, x, y, z] = value(model_.tool_channel(tool), factor);
  return {{px, py, pz}, {w, x, y, z}};
}

ToolFrame Controls::frame(int tool, double factor) const {
  const auto [px, py, pz, w, x, y, z] = value(model_.tool_channel(tool), factor);
  return {{px, py, pz},
          {{1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
           {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
           {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}}};
}

int Controls::boundary_value_count(const ModelData& model) {
  const auto turning =
      std::ranges::count_if(model.setup.supports, [](const Support& support) { return support.rotation.has_value(); });
  const int tools = count_of(model.setup.tools);
  return contact_value(model) + (tools > 0 ? 1 + values_per_pose * tools : 0) + 3 * static_cast<int>(turning);
}

template <class Real>
void Controls::fill_boundary_values(std::span<const double> factors, Vec4<Real>* boundary_values) const {
  const auto put = [&](int index, const Vec& value, int w = 0) {
    boundary_values[index] = with_w(narrowed<Real>(value), static_cast<Real>(w));
  };
  const Vec origin = vec_of(centre_of(model_.report.bounds));  // of the kernels' positions
  const int supports = count_of(model_.setup.supports);
  int next = supports;
  const auto put_rows = [&](const Mat3<double>& matrix) {
    for (const Vec& row : {matrix.x, matrix.y, matrix.z}) put(next++, row);
  };
  for (; next < model_.gravity_channel(); ++next) put(next, vector(next, factors[next]));
  if (!model_.setup.tools.empty()) put(next++, {1, 1, 1});
  for (int tool = 0; tool < count_of(model_.setup.tools); ++tool) {
    const ToolFrame placed = frame(tool, factors[model_.tool_channel(tool)]);
    put(next++, placed.position - origin);
    put_rows(placed.rotation);
  }
  for (int index = 0; index < supports; ++index) {
    const Support& support = model_.setup.supports[index];
    const Travel now = travel(index, factors[index]);
    if (!support.rotation) {
      put(index, now.shift);
      continue;
    }
    const RigidMotion motion = motion_of(support, now);
    put(index, motion.displacement_at(origin), next);
    put_rows(motion.turn);
  }
}

template void Controls::fill_boundary_values(std::span<const double>, Vec4<float>*) const;
template void Controls::fill_boundary_values(std::span<const double>, Vec4<double>*) const;

void Controls::store(Records& records) const {
  for (int index = 0; index < size(); ++index) {
    const Channel& channel = channels_[index];
    if (!channel.taken_over) continue;
    std::vector<double>& record = records["controls"];
    record.insert(record.end(), {static_cast<double>(index), channel.curve.start, channel.curve.end.value_or(no_end)});
    for (const Value& key : channel.keys) record.insert(record.end(), key.begin(), key.end());
  }
}

void Controls::load(const RecordReader& reader) {
  reset();
  const std::span<const double> record = reader.optional_list("controls");
  RecordReader::require(record.size() % record_width == 0, "controls");
  for (auto row = record.begin(); row != record.end(); row += record_width) {
    RecordReader::require(row[0] >= 0 && row[0] < size(), "controls");
    Channel& channel = channels_[static_cast<int>(row[0])];
    channel = {{row[2] == row[1] ? CurveShape::step : CurveShape::linear, row[1]}, std::vector<Value>(2), true};
    if (row[2] != no_end) channel.curve.end = row[2];
    std::copy_n(row + 3, Value{}.size(), channel.keys[0].begin());
    std::copy_n(row + 3 + Value{}.size(), Value{}.size(), channel.keys[1].begin());
  }
}

}  // namespace tetfem::detail
