// What an application shares with a simulation on the device: arrays, and its stream.

#include <cstring>

#include "tests/support/poking.hpp"

#if TETFEM_WITH_CUDA
#include <atomic>
#include <thread>

#include "gpu/runtime.hpp"
#endif

namespace tetfem::testing {
namespace {

template <class Real>
Field contents_as(const DeviceArray& array) {
  std::vector<std::array<Real, 3>> rows(array.nodes);
  if (array.device == Device::cpu) std::memcpy(rows.data(), array.data, rows.size() * sizeof rows[0]);
#if TETFEM_WITH_CUDA
  if (array.device == Device::cuda) {
    EXPECT_EQ(cudaMemcpy(rows.data(), array.data, rows.size() * sizeof rows[0], cudaMemcpyDeviceToHost), cudaSuccess);
  }
#endif
  Field field;
  for (const auto& [x, y, z] : rows) field.push_back({x, y, z});
  return field;
}

Field contents_of(const DeviceArray& array) {
  return array.precision == Precision::float32 ? contents_as<float>(array) : contents_as<double>(array);
}

class DeviceArrays : public OnEachDevice {};

TEST_P(DeviceArrays, HoldTheFieldsInTheCallersOrder) {
  const TetMesh mesh = shuffled_mesh(300);
  tetfem::Setup setup = poked_setup(mesh);
  setup.tools.clear();
  for (const Options& options : {in_float(), in_double()}) {
    Simulation simulation(Model::build(mesh, setup), options);
    simulation.set_state(wavy_field(mesh, 0.05));
    const DeviceArray displacements = simulation.device_array(NodalField::displacement);
    EXPECT_EQ(displacements.device, GetParam());
    for (int frame = 1; frame <= 2; ++frame) {
      simulation.move_support(0, {1e-4 * frame, 0, 0});
      simulation.advance(0.005);
      EXPECT_EQ(simulation.device_array(NodalField::displacement).data, displacements.data);
      const DeviceArray velocities = simulation.device_array(NodalField::velocity);
      const DeviceArray forces = simulation.device_array(NodalField::internal_force);
      EXPECT_EQ(contents_of(displacements), displacements_of(simulation, mesh));
      EXPECT_LT(relative_error(contents_of(velocities), velocities_of(simulation, mesh)), 1e-5);
      EXPECT_EQ(contents_of(forces), forces_of(simulation, mesh));
    }
  }
}

RUN_ON_EACH_DEVICE(DeviceArrays);

#if TETFEM_WITH_CUDA
Field after_long_frames(Simulation& simulation, const TetMesh& mesh) {
  simulation.move_tool(0, ball_at(0.003));
  simulation.advance(0.1);  // enough steps for whole graphs
  return displacements_of(simulation, mesh);
}

TEST(OwnStream, OrdersTheSimulationAfterTheApplicationsWork) {
  SKIP_WITHOUT_GPU();
  const TetMesh mesh = box_of(4, 4, 2);
  const Model model = Model::build(mesh, poked_setup(mesh));
  Simulation alone(model, {.device = Device::cuda});
  const Field wanted = after_long_frames(alone, mesh);

  const detail::Stream own = detail::make_stream();
  for (cudaStream_t stream : {own.get(), cudaStreamLegacy}) {
    Simulation simulation(model, {.device = Device::cuda, .stream = stream});
    std::atomic<bool> done = false;
    const auto slow_work = [](void* flag) {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      *static_cast<std::atomic<bool>*>(flag) = true;
    };
    ASSERT_EQ(cudaLaunchHostFunc(stream, slow_work, &done), cudaSuccess);
    EXPECT_EQ(after_long_frames(simulation, mesh), wanted);
    EXPECT_TRUE(done);
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  }
  EXPECT_THROW(Simulation(model, {.device = Device::cuda, .stream = cudaStreamPerThread}), InputError);
}
#endif

}  // namespace
}  // namespace tetfem::testing
