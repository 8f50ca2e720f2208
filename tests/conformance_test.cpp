// One suite for every path through the kernels, against the Eigen oracle.

#include <cmath>
#include <limits>
#include <map>

#include "kernels/cpu/cpu_executor.hpp"
#include "solver/access.hpp"
#include "solver/names.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using detail::Access;
using detail::InstructionSet;
using detail::name_of;
using detail::Tuning;

struct Variant {
  Options options;
  Element element;
  Tuning tuning;
  std::string label;
};

void PrintTo(const Variant& variant, std::ostream* out) { *out << variant.label; }  // NOLINT(*-naming)

// The paths of one device, strategy and layout.
std::map<std::string, Tuning> paths_of(const Options& options) {
  if (options.device == Device::cpu) {
    return {{"baseline", {.instruction_set = InstructionSet::baseline}},
            {"avx2", {.instruction_set = InstructionSet::avx2}},
            {"avx512", {.instruction_set = InstructionSet::avx512}}};
  }
  if (options.assembly == Assembly::gather && options.layout == Layout::tiled) {
    return {{"resident", {}}, {"streamed", {.allow_resident = false}}};
  }
  return {{"streamed", {}}};
}

std::vector<Variant> all_variants() {
  std::vector<Options> choices;
  for (const Device device : {Device::cpu, Device::cuda}) {
    for (const Assembly assembly : {Assembly::atomic, Assembly::colored, Assembly::gather}) {
      for (const Layout layout : {Layout::flat, Layout::tiled}) {
        choices.push_back({device, 0, assembly, layout, Precision::float32, 2});
        choices.push_back({device, 0, assembly, layout, Precision::float64, 2});
      }
    }
  }
  std::vector<Variant> variants;
  for (const Options& options : choices) {
    for (const Element element : {Element::t4, Element::anp}) {
      for (const auto& [path, tuning] : paths_of(options)) {
        variants.push_back({options, element, tuning,
                            name_of(options.device) + "_" + name_of(options.assembly) + "_" + name_of(options.layout) +
                                "_" + name_of(options.precision) + "_" + name_of(element) + "_" + path});
      }
    }
  }
  return variants;
}

class Conformance : public ::testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    if (GetParam().options.device == Device::cuda) {
      SKIP_WITHOUT_GPU();
    }
    if (GetParam().tuning.instruction_set > detail::best_instruction_set()) GTEST_SKIP() << "not on this CPU";
  }

  static double tolerance() { return GetParam().options.precision == Precision::float32 ? 2e-5 : 1e-12; }

  // Gravity, damping, a held side and a side that is driven along one axis.
  static tetfem::Setup loaded_setup(const TetMesh& mesh, std::int64_t steps) {
    tetfem::Setup setup = dynamic_setup(steps, GetParam().element);
    setup.gravity = {1, -2, -9.81};
    setup.analysis.damping = 40;
    setup.analysis.time_step = 1e-4;
    setup.supports = stretch_test_supports(mesh);
    setup.supports.back().displacement = {std::nullopt, 2e-5, std::nullopt};
    return setup;
  }

  // Forces, energy and a few steps from a deformed state.
  static detail::LayoutFacts expect_oracle(const TetMesh& mesh, const Tuning& tuning, std::int64_t steps = 3,
                                           double strain = 0.15) {
    SCOPED_TRACE(std::to_string(mesh.tets.size()) + " elements");
    const tetfem::Setup setup = loaded_setup(mesh, steps);
    const Oracle oracle(mesh, setup);
    const Field start = wavy_field(mesh, strain);
    const Field speed = wavy_field(mesh, 2, 2);
    Simulation simulation = Access::simulation(Model::build(mesh, setup), GetParam().options, tuning);
    simulation.set_state(start, speed);

    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    const Field poison(mesh.nodes.size(), {nan, nan, nan});
    Access::engine(simulation).write(detail::Field::scratch, poison);
    EXPECT_LT(relative_error(forces_of(simulation, mesh), oracle.internal_forces(start)), tolerance());
    EXPECT_NEAR(simulation.measure().energies.strain / oracle.strain_energy(start), 1, tolerance());

    EXPECT_EQ(simulation.run().status, Status::completed);
    EXPECT_LT(relative_error(displacements_of(simulation, mesh), oracle.integrate(start, speed)), tolerance());
    return Access::engine(simulation).facts();
  }
};

