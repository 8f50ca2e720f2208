#include "mesh/repair.hpp"
#include "solver/analysis/highest_frequency.hpp"
#include "solver/api/access.hpp"
#include "solver/api/model_draft.hpp"
#include "solver/api/prestress.hpp"
#include "solver/contact/contact_model.hpp"
#include "solver/contact/ties.hpp"
#include "solver/model/cutting.hpp"
#include "solver/model/equilibrium.hpp"
#include "solver/model/free_bodies.hpp"
#include "solver/model/masses.hpp"
#include "solver/model/probes.hpp"
#include "solver/model/quadratic_mesh.hpp"
#include "solver/model/warnings.hpp"
#include "solver/schema/checks.hpp"
#include "solver/terms/term.hpp"

namespace tetfem {
namespace detail {
namespace {

void check_analysis(const Analysis& analysis) {
  if (analysis.type == AnalysisType::dynamics && analysis.duration > 0 && analysis.steps > 0) {
    Setting("analysis").refuse("a dynamic analysis takes either a duration or a number of steps, not both");
  }
  if (analysis.type == AnalysisType::dynamics && analysis.solver == Solver::implicit_solver &&
      analysis.time_step == 0) {
    Setting("analysis.solver")
        .refuse("implicit dynamics needs a time_step, such as a fiftieth of the shortest period that matters");
  }
}

void check_initial_velocities(const ModelData& model) {
  const Setting setting("initial_velocity");
  const std::vector<Vector>& velocities = model.setup.initial_velocities;
  if (!velocities.empty() && velocities.size() != model.mesh.nodes.size()) {
    setting.refuse("there are {} initial velocities for {} nodes", velocities.size(), model.given_nodes());
  }
}

// A static analysis with no duration lasts until its curves have ended.
void fit_duration_to_curves(Setup& setup) {
  const double end = last_named_time(setup);
  Analysis& analysis = setup.analysis;
  if (analysis.type == AnalysisType::statics && analysis.duration == 0 && end > 1 && std::isfinite(end))
    analysis.duration = end;
}

// Longer steps would sample a sine as a slower one.
void limit_step_to_curves(ModelData& model) {
  constexpr int steps_per_period = 20;
  double frequency = 0;
  for (const Control& control : model.conditions.controls) {
    if (control.curve.shape == CurveShape::sine) frequency = std::max(frequency, control.curve.frequency);
  }
  model.longest_step = model.setup.analysis.time_step;
  if (frequency == 0 || !model.is_dynamic()) return;
  const double needed = 1 / (steps_per_period * frequency);
  if (model.longest_step == 0) model.longest_step = needed;
  if (model.longest_step > 2 * needed) {
    model.warnings.push_back(
        fmt::format("a time step of {:g} s is too long to follow a sine of {:g} Hz; {:.3g} s would do",
                    model.longest_step, frequency, needed));
  }
}

void choose_element(ModelData& model, TetMesh& mesh) {
  Setup& setup = model.setup;
  if (is_quadratic(setup.element, mesh)) {
    if (setup.element == Element::automatic) {
      model.on_corners = std::make_shared<std::function<Model()>>(
          [mesh, setup] { return Model::build(mesh, setup_on_corners(mesh, setup)); });
    }
    setup.element = Element::t10;
    return;
  }
  if (setup.element == Element::automatic) setup.element = Element::anp;
  mesh.edge_nodes = {};
}

// Returns each node's body.
std::vector<std::int32_t> adopt_mesh(ModelData& model, TetMesh mesh) {
  model.input_tets = count_of(mesh.tets);
  choose_element(model, mesh);
  check_cutting(model.setup);
  MeshEdits edits = edit_mesh(mesh, model.setup);
  Repairs repairs = repair(mesh);
  model.mesh = std::move(mesh);
  model.original_tet = std::move(repairs.original_tet);
  model.merged_nodes = std::move(edits.merged);
  model.report = repairs.report;
  model.report.degenerate -= model.report.left_out = edits.left_out;
  model.report.unused_nodes -= model.report.merged_nodes = count_of(model.merged_nodes);
  // Merging may join bodies at a few nodes, and leave the faces between those apart.
  if (model.setup.ties.empty())
    warn_of_bodies(model, model.merged_nodes.empty() ? repairs.body_of_node : edits.body_before_merging);
  if (model.is_quadratic()) make_quadratic(model, repairs.body_of_node);
  return std::move(repairs.body_of_node);
}

void declare_state_fields(ModelData& model) {
  const int histories = 6 * model.materials.history_terms * model.points();
  model.conditions.fields = {{displacement_field, StateField::over_nodes, 3},
                             {velocity_field, StateField::over_nodes, 3},
                             {history_field, StateField::over_tets, 1, histories},
                             {dropped_history_field, StateField::over_tets, 1, histories}};
  if (!model.is_explicit_dynamics()) return;
  const auto [state, latest, next] = lanczos_fields;
  for (const auto& [name, width] : {std::pair{measured_bounds_field, 1}, {state, 4}, {latest, 3}, {next, 3}})
    model.conditions.fields.push_back({name, StateField::over_nodes, width, 1, true});
}

}  // namespace

ModelDraft draft_model(TetMesh mesh, Setup setup) {
  ModelDraft draft;
  auto& [model, moduli, body_of_node, joined] = draft;
  model.setup = std::move(setup);
  body_of_node = adopt_mesh(model, std::move(mesh));
  model.materials =
      assign_materials(model.setup, model.mesh, model.given_nodes(), model.original_tet, model.input_tets);
  moduli = rest_moduli(model.materials);
  lump_masses(model);
  declare_state_fields(model);
  assign_supports(model);
  for (const Term* term : force_terms()) term->prepare(model, moduli);
  prepare_contact(model, moduli, body_of_node);
  joined = tied_bodies(model, body_of_node);
  if (!model.setup.ties.empty()) warn_of_bodies(model, joined);
  check_initial_velocities(model);
  place_probes(model);
  find_free_bodies(model, joined);
  limit_step_to_curves(model);
  return draft;
}

Model finish_model(ModelDraft draft) {
  lump_compliances(draft.model, draft.moduli);
  const std::vector<double> bounds =
      scale_masses(draft.model, draft.moduli, draft.body_of_node, measure_stability_limit);
  warn_of_setup(draft.model, draft.moduli);
  prepare_cutting(draft.model, draft.moduli, bounds);
  return Access::model(std::move(draft.model));
}

namespace {

Model build_from(std::shared_ptr<const ModelSource> source, Setup setup, const Options& options) {
  check_values(setup);
  check_analysis(setup.analysis);
  fit_duration_to_curves(setup);
  std::optional<Setup> given;
  if (setup.prestress) given = setup;
  ModelDraft draft = draft_model(source->mesh, std::move(setup));
  const ModelData& model = draft.model;
  if (!model.is_dynamic() && model.has_loads() && !model.can_touch())
    check_loads_are_held(model, draft.joined_body_of_node);
  if (given) find_prestress(draft, source->mesh, std::move(*given), options);
  draft.model.source = std::move(source);
  return finish_model(std::move(draft));
}

}  // namespace

Model build_model(TetMesh mesh, Setup setup, const Options& options) {
  auto source = std::make_shared<const ModelSource>(ModelSource{std::move(mesh), setup});
  return build_from(std::move(source), std::move(setup), options);
}

Model with_material(const ModelData& model, int material, const MaterialChange& change) {
  Setup setup = model.source->setup;
  for (int index = 0; index < count_of(setup.materials); ++index) {
    setup.materials[index].parameters = model.setup.materials[index].parameters;
    setup.materials[index].young_per_tet = model.setup.materials[index].young_per_tet;
  }
  apply_change(change, material, setup.materials[material]);
  return build_from(model.source, std::move(setup), {});
}

}  // namespace detail

Model::Model(std::shared_ptr<const detail::ModelData> data) : data_(std::move(data)) {}

Model Model::build(TetMesh mesh, Setup setup) { return detail::build_model(std::move(mesh), std::move(setup), {}); }

const MeshReport& Model::report() const { return data_->report; }

const std::vector<Vector>& Model::nodes() const { return data_->positions(); }
const std::vector<Vector>& Model::unloaded_nodes() const { return data_->mesh.nodes; }

std::int64_t Model::tet_count() const { return data_->input_tets; }

const TimeStepReport& Model::time_step_report() const { return data_->time_step; }

const std::vector<std::string>& Model::warnings() const { return data_->warnings; }

const Setup& Model::setup() const { return data_->setup; }

}  // namespace tetfem
