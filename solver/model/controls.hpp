#pragma once

#include <optional>
#include <span>

#include "solver/common/records.hpp"
#include "solver/model/supports.hpp"

namespace tetfem::detail {

/// A tool's pose as a motion: x goes to `position + rotation x`.
struct ToolFrame {
  Vec position;
  Mat3<double> rotation;
};

/// All that acts on one simulation, as channels in the order of the model's curves. A channel's factor, which its curve
/// gives, picks a value along its keys. It starts as the model says, and the user can take it over.
class Controls {
 public:
  /// A vector; for a support, then its angle in degrees; for a tool, then its quaternion.
  using Value = std::array<double, 7>;

  explicit Controls(const ModelData& model);

  [[nodiscard]] int size() const { return count_of(channels_); }
  [[nodiscard]] const Curve& curve(int channel) const { return channels_[channel].curve; }

  /// The value for the end of the next call.
  void aim(int channel, const Value& value) { channels_[channel].goal = value; }
  /// At the start of a call from `now` to `end`, or to the end of the run: makes ramps of what was aimed at, and puts
  /// their present `factors` to 0. Returns whether there were any.
  bool begin(double now, std::optional<double> end, std::span<double> factors);

  [[nodiscard]] Travel travel(int support, double factor) const;
  [[nodiscard]] NodeRates rates(int support, const Ramp& factor, int node) const;
  /// Of a load or gravity.
  [[nodiscard]] Vec vector(int channel, double factor) const;
  [[nodiscard]] Vec gravity(std::span<const double> factors) const;
  [[nodiscard]] Pose pose(int tool, double factor) const;
  [[nodiscard]] ToolFrame frame(int tool, double factor) const;

  /// See `StepTable`: the supports', the loads', the tools', and the matrices of the supports that turn.
  [[nodiscard]] static int boundary_value_count(const ModelData& model);
  /// The boundary value of the tools' forces on the nodes, which is always 1. The tools' own follow it.
  [[nodiscard]] static int contact_value(const ModelData& model) { return model.gravity_channel(); }
  template <class Real>
  void fill_boundary_values(std::span<const double> factors, Vec4<Real>* boundary_values) const;

  void store(Records& records) const;
  void load(const RecordReader& reader);

 private:
  struct Channel {
    Curve curve;
    std::vector<Value> keys;  // two or more, for factors at equal intervals from 0 to 1
    bool taken_over = false;
    std::optional<Value> goal{};
  };

  void reset();
  [[nodiscard]] Value value(int channel, double factor) const;

  const ModelData& model_;
  std::vector<Channel> channels_;
};

[[nodiscard]] Controls::Value value_of(const Pose& pose);

}  // namespace tetfem::detail
