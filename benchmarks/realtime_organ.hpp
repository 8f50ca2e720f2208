#pragma once

// What the real-time benchmarks share.

#include <cmath>

#include "benchmarks/harness.hpp"
#include "tetfem/realtime.hpp"

namespace tetfem::bench {

inline constexpr double frame_period = 0.001;  // s

struct Organ {
  TetMesh mesh;
  Setup setup;
  Vector top;  // its highest node
};

/// Any mesh is scaled to a liver's volume, and held by its lowest fifth.
[[nodiscard]] Organ organ_from(TetMesh mesh);

/// Adds a loop's columns. It holds if 99% of its frames are within the period, and all within `longest_frame`.
[[nodiscard]] Row with_latencies(Row row, const LoopStatistics& statistics, double longest_frame = INFINITY);

/// The organ is grasped, cut right through and lifted, while a renderer looks on. The resistance is in N/m.
void measure_cutting(const Arguments& arguments, Results& results, const std::string& name, const TetMesh& mesh,
                     double resistance);

}  // namespace tetfem::bench
