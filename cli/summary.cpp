#include "cli/summary.hpp"

#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "solver/names.hpp"

namespace tetfem::cli {
namespace {

using detail::name_of;
using Json = nlohmann::ordered_json;

void add_outcome(Json& summary, const Setup& setup, const Outcome& outcome) {
  const StepReport& report = outcome.report;
  summary.update({{"status", name_of(report.status)},
                  {"device", name_of(outcome.options.device)},
                  {"device_name", outcome.device_name},
                  {"assembly", name_of(outcome.options.assembly)},
                  {"layout", name_of(outcome.options.layout)},
                  {"precision", name_of(outcome.options.precision)},
                  {"element", name_of(setup.element)},
                  {"steps", report.steps},
                  {"setup_seconds", outcome.setup_seconds},
                  {"solve_seconds", outcome.solve_seconds},
                  {"inverted_elements", report.inverted_elements}});
  if (setup.analysis.type == AnalysisType::statics) {
    summary["residual"] = report.residual;
  } else {
    summary.update({{"time", report.time}, {"time_step", report.time_step}});
  }
  if (outcome.displacements.empty()) return;
  summary["max_displacement"] = outcome.max_displacement;
  for (std::size_t i = 0; i < outcome.reactions.size(); ++i) {
    summary["reactions"][setup.supports[i].name] = outcome.reactions[i];
  }
}

}  // namespace

void write_summary(const std::filesystem::path& path, const Model& model, const Outcome* outcome) {
  const MeshReport& mesh = model.report();
  Json summary{{"status", "checked"},
               {"mesh",
                {{"nodes", mesh.nodes},
                 {"tets", mesh.tets},
                 {"volume", mesh.volume},
                 {"reoriented", mesh.reoriented},
                 {"degenerate", mesh.degenerate},
                 {"unused_nodes", mesh.unused_nodes}}}};
  if (outcome != nullptr) add_outcome(summary, model.setup(), *outcome);
  detail::write_whole(path, [&](std::ostream& out) { out << summary.dump(2) << '\n'; });
}

}  // namespace tetfem::cli
