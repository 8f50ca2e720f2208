#include "solver/common/part.hpp"

#include <functional>

namespace tetfem::detail {

void Ranks::sum(std::span<double> values) {
  Part whole;
  whole.ranks = this;
  whole.merge_each(values, std::plus{});
}

void Part::sum_across_interface(std::span<double> per_node) const {
  if (neighbours.empty()) return;
  std::vector<double> out;
  out.reserve(shared.items.size());
  for (const int node : shared.items) out.push_back(per_node[node]);
  std::vector<double> in(out.size());
  std::vector<Swap> swaps(neighbours.size());
  for (int i = 0; i < count_of(swaps); ++i) {
    swaps[i] = {neighbours[i], &out[shared.offsets[i]], &in[shared.offsets[i]], shared[i].size() * sizeof(double)};
  }
  ranks->start(swaps);
  ranks->finish();
  for (std::size_t slot = 0; slot < in.size(); ++slot) per_node[shared.items[slot]] += in[slot];
}

}  // namespace tetfem::detail
