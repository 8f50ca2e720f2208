#pragma once

// The two halves of `Model::build`. A prestress is found between them.

#include "solver/model/model_data.hpp"
#include "tetfem/options.hpp"

namespace tetfem::detail {

/// A model that has all but what depends on its unloaded shape.
struct ModelDraft {
  ModelData model;
  std::vector<RestModuli> moduli;
  std::vector<std::int32_t> body_of_node;
  std::vector<std::int32_t> joined_body_of_node;  // with tied bodies as one
};

[[nodiscard]] ModelDraft draft_model(TetMesh mesh, Setup setup);
[[nodiscard]] Model finish_model(ModelDraft draft);

/// `Model::build`, with the options for the solves of a prestress.
[[nodiscard]] Model build_model(TetMesh mesh, Setup setup, const Options& options);

/// The same problem, with other constants for one material.
[[nodiscard]] Model with_material(const ModelData& model, int material, const MaterialChange& change);

}  // namespace tetfem::detail
