#pragma once

// The implicit solver's work on whole vectors. Each kernel has a `size()`, and is called once for each index below
// that, in any order. Those that add something up write one summand an item, in rows of `size()`.

#include <variant>

#include "kernels/node_tasks.hpp"

namespace tetfem::detail {

/// out = a x + b y. Its rows of summands are |out|^4, then out . first and out . second.
struct CombineKernel {
  int count;
  Triple* out;
  double a;
  const Triple* x;
  double b = 0;
  const Triple* y = nullptr;  // each of these may be null
  double* summands = nullptr;
  const Triple* first = nullptr;
  const Triple* second = nullptr;

  [[nodiscard]] TETFEM_INLINE int size() const { return count; }
  TETFEM_INLINE void operator()(int i) const {
    Triple sum = a == 0 ? Triple{} : a * x[i];
    if (y != nullptr) sum = sum + b * y[i];
    out[i] = sum;
    if (summands == nullptr) return;
    summands[i] = dot(sum, sum) * dot(sum, sum);
    if (first != nullptr) summands[count + i] = dot(sum, first[i]);
    if (second != nullptr) summands[std::ptrdiff_t{2} * count + i] = dot(sum, second[i]);
  }
};

/// For nodal pressures: out = base + factor s (plus - minus), where s is the penalty's share of the bulk modulus.
struct PressureKernel {
  int count;
  double* out;
  const double* base;
  double factor;
  double penalty;       // in shear moduli
  const float* ratios;  // of the shear modulus to the bulk modulus
  const double *plus, *minus;

  [[nodiscard]] TETFEM_INLINE int size() const { return count; }
  TETFEM_INLINE void operator()(int i) const {
    out[i] = base[i] + factor * smaller(penalty * ratios[i], 1.0) * (plus[i] - minus[i]);
  }
};

/// Gives the engine the displacements u + step direction, with held components where the present boundary values put
/// them.
struct PlaceKernel {
  NodeFields<double> nodes;
  const Triple* u;
  double step;
  const Triple* direction;  // may be null
  bool holds = true;

  [[nodiscard]] TETFEM_INLINE int size() const { return nodes.count; }
  TETFEM_INLINE void operator()(int node) const {
    Triple placed = direction != nullptr ? u[node] + step * direction[node] : u[node];
    if (holds && has_conditions(nodes.velocity[node])) {
      const ConstraintMap by = nodes.constraint_map[node];
      placed = placed_by_axes<true>(placed, by, nodes.present_values, nodes.rest[node]);
      for_each_listed(nodes, node, by, [&](const NodeConstraint<double>& held) {
        const double wanted = prescribed_by(held, nodes.present_values, nodes.support_count, nodes.rest[node]);
        placed = placed + (wanted - dot(held.direction, placed)) * held.dual;
      });
    }
    nodes.displacement[node] = with_w(placed, nodes.displacement[node].w);
  }
};

/// What a nodal vector is read from.
enum class NodalSource { displacement, velocity, applied_force, free_part };

/// Reads the engine's fields into a vector. `free_part` is that of the `given` vector.
struct ReadKernel {
  NodeFields<double> nodes;
  NodalSource source;
  Triple* out;
  Triple given{};

  [[nodiscard]] TETFEM_INLINE int size() const { return nodes.count; }
  TETFEM_INLINE void operator()(int node) const {
    if (source == NodalSource::displacement) out[node] = xyz(nodes.displacement[node]);
    if (source == NodalSource::velocity) out[node] = xyz(nodes.velocity[node]);
    if (source == NodalSource::applied_force) out[node] = applied_force(nodes, node, nodes.present_values);
    if (source == NodalSource::free_part) out[node] = free_part(nodes, node, given);
  }
};

/// out = x, without its held components.
struct ProjectKernel {
  NodeFields<double> nodes;
  const Triple* x;
  Triple* out;

  [[nodiscard]] TETFEM_INLINE int size() const { return nodes.count; }
  TETFEM_INLINE void operator()(int node) const { out[node] = free_part(nodes, node, x[node]); }
};

/// A force of -shift m (u - anchor) on each node. It is the inertia of a time step, or a viscous drag.
struct MassTerm {
  double shift = 0;  // 1/s^2
  const Triple* anchor = nullptr;
  const double* masses = nullptr;
};

/// After a force pass: the forces that are out of balance, in the free components.
struct Imbalance {
  NodeFields<double> nodes;
  Triple gravity;
  MassTerm mass;

