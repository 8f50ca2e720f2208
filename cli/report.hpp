#pragma once

// What fem_solve tells a person.

#include "cli/arguments.hpp"
#include "cli/outcome.hpp"

namespace tetfem::cli {

void print_mesh(const Arguments& arguments, const MeshReport& mesh);
void print_stretch_test(const Setup& setup);
void print_device(const Arguments& arguments, const Simulation& simulation);
/// A run that fell short is explained on standard error.
void print_outcome(const Model& model, const Outcome& outcome);

}  // namespace tetfem::cli
