// One suite for every path through the kernels, against the Eigen oracle.

#include <cmath>
#include <limits>
#include <map>

#include "kernels/cpu/cpu_executor.hpp"
#include "solver/api/access.hpp"
#include "solver/common/names.hpp"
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
    for (const Element element : {Element::t4, Element::anp, Element::t10}) {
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

  static bool is_quadratic() { return GetParam().element == Element::t10; }
  static TetMesh for_element(TetMesh mesh) { return is_quadratic() ? with_edge_nodes(std::move(mesh), 0.01) : mesh; }
  static TetMesh mesh_of(int tets) { return for_element(shuffled_mesh(tets)); }
  // A quadratic element has eight times the nodes.
  static TetMesh large_mesh(int tets) { return mesh_of(is_quadratic() ? tets / 8 : tets); }

  // Gravity, damping, a held side and a side that is driven along one axis.
  static tetfem::Setup loaded_setup(const TetMesh& mesh, std::int64_t steps) {
    tetfem::Setup setup = dynamic_setup(steps, GetParam().element);
    setup.gravity = {1, -2, -9.81};
    setup.analysis.damping = 40;
    setup.analysis.time_step = is_quadratic() ? 3e-5 : 1e-4;
    setup.supports = stretch_test_supports(mesh);
    for (Support& support : setup.supports) {
      const std::vector<bool> held = detail::mask_of(support.nodes, mesh.nodes.size());
      for (std::size_t tet = 0; tet < mesh.edge_nodes.size(); ++tet) {
        for (int edge = 0; edge < 6; ++edge) {
          const auto [a, b] = detail::ends_of(mesh.tets[tet], edge);
          if (held[a] && held[b]) support.nodes.push_back(mesh.edge_nodes[tet][edge]);
        }
      }
      detail::make_rising(support.nodes);
    }
    setup.supports.back().displacement = {std::nullopt, 2e-5, std::nullopt};
    return setup;
  }

  // Layers of four models, three of which meet, with moduli and fibres per element, and a quick and a slow Prony term.
  static tetfem::Setup layered_setup(const TetMesh& mesh, std::int64_t steps, bool with_green_strain = true) {
    tetfem::Setup setup = loaded_setup(mesh, steps);
    setup.materials = {
        {.parameters = {{"poisson", {0.4}}}, .prony = {{0.3, 3e-4}, {0.4, 0.5}}},
        {"mooney-rivlin", {{"c10", {300}}, {"c01", {200}}, {"bulk", {9000}}}, 1100},
        {"holzapfel-gasser-ogden", {{"c10", {400}}, {"k1", {500}}, {"k2", {0.5}}, {"bulk", {8000}}}, 1200},
        {with_green_strain ? "st-venant-kirchhoff" : "neo-hookean", {{"young", {2000}}, {"poisson", {0.3}}}}};
    setup.materials[2].prony = {{0.5, 1e-3}};
    setup.materials[2].fibres = {{{1, 2, 0}}, {}};
    for (int tet = 0; tet < std::ssize(mesh.tets); ++tet) {
      const auto cell_along = [&](int axis) {
        double sum = 0;
        for (const int node : mesh.tets[tet]) sum += mesh.nodes[node][axis];
        return static_cast<int>(sum / 4 / cell);
      };
      const int layer = cell_along(1) == 0 ? cell_along(0) % 2 : cell_along(1) == 1 ? 2 : 3;
      if (layer > 0) setup.materials[layer].tets.push_back(tet);
      setup.materials[0].young_per_tet.push_back(2000 + tet % 7 * 100);
      setup.materials[2].fibres[1].push_back({std::cos(tet), 0.5, std::sin(tet)});
    }
    return setup;
  }

  // A support that turns, and loads that overlap it and each other.
  static void add_loads(const TetMesh& mesh, tetfem::Setup& setup, bool with_pressure) {
    const Curve sine{.shape = CurveShape::sine, .frequency = 300};
    setup.supports.back().rotation = {{1, 2, 3}, {0.01, 0.02, 0}, 0.4};
    setup.supports.back().displacement[2] = 0;
    setup.gravity_curve = sine;
    setup.forces = {{nodes_where(mesh, [](const Vector& x) { return x[1] < 1.5 * cell; }), {0.3, -0.2, 0.1}, sine}};
    setup.tractions = {{nodes_where(mesh, [](const Vector& x) { return x[2] < 1.5 * cell; }), {100, 0, -200}}};
    if (with_pressure) setup.pressures = {{setup.forces[0].nodes, 300}, {setup.tractions[0].nodes, -200, sine}};
    setup.analysis.energy_balance = true;
  }

  // Forces, energy and a few steps from a deformed state.
  static detail::LayoutFacts expect_oracle(const TetMesh& mesh, const Tuning& tuning, std::int64_t steps = 3,
                                           double strain = 0.15) {
    return expect_oracle(mesh, loaded_setup(mesh, steps), tuning, strain);
  }

  static detail::LayoutFacts expect_oracle(const TetMesh& mesh, const tetfem::Setup& setup, const Tuning& tuning,
                                           double strain) {
    SCOPED_TRACE(std::to_string(mesh.tets.size()) + " elements");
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

TEST_P(Conformance, OneElement) { expect_oracle(mesh_of(1), GetParam().tuning); }

// A block of the GPU's element kernel has 128 threads, a multiple of every SIMD width.
TEST_P(Conformance, EitherSideOfABlock) {
  for (const int count : {127, 128, 129}) expect_oracle(mesh_of(count), GetParam().tuning);
}

// With fans of one element, 256 elements fill a tile, and a block of the GPU's tile kernel.
TEST_P(Conformance, EitherSideOfATile) {
  Tuning tuning = GetParam().tuning;
  tuning.fans_per_tile = 256;
  tuning.longest_fan = 1;
  tuning.tile_multiple = 1;
  for (const int count : {255, 256, 257}) {
    const int tiles = expect_oracle(mesh_of(count), tuning).tiles;
    EXPECT_EQ(tiles, GetParam().options.layout == Layout::flat ? 0 : (count + 255) / 256);
  }
}

TEST_P(Conformance, LargeMesh) {
  const bool resident = expect_oracle(large_mesh(15'625), GetParam().tuning).resident;
  EXPECT_EQ(resident, GetParam().label.ends_with("resident"));
}

// What a mesh of millions gets: METIS parts, full tiles and fans of every length.
TEST_P(Conformance, LongFansInSeveralParts) {
  Tuning tuning = GetParam().tuning;
  tuning.tets_per_part = is_quadratic() ? 750 : 6000;
  tuning.longest_fan = detail::max_fan_length;
  tuning.tile_multiple = 8;
  expect_oracle(large_mesh(15'625), tuning);
}

TEST_P(Conformance, PlainLoadsPastTheTextureLimit) {
  Tuning tuning = GetParam().tuning;
  tuning.texture_width_limit = 100;
  expect_oracle(mesh_of(700), tuning);
}

TEST_P(Conformance, ValenceOfSeveralHundred) {
  const TetMesh star = for_element(star_mesh(5));
  ASSERT_EQ(star.tets.size(), 300);
  Tuning tuning = GetParam().tuning;
  expect_oracle(star, tuning);
  tuning.fans_per_tile = 8;  // the centre is then on the border of dozens of tiles
  tuning.longest_fan = 2;
  expect_oracle(star, tuning);
}

// A run this long has stretches of 32 steps and more, which a GPU replays from a graph.
TEST_P(Conformance, BatchesOfSteps) { expect_oracle(mesh_of(160), GetParam().tuning, 260, 0.02); }

TEST_P(Conformance, MixedMaterials) {
  const TetMesh mesh = mesh_of(1200);
  Tuning tuning = GetParam().tuning;
  expect_oracle(mesh, layered_setup(mesh, 5, /*with_green_strain=*/false), tuning, 0.15);
  tuning.longest_fan = detail::max_fan_length;
  tuning.tile_multiple = 3;
  expect_oracle(mesh, layered_setup(mesh, 5), tuning, 0.15);
}

TEST_P(Conformance, LoadsAndRotations) {
  const TetMesh mesh = mesh_of(800);
  for (const bool with_pressure : {false, true}) {
    tetfem::Setup setup = with_pressure ? layered_setup(mesh, 8) : loaded_setup(mesh, 8);
    add_loads(mesh, setup, with_pressure);
    const bool resident = expect_oracle(mesh, setup, GetParam().tuning, 0.1).resident;
    EXPECT_EQ(resident, (!with_pressure || GetParam().options.precision == Precision::float32) &&
                            GetParam().label.ends_with("resident"));
  }
}

// Long enough for a GPU's graphs. Work is summed once for each node, however many tiles hold it.
TEST_P(Conformance, EnergyBalances) {
  const TetMesh mesh = for_element(box_of(6, 3, 3));
  for (const bool with_pressure : {false, true}) {
    tetfem::Setup setup = layered_setup(mesh, 260);
    add_loads(mesh, setup, with_pressure);
    Simulation simulation = Access::simulation(Model::build(mesh, setup), GetParam().options, GetParam().tuning);
    simulation.run();
    const EnergyBalance balance = simulation.measure().energies.balance.value_or(EnergyBalance{});
    EXPECT_GT(balance.damping_loss, 0.05 * balance.external_work);
    EXPECT_GT(balance.viscous_work, 0.03 * balance.external_work);
    EXPECT_LT(std::abs(balance.error), 1e-3 * balance.external_work);
  }
}

TEST_P(Conformance, CountsInvertedElements) {
  const TetMesh mesh = mesh_of(700);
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
  const TetMesh mesh = large_mesh(8000);
  tetfem::Setup everything = layered_setup(mesh, 6);
  add_loads(mesh, everything, GetParam().element == Element::t4);
  const auto run = [&](const Model& model, int threads) {
    Options options = GetParam().options;
    options.threads = threads;
    Simulation simulation = Access::simulation(model, options, GetParam().tuning);
    simulation.set_state(wavy_field(mesh, 0.1));
    simulation.run();
    const Energies energies = simulation.measure().energies;
    return std::tuple{displacements_of(simulation, mesh), reactions_of(simulation), energies.strain,
                      energies.balance.value_or(EnergyBalance{}).error};
  };
  for (const Model& model : {Model::build(mesh, loaded_setup(mesh, 6)), Model::build(mesh, everything)}) {
    const auto first = run(model, 1);
    EXPECT_TRUE(run(model, 2) == first);
    EXPECT_TRUE(run(model, 5) == first);
  }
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
