#pragma once

#include <algorithm>
#include <vector>

#include "kernels/terms/contact.hpp"
#include "mesh/csr.hpp"
#include "mesh/surface.hpp"
#include "solver/common/locator.hpp"
#include "solver/common/part.hpp"
#include "solver/model/material_set.hpp"
#include "solver/terms/distance_grid.hpp"
#include "tetfem/model.hpp"

namespace tetfem::detail {

/// A force, traction or pressure. A node bears its weight times `value`. For a pressure the weight is a vector that
/// turns with the faces, and `weights` is empty.
struct NodalLoad {
  Vector value;
  std::vector<std::int32_t> nodes;  // rising
  std::vector<double> weights;
  std::vector<Triangle> follower_faces;
};

/// Empty with no tools.
struct ContactModel {
  std::vector<SampledDistances> grids;  // per tool
  std::vector<ContactFace<double>> faces;
  std::vector<std::int32_t> nodes;  // of the faces, rising
  std::vector<double> stiffnesses;  // per node of the mesh: the most that tools add
};

/// What a `Model` holds. Nodes keep the caller's numbers.
struct ModelData {
  TetMesh mesh;  // repaired
  Setup setup;
  MeshReport report;
  TimeStepReport time_step;
  double longest_step = 0;  // s: the given one, or else what sine curves need; 0 for no limit
  std::vector<std::string> warnings;
  int input_tets = 0;
  std::vector<std::int32_t> original_tet;  // per tetrahedron of `mesh`

  MaterialSet materials;
  std::vector<double> masses;                 // per node: a quarter of each of its elements; 0 if unused
  std::vector<double> inertias;               // with what mass scaling adds
  std::vector<double> compliances;            // [channels][nodes]: the sum of V / K over the elements there
  std::vector<double> volume_factors;         // see `NodeFields`
  std::vector<ConstraintMap> constraint_map;  // per node
  std::vector<NodalLoad> loads;
  std::vector<Curve> curves;  // of the supports, the loads, gravity and the tools, in that order. None is automatic
  ContactModel contact;
  std::vector<PlaceInTet> probes;
  std::vector<std::int32_t> watched;  // the nodes of supports and probes, rising
  std::vector<Vec> pivots;            // per support, the point at rest that its torque is about
  Part part;                          // if it is one, the reports above are still of the whole

  /// As users count it.
  [[nodiscard]] int input_number(int tet) const { return part.is_whole() ? original_tet[tet] : part.input_tet[tet]; }
  [[nodiscard]] int gravity_channel() const { return count_of(setup.supports) + count_of(loads); }
  [[nodiscard]] int tool_channel(int tool) const { return gravity_channel() + 1 + tool; }
  [[nodiscard]] bool has_surface_stages() const { return !setup.pressures.empty() || !setup.tools.empty(); }
  [[nodiscard]] bool is_dynamic() const { return setup.analysis.type == AnalysisType::dynamics; }
  [[nodiscard]] bool keeps_balance() const { return is_dynamic() && setup.analysis.energy_balance; }
  [[nodiscard]] bool all_nodes_count_work() const {
    return keeps_balance() && (setup.gravity != Vector{} || setup.analysis.damping > 0 || materials.history_terms > 0);
  }
  [[nodiscard]] bool has_loads() const { return !loads.empty() || setup.gravity != Vector{}; }
  [[nodiscard]] int held_axes(int node) const {
    return static_cast<int>(
        std::ranges::count_if(constraint_map[node].of_axis, [](int holder) { return holder != 0; }));
  }
  [[nodiscard]] int pressure_channels() const { return setup.element == Element::anp ? materials.channels : 0; }
  /// Turns a node's sum of 6 V theta into its pressure.
  [[nodiscard]] double pressure_factor(int node, int channel) const {
    const double compliance = compliances[channel * masses.size() + node];
    return compliance > 0 ? 1 / (6 * compliance) : 0;
  }
};

}  // namespace tetfem::detail
