#include "solver/contact/relative_motion.hpp"

namespace tetfem::detail {
namespace {

// Faces that touch have nodes within this many of their sizes of each other.
constexpr double nodes_apart = 1.5;

// Along each axis, how far the second reaches above the start of the first.
Triple reach_above(const Bounds& first, const Bounds& second) { return widened(second.high) - widened(first.low); }

}  // namespace

RelativeMotion::RelativeMotion(const ModelData& model) : model_(model) {
  std::vector<Triple> places;
  std::vector<std::int32_t> bodies;
  for (const ContactNodeRow& node : model.table(contact_node_table)) {
    places.push_back(vec_of(model.mesh.nodes[node.nodes[0]]));
    bodies.push_back(node.body);
  }
  tree_ = build_tree(places, bodies);
  clusters_.resize(tree_.branches.size());
}

double RelativeMotion::largest(std::span<const Vector> displacements, std::span<const Vector> motions, double least) {
  const std::span nodes = model_.table(contact_node_table);
  const Vec origin = origin_of(model_);
  for (int index = count_of(clusters_) - 1; index >= 0; --index) {
    const Branch& branch = tree_.branches[index];
    const ContactNodeRow& last = nodes[tree_.order[branch.last_item]];
    const int node = last.nodes[0];
    Cluster all{Bounds::around(vec_of(model_.mesh.nodes[node]) - origin + vec_of(displacements[node]), 0),
                Bounds::around(vec_of(motions[node]), 0), last.size, last.size};
    for (int child = branch.first_child; child < branch.end_child; ++child) {
      const Cluster& own = clusters_[child];
      all = {all.positions.with(own.positions), all.motions.with(own.motions), std::min(all.least_size, own.least_size),
             std::max(all.most_size, own.most_size)};
    }
    clusters_[index] = all;
  }
  compare(0, 0, least);
  return least;
}

void RelativeMotion::compare(int first, int second, double& largest) const {  // NOLINT(misc-no-recursion)
  const Cluster& a = clusters_[first];
  const Cluster& b = clusters_[second];
  const auto each_axis = [](const Triple& u, const Triple& v, const auto& choose) {
    return norm_of(Triple{choose(u.x, v.x), choose(u.y, v.y), choose(u.z, v.z)});
  };
  const double motion = each_axis(reach_above(a.motions, b.motions), reach_above(b.motions, a.motions),
                                  [](double u, double v) { return std::max(u, v); });
  const double gap =
      each_axis(reach_above(a.positions, b.positions), reach_above(b.positions, a.positions), [](double u, double v) {
        return std::min({u, v, 0.0});
      });
  const double share = motion / std::min(a.least_size, b.least_size);
  if (!(share > largest) || gap > motion + nodes_apart * std::max(a.most_size, b.most_size)) return;
  const bool splits_first = !tree_.branches[first].is_leaf() &&
                            (tree_.branches[second].is_leaf() || a.positions.radius() >= b.positions.radius());
  const Branch& split = tree_.branches[splits_first ? first : second];
  if (split.is_leaf()) largest = share;
  for (int child = split.first_child; child < split.end_child; ++child)
    compare(child, splits_first ? second : first, largest);
}

}  // namespace tetfem::detail
