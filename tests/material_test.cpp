#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <random>

#include "kernels/materials/neo_hookean.hpp"

namespace tetfem::detail {
namespace {

using Entries = std::array<double, 9>;  // a matrix, by rows

constexpr NeoHookean<double> tissue{.shear = 1000, .bulk = 9000};

Deformation<double> deformation(const Entries& h) { return deformation_from(std::bit_cast<Mat3<double>>(h)); }

double energy(const NeoHookean<double>& material, const Entries& h) {
  const Deformation<double> d = deformation(h);
  return material.respond(d, {}).energy + material.bulk / 2 * d.dilatation * d.dilatation;
}

Entries stress(const NeoHookean<double>& material, const Entries& h) {
  const Deformation<double> d = deformation(h);
  return std::bit_cast<Entries>(material.stress(d, material.bulk * d.dilatation));
}

Entries moved(Entries h, const Entries& direction, double distance) {
  for (int i = 0; i < 9; ++i) h[i] += distance * direction[i];
  return h;
}

class NeoHookeanTest : public ::testing::Test {
 protected:
  Entries random_matrix(double size) {
    Entries entries{};
    for (double& entry : entries) entry = size * uniform_(random_);
    return entries;
  }

 private:
  std::mt19937 random_{7};
  std::uniform_real_distribution<double> uniform_{-1, 1};
};

TEST_F(NeoHookeanTest, StressIsTheGradientOfTheEnergyEvenWhenInverted) {
  int inverted = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const Entries h = random_matrix(trial < 200 ? 0.3 : 1.5);
    inverted += deformation(h).dilatation < -1 ? 1 : 0;
    const Entries piola = stress(tissue, h);
    for (int i = 0; i < 9; ++i) {
      Entries unit{};
      unit[i] = 1;
      const double slope = (energy(tissue, moved(h, unit, 1e-6)) - energy(tissue, moved(h, unit, -1e-6))) / 2e-6;
      ASSERT_NEAR(piola[i], slope, 1e-6 * (std::abs(slope) + tissue.bulk)) << "trial " << trial;
    }
  }
  EXPECT_GT(inverted, 20);
}

TEST_F(NeoHookeanTest, SimpleShearMatchesTheClosedForm) {
  const double gamma = 0.7;
  const Entries h{0, gamma, 0, 0, 0, 0, 0, 0, 0};
  EXPECT_NEAR(energy(tissue, h), tissue.shear * gamma * gamma / 2, 1e-9);
  EXPECT_NEAR(stress(tissue, h)[1], tissue.shear * gamma, 1e-9);
  EXPECT_NEAR(stress(tissue, h)[8], -tissue.shear * gamma * gamma / 3, 1e-9);
}

TEST_F(NeoHookeanTest, FlatAndInvertedElementsPushBack) {
  for (const double stretch : {0.5, 0.1, 0.0, -0.1, -1.0, -3.0}) {
    const double along = stress(tissue, {stretch - 1, 0, 0, 0, 0, 0, 0, 0, 0})[0];
    EXPECT_TRUE(std::isfinite(along));
    EXPECT_LT(along, 0) << stretch;
  }
}

TEST_F(NeoHookeanTest, TinyStrainsKeepTheirDigitsInFloat) {
  constexpr NeoHookean<float> in_float{.shear = 1000, .bulk = 9000};
  for (int trial = 0; trial < 100; ++trial) {
    const Entries h = random_matrix(1e-6);
    std::array<float, 9> rounded{};
    for (int i = 0; i < 9; ++i) rounded[i] = static_cast<float>(h[i]);
    const Deformation<float> d = deformation_from(std::bit_cast<Mat3<float>>(rounded));
    const auto got = std::bit_cast<std::array<float, 9>>(in_float.stress(d, in_float.bulk * d.dilatation));
    for (int i = 0; i < 9; ++i) ASSERT_NEAR(got[i], stress(tissue, h)[i], 1e-6 * 1e-6 * tissue.bulk);
  }
}

// Directions are sums of outer products, as an element's nodes make them.
TEST_F(NeoHookeanTest, ModulusBoundsTheCurvature) {
  for (int trial = 0; trial < 20'000; ++trial) {
    const NeoHookean<double> material{.shear = 1000, .bulk = trial % 2 == 0 ? 700.0 : 50'000.0};
    const Entries h = random_matrix(0.001 * (trial % 1200));
    Entries direction{};
    double size = 0;
    for (int term = 0; term <= trial % 3; ++term) {
      const Entries v = random_matrix(1);
      for (int i = 0; i < 9; ++i) direction[i] += v[i / 3] * v[3 + i % 3];
      size += std::hypot(v[0], v[1], v[2]) * std::hypot(v[3], v[4], v[5]);
    }
    const Entries ahead = stress(material, moved(h, direction, 1e-6));
    const Entries behind = stress(material, moved(h, direction, -1e-6));
    double curvature = 0;
    for (int i = 0; i < 9; ++i) curvature += direction[i] * (ahead[i] - behind[i]) / 2e-6;
    const Deformation<double> d = deformation(h);
    ASSERT_LE(curvature, 1.0001 * modulus_bound(material.respond(d, {}), material.bulk, material.bulk * d.dilatation) *
                             size * size)
        << trial;
  }
  EXPECT_NEAR(modulus_bound(tissue.respond(deformation({}), {}), tissue.bulk, 0.0), tissue.bulk + 4 * tissue.shear / 3,
              1e-9);
}

}  // namespace
}  // namespace tetfem::detail
