#include "kernels/cpu/scenes.hpp"

#include <atomic>
#include <cstring>
#include <utility>
#include <vector>

#include "kernels/batch/scene_program.hpp"
#include "kernels/cpu/contact.hpp"
#include "kernels/cpu/flush_subnormals.hpp"
#include "kernels/cpu/stages.hpp"

namespace tetfem::detail {
namespace {

// See scene_program.hpp. It is a team of one.
template <class Real>
struct ThreadWorker {
  const WorkerViews<Real>& views;
  const CpuKernels<Real>& kernels;
  TileScratch<Real> scratch;

  static void for_each(int count, const auto& work) {
    for (int index = 0; index < count; ++index) work(index);
  }
  static void copy(void* to, const void* from, int words) { std::memcpy(to, from, words * sizeof(Word)); }
  static bool leads() { return true; }
  static int next(int& counter) { return counter++; }
  static void sync() {}
  static double most(double number) { return number; }
  static double sum(double number) { return number; }

  void run_terms(const StepInputs<Real>& inputs) const { run_stages(views.stages, inputs, StagesOnTeam{nullptr}); }
  void run_passes(const PassTask<Real>& second) const {
    kernels.run_pass(views.problem, {PassKind::pressures}, scratch);
    kernels.run_pass(views.problem, second, scratch);
  }
  void run_contact(ContactJob job, const StepInputs<Real>& inputs) const {
    if (views.has_contact) run_contact_alone(views.contact, call_of({job}, views.problem.nodes, inputs), nullptr);
  }

  void take_steps(int count) const {
    for (int row = 0; row < count; ++row) {
      const StepInputs<Real> inputs = views.inputs_of(row);
      run_terms(inputs);
      run_contact(ContactJob::detect, inputs);
      run_passes({PassKind::forces, inputs});
      run_contact(ContactJob::correct, inputs);
    }
  }
  void find_forces() const { run_passes({PassKind::forces}); }
  void check_stability() const {
    run_terms(inputs_for_bounds(views.problem.nodes));
    run_passes({PassKind::stability, {}, CheckFor::time_step});
  }
};

template <class Real>
class CpuSceneRunner final : public SceneRunner<Real> {
 public:
  CpuSceneRunner(const Problem<Real>& problem, const CpuKernels<Real>& kernels, int threads)
      : kernels_(kernels),
        threads_(threads),
        stride_(problem.topology.most_tile_nodes + 8),
        nodes_(stride_ * threads),
        sums_(stride_ * threads) {}

  [[nodiscard]] int most_workers() const override { return threads_; }

  void advance(const SceneSet<Real>& set, double seconds) override {
    std::atomic<int> next = 0;
    run_team(set.worker_count, [&] {
      [[maybe_unused]] const FlushSubnormals flush;
      const int place = place_in_team();
      WorkerViews<Real> views;
      for (int word = 0; word < view_words<Real>; ++word) copy_view_word(set, place, word, views);
      const ThreadWorker<Real> worker{views, kernels_, {&nodes_[stride_ * place], &sums_[stride_ * place]}};
      run_team(1, [&] {
        for (int scene = next++; scene < set.records.count; scene = next++)
          SceneProgram(set, views, worker, scene).advance(seconds);
      });
    });
  }

  void run(const SceneStage<Real>& stage) override {
    constexpr int items_per_thread = 4096;
    std::visit(
        [&](const auto& it) {
          run_team(std::min(threads_, 1 + it.size() / items_per_thread), [&] { start_on_team(it); });
        },
        stage);
  }

 private:
  CpuKernels<Real> kernels_;
  int threads_;
  std::size_t stride_;
  std::vector<LocalNode<Real>> nodes_;
  std::vector<Vec4<Real>> sums_;
};

}  // namespace

template <class Real>
std::unique_ptr<SceneRunner<Real>> make_cpu_scene_runner(const Problem<Real>& problem, const CpuKernels<Real>& kernels,
                                                         int threads) {
  return std::make_unique<CpuSceneRunner<Real>>(problem, kernels, threads);
}

template std::unique_ptr<SceneRunner<float>> make_cpu_scene_runner(const Problem<float>&, const CpuKernels<float>&,
                                                                   int);
template std::unique_ptr<SceneRunner<double>> make_cpu_scene_runner(const Problem<double>&, const CpuKernels<double>&,
                                                                    int);

}  // namespace tetfem::detail
