#pragma once

// What goes into a batch's records between its advances, and what comes out. Each is a stage over the scenes.

#include <variant>

#include "kernels/batch/scene.hpp"

namespace tetfem::detail {

/// A user's array of float or double. Null means none.
struct GivenNumbers {
  const void* data = nullptr;
  bool is_double = false;

  [[nodiscard]] TETFEM_INLINE double operator[](std::ptrdiff_t index) const {
    return is_double ? static_cast<const double*>(data)[index] : static_cast<const float*>(data)[index];
  }
};

/// Gives one control its goal for the next advance.
struct CommandStage {
  SceneRecords records;
  int control;
  ControlKind kind;
  GivenNumbers vectors;  // [scenes][width]. One number fills the whole vector
  int width;
  GivenNumbers turns;  // a pose's quaternions, or a support's degrees
  double lowest;       // that a value may be

  [[nodiscard]] TETFEM_INLINE int size() const { return records.count; }
  TETFEM_INLINE void operator()(int scene) const {
    SceneControl& own = records.part<SceneControl>(scene, records.controls)[control];
    double goal[control_width]{};
    for (int i = 0; i < 3; ++i) goal[i] = vectors[std::ptrdiff_t{scene} * width + i % width];
    const int angles = turns.data == nullptr ? 0 : kind == ControlKind::pose ? 4 : 1;
    double squares = 0;
    for (int i = 0; i < angles; ++i) {
      goal[quaternion_start + i] = turns[std::ptrdiff_t{scene} * angles + i];
      squares += goal[quaternion_start + i] * goal[quaternion_start + i];
    }
    for (int i = 0; i < 4 && angles == 4; ++i) goal[quaternion_start + i] /= square_root(squares);
    double sum = 0;
    for (const double number : goal) sum += magnitude(number);
    SceneFault& fault = records.state(scene).fault;
    if (!(sum < 1e30 && goal[0] >= lowest) && fault == SceneFault::none) fault = SceneFault::bad_command;
    for (int i = 0; i < control_width; ++i) own.goal[i] = goal[i];
    own.has_goal = true;
  }
};

struct ResetStage {
  static constexpr int lanes = 32;

  SceneRecords records;
  const std::uint8_t* mask;  // null for all

  [[nodiscard]] TETFEM_INLINE int size() const { return lanes * records.count; }
  TETFEM_INLINE void operator()(int item) const {
    struct alignas(16) Bytes {
      std::byte bytes[16];
    };
    const int scene = item / lanes;
    if (mask != nullptr && mask[scene] == 0) return;
    for (std::size_t i = item % lanes; i < records.state_bytes / sizeof(Bytes); i += lanes)
      records.part<Bytes>(scene, 0)[i] = reinterpret_cast<const Bytes*>(records.at_start)[i];
  }
};

/// Fills [scenes][width] numbers from the readings, or with a width of 0 the faults.
template <class Real>
struct ReadingStage {
  SceneRecords records;
  int first, width;
  void* out;

  [[nodiscard]] TETFEM_INLINE int size() const { return records.count; }
  TETFEM_INLINE void operator()(int scene) const {
    if (width == 0) static_cast<SceneFault*>(out)[scene] = records.state(scene).fault;
    const double* const readings = records.part<double>(scene, records.readings) + first;
    for (int i = 0; i < width; ++i)
      static_cast<Real*>(out)[std::ptrdiff_t{scene} * width + i] = static_cast<Real>(readings[i]);
  }
};

/// Fills [scenes][nodes][3] numbers, in the caller's order of the nodes.
template <class Real>
struct NodalStage {
  static constexpr int lanes = 32;

  SceneRecords records;
  std::size_t offset;  // of the field
  int nodes;
  const std::int32_t* sources;  // per node, the device's, or -1
  const Vec3<Real>* less;       // likewise; null for zeros
  Vec3<Real>* out;

  [[nodiscard]] TETFEM_INLINE int size() const { return lanes * records.count; }
  TETFEM_INLINE void operator()(int item) const {
    const int scene = item / lanes;
    const Vec4<Real>* const field = records.part<Vec4<Real>>(scene, offset);
    for (int node = item % lanes; node < nodes; node += lanes) {
      const Vec3<Real> value = sources[node] >= 0 ? xyz(field[sources[node]]) : Vec3<Real>{};
      out[std::ptrdiff_t{scene} * nodes + node] = less != nullptr ? value - less[node] : value;
    }
  }
};

/// Copies one run of words to `count` places at equal distances.
struct SpreadStage {
  static constexpr int lanes = 32;

  const Word* from;
  std::size_t words;
  std::byte* to;
  std::size_t distance;
  int count;

  [[nodiscard]] TETFEM_INLINE int size() const { return lanes * count; }
  TETFEM_INLINE void operator()(int item) const {
    std::byte* const own = to + item / lanes * distance;
    for (std::size_t i = item % lanes; i < words; i += lanes) copy_word(own + i * sizeof(Word), from + i);
  }
};

template <class Real>
using SceneStage = std::variant<CommandStage, ResetStage, ReadingStage<Real>, NodalStage<Real>, SpreadStage>;

/// What a back end does for a batch. Calls take effect in the order of its executor's, and may return before their
/// work is done.
template <class Real>
class SceneRunner {
 public:
  SceneRunner() = default;
  SceneRunner(const SceneRunner&) = delete;
  SceneRunner& operator=(const SceneRunner&) = delete;
  virtual ~SceneRunner() = default;

  /// That can work at once.
  [[nodiscard]] virtual int most_workers() const = 0;
  virtual void advance(const SceneSet<Real>& set, double seconds) = 0;
  virtual void run(const SceneStage<Real>& stage) = 0;
};

}  // namespace tetfem::detail
