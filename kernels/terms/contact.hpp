#pragma once

// Penalty contact between rigid tools and the boundary's triangles. Each pair has at most one contact, which stands for
// all the points of the triangle that are inside the tool.

#include "kernels/terms/distance.hpp"
#include "kernels/terms/phase.hpp"

namespace tetfem::detail {

/// Force, then torque about the tool's position.
inline constexpr int wrench_size = 6;
/// The normal force leads the depth by this share of a step, which damps the contact's own ringing.
inline constexpr double contact_lead = 0.125;
/// A triangle adds at most this many of its stiffnesses to a corner, with that lead and a contact point that moves.
inline constexpr double contact_stiffness_bound = 1.5;

template <class Real>
struct ToolData {
  ToolBody<Real> body;
  Real friction;
  Real stiffness;        // a factor
  Real outer_radius;     // about its origin
  Real inverse_depth;    // 1 / how deep a point can get inside it; 0 for a plane
  Real inverse_spacing;  // of the points of a triangle that are tried
  int least_divisions;   // of a triangle's side; 0 tries only the points nearest to the tool's tips
};

template <class Real>
struct ContactFace {
  std::int32_t nodes[3];
  Real size;       // its longest side at rest
  Real stiffness;  // against a broad tool, N/m
  Real puncture;   // against a thin one, times its depth. The tool must not sink in by that much

  [[nodiscard]] TETFEM_INLINE Real stiffness_against(const ToolData<Real>& tool) const {
    return tool.stiffness * larger(stiffness, puncture * tool.inverse_depth);
  }
};

/// What a contact remembers from the last step. Friction is a spring between a point of each.
template <class Real>
struct ContactState {
  Vec4<Real> on_face;  // weights. w: the depth; 0 if there was no contact
  Vec4<Real> on_tool;
};

/// What the implicit solver notes of a contact; see `ContactUse`.
template <class Real>
struct ContactNotes {
  static constexpr Real open = -1, sticks = -2;

  ContactState<Real> first_touch;  // in this step, if the last one ended without contact
  Facet<Real> at_start, facet;     // in the tool's frame
  Vec4<Real> friction;  // the weights that it acts with. w: the length of a spring that slips, or one of the two above
};

template <class Real>
struct Contact {
  int tool_count, face_count, node_count;
  int first_value;
  const ToolData<Real>* tools;
  const ContactFace<Real>* faces;
  const LoadedNode* nodes;
  const std::int32_t* corners;  // each node's, numbered 3 face + corner
  Vec4<Real>* grasps;           // per node of the mesh: a point of the tool. w: 1 + the tool, or 0 for none
  Real* held_count;             // see `GraspKernel`
  ContactState<Real>* touches;  // [tools][faces]
  ContactNotes<Real>* notes;    // likewise; in double only
  Vec3<Real>* corner_forces;    // of all tools
  Real* wrenches;               // on the tools: [tools][wrench_size][faces]
  std::uint8_t* quiet;          // per face: 1 if its entries in those two are known to be 0
};

/// Of the points that were tried, weighted by their squared depths, so that it moves smoothly.
template <class Real>
class Penetration {
 public:
  TETFEM_INLINE Penetration(const ToolData<Real>& tool, const Facet<Real>& facet, Real rest_size) {
    const ToolBody<Real>& body = tool.body;
    if (tool.least_divisions > 0) {
      const Real wanted =
          clamped(rest_size * tool.inverse_spacing + 1, Real(tool.least_divisions), Real(most_divisions));
      try_lattice(body, facet, static_cast<int>(wanted));
    }
    const ToolShape shape = body.shape;
    const int tips = shape == ToolShape::sphere ? 1 : shape == ToolShape::capsule ? 2 : shape == ToolShape::box ? 8 : 0;
    for (int tip = 0; tip < tips; ++tip) {
      const auto side = [&](int bit, Real half) { return (tip & bit) != 0 ? half : -half; };
      try_point(body, facet, facet.nearest_to({side(4, body.half.x), side(2, body.half.y), side(1, body.half.z)}));
    }
  }

