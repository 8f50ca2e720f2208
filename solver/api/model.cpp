#include "mesh/repair.hpp"
#include "solver/model/masses.hpp"
#include "solver/model/probes.hpp"
#include "solver/model/supports.hpp"
#include "solver/terms/loads.hpp"
#include "solver/terms/tools.hpp"

namespace tetfem {
namespace detail {
namespace {

void check_analysis(const Analysis& analysis) {
  const Setting setting("analysis");
  (setting / "duration").require_not_negative(analysis.duration, "the duration");
  (setting / "steps").require_not_negative(static_cast<double>(analysis.steps), "the number of steps");
  (setting / "time_step").require_not_negative(analysis.time_step, "the time step");
  (setting / "damping").require_not_negative(analysis.damping, "the damping");
  (setting / "max_added_mass").require_not_negative(analysis.max_added_mass, "the mass that scaling may add");
  (setting / "tolerance").require_positive(analysis.tolerance, "the tolerance");
  (setting / "max_iterations")
      .require_positive(static_cast<double>(analysis.max_iterations), "the limit on iterations");
  if (analysis.type == AnalysisType::dynamics && analysis.duration > 0 && analysis.steps > 0) {
    setting.refuse("a dynamic analysis takes either a duration or a number of steps, not both");
  }
}

void check_initial_velocities(const ModelData& model) {
  const Setting setting("initial_velocity");
  const std::vector<Vector>& velocities = model.setup.initial_velocities;
  if (!velocities.empty() && velocities.size() != model.mesh.nodes.size()) {
    setting.refuse("there are {} initial velocities for {} nodes", velocities.size(), model.mesh.nodes.size());
  }
  for (const Vector& velocity : velocities) setting.require_finite(velocity, "an initial velocity");
}

// A static analysis with no duration lasts until its curves have ended.
void fit_duration_to_curves(Setup& setup) {
  double end = last_knot(setup.gravity_curve);
  const auto extend = [&](const auto& list) {
    for (const auto& item : list) end = std::max(end, last_knot(item.curve));
  };
  extend(setup.supports);
  extend(setup.forces);
  extend(setup.tractions);
  extend(setup.pressures);
  extend(setup.tools);
  Analysis& analysis = setup.analysis;
  if (analysis.type == AnalysisType::statics && analysis.duration == 0 && end > 1 && std::isfinite(end))
    analysis.duration = end;
}

// Longer steps would sample a sine as a slower one.
void limit_step_to_curves(ModelData& model) {
  constexpr int steps_per_period = 20;
  double frequency = 0;
  for (const Curve& curve : model.curves)
    frequency = std::max(frequency, curve.shape == CurveShape::sine ? curve.frequency : 0);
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

// A loaded or touched body of metres that its own weight would crush was most likely drawn in millimetres.
void warn_of_units(ModelData& model, std::span<const RestModuli> moduli) {
  const double size = std::ranges::max(sides_of(model.report.bounds));
  if ((!model.has_loads() && model.setup.tools.empty()) || size < 2) return;
  const MaterialTable<double> table = model.materials.law().table;
  // Of a column that its weight would strain by about 100%, m.
  double tallest = std::numeric_limits<double>::infinity();
  for (int tet = 0; tet < count_of(moduli); ++tet) {
    tallest = std::min(tallest, moduli[tet].young() / (9.81 * model.setup.materials[table.entry_number(tet)].density));
  }
  if (size > tallest / 10) {
    model.warnings.push_back(
        fmt::format("the body is {:.3g} m long, which is too large for so soft a material to bear "
                    "its own weight. If the mesh is in millimetres, give it a scale of 0.001",
                    size));
  }
}

}  // namespace
}  // namespace detail

Model::Model(std::shared_ptr<const detail::ModelData> data) : data_(std::move(data)) {}

Model Model::build(TetMesh mesh, Setup setup) {
  using namespace detail;
  check_analysis(setup.analysis);
  fit_duration_to_curves(setup);
  auto data = std::make_shared<ModelData>();
  ModelData& model = *data;
  model.input_tets = count_of(mesh.tets);
  Repairs repairs = repair(mesh);
  model.mesh = std::move(mesh);
  model.setup = std::move(setup);
  model.report = repairs.report;
  model.original_tet = std::move(repairs.original_tet);

  model.materials = assign_materials(model.setup, model.mesh, model.original_tet, model.input_tets);
  const std::vector<RestModuli> moduli = rest_moduli(model.materials);
  lump_masses(model, moduli);
  assign_supports(model);
  assign_loads(model);
  assign_tools(model, moduli);
  check_initial_velocities(model);
  place_probes(model);
  if (!model.is_dynamic() && model.has_loads() && model.setup.tools.empty())
    check_loads_are_held(model, repairs.body_of_node);
  limit_step_to_curves(model);
  scale_masses(model, moduli);
  warn_of_units(model, moduli);
  return Model(std::move(data));
}

const MeshReport& Model::report() const { return data_->report; }

const std::vector<Vector>& Model::nodes() const { return data_->mesh.nodes; }

std::int64_t Model::tet_count() const { return data_->input_tets; }

const TimeStepReport& Model::time_step_report() const { return data_->time_step; }

const std::vector<std::string>& Model::warnings() const { return data_->warnings; }

const Setup& Model::setup() const { return data_->setup; }

}  // namespace tetfem
