#include "fuzz/harness.hpp"
#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tetfem;
  static const fuzz::InputFile file("scene.toml");
  // A second `mesh` is an error, so every scene is on this one.
  static const std::string first_line = "mesh = '" + (fuzz::fixtures() / "block.vtk").string() + "'\n";
  try {
    Scene scene = read_scene(file.holding(first_line + std::string(reinterpret_cast<const char*>(data), size)));
    scene.setup.analysis.max_iterations = std::min<std::int64_t>(scene.setup.analysis.max_iterations, 2);
    const Model model = build_model(scene);
    Simulation simulation(model, fuzz::one_thread);
    if (scene.setup.analysis.type == AnalysisType::statics) simulation.run();
    static_cast<void>(simulation.measure());
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
