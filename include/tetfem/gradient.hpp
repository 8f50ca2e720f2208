#pragma once

#include <map>
#include <string>
#include <vector>

#include "tetfem/mesh.hpp"

namespace tetfem {

/// The derivatives of a number, such as a misfit, by the results of a simulation. An empty list means zeros.
struct ResultWeights {
  std::vector<Vector> displacements{};  ///< One for each of `Model::nodes`.
  std::vector<Vector> probes{};         ///< Of their displacements.
  std::vector<Vector> reactions{};      ///< Of the supports' forces.
  std::vector<Vector> tool_forces{};
};

/// The derivatives of that number by all that its equilibrium depends on, at the values that those have now. The keys
/// are those of `Simulation::set_load`, and:
///
/// - `material[0].poisson`, and so on for each parameter that the material was given;
/// - `material[0].young_per_tet` for a model with a Young's modulus, with 0 at the tetrahedra of other materials;
/// - `support[0].displacement`, `support[0].degrees` and `tool[0].position`.
using Gradient = std::map<std::string, std::vector<double>>;

}  // namespace tetfem
