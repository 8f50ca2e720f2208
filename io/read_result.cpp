#include "solver/requirements.hpp"
#include "tetfem/io.hpp"

namespace tetfem {
namespace {

void interpolate(const std::vector<MidsideNode>& midside_nodes, std::vector<Vector>& field) {
  for (const auto& [node, ends] : midside_nodes) {
    for (const int index : {node, ends[0], ends[1]}) detail::require_item(index, field.size(), "node");
    for (int axis = 0; axis < 3; ++axis) field[node][axis] = (field[ends[0]][axis] + field[ends[1]][axis]) / 2;
  }
}

}  // namespace

Result read_result(Simulation& simulation, const MeshFile& mesh_file, ResultFields fields) {
  Result result{.displacements = std::vector<Vector>(mesh_file.mesh.nodes.size()),
                .precision = simulation.options().precision};
  simulation.read_displacements(result.displacements);
  interpolate(mesh_file.midside_nodes, result.displacements);
  if (fields == ResultFields::displacements) return result;

  result.velocities.resize(mesh_file.mesh.nodes.size());
  simulation.read_velocities(result.velocities);
  interpolate(mesh_file.midside_nodes, result.velocities);
  result.elements.resize(mesh_file.mesh.tets.size());
  simulation.read_elements(result.elements);
  return result;
}

}  // namespace tetfem
