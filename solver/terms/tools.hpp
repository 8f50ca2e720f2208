#pragma once

// What the public classes need of the tools, besides their term.

#include "kernels/terms/contact.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::detail {

/// The boundary's triangles, in the order that docs/checkpoints.md gives.
inline constexpr TableName<ContactFace<double>> contact_faces{"contact faces"};

[[nodiscard]] int tool_control(const ModelData& model, int tool);

/// From the `results` of all ranks, with the tool's control at `factor`. It allocates nothing.
[[nodiscard]] Wrench wrench_of(const ModelData& model, const Controls& controls, std::span<const double> results,
                               int tool, double factor);

/// Returns the count of nodes that the tool then holds.
int grasp_with(const ModelData& model, const AnyTermDevice& device, int tool, const RigidFrame& frame, double reach);
void release_from(const AnyTermDevice& device, int tool);

}  // namespace tetfem::detail
