#pragma once

#include <csignal>
#include <cstdio>

#include "cli/exit_status.hpp"
#include "tetfem/error.hpp"

namespace tetfem::cli {

struct Failure {
  int status;
  const char* message;  // lasts as long as the exception
};

[[nodiscard]] inline Failure failure_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return {exit_system_failure, "out of memory on the host"};
  return {dynamic_cast<const InputError*>(&error) != nullptr ? exit_bad_input : exit_system_failure, error.what()};
}

inline void complain(const char* why) { static_cast<void>(std::fprintf(stderr, "fem_solve: %s\n", why)); }

/// Returns the exit status.
inline int complain_of(const std::exception& error) {
  const Failure failure = failure_of(error);
  complain(failure.message);
  return failure.status;
}

/// A closed pipe and a limit on file sizes become errors of the write that meets them.
inline void ignore_signals_of_writes() {
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
}

}  // namespace tetfem::cli
