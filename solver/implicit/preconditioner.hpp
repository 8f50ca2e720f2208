#pragma once

#include "solver/algebra/block_matrix.hpp"
#include "solver/implicit/device_algebra.hpp"

namespace tetfem::detail {

/// The state that a preconditioner is made for. Its arrays are over the model's nodes.
struct Linearisation {
  std::vector<Vector> displacements;
  std::vector<Block3> projections;       // onto the directions that are free
  std::vector<Block3> springs;           // the stiffness of the force terms and of the mass term, lumped, N/m
  std::vector<Vector> pressure_offsets;  // per channel; see `Equations::predict_pressures`
  std::vector<Vector> last_motion;       // strains count only to first order in it
  double lag = 0;                        // over which Prony terms relax, s
};

/// A symmetric and positive approximation of the tangent's inverse.
class Preconditioner {
 public:
  Preconditioner() = default;
  Preconditioner(const Preconditioner&) = delete;
  Preconditioner& operator=(const Preconditioner&) = delete;
  virtual ~Preconditioner() = default;

  /// Returns false if the state is too distorted for one.
  [[nodiscard]] virtual bool set_up(const Linearisation& state) = 0;
  virtual void apply(const Triple* residual, Triple* out) = 0;
  /// The iterations that take as long as a set-up.
  [[nodiscard]] virtual int cost_of_set_up() const = 0;
};

/// Row k lists the other nodes of the elements at node k, rising. With `corners_only`, edge nodes count for nothing.
[[nodiscard]] Csr node_graph(const TetMesh& mesh, bool corners_only);

}  // namespace tetfem::detail
