#include "view/live_model.hpp"

#include <numeric>

#include "mesh/geometry.hpp"
#include "solver/api/access.hpp"
#include "solver/api/model_draft.hpp"
#include "solver/common/text.hpp"
#include "solver/model/constraints.hpp"
#include "solver/schema/checks.hpp"
#include "solver/schema/schema.hpp"

namespace tetfem::detail {
namespace {

// A static problem is loaded over the same time as before, but smoothly.
void make_dynamic(Setup& setup) {
  Analysis& analysis = setup.analysis;
  if (analysis.steps > 0)
    Setting("analysis.steps").refuse("the live view runs by time, not for a number of steps; give a duration");
  if (analysis.solver == Solver::implicit_solver && analysis.type == AnalysisType::dynamics)
    Setting("analysis.solver").refuse("the live view cannot use the implicit solver, whose steps take no fixed time");
  analysis.solver = Solver::automatic;
  analysis.energy_balance = false;
  if (analysis.type == AnalysisType::dynamics) return;
  analysis.type = AnalysisType::dynamics;
  if (const double end = last_named_time(setup); analysis.duration == 0)
    analysis.duration = end > 1 && std::isfinite(end) ? end : 1;
  setup.initial_velocities.clear();
  const auto smoothen = [&](Curve& curve) {
    if (curve.shape == CurveShape::automatic && !setup.prestress) curve.shape = CurveShape::smooth;
  };
  smoothen(setup.gravity_curve);
  for (Material& material : setup.materials) {
    if (material.active) smoothen(material.active->curve);
  }
  for (Force& force : setup.forces) smoothen(force.curve);
  for (Traction& traction : setup.tractions) smoothen(traction.curve);
  for (Cable& cable : setup.cables) smoothen(cable.curve);
  for (Pressure& pressure : setup.pressures) {
    if (!pressure.gas) smoothen(pressure.curve);
  }
}

std::string unused_tool_name(const Setup& setup, std::string name) {
  while (std::ranges::count(setup.tools, name, &Tool::name) + std::ranges::count(setup.supports, name, &Support::name) >
         0)
    name += '_';
  return name;
}

// The geometric mean, Pa.
double typical_young(const std::vector<RestModuli>& moduli) {
  double sum = 0;
  for (const RestModuli& own : moduli) sum += std::log(own.young());
  return std::exp(sum / count_of(moduli));
}

std::vector<Vec> fixed_points_of(const ModelData& model) {
  std::vector<Vec> points;
  for_each_node(model.table(constraint_table), [&](std::span<const Constraint> of_node) {
    Vec axes{};
    for (const Constraint& row : of_node) {
      const Support& support = model.setup.supports[row.support];
      const bool is_still = row.plain && row.offset == 0 && !support.rotation &&
                            std::ranges::all_of(support.displacement, [](auto it) { return it.value_or(0) == 0; });
      if (is_still) axes = axes + row.direction;
    }
    if (axes.x * axes.y * axes.z != 0) points.push_back(vec_of(model.mesh.nodes[of_node.front().nodes[0]]));
  });
  return points;
}

// Each goes to one and a half times what the set-up gives it. One that is given 0 goes by the solid's size and modulus.
std::vector<Slider> sliders_of(const ModelData& model, double young, double size) {
  std::vector<Slider> sliders;
  const auto add = [&](const char* list, int index, const std::string& name, const char* member, const char* unit,
                       double usual) {
    const int control = model.conditions.find_control(fmt::format("{}[{}].{}", list, index, member));
    if (control < 0) return;
    const double given = model.conditions.controls[control].keys.back()[0];
    const double end = given == 0 ? usual : 1.5 * given;
    const bool is_pressure = member == std::string_view("value");
    const std::string quantity = is_pressure ? "" : std::string(": ") + member;
    sliders.push_back({control, title_of_item(list, name, index) + quantity, unit, std::min(end, 0.0),
                       std::max(end, 0.0), is_pressure});
  };
  const Setup& setup = model.setup;
  const double volume = model.report.volume;
  for (int i = 0; i < count_of(setup.pressures); ++i) {
    add("pressure", i, setup.pressures[i].name, "value", "Pa", 0.1 * young);
    add("pressure", i, setup.pressures[i].name, "volume_change", "m³", 0.2 * volume);
  }
  for (int i = 0; i < count_of(setup.cables); ++i) {
    add("cable", i, setup.cables[i].name, "tension", "N", 0.03 * young * volume / size);
    add("cable", i, setup.cables[i].name, "pull", "m", 0.15 * size);
  }
  for (int i = 0; i < count_of(setup.materials); ++i)
    add("material", i, setup.materials[i].name, "active.stress", "Pa", 0.5 * young);
  return sliders;
}

}  // namespace

// The shortest rotation that takes z along the blade's line, either way.
Pose HandTools::blade_pose(const Vec& tip, const Vec& direction) const {
  const Vec axis = direction.z < 0 ? -direction : direction;
  return {array_of(tip - (blade_length() / 2) * direction), {1 + axis.z, -axis.y, axis.x, 0}};
}

LiveModel make_live(const TetMesh& mesh, Setup setup, const Options& options) {
  const bool was_static = setup.analysis.type == AnalysisType::statics;
  make_dynamic(setup);
  check_values(setup);
  HandTools hand{count_of(setup.tools)};
  double young = 0;
  {
    const ModelDraft draft = draft_model(mesh, setup);
    const MeshReport& report = draft.model.report;
    young = typical_young(draft.moduli);
    const double mass = std::accumulate(draft.model.masses.begin(), draft.model.masses.end(), 0.0);
    const double wave_speed = std::sqrt(young * report.volume / mass);
    hand.centre = vec_of(centre_of(report.bounds));
    hand.size = diagonal_of(report.bounds);
    hand.radius = std::max(0.05 * hand.size, 0.7 * draft.model.element_size());
    hand.clearance = hand.radius + draft.model.element_size() / 2;
    hand.speed = std::min(0.15 * wave_speed, 2 * hand.size);
    if (was_static && setup.analysis.damping == 0) setup.analysis.damping = std::min(wave_speed / hand.size, 30.0);
  }
  setup.tools.push_back(
      {.name = unused_tool_name(setup, "hand"), .radius = hand.radius, .path{Pose{array_of(hand.parked())}}});
  const auto finish = [&](Model model, std::string why_no_blade) {
    // A frame of few steps keeps the page alive where the solid is too stiff for real time.
    const double period = std::clamp(40 * model.time_step_report().time_step, 1e-6, 1e-3);
    hand.fixed_points = fixed_points_of(Access::data(model));
    std::vector<Slider> sliders = sliders_of(Access::data(model), young, hand.size);
    return LiveModel{std::move(model), hand, std::move(why_no_blade), std::move(sliders), period};
  };
  Setup with_blade = setup;
  with_blade.tools.push_back({.name = unused_tool_name(setup, "blade"),
                              .shape = ToolShape::capsule,
                              .radius = 0.004 * hand.size,
                              .length = hand.blade_length(),
                              .path{hand.blade_pose(hand.parked(), {0, 0, -1})},
                              .action = ToolAction::cut});
  try {
    Model model = build_model(mesh, std::move(with_blade), options);
    hand.blade = hand.ball + 1;
    return finish(std::move(model), "");
  } catch (const InputError& error) {
    return finish(build_model(mesh, std::move(setup), options), error.what());
  }
}

}  // namespace tetfem::detail
