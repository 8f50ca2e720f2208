#pragma once

// The adjoint equation of a static equilibrium. Let f be the internal less the external forces at all nodes, and K its
// tangent. A weight on a reaction or on a tool's force is a virtual motion of that support or tool, and the weights g
// on displacements are virtual loads. The free components of the motion then follow from g + K^T motion = 0. The
// number's derivative by any parameter is that of the virtual work, motion . f.

#include "solver/implicit/newton.hpp"

namespace tetfem::detail {

/// `ResultWeights`, with the probes' among the nodes'. No list is short.
struct Seeds {
  std::vector<Vec> loads;     // per node
  std::vector<Vec> supports;  // their virtual motions
  std::vector<Vec> tools;     // likewise, which are minus the weights on their forces
};

struct Adjoint {
  std::vector<Vector> displacements, motions;  // per node
  std::vector<Vec> imbalances;                 // per node: g + K^T motion, which is 0 in the free components
  std::vector<Vec> tool_forces;                // their changes along the motion
  std::vector<Vec4<double>> values;            // the boundary values
  std::vector<Vec> by_values;                  // the derivatives of the virtual work of the `NodalLoad`s
  std::vector<double> works_by_stiffness;      // see `DeviceContact`; empty with no contact
};

/// The engine is in double, and at an equilibrium under these factors. It is left anywhere. Throws `InputError` if it
/// is not, or if the equation has no solution that holds.
[[nodiscard]] Adjoint solve_adjoint(const ModelData& model, const Controls& controls, std::span<const double> factors,
                                    Engine& engine, Newton& newton, const Seeds& seeds);

}  // namespace tetfem::detail
