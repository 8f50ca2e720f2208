#pragma once

// A run of fem_solve is `claim_outputs`, `prepare`, `execute` and `conclude`. Across ranks each executes its part of
// the problem, and rank 0 does the rest.

#include <chrono>

#include "cli/arguments.hpp"
#include "cli/monitor.hpp"
#include "cli/outcome.hpp"
#include "report/recording.hpp"

namespace tetfem::cli {

/// For `--check`.
void check_only(const Arguments& arguments, const Scene& scene);

/// For `--view`. A signal ends the program.
[[noreturn]] void view_until_interrupted(const Arguments& arguments, const Scene& scene);

/// Checks the outputs, and keeps other runs from them for as long as the locks live.
[[nodiscard]] std::list<detail::OutputLock> claim_outputs(const Arguments& arguments, const Scene& scene);

/// Builds the model, and says how the problem was understood.
[[nodiscard]] Model prepare(const Arguments& arguments, const Scene& scene);

struct Ending {
  Outcome outcome;
  Result result{};
  detail::Recording recording{};       // for `--report`
  std::vector<std::string> written{};  // for the user to see
  bool all_written = true;
};

/// Runs the analysis, and writes what needs no whole result. `start` is when the set-up began.
[[nodiscard]] Ending execute(const Arguments& arguments, const Scene& scene, const Model& model, Interrupts& interrupts,
                             std::chrono::steady_clock::time_point start);

/// Reports, writes the rest, and returns the exit status.
[[nodiscard]] int conclude(const Arguments& arguments, const Scene& scene, const Model& model, Ending ending);

}  // namespace tetfem::cli
