#pragma once

// A block as a worker of a batch; see kernels/batch/scene_program.hpp. Its views are in shared memory. Each pass is a
// call, so that it has all the registers to itself. Contact is not: in a call, each access to memory takes two more
// instructions, and its time is that of one thread's instructions.

#include "kernels/batch/scene.hpp"
#include "kernels/contact/correction.hpp"
#include "kernels/contact/program.hpp"
#include "kernels/cuda/block_team.cuh"
#include "kernels/cuda/stage_item.cuh"
#include "kernels/cuda/tile_block.cuh"

namespace tetfem::detail {

template <class Real>
__device__ __forceinline__ WorkerViews<Real>& views_of_block() {
  __shared__ Vec4<double> memory[(sizeof(WorkerViews<Real>) - 1) / sizeof(Vec4<double>) + 1];
  return *reinterpret_cast<WorkerViews<Real>*>(memory);
}

/// Tiles and sums take turns at it.
__device__ __forceinline__ void* scratch_of_block() {
  extern __shared__ Vec4<double> shared_memory[];
  return shared_memory;
}

/// A pass with one rolled loop for all materials. That is far less to compile, and leaves contact's code some of the
/// instruction cache.
template <class Pass>
struct InOneLoop : Pass {
  static constexpr bool unrolled = false;
};

/// The tiles one after the other, and then the nodes that they share.
template <class Pass>
__device__ __forceinline__ void run_pass_on_block(const Pass& pass, const Problem<typename Pass::Real>& problem) {
  using Real = typename Pass::Real;
  const Topology& topology = problem.topology;
  const GpuSums<Pass> sums{PartialArray<ContributionOf<Pass>>(problem.partials), topology};
  __builtin_assume(topology.assembly == Assembly::gather);
  const int channels = Pass::mixed ? pass.nodes.pressure_channels : 1;
#pragma unroll 1
  for (int index = 0; index < topology.unit_count; ++index) {
    const Tile tile = topology.tiles[index];
    const TileBlock<Real, Pass::reads_pressure> block(scratch_of_block(), tile.node_count, channels);
    const FanQueue<FanOf<Pass>> queue{0, fans_of<Pass>(topology), tile.first_fan, tile.fan_count};
    const FanOf<Pass> first_fan = queue.fetch(0);
#pragma unroll 4
    for (int local = threadIdx.x; local < tile.node_count; local += blockDim.x) {
      const int node = mesh_node_of(tile, topology.border_nodes, local);
      block.put(local, load_corner<Pass::reads_pressure>(pass.nodes, node));
      for (int channel = 1; Pass::reads_pressure && channel < channels; ++channel)
        block.pressures[channel * tile.node_count + local] = pressure_at(pass.nodes, node, channel);
    }
    sync_block();
    const Real inversions = fill_slots(pass, block, queue, first_fan);
    if (is_step(pass)) count_inversions(pass.nodes.inversions, inversions);
    sync_block();
#pragma unroll 1
    for (int local = threadIdx.x; local < tile.node_count; local += blockDim.x) {
      if (!reaches<Pass>(tile, local)) continue;
      const SlotRange range = topology.slot_ranges[tile.first_range + local];
      const int node = tile.first_interior + local;
      decltype(pass.fetch(0)) fetched{};
      if (local < tile.interior_count) fetched = pass.fetch(node);
      const auto total = block.template sum<ContributionOf<Pass>>(range);
      if (local < tile.interior_count) {
        pass.finish(node, fetched, total);
      } else {
        sums.partials.set(tile.first_border + local - tile.interior_count, total);
      }
    }
    sync_block();
  }
  if (topology.unit_count == 1) return;
#pragma unroll 1
  for (int node = topology.first_shared_node + threadIdx.x; node < end_of_shared_nodes(pass, topology);
       node += blockDim.x) {
    const auto fetched = pass.fetch(node);
    pass.finish(node, fetched, sums.collect(node, sums.template first_sources<2>(node)));
  }
  sync_block();
}

template <class Real>
struct BlockWorker : BlockTeam {
  __device__ __noinline__ double most(double number) const {
    return merged(number, [](double a, double b) { return detail::most(a, b); });
  }
  __device__ __noinline__ double sum(double number) const {
    return merged(number, [](double a, double b) { return a + b; });
  }

  // A record is far from the cache, so each thread has many loads on their way.
  __device__ __noinline__ void copy(void* into, const void* out_of, int words) const {
    auto* const to = static_cast<Word*>(into);
    const auto* const from = static_cast<const Word*>(out_of);
    constexpr int at_once = 16;
#pragma unroll 1
    for (int first = threadIdx.x; first < words; first += at_once * blockDim.x) {
      Word loaded[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) loaded[i] = from[min(first + i * blockDim.x, words - 1)];
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        if (first + i * blockDim.x < words) to[first + i * blockDim.x] = loaded[i];
      }
    }
  }

  __device__ __forceinline__ void take_steps(int count) const {
    const WorkerViews<Real>& views = views_of_block<Real>();
#pragma unroll 1
    for (int row = 0; row < count; ++row) {
      set_inputs(views.inputs_of(row));
      run_terms();
      const BlockTeam team(row == count - 1);
      if (views.has_contact) detect(team);
      find_pressures();
      run_forces();
      if (views.has_contact) correct(team);
    }
  }
  __device__ __forceinline__ void find_forces() const {
    set_inputs({nullptr, nullptr, 0});
    find_pressures();
    run_forces();
  }
  __device__ __forceinline__ void check_stability() const {
    run_terms(inputs_for_bounds(problem().nodes));
    find_pressures();
    if (problem().topology.quadratic) return run_stability<MixedLaw<Real>, true, true>();
    with_law_and_element(
        []<class Law, bool nodal>(const ForcePass<Law, nodal>*) { run_stability<Law, nodal, false>(); });
  }
  __device__ __forceinline__ void run_terms(const StepInputs<Real>& inputs) const {
    set_inputs(inputs);
    run_terms();
  }

