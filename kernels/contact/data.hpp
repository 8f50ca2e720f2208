#pragma once

// What contact works on. It is all in double, whatever the engine's precision, so that a gap is as exact as the
// displacements are. Positions are about the centre of the mesh's bounds. docs/contact.md gives the method.

#include "kernels/contact/distance.hpp"
#include "kernels/contact/exact_sum.hpp"
#include "kernels/contact/tree.hpp"
#include "kernels/problem.hpp"

namespace tetfem::detail {

using Matrix = Mat3<double>;

/// A pose as a motion: x goes to `position + rotation x`.
struct RigidFrame {
  Triple position;
  Matrix rotation;

  [[nodiscard]] TETFEM_INLINE Triple to_world(const Triple& x) const { return position + rotation * x; }
  [[nodiscard]] TETFEM_INLINE Triple to_own(const Triple& x) const { return transposed(rotation) * (x - position); }
};

/// A tool's boundary values are the bytes of these.
struct GivenPoses {
  RigidFrame before, now;  // at the start of a step, and at its end
};
inline constexpr int values_per_pose = sizeof(GivenPoses) / sizeof(Vec4<float>);

// The surface.

/// A node of the surface, of a tie or of a support on a tool.
struct ContactNode {
  Triple rest;
  double size;       // of its faces, m
  double thickness;  // the least that the solid has beneath it, and at most `size`
  double stiffness;  // a few times that of its elements, N/m
  std::int32_t node, load;
  std::int32_t first_corner, end_corner;  // in `ContactData::corners`
  std::int32_t ends[2];                   // of the edge that it is the middle of, if it is raised; or else -1
  std::int32_t body;
  std::int32_t host;    // the body that it is tied to, or -1
  std::int32_t counts;  // 0 if another rank has its hold
  std::int32_t is_embedded = 0;
};

/// A vertex that a cut has left within an element moves with that element's nodes, which take its forces.
struct Embedding {
  std::int32_t nodes[4];  // among contact's. Spare places repeat the first, with no weight
  double weights[4];
};

/// A quadratic face is four flat ones. Against the solid itself, each edge node is raised by this share of its edge's
/// bulge. The four then enclose the face's true volume, and an even pressure on them gives the nodes its true forces.
inline constexpr double edge_raise = 1.0 / 3;

/// In a time step, the node is at the step's start, and the motion is what its last velocity would give. For the
/// implicit solver it is at the present iterate, and the motion has led there.
struct alignas(64) NodeInContact {
  Triple position, motion;
  double mobility;  // the motion for a unit force, m/N. Negated if supports hold the node in some direction
  double reach;     // two points can touch in this pass only if they are within the sum of theirs, m
};

/// A pass looks for contact this many times as far as things move in it.
inline constexpr double reach_per_travel = 2.5;

/// As the last search found a node. The list stays complete while its reach stays within this ball.
struct ListedBall {
  double radius;
  Bounds bounds;
  bool is_smooth;  // its faces all look about the same way
  bool is_paired;
};

/// All that a time step reads of a node that is far from contact.
struct NodeWatch {
  Vec4<float> ball;  // its centre as a displacement, and its radius less the node's reach at rest
  std::int32_t node;

  /// `reach` is what motion adds.
  template <class T>
  [[nodiscard]] TETFEM_INLINE bool holds(const Vec3<T>& displacement, T reach) const {
    const Vec3<T> from_centre = displacement - Vec3<T>{ball.x, ball.y, ball.z};
    const T slack = ball.w - reach;
    return !(slack < 0 || dot(from_centre, from_centre) > slack * slack);
  }
};

/// How a tool holds a node.
struct Hold {
  Triple point;               // in the tool's frame
  std::int32_t tool = -1;     // -1 for none
  std::int32_t support = -1;  // -1 for a grasp
  double resistance = 0;      // if above 0 the tool is a blade, which slips across its axis under this force, N

