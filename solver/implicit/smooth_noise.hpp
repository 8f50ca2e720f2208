#pragma once

#include <random>

#include "solver/common/vectors.hpp"

namespace tetfem::detail {

/// A field of about unit size with no symmetry, which is the same in every run. It varies on the scale of a box, so
/// that it has much of the softest modes of any body in that.
class SmoothNoise {
 public:
  explicit SmoothNoise(const Box& box) : origin_(vec_of(box.low)) {
    std::minstd_rand random;  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
    random.discard(3);
    const auto vector = [&] {
      const auto number = [&] { return 2.0 * static_cast<double>(random()) / std::minstd_rand::max() - 1; };
      return Vec{number(), number(), number()};
    };
    double periods = 0;
    for (Wave& wave : waves_) {
      wave = {(1 / (2 + periods)) * vector(), (6 * periods / diagonal_of(box)) * vector(), 1 + periods};
      periods = std::max(2 * periods, 1.0);
    }
  }

  [[nodiscard]] Vec at(const Vec& position) const {
    Vec sum{};
    for (const Wave& wave : waves_)
      sum = sum + std::sin(wave.phase + dot(wave.vector, position - origin_)) * wave.amplitude;
    return sum;
  }

 private:
  struct Wave {
    Vec amplitude, vector;
    double phase;
  };

  Vec origin_;
  std::array<Wave, 5> waves_{};
};

}  // namespace tetfem::detail
