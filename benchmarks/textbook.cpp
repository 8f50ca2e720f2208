#include "benchmarks/textbook.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/cpu_executor.hpp"

namespace tetfem::bench {
namespace {

template <class Real>
using Matrix = std::array<std::array<Real, 3>, 3>;

template <class Real>
[[gnu::always_inline]] inline Matrix<Real> cofactors(const Matrix<Real>& m) {
  const auto minor = [&](int i, int j, int k, int l) { return m[i][k] * m[j][l] - m[i][l] * m[j][k]; };
  return {{{minor(1, 2, 1, 2), minor(1, 2, 2, 0), minor(1, 2, 0, 1)},
           {minor(2, 0, 1, 2), minor(2, 0, 2, 0), minor(2, 0, 0, 1)},
           {minor(0, 1, 1, 2), minor(0, 1, 2, 0), minor(0, 1, 0, 1)}}};
}

template <class Real>
[[gnu::always_inline]] inline Real dot(const std::array<Real, 3>& a, const std::array<Real, 3>& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

double parameter(const Setup& setup, const char* name) { return setup.materials.front().parameters.at(name).front(); }

}  // namespace

template <class Real>
TextbookSolver<Real>::TextbookSolver(const TetMesh& mesh, const Setup& setup, const std::vector<Vector>& displacements)
    : shear_(static_cast<Real>(parameter(setup, "young") / (2 + 2 * parameter(setup, "poisson")))),
      bulk_(static_cast<Real>(parameter(setup, "young") / (3 - 6 * parameter(setup, "poisson")))),
      inverse_masses_(mesh.nodes.size()),
      velocities_(mesh.nodes.size()),
      forces_(mesh.nodes.size()) {
  elements_.reserve(mesh.tets.size());
  for (const Tet& tet : mesh.tets) {
    Matrix<double> edges{};
    for (int i = 0; i < 9; ++i) edges[i / 3][i % 3] = mesh.nodes[tet[1 + i / 3]][i % 3] - mesh.nodes[tet[0]][i % 3];
    const Matrix<double> normals = cofactors(edges);
    const double determinant = dot(edges[0], normals[0]);
    ElementData element{tet, {}, static_cast<Real>(std::abs(determinant) / 6)};
    for (int i = 0; i < 9; ++i)
      element.gradients[i / 3][i % 3] = static_cast<Real>(normals[i / 3][i % 3] / determinant);
    elements_.push_back(element);
    for (const int node : tet)
      inverse_masses_[node] += static_cast<Real>(setup.materials.front().density) * element.volume / 4;
  }
  for (Real& mass : inverse_masses_) mass = mass > 0 ? 1 / mass : 0;
  for (const Support& support : setup.supports) {
    for (const int node : support.nodes) inverse_masses_[node] = 0;
  }
  for (const Vector& u : displacements) {
    displacements_.push_back({static_cast<Real>(u[0]), static_cast<Real>(u[1]), static_cast<Real>(u[2])});
  }
}

template <class Real>
void TextbookSolver<Real>::find_forces() {
#ifdef __x86_64__
  // The baseline gets fused multiply-adds where the library does.
  const auto with_fma = [this]() __attribute__((target("avx2,fma"), flatten)) { loop_over_elements(); };
  if (detail::best_instruction_set() != detail::InstructionSet::baseline) return with_fma();
#endif
  loop_over_elements();
}

template <class Real>
void TextbookSolver<Real>::loop_over_elements() {
  std::ranges::fill(forces_, Triple{});
  for (const ElementData& element : elements_) {
    Matrix<Real> f{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int a = 0; a < 3; ++a) {
      for (int i = 0; i < 3; ++i) {
        const Real change = displacements_[element.nodes[a + 1]][i] - displacements_[element.nodes[0]][i];
        for (int j = 0; j < 3; ++j) f[i][j] += change * element.gradients[a][j];
      }
    }
    const Matrix<Real> cofactor = cofactors(f);
    const Real j = dot(f[0], cofactor[0]);
    const Real root = std::cbrt(j);
    const Real of_f = element.volume * shear_ / (root * root);
    const Real i1 = dot(f[0], f[0]) + dot(f[1], f[1]) + dot(f[2], f[2]);
    const Real of_cofactor = element.volume * bulk_ * (j - 1) - of_f * i1 / (3 * j);
    for (int i = 0; i < 3; ++i) {
      Triple stress{};
      for (int k = 0; k < 3; ++k) stress[k] = of_f * f[i][k] + of_cofactor * cofactor[i][k];
      const Triple shares{dot(stress, element.gradients[0]), dot(stress, element.gradients[1]),
                          dot(stress, element.gradients[2])};
      for (int a = 0; a < 3; ++a) forces_[element.nodes[a + 1]][i] += shares[a];
      forces_[element.nodes[0]][i] -= shares[0] + shares[1] + shares[2];
    }
  }
}

template <class Real>
std::vector<Vector> TextbookSolver<Real>::internal_forces() {
  find_forces();
  std::vector<Vector> forces;
  forces.reserve(forces_.size());
  for (const Triple& f : forces_) forces.push_back({f[0], f[1], f[2]});
  return forces;
}

template <class Real>
void TextbookSolver<Real>::step(Real dt) {
  find_forces();
  for (std::size_t node = 0; node < forces_.size(); ++node) {
    for (int i = 0; i < 3; ++i) {
      velocities_[node][i] -= dt * inverse_masses_[node] * forces_[node][i];
      displacements_[node][i] += dt * velocities_[node][i];
    }
  }
}

template class TextbookSolver<float>;
template class TextbookSolver<double>;

}  // namespace tetfem::bench
