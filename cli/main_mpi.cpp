// fem_solve across ranks. Rank 0 announces how many have work, and later the exit status.

#include <malloc.h>

#include <cstdlib>

#include "cli/console.hpp"
#include "cli/failure.hpp"
#include "cli/printing.hpp"
#include "cli/stages.hpp"
#include "gpu/gpu.hpp"
#include "mesh/team.hpp"
#include "ranks/subdomain.hpp"
#include "solver/api/access.hpp"
#include "solver/model/cutting.hpp"

namespace tetfem::cli {
namespace {

using detail::MpiRanks;
using detail::Subdomain;

void refuse_what_needs_one_process(const Setup& setup) {
  if (setup.analysis.solver == Solver::implicit_solver)
    throw InputError("the implicit solver does not run across ranks; use fem_solve, or --solver explicit");
  for (const auto& [is_there, name] : {std::pair{setup.contact.has_value(), "[contact]"},
                                       {!setup.ties.empty(), "[[tie]]"},
                                       {!setup.cables.empty(), "[[cable]]"},
                                       {!setup.springs.empty(), "[[spring]]"},
                                       {setup.prestress, "prestress"},
                                       {detail::can_be_cut(setup), "cutting or tearing"}}) {
    if (is_there) throw InputError(fmt::format("{} does not run across ranks; use fem_solve", name));
  }
}

// What rank 0 has before it deals out the parts.
struct Whole {
  Whole(const Arguments& arguments, Scene given, int ranks)
      : scene(std::move(given)), model(prepare(arguments, scene)) {
    if (ranks > 1) partitioner.emplace(detail::Access::data(model), ranks);
    const std::filesystem::path& resume = arguments.checkpointing.resume;
    if (parts() > 1 && !resume.empty()) state = read_checkpoint(resume, model);
  }

  [[nodiscard]] int parts() const { return partitioner ? partitioner->count() : 1; }

  Scene scene;
  Model model;
  std::optional<detail::Partitioner> partitioner;
  std::optional<State> state;
};

// Ranks on one machine take its GPUs in turn, and share its cores. `auto` takes GPUs only if all ranks can use one.
Options options_of(const Arguments& arguments, const MpiRanks& ranks, const detail::Part& part) {
  Options options = arguments.options;
  const int gpus = options.device == Device::cpu ? 0 : detail::count_gpus().count;
  if (gpus > 0 && !arguments.names_gpu) options.gpu = ranks.local_rank() % gpus;
  if (options.device == Device::automatic) {
    const std::string why = detail::why_gpu_is_unusable(options.gpu);
    options.device = part.any(!why.empty()) ? Device::cpu : Device::cuda;
    if (part.least(gpus > 0 && !why.empty() ? part.rank() : part.count()) == part.rank()) {
      say(stderr, "fem_solve: warning: all ranks use the CPU, since on rank {} {}\n", part.rank(), why);
    }
  }
  if (options.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr) options.threads = ranks.own_cores();
  return options;
}

class Program {
 public:
  Program(MpiRanks& ranks, Interrupts& interrupts, int argc, char** argv)
      : ranks_(ranks), interrupts_(interrupts), argc_(argc), argv_(argv) {}

  int lead() {
    std::optional<Whole> whole;
    int status = exit_done;
    try {
      status = begin(whole);
    } catch (const std::exception& error) {
      status = complain_of(error);
      whole.reset();
    }
    const int parts = ranks_.announce(whole ? whole->parts() : 0);
    if (!whole) return status;
    ranks_.keep_first(parts);
    Subdomain subdomain(ranks_, *whole->partitioner, whole->scene, whole->model, whole->state);
    whole.reset();
    return work_on(subdomain);
  }

  void follow() {
    interrupts_.never_exit();
    const int parts = ranks_.announce(0);
    if (parts == 0) return;
    ranks_.keep_first(parts);
    if (ranks_.rank() >= parts) return;
    static_cast<void>(parse());
    Subdomain subdomain(ranks_);
    static_cast<void>(work_on(subdomain));
  }

