#include "io/checkpoint.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "io/fingerprint.hpp"
#include "io/recorded_run.hpp"
#include "solver/api/access.hpp"
#include "solver/contact/tables.hpp"
#include "tests/support/checkpoint_bytes.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/scratch_folder.hpp"

namespace tetfem::testing {
namespace {

using ::testing::HasSubstr;

class Checkpoints : public InScratchFolder {
 protected:
  static Scene fixture(const std::string& name) {
    return read_scene(std::filesystem::path(TETFEM_SOURCE_DIR) / "tests/compatibility" / (name + ".toml"));
  }

  static State state_at(const Model& of, double fraction) {
    Simulation simulation(of, {.device = Device::cpu});
    simulation.run_to(fraction);
    return simulation.save_state();
  }

  std::string saved_bytes() const {
    write_checkpoint(path, state_at(model, 0.1));
    return text_in(path);
  }

  std::string refusal_of(const std::string& bytes) const {
    return message_of([&] { return read_checkpoint(save("state", bytes), model); });
  }

  Scene scene = fixture("dynamic");
  Model model = build_model(scene);
  std::filesystem::path path = folder / "state";
};

TEST_F(Checkpoints, CarryAStateToAnotherModelOfTheSameProblem) {
  Simulation first(model, {.device = Device::cpu});
  first.run_to(0.3);
  write_checkpoint(path, first.save_state());
  const Model again = build_model(scene);
  Simulation second(again, {.device = Device::cpu});
  second.restore_state(read_checkpoint(path, again));
  EXPECT_EQ(second.run().steps, first.run().steps);
  EXPECT_EQ(displacements_of(second, scene.mesh_file.mesh), displacements_of(first, scene.mesh_file.mesh));
}

TEST_F(Checkpoints, AreRefusedWithAnyByteFlippedOrCutAnywhere) {
  const Model small = Model::build(box_of(1, 1, 1), dynamic_setup(10));
  write_checkpoint(path, state_at(small, 0.5));
  const std::string whole = text_in(path);
  const auto refusal = [&](const std::string& bytes) {
    std::istringstream in(bytes);
    return message_of([&] { return detail::parse_checkpoint(in, small); });
  };
  ASSERT_EQ(refusal(whole), "no error");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    ASSERT_THAT(refusal(flipped), HasSubstr(at < 8 ? "not a tetfem" : at / 8 == 2 ? "should have" : "damaged")) << at;
    ASSERT_THAT(refusal(whole.substr(0, at)), HasSubstr(at == 0 ? "empty" : "cut short")) << at;
  }
}

TEST_F(Checkpoints, AreRefusedByNameAndCause) {
  const std::string whole = saved_bytes();
  const auto with = [&](std::size_t at, const std::string& bytes) {
    return resealed(std::string(whole).replace(at, bytes.size(), bytes));
  };
  EXPECT_EQ(refusal_of("some text"), path.string() + ": this is not a tetfem checkpoint");
  EXPECT_THAT(refusal_of(whole + '\n'), HasSubstr("damaged"));
  EXPECT_THAT(refusal_of(with(8, "\x02")), HasSubstr("format 2, from a newer tetfem"));
  EXPECT_THAT(refusal_of(with(24, std::string(8, '\xff'))), HasSubstr("too long"));
  EXPECT_THAT(refusal_of(with(whole.find("displacement") + 12 + 7, "\x20")), HasSubstr("too long"));
  EXPECT_THAT(refusal_of(with(whole.rfind("time"), "step")), HasSubstr("same name"));
  EXPECT_THAT(refusal_of(with(whole.find("displacement") + 20, std::string(8, '\xff'))), HasSubstr("not finite"));
  EXPECT_THAT(message_of([&] { return read_checkpoint(folder, model); }), HasSubstr("not a regular file"));
}

TEST_F(Checkpoints, MayHoldRecordsOfLaterVersionsButNoUnknownPartOfAProblem) {
  const State state = state_at(model, 0);
  detail::write_checkpoint_with(path, state, {{"later", {1, 2, 3}}});
  EXPECT_EQ(refusal_of(text_in(path)), "no error");
  detail::write_checkpoint_with(path, state, {{"problem.later", {1, 2}}});
  EXPECT_THAT(refusal_of(text_in(path)), HasSubstr("differs in its later;"));
}

TEST_F(Checkpoints, SayWhichPartOfTheProblemDiffers) {
  write_checkpoint(path, state_at(model, 0));
  const auto expect = [&](const std::string& part, const std::function<void(tetfem::Setup&, TetMesh&)>& change) {
    Scene other = scene;
    change(other.setup, other.mesh_file.mesh);
    EXPECT_THAT(message_of([&] { return read_checkpoint(path, build_model(other)); }),
                HasSubstr(part.empty() ? "no error" : "differs in its " + part + ";"));
  };
  using Of = tetfem::Setup&;
  expect("mesh", [](Of, TetMesh& mesh) { mesh.nodes[22][0] += 1e-12; });
  expect("mesh", [](Of, TetMesh& mesh) { std::swap(mesh.tets[0], mesh.tets[1]); });
  expect("materials", [](Of setup, TetMesh&) { setup.materials[0].prony[1].time *= 2; });
  expect("materials", [](Of setup, TetMesh&) { setup.materials[0].young_per_tet[3] += 1; });
  expect("materials", [](Of setup, TetMesh&) { setup.materials[1].fibres[1][0][0] = 1; });
  expect("supports", [](Of setup, TetMesh&) { setup.supports[1].displacement[2] = 0; });
  expect("supports", [](Of setup, TetMesh&) { setup.supports[1].curve.end = 0.05; });
  expect("loads", [](Of setup, TetMesh&) { setup.pressures.clear(); });
  expect("loads", [](Of setup, TetMesh&) { setup.initial_velocities.clear(); });
  expect("analysis and supports", [](Of setup, TetMesh&) {
    setup.element = Element::t4;
    setup.supports.clear();
  });
  expect("", [](Of setup, TetMesh& mesh) {
    setup.supports[0].name = "renamed";
    std::ranges::reverse(setup.supports[0].nodes);
    setup.probes.clear();
    setup.analysis.tolerance = 1e-3;
    setup.analysis.max_iterations = 7;
    setup.gravity[0] = -0.0;
    std::swap(mesh.tets[0][0], mesh.tets[0][1]);
  });
}

std::uint64_t hash_of_records(const std::vector<std::pair<std::string, std::vector<double>>>& records) {
  std::string bytes;
  const auto append = [&](auto word) { bytes.append(reinterpret_cast<const char*>(&word), 8); };
  for (const auto& [name, values] : records) {
    append(std::uint64_t{name.size()});
    bytes += name;
    append(std::uint64_t{values.size()});
    for (const double value : values) append(value);
  }
  return XXH3_64bits(bytes.data(), bytes.size());
}

TEST_F(Checkpoints, HaveFingerprintsOfTheDocumentedForm) {
  EXPECT_EQ(detail::fingerprints_of(build_model(fixture("static"))).at("analysis"),
            hash_of_records({{"element.t4", {1}}, {"type.static", {1}}, {"duration", {0}}}));
}

TEST_F(Checkpoints, KnowAToolBySurfaceHoweverItIsListed) {
  const std::uint64_t documented = hash_of_records({{"tool.0.shape.mesh", {1}},
                                                    {"tool.0.radius", {0}},
                                                    {"tool.0.length", {0}},
                                                    {"tool.0.size", {0, 0, 0}},
                                                    {"tool.0.facets", {0, 0, 0, 0, 0, 1, 0, 1, 0,  //
                                                                       0, 0, 0, 0, 0, 1, 1, 0, 0,  //
                                                                       0, 0, 0, 0, 1, 0, 1, 0, 0,  //
                                                                       0, 0, 1, 0, 1, 0, 1, 0, 0}},
                                                    {"tool.0.resolution", {16}},
                                                    {"tool.0.friction", {0.5}},
                                                    {"tool.0.stiffness", {1}},
                                                    {"tool.0.positions", {0, 0, 2}},
                                                    {"tool.0.orientations", {1, 0, 0, 0}},
                                                    {"tool.0.curve.shape.automatic", {1}},
                                                    {"tool.0.curve.start", {0}},
                                                    {"tool.0.curve.frequency", {0}}});
  Tool tool{.shape = ToolShape::mesh,
            .surface = {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}}},
            .resolution = 16,
            .friction = 0.5,
            .path = {{.position = {0, 0, 2}}}};
  const auto fingerprint = [&] {
    return detail::fingerprints_of(Model::build(box_of(1, 1, 1), {.tools = {tool}})).at("tools");
  };
  EXPECT_EQ(fingerprint(), documented);
  std::ranges::reverse(tool.surface.triangles);
  std::swap(tool.surface.vertices[0], tool.surface.vertices[1]);  // which also winds it the other way
  EXPECT_EQ(fingerprint(), documented);
}

