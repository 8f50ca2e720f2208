#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "cli/choices.hpp"
#include "gpu/gpu.hpp"
#include "tetfem/error.hpp"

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

bool is_numbers(std::string_view word) {
  return word.find_first_not_of("0123456789+-.eE, ") == word.npos && word.find_first_of("0123456789") != word.npos;
}

// --gravity takes the numbers that follow it, negative ones too, and never a file's name. --view may have a port.
// This makes each one word. The words come back last first, as CLI11 wants them.
std::vector<std::string> gather_words(int argc, const char* const* argv) {
  std::vector<std::string> words;
  for (int i = 1; i < argc; ++i) {
    std::string& word = words.emplace_back(argv[i]);
    if (word.empty()) throw InputError(fmt::format("the argument after {} is empty", argv[i - 1]));
    if (word == "--view") {
      const bool has_port = i + 1 < argc && is_numbers(argv[i + 1]);
      word += fmt::format("={}", has_port ? argv[++i] : "0");
    }
    if (word != "--gravity") continue;
    std::string numbers;
    while (i + 1 < argc && is_numbers(argv[i + 1]))
      numbers += fmt::format("{}{}", numbers.empty() ? "" : " ", argv[++i]);
    word += "=" + (numbers.empty() ? "0,0,-9.81" : numbers);
  }
  std::ranges::reverse(words);
  return words;
}

Vector parse_gravity(const std::string& text) {
  std::string spaced = text;
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream numbers(spaced);
  Vector gravity{};
  std::string rest;
  if (!(numbers >> gravity[0] >> gravity[1] >> gravity[2]) || numbers >> rest) {
    throw InputError(fmt::format("--gravity: {} is not three numbers, such as 0,-9.81,0", text));
  }
  return gravity;
}

void add_problem_options(CLI::App& app, SceneOverrides& overrides) {
  app.option_defaults()->group("The problem (these override a scene; SI units)");
  app.add_option("--scale", overrides.scale, "Metres in a unit of the mesh: 0.001 for millimetres");
  app.add_option("--mesh-size", overrides.mesh_size, "For a surface or a label image: the edge length to aim for, m");
  app.add_option("--young", overrides.young, "Young's modulus of every material, Pa");
  app.add_option("--poisson", overrides.poisson, "Poisson's ratio of every material");
  app.add_option("--density", overrides.density, "Of every material, kg/m^3");
  add_choice(app, "--solver", overrides.solver,
             "implicit is Newton's method; auto chooses in statics, and is explicit in dynamics", Solver::automatic);
  add_choice(
      app, "--element", overrides.element,
      "t10 is quadratic, and the most accurate; anp and t4 are linear. auto takes t10 for a 10-node mesh, else anp",
      Element::automatic);
  app.add_option("--fix", overrides.fixed_sides, "Hold a side: xmin, xmax, ymin, ymax, zmin or zmax; may be repeated")
      ->type_name("SIDE")
      ->allow_extra_args(false);
  app.add_option_function<std::string>(
         "--gravity", [&](const std::string& text) { overrides.gravity = parse_gravity(text); },
         "m/s^2; alone it is 0,0,-9.81")
      ->type_name("[X,Y,Z]");

  app.option_defaults()->group("The analysis (static, without --duration or --steps)");
  CLI::Option* duration = app.add_option("--duration", overrides.duration, "Run dynamics for this many seconds");
  app.add_option("--steps", overrides.steps, "Run dynamics for exactly this many steps")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1'000'000'000'000'000}).description(""))
      ->excludes(duration);
  app.add_option("--time-step", overrides.time_step, "Dynamics: the longest step, s; default: automatic");
  app.add_option("--damping", overrides.damping, "Dynamics: mass-proportional, 1/s");
  app.add_option("--max-added-mass", overrides.max_added_mass, "Dynamics: the share of the mass that scaling may add")
      ->default_str(fmt::format("{}", Analysis{}.max_added_mass));
  app.add_option("--tolerance", overrides.tolerance,
                 "Statics and implicit steps: the relative force residual at which to stop")
      ->default_str(fmt::format("{}", Analysis{}.tolerance));
}

