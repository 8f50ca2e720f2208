#include "gpu/runtime.hpp"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

#include "gpu/gpu.hpp"
#include "gpu/trial.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// Through the runtime, since linking the driver would keep the program from starting without one.
bool thread_has_context() {
  void* entry = nullptr;
  CUcontext context = nullptr;
  constexpr int interface_version = 12000;
  if (cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &entry, interface_version, cudaEnableDefault) !=
          cudaSuccess ||
      entry == nullptr)
    return true;
  return reinterpret_cast<decltype(&cuCtxGetCurrent)>(entry)(&context) != CUDA_SUCCESS || context != nullptr;
}

std::string driver_shortfall() {
  int version = 0;
  if (cudaDriverGetVersion(&version) != cudaSuccess || version == 0) return "there is no NVIDIA driver";
  return fmt::format("the NVIDIA driver is for CUDA {}.{}, and this build needs one for CUDA {}", version / 1000,
                     version % 1000 / 10, CUDART_VERSION / 1000);
}

cudaDeviceProp properties_of(int gpu) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu), "reading the GPU's properties");
  return properties;
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // reported here, so the application must not find it again
  throw SystemError(
      fmt::format("CUDA failed while {}: {} ({})", doing, cudaGetErrorString(status), cudaGetErrorName(status)));
}

const bool built_with_cuda = true;

GpuCensus count_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return {count, count == 0 ? "the driver finds no GPU" : ""};
  cudaGetLastError();
  return {0, status == cudaErrorInsufficientDriver ? driver_shortfall() : cudaGetErrorString(status)};
}

std::string why_gpu_is_unusable(int number) {
  const GpuCensus census = count_gpus();
  if (census.count == 0) return census.why_none;
  if (number < 0 || number >= census.count) {
    throw SystemError(
        fmt::format("there is no CUDA device {}; the numbers run from 0 to {}", number, census.count - 1));
  }
  const std::string failure = try_kernel(number);
  if (failure.empty()) return {};
  const cudaDeviceProp properties = properties_of(number);
  return fmt::format("CUDA device {} ({}, sm_{}{}) cannot run a kernel: {}", number, properties.name, properties.major,
                     properties.minor, failure);
}

GpuInfo describe_gpu(int number) {
  if (const std::string why = why_gpu_is_unusable(number); !why.empty()) {
    throw SystemError(count_gpus().count == 0 ? "no CUDA device can be used: " + why : why);
  }
  const cudaDeviceProp properties = properties_of(number);
  return {.number = number,
          .name = properties.name,
          .multiprocessors = properties.multiProcessorCount,
          .shared_bytes_per_multiprocessor = static_cast<int>(properties.sharedMemPerMultiprocessor),
          .shared_bytes_per_block = static_cast<int>(properties.sharedMemPerBlockOptin),
          .cooperative_launch = properties.cooperativeLaunch != 0};
}

GpuScope::GpuScope(int number, std::nothrow_t /*tag*/) noexcept {
  // A thread that has not used CUDA reports device 0. Going back to it would start a context on a card nobody wanted.
  int current = 0;
  if (cudaGetDevice(&current) == cudaSuccess && current != number && thread_has_context()) previous_ = current;
  status_ = cudaSetDevice(number);
}

GpuScope::GpuScope(int number) : GpuScope(number, std::nothrow) { check(status_, "selecting the GPU"); }

GpuScope::~GpuScope() {
  if (previous_ >= 0) cudaSetDevice(previous_);
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

DeviceMemory allocate_on_device(std::size_t bytes, const char* purpose) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking how much memory is free");
    throw SystemError(fmt::format("too little GPU memory: {} needs {} MiB, and {} of {} MiB are free", purpose,
                                  (bytes >> 20) + 1, free >> 20, total >> 20));
  }
  check(status, "allocating device memory");
  return DeviceMemory(static_cast<std::byte*>(memory));
}

PinnedMemory allocate_mapped(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), "allocating mapped host memory");
  std::memset(memory, 0, bytes);
  return PinnedMemory(static_cast<std::byte*>(memory));
}

void copy_and_wait(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying to or from the GPU");
  check(cudaStreamSynchronize(stream), "waiting for a copy to or from the GPU");
}

void wait_for(cudaEvent_t event, const char* doing, std::chrono::microseconds awake) {
  std::uint64_t never = 0;
  wait_for_stamp(never, 1, event, doing, awake);
}

void wait_for_stamp(std::uint64_t& place, std::uint64_t stamp, cudaEvent_t event, const char* doing,
                    std::chrono::microseconds awake) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  while (std::atomic_ref(place).load(std::memory_order_acquire) != stamp) {
    if (const cudaError_t status = cudaEventQuery(event); status != cudaErrorNotReady) return check(status, doing);
    const Clock::duration waited = Clock::now() - start;
    if (waited < awake) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 50, 1ms));  // oversleeping costs at most 2%
    }
  }
}

Occupancy::Occupancy(int multiprocessors, int shared_bytes_limit)
    : multiprocessors_(multiprocessors), shared_bytes_limit_(shared_bytes_limit) {
  known_.reserve(16);  // so that a real-time loop does not allocate
}

int Occupancy::blocks_of(const void* kernel, int threads, int shared_bytes) {
  for (const auto& [known, blocks] : known_) {
    if (known == kernel) return blocks;
  }
  // The attribute belongs to the process, so every simulation sets the same value.
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes_limit_),
        "raising a kernel's shared memory");
  int each = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, shared_bytes),
        "finding a kernel's occupancy");
  return known_.emplace_back(kernel, each * multiprocessors_).second;
}

Texture::Texture(const void* texels, std::size_t count, std::size_t width_limit) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear.devPtr = const_cast<void*>(texels);
  resource.res.linear.desc = cudaCreateChannelDesc(32, 32, 32, 32, cudaChannelFormatKindUnsigned);
  resource.res.linear.sizeInBytes = count * sizeof(uint4);

  int device = 0;
  std::size_t widest = 0;
  check(cudaGetDevice(&device), "asking for the current GPU");
  check(cudaDeviceGetTexture1DLinearMaxWidth(&widest, &resource.res.linear.desc, device), "reading the texture limit");
  if (count > std::min(widest, width_limit)) return;
  const cudaTextureDesc sampling{};
  check(cudaCreateTextureObject(&object_, &resource, &sampling, nullptr), "creating the connectivity texture");
}

Texture::~Texture() {
  if (object_ != 0) cudaDestroyTextureObject(object_);
}

}  // namespace tetfem::detail
