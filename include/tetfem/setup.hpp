#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tetfem/mesh.hpp"

namespace tetfem {

enum class Element {
  anp,  ///< Average nodal pressure: for nearly incompressible solids.
  t4,   ///< The plain tetrahedron: cheaper, but too stiff as Poisson's ratio nears 0.5.
};

/// Neo-Hookean: W = mu/2 (J^(-2/3) I1 - 3) + K/2 (J - 1)^2. The defaults are a soft tissue.
struct Material {
  double young = 3000;    ///< Pa.
  double poisson = 0.45;  ///< Above -1 and below 0.5.
  double density = 1000;  ///< kg/m^3.
};

/// Holds or moves nodes. Where supports overlap they must agree, and the first one gets the reaction.
struct Support {
  std::string name;
  std::vector<std::int32_t> nodes;
  /// Per axis, m; an empty component is free. Reached on a smooth ramp over a dynamic run, then held.
  std::array<std::optional<double>, 3> displacement{0.0, 0.0, 0.0};
};

enum class AnalysisType { statics, dynamics };

struct Analysis {
  AnalysisType type = AnalysisType::statics;

  // Dynamics. The length of the run is given by `duration` or by `steps`.
  double duration = 0;     ///< s.
  std::int64_t steps = 0;  ///< An exact number of steps.
  double time_step = 0;    ///< s. 0 is automatic, and follows the deformation.
  double damping = 0;      ///< Mass-proportional, 1/s.

  // Statics.
  double tolerance = 1e-5;                  ///< Out-of-balance force over loads and reactions, in 2-norms.
  std::int64_t max_iterations = 1'000'000;  ///< For each call of `run`.
};

/// Everything about a problem except its mesh. SI units.
struct Setup {
  Element element = Element::anp;
  Material material{};
  std::vector<Support> supports{};
  Vector gravity{};  ///< m/s^2.
  Analysis analysis{};
};

/// Supports for a stretch test along the longest side of the bounding box: "held" fixes the nodes in its lowest 5%,
/// and "pulled" moves those in its highest 5% by 5% of its length.
[[nodiscard]] std::vector<Support> stretch_test_supports(const TetMesh& mesh);

}  // namespace tetfem
