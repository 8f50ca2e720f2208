#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "gpu/gpu.hpp"
#include "tests/support/oracle.hpp"
#include "tetfem/error.hpp"
#include "tetfem/simulation.hpp"

#define SKIP_WITHOUT_GPU() \
  if (tetfem::detail::count_gpus().count == 0) GTEST_SKIP() << tetfem::detail::count_gpus().why_none

namespace tetfem::testing {

/// The width of a cell in the meshes below, m.
inline constexpr double cell = 0.01;

/// A jittered box of cells.
[[nodiscard]] TetMesh box_of(int x_cells, int y_cells, int z_cells);
/// Exactly `count` tetrahedra of a jittered cube. Nodes and elements are shuffled, windings are mixed, and some nodes
/// are unused.
[[nodiscard]] TetMesh shuffled_mesh(int count);
/// Every tetrahedron has node 0, at the centre of a cube with `cells` squares along each edge.
[[nodiscard]] TetMesh star_mesh(int cells);

/// With a node on every edge, off its middle by up to `bulge` of its length along each axis on which its ends differ.
[[nodiscard]] TetMesh with_edge_nodes(TetMesh mesh, double bulge = 0);

/// A new node, very near a face, splits an element into a sliver of this share of its volume, and three sound ones.
/// They come last, in that order.
void add_sliver(TetMesh& mesh, int element, double share);

[[nodiscard]] std::vector<std::int32_t> nodes_where(const TetMesh& mesh,
                                                    const std::function<bool(const Vector&)>& test);
[[nodiscard]] std::vector<std::int32_t> all_nodes(const TetMesh& mesh);
/// The nodes on the plane where coordinate `axis` is `at`.
[[nodiscard]] std::vector<std::int32_t> side_of(const TetMesh& mesh, int axis, double at);
/// The planes x = 0, y = 0 and z = 0, along which nodes can slide.
[[nodiscard]] std::vector<Support> rollers(const TetMesh& mesh);
/// A function of the rest position, and 0 at unused nodes.
[[nodiscard]] Field field_of(const TetMesh& mesh, const std::function<Vector(const Vector&)>& function);
/// Smooth waves with strains of about `strain`, and noise of a tenth of that.
[[nodiscard]] Field wavy_field(const TetMesh& mesh, double strain, unsigned seed = 1);

[[nodiscard]] Material neo_hookean(double young, double poisson, double density = 1000);
/// With no mass scaling.
[[nodiscard]] Setup dynamic_setup(std::int64_t steps, Element element = Element::anp);

/// These read into arrays of not-a-number.
[[nodiscard]] Field displacements_of(Simulation& simulation, const TetMesh& mesh);
[[nodiscard]] Field velocities_of(Simulation& simulation, const TetMesh& mesh);
[[nodiscard]] Field forces_of(Simulation& simulation, const TetMesh& mesh);

[[nodiscard]] Field reactions_of(Simulation& simulation);
[[nodiscard]] std::vector<ElementResult> elements_of(Simulation& simulation, const TetMesh& mesh);

/// The longest stable step of a body in this shape, s, by power iteration on differences of its forces. Its supports
/// must hold their nodes in every direction.
[[nodiscard]] double true_limit(const TetMesh& mesh, Setup setup, const std::vector<double>& inertias,
                                const Field& shape);

[[nodiscard]] double largest(const Field& field);
/// The largest difference over the largest wanted value. Infinite if anything is not finite.
[[nodiscard]] double relative_error(const Field& got, const Field& wanted);

/// The message of the exception that `action` throws, or "no error".
template <class Exception = InputError, class Action>
std::string message_of(Action action) {
  try {
    static_cast<void>(action());
  } catch (const Exception& error) {
    return error.what();
  }
  return "no error";
}

/// Runs each test on the CPU and, where there is one, on a GPU.
class OnEachDevice : public ::testing::TestWithParam<Device> {
 protected:
  void SetUp() override;
  [[nodiscard]] static Options in_float() { return {.device = GetParam()}; }
  [[nodiscard]] static Options in_double() { return {.device = GetParam(), .precision = Precision::float64}; }
};

[[nodiscard]] std::string device_label(const ::testing::TestParamInfo<Device>& info);

#define RUN_ON_EACH_DEVICE(Suite) \
  INSTANTIATE_TEST_SUITE_P(Each, Suite, ::testing::Values(Device::cpu, Device::cuda), device_label)

}  // namespace tetfem::testing
