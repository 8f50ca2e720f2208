#include "solver/convergence.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tetfem::detail {
namespace {

// In a slender body a small residual can leave a large motion, so that is limited too, to this many tolerances.
constexpr double motion_allowance = 30;
// What decays to nothing is measured against this share of its peak.
constexpr double vanished = 1e-6;

}  // namespace

void Convergence::start_from(const Tally& balance) {
  peak_load_ = std::sqrt(std::max(balance.load_squares, balance.residual_squares));
  peak_size_ = std::sqrt(balance.total_inertia);
}

void Convergence::observe(const Tally& balance, int window, double damping, bool fully_loaded) {
  iterations_ += window;
  const double load = std::sqrt(balance.load_squares);
  const double size = std::sqrt(balance.total_inertia);
  const double rounding = std::sqrt(balance.rounding_squares);
  peak_load_ = std::max(peak_load_, load);
  peak_size_ = std::max(peak_size_, size);

  // Under critical damping, motion dies away at half the damping's rate.
  const double speed = std::sqrt(balance.change_inertia) / window;
  motion_left_ = speed == 0 ? 0 : speed / (damping / 2) / std::max(size, has_loads_ ? 0 : vanished * peak_size_);

  // With no loads, a body may end up moved but unstrained. It then has no reactions to compare with, only rounding.
  const double noise = rounding * std::sqrt(rounding_gain(damping));
  const double scale = has_loads_ ? load : std::max({load, vanished * peak_load_, load <= noise ? peak_load_ : 0});
  const double imbalance = std::sqrt(balance.residual_squares);
  residual_ = imbalance == 0 ? 0 : imbalance / scale;

  // Rounding the displacements leaves forces that no state can remove, and they change from iteration to iteration.
  // Under them, what is still out of balance shows as a drift against the damping, down to a drift too slow to change
  // the last digit. Two windows are taken, since one may straddle a turning point.
  const double drift = damping * std::max(std::sqrt(balance.change_momentum_squares) / window, rounding) / scale;
  const double steady = std::max(drift, std::exchange(last_drift_, drift));
  noisy_ = imbalance < noise;
  if (noisy_) residual_ = std::min(residual_, steady);

  const bool fell = !fully_loaded || residual_ < 0.7 * marked_residual_;
  if (fell || size < 0.98 * least_size_ || size > 1.02 * most_size_) {
    marked_at_ = iterations_;
    marked_residual_ = fully_loaded ? std::min(marked_residual_, residual_) : 1;
    least_size_ = fell ? size : std::min(least_size_, size);
    most_size_ = fell ? size : std::max(most_size_, size);
  }
}

bool Convergence::reached() const { return residual_ <= tolerance_ && motion_left_ <= motion_allowance * tolerance_; }

bool Convergence::stalled() const { return iterations_ - marked_at_ > std::max<std::int64_t>(20'000, marked_at_); }

double Convergence::fraction_done() const {
  return std::min(std::log(marked_residual_) / std::log(std::min(tolerance_, 0.5)), 0.99);
}

}  // namespace tetfem::detail
