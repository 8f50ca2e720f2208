#pragma once

#include "kernels/contact/surface_pairs.hpp"
#include "kernels/contact/tool_pairs.hpp"

namespace tetfem::detail {

/// The narrow phase, for any pair that is no bond.
struct PairGeometry {
  const ContactData& data;
  double look_back;  // see `SurfaceView`
  bool has_begun;

  [[nodiscard]] TETFEM_INLINE Touch operator()(const Pair& pair, Scrutiny scrutiny, bool was_sunk = false) const {
    Touch touch;
    touch.is_contact = touch.is_sunk = touch.is_interior = false;
    touch.tool = -1;
    touch.clearance = 0;
    if (is_on_itself(pair.kind)) {
      const SurfacePairs pairs(data, look_back);
      pairs.find(pair, scrutiny, touch);
      if (touch.is_contact) touch.motion = pairs.motion_of_nodes(touch);
    } else {
      const ToolPairs pairs(data, look_back, has_begun);
      pairs.find(pair, scrutiny, was_sunk, touch);
      if (touch.is_contact) touch.motion = pairs.motion_of_nodes(touch);
    }
    return touch;
  }

  /// With a copy of the code that is made for just that.
  [[nodiscard]] TETFEM_CALLED double distance(PairKind kind, int first, int second) const {
    return (*this)({kind, {}, {}, first, second, {}, {}, {}}, Scrutiny::distance).distance;
  }
};

}  // namespace tetfem::detail
