#include <gmock/gmock.h>

#include <cstdlib>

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
    detail::LaunchContext context{};
    context.stream = stream.get();
    launch_node_task(nowhere, {detail::NodeJob::read_stability}, {}, context);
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

// The driver is told to pass over the machine code and to compile none. It reads that only once, hence the child.
void solve_with_no_code_for_the_gpu() {
  const Model model = Model::build(box_of(1, 1, 1), {});
  Simulation automatic(model);
  const std::string refusal = message_of<SystemError>([&] { return Simulation(model, {.device = Device::cuda}); });
  std::cerr << automatic.fallback_reason();
  const bool solved = automatic.options().device == Device::cpu && automatic.run().status == Status::converged;
  std::_Exit(solved && refusal == automatic.fallback_reason() ? 0 : 1);
}

TEST(GpuFailureDeathTest, AutomaticTakesTheCpuIfNoKernelRuns) {
  SKIP_WITHOUT_GPU();
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto switches = {"CUDA_FORCE_PTX_JIT", "CUDA_DISABLE_PTX_JIT", "CUDA_CACHE_DISABLE"};
  for (const char* name : switches) setenv(name, "1", 1);
  EXPECT_EXIT(solve_with_no_code_for_the_gpu(), ::testing::ExitedWithCode(0), "CUDA device 0 .* cannot run a kernel");
  for (const char* name : switches) unsetenv(name);
}

}  // namespace
}  // namespace tetfem::testing
