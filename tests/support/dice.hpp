#pragma once

#include <cmath>
#include <random>

namespace tetfem::testing {

/// Seeded random numbers for property tests.
class Dice {
 public:
  explicit Dice(unsigned seed = 0) : random_(seed) {}

  double between(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }
  double on_log_scale(double low, double high) { return low * std::pow(high / low, between(0, 1)); }
  int below(int count) { return static_cast<int>(between(0, count)); }

 private:
  std::mt19937 random_;
};

}  // namespace tetfem::testing