  [[nodiscard]] TETFEM_INLINE bool is_grasp() const { return tool >= 0 && support < 0 && resistance == 0; }
};

/// Corner k starts edge k. One of the faces at each vertex and edge *owns* it, so that each is met once.
struct SurfaceFace {
  std::int32_t nodes[3];
  std::int32_t wings[3];                // across each edge, the third node of the next face
  std::uint8_t own_corners, own_edges;  // bit k
  bool is_gone = false;                 // after a cut
};

/// A face and one of its corners or edges, as one number.
TETFEM_INLINE constexpr int feature_of(int face, int place) { return 4 * face + place; }

/// A face at a node, and its other two nodes.
struct FaceCorner {
  std::int32_t face, next, last;
};

inline constexpr int most_tie_nodes = 11;

/// The node, with the weight 1, and then those of its host, with minus their shape functions.
struct TieWeights {
  int count;
  std::int32_t nodes[most_tie_nodes];
  double weights[most_tie_nodes];
};

// The tools.

inline constexpr int most_tools = 256;
/// The implicit solver moves a free tool by this many point masses, which have its inertia.
inline constexpr int nodes_per_free_tool = 4;

/// A point or a line that, with the tool's `rounding` around it, is a part of the tool's surface. In the tool's frame.
struct ToolFeature {
  Triple from, to;
  Triple outward;  // 0 if any direction is
  std::int32_t tool;
  std::int32_t is_line;
};

struct MassProperties {
  double mass;                            // kg; 0 for a tool that is driven
  Triple centre;                          // in the tool's frame, like the rest
  Matrix inverse_gyration;                // the inverse of the inertia tensor over the mass, 1/m^2
  Triple points[nodes_per_free_tool];     // from the centre
  Triple gradients[nodes_per_free_tool];  // of the linear shape functions through those
};

struct ToolData {
  ToolBody body;
  double friction;
  double stiffness;     // a factor
  double outer_radius;  // about its origin
  MassProperties inertia;
  RigidFrame start;
  double relaxation_mass;  // the least that dynamic relaxation gives it
  double rigidity;         // J: keeps its point masses in shape
  std::int32_t root;       // of its features' tree; -1 if it has none
  std::int32_t first_feature, end_feature;
  std::int32_t first_node;  // of its point masses, in `NodeFields`
  bool touches = true;      // or else it cuts or removes

