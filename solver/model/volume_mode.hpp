#pragma once

#include "solver/common/vectors.hpp"
#include "solver/model/cutting.hpp"

namespace tetfem::detail {

/// The vibration that one nodal pressure drives alone. It is slow within a solid, where the changes of volume of the
/// node's elements cancel, and quick at a node that a cut has left with few.
class VolumeMode {
 public:
  /// For nodes of up to so many pieces. Only this allocates.
  explicit VolumeMode(std::size_t pieces) { gradients_.reserve(4 * pieces); }

  void clear() {
    gradients_.clear();
    compliance_ = shares_ = squared_shares_ = 0;
  }

  void add(const ModelData& model, const ElementMeasures& measures, int tet, const Tet& nodes, double share,
           double softening) {
    const auto edge = [&, &own = model.mesh.tets[tet]](int to) {
      return Corner<double>{vec_of(model.mesh.nodes[own[to]]) - vec_of(model.mesh.nodes[own[0]]), {}, 0};
    };
    const RestShape<double> shape = rest_shape(Tetrahedron<double>{{}, edge(1), edge(2), edge(3)});
    const std::array of_corners{-(shape.first + shape.second + shape.third), shape.first, shape.second, shape.third};
    const double weight = share * softening / 4;
    for (int corner = 0; corner < 4; ++corner) {
      Vec& gradient = gradient_at(nodes[corner]);
      gradient = gradient + weight / 6 * of_corners[corner];
    }
    compliance_ += weight * measures.volume / measures.bulk;
    shares_ += share;
    squared_shares_ += share * share;
  }

  /// 1/s^2. The factor counts the neighbours' pressures that join in: all four, in an element on its own.
  [[nodiscard]] double squared_frequency(const auto& inertia_of) const {
    double sum = 0;
    for (const auto& [node, gradient] : gradients_) sum += dot(gradient, gradient) / inertia_of(node);
    return compliance_ > 0 ? (2 + 2 * squared_shares_ / (shares_ * shares_)) * sum / compliance_ : 0;
  }

 private:
  Vec& gradient_at(int node) {
    std::size_t& place = last_places_[node % last_places_.size()];
    if (place >= gradients_.size() || gradients_[place].first != node) {
      place = std::ranges::find(gradients_, node, &std::pair<int, Vec>::first) - gradients_.begin();
      if (place == gradients_.size()) gradients_.push_back({node, {}});
    }
    return gradients_[place].second;
  }

  std::array<std::size_t, 256> last_places_{};  // a guess for each node, which saves most searches
  std::vector<std::pair<int, Vec>> gradients_;  // of the node's volume, by each node's position, m^2
  double compliance_ = 0, shares_ = 0, squared_shares_ = 0;
};

}  // namespace tetfem::detail