  [[nodiscard]] TETFEM_INLINE bool found() const { return total_ > Real(tiny_square); }
  [[nodiscard]] TETFEM_INLINE Real depth() const { return unit_ * depths_ * reciprocal(total_); }
  [[nodiscard]] TETFEM_INLINE Vec3<Real> weights() const { return reciprocal(total_) * weights_; }
  /// Shorter than 1 where the points disagree.
  [[nodiscard]] TETFEM_INLINE Vec3<Real> normal() const { return reciprocal(total_) * normals_; }

 private:
  static constexpr int most_divisions = 24;

  // Returns the point's distance.
  TETFEM_INLINE Real try_point(const ToolBody<Real>& body, const Facet<Real>& facet, const Vec3<Real>& weights) {
    const Distance<Real> distance = distance_to(body, facet.at(weights));
    if (distance.value >= 0) return distance.value;
    if (unit_ == 0) unit_ = -distance.value;
    const Real depth = -distance.value * reciprocal(unit_);
    total_ += depth * depth;
    depths_ += depth * depth * depth;
    weights_ = weights_ + (depth * depth) * weights;
    normals_ = normals_ + (depth * depth) * distance.normal;
    return 0;
  }

  TETFEM_INLINE void try_lattice(const ToolBody<Real>& body, const Facet<Real>& facet, int divisions) {
    const Real step = reciprocal(Real(divisions));
    const Real points_per_metre = Real(divisions) * reciprocal(distance_from_origin(facet.b - facet.a).value);
    for (int row = 0; row <= divisions; ++row) {
      for (int i = 0; i + row <= divisions;) {
        const Real gap = try_point(body, facet, {Real(divisions - i - row) * step, Real(i) * step, Real(row) * step});
        i += 1 + static_cast<int>(smaller(gap * points_per_metre, Real(divisions)));  // none nearer can be inside
      }
    }
  }

  Real unit_ = 0;  // of the depths below, whose cubes would otherwise underflow
  Real total_ = 0;
  Real depths_ = 0;
  Vec3<Real> weights_{};
  Vec3<Real> normals_{};
};

/// The forces of every tool on one triangle.
template <class Real>
struct ContactStage {
  StageInputs<Real> in;
  Contact<Real> contact;

  [[nodiscard]] TETFEM_INLINE int size() const { return contact.face_count; }

  TETFEM_INLINE void operator()(int index) const {
    const ContactFace<Real>& face = contact.faces[index];
    const Facet<Real> in_world = facet_of(face);
    bool clear = !starts_step();
    for (int tool = 0; tool < contact.tool_count && clear; ++tool) clear = is_clear(tool, face, in_world);
    if (!clear || contact.quiet[index] == 0) return find_forces(index, clear);
    for (int tool = 0; tool < contact.tool_count; ++tool) part(tool, index);
  }

 private:
  [[nodiscard]] TETFEM_INLINE bool starts_step() const {
    return sizeof(Real) == sizeof(double) && in.step.contact_use == ContactUse::start;
  }

  [[nodiscard]] TETFEM_INLINE const Vec4<Real>* pose_of(int tool) const {
    return in.step.boundary_values + contact.first_value + tool * values_per_pose;
  }

  [[nodiscard]] TETFEM_INLINE Facet<Real> facet_of(const ContactFace<Real>& face) const {
    const auto position = [&](int corner) {
      return xyz(in.rest[face.nodes[corner]]) + xyz(in.displacement[face.nodes[corner]]);
    };
    return {position(0), position(1), position(2)};
  }

