#include <algorithm>
#include <cstdlib>
#include <future>
#include <random>
#include <set>

#include "mesh/fans.hpp"
#include "mesh/partition.hpp"
#include "mesh/repair.hpp"
#include "mesh/tiles.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::detail {
namespace {

// The same for every even permutation of the corners.
Tet canonical(Tet tet) {
  for (int i = 0; i < 2; ++i) {
    auto* const lowest = std::min_element(tet.begin() + i, tet.end());
    if (lowest == &tet[i]) continue;
    std::swap(tet[i], *lowest);
    std::swap(tet[2], tet[3]);
  }
  return tet;
}

// Decodes one tile as a kernel does, and checks that its slots are used once each, and by the right nodes.
void decode_tile(const Tiling& tiling, const Tile& tile, const OrderedMesh& ordered, std::multiset<Tet>& tets) {
  std::set<int> slots;
  for (const Fan& fan : std::span(tiling.fans).subspan(tile.first_fan, tile.fan_count)) {
    const auto original = [&](int entry) {
      const int local = node_of(fan, entry);
      const int node = local < tile.interior_count
                           ? tile.first_interior + local
                           : tiling.border_nodes.at(tile.first_border + local - tile.interior_count);
      EXPECT_EQ(local < tile.interior_count, node < tiling.first_shared_node);
      return ordered.original_node.at(tiling.ordered_node.at(node));
    };
    for (int k = 0; k < length_of(fan); ++k) {
      tets.insert(canonical({original(0), original(1), original(k + 2), original(k + 3)}));
    }
    const bool closed = entry_of(fan, length_of(fan) + 2) == fan.entries[2];
    for (int entry = 0; entry < length_of(fan) + (closed ? 2 : 3); ++entry) {
      const SlotRange range = tiling.slot_ranges.at(tile.first_range + node_of(fan, entry));
      const int slot = slot_of(fan.entries[entry]);
      EXPECT_TRUE(slot >= range.first && slot < range.first + range.count && slot < tile.slot_count);
      EXPECT_TRUE(slots.insert(slot).second);
    }
  }
  std::size_t listed = 0;
  for (const SlotRange range : std::span(tiling.slot_ranges).subspan(tile.first_range, tile.node_count))
    listed += range.count;
  EXPECT_EQ(slots.size(), listed);
}

Tiling expect_exact_cover(TetMesh mesh, const TileShape& shape, int tets_per_part = 1 << 20) {
  const OrderedMesh ordered = order_for_locality(mesh, repair(mesh).report.bounds, tets_per_part);
  Tiling tiling = make_tiles(ordered, shape);
  std::multiset<Tet> wanted;
  for (const Tet& tet : mesh.tets) wanted.insert(canonical(tet));
  std::multiset<Tet> found;
  for (const Tile& tile : tiling.tiles) {
    decode_tile(tiling, tile, ordered, found);
    EXPECT_LE(tile.fan_count, shape.fans_per_tile);
    EXPECT_LE(tile.node_count * shape.bytes_per_node + tile.slot_count * shape.bytes_per_slot, shape.max_bytes);
  }
  EXPECT_TRUE(found == wanted);
  return tiling;
}

TEST(Tiling, CoversEveryElementOnceWithItsOrientation) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 24; ++trial) {
    TetMesh mesh = testing::shuffled_mesh(1 + static_cast<int>(random() % 12'000));
    mesh.tets.resize(mesh.tets.size() - mesh.tets.size() * (trial % 4) / 4);  // holes, and loose pieces
    expect_exact_cover(mesh, {.longest_fan = 1 + trial % 6, .fans_per_tile = 1 + static_cast<int>(random() % 600)},
                       2000);
  }
}

TEST(Tiling, TakesRepeatedAndOverlappingElements) {
  TetMesh mesh = testing::box_of(3, 3, 3);
  mesh.tets.insert(mesh.tets.end(), 5, mesh.tets[40]);
  std::mt19937 random(5);
  for (int i = 0; i < 3000; ++i) {
    for (std::int32_t& node : mesh.tets.emplace_back()) node = static_cast<std::int32_t>(random() % 24);
  }
  expect_exact_cover(mesh, {});
}

TEST(Tiling, SplitsTilesThatWouldNotFit) {
  expect_exact_cover(testing::star_mesh(12), {.bytes_per_node = 24, .bytes_per_slot = 12, .max_bytes = 5000});
}

TEST(Tiling, FindsLongFansAndCompactTilesInAShuffledMesh) {
  const Tiling tiling = expect_exact_cover(testing::shuffled_mesh(48'000), {}, 20'000);
  EXPECT_LT(tiling.fans.size(), 48'000 / 4);
  EXPECT_GT(tiling.first_shared_node, 21 * 21 * 21 / 2);
}

// Two cliques of eight, joined by one edge.
WeightedGraph dumbbell() {
  WeightedGraph graph;
  for (int vertex = 0; vertex < 16; ++vertex) {
    for (int other = 0; other < 16; ++other) {
      if (other != vertex && (other % 2 == vertex % 2 || other + vertex == 1)) graph.neighbours.items.push_back(other);
    }
    graph.neighbours.close_row();
  }
  graph.edge_weights.assign(graph.neighbours.items.size(), 1);
  graph.vertex_weights.assign(16, 1);
  return graph;
}

TEST(Partition, CutsTheWeakLink) {
  const std::vector<std::int32_t> parts = partition(dumbbell(), 2);
  for (int vertex = 0; vertex < 16; ++vertex) EXPECT_EQ(parts[vertex] == parts[0], vertex % 2 == 0);
  EXPECT_EQ(partition(dumbbell(), 1), std::vector<std::int32_t>(16, 0));
}

TEST(Partition, LeavesTheApplicationsRandomNumbersAlone) {
  srandom(11);
  const long expected = random();
  srandom(11);
  static_cast<void>(partition(dumbbell(), 2));
  EXPECT_EQ(random(), expected);
}

TEST(Partition, IsTheSameFromManyThreadsAtOnce) {
  const TetMesh mesh = testing::box_of(25, 25, 25);
  const auto order = [&] { return order_for_locality(mesh, {}, 15'000).original_node; };
  const std::vector<std::int32_t> alone = order();
  std::array<std::future<std::vector<std::int32_t>>, 6> together;
  for (auto& result : together) result = std::async(std::launch::async, order);
  for (auto& result : together) EXPECT_TRUE(result.get() == alone);
}

}  // namespace
}  // namespace tetfem::detail
