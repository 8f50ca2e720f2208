// Whole time steps of every strategy and layout, through the public `advance`, by the host's clock.

#include <fmt/core.h>

#include <numbers>

#include "benchmarks/fields.hpp"
#include "benchmarks/harness.hpp"
#include "benchmarks/physics.hpp"
#include "benchmarks/textbook.hpp"
#include "solver/api/access.hpp"
#include "solver/common/names.hpp"

namespace tetfem::bench {
namespace {

using detail::Access;
using detail::name_of;

constexpr int checked_steps = 8;
constexpr double sample_seconds = 0.05;

struct Variant {
  Assembly assembly;
  Layout layout;
  std::string remark{};
  detail::Tuning tuning{};
};

// Flat gather comes first, since the others are compared with it.
std::vector<Variant> variants_for(const Options& only, Element element) {
  std::vector<Variant> variants;
  for (const Layout layout : {Layout::flat, Layout::tiled}) {
    for (const Assembly assembly : {Assembly::gather, Assembly::atomic, Assembly::colored}) {
      variants.push_back({assembly, layout});
    }
  }
  if (only.device == Device::cuda && element == Element::t4 && only.assembly == Assembly::automatic) {
    variants.push_back({Assembly::gather, Layout::flat, " no texture", {.texture_width_limit = 0}});
    variants.push_back({Assembly::gather, Layout::tiled, " no texture", {.texture_width_limit = 0}});
    variants.push_back({Assembly::gather, Layout::tiled, " no progress", {.publish_progress = false}});
  }
  std::erase_if(variants, [&](const Variant& variant) {
    return (only.assembly != Assembly::automatic && only.assembly != variant.assembly) ||
           (only.layout != Layout::automatic && only.layout != variant.layout);
  });
  return variants;
}

// Strains of up to 10% that fade out towards the stretch test's grips.
Field deformed_state(const Model& model) {
  const Box box = model.report().bounds;
  const auto& pull = model.setup().supports.back().displacement;
  const auto along = std::ranges::max_element(pull) - pull.begin();
  const double length = box.high[along] - box.low[along];
  Field field;
  for (const Vector& x : model.nodes()) {
    const double place = std::clamp(((x[along] - box.low[along]) / length - 0.06) / 0.88, 0.0, 1.0);
    const double size = 0.01 * length * std::pow(std::sin(std::numbers::pi * place), 2);
    const auto wave = [&](int axis) { return size * std::sin(8 * (x[axis] + 0.5 * x[(axis + 1) % 3]) / length); };
    field.push_back({wave(1), wave(2), wave(0)});
  }
  return field;
}

// `run(n)` takes about n steps, and returns how many. Samples grow until they are long enough, which also warms up.
Timing time_steps(int repeats, const std::function<std::int64_t(std::int64_t)>& run) {
  std::int64_t steps = 2;
  // Each call ends with a stability check, which would weigh too much in a sample of a few steps.
  while (seconds_of([&] { run(steps); }) < (steps < 32 ? 10 : 1) * sample_seconds / 2) steps *= 2;
  steps *= 2;
  std::vector<double> samples;
  for (int i = 0; i < repeats; ++i) {
    std::int64_t taken = 0;
    const double seconds = seconds_of([&] { taken = run(steps); });
    samples.push_back(seconds / static_cast<double>(taken));
  }
  return summarize(samples);
}

// The run is so long that the grips hardly move, and the body just vibrates.
Model vibrating_model(const TetMesh& mesh, Element element, const Physics* physics) {
  Setup setup{.element = element,
              .supports = stretch_test_supports(mesh),
              .analysis = {.type = AnalysisType::dynamics, .duration = 1e9, .max_added_mass = 0}};
  if (physics != nullptr) physics->apply(mesh, setup);
  return Model::build(mesh, setup);
}

// One mesh with one element, and by default one neo-Hookean material.
class Comparison {
 public:
  Comparison(const Arguments& arguments, Results& results, std::string name, const TetMesh& mesh, Element element,
             const Physics* physics = nullptr)
      : arguments_(arguments),
        results_(results),
        name_(std::move(name)),
        physics_(physics != nullptr ? physics->name : ""),
        model_(vibrating_model(mesh, element, physics)),
        start_(deformed_state(model_)) {
    if (physics != nullptr) {
      Options options = arguments.options;
      options.precision = Precision::float64;
      options.layout = Layout::flat;
      options.assembly = Assembly::atomic;
      Simulation reference = Access::simulation(model_, options, {.measure_frequency = false});
      check(reference, physics_);
    } else if (element == Element::t4) {
      wanted_forces_ = textbook<double>().internal_forces();
    }
  }

