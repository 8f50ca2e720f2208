#pragma once

// The parts of a scene file. Each reads from the whole file into a scene whose mesh is there already.

#include "io/scene/entry.hpp"
#include "tetfem/io.hpp"

namespace tetfem::detail {

void read_materials(const Entry& root, Scene& scene);

/// Supports, loads, initial velocities and probes. The mesh is at `scale` metres to the unit of its file.
void read_conditions(const Entry& root, const std::vector<std::string>& fixed_sides, double scale, Scene& scene);

/// After the supports, whose names the tools must not take.
void read_tools(const Entry& root, double scale, Scene& scene);

/// Three numbers, or a table with some of x, y and z.
[[nodiscard]] std::array<std::optional<double>, 3> read_displacement(const Entry& entry);

[[nodiscard]] Curve read_curve(const std::optional<Entry>& entry);

/// One for each table, all different. Those with no name get `<kind>_<position from 1>`.
[[nodiscard]] Words read_names(const std::vector<Entry>& tables, std::string_view kind);

}  // namespace tetfem::detail