void add_file_options(CLI::App& app, Arguments& arguments) {
  app.option_defaults()->group("Results");
  app.add_flag("--check", arguments.check_only, "Read, repair and report on the mesh and the scene; solve nothing");
  app.add_option(
         "--output", arguments.outputs,
         "A .vtu, .vtk, .csv, .pvtu (in pieces) or .pvd (a time series); may be repeated. Default: <input>_result.vtu")
      ->allow_extra_args(false);
  app.add_option(
      "--history", arguments.history,
      "A .csv of probes, forces and energies. Default, with probes, tools or actuators: <input>_history.csv");
  app.add_option("--samples", arguments.overrides.samples,
                 "Intervals of the history, the .pvd and the report; default: 100 in dynamics, 10 in statics");
  app.add_option("--save-mesh", arguments.saved_mesh, "A .vtu or .vtk of the tetrahedra alone, in metres");
  app.add_option("--unloaded", arguments.unloaded, "With prestress: a .vtu or .vtk of the mesh in its unloaded shape");
  app.add_option("--summary", arguments.summary, "A JSON file with the run's status and figures");
  app.add_option("--report", arguments.report, "An .html page with the surface in 3D, plots and figures");
}

void add_checkpoint_options(CLI::App& app, detail::Checkpointing& checkpointing) {
  app.option_defaults()->group("Long runs");
  CLI::Option* path =
      app.add_option("--checkpoint", checkpointing.path,
                     "Save the state here from time to time, on SIGINT, SIGTERM or SIGUSR1, and at the end");
  const auto set_interval = [&](double seconds) {
    if (!(seconds >= 1e-3 && seconds <= 1e9)) {
      throw InputError(fmt::format("--checkpoint-every: must be from 0.001 to 1e9 seconds, not {}", seconds));
    }
    checkpointing.interval = seconds;
  };
  app.add_option_function<double>("--checkpoint-every", set_interval, "Seconds of wall-clock time between saves")
      ->default_str(fmt::format("{:g}", checkpointing.interval))
      ->needs(path);
  app.add_option("--resume", checkpointing.resume, "Carry on from this checkpoint, given the same input");
}

void add_view_option(CLI::App& app, Arguments& arguments) {
  CLI::Option* view = app.add_option("--view", arguments.view_port,
                                     "Run in real time, and serve a page on 127.0.0.1 that shows and steers it")
                          ->group("Results")
                          ->type_name("[PORT]")
                          ->check(CLI::Range(0, 65535).description(""));
  for (const char* other : {"--check", "--output", "--history", "--unloaded", "--summary", "--report", "--checkpoint",
                            "--resume", "--steps"})
    view->excludes(other);
}

void add_solver_options(CLI::App& app, Arguments& arguments) {
  Options& options = arguments.options;
  app.option_defaults()->group("The solver");
  app.add_option_function<std::string>(
         "--device",
         [&](const std::string& text) {
           parse_device(text, arguments.options);
           arguments.names_gpu = text.starts_with("cuda:");
         },
         "auto, cpu, cuda or cuda:N; auto takes a GPU if there is one")
      ->default_str("auto");
  add_choice(app, "--assembly", options.assembly, "How forces are summed at the nodes");
  add_choice(app, "--layout", options.layout, "flat is one thread per element; tiled is the tuned form");
  add_choice(app, "--precision", options.precision, "Of the whole simulation");
  app.add_option("--threads", options.threads, "CPU threads; default: all cores")->check(CLI::Range(1, 4096));
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv, const char* program) {
  Arguments arguments;
  CLI::App app("Finite-element simulation of a soft solid on a tetrahedral mesh.", program);
  app.set_version_flag("--version",
                       fmt::format("tetfem {} (cpu{})", TETFEM_VERSION, detail::built_with_cuda ? ", cuda" : ""));
  app.add_option("input", arguments.input, "A mesh, a closed surface, a label image or a .toml scene")->required();
  add_problem_options(app, arguments.overrides);
  add_file_options(app, arguments);
  add_checkpoint_options(app, arguments.checkpointing);
  add_view_option(app, arguments);
  add_solver_options(app, arguments);
  app.footer(
      "Exit status: 0 done; 2 bad usage or input; 3 diverged or not converged; 4 device or system failure;\n130 "
      "interrupted.");
  try {
    app.parse(gather_words(argc, argv));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{} (see {} --help)", error.what(), program));
  }
  return arguments;
}

}  // namespace tetfem::cli
