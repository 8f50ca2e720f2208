#include "cli/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/console.hpp"
#include "gpu/gpu.hpp"
#include "solver/names.hpp"

namespace tetfem::cli {
namespace {

using detail::name_of;

void explain_shortfall(const Model& model, const Outcome& outcome) {
  const StepReport& report = outcome.report;
  const bool is_static = model.setup().analysis.type == AnalysisType::statics;
  if (report.status == Status::not_converged) {
    const bool in_float = outcome.options.precision == Precision::float32 && report.residual < 1e-2;
    say(stderr, "fem_solve: not converged: the residual stopped at {:.2g}, above the tolerance of {:g}. Try {}\n",
        report.residual, model.setup().analysis.tolerance,
        in_float ? "--precision double, or a larger --tolerance" : "a larger --tolerance, or a mesh without slivers");
  } else if (report.status == Status::diverged) {
    say(stderr, "fem_solve: diverged after step {}, so no result is written. {}\n", report.steps,
        is_static ? "Look for slivers or overlapping elements in the mesh" : "More --steps make the pull slower");
  } else if (report.status == Status::interrupted) {
    say(stderr, "fem_solve: interrupted at step {}; the result is the state reached\n", report.steps);
  }
  if (report.inverted_elements > 0) {
    say(stderr, "fem_solve: warning: {} elements are inverted at the end\n", report.inverted_elements);
  }
}

}  // namespace

void print_mesh(const Arguments& arguments, const MeshReport& mesh) {
  say(stdout, "Mesh      {}: {} nodes, {} tetrahedra, volume {:.6g}\n", arguments.input.string(), mesh.nodes, mesh.tets,
      mesh.volume);
  say(stdout, "          from ({:.6g}) to ({:.6g})\n", fmt::join(mesh.bounds.low, ", "),
      fmt::join(mesh.bounds.high, ", "));
  if (mesh.reoriented > 0) say(stdout, "Repaired  {} tetrahedra were wound the other way\n", mesh.reoriented);
  if (mesh.degenerate > 0) say(stdout, "Repaired  {} flat tetrahedra are left out\n", mesh.degenerate);
  if (mesh.unused_nodes > 0)
    say(stdout, "Repaired  {} nodes are in no tetrahedron, and stay at rest\n", mesh.unused_nodes);
}

void print_stretch_test(const Setup& setup) {
  const Support& pulled = setup.supports.back();
  const auto axis = std::ranges::max_element(pulled.displacement) - pulled.displacement.begin();
  const Material& material = setup.materials.front();
  say(stdout,
      "Assumed   a stretch test, since the mesh has no supports or loads: along {}, the lowest 5% ({} nodes)\n"
      "          is held, and the highest 5% ({} nodes) is pulled by {:.6g}\n"
      "          neo-Hookean tissue: E = {:g} Pa, nu = {:g}, {:g} kg/m^3\n",
      "xyz"[axis], setup.supports.front().nodes.size(), pulled.nodes.size(), pulled.displacement.at(axis).value_or(0),
      material.parameters.at("young")[0], material.parameters.at("poisson")[0], material.density);
  if (setup.analysis.type == AnalysisType::statics) {
    say(stdout, "          static, to a residual of {:g} (--tolerance); --steps N pulls dynamically\n",
        setup.analysis.tolerance);
  } else {
    say(stdout, "          dynamic, on a smooth ramp over {} steps; without --steps it is static\n",
        setup.analysis.steps);
  }
  say(stdout, "          other materials, supports and gravity: tetfem::Setup, in docs/library.md\n");
}

void print_device(const Arguments& arguments, const Simulation& simulation) {
  const Options& options = simulation.options();
  const bool fell_back = arguments.options.device == Device::automatic && options.device == Device::cpu;
  say(stdout, "Device    {} ({}){}\n", name_of(options.device), simulation.device_name(),
      fell_back ? ", since " + detail::count_gpus().why_none : "");
  say(stdout, "Method    {} assembly, {} layout, {} element, {}\n", name_of(options.assembly), name_of(options.layout),
      name_of(arguments.setup.element), name_of(options.precision));
}

void print_outcome(const Model& model, const Outcome& outcome) {
  const StepReport& report = outcome.report;
  const double element_steps = static_cast<double>(report.steps) * static_cast<double>(model.report().tets);
  say(stdout, "Result    {} after {} steps, in {:.3g} s ({:.1f} M tetrahedra/s)\n", name_of(report.status),
      report.steps, outcome.solve_seconds, element_steps / outcome.solve_seconds / 1e6);
  if (model.setup().analysis.type == AnalysisType::statics) {
    say(stdout, "          residual {:.2g}\n", report.residual);
  } else {
    say(stdout, "          {:.6g} s simulated; the time step is {:.3g} s\n", report.time, report.time_step);
  }
  if (!outcome.displacements.empty()) say(stdout, "          largest displacement {:.6g}\n", outcome.max_displacement);
  for (std::size_t i = 0; i < outcome.reactions.size(); ++i) {
    say(stdout, "          reaction on {}: ({:.6g})\n", model.setup().supports[i].name,
        fmt::join(outcome.reactions[i], ", "));
  }
  explain_shortfall(model, outcome);
}

}  // namespace tetfem::cli
