#pragma once

// What a static solve's ramp asks of the supports and tools, as the factors of the controls go `from` `to`.

#include "solver/model/controls.hpp"

namespace tetfem::detail {

/// Enough iterations that in each a support or tool moves by about a fiftieth of an average element, which is slow
/// beside the fictitious waves, and a support by a fraction of the thinnest element that it drags along.
[[nodiscard]] double ramp_steps(const ModelData& model, const Controls& controls, std::span<const double> from,
                                std::span<const double> to);

/// Of any tool or held node, m.
[[nodiscard]] double longest_travel(const ModelData& model, const Controls& controls, std::span<const double> from,
                                    std::span<const double> to);

/// A node that has gone further than this is running away. It allows for tools and supports at either end. m.
[[nodiscard]] double runaway_distance(const ModelData& model, const Controls& controls, std::span<const double> from,
                                      std::span<const double> to);

}  // namespace tetfem::detail
