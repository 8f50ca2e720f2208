#include "solver/layout/target.hpp"

#include <fmt/core.h>

#include "mesh/team.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {

Target choose_target(const Options& options, const Tuning& tuning) {
  constexpr int most_threads = 4096;
  if (options.threads < 0 || options.threads > most_threads) {
    throw InputError(fmt::format("the number of threads must be 0 to {}, not {}", most_threads, options.threads));
  }
  Target target{options, std::nullopt, tuning};
  Options& chosen = target.options;
  if (chosen.device == Device::automatic) {
    target.fallback_reason = why_gpu_is_unusable(chosen.gpu);
    chosen.device = target.fallback_reason.empty() ? Device::cuda : Device::cpu;
  }
  if (chosen.device == Device::cuda) target.gpu = describe_gpu(chosen.gpu);
  if (chosen.assembly == Assembly::automatic) chosen.assembly = Assembly::gather;
  if (chosen.layout == Layout::automatic) chosen.layout = Layout::tiled;
  if (chosen.threads == 0) chosen.threads = default_threads();
  return target;
}

}  // namespace tetfem::detail
