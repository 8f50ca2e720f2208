#pragma once

#include <vector>

#include "tetfem/setup.hpp"

namespace tetfem::bench {

/// The explicit step as a textbook has it: one scalar loop over plain neo-Hookean tetrahedra with stored gradients, and
/// one over the nodes. It is the CPU's baseline, and an independent check of the library's forces.
template <class Real>
class TextbookSolver {
 public:
  /// The mesh must have no flat elements. Supported nodes are held still.
  TextbookSolver(const TetMesh& mesh, const Setup& setup, const std::vector<Vector>& displacements);

  [[nodiscard]] std::vector<Vector> internal_forces();
  void step(Real dt);

 private:
  using Triple = std::array<Real, 3>;
  struct ElementData {
    Tet nodes;
    std::array<Triple, 3> gradients;  // of the shape functions of nodes 1 to 3
    Real volume;
  };

  void find_forces();
  void loop_over_elements();

  Real shear_;
  Real bulk_;
  std::vector<ElementData> elements_;
  std::vector<Real> inverse_masses_;
  std::vector<Triple> displacements_, velocities_, forces_;
};

}  // namespace tetfem::bench
