#pragma once

// What looks wrong with a problem or a run, and what to do about it.

#include "cli/outcome.hpp"
#include "mesh/quality.hpp"
#include "tetfem/io.hpp"

namespace tetfem::cli {

/// Without the elements that the scene leaves out.
[[nodiscard]] detail::MeshQuality simulated_quality(const Scene& scene);

/// How a user finds a tetrahedron.
struct ElementPlace {
  std::int64_t index;              // among the input's tetrahedra, from 0
  Vector position;                 // its centre at rest, m
  std::optional<std::int64_t> id;  // the mesh file's own number
};

[[nodiscard]] ElementPlace locate_element(const MeshFile& mesh_file, std::int64_t index);
[[nodiscard]] std::string describe_element(const MeshFile& mesh_file, std::int64_t index);

[[nodiscard]] std::vector<std::string> problem_warnings(const Scene& scene, const Model& model);
[[nodiscard]] std::vector<std::string> run_warnings(const Scene& scene, const Model& model, const Outcome& outcome);
/// Why a run stopped short. Empty if it did not.
[[nodiscard]] std::string explain_shortfall(const Scene& scene, const Model& model, const Outcome& outcome);

[[nodiscard]] StressFacts stress_facts(const MeshFile& mesh_file, const Stresses& stresses);

}  // namespace tetfem::cli