 private:
  bool parse() {
    std::optional<Arguments> parsed = parse_arguments(argc_, argv_, "fem_solve_mpi");
    if (parsed) arguments_ = std::move(*parsed);
    // A launcher looks like a terminal even when it writes to a log.
    arguments_.progress = ranks_.rank() == 0 ? ProgressStyle::lines : ProgressStyle::none;
    return parsed.has_value();
  }

  // Does all that rank 0 can do alone. It leaves `whole` empty if that was all, and then returns the exit status.
  int begin(std::optional<Whole>& whole) {
    if (!parse()) return exit_done;
    if (arguments_.view_port) throw InputError("--view does not work across ranks; use fem_solve");
    Scene scene = read_scene(arguments_.input, arguments_.overrides);
    if (arguments_.check_only) {
      check_only(arguments_, scene);
      return exit_done;
    }
    if (ranks_.size() > 1) refuse_what_needs_one_process(scene.setup);
    start_ = std::chrono::steady_clock::now();
    locks_ = claim_outputs(arguments_, scene);
    const Whole& problem = whole.emplace(arguments_, std::move(scene), ranks_.size());
    print_ranks(problem.parts(), ranks_.size());
    if (problem.parts() > 1) return exit_done;

    Ending ending = execute(arguments_, problem.scene, problem.model, interrupts_, start_);
    ending.outcome.ranks = {facts_of(problem.model, ending.outcome)};
    const int status = conclude(arguments_, problem.scene, problem.model, std::move(ending));
    whole.reset();
    return status;
  }

  int work_on(Subdomain& subdomain) {
    arguments_.options = options_of(arguments_, ranks_, detail::Access::data(subdomain.model()).part);
    const detail::TeamSize team(arguments_.options.threads);
    detail::Checkpointing& checkpointing = arguments_.checkpointing;
    checkpointing.read = [&] { return subdomain.take_state(); };
    checkpointing.write = [&](const State& state, const detail::Records& extras) {
      subdomain.write_checkpoint(checkpointing.path, state, extras);
    };
    Ending ending = execute(arguments_, subdomain.scene(), subdomain.model(), interrupts_, start_);

    const RankFacts own = facts_of(subdomain.model(), ending.outcome);
    ending.outcome.ranks.resize(ranks_.size());
    ranks_.all_gather(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(ending.outcome.ranks)));
    ending.recording.patches = subdomain.gather_patches(ending.recording.patches);
    const Scene scene = subdomain.gather_scene();
    ending.result = subdomain.gather_result(ending.result, scene.mesh_file);
    return ranks_.rank() == 0 ? conclude(arguments_, scene, subdomain.model(), std::move(ending)) : exit_done;
  }

  [[nodiscard]] RankFacts facts_of(const Model& model, const Outcome& outcome) const {
    const detail::ModelData& data = detail::Access::data(model);
    return {std::ssize(data.mesh.tets),
            std::ssize(data.mesh.nodes),
            std::ssize(data.part.neighbours),
            std::ssize(data.part.shared.items),
            outcome.resident_bytes,
            !data.part.is_whole() && outcome.options.device == Device::cuda && ranks_.reaches_gpu_memory()};
  }

  MpiRanks& ranks_;
  Interrupts& interrupts_;
  int argc_;
  char** argv_;
  Arguments arguments_;
  std::list<detail::OutputLock> locks_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace
}  // namespace tetfem::cli

int main(int argc, char** argv) {
  using namespace tetfem::cli;
  ignore_signals_of_writes();
  mallopt(M_ARENA_MAX, 1);  // or each thread of rank 0 would keep some of the memory that the whole model took
  Interrupts interrupts;    // before MPI starts threads of its own
  MpiRanks ranks(complain);
  try {
    Program program(ranks, interrupts, argc, argv);
    if (ranks.rank() == 0) return ranks.announce(program.lead());
    program.follow();
    return ranks.announce(0);
  } catch (const std::exception& error) {
    const Failure failure = failure_of(error);
    ranks.abort(failure.status, failure.message);
  }
}
