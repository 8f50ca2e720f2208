// Resident tiles in float, with further blocks that run the force terms' stages and contact beside them. All elements
// and laws share one kernel, since contact is slow to compile.

#include "kernels/contact/correction.hpp"
#include "kernels/contact/program.hpp"
#include "kernels/cuda/gpu_team.cuh"
#include "kernels/cuda/node_kernels.hpp"
#include "kernels/cuda/resident_tile.cuh"

namespace tetfem::detail {
namespace {

struct HelperArguments {
  TermStages<float> stages;
  ContactData contact;
};

struct HelperTeam : GpuTeam {
  Handover handover;
  bool has_stages;

  // The last warp has the least work.
  __device__ bool posts() const { return block == 0 && threadIdx.x == blockDim.x - 1; }

  __device__ void release_nodes() const {
    if (posts()) handover.post(Notice::released, has_stages);
  }
  __device__ void wait_for_nodes() const {
    if (threadIdx.x == blockDim.x - 1) handover.wait_for_moves();
    __barrier_sync(0);
  }
  __device__ void leave_nodes() const {
    if (posts()) handover.post(Notice::untouched, false);
  }
};

struct HelperMemory {
  ContactCall call;
  double partial_sums[helped_tile_threads];
  WarpRoom rooms[helped_tile_threads / 32];
};
static_assert(sizeof(HelperMemory) <= helper_shared_bytes);

// See `run_stages`.
struct StagesOnHelpers {
  const HelperTeam& team;
  double* partial_sums;

  template <class Stages>
  __device__ void phase(const Stages& stages) const {
    stages.for_each([&](const auto& stage) { team.for_each(stage.size(), stage); });
    team.sync();
  }
  __device__ void reduce(const Rows<double>& rows, double* sums) const {
    for (int row = team.block; row < rows.count; row += team.blocks) sum_row_on_block(rows, row, partial_sums, sums);
    team.sync();
  }
};

__device__ __forceinline__ void run_contact_step(const ContactData& data, const ContactCall& call, HelperTeam team) {
  ContactProgram<HelperTeam, true> detection(data, call, team);
  detection.run();
  if (!detection.team().has_this_block()) return;
  detection.team().sync();
  const bool touches = data.status->votes[0].unsettled > 0;
  Correction<HelperTeam> correction(data, call, detection.team());
  correction.run();
  if (!correction.team().has_this_block()) return;
  correction.team().sync();
  if (team.posts() && touches) team.handover.post(Notice::corrected, true);
  if (team.leads()) team.handover.post_end();
}

__device__ __forceinline__ void run_helper(const ResidentArguments<float>& tiles, const HelperArguments& arguments,
                                           HelperMemory& memory) {
  const ResidentLaunch& launch = tiles.launch;
  const int tile_count = tiles.problem.topology.unit_count;
  if (threadIdx.x == 0) memory.call = {{ContactJob::correct}, sizeof(float), {tiles.problem.nodes, {}}, {}};
  for (int index = 0; index < tiles.steps; ++index) {
    const StepInputs<float> inputs = inputs_of(tiles.table, index);
    const HelperTeam team{
        {launch.counters->barriers, memory.rooms, static_cast<int>(blockIdx.x) - tile_count, launch.helpers},
        tiles.handover_at(index),
        launch.has_stages};
    if (threadIdx.x == 0) memory.call.narrow.step = inputs;
    __barrier_sync(0);
    if (launch.has_stages) run_stages(arguments.stages, inputs, StagesOnHelpers{team, memory.partial_sums});
    if (launch.has_contact) {
      run_contact_step(arguments.contact, memory.call, team);
    } else {
      team.release_nodes();
    }
    if (threadIdx.x == 0 && launch.has_contact && team.block != 0) team.handover.wait_for_end();
    team.wait_for_nodes();
  }
}

template <bool mixed>
__device__ __forceinline__ void run_tile(const ResidentArguments<float>& arguments, void* memory) {
  if (arguments.problem.topology.quadratic) {
    ResidentTile<float, Element::t10, mixed, true>(arguments, memory).run();
  } else if (arguments.problem.nodes.pressure_channels > 0) {
    ResidentTile<float, Element::anp, mixed, true>(arguments, memory).run();
  } else {
    ResidentTile<float, Element::t4, mixed, true>(arguments, memory).run();
  }
}

__global__ void __launch_bounds__(helped_tile_threads, 1)
    run_resident_tiles_and_helpers(const __grid_constant__ ResidentArguments<float> tiles,
                                   const __grid_constant__ HelperArguments helpers) {
  extern __shared__ Vec4<double> shared_memory[];
  if (blockIdx.x >= tiles.problem.topology.unit_count) {
    run_helper(tiles, helpers, *reinterpret_cast<HelperMemory*>(shared_memory));
  } else if (tiles.problem.mixed) {
    run_tile<true>(tiles, shared_memory);
  } else {
    run_tile<false>(tiles, shared_memory);
  }
}

}  // namespace

bool launch_resident_with_helpers(const Problem<float>& problem, const TermStages<float>& stages,
                                  const ContactData& contact, const LaunchContext& context, ResidentLaunch& launch,
                                  const StepTable<float>& table, int steps) {
  return launch_resident_kernel(run_resident_tiles_and_helpers, problem, context, launch, table, steps,
                                HelperArguments{stages, contact});
}

}  // namespace tetfem::detail
