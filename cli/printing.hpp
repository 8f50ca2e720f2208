#pragma once

// What fem_solve tells a person. Warnings, and why a run fell short, go to standard error.

#include "cli/outcome.hpp"
#include "mesh/quality.hpp"
#include "tetfem/io.hpp"
#include "view/live_view.hpp"

namespace tetfem::cli {

/// The mesh and its repairs, and how the scene was understood.
void print_problem(const Scene& scene, const Model& model);
void print_check(const Scene& scene, const Model& model, const detail::MeshQuality& quality);
void print_ranks(int working, int all);
void print_device(const Model& model, const Simulation& simulation);
void print_outcome(const Scene& scene, const Model& model, const Outcome& outcome);
void print_view(const Scene& scene, const detail::LiveView& view);

}  // namespace tetfem::cli
