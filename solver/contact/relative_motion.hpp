#pragma once

#include "solver/contact/tables.hpp"
#include "solver/contact/tree_builder.hpp"

namespace tetfem::detail {

/// How far parts of the surface that may meet move against each other. A slender body that swings moves far, but
/// neighbours move alike.
class RelativeMotion {
 public:
  /// The model must outlive it.
  explicit RelativeMotion(const ModelData& model);

  /// Over the size of a face, and at least `least`. Both arrays are per node of the model, m.
  [[nodiscard]] double largest(std::span<const Vector> displacements, std::span<const Vector> motions, double least);

 private:
  struct Cluster {
    Bounds positions, motions;
    double least_size, most_size;
  };

  void compare(int first, int second, double& largest) const;

  const ModelData& model_;
  TreeShape tree_;
  std::vector<Cluster> clusters_;  // per branch
};

}  // namespace tetfem::detail