  // Of both touch and grasp. Most triangles are far from a tool, and need only the first test of distance.
  [[nodiscard]] TETFEM_INLINE bool is_clear(int number, const ContactFace<Real>& face, const Facet<Real>& facet) const {
    const auto held = [&](int corner) { return contact.grasps[face.nodes[corner]].w == Real(number + 1); };
    if (held(0) || held(1) || held(2)) return false;
    const ToolData<Real>& tool = contact.tools[number];
    const Vec4<Real>* pose = pose_of(number);
    const auto square = [](const Vec3<Real>& x) { return dot(x, x); };
    const Real sides = square(facet.b - facet.a) + square(facet.c - facet.a);
    if (square(facet.a - xyz(pose[0])) > 2 * (tool.outer_radius * tool.outer_radius + sides)) return true;
    const Vec3<Real> middle = Real(1.0 / 3) * (facet.a + facet.b + facet.c);
    const Mat3<Real> to_world{xyz(pose[1]), xyz(pose[2]), xyz(pose[3])};
    const Real gap = distance_to(tool.body, transposed(to_world) * (middle - xyz(pose[0]))).value;
    const auto short_of_gap = [&](const Vec3<Real>& corner) { return square(corner - middle) < gap * gap; };
    return gap > 0 && short_of_gap(facet.a) && short_of_gap(facet.b) && short_of_gap(facet.c);
  }

  TETFEM_OUTLINE void find_forces(int index, bool clear) const {
    const ContactFace<Real> face = contact.faces[index];
    Facet<Real> total{};
    for (int tool = 0; tool < contact.tool_count; ++tool) {
      if (contact.tool_count > 1 && !starts_step() && is_clear(tool, face, facet_of(face))) {
        store_wrench(tool, index, {}, {});
        part(tool, index);
        continue;
      }
      const Vec4<Real>* pose = pose_of(tool);
      const Mat3<Real> to_world{xyz(pose[1]), xyz(pose[2]), xyz(pose[3])};
      // The displacement is added last, to a small number, so that more of its digits count.
      const auto on_tool = [&](int corner) {
        const int node = face.nodes[corner];
        return transposed(to_world) * ((xyz(in.rest[node]) - xyz(pose[0])) + xyz(in.displacement[node]));
      };
      const Facet<Real> facet{on_tool(0), on_tool(1), on_tool(2)};
      const Facet<Real> forces = forces_of(tool, index, face, facet);
      total = {add_product(total.a, to_world, forces.a), add_product(total.b, to_world, forces.b),
               add_product(total.c, to_world, forces.c)};
      store_wrench(tool, index, -(to_world * (forces.a + forces.b + forces.c)),
                   to_world * (cross(forces.a, facet.a) + cross(forces.b, facet.b) + cross(forces.c, facet.c)));
    }
    contact.quiet[index] = clear ? 1 : 0;
    contact.corner_forces[3 * index] = total.a;
    contact.corner_forces[3 * index + 1] = total.b;
    contact.corner_forces[3 * index + 2] = total.c;
  }

  [[nodiscard]] TETFEM_INLINE ContactState<Real>& touch_of(int tool, int face) const {
    return contact.touches[std::ptrdiff_t{tool} * contact.face_count + face];
  }

  // Null unless the pass is the implicit solver's.
  [[nodiscard]] TETFEM_INLINE ContactNotes<Real>* notes_of(int tool, int face) const {
    if (sizeof(Real) < sizeof(double) || in.step.use == ImplicitUse::none) return nullptr;
    return contact.notes + (std::ptrdiff_t{tool} * contact.face_count + face);
  }

  // The two do not touch.
  TETFEM_INLINE void part(int tool, int face) const {
    if (in.step.commits()) touch_of(tool, face).on_face.w = 0;
    ContactNotes<Real>* const notes = notes_of(tool, face);
    if (notes == nullptr || in.step.contact_use == ContactUse::product) return;
    notes->friction.w = ContactNotes<Real>::open;
    notes->first_touch.on_face.w = 0;
  }

  TETFEM_INLINE void store_wrench(int tool, int face, const Vec3<Real>& force, const Vec3<Real>& torque) const {
    const Real values[wrench_size]{force.x, force.y, force.z, torque.x, torque.y, torque.z};
    TETFEM_UNROLL
    for (int i = 0; i < wrench_size; ++i) {
      contact.wrenches[std::ptrdiff_t{tool * wrench_size + i} * contact.face_count + face] = values[i];
    }
  }

