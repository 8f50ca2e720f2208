#include "benchmarks/physics.hpp"

#include <numeric>

#include "tests/support/sample_material.hpp"

namespace tetfem::bench {

std::vector<Physics> all_physics() {
  std::vector<Physics> all;
  const auto add = [&](const std::string& name, const Material& material) {
    all.push_back({name, [material](const TetMesh&, Setup& setup) { setup.materials = {material}; }});
  };
  for (const detail::MaterialKind& kind : detail::material_kinds()) add(kind.name, testing::sample_material(kind));
  add("ogden, 3 terms", {"ogden", {{"mu", {950, 10, 40}}, {"alpha", {1.3, 5, -2}}, {"bulk", {1e4}}}});
  add("1 Prony term", {.prony = {{0.5, 0.01}}});
  add("3 slow Prony terms", {.prony = {{0.2, 2}, {0.2, 10}, {0.2, 60}}});
  all.push_back({"2 regions", [](const TetMesh& mesh, Setup& setup) {
                   setup.materials.push_back({.parameters = {{"young", {4000}}, {"poisson", {0.4}}}});
                   setup.materials[1].tets.resize(mesh.tets.size() / 2);
                   std::iota(setup.materials[1].tets.begin(), setup.materials[1].tets.end(), 0);
                 }});
  all.push_back({"modulus per element", [](const TetMesh& mesh, Setup& setup) {
                   setup.materials[0].young_per_tet.assign(mesh.tets.size(), 3000);
                 }});
  all.push_back({"follower pressure", [](const TetMesh& mesh, Setup& setup) {
                   setup.pressures = {{std::vector<std::int32_t>(mesh.nodes.size()), 10}};
                   std::iota(setup.pressures[0].nodes.begin(), setup.pressures[0].nodes.end(), 0);
                 }});
  all.push_back({"energy balance", [](const TetMesh&, Setup& setup) {
                   setup.analysis.damping = 1e-3;
                   setup.analysis.energy_balance = true;
                 }});
  return all;
}

}  // namespace tetfem::bench