  [[nodiscard]] TETFEM_INLINE bool is_free() const { return inertia.mass > 0; }
};

/// Of a free tool. In explicit dynamics the velocities are half a step behind.
struct RigidState {
  Triple centre;
  Matrix rotation;
  Triple velocity;
  Triple momentum;  // angular, over the mass
};

/// What the engine tells a tool in each pass.
struct ToolInput {
  GivenPoses poses;
  double dt, keep, push;  // see `StepRow`
  Triple gravity;
};

struct ToolMotion {
  Triple shift;  // of its centre
  Matrix turn;   // a point at r from that moves by `shift + turn r`
  Triple spin;   // the same to first order: `shift + spin x r`
};

/// As `NodeInContact` is for a node.
struct ToolInContact {
  RigidFrame frame;
  Triple centre;  // of mass, or else the origin
  ToolMotion motion;
  double dt, mobility;  // these three are a free tool's
  Matrix turn_mobility;
  double reach;
  RigidFrame start;   // of the implicit solver's step
  RigidFrame listed;  // this and the next are from the last search
  double radius;      // see `ListedBall`
};

// The pairs.

/// What `Pair::first` and `Pair::second` are. Checkpoints store these numbers.
enum class PairKind : std::uint8_t {
  vertex_face,  // two features of the surface
  edge_edge,
  vertex_tool,  // a feature of the surface, and a tool
  face_point,   // a feature of the surface, and one of a tool
  edge_line,
  hold,         // a node, and a tool
  tie,          // a tie, and 0
  point_plane,  // a feature of a free tool, and a plane tool
};

TETFEM_INLINE bool is_on_itself(PairKind kind) { return kind <= PairKind::edge_edge; }
TETFEM_INLINE bool is_bonded(PairKind kind) { return kind == PairKind::hold || kind == PairKind::tie; }

/// An engaged pair lets go less readily than a new one takes hold, so that none flickers. Checkpoints store these too.
enum class Engagement : std::uint8_t {
  none,
  engaged,
  sunk,  // and the tool's point or line is below the face
};

/// On the first of a pair, N.
struct PairForce {
  double normal;
  Triple shear;  // all of a bond's force
};

/// Two things that may touch.
struct Pair {
  PairKind kind;
  Engagement engagement;
  Engagement of_iterate;  // this and the last two are the implicit solver's
  std::int32_t first, second;
  PairForce force;
  PairForce multiplier;
  PairForce at_iterate;
};

/// A pair that acts in this pass. The nodes get the force times their weights, and the tool gets its opposite.
struct alignas(16) ContactRow {
  std::int32_t pair;
  std::int32_t tie;   // whose nodes and weights stand for those here, or -1
  std::int32_t tool;  // or -1
  std::int32_t count;
  bool is_raised, has_embedded;
  std::int32_t nodes[4];
  double weights[4];
  Triple normal;  // 0 for a bond
  Triple arm;     // from the tool's centre
  PairForce force;
  double friction;    // of a bond: the force at which it slips across the axis in `offset`, or 0
  double compliance;  // m/N
  double stiffness;   // N/m. In a time step, its claim on the inertia of its nodes
  // In a time step.
  Triple excess;   // the relative motion that contact must undo, m
  Triple earlier;  // the force of two rounds ago
  double normal_mobility, shear_mobility;
  double far_off;  // m; see `far_off_share`
  Engagement engagement;
  bool is_held;        // at any node
  bool stays_engaged;  // even with no force
  // For the implicit solver.
  Triple unlimited_shear;    // as it would be if it stuck
  Triple offset;             // see `offset_of`
  Triple on_tool, on_plane;  // the point, in their frames
};

inline constexpr double always_awake = -1e300;

/// A pair of the surface, as it was when it fell asleep.
struct alignas(16) SleepingPair {
  std::int32_t nodes[4];   // the first is -1 for any other pair
  Vec3<float> offsets[3];  // of the others from the first
  float clearance;
};

struct ContactLists {
  int capacity;
  bool is_fixed;   // in a batch. Otherwise they grow
  Pair* pairs[2];  // one is current, and a search fills the other
  Pair* saved;
  double* wakes;  // per current pair: its clearance, plus the odometer's reading when that was found
  SleepingPair* sleeping;
  std::int32_t* next;  // this and the next are per pair of the old list, in a search: its hash chain
  bool* is_relisted;
  ContactRow* rows;
};

// The sums.

/// The rounds of a step read one force and add to the other.
struct alignas(16) NodeSums {
  ExactVector forces[2];
  ExactSum share;  // in a step, of the rows' claims. Otherwise, of the normal forces
};

/// The first slots share the solid's rows out, so that they seldom wait for each other. The last is the planes'.
inline constexpr int tool_slots = 9;

struct ToolSums {
  ExactVector forces[2], torques[2];
  ExactSum share;
};

/// On a tool, about its centre.
struct ToolTotals {
  Triple force, torque;  // the solid's
  Triple plane_force, plane_torque;
  double share;

  /// The solid's.
  [[nodiscard]] TETFEM_INLINE Triple torque_about_origin(const MassProperties& inertia, const RigidState& body) const {
    return torque + cross(body.rotation * inertia.centre, force);
  }
};

struct Depths {
  double now;         // m
  double peak;        // m: of all time steps and equilibria
  double peak_share;  // likewise, over the size of the face
};

inline constexpr int most_contact_rounds = 32;
/// Of a team, in one step. On a GPU it takes a new barrier each time, since a block that it left out may still be at
/// the old one.
inline constexpr int most_narrowings = 1;

/// Each is above 0 if any row says so.
struct Vote {
  double unsettled, far_off;
};

struct ContactFlags {
  bool has_begun;   // until then a tool may be inside the solid
  bool has_insets;  // the overlap at the start has been measured
};

/// Of one pass, over all nodes and tools.
struct Motions {
  double outgrown;  // above 0 if the list is no longer complete
  double moved;     // since the last pass, m
  double motion;    // in this one
};

struct Penalty {
  double factor;
  double most_stiffness;  // of a node, N/m
  bool is_exact = false;  // rows then keep their multipliers as forces, and have the tangent of the law itself
};

struct ContactStatus {
  ContactLists lists;
  int current;
  int counts[2], saved_count, row_count, near_count;
  int queued[Branch::most_depth];          // see `NeighbourFinder`
  int most_pairs;                          // that a search has found. Beyond the capacity, contacts have been lost
  unsigned barriers[most_narrowings + 1];  // a GPU's
  int held_nodes;                          // after a grasp
  bool must_search;
  ContactFlags flags, saved_flags;
  std::int64_t passes, searches, rounds;
  double odometer;     // since the last search, no two points have come closer by more than this, m
  Motions motions[2];  // by turns, so that one can be cleared
  Vote votes[most_contact_rounds + 1];
  double nearness;  // for a grasp
  // For the implicit solver.
  double touches;  // above 0 if any row is no bond
  double deepest;  // over the size of the face
  double stretch,
      change;           // the largest of the rows' forces, and of what multipliers lack of them, over their stiffnesses
  ExactSum load, lack;  // the sums of the same, along the forces
  Penalty penalty;
};

/// The faces that cuts add have a tree of their own, which follows the other among the branches. Its leaves are in the
/// order of the faces, and every other branch has the next eight of the level below.
struct AddedFaces {
  static constexpr int most_levels = 10;

