#pragma once

#include "kernels/executor.hpp"
#include "solver/layout/element_order.hpp"

namespace tetfem::detail {

template <class Real>
struct Uploaded {
  Problem<Real> problem{};
  Surface<Real> surface{};
  Halo<Real> halo{};
  std::vector<Neighbour> neighbours;  // which that points to
  std::size_t bytes = 0;
  // With Prony terms:
  ElementOrder order;
  std::size_t history_size = 0;  // in numbers
  Real* saved_history = nullptr;
  // With tools:
  ContactState<Real>* saved_touches = nullptr;
};

/// Puts a model at rest into the executor's memory, laid out as planned. The problem refers to `plan.color_starts`.
template <class Real>
[[nodiscard]] Uploaded<Real> upload(const ModelData& model, const Options& options, const Plan& plan,
                                    Executor<Real>& executor);

}  // namespace tetfem::detail
