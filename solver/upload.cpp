#include "solver/upload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "mesh/parallel.hpp"
#include "mesh/repair.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// Gathers arrays into one allocation, so that a shortage of memory is known, with its size, before anything is copied.
class Arena {
 public:
  template <class T>
  void add_unset(T*& pointer, std::size_t count, const void* contents = nullptr) {
    arrays_.push_back(
        {bytes_, count * sizeof(T), contents, [&pointer](std::byte* at) { pointer = reinterpret_cast<T*>(at); }});
    bytes_ += (count * sizeof(T) + array_alignment - 1) / array_alignment * array_alignment;
  }

  template <class T, class Host>
  void add(T*& pointer, const std::vector<Host>& contents) {
    static_assert(sizeof(T) == sizeof(Host));
    add_unset(pointer, contents.size(), contents.data());
  }

  template <class Real>
  std::size_t place(Executor<Real>& executor) const {
    std::byte* const memory = executor.allocate(bytes_);
    for (const Array& array : arrays_) {
      array.point(memory + array.offset);
      if (array.contents != nullptr) executor.copy(memory + array.offset, array.contents, array.bytes);
    }
    return bytes_;
  }

 private:
  struct Array {
    std::size_t offset;
    std::size_t bytes;
    const void* contents;
    std::function<void(std::byte*)> point;
  };
  std::vector<Array> arrays_;
  std::size_t bytes_ = 0;
};

// Kernels find shapes from positions rounded to float. That must not flatten an element.
void check_fits_float(const ModelData& model, const Vector& centre) {
  std::vector<Vector> rounded = model.mesh.nodes;
  for (Vector& node : rounded) {
    for (int axis = 0; axis < 3; ++axis) node[axis] = static_cast<float>(node[axis] - centre[axis]);
  }
  std::vector<char> spoilt(model.mesh.tets.size());
  parallel_for(count_of(spoilt), light_work, [&](int index) {
    const double volume = signed_volume(rounded, model.mesh.tets[index]);
    const double ratio = volume / signed_volume(model.mesh.nodes, model.mesh.tets[index]);
    spoilt[index] = ratio > 0.5 && ratio < 2 && volume > 1e-30 && volume < 1e30 ? 0 : 1;
  });
  if (const auto found = std::ranges::find(spoilt, 1); found != spoilt.end()) {
    const Tet& tet = model.mesh.tets[found - spoilt.begin()];
    throw InputError(
        fmt::format("float cannot hold the shape of the tetrahedron with nodes {}, {}, {} and {}; use double precision",
                    tet[0], tet[1], tet[2], tet[3]));
  }
}

template <class Real>
struct NodesAtRest {
  std::vector<Vec4<Real>> rest, displacement, velocity;
  std::vector<Holders> holders;

  NodesAtRest(const ModelData& model, const std::vector<std::int32_t>& original_node, const Vector& centre)
      : rest(original_node.size()), displacement(rest.size()), velocity(rest.size()), holders(rest.size()) {
    parallel_for(count_of(rest), light_work, [&](int node) {
      const int original = original_node[node];
      const auto position = [&](int axis) {
        return static_cast<Real>(model.mesh.nodes[original][axis] - centre[axis]);
      };
      const double volume = model.node_volumes[original];
      const double mass = model.mass(original);
      holders[node] = model.holders[original];
      const bool held = std::ranges::any_of(holders[node].of_axis, [](int holder) { return holder != 0; });
      // The pressure pass sums 6 V (J - 1), and the node has a quarter of each V.
      rest[node] = {position(0), position(1), position(2), static_cast<Real>(model.material.bulk / (24 * volume))};
      displacement[node].w = static_cast<Real>(mass);
      velocity[node].w = static_cast<Real>((held ? -1 : 1) / mass);
    });
  }
};

Topology describe(const Options& options, const Plan& plan) {
  Topology topology{};
  topology.assembly = options.assembly;
  topology.layout = options.layout;
  topology.unit_count = plan.color_starts.back();
  topology.first_shared_node = plan.tiling.first_shared_node;
  topology.fan_count = count_of(plan.tiling.fans);
  for (const Tile& tile : plan.tiling.tiles) {
    topology.most_tile_nodes = std::max(topology.most_tile_nodes, tile.node_count);
  }
  topology.color_count = count_of(plan.color_starts) - 1;
  topology.color_starts = plan.color_starts.data();
  return topology;
}

}  // namespace

template <class Real>
Uploaded<Real> upload(const ModelData& model, const Options& options, const Plan& plan, Executor<Real>& executor) {
  const Vector centre = centre_of(model.report.bounds);
  if constexpr (std::is_same_v<Real, float>) check_fits_float(model, centre);
  const NodesAtRest<Real> at_rest(model, plan.original_node, centre);
  const std::size_t node_count = plan.original_node.size();

  Problem<Real> problem{};
  problem.topology = describe(options, plan);
  problem.material = {static_cast<Real>(model.material.shear), static_cast<Real>(model.material.bulk)};
  problem.nodal_pressure = model.setup.element == Element::anp;

  Arena arena;
  NodeFields<Real>& nodes = problem.nodes;
  nodes.count = static_cast<int>(node_count);
  arena.add(nodes.rest, at_rest.rest);
  arena.add(nodes.displacement, at_rest.displacement);
  arena.add(nodes.velocity, at_rest.velocity);
  arena.add(nodes.holders, at_rest.holders);
  arena.add_unset(nodes.pressure, problem.nodal_pressure ? node_count : 0);
  arena.add_unset(nodes.scratch, node_count);
  const std::vector<Vec3<Real>> nothing_saved(node_count);
  arena.add(nodes.saved_displacement, nothing_saved);
  arena.add(nodes.saved_partner, nothing_saved);

  Topology& topology = problem.topology;
  arena.add(topology.tets, plan.tets);
  arena.add(topology.tiles, plan.tiling.tiles);
  arena.add(topology.fans, plan.tiling.fans);
  arena.add(topology.slot_ranges, plan.tiling.slot_ranges);
  arena.add(topology.border_nodes, plan.tiling.border_nodes);
  arena.add(topology.source_starts, plan.sources.offsets);
  arena.add(topology.sources, plan.sources.items);
  const bool gather = options.assembly == Assembly::gather;
  const std::vector<Vec4<Real>> running_sums(gather ? 0 : node_count - topology.first_shared_node);
  if (gather) {
    arena.add_unset(problem.partials, plan.sources.items.size());
  } else {
    arena.add(problem.partials, running_sums);
  }
  const std::vector<unsigned long long> no_inversions(2);
  arena.add(problem.nodes.inversions, no_inversions);

  const std::size_t bytes = arena.place(executor);
  return {problem, bytes};
}

template Uploaded<float> upload(const ModelData&, const Options&, const Plan&, Executor<float>&);
template Uploaded<double> upload(const ModelData&, const Options&, const Plan&, Executor<double>&);

}  // namespace tetfem::detail
