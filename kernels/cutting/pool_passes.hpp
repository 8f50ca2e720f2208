#pragma once

// A pass runs over the pool's pieces as over any flat layout. This is the rest of it.

#include "kernels/cutting/pool.hpp"
#include "kernels/elements/schedule.hpp"

namespace tetfem::detail {

/// Adds the dashpots' forces to those that the pass over the pieces has left. Like those, they are six times as large.
template <class Real>
struct DashpotStage {
  CutPool<Real> pool;
  const Vec4<Real>* rest;
  const Vec4<Real>* displacement;
  const Vec4<Real>* velocity;
  const StepRow<Real>* row;

  struct Forces {
    bool act;
    Vec3<Real> on[4];
  };

  /// It needs nothing from that pass.
  [[nodiscard]] TETFEM_INLINE Forces find(int piece) const {
    const Real mass = pool.pieces[piece].dashpot_mass;
    Forces forces{mass > 0, {}};
    if (!forces.act) return forces;
    const TetNodes tet = pool.topology.tets[piece];
    const Real viscosity = 6 * mass / row->dt;
    TETFEM_UNROLL
    for (int edge = 0; edge < 6; ++edge) {
      const int a = edge_end(edge, 0);
      const int b = edge_end(edge, 1);
      const auto along = [&](const Vec4<Real>* field) {
        return xyz(Vec4<Real>{field[tet.nodes[a]]}) - xyz(Vec4<Real>{field[tet.nodes[b]]});
      };
      const Vec3<Real> line = along(rest) + along(displacement);
      const Real squared = dot(line, line);
      const Vec3<Real> force = (squared > 0 ? viscosity * dot(along(velocity), line) / squared : 0) * line;
      forces.on[a] = forces.on[a] + force;
      forces.on[b] = forces.on[b] - force;
    }
    return forces;
  }

  TETFEM_INLINE void add(int piece, const Forces& forces) const {
    if (!forces.act) return;
    const PartialArray<Vec3<Real>> partials(pool.partials);
    TETFEM_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int source = flat_source(pool.topology.unit_count, piece, corner);
      partials.set(source, partials.get(source) + forces.on[corner]);
    }
  }
};

/// Forces wait for the layout's pass, which needs them to advance a node. The other passes are linear, so the pool adds
/// to what the layout's has left.
template <class Pass>
struct PoolPass {
  using Real = typename Pass::Real;

  Pass pass;
  CutPool<Real> pool;

  [[nodiscard]] TETFEM_INLINE ContributionOf<Pass> of_use(int use) const {
    return PartialArray<ContributionOf<Pass>>(pool.partials).get(use);
  }

  /// Calls `run(stage)` if this is a time step.
  void with_dashpots([[maybe_unused]] auto run) const {
    if constexpr (requires { pass.step; }) {
      if (is_step(pass) && pool.has_dashpots)
        run(DashpotStage<Real>{pool, pass.nodes.rest, pass.nodes.displacement, pass.nodes.velocity, pass.step.row});
    }
  }
};

/// `run` carries out a pass on some back end. Forces come ahead of the layout's pass, and the others after it.
template <class Real, class Run>
void run_pool_pass(Problem<Real> problem, const CutPool<Real>& pool, const PassTask<Real>& task, Run run) {
  problem.materials = pool.materials;
  run_pass(problem, task, [&]<class Pass>(const Pass& pass) {
    if constexpr (!Pass::quadratic) run(PoolPass<Pass>{pass, pool});
  });
}

}  // namespace tetfem::detail