TEST_F(Checkpoints, ListContactsInTheDocumentedOrder) {
  const TetMesh mesh{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 1}}, {{0, 1, 2, 3}, {2, 1, 3, 4}}};
  const Model touched = Model::build(mesh, {.tools = {{.shape = ToolShape::plane}}});
  std::vector<std::int32_t> corners;
  for (const auto& face : detail::Access::data(touched).table(detail::contact_face_table)) {
    corners.insert(corners.end(), std::begin(face.nodes), std::end(face.nodes));
  }
  EXPECT_THAT(corners, ::testing::ElementsAre(0, 3, 2, 0, 1, 3, 0, 2, 1, 1, 4, 3, 2, 3, 4, 1, 2, 4));
}

TEST_F(Checkpoints, WithSenselessValuesAreRefusedOrRunToAnEnd) {
  for (const bool dynamic : {true, false}) {
    const TetMesh mesh = box_of(1, 1, 1);
    tetfem::Setup setup{.supports = rollers(mesh), .gravity = {0, 0, -1}, .analysis = {.max_iterations = 64}};
    if (dynamic) setup.analysis = {.type = AnalysisType::dynamics, .duration = 0.002};
    const Model small = Model::build(mesh, setup);
    const detail::Records sound = detail::Access::data(state_at(small, 0.5)).records;
    int refused = 0;
    for (const auto& [name, values] : sound) {
      for (const double senseless : {-1.0, 1e-300, 8e15, 1e300}) {
        detail::Records records = sound;
        std::ranges::fill(records[name], senseless);
        Simulation simulation(small, {.device = Device::cpu});
        if (message_of([&] { simulation.restore_state(detail::Access::state({small, records})); }) != "no error") {
          ++refused;
          continue;
        }
        simulation.run();
        EXPECT_LT(simulation.progress().steps, 20'000) << name << " = " << senseless;
        EXPECT_GE(simulation.progress().fraction, 0) << name << " = " << senseless;
      }
    }
    EXPECT_GT(refused, 10);
  }
}

TEST_F(Checkpoints, OfAnUnrecordedRunCanBeRecordedFromThereOn) {
  write_checkpoint(path, state_at(model, 0.3));
  const std::filesystem::path history = save("history.csv", "of another run\n");
  Simulation simulation(model, {.device = Device::cpu});
  detail::RecordedRun(scene, model, simulation, {.history = history}, {.resume = path}).run();
  const auto rows = rows_in(history);
  ASSERT_EQ(rows.size(), 6);
  EXPECT_DOUBLE_EQ(rows[0][0], 0.1 * 3 / 8);
  EXPECT_EQ(text_in(folder / "history.csv.old1/history.csv"), "of another run\n");
}

TEST_F(Checkpoints, OfARecordedRunKeepItsSamplesWhenItIsNoLongerRecorded) {
  const auto finish = [&](const detail::Outputs& outputs, const detail::Checkpointing& checkpointing, bool stop) {
    Simulation simulation(model, {.device = Device::cpu});
    detail::RecordedRun run(scene, model, simulation, outputs, checkpointing);
    if (stop) run.stop();
    EXPECT_EQ(run.run().status, stop ? Status::interrupted : Status::completed);
    return displacements_of(simulation, scene.mesh_file.mesh);
  };
  const detail::Outputs recorded{.history = folder / "history.csv"};
  finish(recorded, {.path = path}, true);
  EXPECT_EQ(finish({}, {.resume = path}, false), finish(recorded, {}, false));
}

}  // namespace
}  // namespace tetfem::testing
