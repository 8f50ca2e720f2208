#pragma once

// The plain views that kernels work on. Every pointer is into the memory of the device that runs them.

#include <cstdint>

#include "kernels/elements/laws.hpp"
#include "mesh/tile_format.hpp"
#include "tetfem/options.hpp"

namespace tetfem::detail {

/// Per axis, the support that holds a node: 1 + its index, or 0 for none.
struct alignas(8) ConstraintMap {
  std::uint16_t of_axis[3];
  std::uint16_t listed;  // 1 if axes cannot say how the node is held. It then has `NodeConstraint`s in their place
};

/// A support holds a node along `direction`. Moving the node along `dual` changes that component, and no other that is
/// held. `dual` is 0 once the support has let go, and while earlier constraints already hold the direction.
template <class Real>
struct alignas(4 * sizeof(Real)) NodeConstraint {
  Vec3<Real> direction;
  Real offset;  // the node's own displacement along it, m
  Vec3<Real> dual;
  std::int32_t support;
};

/// The force is `weight` times its boundary value, component by component.
template <class Real>
struct alignas(4 * sizeof(Real)) NodeLoad {
  Vec3<Real> weight;
  std::int32_t boundary_value;
};

/// What measurements read back of a node.
template <class Real>
struct NodeSample {
  Vec3<Real> displacement;
  Vec3<Real> imbalance;  // internal less external force
};

/// For measuring the highest frequency, per node; see lanczos.hpp. Null except in explicit dynamics.
template <class Real>
struct LanczosFields {
  Real* measured_bounds;  // the stiffness bound at the state of the last measurement, N/m
  Vec4<Real>* state;      // the displacement for the one that is under way. w: the stiffness bound there
  Vec3<Real>* forces;     // the internal forces there
  Vec3<Real>* latest;     // see `LanczosSums`
  Vec3<Real>* next;
};

/// One entry per node, except where noted. The point masses of free tools follow, in the fields that the implicit
/// solver reads.
template <class Real>
struct NodeFields {
  int count;
  int capacity;              // with the spare nodes that cuts have not used yet
  const Vec4<Real>* rest;    // w: nodal pressure per sum of `six_volume_changes`
  Vec4<Real>* displacement;  // w: mass
  Vec4<Real>* velocity;      // half a step behind. w: 1 / inertia, negated if the node has conditions

  // Conditions. Other nodes never read these.
  bool only_translations;  // supports only move nodes along axes, with no loads or energy balance: a shorter path
  const ConstraintMap* constraint_map;
  int support_count;
  const std::int32_t* constraint_starts;  // and one more; null if no node has listed constraints
  NodeConstraint<Real>* constraints;
  const std::int32_t* load_starts;  // and one more; null with no loads
  NodeLoad<Real>* loads;
  Vec3<Real>* work;       // `work_over` the steps since the state was saved; null with no energy balance
  bool keeps_velocities;  // for contact's work: a step leaves each loaded node's last velocity in `scratch`

  // These two are null until something is cut.
  Vec3<Real>* pool_forces;        // internal forces of the `CutPool`, whose nodes have conditions
  const std::int32_t* originals;  // the node that each is a copy of, whose listed constraints it has

  int pressure_channels;           // 0 for the plain element
  Real* pressure;                  // [channels][nodes]
  const Real* pressure_factors;    // [channels - 1][nodes]: what `rest.w` is for channel 0
  const Real* volume_factors;      // the bound of the pressures' stiffness at rest, over the node's share of V K
  Real* term_stiffnesses;          // null if there are none; see `find_stiffness_of_terms`
  Vec4<Real>* peak_values;         // the boundary values of a stability check; see `StepInputs::bounds`
  Vec4<Real>* scratch;             // what the last force or stability pass found
  Vec3<Real>* saved_displacement;  // the last sound state
  Vec3<Real>* saved_partner;       // its velocity in dynamics, and its out-of-balance force in statics
  unsigned long long* inversions;  // just two: the count, and the count at the saved state

  Vec4<Real>* present_values;  // for node tasks; see `StepTable`
  int watched_count;
  const std::int32_t* watched;  // the nodes of supports and probes
  NodeSample<Real>* samples;    // per watched node

  const std::uint8_t* ghost;  // 1 if another rank counts the node in its sums; null for a whole mesh

