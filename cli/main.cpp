#include <malloc.h>

#include <climits>
#include <future>

#include "cli/failure.hpp"
#include "cli/stages.hpp"
#include "gpu/gpu.hpp"
#include "mesh/team.hpp"

namespace tetfem::cli {
namespace {

int run(const Arguments& arguments) {
  Interrupts interrupts;
  const Options& options = arguments.options;
  const detail::TeamSize team(std::min(options.threads, detail::default_threads()));
  // CUDA takes about as long to start as a large mesh takes to read. The simulation meets any failure again.
  std::future<std::string> start_of_cuda;
  if (options.device != Device::cpu && !arguments.check_only)
    start_of_cuda = std::async(std::launch::async, detail::why_gpu_is_unusable, options.gpu);
  const Scene scene = read_scene(arguments.input, arguments.overrides);
  if (arguments.check_only) {
    check_only(arguments, scene);
    return exit_done;
  }
  if (arguments.view_port) view_until_interrupted(arguments, scene);
  const auto start = std::chrono::steady_clock::now();
  const auto locks = claim_outputs(arguments, scene);
  const Model model = prepare(arguments, scene);
  return conclude(arguments, scene, model, execute(arguments, scene, model, interrupts, start));
}

}  // namespace
}  // namespace tetfem::cli

int main(int argc, char** argv) {
  using namespace tetfem::cli;
  ignore_signals_of_writes();
  // Set-up makes and frees many large arrays. Fresh pages for each would take a quarter of its time.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  try {
    const std::optional<Arguments> arguments = parse_arguments(argc, argv);
    return arguments ? run(*arguments) : exit_done;
  } catch (const std::exception& error) {
    return complain_of(error);
  }
}
