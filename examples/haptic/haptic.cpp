// Three threads: the loop simulates, a haptic thread trades poses for forces at 1 kHz, and a render thread draws at
// 60 Hz. A scripted hand stands for the device, and a line of text for the picture.

#include <tetfem/realtime.hpp>
#include <tetfem/skin.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;

constexpr int cells = 6;         // along each edge
constexpr double side = 0.06;    // m
constexpr double radius = 0.02;  // m

// A cube. Each cell has six tetrahedra, one for each order of the axes from its lowest corner to its highest.
tetfem::TetMesh make_block() {
  constexpr int row = cells + 1;
  tetfem::TetMesh mesh;
  for (int node = 0; node < row * row * row; ++node) {
    const int x = node % row, y = node / row % row, z = node / (row * row);
    mesh.nodes.push_back({x * side / cells, y * side / cells, z * side / cells});
    if (x == cells || y == cells || z == cells) continue;
    std::array strides{1, row, row * row};
    do {
      mesh.tets.push_back({node, node + strides[0], node + strides[0] + strides[1], node + 1 + row + row * row});
    } while (std::ranges::next_permutation(strides).found);
  }
  return mesh;
}

// It pushes in by 8 mm over 500 ticks of the device, and stays.
tetfem::Pose hand_at(int tick) {
  return {.position = {side / 2, side / 2, side + radius - 0.008 * std::min(tick / 500.0, 1.0)}};
}

tetfem::Model make_model() {
  tetfem::Support table{.name = "table", .nodes = {}};
  for (int node = 0; node < (cells + 1) * (cells + 1); ++node) table.nodes.push_back(node);
  return tetfem::Model::build(make_block(), {.supports = {table},
                                             .analysis = {.type = tetfem::AnalysisType::dynamics, .damping = 60},
                                             .tools = {{.radius = radius, .friction = 0.3, .path = {hand_at(0)}}}});
}

// Until the loop faults, or has simulated half a second of the hand at rest.
void serve_device(tetfem::RealTimeLoop& loop) {
  const auto start = std::chrono::steady_clock::now();
  double rest_from = INFINITY;  // simulated s
  for (int tick = 1;; ++tick) {
    std::this_thread::sleep_until(start + tick * 1ms);
    loop.post_pose(0, hand_at(tick));
    // A device gets the sample's wrench while it is fresh. It should fade out a stale one, which would kick the hand.
    const tetfem::ForceSample sample = loop.latest_force(0);
    if (sample.pose >= 500) rest_from = std::min(rest_from, sample.time);
    if (sample.time > rest_from + 0.5 || sample.freshness == tetfem::Freshness::faulted) return;
  }
}

void render(const std::stop_token& stop, tetfem::RealTimeLoop& loop, const tetfem::Skin& skin) {
  const std::vector<tetfem::Vector>& rest = skin.rest().vertices;
  std::vector<tetfem::FloatVector> positions(rest.size()), normals(rest.size());
  for (int picture = 0; !stop.stop_requested(); ++picture, std::this_thread::sleep_for(16ms)) {
    const tetfem::Snapshot& snapshot = loop.latest_snapshot();
    skin.deform(snapshot.displacements, positions, normals);
    double dent = 0;
    for (std::size_t i = 0; i < rest.size(); ++i) dent = std::max(dent, rest[i][2] - positions[i][2]);
    if (picture % 10 == 0) std::printf("%.2f s: a dent of %.1f mm\n", snapshot.time, 1000 * dent);
  }
}

}  // namespace

int main() try {
  const tetfem::Model model = make_model();
  const tetfem::Skin skin(model);
  tetfem::Simulation simulation(model, {.threads = 1});  // enough for so small a mesh
  tetfem::RealTimeLoop loop(simulation, {.period = 0.001});
  {
    const std::jthread renderer([&](const std::stop_token& stop) { render(stop, loop, skin); });
    const std::jthread haptics([&] { serve_device(loop); });
  }  // waits for the haptic thread, then stops the renderer
  loop.stop();
  if (!loop.fault().empty()) {
    std::fprintf(stderr, "%s\n", loop.fault().c_str());
    return 1;
  }

  const tetfem::LoopStatistics statistics = loop.statistics();
  std::printf("%ld frames, %ld late; latency %.0f us in the median, and %.0f us at the 99th percentile\n",
              statistics.frames, statistics.missed_deadlines, 1e6 * statistics.median, 1e6 * statistics.p99);
  const double on_hand = loop.latest_force(0).wrench.force[2];
  const double from_table = simulation.measure().reactions[0].force[2];
  std::printf("The hand feels %.4f N, and the table carries %.4f N\n", on_hand, from_table);
  return std::abs(on_hand - from_table) < 0.01 * on_hand ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
