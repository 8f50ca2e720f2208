#pragma once

#include <vector>

#include "tetfem/setup.hpp"

namespace tetfem::testing {

using Field = std::vector<Vector>;

/// The same mechanics as the library, written the textbook way with Eigen, in double. It shares no code with it.
class Oracle {
 public:
  Oracle(TetMesh mesh, Setup setup);

  [[nodiscard]] const std::vector<double>& masses() const { return masses_; }
  [[nodiscard]] double strain_energy(const Field& displacements) const;
  [[nodiscard]] Field internal_forces(const Field& displacements) const;
  /// The displacements after the set-up's `steps` of its `time_step`.
  [[nodiscard]] Field integrate(Field displacements, Field velocities) const;

 private:
  /// Per node, the deformed volume of its elements over their rest volume.
  [[nodiscard]] std::vector<double> nodal_volume_ratios(const Field& displacements) const;

  TetMesh mesh_;
  Setup setup_;
  double shear_;
  double bulk_;
  std::vector<double> volumes_;  // per node
  std::vector<double> masses_;
};

}  // namespace tetfem::testing
