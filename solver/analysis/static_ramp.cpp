#include "solver/analysis/static_ramp.hpp"

#include <cmath>

#include "mesh/geometry.hpp"
#include "solver/terms/tools.hpp"

namespace tetfem::detail {
namespace {

// Per node, how far its supports move it as their factors go `from` `to`, along the axis where that is furthest.
std::vector<double> travels_of(const ModelData& model, const Controls& controls, std::span<const double> from,
                               std::span<const double> to) {
  std::vector<double> travels(model.mesh.nodes.size());
  for (const int node : model.watched) {
    for (int axis = 0; axis < 3; ++axis) {
      const int index = model.constraint_map[node].of_axis[axis] - 1;
      if (index < 0) continue;
      const Vec travel = controls.rates(index, {from[index], to[index] - from[index], 0}, node).velocity;
      travels[node] = std::max(travels[node], std::abs(array_of(travel)[axis]));
    }
  }
  return travels;
}

double average_element_size(const ModelData& model) {
  return std::cbrt(6 * model.report.volume / static_cast<double>(model.report.tets));
}

// Each iteration moves a tool by much less than an element or its own thickness. A turn counts as at the body's size.
double tool_ramp_steps(const ModelData& model, const Controls& controls, std::span<const double> from,
                       std::span<const double> to) {
  constexpr int pieces = 32;
  double steps = 0;
  for (int tool = 0; tool < count_of(model.setup.tools); ++tool) {
    const int channel = model.tool_channel(tool);
    const auto frame = [&](int piece) {
      return controls.frame(tool, std::lerp(from[channel], to[channel], 1.0 * piece / pieces));
    };
    double fastest = 0;
    for (int piece = 0; piece < pieces; ++piece) {
      const ToolFrame before = frame(piece);
      const ToolFrame after = frame(piece + 1);
      fastest = std::max(
          fastest, length_of(after.position - before.position) +
                       diagonal_of(model.report.bounds) / 2 * norm_bound(after.rotation + -1.0 * before.rotation));
    }
    steps = std::max(steps,
                     pieces * fastest *
                         std::max(50 / average_element_size(model), 50 * tool_data<double>(model, tool).inverse_depth));
  }
  return steps;
}

}  // namespace

double ramp_steps(const ModelData& model, const Controls& controls, std::span<const double> from,
                  std::span<const double> to) {
  const std::vector<double> travels = travels_of(model, controls, from, to);
  const TetMesh& mesh = model.mesh;
  double steps = std::max(tool_ramp_steps(model, controls, from, to),
                          50 * std::ranges::max(travels) / average_element_size(model));
  for (const Tet& tet : mesh.tets) {
    const auto [least, most] = std::minmax({travels[tet[0]], travels[tet[1]], travels[tet[2]], travels[tet[3]]});
    if (least == most) continue;
    const double thickness = 6 * signed_volume(mesh.nodes, tet) / std::pow(longest_edge(mesh.nodes, tet), 2);
    steps = std::max(steps, 4 * (most - least) / thickness);
  }
  return model.part.most(steps);
}

double farthest_prescribed(const ModelData& model, const Controls& controls, std::span<const double> from,
                           std::span<const double> to) {
  double farthest = 0;
  for (const std::span<const double> factors : {from, to}) {
    for (int support = 0; support < count_of(model.setup.supports); ++support) {
      const RigidMotion motion = motion_of(model.setup.supports[support], controls.travel(support, factors[support]));
      farthest = std::max(farthest, length_of(motion.displacement_at(vec_of(model.report.bounds.low))));
    }
    for (int tool = 0; tool < count_of(model.setup.tools); ++tool) {
      const Vec position = controls.frame(tool, factors[model.tool_channel(tool)]).position;
      farthest = std::max(farthest, length_of(position - vec_of(model.report.bounds.low)));
    }
  }
  return farthest;
}

}  // namespace tetfem::detail