  static TETFEM_INLINE Facet<Real> spread(const Facet<Real>& sum, const Vec3<Real>& weights, const Vec3<Real>& force) {
    return {sum.a + weights.x * force, sum.b + weights.y * force, sum.c + weights.z * force};
  }

  // On the three corners, in the tool's frame. A triangle with a grasped corner has springs in place of a contact.
  [[nodiscard]] TETFEM_INLINE Facet<Real> forces_of(int number, int index, const ContactFace<Real>& face,
                                                    const Facet<Real>& facet) const {
    const ToolData<Real>& tool = contact.tools[number];
    const Real stiffness = face.stiffness_against(tool);
    bool grasped = false;
    const auto pull = [&](int corner, const Vec3<Real>& position) {
      const Vec4<Real> grasp = contact.grasps[face.nodes[corner]];
      if (grasp.w != Real(number + 1)) return Vec3<Real>{};
      grasped = true;
      return stiffness * (xyz(grasp) - position);
    };
    Facet<Real> forces{pull(0, facet.a), pull(1, facet.b), pull(2, facet.c)};

    ContactNotes<Real>* const notes = notes_of(number, index);
    ContactState<Real>& stored = touch_of(number, index);
    ContactState<Real> touch = stored;
    if (notes != nullptr && starts_step()) *notes = {{}, facet, facet, {}};
    if (notes != nullptr && touch.on_face.w == 0) touch = notes->first_touch;
    if (notes != nullptr && in.step.contact_use == ContactUse::product && !grasped)
      return linearised(tool, face, facet, *notes, touch);

    const Penetration<Real> penetration(tool, facet, face.size);
    if (grasped || !penetration.found()) {
      part(number, index);
      return forces;
    }
    if (notes != nullptr && touch.on_face.w == 0)
      touch = notes->first_touch = touchdown(penetration, notes->at_start, facet);
    Vec4<Real> acted;
    forces = press(penetration, tool.friction, stiffness, notes != nullptr ? Real(0) : Real(contact_lead), facet, touch,
                   acted);
    if (in.step.commits()) stored = touch;
    if (notes == nullptr) return forces;
    notes->facet = facet;
    notes->friction = acted;
    if (in.step.commits()) notes->first_touch.on_face.w = 0;
    return forces;
  }

  // Where the contact began, on a straight way from `before`. Friction would otherwise miss the rest of a long step.
  static TETFEM_INLINE ContactState<Real> touchdown(const Penetration<Real>& penetration, const Facet<Real>& before,
                                                    const Facet<Real>& facet) {
    const Vec3<Real> weights = penetration.weights();
    const Vec3<Real> motion = facet.at(weights) - before.at(weights);
    const Real depth = penetration.depth();
    const Real share = depth * reciprocal(larger(-dot(motion, penetration.normal()), depth));
    return {with_w(weights, depth), with_w(facet.at(weights) - share * motion, Real(0))};
  }

  // Products with the tangent must be linear and nearly symmetric, which Coulomb's law is not. A stiff solid sinks in
  // by less than the step of their differences, so that is shortened here.
  static TETFEM_OUTLINE Facet<Real> linearised(const ToolData<Real>& tool, const ContactFace<Real>& face,
                                               const Facet<Real>& facet, const ContactNotes<Real>& notes,
                                               const ContactState<Real>& touch) {
    if (notes.friction.w == ContactNotes<Real>::open) return {};
    const Real stiffness = face.stiffness_against(tool);
    const auto between = [](const Facet<Real>& from, const Facet<Real>& to, Real share) {
      return Facet<Real>{from.a + share * (to.a - from.a), from.b + share * (to.b - from.b),
                         from.c + share * (to.c - from.c)};
    };
    const auto moved = [](const Vec3<Real>& from, const Vec3<Real>& to) {
      return distance_from_origin(to - from).value;
    };
    const Real motion = moved(notes.facet.a, facet.a) + moved(notes.facet.b, facet.b) + moved(notes.facet.c, facet.c);
    Facet<Real> forces[2];
    Real share = 1;
    TETFEM_ROLL
    for (int end = 0; end < 2; ++end) {
      const Facet<Real> at = between(notes.facet, facet, Real(end) * share);
      const Penetration<Real> penetration(tool, at, face.size);
      if (!penetration.found()) return end == 0 ? Facet<Real>{} : forces[0];
      Vec3<Real> slip = slip_of(penetration, at, touch);
      if (notes.friction.w != ContactNotes<Real>::sticks) slip = notes.friction.w * distance_from_origin(slip).normal;
      forces[end] =
          spread(normal_forces(penetration, stiffness * penetration.depth()), xyz(notes.friction), -stiffness * slip);
      const Real longest = larger(Real(1e-4) * penetration.depth(), Real(1e-11) * face.size);
      if (end == 0 && motion > longest) share = longest / motion;
    }
    return between(forces[0], forces[1], 1 / share);
  }

