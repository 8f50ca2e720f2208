#pragma once

#include <optional>
#include <string>

#include "solver/common/vectors.hpp"
#include "tetfem/model.hpp"
#include "tetfem/options.hpp"

namespace tetfem::detail {

/// The tools that the mouse moves. They follow the set-up's own.
struct HandTools {
  int ball = 0;
  std::optional<int> blade{};
  Vec centre{};       // of the solid at rest, m
  double size = 0;    // its diagonal, m
  double radius = 0;  // of the ball, m
  double speed = 0;   // the most at which the ball moves near the solid, m/s
  /// The nodes that supports keep in their places, m. The ball's centre stays `clearance` away from them.
  std::vector<Vec> fixed_points{};
  double clearance = 0;

  /// Where a tool waits, out of reach of the solid.
  [[nodiscard]] Vec parked() const { return centre + Vec{0, 0, 3 * size}; }
  [[nodiscard]] double blade_length() const { return 1.5 * size; }
  /// Of the blade, whose point is at `tip`.
  [[nodiscard]] Pose blade_pose(const Vec& tip, const Vec& direction) const;
};

/// A pressure, a cable or a muscle that the page steers.
struct Slider {
  int control;
  std::string label;
  const char* unit;
  double low, high;
  bool is_pressure;
};

/// A problem as the live view runs it: in explicit dynamics, with a hand.
struct LiveModel {
  Model model;
  HandTools hand;
  std::string why_no_blade;
  std::vector<Slider> sliders;
  double period;  // of the loop, s
};

/// Throws as `Model::build` does.
[[nodiscard]] LiveModel make_live(const TetMesh& mesh, Setup setup, const Options& options);

}  // namespace tetfem::detail
