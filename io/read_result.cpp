#include "io/read_result.hpp"

#include "solver/common/requirements.hpp"

namespace tetfem {

void detail::interpolate_midside_nodes(const MeshFile& mesh_file, Result& result) {
  for (std::vector<Vector>* field : {&result.displacements, &result.velocities}) {
    if (field->empty()) continue;
    for (const auto& [node, ends] : mesh_file.midside_nodes) {
      for (const int index : {node, ends[0], ends[1]}) require_item(index, field->size(), "node");
      for (int axis = 0; axis < 3; ++axis)
        (*field)[node][axis] = ((*field)[ends[0]][axis] + (*field)[ends[1]][axis]) / 2;
    }
  }
}

Result read_result(Simulation& simulation, const MeshFile& mesh_file, ResultFields fields) {
  Result result{.displacements = std::vector<Vector>(mesh_file.mesh.nodes.size()),
                .precision = simulation.options().precision};
  simulation.read_displacements(result.displacements);
  if (fields == ResultFields::all) {
    result.velocities.resize(mesh_file.mesh.nodes.size());
    simulation.read_velocities(result.velocities);
    result.elements.resize(mesh_file.mesh.tets.size());
    simulation.read_elements(result.elements);
  }
  detail::interpolate_midside_nodes(mesh_file, result);
  return result;
}

}  // namespace tetfem
