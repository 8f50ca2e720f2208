#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "solver/common/curve.hpp"
#include "solver/common/locator.hpp"
#include "solver/common/part.hpp"
#include "solver/common/records.hpp"
#include "solver/model/conditions.hpp"
#include "solver/model/material_set.hpp"
#include "solver/model/mesh_edits.hpp"
#include "tetfem/model.hpp"

namespace tetfem::detail {

struct PlacedProbe {
  PlaceInTet place;  // with no nodes, if another rank has the probe
  int tet = 0;
  std::array<Vec, quadratic_nodes> gradients{};  // of its weights, 1/m
};

/// With `Setup::prestress` the model's mesh is the unloaded shape, and users see displacements less these. Both are
/// per node, and otherwise empty.
struct Prestress {
  std::vector<Vector> nodes;          // as they were given
  std::vector<Vector> displacements;  // of the equilibrium at time 0
};

[[nodiscard]] inline double pressure_factor_of(double compliance) { return compliance > 0 ? 1 / (6 * compliance) : 0; }

struct CuttingData;

/// What a model was built from. Those that differ only by `set_material` share one.
struct ModelSource {
  TetMesh mesh;
  Setup setup;
};

/// What a `Model` holds. Nodes keep the caller's numbers.
struct ModelData {
  TetMesh mesh;  // repaired
  Setup setup;
  MeshReport report;
  TimeStepReport time_step;
  double longest_step = 0;  // s: the given one, or else what sine curves need; 0 for no limit
  double least_height = 0;  // of any element, roughly, m
  std::vector<std::string> warnings;
  int input_tets = 0;
  std::vector<std::int32_t> original_tet;  // per tetrahedron of `mesh`
  std::vector<MergedNode> merged_nodes;    // none in a part
  std::vector<NodePair> added_edges;       // likewise: those of the last nodes, which `t10` added
  // If it is `t10` only by default, this builds it with `anp`. The model that it builds is given the same pointer.
  std::shared_ptr<const std::function<Model()>> on_corners;

  MaterialSet materials;
  std::vector<double> masses;          // per node, lumped; 0 if unused
  std::vector<double> gravity_masses;  // what gravity pulls on, where that differs
  std::vector<double> inertias;        // with what mass scaling adds
  std::vector<double> compliances;     // [channels][nodes]: four times the integral of L / K, for the K that is lumped
  std::vector<double> volume_factors;  // see `NodeFields`
  Conditions conditions;
  std::vector<PlacedProbe> probes;
  std::vector<std::int32_t> watched;  // the nodes of supports, probes and membranes, rising
  std::vector<Vec> pivots;            // per support, the point at rest that its torque is about
  Part part;                          // if it is one, the reports above are still of the whole
  Prestress prestress{};
  std::shared_ptr<const CuttingData> cutting{};  // null unless it can be cut
  std::shared_ptr<const ModelSource> source{};   // null in a part

  /// As users count it.
  [[nodiscard]] int input_number(int tet) const { return part.is_whole() ? original_tet[tet] : part.input_tet[tet]; }
  /// The node that stands for one of the input.
  [[nodiscard]] int merged(int node) const { return merged_node(merged_nodes, node); }
  /// Where users count displacements from.
  [[nodiscard]] const std::vector<Vector>& positions() const {
    return prestress.nodes.empty() ? mesh.nodes : prestress.nodes;
  }
  [[nodiscard]] Vec initial_displacement(int node) const {
    return prestress.displacements.empty() ? Vec{} : vec_of(prestress.displacements[node]);
  }
  /// Turns the engine's displacements into those that users see.
  void count_from_mesh(std::span<Vector> displacements) const;
  /// With room for the copies that cuts add.
  [[nodiscard]] int node_capacity() const;
  [[nodiscard]] int given_nodes() const { return count_of(mesh.nodes) - count_of(added_edges); }
  [[nodiscard]] bool is_quadratic() const { return setup.element == Element::t10; }
  /// The quadrature points of an element.
  [[nodiscard]] int points() const { return materials.points; }
  [[nodiscard]] bool is_dynamic() const { return setup.analysis.type == AnalysisType::dynamics; }
  [[nodiscard]] bool is_explicit_dynamics() const {
    return is_dynamic() && setup.analysis.solver != Solver::implicit_solver;
  }
  /// See `duration_of`.
  [[nodiscard]] double duration() const { return duration_of(setup.analysis); }
  /// The edge of a cube of six average elements, m.
  [[nodiscard]] double element_size() const { return std::cbrt(6 * report.volume / static_cast<double>(report.tets)); }
  [[nodiscard]] bool has_loads() const {
    return setup.gravity != Vector{} ||
           std::ranges::any_of(table(load_table), [](const NodalLoad& load) { return load.control >= 0; });
  }
  /// Whether its surface has anything to touch.
  [[nodiscard]] bool can_touch() const { return !setup.tools.empty() || setup.contact; }
  [[nodiscard]] bool has_contact() const { return can_touch() || !setup.ties.empty(); }
  [[nodiscard]] bool has_free_tools() const {
    return std::ranges::any_of(setup.tools, [](const Tool& tool) { return tool.mass > 0; });
  }
  [[nodiscard]] bool keeps_balance() const { return is_dynamic() && setup.analysis.energy_balance; }
  [[nodiscard]] bool all_nodes_count_work() const {
    return keeps_balance() && (setup.gravity != Vector{} || setup.analysis.damping > 0 || materials.history_terms > 0 ||
                               materials.is_active());
  }
  [[nodiscard]] int pressure_channels() const { return setup.element == Element::t4 ? 0 : materials.channels; }
  /// Turns a node's sum of 6 V theta into its pressure.
  [[nodiscard]] double pressure_factor(int node, int channel) const {
    return pressure_factor_of(compliances[channel * masses.size() + node]);
  }

  template <class Row>
  [[nodiscard]] std::span<const Row> table(TableName<Row> name) const {
    return conditions.tables[name];
  }
  /// Of a `StateField`'s domain.
  [[nodiscard]] std::size_t item_count(std::string_view domain) const;
  [[nodiscard]] const StateField& field(std::string_view name) const;
  [[nodiscard]] std::size_t size_of(const StateField& of) const { return item_count(of.domain) * of.width * of.layers; }
  /// Throws `InputError` if the record is missing or does not fit.
  [[nodiscard]] std::span<const double> stored(const StateField& of, const RecordReader& reader,
                                               const std::string& prefix = "") const;

  /// Those of a set-up that differs from its own only in the materials' constants. Throws `SettingError`.
  [[nodiscard]] MaterialSet materials_of(const Setup& changed) const;

  // For the force terms, while the model is built.
  void add_load(const NodalLoad& load);
  /// `weight` times the control's vector.
  void add_load(int node, int control, const Vec& weight);
  /// N/m.
  void add_stiffness(int node, double stiffness);
};

}  // namespace tetfem::detail