  [[nodiscard]] TETFEM_INLINE Triple external(int node) const {
    return external_force(nodes, node, {.job = {}, .gravity = gravity});
  }
  [[nodiscard]] TETFEM_INLINE Triple inertial(int node) const {
    if (mass.shift == 0) return {};
    return (mass.shift * mass.masses[node]) * (mass.anchor[node] - xyz(nodes.displacement[node]));
  }
  [[nodiscard]] TETFEM_INLINE Triple at(int node) const {
    return free_part(nodes, node, external(node) + inertial(node) - xyz(nodes.scratch[node]));
  }
};

/// Its rows of summands are the squares of the residual, of the loads and reactions, and of the displacements.
struct ResidualKernel {
  static constexpr int rows = 3;

  Imbalance imbalance;
  Triple* out;
  double* summands;

  [[nodiscard]] TETFEM_INLINE int size() const { return imbalance.nodes.count; }
  TETFEM_INLINE void operator()(int node) const {
    const NodeFields<double>& nodes = imbalance.nodes;
    const Triple residual = out[node] = imbalance.at(node);
    const Triple load = residual + xyz(nodes.scratch[node]);
    const Triple inertial = free_part(nodes, node, imbalance.inertial(node));
    const Triple u = xyz(nodes.displacement[node]);
    summands[node] = dot(residual, residual);
    summands[nodes.count + node] =
        larger(larger(dot(load, load), dot(inertial, inertial)), separate_load_squares(nodes, node));
    summands[std::ptrdiff_t{2} * nodes.count + node] = dot(u, u);
  }
};

/// After a force pass at a state that is `step` along `direction`: the product of the tangent with that, as the fall of
/// the residual. Its one row of summands is direction . out.
struct DifferenceKernel {
  Imbalance imbalance;
  const Triple* residual;
  double step;
  const Triple* direction;
  Triple* out;
  double* summands;

  [[nodiscard]] TETFEM_INLINE int size() const { return imbalance.nodes.count; }
  TETFEM_INLINE void operator()(int node) const {
    out[node] = (1 / step) * (residual[node] - imbalance.at(node));
    summands[node] = dot(direction[node], out[node]);
  }
};

/// out = v + span (force / m - damping v).
struct KickKernel {
  int count;
  const Triple *velocities, *forces;
  const double* masses;
  double span, damping;
  Triple* out;

  [[nodiscard]] TETFEM_INLINE int size() const { return count; }
  TETFEM_INLINE void operator()(int i) const {
    out[i] = (1 - span * damping) * velocities[i] + (span / masses[i]) * forces[i];
  }
};

struct VelocityKernel {
  NodeFields<double> nodes;
  const Triple* velocities;

  [[nodiscard]] TETFEM_INLINE int size() const { return nodes.count; }
  TETFEM_INLINE void operator()(int node) const {
    nodes.velocity[node] = with_w(velocities[node], nodes.velocity[node].w);
  }
};

/// After a force pass. Its rows of summands are the `work_over` the way from `start`, by the trapezoidal rule.
/// `external` and `internal` have the forces there, and get the present ones.
struct WorkKernel {
  Imbalance now;
  int mesh_nodes;  // the point masses of tools do not count
  const Triple* start;
  double span;     // s
  double damping;  // 1/s
  Triple *external, *internal;
  double* summands;

  [[nodiscard]] TETFEM_INLINE int size() const { return now.nodes.count; }
  TETFEM_INLINE void operator()(int node) const {
    const NodeFields<double>& nodes = now.nodes;
    const Triple mean_external = 0.5 * (external[node] + now.external(node));
    const Triple mean_internal = 0.5 * (internal[node] + xyz(nodes.scratch[node]));
    external[node] = now.external(node);
    internal[node] = xyz(nodes.scratch[node]);
    const Triple work = node >= mesh_nodes ? Triple{}
                                           : work_over(nodes, node,
                                                       has_conditions(nodes.velocity[node]) ? nodes.constraint_map[node]
                                                                                            : ConstraintMap{},
                                                       xyz(nodes.displacement[node]) - start[node], span,
                                                       damping * now.mass.masses[node], mean_external, mean_internal);
    summands[node] = work.x;
    summands[nodes.count + node] = work.y;
    summands[std::ptrdiff_t{2} * nodes.count + node] = work.z;
  }
};

/// A sparse matrix of 3 x 3 blocks, in compressed rows.
struct BlockRows {
  int count = 0;
  const std::int32_t* starts = nullptr;
  const std::int32_t* columns = nullptr;
  const Mat3<float>* blocks = nullptr;
  const std::int32_t* places = nullptr;  // of each entry among `blocks`: its complement for the transposed block
  int mean_length = 0;                   // of a row

