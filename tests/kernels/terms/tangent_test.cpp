// Each stage's product with its tangent, against central differences of its forces.

#include <random>

#include "kernels/terms/stages.hpp"
#include "solver/common/vectors.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using NodalValues = std::array<detail::Vec4<double>, 4>;

// The stage has one item, which loads node 0 of four.
template <class Stage>
void expect_tangent_matches(Stage stage) {
  std::mt19937 random(5);
  std::normal_distribution<double> normal;
  std::array<NodalValues, 4> drawn{};
  for (NodalValues& values : drawn) {
    for (auto& value : values) value = {normal(random), normal(random), normal(random), 0};
  }
  const NodalValues& change = drawn[2];
  detail::NodeLoad<double> load{};
  stage.in = {drawn[0].data(), drawn[1].data(), &load, {nullptr, drawn[3].data(), 0}};
  const detail::Vec product = stage.tangent_product(0, change.data());
  const auto weight_at = [&](double step) {
    NodalValues moved = drawn[1];
    for (int node = 0; node < 4; ++node) moved[node] = with_w(xyz(moved[node]) + step * xyz(change[node]), 0.0);
    stage.in.displacement = moved.data();
    stage(0);
    return load.weight;
  };
  const detail::Vec difference = (1 / 2e-5) * (weight_at(1e-5) - weight_at(-1e-5));
  EXPECT_LT(relative_error({detail::array_of(product)}, {detail::array_of(difference)}), 1e-8);
}

constexpr detail::LoadedNode with_two_entries{0, 0, 0, 2};

TEST(StageTangents, OfAPressure) {
  const std::array<detail::OppositeEdge, 2> edges{{{1, 2}, {2, 3}}};
  expect_tangent_matches(detail::PressureStage<double>{{}, 1, &with_two_entries, edges.data()});
}

TEST(StageTangents, OfABed) {
  const std::array<detail::NodeConstraint<double>, 2> springs{
      {{{0.6, 0.8, 0}, 0.1, {3, 4, 0}, 0}, {{0, 0, 1}, 0, {0, 0, 5}, 0}}};
  expect_tangent_matches(detail::BedStage<double>{{}, 1, 1, &with_two_entries, springs.data()});
}

}  // namespace
}  // namespace tetfem::testing
