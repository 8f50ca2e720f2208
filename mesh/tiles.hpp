#pragma once

#include <climits>
#include <vector>

#include "mesh/ordering.hpp"
#include "mesh/tile_format.hpp"

namespace tetfem::detail {

/// What a back end wants of its tiles.
struct TileShape {
  int longest_fan = max_fan_length;
  int fans_per_tile = 512;  // at most
  int tile_multiple = 1;    // the count of tiles is rounded up to a multiple of this, to load all workers alike
  // A tile whose nodes and slots take more than `max_bytes` of scratch memory is split.
  int bytes_per_node = 0;
  int bytes_per_slot = 0;
  int max_bytes = INT_MAX;
  bool uses_slots = true;  // the CPU adds in place, and needs none
};

/// Nodes are renumbered: every tile's interior nodes first, then the nodes that tiles share.
struct Tiling {
  std::vector<Tile> tiles;
  std::vector<Fan> fans;  // this or the next
  std::vector<QuadraticFan> quadratic_fans;
  std::vector<SlotRange> slot_ranges;      // per node of each tile; empty without slots
  std::vector<std::int32_t> border_nodes;  // per border node of each tile
  std::vector<std::int32_t> ordered_node;  // [nodes]: the number in the `OrderedMesh`
  int first_shared_node = 0;
  int first_shared_edge_node = 0;

  [[nodiscard]] std::size_t fan_count() const { return fans.size() + quadratic_fans.size(); }
};

/// A node for which `never_interior` is true counts as shared, even if just one tile has it.
[[nodiscard]] Tiling make_tiles(const OrderedMesh& mesh, const TileShape& shape,
                                const std::vector<bool>& never_interior = {});

}  // namespace tetfem::detail
