#pragma once

#include "kernels/cuda/node_kernels.hpp"

namespace tetfem::detail {

/// The host trades the messages while the GPU works on the inner units. They lie in device memory if the communicator
/// reaches that, and otherwise in pinned host memory, which the stages write and read directly.
template <class Real>
class CudaInterface final : public PartitionInterface {
 public:
  /// The problem and the context must outlive it.
  CudaInterface(const Problem<Real>& problem, const Halo<Real>& halo, const LaunchContext& context)
      : problem_(problem), halo_(halo), context_(context), packed_(make_event()) {
    const std::size_t bytes = 2 * sizeof(Vec3<Real>) * halo.slot_count;
    if (halo.communicator->reaches_gpu_memory()) {
      on_device_ = allocate_on_device(bytes, "the messages to other ranks");
    } else {
      pinned_ = allocate_mapped(bytes);
    }
    halo_.out = reinterpret_cast<Vec3<Real>*>(on_device_ ? on_device_.get() : pinned_.get());
    halo_.in = halo_.out + halo.slot_count;
    swaps_.reserve(halo.neighbour_count);
  }

  void send(Traffic traffic) override {
    launch_halo_stage(HaloStage<Real, true>(problem_, halo_, traffic), context_);
    check(cudaEventRecord(packed_.get(), context_.stream), "marking the messages to other ranks");
  }

  void poll() override {}

  // That event also says that the last messages have been read, so new ones may come in.
  void receive(Traffic traffic) override {
    wait_for(packed_.get(), "running time steps", std::chrono::milliseconds(20));
    halo_.start_swaps(traffic, swaps_);
    halo_.communicator->finish();
    launch_halo_stage(HaloStage<Real, false>(problem_, halo_, traffic), context_);
  }

 private:
  const Problem<Real>& problem_;
  Halo<Real> halo_;
  const LaunchContext& context_;
  Event packed_;
  DeviceMemory on_device_;
  PinnedMemory pinned_;
  std::vector<Swap> swaps_;
};

}  // namespace tetfem::detail
