#include "solver/layout/halo_layout.hpp"

#include <algorithm>
#include <map>

namespace tetfem::detail {

HaloLayout lay_out_halo(const Part& part, std::span<const std::int32_t> number, const Csr& surface_loads) {
  using RankAndSlot = std::pair<int, std::int32_t>;
  using Items = std::map<std::int32_t, std::vector<RankAndSlot>>;  // by place
  Items nodes;
  Items loads;
  HaloLayout layout;
  for (int i = 0; i < count_of(part.neighbours); ++i) {
    Neighbour neighbour{part.neighbours[i], layout.slot_count, count_of(part.shared[i]), 0};
    for (const int node : part.shared[i]) nodes[number[node]].emplace_back(neighbour.rank, layout.slot_count++);
    for (const int node : part.shared[i]) {
      for (const int load : surface_loads[node]) loads[load].emplace_back(neighbour.rank, layout.slot_count++);
      neighbour.loads += count_of(surface_loads[node]);
    }
    layout.neighbours.push_back(neighbour);
  }

  layout.node_count = count_of(nodes);
  for (Items* items : {&nodes, &loads}) {
    for (auto& [place, slots] : *items) {
      slots.emplace_back(part.ranks->rank(), own_slot);
      std::ranges::sort(slots);
      layout.places.push_back(place);
      for (const RankAndSlot& slot : slots) layout.slots.items.push_back(slot.second);
      layout.slots.close_row();
    }
  }
  return layout;
}

}  // namespace tetfem::detail