  // See `run_stages`.
  template <class Stages>
  __device__ void phase(const Stages& stages) const {
    stages.for_each([&](const auto& stage) { for_each(stage.size(), [&](int item) { run_item(stage, item); }); });
    sync();
  }
  __device__ void finish(const ActuatorStage<Real>& /*stage*/, const StepInputs<Real>& /*step*/) const {}
  __device__ void reduce(const Rows<double>& rows, double* sums) const {
    for (int row = 0; row < rows.count; ++row) {
      double own = 0;
      for_each(static_cast<int>(rows.starts[row + 1] - rows.starts[row]),
               [&](int column) { own += rows.values[rows.starts[row] + column]; });
      own = sum(own);
      if (leads()) sums[row] = own;
    }
    sync();
  }

 private:
  static __device__ __forceinline__ const Problem<Real>& problem() { return views_of_block<Real>().problem; }
  static __device__ __forceinline__ StepInputs<Real>& inputs() { return views_of_block<Real>().transfer.step; }
  __device__ __forceinline__ void set_inputs(const StepInputs<Real>& given) const {
    if (leads()) inputs() = given;
    sync();
  }

  template <class Merge>
  __device__ __forceinline__ double merged(double number, Merge merge) const {
    auto* const of_warps = static_cast<double*>(scratch_of_block());
    __syncwarp();
    for (int apart = 16; apart > 0; apart /= 2) number = merge(number, __shfl_down_sync(~0U, number, apart));
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = number;
    sync();
    number = of_warps[0];
    for (int warp = 1; warp < blockDim.x / 32; ++warp) number = merge(number, of_warps[warp]);
    sync();
    return number;
  }

  __device__ __forceinline__ void run_terms() const {
    if (!views_of_block<Real>().stages.empty()) run_stages_of_terms();
  }
  __device__ __noinline__ void run_stages_of_terms() const {
    run_stages(views_of_block<Real>().stages, inputs(), *this);
  }

  static __device__ __forceinline__ void detect(const BlockTeam& team) {
    const WorkerViews<Real>& views = views_of_block<Real>();
    ContactProgram<BlockTeam, true, ContactTransfer<Real>>(views.contact, views.transfer, team).run();
    sync_block();
  }
  static __device__ __forceinline__ void correct(const BlockTeam& team) {
    const WorkerViews<Real>& views = views_of_block<Real>();
    Correction<BlockTeam, ContactTransfer<Real>>(views.contact, views.transfer, team).run();
    sync_block();
  }

  template <class Law>
  static __device__ __forceinline__ Law law() {
    if constexpr (Law::mixed) {
      return {problem().materials};
    } else {
      return problem().uniform_law;
    }
  }

  template <class Law, bool nodal>
  static constexpr const ForcePass<Law, nodal>* tag = nullptr;

  template <class Visit>
  static __device__ __forceinline__ void with_law_and_element(Visit visit) {
    const bool nodal = problem().nodes.pressure_channels > 0;
    if (problem().mixed) {
      nodal ? visit(tag<MixedLaw<Real>, true>) : visit(tag<MixedLaw<Real>, false>);
    } else {
      nodal ? visit(tag<UniformLaw<Real>, true>) : visit(tag<UniformLaw<Real>, false>);
    }
  }

  template <class Pass>
  static __device__ __noinline__ void run_pressures() {
    if constexpr (Pass::mixed) {
      run_pass_on_block(Pass{ChannelPressurePass<Real>{problem().nodes, {problem().materials}}}, problem());
    } else {
      run_pass_on_block(Pass{PressurePass<Real>{problem().nodes}}, problem());
    }
  }
  static __device__ __forceinline__ void find_pressures() {
    if (problem().nodes.pressure_channels == 0) return;
    if (problem().topology.quadratic) {
      needs_channel_pass(problem()) ? run_pressures<QuadraticChannelPressurePass<Real>>()
                                    : run_pressures<QuadraticPressurePass<Real>>();
    } else {
      needs_channel_pass(problem()) ? run_pressures<ChannelPressurePass<Real>>() : run_pressures<PressurePass<Real>>();
    }
  }

  template <class Law, bool nodal, bool quadratic>
  static __device__ __noinline__ void run_forces() {
    ForcePass<Law, nodal> pass{problem().nodes, law<Law>(), inputs()};
    if constexpr (Law::mixed) pass.law.table.boundary_values = pass.step.boundary_values;
    pass.nodes.pool_forces = nullptr;
    if constexpr (quadratic) {
      run_pass_on_block(QuadraticForcePass<Law>{pass}, problem());
    } else {
      run_pass_on_block(InOneLoop<ForcePass<Law, nodal>>{pass}, problem());
    }
  }
  static __device__ __forceinline__ void run_forces() {
    if (problem().topology.quadratic)
      return problem().mixed ? run_forces<MixedLaw<Real>, true, true>() : run_forces<UniformLaw<Real>, true, true>();
    with_law_and_element([]<class Law, bool nodal>(const ForcePass<Law, nodal>*) { run_forces<Law, nodal, false>(); });
  }

  template <class Law, bool nodal, bool quadratic>
  static __device__ __noinline__ void run_stability() {
    const StabilityPass<Law, nodal> pass{problem().nodes, law<Law>(), CheckFor::time_step};
    if constexpr (quadratic) {
      run_pass_on_block(QuadraticStabilityPass<Real>{pass}, problem());
    } else {
      run_pass_on_block(pass, problem());
    }
  }
};

}  // namespace tetfem::detail
