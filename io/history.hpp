#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "tetfem/results.hpp"
#include "tetfem/setup.hpp"

namespace tetfem::detail {

/// The energies, under the names that histories and summaries give them.
[[nodiscard]] std::vector<std::pair<std::string, double>> named_energies(const Energies& energies);

/// A CSV file with a row for each sample: the time, probes, reactions and energies. It is rewritten whole as it grows.
class History {
 public:
  /// Keeps the file's rows up to `kept_time` (s), if that is not negative. Throws `InputError` if it has other columns.
  /// The set-up must outlive it.
  History(std::filesystem::path path, const Setup& setup, double kept_time);

  /// Writes the file too, unless it was written a moment ago.
  void add(double time, const Measurements& measurements);
  void flush();

 private:
  using Clock = std::chrono::steady_clock;

  std::filesystem::path path_;
  const Setup& setup_;
  std::string header_;
  std::string rows_;
  Clock::time_point next_write_ = Clock::now();
};

}  // namespace tetfem::detail
