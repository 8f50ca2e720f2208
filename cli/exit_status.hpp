#pragma once

namespace tetfem::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_no_solution = 3;
inline constexpr int exit_system_failure = 4;
inline constexpr int exit_interrupted = 130;

}  // namespace tetfem::cli