  [[nodiscard]] TETFEM_INLINE static Triple times(const Mat3<float>& block, const Triple& x) {
    return {dot(widened(block.x), x), dot(widened(block.y), x), dot(widened(block.z), x)};
  }
  /// Of every `stride`th block of the row, from the `first`. A null `x` means zeros.
  [[nodiscard]] TETFEM_INLINE Triple row_times(int row, const Triple* x, int first = 0, int stride = 1) const {
    Triple sum{};
    if (x == nullptr) return sum;
    for (int i = starts[row] + first; i < starts[row + 1]; i += stride) {
      const int place = places[i];
      const Mat3<float> block = blocks[place < 0 ? ~place : place];
      sum = sum + times(place < 0 ? transposed(block) : block, x[columns[i]]);
    }
    return sum;
  }
};

// The next two `finish` a row from its product with `x`, which a back end may share out to several threads.

/// out = base + factor A x. `base` may be null, or `out` itself.
struct ProductKernel {
  BlockRows matrix;
  const Triple* x;
  double factor;
  const Triple* base;
  Triple* out;

  [[nodiscard]] TETFEM_INLINE int size() const { return matrix.count; }
  TETFEM_INLINE void operator()(int row) const { finish(row, matrix.row_times(row, x)); }
  TETFEM_INLINE void finish(int row, const Triple& product) const {
    out[row] = base != nullptr ? base[row] + factor * product : factor * product;
  }
};

/// One sweep of block Jacobi: out = x + weight D^-1 (right - A x). A null `x` means zeros.
struct JacobiKernel {
  BlockRows matrix;
  const Mat3<float>* inverse_diagonal;
  double weight;
  const Triple* right;
  const Triple* x;
  Triple* out;

  [[nodiscard]] TETFEM_INLINE int size() const { return matrix.count; }
  TETFEM_INLINE void operator()(int row) const { finish(row, matrix.row_times(row, x)); }
  TETFEM_INLINE void finish(int row, const Triple& product) const {
    const Triple change = weight * BlockRows::times(inverse_diagonal[row], right[row] - product);
    out[row] = x != nullptr ? x[row] + change : change;
  }
};

/// From the nodes of quadratic elements to their corners. A row lists the nodes that are halfway along an edge from
/// its corner, and the corner's own twice.
struct RestrictKernel {
  int count;
  const std::int32_t *starts, *nodes;
  const Triple* x;
  Triple* out;

  [[nodiscard]] TETFEM_INLINE int size() const { return count; }
  TETFEM_INLINE void operator()(int row) const {
    Triple sum{};
    for (int i = starts[row]; i < starts[row + 1]; ++i) sum = sum + x[nodes[i]];
    out[row] = 0.5 * sum;
  }
};

/// And back, with one sweep of block Jacobi added.
struct InterpolateKernel {
  NodeFields<double> nodes;
  const std::int32_t* ends;  // two corners for each node
  const Symmetric3<float>* inverse_diagonal;
  const Triple *at_corners, *right;
  Triple* out;

  [[nodiscard]] TETFEM_INLINE int size() const { return nodes.count; }
  TETFEM_INLINE void operator()(int node) const {
    const std::int32_t* const own = ends + std::ptrdiff_t{2} * node;
    const Triple sweep = BlockRows::times(full(inverse_diagonal[node]), right[node]);
    out[node] = free_part(nodes, node, sweep + 0.5 * (at_corners[own[0]] + at_corners[own[1]]));
  }
};

using AlgebraKernel = std::variant<CombineKernel, PlaceKernel, ReadKernel, ProjectKernel, ResidualKernel,
                                   DifferenceKernel, PressureKernel, KickKernel, VelocityKernel, WorkKernel,
                                   ProductKernel, JacobiKernel, RestrictKernel, InterpolateKernel>;

}  // namespace tetfem::detail