  LanczosFields<Real> lanczos;
  Vec4<Real>* kept_state;  // likewise only in explicit dynamics; see `sample_last_step`
};

template <class Real>
TETFEM_INLINE Real& pressure_at(const NodeFields<Real>& nodes, int node, int channel) {
  return nodes.pressure[std::ptrdiff_t{channel} * nodes.capacity + node];
}

/// The constants of one step, worked out by the host:
/// v <- keep v + push (m gravity + loads - f) / inertia, then u <- u + dt v.
template <class Real>
struct alignas(16) StepRow {
  Real dt, keep, push;
  Vec3<Real> gravity;
  std::int64_t publish;  // if not 0, the count of steps for the progress counter
  Real behind;           // half the last step
  Real damping;          // 1/s
  HistoryStep<Real> history;
};

/// Consecutive steps. Each has a row of boundary values, which starts with each support's displacement. If its w is not
/// 0, the three rows of a matrix start at that index, and the matrix times the rest position is added. With listed
/// constraints or springs, each support then has one more value: 1, 1, 1 until it lets go, and in w the factor on its
/// nodes' own displacements. The force terms' values follow.
template <class Real>
struct StepTable {
  const StepRow<Real>* rows;
  const Vec4<Real>* boundary_values;  // [rows][boundary_value_count]
  int boundary_value_count;
};

/// What the implicit solver wants of a force pass.
enum class ImplicitUse : std::uint8_t {
  none,
  trial,
  commit,
  pressures_only,   // the nodal pressures, and no forces
  given_pressures,  // a trial, or a step, under the nodal pressures as they stand
};

/// What contacts do in a force pass of the implicit solver's.
enum class ContactUse : std::uint8_t {
  start,         // as `state`, and a step starts here
  state,         // the tangent will be for this state
  augment,       // as `state`, once the multipliers have taken up the forces of the last
  product,       // near that state: contacts neither open nor close, and friction keeps its limit and whether it slips
  flat_product,  // the same, and their normals do not turn
};

template <class Real>
struct StepInputs {
  const StepRow<Real>* row;  // null to find the forces alone
  const Vec4<Real>* boundary_values;
  Real lag;                 // with no row: how far the histories are behind, s
  Real committed_span = 0;  // and how far they move on
  ImplicitUse use = ImplicitUse::none;
  ContactUse contact_use = ContactUse::state;
  bool taut = false;    // see `Fibres::in_compression`. Active stresses are then at their peaks
  bool bounds = false;  // for a stability check, stages put bounds on their stiffness in place of their weights
};

template <class Real>
TETFEM_INLINE StepInputs<Real> inputs_of(const StepTable<Real>& table, int step, bool first_has_pressures = false) {
  return {table.rows + step, table.boundary_values + std::ptrdiff_t{step} * table.boundary_value_count, 0, 0,
          first_has_pressures && step == 0 ? ImplicitUse::given_pressures : ImplicitUse::none};
}

struct alignas(16) TetNodes {
  std::int32_t nodes[4];
};

/// An element that a cut has taken out of the flat layout has one of its nodes four times.
TETFEM_INLINE bool has_left(const TetNodes& tet) { return tet.nodes[0] == tet.nodes[1]; }

inline constexpr int quadratic_texels = QuadraticFan::texels;

/// See `StabilityPass`.
enum class CheckFor { elements, time_step };

enum class PassKind { pressures, forces, stability };

/// A step is a pass for the pressures and one for the forces, and so is a stability check with its own second pass.
template <class Real>
struct PassTask {
  PassKind kind;
  StepInputs<Real> step{};
  CheckFor purpose = CheckFor::elements;
};

/// Of the tiles at a node, how many have an earlier colour than one of them, and how many a later.
struct alignas(4) Turn {
  std::uint16_t earlier, later;
};

class PartitionInterface;

/// How elements reach nodes. The unit of work is an element (flat) or a tile (tiled). Units pass on a partial sum for
/// each of their shared nodes; in the flat layout every node counts as shared.
struct Topology {
  Assembly assembly;
  Layout layout;
  bool quadratic;
  int unit_count;
  int first_shared_node;
  int first_shared_edge_node;  // shared corners come before it

  const TetNodes* tets;   // flat. A quadratic element takes `quadratic_texels` in a row
  const double* weights;  // per element of a `CutPool`, or else null. One of a half or less counts no inversions

  const Tile* tiles;  // tiled
  const Fan* fans;    // this or the next
  const QuadraticFan* quadratic_fans;
  const SlotRange* slot_ranges;
  const std::int32_t* border_nodes;
  int fan_count;
  int most_tile_nodes;

  const std::int32_t* source_starts;  // gather: per shared node, and one more
  const std::int32_t* sources;        // gather: the partial sums of each shared node

  int color_count;                   // 1 unless coloured
  const std::int32_t* color_starts;  // in host memory: the units run colour by colour

  const Turn* turns;  // coloured tiles on a GPU: per border node of each tile

  int outer_colors;               // the first colours, which hold every unit at a node of the partition interface
  PartitionInterface* interface;  // in host memory; null if there are none
};

template <class Real>
struct Problem {
  NodeFields<Real> nodes;
  Topology topology;
  bool mixed;                     // or else `uniform_law` serves every element
  MaterialTable<Real> materials;  // its boundary values are the `peak_values`
  UniformLaw<Real> uniform_law;
  // Gather: one per corner or border node of each unit. Otherwise one running sum per shared node, 0 between passes.
  Vec4<Real>* partials;
};

}  // namespace tetfem::detail
