#include "mesh/tiles.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "mesh/csr.hpp"
#include "mesh/fans.hpp"
#include "mesh/parallel.hpp"
#include "mesh/slots.hpp"

namespace tetfem::detail {
namespace {

// A tile before the mesh's nodes are renumbered.
struct Draft {
  std::vector<NodeFan> fans;        // their nodes index `nodes`
  std::vector<std::int32_t> nodes;  // of the ordered mesh
  std::vector<int> shares;          // per node, the fans that have it
  int slot_count = 0;
};

std::vector<NodeFan> quadratic_fans(const OrderedMesh& mesh, int first, int end) {
  std::vector<NodeFan> fans(end - first, {.nodes = {}, .length = 1, .closed = false, .quadratic = true});
  for (int tet = first; tet < end; ++tet) {
    NodeFan& fan = fans[tet - first];
    std::ranges::copy(mesh.edge_nodes[tet], std::ranges::copy(mesh.tets[tet], fan.nodes.begin()).out);
    if (!mesh.labels.empty()) fan.label = mesh.labels[tet];
  }
  return fans;
}

std::vector<NodeFan> fans_of_part(const OrderedMesh& mesh, int part, int longest) {
  const int first_patch = mesh.part_starts[part];
  if (!mesh.edge_nodes.empty())
    return quadratic_fans(mesh, mesh.patch_starts[first_patch], mesh.patch_starts[mesh.part_starts[part + 1]]);
  std::vector<std::vector<NodeFan>> patches(mesh.part_starts[part + 1] - first_patch);
  parallel_for(count_of(patches), 1, [&](int i) {
    const int first = mesh.patch_starts[first_patch + i];
    const int count = mesh.patch_starts[first_patch + i + 1] - first;
    const std::span labels(mesh.labels);
    patches[i] = cover_with_fans(std::span(mesh.tets).subspan(first, count), mesh.positions, longest,
                                 labels.empty() ? labels : labels.subspan(first, count));
  });
  std::vector<NodeFan> fans;
  for (const auto& patch : patches) fans.insert(fans.end(), patch.begin(), patch.end());
  return fans;
}

// A fan stands at the mean of its nodes.
std::vector<PlacedItem> sites_of(const std::vector<NodeFan>& fans, const std::vector<Position>& positions) {
  std::vector<PlacedItem> sites(fans.size());
  parallel_for(count_of(fans), light_work, [&](int fan) {
    const int count = fans[fan].node_count();
    sites[fan].id = fan;
    for (const int node : std::span(fans[fan].nodes).first(count)) {
      for (int axis = 0; axis < 3; ++axis) sites[fan].position[axis] += positions[node][axis];
    }
    for (float& coordinate : sites[fan].position) coordinate /= static_cast<float>(count);
  });
  return sites;
}

Draft draft_tile(std::span<const PlacedItem> sites, const std::vector<NodeFan>& fans) {
  // Longest first, so that the lanes of a warp or a vector finish together; then by label, and in mesh order.
  std::vector<std::uint64_t> keys;
  keys.reserve(sites.size());
  for (const PlacedItem& site : sites) {
    const NodeFan& fan = fans[site.id];
    keys.push_back(static_cast<std::uint64_t>((max_fan_length - fan.length) << 16 | fan.label) << 32 | site.id);
  }
  std::ranges::sort(keys);

  Draft draft;
  draft.fans.reserve(sites.size());
  const int bits =
      static_cast<int>(std::bit_width(sites.size() * (fans.front().quadratic ? quadratic_nodes : fan_entries)));
  std::vector<int> table(std::size_t{1} << bits, -1);  // open addressing: mesh node to tile node
  for (const std::uint64_t key : keys) {
    NodeFan& fan = draft.fans.emplace_back(fans[static_cast<std::uint32_t>(key)]);
    for (std::int32_t& node : std::span(fan.nodes).first(fan.node_count())) {
      std::size_t at = static_cast<std::uint32_t>(node) * 0x9E3779B1U >> (32 - bits);
      while (table[at] >= 0 && draft.nodes[table[at]] != node) at = (at + 1) & (table.size() - 1);
      if (table[at] < 0) {
        table[at] = count_of(draft.nodes);
        draft.nodes.push_back(node);
        draft.shares.push_back(0);
      }
      node = table[at];
      ++draft.shares[node];
    }
  }
  for (const int shares : draft.shares) draft.slot_count += padded_slots(shares);
  return draft;
}

bool fits(const Draft& draft, const TileShape& shape) {
  const int nodes = count_of(draft.nodes);
  return nodes <= max_tile_nodes && draft.slot_count < max_tile_slots &&
         nodes * shape.bytes_per_node + draft.slot_count * shape.bytes_per_slot <= shape.max_bytes;
}

// One tile, or more if one would not fit.
std::vector<Draft> draft_fitting(std::span<PlacedItem> sites, const std::vector<NodeFan>& fans,
                                 const TileShape& shape) {
  std::vector<Draft> drafts;
  for (std::vector<std::span<PlacedItem>> pending{sites}; !pending.empty();) {
    const std::span<PlacedItem> next = pending.back();
    pending.pop_back();
    Draft draft = draft_tile(next, fans);
    if (fits(draft, shape) || next.size() == 1) {
      drafts.push_back(std::move(draft));
      continue;
    }
    bisect(next, 2);
    pending.push_back(next.subspan(next.size() / 2));
    pending.push_back(next.first(next.size() / 2));
  }
  return drafts;
}

// Each part gets the tiles that it needs. Those added to reach the multiple go to the parts with the fullest tiles.
std::vector<int> count_tiles(const std::vector<std::vector<NodeFan>>& parts, const TileShape& shape) {
  std::vector<int> counts(parts.size());
  std::ranges::transform(parts, counts.begin(),
                         [&](const auto& fans) { return 1 + (count_of(fans) - 1) / shape.fans_per_tile; });
  for (int total = std::accumulate(counts.begin(), counts.end(), 0); total % shape.tile_multiple != 0; ++total) {
    int fullest = 0;
    for (int part = 1; part < count_of(parts); ++part) {
      if (parts[part].size() * counts[fullest] > parts[fullest].size() * counts[part]) fullest = part;
    }
    ++counts[fullest];
  }
  return counts;
}

std::vector<Draft> draft_tiles(const OrderedMesh& mesh, const TileShape& shape) {
  std::vector<Draft> drafts;
  std::vector<std::vector<NodeFan>> parts;
  for (int part = 0; part + 1 < count_of(mesh.part_starts); ++part) {
    parts.push_back(fans_of_part(mesh, part, shape.longest_fan));
  }
  const std::vector<int> tile_counts = count_tiles(parts, shape);
  for (int part = 0; part < count_of(parts); ++part) {
    const std::vector<NodeFan> fans = std::move(parts[part]);
    std::vector<PlacedItem> sites = sites_of(fans, mesh.positions);
    const int count = count_of(fans);
    const int leaves = std::min(tile_counts[part], count);
    bisect(sites, leaves);
    std::vector<std::vector<Draft>> by_leaf(leaves);
    parallel_for(leaves, 1, [&](int leaf) {
      const int first = leaf_start(count, leaves, leaf);
      const auto own = std::span(sites).subspan(first, leaf_start(count, leaves, leaf + 1) - first);
      by_leaf[leaf] = draft_fitting(own, fans, shape);
    });
    for (auto& leaf : by_leaf) std::ranges::move(leaf, std::back_inserter(drafts));
  }
  return drafts;
}

// Sizes every array, and says where each tile's share of it starts.
Tiling lay_out(const OrderedMesh& mesh, const std::vector<Draft>& drafts, const std::vector<int>& tiles_at_node,
               bool uses_slots) {
  Tiling tiling;
  Tile next{};
  for (const Draft& draft : drafts) {
    next.fan_count = count_of(draft.fans);
    next.node_count = count_of(draft.nodes);
    next.slot_count = draft.slot_count;
    next.interior_count = next.interior_corners = next.border_corners = 0;
    for (const int node : draft.nodes) {
      if (tiles_at_node[node] == 1) ++next.interior_count;
      if (node < mesh.corner_count) ++(tiles_at_node[node] == 1 ? next.interior_corners : next.border_corners);
    }
    tiling.tiles.push_back(next);
    next.first_fan += next.fan_count;
    next.first_interior += next.interior_count;
    next.first_border += next.node_count - next.interior_count;
    next.first_range += next.node_count;
  }
  mesh.edge_nodes.empty() ? tiling.fans.resize(next.first_fan) : tiling.quadratic_fans.resize(next.first_fan);
  tiling.slot_ranges.resize(uses_slots ? next.first_range : 0);
  tiling.border_nodes.resize(next.first_border);
  tiling.ordered_node.resize(next.first_interior);
  tiling.first_shared_node = next.first_interior;
  return tiling;
}

// Numbers the tile's nodes and packs its fans. Border nodes keep the ordered mesh's numbers for now.
void fill_tile(Draft draft, const Tile& tile, const std::vector<int>& tiles_at_node, int corner_count, Tiling& tiling) {
  // Interior before border, and corners before edge nodes; then by falling number of shares, so that a warp's sums are
  // equally long.
  const int most = std::ranges::max(draft.shares);
  std::vector<std::int32_t> keys(tile.node_count);
  for (int node = 0; node < tile.node_count; ++node) {
    keys[node] = ((tiles_at_node[draft.nodes[node]] == 1 ? 1 : 3) + (draft.nodes[node] < corner_count ? 0 : 1)) * most -
                 draft.shares[node];
  }
  const std::vector<std::int32_t> order = group_by_key(keys, 4 * most).items;

  std::span<SlotRange> ranges;
  if (!tiling.slot_ranges.empty()) ranges = std::span(tiling.slot_ranges).subspan(tile.first_range, tile.node_count);
  std::vector<std::int32_t> number(tile.node_count);
  for (int local = 0; local < tile.node_count; ++local) {
    number[order[local]] = local;
    if (!ranges.empty()) ranges[local].count = static_cast<std::uint16_t>(draft.shares[order[local]]);
    (local < tile.interior_count ? tiling.ordered_node[tile.first_interior + local]
                                 : tiling.border_nodes[tile.first_border + local - tile.interior_count]) =
        draft.nodes[order[local]];
  }
  for (NodeFan& fan : draft.fans) {
    for (std::int32_t& node : std::span(fan.nodes).first(fan.node_count())) node = number[node];
  }
  if (tiling.fans.empty()) return pack_fans(draft.fans, ranges, &tiling.quadratic_fans[tile.first_fan]);
  pack_fans(draft.fans, ranges, &tiling.fans[tile.first_fan]);
}

// The corners, or the edge nodes. A tile's new border nodes are those of the later call.
void number_shared_nodes(bool corners, std::vector<std::int32_t>& number, Tiling& tiling) {
  for (Tile& tile : tiling.tiles) {
    tile.first_new_border = count_of(tiling.ordered_node);
    const auto border =
        std::span(tiling.border_nodes).subspan(tile.first_border, tile.node_count - tile.interior_count);
    for (std::int32_t& node : corners ? border.first(tile.border_corners) : border.subspan(tile.border_corners)) {
      if (number[node] < 0) {
        number[node] = count_of(tiling.ordered_node);
        tiling.ordered_node.push_back(node);
      }
      node = number[node];
    }
    tile.new_border_count = count_of(tiling.ordered_node) - tile.first_new_border;
  }
}

}  // namespace

Tiling make_tiles(const OrderedMesh& mesh, const TileShape& shape, const std::vector<bool>& never_interior) {
  std::vector<Draft> drafts = draft_tiles(mesh, shape);
  std::vector<int> tiles_at_node(mesh.positions.size());
  std::ranges::copy(never_interior, tiles_at_node.begin());
  for (const Draft& draft : drafts) {
    for (const int node : draft.nodes) ++tiles_at_node[node];
  }
  Tiling tiling = lay_out(mesh, drafts, tiles_at_node, shape.uses_slots);
  parallel_for(count_of(drafts), 1, [&](int tile) {
    fill_tile(std::move(drafts[tile]), tiling.tiles[tile], tiles_at_node, mesh.corner_count, tiling);
  });
  std::vector<std::int32_t> number(tiles_at_node.size(), -1);
  number_shared_nodes(/*corners=*/true, number, tiling);
  tiling.first_shared_edge_node = count_of(tiling.ordered_node);
  if (!mesh.edge_nodes.empty()) number_shared_nodes(/*corners=*/false, number, tiling);
  return tiling;
}

}  // namespace tetfem::detail
