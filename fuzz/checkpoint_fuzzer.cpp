#include "fuzz/harness.hpp"
#include "io/recorded_run.hpp"
#include "tests/support/checkpoint_bytes.hpp"

namespace {

using namespace tetfem;

struct FuzzedProblem {
  explicit FuzzedProblem(const char* name) : scene(with_few_iterations(name)), model(build_model(scene)) {}

  static Scene with_few_iterations(const char* name) {
    Scene read = read_scene(fuzz::fixtures() / name);
    read.setup.analysis.max_iterations = 8;
    return read;
  }

  Scene scene;
  Model model;
};

// Runs to the end, so that a hang shows.
void resume_from(const std::filesystem::path& path, const FuzzedProblem& problem) {
  try {
    static_cast<void>(read_checkpoint(path, problem.model));  // refuses most inputs before the costly set-up
    Simulation simulation(problem.model, fuzz::one_thread);
    detail::RecordedRun(problem.scene, problem.model, simulation, {}, {.resume = path}).run();
    static_cast<void>(read_result(simulation, problem.scene.mesh_file));
    static_cast<void>(simulation.measure());
    if (!(simulation.progress().fraction >= 0)) std::abort();
  } catch (const InputError&) {
    return;
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::array problems{FuzzedProblem("dynamic.toml"), FuzzedProblem("static.toml")};
  static const fuzz::InputFile file("state");
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  const std::string mended = testing::resealed(bytes);
  if (mended != bytes) resume_from(file.holding(bytes), problems[0]);
  for (const FuzzedProblem& problem : problems) resume_from(file.holding(mended), problem);
  return 0;
}