TEST_P(Conformance, OneElement) { expect_oracle(shuffled_mesh(1), GetParam().tuning); }

// A block of the GPU's element kernel has 128 threads, a multiple of every SIMD width.
TEST_P(Conformance, EitherSideOfABlock) {
  for (const int count : {127, 128, 129}) expect_oracle(shuffled_mesh(count), GetParam().tuning);
}

// With fans of one element, 256 elements fill a tile, and a block of the GPU's tile kernel.
TEST_P(Conformance, EitherSideOfATile) {
  Tuning tuning = GetParam().tuning;
  tuning.fans_per_tile = 256;
  tuning.longest_fan = 1;
  tuning.tile_multiple = 1;
  for (const int count : {255, 256, 257}) {
    const int tiles = expect_oracle(shuffled_mesh(count), tuning).tiles;
    EXPECT_EQ(tiles, GetParam().options.layout == Layout::flat ? 0 : (count + 255) / 256);
  }
}

TEST_P(Conformance, LargeMesh) {
  const bool resident = expect_oracle(shuffled_mesh(15'625), GetParam().tuning).resident;
  EXPECT_EQ(resident, GetParam().label.ends_with("resident"));
}

// What a mesh of millions gets: METIS parts, full tiles and fans of every length.
TEST_P(Conformance, LongFansInSeveralParts) {
  Tuning tuning = GetParam().tuning;
  tuning.tets_per_part = 6000;
  tuning.longest_fan = detail::max_fan_length;
  tuning.tile_multiple = 8;
  expect_oracle(shuffled_mesh(15'625), tuning);
}

TEST_P(Conformance, PlainLoadsPastTheTextureLimit) {
  Tuning tuning = GetParam().tuning;
  tuning.texture_width_limit = 100;
  expect_oracle(shuffled_mesh(700), tuning);
}

TEST_P(Conformance, ValenceOfSeveralHundred) {
  const TetMesh star = star_mesh(5);
  ASSERT_EQ(star.tets.size(), 300);
  Tuning tuning = GetParam().tuning;
  expect_oracle(star, tuning);
  tuning.fans_per_tile = 8;  // the centre is then on the border of dozens of tiles
  tuning.longest_fan = 2;
  expect_oracle(star, tuning);
}

// A run this long has stretches of 32 steps and more, which a GPU replays from a graph.
TEST_P(Conformance, BatchesOfSteps) { expect_oracle(shuffled_mesh(160), GetParam().tuning, 260, 0.02); }

TEST_P(Conformance, CountsInvertedElements) {
  const TetMesh mesh = shuffled_mesh(700);
  tetfem::Setup setup = dynamic_setup(2, GetParam().element);
  setup.analysis.time_step = 1e-8;
  Simulation simulation = Access::simulation(Model::build(mesh, setup), GetParam().options, GetParam().tuning);
  simulation.set_state(field_of(mesh, [](const Vector& x) { return Vector{-1.5 * x[0], 0, 0}; }));
  const StepReport report = simulation.run();
  EXPECT_EQ(report.inverted_elements, 700);
  EXPECT_EQ(report.inversions, 1400);
}

class Reproducible : public Conformance {};

TEST_P(Reproducible, SameBitsForEveryRunAndThreadCount) {
  const TetMesh mesh = shuffled_mesh(8000);
  const Model model = Model::build(mesh, loaded_setup(mesh, 6));
  const auto run = [&](int threads) {
    Options options = GetParam().options;
    options.threads = threads;
    Simulation simulation = Access::simulation(model, options, GetParam().tuning);
    simulation.set_state(wavy_field(mesh, 0.1));
    simulation.run();
    return std::tuple{displacements_of(simulation, mesh), reactions_of(simulation),
                      simulation.measure().energies.strain};
  };
  const auto first = run(1);
  EXPECT_TRUE(run(2) == first);
  EXPECT_TRUE(run(5) == first);
}

std::vector<Variant> reproducible_variants() {
  std::vector<Variant> variants = all_variants();
  std::erase_if(variants, [](const Variant& variant) { return variant.options.assembly == Assembly::atomic; });
  return variants;
}

INSTANTIATE_TEST_SUITE_P(Every, Conformance, ::testing::ValuesIn(all_variants()), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Every, Reproducible, ::testing::ValuesIn(reproducible_variants()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace tetfem::testing
