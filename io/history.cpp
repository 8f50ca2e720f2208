#include "io/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "io/files.hpp"
#include "io/text.hpp"
#include "solver/terms/term.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

std::string header_of(const Setup& setup) {
  std::string header = "time";
  for (const Reading& reading : readings_of(setup, {})) {
    for (std::size_t i = 0; i < reading.values.size(); ++i) {
      header += ',' + csv_text(reading.values.size() == 1 ? reading.column : reading.column + "xyz"[i]);
    }
  }
  Energies energies;
  if (setup.analysis.type == AnalysisType::dynamics && setup.analysis.energy_balance) energies.balance.emplace();
  for (const auto& energy : named_energies(energies)) header += ',' + energy.first;
  return header;
}

}  // namespace

std::vector<std::pair<std::string, double>> named_energies(const Energies& energies) {
  std::vector<std::pair<std::string, double>> named{{"kinetic_energy", energies.kinetic},
                                                    {"strain_energy", energies.strain}};
  if (const std::optional<EnergyBalance>& balance = energies.balance) {
    named.insert(named.end(), {{"external_work", balance->external_work},
                               {"damping_loss", balance->damping_loss},
                               {"viscous_work", balance->viscous_work},
                               {"balance_error", balance->error}});
  }
  return named;
}

History::History(std::filesystem::path path, const Setup& setup, double kept_time)
    : path_(std::move(path)), setup_(setup), header_(header_of(setup)) {
  if (kept_time < 0) return;
  std::ifstream file(path_);
  std::string line;
  if (std::getline(file, line) && line != header_) {
    throw InputError(fmt::format(
        "{}: this history has the columns of another problem, or of other probes or names; give another --history",
        path_.string()));
  }
  while (std::getline(file, line)) {
    double time = 0;
    std::from_chars(line.data(), line.data() + line.size(), time);
    if (time > kept_time * (1 + 1e-14)) break;  // rows have 15 digits
    rows_ += line + '\n';
  }
}

void History::add(double time, const Measurements& measurements) {
  std::string text = fmt::format("{:.15g}", time);
  for (const Reading& reading : readings_of(setup_, measurements))
    text += fmt::format(",{}", fmt::join(reading.values, ","));
  for (const auto& energy : named_energies(measurements.energies)) text += fmt::format(",{}", energy.second);
  rows_ += text + '\n';
  if (Clock::now() >= next_write_) flush();
}

void History::flush() {
  const Clock::time_point start = Clock::now();
  write_whole(path_, [&](std::ostream& out) { out << header_ << '\n' << rows_; });
  // However long the file grows, it takes at most a twentieth of the run.
  next_write_ = start + std::max<Clock::duration>(std::chrono::milliseconds(200), 20 * (Clock::now() - start));
}

}  // namespace tetfem::detail
