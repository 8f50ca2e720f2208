#pragma once

#include "tests/support/scratch_folder.hpp"
#include "tetfem/io.hpp"

namespace tetfem::testing {

/// Scenes on block.vtu: 2 x 2 x 4 cells of 1 cm, with no jitter, and a last node that is in no tetrahedron.
/// Cell arrays: `material` (1 below z = 2 cm, 2 above), `side` (7 below x = 1 cm, 9 beyond), `modulus` and `grain`.
class WithBlock : public InScratchFolder {
 protected:
  WithBlock();

  /// Saves `text` as scene.toml, below a first line that names the mesh, and reads it.
  [[nodiscard]] Scene scene_of(const std::string& text, const SceneOverrides& overrides = {}) const;
  /// Why reading the scene or building its model fails, from the name of the file on.
  [[nodiscard]] std::string refusal_of(const std::string& text, const SceneOverrides& overrides = {}) const;
  void save_mesh(const MeshFile& mesh_file) const;

  MeshFile block;
};

}  // namespace tetfem::testing
