#pragma once

// The plain views that kernels work on. Every pointer is into the memory of the device that runs them.

#include <cstdint>

#include "kernels/materials/neo_hookean.hpp"
#include "mesh/tile_format.hpp"
#include "tetfem/options.hpp"

namespace tetfem::detail {

/// Per axis, the support that holds a node: 1 + its index, or 0 for none.
struct alignas(8) Holders {
  std::uint16_t of_axis[3];
};

/// One entry per node.
template <class Real>
struct NodeFields {
  int count;
  const Vec4<Real>* rest;    // w: nodal pressure per sum of `six_volume_changes`
  Vec4<Real>* displacement;  // w: mass
  Vec4<Real>* velocity;      // half a step behind. w: 1 / inertia, negated if the node has `holders`
  const Holders* holders;
  Real* pressure;                  // nodal-pressure element only
  Vec4<Real>* scratch;             // what the last force or survey pass found
  Vec3<Real>* saved_displacement;  // the last sound state
  Vec3<Real>* saved_partner;       // its velocity in dynamics, and its internal force in statics
  unsigned long long* inversions;  // just two: the count, and the count at the saved state
};

/// The constants of one step, worked out by the host:
/// v <- keep v + push (m gravity - f) / inertia, then u <- u + dt v.
template <class Real>
struct alignas(16) StepRow {
  Real dt, keep, push;
  Vec3<Real> gravity;
  std::int64_t publish;  // if not 0, the count of steps for the progress counter
};

/// Consecutive steps.
template <class Real>
struct StepTable {
  const StepRow<Real>* rows;
  const Vec4<Real>* targets;  // [rows][supports]: each support's displacement after the step
  int supports;
};

struct alignas(16) TetNodes {
  std::int32_t nodes[4];
};

/// How elements reach nodes. The unit of work is an element (flat) or a tile (tiled). Units pass on a partial sum for
/// each of their shared nodes; in the flat layout every node counts as shared.
struct Topology {
  Assembly assembly;
  Layout layout;
  int unit_count;
  int first_shared_node;

  const TetNodes* tets;  // flat

  const Tile* tiles;  // tiled
  const Fan* fans;
  const SlotRange* slot_ranges;
  const std::int32_t* border_nodes;
  int fan_count;
  int most_tile_nodes;

  const std::int32_t* source_starts;  // gather: per shared node, and one more
  const std::int32_t* sources;        // gather: the partial sums of each shared node

  int color_count;                   // 1 unless coloured
  const std::int32_t* color_starts;  // in host memory: the units run colour by colour
};

template <class Real>
struct Problem {
  NodeFields<Real> nodes;
  Topology topology;
  NeoHookean<Real> material;
  bool nodal_pressure;
  // Gather: one per corner or border node of each unit. Otherwise one running sum per shared node, 0 between passes.
  Vec4<Real>* partials;
};

}  // namespace tetfem::detail
