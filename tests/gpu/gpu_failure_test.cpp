#include <gmock/gmock.h>

#include "gpu/runtime.hpp"
#include "kernels/cuda/node_kernels.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using ::testing::HasSubstr;

TEST(GpuFailure, TooLittleMemorySaysHowMuchWasNeeded) {
  SKIP_WITHOUT_GPU();
  const auto terabytes = [] { return detail::allocate_on_device((std::size_t{8} << 40) - 1, "this test"); };
  EXPECT_THAT(message_of<SystemError>(terabytes), HasSubstr("this test needs 8388608 MiB"));
  EXPECT_EQ(Simulation(Model::build(box_of(1, 1, 1), {}), {.device = Device::cuda}).run().status, Status::converged);
}

// A faulted kernel spoils CUDA for the whole process, so this runs in a child.
void wait_for_a_faulted_kernel() {
  const detail::Stream stream = detail::make_stream();
  const detail::Event event = detail::make_event();
  detail::NodeFields<float> nowhere{};
  nowhere.count = 1;
  const std::string message = message_of<SystemError>([&] {
    launch_node_task(nowhere, {detail::NodeJob::read_stability}, nullptr, nullptr, stream.get());
    detail::check(cudaEventRecord(event.get(), stream.get()), "running the test's kernel");
    detail::wait_for(event.get(), "running the test's kernel");
  });
  std::cerr << message;
  std::_Exit(0);
}

TEST(GpuFailureDeathTest, AFaultedKernelEndsTheWaitWithAnError) {
  SKIP_WITHOUT_GPU();
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(wait_for_a_faulted_kernel(), ::testing::ExitedWithCode(0), "while running the test's kernel: .*illegal");
}

}  // namespace
}  // namespace tetfem::testing
