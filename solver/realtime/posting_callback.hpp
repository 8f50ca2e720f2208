#pragma once

#include <functional>

#include "tetfem/simulation.hpp"

namespace tetfem::detail {

/// A `before_frame` that only posts to its loop, reads from it and places tools. The mesh can then still be parted
/// beside the loop.
struct PostingCallback {
  std::function<void()> post;

  void operator()(Simulation& /*simulation*/) const { post(); }
};

}  // namespace tetfem::detail
