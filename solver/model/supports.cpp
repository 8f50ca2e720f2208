#include "solver/model/supports.hpp"

#include <limits>
#include <numbers>

namespace tetfem::detail {
namespace {

Vec translation_of(const Support& support) {
  const auto& to = support.displacement;
  return {to[0].value_or(0), to[1].value_or(0), to[2].value_or(0)};
}

// Along the axis, and as long as the angle in radians.
Vec spin_of(const Rotation& rotation, double degrees) {
  return (degrees * std::numbers::pi / 180) * unit_along(vec_of(rotation.axis));
}

void check_support(const Support& support, const ModelData& model, const Setting& setting) {
  const std::string name = fmt::format(R"(support "{}")", support.name);
  for (const int node : support.nodes) setting.require_index(node, model.masses.size(), name, "node");
  if (std::ranges::none_of(support.nodes, [&](int node) { return model.masses[node] > 0; })) {
    setting.refuse("{} holds no node of any tetrahedron", name);
  }
  if (support.displacement == decltype(support.displacement){}) {
    (setting / "displacement").refuse("{} leaves all three components free", name);
  }
  (setting / "displacement").require_finite(array_of(translation_of(support)), "the displacement of " + name);
  if (!support.rotation) return;
  if (!is_finite(array_of(spin_of(*support.rotation, support.rotation->degrees))) ||
      !is_finite(support.rotation->origin)) {
    (setting / "rotation").refuse("the rotation of {} needs an axis that is not zero, and finite numbers", name);
  }
  const Vector axis = support.rotation->axis;
  const auto turns = [&](int i) {
    return support.displacement[i] && (axis[(i + 1) % 3] != 0 || axis[(i + 2) % 3] != 0);
  };
  if (!turns(0) && !turns(1) && !turns(2)) {
    (setting / "displacement")
        .refuse("{} leaves free the components that its rotation would move; give them as 0", name);
  }
}

// Whether two supports keep a component of a node in the same place throughout.
bool agree(const ModelData& model, int first, int second, int node, int axis) {
  const Box& box = model.report.bounds;
  const double rounding = 1e-12 * diagonal_of(box);
  return std::ranges::all_of(std::array{0.37, 1.0}, [&](double factor) {
    const auto place = [&](int support) {
      const RigidMotion motion =
          motion_of(model.setup.supports[support], travel_of(model.setup.supports[support], factor));
      return array_of(motion.displacement_at(vec_of(model.mesh.nodes[node])))[axis];
    };
    const bool together = model.curves[first] == model.curves[second];
    return (together ? std::abs(place(first) - place(second)) : std::hypot(place(first), place(second))) <= rounding;
  });
}

Vec pivot_of(const ModelData& model, const Support& support) {
  if (support.rotation) return vec_of(support.rotation->origin);
  Vec sum{};
  int count = 0;
  for (const int node : support.nodes) {
    if (model.masses[node] == 0) continue;
    sum = sum + vec_of(model.mesh.nodes[node]);
    ++count;
  }
  return (1.0 / count) * sum;
}

}  // namespace

bool moves(const Support& support) {
  return length_of(translation_of(support)) != 0 || (support.rotation && support.rotation->degrees != 0);
}

void assign_supports(ModelData& model) {
  const std::vector<Support>& supports = model.setup.supports;
  constexpr int most = std::numeric_limits<std::uint16_t>::max();
  if (supports.size() > most) Setting("support").refuse("there are more than {} supports", most);
  model.constraint_map.resize(model.masses.size());
  for (int index = 0; index < count_of(supports); ++index) {
    const Support& support = supports[index];
    const Setting setting("support", index);
    check_support(support, model, setting);
    model.curves.push_back(
        resolved(support.curve, shape_of_motion(moves(support)), model.setup.analysis, setting / "curve"));
    model.pivots.push_back(pivot_of(model, support));
    for (int axis = 0; axis < 3; ++axis) {
      if (!support.displacement[axis]) continue;
      for (const int node : support.nodes) {
        if (model.masses[node] == 0) continue;
        std::uint16_t& holder = model.constraint_map[node].of_axis[axis];
        if (holder == 0) holder = static_cast<std::uint16_t>(index + 1);
        if (holder != index + 1 && !agree(model, holder - 1, index, node, axis)) {
          setting.refuse(R"(supports "{}" and "{}" move node {} differently along {})", supports[holder - 1].name,
                         support.name, node, "xyz"[axis]);
        }
      }
    }
  }
}

Travel travel_of(const Support& support, double factor) {
  return {factor * translation_of(support), support.rotation ? factor * support.rotation->degrees : 0};
}

RigidMotion motion_of(const Support& support, const Travel& travel) {
  RigidMotion motion{travel.shift, {}, {}};
  if (!support.rotation) return motion;
  const Vec axis = unit_along(vec_of(support.rotation->axis));
  const double angle = dot(axis, spin_of(*support.rotation, travel.degrees));
  const auto row = [&](const Vec& unit) { return turning_of(unit, axis, -angle); };  // a column of the opposite turn
  motion.turn = {row({1, 0, 0}), row({0, 1, 0}), row({0, 0, 1})};
  motion.origin = vec_of(support.rotation->origin);
  return motion;
}

NodeRates rates_of(const Support& support, const Travel& travel, const Travel& rate, const Ramp& factor,
                   const Vec& rest) {
  Vec tangent = rate.shift;  // derivatives by the factor
  Vec bend{};
  if (support.rotation) {
    const RigidMotion motion = motion_of(support, travel);
    const Vec spin = spin_of(*support.rotation, rate.degrees);
    const Vec around = cross(spin, add_product(rest - motion.origin, motion.turn, rest - motion.origin));
    tangent = tangent + around;
    bend = cross(spin, around);
  }
  return {factor.slope * tangent, factor.curvature * tangent + (factor.slope * factor.slope) * bend};
}

}  // namespace tetfem::detail
