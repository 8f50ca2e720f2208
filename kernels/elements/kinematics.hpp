#pragma once

// From a tetrahedron's edges to its deformation. Everything is written as a difference from the rest state, so that
// small strains keep their digits in float.

#include "kernels/tensor.hpp"

namespace tetfem::detail {

/// A node as elements see it.
template <class T>
struct Corner {
  Vec3<T> rest;
  Vec3<T> displacement;
  T pressure;  // nodal, positive in tension; 0 for the plain element
};

/// Corner 0 is `origin`. The other three are given relative to it, except for their pressures.
template <class T>
struct Tetrahedron {
  Corner<T> origin, first, second, third;
};

template <class T>
TETFEM_INLINE Corner<T> relative_to(const Corner<T>& origin, const Corner<T>& corner) {
  return {corner.rest - origin.rest, corner.displacement - origin.displacement, corner.pressure};
}

/// The rest shape, recomputed at each use: that is cheaper than loading it.
template <class T>
struct RestShape {
  Vec3<T> first, second, third;  // shape-function gradients, times `six_volumes`
  T six_volumes;
};

template <class T>
TETFEM_INLINE RestShape<T> rest_shape(const Tetrahedron<T>& tet) {
  // Along a fan, one element's `second` is the next one's `third` negated. Written so, the compiler computes it once.
  const Vec3<T> third = cross(tet.first.rest, tet.second.rest);
  return {cross(tet.second.rest, tet.third.rest), -cross(tet.first.rest, tet.third.rest), third,
          dot(third, tet.third.rest)};
}

/// All that a material sees of an element.
template <class T>
struct Deformation {
  Mat3<T> h;        // F - I
  Mat3<T> g;        // cof F - I
  T dilatation;     // J - 1
  T stretch_trace;  // I1 - 3, with I1 = F : F
};

template <class T>
TETFEM_INLINE Deformation<T> deformation_from(const Mat3<T>& h) {
  const Mat3<T> g{{h.y.y + h.z.z + h.y.y * h.z.z - h.y.z * h.z.y, h.y.z * h.z.x - h.y.x - h.y.x * h.z.z,
                   h.y.x * h.z.y - h.z.x - h.z.x * h.y.y},
                  {h.x.z * h.z.y - h.x.y - h.x.y * h.z.z, h.x.x + h.z.z + h.x.x * h.z.z - h.x.z * h.z.x,
                   h.x.y * h.z.x - h.z.y - h.z.y * h.x.x},
                  {h.x.y * h.y.z - h.x.z - h.x.z * h.y.y, h.x.z * h.y.x - h.y.z - h.y.z * h.x.x,
                   h.x.x + h.y.y + h.x.x * h.y.y - h.x.y * h.y.x}};
  return {h, g, add_dot(h.x.x + g.x.x, h.x, g.x), add_squares(T(2) * trace(h), h)};
}

template <class T>
TETFEM_INLINE Deformation<T> deformation_of(const Tetrahedron<T>& tet, const RestShape<T>& shape) {
  const T scale = reciprocal(shape.six_volumes);
  const Vec3<T>& a = tet.first.displacement;
  const Vec3<T>& b = tet.second.displacement;
  const Vec3<T>& c = tet.third.displacement;
  return deformation_from(Mat3<T>{scale * (a.x * shape.first + b.x * shape.second + c.x * shape.third),
                                  scale * (a.y * shape.first + b.y * shape.second + c.y * shape.third),
                                  scale * (a.z * shape.first + b.z * shape.second + c.z * shape.third)});
}

/// I1 - 3 - 2 (J - 1). It is of second order in the strain, and no first-order terms cancel in it.
template <class T>
TETFEM_INLINE T stretch_beyond_volume(const Deformation<T>& d) {
  return add_squares(T(-2) * (second_invariant(d.h) + determinant(d.h)), d.h);
}

/// F^T F - I: twice the Green strain.
template <class T>
TETFEM_INLINE Symmetric3<T> metric_change(const Mat3<T>& h) {
  const Mat3<T> t = transposed(h);
  return {add_dot(h.x.x + h.x.x, t.x, t.x), add_dot(h.y.y + h.y.y, t.y, t.y), add_dot(h.z.z + h.z.z, t.z, t.z),
          add_dot(h.x.y + h.y.x, t.x, t.y), add_dot(h.x.z + h.z.x, t.x, t.z), add_dot(h.y.z + h.z.y, t.y, t.z)};
}

/// 6 V (J - 1), at a third of the cost of the whole deformation.
template <class T>
TETFEM_INLINE T six_volume_changes(const Tetrahedron<T>& tet) {
  const Corner<T>& a = tet.first;
  const Corner<T>& b = tet.second;
  const Corner<T>& c = tet.third;
  const Vec3<T> base_change = cross(a.displacement, b.rest + b.displacement) + cross(a.rest, b.displacement);
  return add_dot(dot(base_change, c.rest + c.displacement), cross(a.rest, b.rest), c.displacement);
}

}  // namespace tetfem::detail