  int first;  // among the faces. Their count is what `face_count` has beyond it
  int level_count;
  int level_starts[most_levels];  // from the leaves up
};

struct ContactData {
  int node_count, face_count, tool_count, tie_count, support_count, level_count;
  bool touches_itself, has_free_tools, is_dynamic, has_support_states, leads;
  double friction;
  double typical_size;     // of a face, m
  double extent;           // the diagonal of the bounds, m
  double least_stiffness;  // of any node, were it of the softest material, N/m
  double drift_rate;       // the share of a wrong gap that a step takes out
  double stiffening;       // a factor on the nodes' stiffnesses: 1, unless a scene of a batch has other materials
  ForceUnits units;
  int first_pose;  // among the boundary values

  AddedFaces added;
  int first_added_node;

  const ContactNode* nodes;
  const Embedding* embeddings;  // per node from the first added one on
  const SurfaceFace* faces;
  const FaceCorner* corners;
  const TieWeights* ties;
  const ToolData* tools;
  const ToolFeature* features;
  const Branch* tool_trees;
  const std::int32_t* level_starts;  // of the surface's tree, and one more

  Branch* tree;
  Bounds* normals;           // per branch: of its faces' unit normals, or of all directions unless they are smooth
  std::int32_t* near_nodes;  // those of the listed pairs, and their neighbours
  std::int32_t* chains;      // [nodes]: the first of each hash chain

  // Per node.
  NodeInContact* states;
  NodeInContact* vertices;          // the same array, unless edge nodes are raised
  NodeInContact* staged;            // null unless the host runs the program for a GPU. Twice: before a step, and after
  Symmetric3<double>* projections;  // onto its free directions, if it is held in others
  ListedBall* balls;
  NodeWatch* watches;
  Triple* starts;  // of the implicit solver's step
  double* insets;  // how far it may stay inside another surface, since it began there
  Hold* holds;
  Triple* hold_forces;  // null with no supports on tools
  NodeSums* sums;
  NodeSums* remote_sums;  // of the other ranks; null for a whole mesh
  Vec4<double>* forces;   // w: the sum of the normal forces

  // Per tool.
  ToolInput* inputs;  // with `staged`
  ToolInContact* tool_states;
  ToolSums* tool_sums;  // [tools][tool_slots]
  RigidState* saved_bodies;
  Depths* saved_depths;
  std::uint8_t* has_let_go;  // per support

  // These follow each other in memory, and the host gets a copy of all whenever it waits.
  ContactStatus* status;
  ToolTotals* totals;
  RigidState* bodies;
  Depths* depths;  // per tool, and then of the solid against itself
  std::size_t report_bytes;
};

enum class ContactJob : std::uint8_t {
  correct,  // after a time step without contact
  detect,   // ahead of it: finds its rows
  observe,  // loads the nodes with the forces that the pairs last had
  // The implicit solver's; see `ContactUse`.
  start,
  iterate,
  augment,
  product,
  flat_product,
  commit,
  to_nodes,    // from the free tools' states to their point masses
  from_nodes,  // and their velocities back
  // Between steps.
  save,
  restore,
  restore_at_rest,
  grasp,
  release,
  prune,  // after a cut
};

struct ContactRequest {
  ContactJob job;
  int tool = 0;  // this and the next two are for a grasp
  RigidFrame frame{};
  double reach = 0;
};

}  // namespace tetfem::detail
