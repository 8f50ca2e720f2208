#include "solver/layout/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "coloring/coloring.hpp"
#include "gpu/trace.hpp"
#include "kernels/cuda/tile_memory.hpp"
#include "kernels/partial_sums.hpp"
#include "kernels/terms/actuator_stage.hpp"
#include "solver/model/actuators.hpp"

namespace tetfem::detail {
namespace {

int real_bytes(const Target& target) { return target.options.precision == Precision::float32 ? 4 : 8; }

TileShape overridden(TileShape shape, const Tuning& tuning) {
  if (tuning.fans_per_tile > 0) shape.fans_per_tile = tuning.fans_per_tile;
  if (tuning.longest_fan > 0) shape.longest_fan = tuning.longest_fan;
  if (tuning.tile_multiple > 0) shape.tile_multiple = tuning.tile_multiple;
  if (tuning.tile_bytes > 0) shape.max_bytes = tuning.tile_bytes;
  return shape;
}

// A tile stays in a core's second-level cache. The shape never depends on the thread count, or the bits would.
TileShape cpu_shape(int tets, bool quadratic) {
  if (quadratic) tets = static_cast<int>(std::min<std::int64_t>(4LL * tets, INT_MAX));  // for the work that they are
  // More tiles can feed more threads, but have more border nodes.
  const auto wanted = static_cast<unsigned>(std::clamp(std::sqrt(tets / 256.0), 1.0, 64.0));
  return {.fans_per_tile = 2048, .tile_multiple = static_cast<int>(std::bit_floor(wanted)), .uses_slots = false};
}

// Short fans when there are few elements: more threads share them, and a step is over sooner.
int gpu_fan_length(int tets, const GpuInfo& gpu) {
  return std::clamp(1 + tets / (384 * gpu.multiprocessors), 1, max_fan_length);
}

TileShape streamed_shape(const ModelData& model, const Target& target, const GpuInfo& gpu) {
  constexpr int reserved_bytes = 1024;  // by the system, for each block
  const int tets = count_of(model.mesh.tets);
  const int bytes = real_bytes(target);
  const int multiprocessors =
      std::max(1, gpu.multiprocessors - (model.has_contact() ? multiprocessors_left_to_contact : 0));
  TileShape shape{
      .longest_fan = gpu_fan_length(tets, gpu),
      .tile_multiple = std::clamp(tets / (model.is_quadratic() ? 32 : 128), 1, multiprocessors),
      .bytes_per_node = tile_bytes_per_node(bytes, model.pressure_channels()),
      .bytes_per_slot = tile_bytes_per_slot(bytes),
      .max_bytes = gpu.shared_bytes_per_multiprocessor / streamed_tiles_per_multiprocessor - reserved_bytes};
  // In a well-shaped tile a fan brings up to 9 slots and 1.5 nodes, and a quadratic element 11.5 and 2.1. Whole warps.
  const int fitting =
      shape.max_bytes / (model.is_quadratic() ? (115 * shape.bytes_per_slot + 21 * shape.bytes_per_node) / 10
                                              : 9 * shape.bytes_per_slot + 3 * shape.bytes_per_node / 2);
  shape.fans_per_tile = std::max(32, fitting / 32 * 32);
  // If a multiprocessor gets more than one tile, a pass has whole waves of blocks.
  if (tets / (model.is_quadratic() ? 1 : 4) > shape.fans_per_tile * multiprocessors)
    shape.tile_multiple = streamed_tiles_per_multiprocessor * multiprocessors;
  return shape;
}

// About a warp of loads for each of their schedulers, but the tiles keep most of the GPU.
int helper_blocks(const ModelData& model, const GpuInfo& gpu) {
  if (!model.conditions.has_stages) return 0;
  const int threads = 3 * count_of(model.table(load_table)) + items_per_group * count_of(model.table(actuator_table));
  return 1 + std::min(threads / helped_tile_threads, gpu.multiprocessors / 8);
}

// One tile for each multiprocessor that is no helper. Empty if the mesh is clearly too large for that.
std::optional<TileShape> resident_shape(const ModelData& model, const Target& target, const GpuInfo& gpu) {
  if (target.options.assembly != Assembly::gather || !model.part.neighbours.empty() || !target.tuning.allow_resident ||
      !gpu.cooperative_launch) {
    return std::nullopt;
  }
  // Contact is quicker in kernels of its own, which have more registers.
  const bool can_be_helped =
      target.options.precision == Precision::float32 && !model.has_contact() && model.part.is_whole();
  const int blocks = std::min(gpu.multiprocessors - helper_blocks(model, gpu), most_resident_tiles);
  if ((model.conditions.has_stages && !can_be_helped) || blocks < 1) return std::nullopt;
  const int tets = count_of(model.mesh.tets);
  TileShape shape = streamed_shape(model, target, gpu);
  shape.tile_multiple = std::min(shape.tile_multiple, blocks);
  shape.fans_per_tile = INT_MAX;
  shape.bytes_per_node += resident_extra_bytes_per_node(real_bytes(target));
  shape.max_bytes = gpu.shared_bytes_per_block;
  const double least_bytes = model.is_quadratic()
                                 ? tets * (11 * shape.bytes_per_slot + 1.7 * shape.bytes_per_node)
                                 : 1.4 * tets * shape.bytes_per_slot + 0.22 * tets * shape.bytes_per_node;
  if (least_bytes > 1.0 * blocks * shape.max_bytes) return std::nullopt;
  return shape;
}

// For each of the model's `nodes`, whether other ranks have it too. Empty if there is no partition interface.
std::vector<bool> on_interface(const Part& part, std::span<const std::int32_t> nodes) {
  if (part.neighbours.empty()) return {};
  std::vector<bool> shared(part.ghost.size());
  for (const int node : part.shared.items) shared[node] = true;
  std::vector<bool> found(nodes.size());
  for (int i = 0; i < count_of(nodes); ++i) found[i] = shared[nodes[i]];
  return found;
}

void choose_tiles(const OrderedMesh& ordered, const ModelData& model, const Target& target, Plan& plan) {
  const TraceRange range("tile");
  const auto tile = [&](const TileShape& shape) {
    plan.tiling =
        make_tiles(ordered, overridden(shape, target.tuning), on_interface(model.part, ordered.original_node));
  };
  if (!target.gpu) return tile(cpu_shape(count_of(ordered.tets), model.is_quadratic()));
  if (const std::optional<TileShape> shape = resident_shape(model, target, *target.gpu)) {
    tile(*shape);
    const int helpers = helper_blocks(model, *target.gpu);
    plan.resident = count_of(plan.tiling.tiles) <= std::min(target.gpu->multiprocessors - helpers, most_resident_tiles);
    plan.helpers = plan.resident ? helpers : 0;
    if (plan.resident) return;
  }
  tile(streamed_shape(model, target, *target.gpu));
}

Coloring color_units(const Csr& unit_nodes, int node_count, const GpuInfo* gpu) {
  const TraceRange range("colour");
  const Csr node_units = transpose(unit_nodes, node_count);
  const ConflictGraph graph = ConflictGraph::of_sharing(unit_nodes, node_units);
  if (gpu != nullptr) return color_on_gpu(graph, gpu->number);
  return color_on_host(graph);
}

// Sorts units of work by colour, and fills in where each starts. Those at the partition interface get colours of their
// own, and go first. An empty `coloring` is of one colour.
template <class Unit>
void sort_by_color(std::vector<Unit>& units, Coloring coloring, const Csr& unit_nodes,
                   const std::vector<bool>& interface, Plan& plan) {
  plan.color_starts = {0, count_of(units)};
  if (coloring.color_of.empty() && interface.empty()) return;
  const int colors = std::max(coloring.color_count, 1);
  coloring.color_of.resize(units.size());
  for (int unit = 0; unit < count_of(units); ++unit) {
    const bool outer =
        !interface.empty() && std::ranges::any_of(unit_nodes[unit], [&](int node) { return interface[node]; });
    if (!outer) coloring.color_of[unit] += colors;
  }
  const Csr classes = group_by_key(coloring.color_of, 2 * colors);
  std::vector<Unit> sorted;
  sorted.reserve(units.size());
  for (const int unit : classes.items) sorted.push_back(units[unit]);
  units = std::move(sorted);
  plan.color_starts = {0};
  for (int color = 0; color < 2 * colors; ++color) {
    if (!classes[color].empty()) plan.color_starts.push_back(classes.offsets[color + 1]);
    if (color < colors) plan.outer_colors = count_of(plan.color_starts) - 1;
  }
}

// The nodes of the listed tetrahedra.
Csr rows_of(const OrderedMesh& ordered, std::span<const std::int32_t> tets) {
  Csr rows;
  for (const int tet : tets) {
    std::ranges::copy(ordered.tets[tet], std::back_inserter(rows.items));
    if (!ordered.edge_nodes.empty()) std::ranges::copy(ordered.edge_nodes[tet], std::back_inserter(rows.items));
    rows.close_row();
  }
  return rows;
}

void plan_flat(OrderedMesh ordered, const Part& part, const Target& target, Plan& plan) {
  plan.original_node = std::move(ordered.original_node);
  plan.tiling.first_shared_edge_node = ordered.corner_count;
  const int tets = count_of(ordered.tets);
  const int nodes = count_of(plan.original_node);
  const bool colored = target.options.assembly == Assembly::colored;
  const std::vector<bool> interface = on_interface(part, plan.original_node);
  // Elements that share an edge node share corners too.
  const Csr corners = colored || !interface.empty() ? detail::rows_of(ordered.tets) : Csr{};
  std::vector<std::int32_t> order(tets);
  std::iota(order.begin(), order.end(), 0);
  sort_by_color(order, colored ? color_units(corners, nodes, target.gpu ? &*target.gpu : nullptr) : Coloring{}, corners,
                interface, plan);
  for (const int tet : order) {
    plan.tets.push_back(ordered.tets[tet]);
    if (ordered.edge_nodes.empty()) continue;
    const EdgeNodes& e = ordered.edge_nodes[tet];
    plan.tets.insert(plan.tets.end(), {{e[0], e[1], e[2], e[3]}, {e[4], e[5], 0, 0}});
  }
  if (target.options.assembly == Assembly::gather) {
    const int each = ordered.edge_nodes.empty() ? 4 : quadratic_nodes;
    plan.sources = group_by_key(rows_of(ordered, order).items, nodes);
    for (std::int32_t& use : plan.sources.items) use = flat_source(tets, use / each, use % each);
  }
}

// The tiles are in the order of their colours.
std::vector<Turn> turns_of(const Tiling& tiling, int node_count) {
  std::vector<std::uint16_t> counts(node_count);
  std::vector<Turn> turns(tiling.border_nodes.size());
  for (const Tile& tile : tiling.tiles) {
    for (int i = tile.first_border; i < tile.first_border + tile.node_count - tile.interior_count; ++i)
      turns[i].earlier = counts[tiling.border_nodes[i]]++;
  }
  for (int i = 0; i < count_of(turns); ++i)
    turns[i].later = static_cast<std::uint16_t>(counts[tiling.border_nodes[i]] - turns[i].earlier - 1);
  return turns;
}

void plan_tiled(const OrderedMesh& ordered, const ModelData& model, const Target& target, Plan& plan) {
  choose_tiles(ordered, model, target, plan);
  Tiling& tiling = plan.tiling;
  plan.original_node = std::move(tiling.ordered_node);
  for (std::int32_t& node : plan.original_node) node = ordered.original_node[node];

  Csr tile_nodes{{}, tiling.border_nodes};  // counted from the first shared node
  for (std::int32_t& node : tile_nodes.items) node -= tiling.first_shared_node;
  for (const Tile& tile : tiling.tiles) tile_nodes.offsets.push_back(tile.first_border);
  tile_nodes.offsets.push_back(count_of(tile_nodes.items));
  const int shared_nodes = count_of(plan.original_node) - tiling.first_shared_node;
  // Tiles are few, and even classes keep every pass busy: both speak for the host's colouring.
  const bool colored = target.options.assembly == Assembly::colored;
  sort_by_color(tiling.tiles, colored ? color_units(tile_nodes, shared_nodes, nullptr) : Coloring{}, tile_nodes,
                on_interface(model.part, std::span(plan.original_node).last(shared_nodes)), plan);
  if (target.options.assembly == Assembly::gather) plan.sources = group_by_key(tile_nodes.items, shared_nodes);
  if (colored && target.gpu) plan.turns = turns_of(tiling, count_of(plan.original_node));
}

}  // namespace

Plan make_plan(const ModelData& model, const Target& target) {
  const TraceRange range("plan");
  OrderedMesh ordered = order_for_locality(model.mesh, model.report.bounds, target.tuning.tets_per_part,
                                           model.materials.arrays.entry_of_unit);
  Plan plan;
  if (target.options.layout == Layout::flat) {
    plan_flat(std::move(ordered), model.part, target, plan);
  } else {
    plan_tiled(ordered, model, target, plan);
  }
  // The copies that cuts add count as shared nodes, which no unit of work reaches.
  for (int node = count_of(model.mesh.nodes); node < model.node_capacity(); ++node) {
    plan.original_node.push_back(node);
    if (target.options.assembly == Assembly::gather) plan.sources.close_row();
  }
  return plan;
}

}  // namespace tetfem::detail
