// Builds a block of tissue from arrays, pushes a ball into it, and reads the force and the surface.

#include <tetfem/simulation.hpp>
#include <tetfem/skin.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>
#include <vector>

namespace {

constexpr int cells = 6;         // along each edge
constexpr double side = 0.06;    // m
constexpr double radius = 0.02;  // m

// A cube. Each cell has six tetrahedra, one for each order of the axes from its lowest corner to its highest.
tetfem::TetMesh make_block() {
  constexpr int row = cells + 1;
  tetfem::TetMesh mesh;
  for (int node = 0; node < row * row * row; ++node) {
    const int x = node % row, y = node / row % row, z = node / (row * row);
    mesh.nodes.push_back({x * side / cells, y * side / cells, z * side / cells});
    if (x == cells || y == cells || z == cells) continue;
    std::array strides{1, row, row * row};
    do {
      mesh.tets.push_back({node, node + strides[0], node + strides[0] + strides[1], node + 1 + row + row * row});
    } while (std::ranges::next_permutation(strides).found);
  }
  return mesh;
}

tetfem::Pose ball_at(double depth) { return {.position = {side / 2, side / 2, side + radius - depth}}; }

tetfem::Model make_model() {
  const tetfem::TetMesh mesh = make_block();
  tetfem::Support table{.name = "table", .nodes = {}};
  for (int node = 0; node < std::ssize(mesh.nodes); ++node) {
    if (mesh.nodes[node][2] == 0) table.nodes.push_back(node);
  }
  return tetfem::Model::build(
      mesh, {.materials = {{.model = "neo-hookean", .parameters = {{"young", {3000}}, {"poisson", {0.45}}}}},
             .supports = {table},
             .analysis = {.type = tetfem::AnalysisType::dynamics, .damping = 60},
             .tools = {{.shape = tetfem::ToolShape::sphere, .radius = radius, .friction = 0.3, .path = {ball_at(0)}}}});
}

}  // namespace

int main() try {
  const tetfem::Model model = make_model();
  tetfem::Simulation simulation(model);

  // In by 8 mm over 20 frames of 10 ms, and then still until the block is at rest.
  for (int frame = 1; frame <= 60; ++frame) {
    const double depth = 0.008 * std::min(frame / 20.0, 1.0);
    simulation.move_tool(0, ball_at(depth));
    if (simulation.advance(0.01).status != tetfem::Status::completed) {
      std::fputs("The simulation diverged\n", stderr);
      return 1;
    }
    if (frame % 10 == 0) std::printf("%.0f mm: %.4f N\n", 1000 * depth, simulation.tool_wrenches()[0].force[2]);
  }

  // What a renderer needs. The triangles stay the same.
  const tetfem::Skin skin(model);
  std::vector<tetfem::Vector> displacements(model.nodes().size());
  std::vector<tetfem::FloatVector> positions(skin.rest().vertices.size()), normals(positions.size());
  simulation.read_displacements(displacements);
  skin.deform(displacements, positions, normals);
  double dent = 0;
  for (std::size_t i = 0; i < positions.size(); ++i)
    dent = std::max(dent, skin.rest().vertices[i][2] - positions[i][2]);
  std::printf("The surface has %zu triangles, and a dent of %.1f mm\n", skin.rest().triangles.size(), 1000 * dent);

  const double on_ball = simulation.tool_wrenches()[0].force[2];
  const double from_table = simulation.measure().reactions[0].force[2];
  std::printf("The ball feels %.4f N, and the table carries %.4f N\n", on_ball, from_table);
  return std::abs(on_ball - from_table) < 0.01 * on_ball && std::abs(dent - 0.008) < 0.001 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
