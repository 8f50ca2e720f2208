// Simulations side by side, in threads and in processes.

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <future>
#include <thread>

#include "solver/common/names.hpp"
#include "tests/support/poking.hpp"

namespace tetfem::testing {
namespace {

// One of eight simulations that differ in size, kernels and precision. Odd ones have no tool, and so stay resident on a
// GPU.
class Job {
 public:
  Job(int number, Device device)
      : number_(number),
        mesh_(device == Device::cuda ? box_of(12 + 4 * number, 24, 16) : box_of(4 + number / 2, 4, 2)),
        simulation_(Model::build(mesh_, setup()), {.device = device,
                                                   .assembly = number == 2 ? Assembly::colored : Assembly::gather,
                                                   .layout = number == 4 ? Layout::flat : Layout::tiled,
                                                   .precision = number >= 6 ? Precision::float64 : Precision::float32}),
        frames_(device == Device::cuda ? 300 : 12) {}

  void play_frame() {
    const double time = simulation_.time();
    if (number_ % 2 == 0) simulation_.move_tool(0, {{2 * cell, 2 * cell, mesh_.nodes.back()[2] + cell - 0.015 * time}});
    simulation_.move_support(0, {0.001 * std::sin(100 * time), 0, 0});
    EXPECT_EQ(simulation_.advance(0.001).status, Status::completed);
    for (const Wrench& wrench : simulation_.tool_wrenches()) bits_.push_back(wrench.force);
    --frames_;
  }

  [[nodiscard]] int frames_left() const { return frames_; }

  Field finish() && {
    while (frames_ > 0) play_frame();
    for (const Vector& u : displacements_of(simulation_, mesh_)) bits_.push_back(u);
    EXPECT_GT(largest(bits_), 1e-5);
    return std::move(bits_);
  }

 private:
  [[nodiscard]] Setup setup() const {
    Setup made = poked_setup(mesh_);
    made.tools[0].path[0].position[2] = mesh_.nodes.back()[2] + cell;
    if (number_ % 2 == 1) made.tools.clear();
    if (number_ % 3 == 0) made.materials[0].prony = {{0.3, 0.01}};
    return made;
  }

  int number_;
  TetMesh mesh_;
  Simulation simulation_;
  int frames_;
  Field bits_;
};

class ManyAtOnce : public OnEachDevice {};

// All that can go wrong with one simulation.
void fail_in_every_way(Device device) {
  const TetMesh mesh = box_of(4, 4, 2);
  EXPECT_THROW(static_cast<void>(Model::build({mesh.nodes, {{0, 1, 2, -1}}}, {})), InputError);
  const Model model = Model::build(mesh, poked_setup(mesh));
  EXPECT_THROW(Simulation(model, {.device = Device::cuda, .gpu = 99}), SystemError);
  Simulation simulation(model, {.device = device});
  EXPECT_THROW(simulation.move_tool(0, ball_at(NAN)), InputError);
  simulation.set_gravity({1e30, 0, 0});
  EXPECT_EQ(simulation.advance(0.001).status, Status::diverged);
}

TEST_P(ManyAtOnce, EightStaggeredThreadsGiveTheBitsOfEachAlone) {
  std::vector<std::future<Field>> together;
  for (int number = 0; number < 8; ++number) {
    together.push_back(
        std::async(std::launch::async, [number, device = GetParam()] { return Job(number, device).finish(); }));
    fail_in_every_way(GetParam());  // which staggers them, too
  }
  for (const auto& job : together) job.wait();
  for (int number = 0; number < 8; ++number)
    EXPECT_TRUE(together[number].get() == Job(number, GetParam()).finish()) << number;
}

TEST_P(ManyAtOnce, ASimulationCanMoveBetweenThreads) {
  for (const int number : {0, 1}) {
    auto job = std::async(std::launch::async, [&] { return Job(number, GetParam()); }).get();
    while (job.frames_left() > 0) std::jthread([&] { job.play_frame(); }).join();
    const Field moved = std::async(std::launch::async, [&] { return Job(std::move(job)).finish(); }).get();
    EXPECT_TRUE(moved == Job(number, GetParam()).finish());
  }
}

std::string digest_of(const Field& bits) {
  const std::string_view bytes(reinterpret_cast<const char*>(bits.data()), bits.size() * sizeof(Vector));
  return "digest " + std::to_string(std::hash<std::string_view>{}(bytes)) + "\n";
}

// It runs itself again, with a job's number in the environment. A process that has used CUDA cannot just fork.
TEST_P(ManyAtOnce, FourProcessesGiveTheBitsOfEachAlone) {
  if (const char* number = std::getenv("TETFEM_TEST_JOB")) {
    // Over and over, so that the four overlap whenever they start.
    const std::string digest = digest_of(Job(std::stoi(number), GetParam()).finish());
    for (int again = 0; again < (GetParam() == Device::cuda ? 5 : 0); ++again) {
      ASSERT_EQ(digest_of(Job(std::stoi(number), GetParam()).finish()), digest);
    }
    std::cout << digest;
    return;
  }
  std::vector<FILE*> children;
  for (int number = 0; number < 4; ++number) {
    const std::string command =
        "env -u GTEST_TOTAL_SHARDS -u GTEST_SHARD_INDEX TETFEM_TEST_JOB=" + std::to_string(number) + " /proc/" +
        std::to_string(getpid()) + "/exe --gtest_filter='*FourProcesses*/" + detail::name_of(GetParam()) + "'";
    children.push_back(popen(command.c_str(), "r"));
    ASSERT_NE(children.back(), nullptr);
  }
  std::vector<std::string> outputs;
  for (FILE* child : children) {
    std::string& output = outputs.emplace_back(1 << 16, ' ');
    output.resize(std::fread(output.data(), 1, output.size(), child));
    EXPECT_EQ(pclose(child), 0) << output;
  }
  for (int number = 0; number < 4; ++number) {
    EXPECT_NE(outputs[number].find(digest_of(Job(number, GetParam()).finish())), std::string::npos) << outputs[number];
  }
}

RUN_ON_EACH_DEVICE(ManyAtOnce);

}  // namespace
}  // namespace tetfem::testing