  void measure(const Variant& variant) {
    Options options = arguments_.options;
    options.assembly = variant.assembly;
    options.layout = variant.layout;
    const std::string label =
        !physics_.empty() ? physics_ : name_of(variant.layout) + " " + name_of(variant.assembly) + variant.remark;
    auto tuning = variant.tuning;
    tuning.measure_frequency = false;  // so that all variants do the same work
    Simulation simulation = Access::simulation(model_, options, tuning);
    const double error = check(simulation, label);
    StepReport last = simulation.advance(0);
    const Timing timing = time_steps(arguments_.repeats, [&](std::int64_t steps) {
      const std::int64_t before = last.steps;
      last = simulation.advance(static_cast<double>(steps) * last.time_step);
      require(last.status == Status::completed, label + " diverged");
      return last.steps - before;
    });
    if (label == "flat gather") flat_gather_seconds_ = timing.median;
    report(label, timing, Access::engine(simulation).facts(), error);
  }

  void measure_textbook() {
    TextbookSolver<float> solver = textbook<float>();
    const double error = relative_difference(solver.internal_forces(), wanted_forces_);
    require(error < force_tolerance, "the textbook loop's forces are wrong");
    const Timing timing = time_steps(arguments_.repeats, [&](std::int64_t steps) {
      for (std::int64_t i = 0; i < steps; ++i) solver.step(static_cast<float>(time_step_));
      return steps;
    });
    report("scalar textbook", timing, {}, error);
  }

 private:
  // Nodal forces are small differences of element forces, so float's rounding shows more as the mesh grows finer.
  static constexpr double force_tolerance = 5e-4;

  template <class Real>
  [[nodiscard]] TextbookSolver<Real> textbook() const {
    return {Access::data(model_).mesh, model_.setup(), start_};
  }

  // Forces against the textbook loop in double (otherwise, against the first variant), then the velocities after
  // a few steps against the first variant's.
  double check(Simulation& simulation, const std::string& label) {
    simulation.set_state(start_);
    if (time_step_ == 0) time_step_ = 0.5 * simulation.advance(0).time_step;
    const Field forces = read(simulation, &Simulation::read_internal_forces, model_);
    if (wanted_forces_.empty()) wanted_forces_ = forces;
    for (int step = 0; step < checked_steps; ++step) simulation.advance(time_step_);
    const Field velocities = read(simulation, &Simulation::read_velocities, model_);
    if (wanted_velocities_.empty()) wanted_velocities_ = velocities;
    const double force_error = relative_difference(forces, wanted_forces_);
    const double velocity_error = relative_difference(velocities, wanted_velocities_);
    require(force_error < force_tolerance && velocity_error < force_tolerance,
            fmt::format("{} on {}: forces are off by {:.1e}, velocities by {:.1e}", label, name_, force_error,
                        velocity_error));
    return std::max(force_error, velocity_error);
  }

  void report(const std::string& label, const Timing& timing, const detail::LayoutFacts& facts, double error) {
    const auto tets = static_cast<double>(model_.report().tets);
    results_.add({{"mesh", name_},
                  {"tets", model_.report().tets},
                  {"element", name_of(model_.setup().element)},
                  {"variant", label},
                  {"us_per_step", 1e6 * timing.median},
                  {"spread_pct", 100 * timing.spread},
                  {"M_tets_per_s", 1e-6 * tets / timing.median},
                  {"M_nodes_per_s", 1e-6 * static_cast<double>(model_.nodes().size()) / timing.median},
                  {"vs_flat_gather", flat_gather_seconds_ / timing.median},
                  {"B_per_tet", static_cast<double>(facts.device_bytes) / tets},
                  {"colors", facts.colors},
                  {"tiles", facts.tiles},
                  {"resident", facts.resident ? "yes" : "no"},
                  {"error", error}});
  }

  const Arguments& arguments_;
  Results& results_;
  std::string name_;
  std::string physics_;
  Model model_;
  Field start_;
  Field wanted_forces_;
  Field wanted_velocities_;
  double time_step_ = 0;            // of the checks
  double flat_gather_seconds_ = 0;  // 0 if it was left out
};

void measure(const Arguments& arguments, Results& results) {
  for_each_mesh(arguments, [&](const std::string& name, const TetMesh& mesh) {
    for (const Element element : arguments.elements) {
      // It has eight times the nodes. The largest meshes get it only if it is named.
      if (element == Element::t10 && arguments.elements.size() > 1 && mesh.tets.size() > 2'500'000) continue;
      Comparison comparison(arguments, results, name, mesh, element);
      for (const Variant& variant : variants_for(arguments.options, element)) comparison.measure(variant);
      const bool compares_all = arguments.options.assembly == Assembly::automatic;
      if (compares_all && arguments.options.device == Device::cpu && element == Element::t4)
        comparison.measure_textbook();
      if (std::ssize(mesh.tets) > arguments.most_tets_for_materials) continue;
      for (const Physics& physics : all_physics()) {
        Comparison(arguments, results, name, mesh, element, &physics)
            .measure({arguments.options.assembly, arguments.options.layout});
      }
    }
  });
}

}  // namespace
}  // namespace tetfem::bench

int main(int argc, char** argv) {
  return tetfem::bench::run(argc, argv, "Times whole steps of every assembly strategy and layout.",
                            {10, 16, 26, 56, 120}, tetfem::bench::measure);
}
