#include "report/lines.hpp"

namespace tetfem::detail {

DrawnLines::DrawnLines(const Model& model) : nodes_(model.nodes().size()) {
  std::vector<Vector> points;
  for (const Cable& cable : model.setup().cables) points.insert(points.end(), cable.points.begin(), cable.points.end());
  for (const Spring& spring : model.setup().springs) {
    points.push_back(spring.from);
    if (spring.to) points.push_back(*spring.to);
  }
  if (!points.empty()) skin_.emplace(model, TriangleMesh{std::move(points), {}});
}

std::vector<Vector> DrawnLines::at(std::span<const Vector> displacements) const {
  std::vector<Vector> points;
  if (!skin_) return points;
  std::vector<FloatVector> positions(skin_->rest().vertices.size());
  skin_->deform(displacements.first(nodes_), positions);
  points.reserve(positions.size());
  for (const auto [x, y, z] : positions) points.push_back({x, y, z});
  return points;
}

}  // namespace tetfem::detail
