#pragma once

// A block with a ball on top, as an embedding program has it.

#include "tests/support/fixtures.hpp"

namespace tetfem::testing {

/// Above the middle of `box_of(4, 4, 2)`, and touching it at a depth of 0.
inline Pose ball_at(double depth) { return {{2 * cell, 2 * cell, 3 * cell - depth}}; }

inline Setup poked_setup(const TetMesh& mesh) {
  Setup setup{.supports = {{"base", side_of(mesh, 2, 0)}},
              .analysis = {.type = AnalysisType::dynamics, .duration = 1, .damping = 60}};
  setup.tools = {{.radius = cell, .friction = 0.3, .path = {ball_at(0)}}};
  return setup;
}

}  // namespace tetfem::testing
