#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "cli/choices.hpp"
#include "gpu/gpu.hpp"
#include "io/files.hpp"
#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem::cli {
namespace {

void parse_device(const std::string& text, Options& options) {
  for (const auto& [name, device] : detail::names_of(Device{})) {
    if (text != name) continue;
    options.device = device;
    return;
  }
  constexpr std::string_view prefix = "cuda:";
  const char* const end = text.data() + text.size();
  if (text.starts_with(prefix)) {
    const auto [stop, error] = std::from_chars(text.data() + prefix.size(), end, options.gpu);
    options.device = Device::cuda;
    if (error == std::errc{} && stop == end && options.gpu >= 0) return;
  }
  throw InputError(fmt::format("--device: {} is not auto, cpu, cuda or cuda:N", text));
}

// Everything that can be known to go wrong with the files, before the run rather than after it.
void check_outputs(const Arguments& arguments) {
  std::vector<std::filesystem::path> written = arguments.outputs;
  for (const auto& path : written) check_result_path(path);
  if (!arguments.summary.empty()) {
    detail::check_writable(arguments.summary);
    written.push_back(arguments.summary);
  }
  std::set<std::filesystem::path> seen;
  for (const auto& path : written) {
    std::error_code ignored;
    if (!seen.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored)).second) {
      throw InputError(fmt::format("{}: named for two outputs", path.string()));
    }
    if (std::filesystem::equivalent(path, arguments.input, ignored)) {
      throw InputError(fmt::format("{}: this is the input, which is never overwritten", path.string()));
    }
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  Analysis& analysis = arguments.setup.analysis;
  std::string device = "auto";
  CLI::App app("Finite-element simulation of a soft solid on a tetrahedral mesh.", "fem_solve");
  app.set_version_flag("--version",
                       fmt::format("tetfem {} (cpu{})", TETFEM_VERSION, detail::built_with_cuda ? ", cuda" : ""));
  app.add_option("mesh", arguments.input, "A .vtk or .vtu file")->required();
  app.add_option("--device", device, "auto, cpu, cuda or cuda:N; auto takes a GPU if there is one")
      ->capture_default_str();
  add_choice(app, "--assembly", arguments.options.assembly, "How forces are summed at the nodes");
  add_choice(app, "--layout", arguments.options.layout, "flat is one thread per element; tiled is the tuned form");
  add_choice(app, "--precision", arguments.options.precision, "Of the whole simulation");
  add_choice(app, "--element", arguments.setup.element, "Average nodal pressure, or the plain tetrahedron");
  app.add_option("--threads", arguments.options.threads, "CPU threads; default: all cores")->check(CLI::Range(1, 4096));
  app.add_option("--steps", analysis.steps, "Run dynamics for exactly this many steps")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1'000'000'000'000'000}));
  app.add_option("--tolerance", analysis.tolerance, "Statics: the relative force residual at which to stop")
      ->capture_default_str();
  app.add_flag("--check", arguments.check_only, "Read, repair and report on the mesh; solve nothing");
  app.add_option("--output", arguments.outputs,
                 "A .vtu, .vtk or .csv file; may be repeated. Default: <mesh>_result.vtu")
      ->allow_extra_args(false);
  app.add_option("--summary", arguments.summary, "A JSON file with the run's status and figures");
  app.footer(
      "Exit status: 0 done; 2 bad usage or input; 3 diverged or not converged; 4 device or system failure;\n130 "
      "interrupted.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{} (see fem_solve --help)", error.what()));
  }

  parse_device(device, arguments.options);
  if (analysis.steps > 0) analysis.type = AnalysisType::dynamics;
  if (arguments.check_only) {
    arguments.outputs.clear();
  } else if (arguments.outputs.empty()) {
    arguments.outputs.emplace_back(arguments.input.stem().string() + "_result.vtu");
  }
  check_outputs(arguments);
  return arguments;
}

}  // namespace tetfem::cli