  static TETFEM_INLINE Facet<Real> normal_forces(const Penetration<Real>& penetration, Real size) {
    return spread({}, penetration.weights(), size * penetration.normal());
  }

  // The spring's stretch along the tool.
  static TETFEM_INLINE Vec3<Real> slip_of(const Penetration<Real>& penetration, const Facet<Real>& facet,
                                          const ContactState<Real>& touch) {
    if (touch.on_face.w == 0) return {};
    const Vec3<Real> normal = distance_from_origin(penetration.normal()).normal;
    const Vec3<Real> apart = facet.at(xyz(touch.on_face)) - xyz(touch.on_tool);
    return apart - dot(apart, normal) * normal;
  }

  // `acted` becomes `ContactNotes::friction`.
  static TETFEM_INLINE Facet<Real> press(const Penetration<Real>& penetration, Real friction, Real stiffness, Real lead,
                                         const Facet<Real>& facet, ContactState<Real>& touch, Vec4<Real>& acted) {
    constexpr auto farthest_roll = Real(0.25);  // of the contact from its spring, in weights
    const Real depth = penetration.depth();
    const Vec3<Real> weights = penetration.weights();
    const Real push = larger(depth + lead * (depth - touch.on_face.w), Real(0));
    const Facet<Real> pushes = normal_forces(penetration, stiffness * push);

    Vec3<Real> slip = slip_of(penetration, facet, touch);
    const Distance<Real> stretch = distance_from_origin(slip);
    const Real most = friction * push * distance_from_origin(penetration.normal()).value;
    if (stretch.value > most) slip = most * stretch.normal;
    // One that has just slipped is at its limit but for rounding, and may well stick again.
    acted = with_w(weights, stretch.value >= Real(1 + 1e-7) * most ? most : ContactNotes<Real>::sticks);
    // A spring that is left alone cannot creep by rounding.
    const Vec3<Real> roll = weights - xyz(touch.on_face);
    if (touch.on_face.w == 0 || stretch.value > most || dot(roll, roll) > farthest_roll * farthest_roll) {
      touch = {with_w(weights, depth), with_w(facet.at(weights) - slip, Real(0))};
    }
    touch.on_face.w = depth;
    return spread(pushes, weights, -stiffness * slip);
  }
};

/// One node of the boundary gathers the forces on its triangles' corners.
template <class Real>
struct ContactGatherStage {
  StageInputs<Real> in;
  Contact<Real> contact;

  [[nodiscard]] TETFEM_INLINE int size() const { return contact.node_count; }
  TETFEM_INLINE void operator()(int index) const {
    const LoadedNode node = contact.nodes[index];
    Vec3<Real> sum{};
    for (int i = node.first; i < node.end; ++i) sum = sum + contact.corner_forces[contact.corners[i]];
    Vec3<Real>& weight = in.loads[node.load].weight;
#ifndef __CUDA_ARCH__
    // Mostly both are 0, and writing would take the cache line from the core that reads it.
    if (weight.x == sum.x && weight.y == sum.y && weight.z == sum.z) return;
#endif
    weight = sum;
  }
};

}  // namespace tetfem::detail
