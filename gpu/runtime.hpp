#pragma once

// Checked, owning wrappers of the CUDA runtime.

#include <cuda_runtime_api.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

namespace tetfem::detail {

/// Throws `SystemError`. `doing` completes "CUDA failed while ...".
void check(cudaError_t status, const char* doing);

/// Makes a GPU current on this thread for a scope; the application's own choice comes back afterwards.
class GpuScope {
 public:
  explicit GpuScope(int number);
  /// For destructors: a failure shows only in `status`.
  GpuScope(int number, std::nothrow_t) noexcept;
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;
  ~GpuScope();

  [[nodiscard]] cudaError_t status() const { return status_; }

 private:
  int previous_ = -1;  // if there is one to go back to
  cudaError_t status_ = cudaSuccess;
};

template <auto destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle* handle) const {
    destroy(handle);
  }
};

template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
using GraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;
using DeviceMemory = Owned<std::byte*, cudaFree>;
using PinnedMemory = Owned<std::byte*, cudaFreeHost>;

/// Non-blocking, so that it never waits for the application's default stream.
[[nodiscard]] Stream make_stream();
[[nodiscard]] Event make_event(unsigned flags = cudaEventDisableTiming);
/// If there is too little, the error says how much `purpose` needs and how much is free.
[[nodiscard]] DeviceMemory allocate_on_device(std::size_t bytes, const char* purpose);
/// Zeroed host memory that kernels can address.
[[nodiscard]] PinnedMemory allocate_mapped(std::size_t bytes);

/// Copies in any direction, after the stream's earlier work, and returns when it is done.
void copy_and_wait(void* to, const void* from, std::size_t bytes, cudaStream_t stream);

/// Polls the event, with sleeps in between once it has been `awake` that long. The shortest sleep takes some 60 us,
/// which would double a short wait. A failed kernel shows in the query, so this never hangs on one.
void wait_for(cudaEvent_t event, const char* doing, std::chrono::microseconds awake = std::chrono::microseconds(150));

/// The same, but it ends as soon as a kernel has written `stamp` to `place`, in mapped memory.
void wait_for_stamp(std::uint64_t& place, std::uint64_t stamp, cudaEvent_t event, const char* doing,
                    std::chrono::microseconds awake);

/// How many blocks of a kernel the current GPU holds at once. Each kernel must always come with the same sizes. The
/// first call for it also allows it all of the shared memory.
class Occupancy {
 public:
  Occupancy(int multiprocessors, int shared_bytes_limit);

  [[nodiscard]] int blocks_of(const void* kernel, int threads, int shared_bytes);

 private:
  int multiprocessors_;
  int shared_bytes_limit_;
  std::vector<std::pair<const void*, int>> known_;
};

/// A texture object over an array of 16-byte texels, or none if the array is too wide for one.
class Texture {
 public:
  Texture(const void* texels, std::size_t count, std::size_t width_limit);
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;
  ~Texture();

  /// 0 if there is none.
  [[nodiscard]] cudaTextureObject_t get() const { return object_; }

 private:
  cudaTextureObject_t object_ = 0;
};

[[nodiscard]] constexpr unsigned blocks_for(long long items, int per_block) {
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}

}  // namespace tetfem::detail
