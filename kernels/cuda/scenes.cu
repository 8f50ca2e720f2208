// A batch's advance as one launch, whose blocks draw the scenes from a counter.
// Compiled once for each precision, which TETFEM_REAL names.

#include "kernels/batch/scene_program.hpp"
#include "kernels/cuda/phase_launch.cuh"
#include "kernels/cuda/scene_worker.cuh"
#include "kernels/cuda/scenes.hpp"

namespace tetfem::detail {
namespace {

// In float a multiprocessor then holds four scenes. With more, or with fewer registers and so more spills, what contact
// touches in a step no longer fits the L2 cache.
constexpr int scene_registers = sizeof(TETFEM_REAL) == 4 ? 168 : 255;
constexpr int scene_threads = sizeof(TETFEM_REAL) == 4 ? 96 : 128;

template <class Real>
__global__ void __maxnreg__(scene_registers)
    advance_scenes(const __grid_constant__ SceneSet<Real> set, double seconds) {
  __shared__ int scene;
  WorkerViews<Real>& views = views_of_block<Real>();
  const BlockWorker<Real> worker{BlockTeam()};
  worker.for_each(view_words<Real>, [&](int word) { copy_view_word(set, blockIdx.x, word, views); });
  while (true) {
    if (worker.leads()) scene = static_cast<int>(atomicAdd(set.tickets, 1));
    worker.sync();
    const int own = scene;
    worker.sync();
    if (own >= set.records.count) break;
    SceneProgram<Real, BlockWorker<Real>>(set, views, worker, own).advance(seconds);
  }
  // The last block to end leaves both counters at 0.
  if (worker.leads() && atomicInc(set.tickets + 1, gridDim.x - 1) == gridDim.x - 1) set.tickets[0] = 0;
}

template <class Real>
class CudaSceneRunner final : public SceneRunner<Real> {
 public:
  CudaSceneRunner(const GpuInfo& gpu, cudaStream_t stream, int tile_bytes)
      : gpu_(gpu.number), shared_bytes_(std::max<int>(tile_bytes, scene_threads * sizeof(double))) {
    context_.stream = stream;
    const int room = gpu.shared_bytes_per_block - 2 * static_cast<int>(sizeof(WorkerViews<Real>));
    workers_ = Occupancy(gpu.multiprocessors, room)
                   .blocks_of(reinterpret_cast<const void*>(advance_scenes<Real>), scene_threads, shared_bytes_);
  }

  [[nodiscard]] int most_workers() const override { return workers_; }

  void advance(const SceneSet<Real>& set, double seconds) override {
    const GpuScope scope(gpu_);
    launch("launching a batch's steps",
           {context_.stream, static_cast<unsigned>(set.worker_count), scene_threads,
            static_cast<std::size_t>(shared_bytes_)},
           advance_scenes<Real>, set, seconds);
  }

  void run(const SceneStage<Real>& stage) override {
    const GpuScope scope(gpu_);
    std::visit([&]<class Stage>(const Stage& it) { launch_phase(Phase<Stage>{it}, context_); }, stage);
  }

 private:
  int gpu_, shared_bytes_;
  int workers_ = 0;
  LaunchContext context_{};
};

}  // namespace

template <class Real>
std::unique_ptr<SceneRunner<Real>> make_cuda_scene_runner(const GpuInfo& gpu, cudaStream_t stream, int tile_bytes) {
  return std::make_unique<CudaSceneRunner<Real>>(gpu, stream, tile_bytes);
}

template std::unique_ptr<SceneRunner<TETFEM_REAL>> make_cuda_scene_runner(const GpuInfo&, cudaStream_t, int);

}  // namespace tetfem::detail
