#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

#include "tetfem/model.hpp"
#include "tetfem/options.hpp"

namespace tetfem {

namespace detail {
class BatchState;
}  // namespace detail

/// A scene that is not running stays at its last sound state until it is reset.
enum class SceneStatus : std::int32_t {
  running,
  diverged,
  too_many_contacts,  ///< Give the batch more `contact_room`.
  bad_command,        ///< An array on the GPU gave it a value that is not finite, or is impossible.
};

/// What a batch has for each scene.
enum class BatchField {
  displacement,       ///< [nodes][3], m.
  velocity,           ///< [nodes][3], m/s: that of the last step.
  probes,             ///< [probes][3], m.
  wrenches,           ///< [tools][6]: the force in N, and the torque about the tool's position in N m.
  tool_positions,     ///< [tools][3], m.
  tool_rotations,     ///< [tools][9]: the rows of the matrix.
  pressures,          ///< [pressures][2]: as in `PressureReading`.
  cables,             ///< [cables][2]: as in `LineReading`.
  springs,            ///< [springs][2]: likewise.
  time,               ///< [1][1]: since the scene's last reset, s.
  steps,              ///< [1][1]: likewise.
  inverted_elements,  ///< [1][1].
};

/// Numbers for all scenes, the first scene's first, with no gaps.
struct BatchInput {
  const void* data = nullptr;
  std::size_t size = 0;
  Precision precision = Precision::float64;
  /// With `cuda` they are on the batch's GPU, and are read in the order of its stream.
  Device device = Device::cpu;

  BatchInput() = default;
  BatchInput(const void* numbers, std::size_t count, Precision type, Device place)
      : data(numbers), size(count), precision(type), device(place) {}
  /// From floats or doubles in host memory.
  template <std::ranges::contiguous_range Numbers, std::floating_point Number = std::ranges::range_value_t<Numbers>>
  requires(sizeof(Number) <= sizeof(double)) BatchInput(const Numbers& numbers)  // NOLINT(*-explicit-*)
      : data(std::ranges::data(numbers)),
        size(std::ranges::size(numbers)),
        precision(sizeof(Number) == sizeof(float) ? Precision::float32 : Precision::float64) {}
};

/// Numbers with no gaps, in the memory of the device that runs a batch.
struct BatchArray {
  const void* data = nullptr;
  std::array<std::int64_t, 3> shape{};  ///< The scenes, and then as `BatchField` says.
  Precision precision = Precision::float32;
  Device device = Device::cpu;
  int gpu = 0;
};

/// Many scenes of one model of explicit dynamics, which advance together. Each has its own state, time step, materials
/// and commands, and its bits do not depend on the others. Use it from one thread at a time.
///
/// With `Options::stream`, calls only put their work on that stream. Otherwise they return when it is done.
class Batch {
 public:
  /// `contact_room` is a factor on the number of contacts that a scene can have. Throws `SettingError` for what a batch
  /// cannot run, and `SystemError` if the device has too little memory.
  Batch(const Model& model, int count, const Options& options = {}, double contact_room = 1);
  Batch(Batch&& other) noexcept;
  Batch& operator=(Batch&& other) noexcept;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  /// Each running scene takes as many steps as its stability needs.
  void advance(double seconds);

  /// Scenes go back to the start: their state, their time and their commands. They keep their materials.
  void reset();
  /// Those whose byte is not 0. `where` is as for a `BatchInput`.
  void reset(std::span<const std::uint8_t> mask, Device where = Device::cpu);

  // As for a `Simulation`, with a value for every scene.

  /// [scenes][3], and quaternions as [scenes][4]. With none, each tool keeps its orientation.
  void move_tool(int tool, const BatchInput& positions, const BatchInput& orientations = {});
  /// [scenes][3], and [scenes] for a support that has a rotation.
  void move_support(int support, const BatchInput& displacements, const BatchInput& degrees = {});
  /// [scenes][3] or [scenes], as the key needs.
  void set_load(std::string_view key, const BatchInput& values);

  /// One change for each of the listed scenes, which keep their state. A modulus for each element needs a material
  /// that has those in the set-up. If it throws, no scene has changed. It waits for the device.
  void set_material(int material, std::span<const std::int32_t> scenes, std::span<const MaterialChange> changes);

  /// In the batch's precision. Each field has one array, which its first call allocates, each call fills, and the batch
  /// owns.
  [[nodiscard]] BatchArray device_array(BatchField field);
  /// The same for the statuses, one for each scene.
  [[nodiscard]] const SceneStatus* device_statuses();
  /// These two wait for the device, and copy to the host.
  [[nodiscard]] std::vector<double> read(BatchField field);
  [[nodiscard]] std::vector<SceneStatus> statuses();
  /// Returns when the device has done all that it was given.
  void wait();

  [[nodiscard]] int count() const;
  [[nodiscard]] const Model& model() const;
  /// The options in force, with nothing left `automatic`.
  [[nodiscard]] const Options& options() const;
  /// All that it has taken of the device's memory so far.
  [[nodiscard]] std::size_t device_bytes() const;

 private:
  std::unique_ptr<detail::BatchState> state_;
};

}  // namespace tetfem
