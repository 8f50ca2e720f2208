#include "benchmarks/harness.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "cli/choices.hpp"
#include "io/files.hpp"
#include "mesh/generators.hpp"
#include "solver/layout/plan.hpp"
#include "tetfem/io.hpp"

#if TETFEM_WITH_CUDA
#include "gpu/runtime.hpp"
#endif

namespace tetfem::bench {
namespace {

std::string text_of(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{:.{}g}", *number, *number < 1e4 ? 4 : 7);
  return std::visit([](const auto& other) { return fmt::format("{}", other); }, value);
}

nlohmann::ordered_json json_of(const Row& row) {
  nlohmann::ordered_json object;
  for (const auto& cell : row) std::visit([&](const auto& value) { object[cell.first] = value; }, cell.second);
  return object;
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

#if TETFEM_WITH_CUDA
// Bytes read plus bytes written, in GB/s.
double copy_bandwidth(int gpu) {
  constexpr std::size_t bytes = std::size_t{512} << 20;
  constexpr int copies = 10;
  const detail::GpuScope scope(gpu);
  const detail::Stream stream = detail::make_stream();
  const detail::DeviceMemory memory = detail::allocate_on_device(2 * bytes, "measuring the bandwidth");
  detail::check(cudaMemsetAsync(memory.get(), 0x5A, bytes, stream.get()), "filling a buffer");
  const auto copy = [&] {
    for (int i = 0; i < copies; ++i) {
      detail::check(cudaMemcpyAsync(memory.get() + bytes, memory.get(), bytes, cudaMemcpyDefault, stream.get()),
                    "copying");
    }
    detail::check(cudaStreamSynchronize(stream.get()), "waiting for copies");
  };
  copy();
  return 2e-9 * bytes * copies / summarize({seconds_of(copy), seconds_of(copy), seconds_of(copy)}).median;
}
#endif

void note_hardware(const detail::Target& target, Results& results) {
  results.note("device", detail::name_of(target.options.device));
  results.note("cpu", cpu_name());
  results.note("threads", target.options.threads);
  results.note("precision", detail::name_of(target.options.precision));
#if TETFEM_WITH_CUDA
  if (target.gpu) {
    results.note("gpu", target.gpu->name);
    results.note("copy_GB_per_s", copy_bandwidth(target.gpu->number));
  }
#endif
}

}  // namespace

void for_each_mesh(const Arguments& arguments, const std::function<void(const std::string&, const TetMesh&)>& visit) {
  for (const int cells : arguments.cubes) {
    visit(fmt::format("cube{}", cells), detail::make_box({cells, cells, cells}, {0.1, 0.1, 0.1}, 0.15));
  }
  for (const std::string& file : arguments.files) visit(std::filesystem::path(file).stem(), read_mesh(file).mesh);
}

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Timing summarize(std::vector<double> samples) {
  std::ranges::sort(samples);
  const double median = (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
  return {median, (samples.back() - samples.front()) / median};
}

void Results::note(const std::string& key, const Value& value) {
  notes_.emplace_back(key, value);
  fmt::print("{}: {}\n", key, text_of(value));
}

void Results::add(const Row& row) {
  const auto print = [&](bool heading) {
    for (const auto& [key, value] : row) {
      fmt::print("{:>{}} ", heading ? key : text_of(value),
                 std::max<std::size_t>(key.size(), key == "variant" ? 24 : 9));
    }
    fmt::print("\n");
  };
  if (rows_.empty() || rows_.back().front().first != row.front().first) print(true);
  print(false);
  static_cast<void>(std::fflush(stdout));
  rows_.push_back(row);
}

void Results::write_json(const std::string& path) const {
  nlohmann::ordered_json document = json_of(notes_);
  for (const Row& row : rows_) document["rows"].push_back(json_of(row));
  const std::string text = document.dump(1, ' ', false, nlohmann::json::error_handler_t::replace);
  detail::write_whole(path, [&](std::ostream& out) { out << text << '\n'; });
}

int run(int argc, char** argv, const std::string& purpose, const std::vector<int>& default_cubes,
        const std::function<void(const Arguments&, Results&)>& measure) {
  Arguments arguments;
  Element only_element = Element::t4;
  std::string json_path;
  CLI::App app(purpose);
  app.add_option("meshes", arguments.files, "Mesh files to run after the cubes");
  const CLI::Option* cubes =
      app.add_option("--cubes", arguments.cubes, "Cells along the edge of each jittered cube, as in 10,26; 0 for none")
          ->delimiter(',')
          ->allow_extra_args(false)
          ->check(CLI::Range(0, 430));
  cli::add_choice(app, "--device", arguments.options.device, "auto takes a GPU if there is one");
  cli::add_choice(app, "--assembly", arguments.options.assembly, "Only this strategy");
  cli::add_choice(app, "--layout", arguments.options.layout, "Only this layout");
  cli::add_choice(app, "--precision", arguments.options.precision, "Of the simulations");
  const CLI::Option* element = cli::add_choice(app, "--element", only_element, "Only this element")->default_str("all");
  app.add_option("--threads", arguments.options.threads, "CPU threads; default: all cores");
  app.add_option("--repeats", arguments.repeats, "Timings of each row")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_flag("--only-cutting", arguments.only_cutting, "Leave out the real-time loop's other scenes");
  app.add_option("--frames", arguments.frames, "Of the real-time loop")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--scenes", arguments.scenes, "Of each batch, as in 1024,4096")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::PositiveNumber);
  app.add_option("--materials-up-to", arguments.most_tets_for_materials,
                 "Meshes of at most this many elements also get a row for each material")
      ->capture_default_str();
  app.add_option("--json", json_path, "Also write the results here");
  CLI11_PARSE(app, argc, argv)
  if (cubes->count() == 0) arguments.cubes = default_cubes;
  std::erase(arguments.cubes, 0);
  if (element->count() > 0) arguments.elements = {only_element};

  try {
    if (!json_path.empty()) detail::check_writable(json_path);
    const detail::Target target = detail::choose_target(arguments.options, {});
    arguments.options.device = target.options.device;
    Results results;
    note_hardware(target, results);
    measure(arguments, results);
    if (!json_path.empty()) results.write_json(json_path);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
  return 0;
}

}  // namespace tetfem::bench
