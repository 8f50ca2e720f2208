#include "tests/support/block_scene.hpp"

#include "mesh/generators.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {

WithBlock::WithBlock() : block{detail::make_box({2, 2, 4}, {0.02, 0.02, 0.04})} {
  block.mesh.nodes.push_back({0.01, 0.01, -1});
  DataArray material{.name = "material", .integer = true};
  DataArray side{.name = "side", .integer = true};
  DataArray modulus{.name = "modulus"};
  DataArray grain{.name = "grain", .components = 3};
  for (const Tet& tet : block.mesh.tets) {
    Vector centre{};
    for (const int node : tet) {
      for (int axis = 0; axis < 3; ++axis) centre[axis] += block.mesh.nodes[node][axis] / 4;
    }
    material.values.push_back(centre[2] < 0.02 ? 1 : 2);
    side.values.push_back(centre[0] < 0.01 ? 7 : 9);
    modulus.values.push_back(1000.5 + 1e5 * centre[2]);
    grain.values.insert(grain.values.end(), centre.begin(), centre.end());
  }
  block.cell_arrays = {material, side, modulus, grain};
  save_mesh(block);
}

void WithBlock::save_mesh(const MeshFile& mesh_file) const {
  write_result(folder / "block.vtu", mesh_file, {Field(mesh_file.mesh.nodes.size())});
}

Scene WithBlock::scene_of(const std::string& text, const SceneOverrides& overrides) const {
  return read_scene(save("scene.toml", "mesh = 'block.vtu'\n" + text), overrides);
}

std::string WithBlock::refusal_of(const std::string& text, const SceneOverrides& overrides) const {
  const std::string message = message_of([&] { return build_model(scene_of(text, overrides)); });
  return message.starts_with(folder.string()) ? message.substr(folder.string().size() + 1) : message;
}

}  // namespace tetfem::testing
