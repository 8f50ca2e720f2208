#include "solver/implicit/device_algebra.hpp"

namespace tetfem::detail {

DeviceAlgebra::DeviceAlgebra(const EngineInDouble& engine) : engine_(engine) {
  const std::int64_t count = nodes();
  Arena arena;
  arena.add(starts_, std::vector{0 * count, count, 2 * count, 3 * count});
  arena.add_zeros(summands_, 3 * count);
  arena.add_zeros(totals_, 3);
  arena.place(engine_.executor);
}

Triple* DeviceAlgebra::make_vector(int count) const {
  auto* const vector = reinterpret_cast<Triple*>(engine_.executor.allocate(count * sizeof(Triple)));
  run(CombineKernel{count, vector, 0, nullptr});
  return vector;
}

std::array<double, 3> DeviceAlgebra::totals(int rows) const {
  std::array<double, 3> sums{};
  engine_.executor.sum_rows({rows, starts_, summands_}, totals_);
  engine_.executor.copy(sums.data(), totals_, rows * sizeof(double));
  return sums;
}

double DeviceAlgebra::dot_product(Triple* x, const Triple* y) const {
  run(CombineKernel{nodes(), x, 1, x, 0, nullptr, summands_, y});
  return totals(2)[1];
}

double DeviceAlgebra::reach(Triple* x) const {
  run(CombineKernel{nodes(), x, 1, x, 0, nullptr, summands_});
  return std::sqrt(std::sqrt(totals(1)[0]));
}

std::vector<Vector> DeviceAlgebra::download(const Triple* x, std::size_t model_nodes) const {
  std::vector<Triple> own(nodes());
  engine_.executor.copy(own.data(), x, std::span(own).size_bytes());
  std::vector<Vector> values(model_nodes);
  for (int node = 0; node < nodes(); ++node) values[engine_.order[node]] = array_of(own[node]);
  return values;
}

void DeviceAlgebra::upload(std::span<const Vector> values, Triple* out) const {
  std::vector<Triple> own(nodes());
  for (int node = 0; node < nodes(); ++node) own[node] = vec_of(values[engine_.order[node]]);
  engine_.executor.copy(out, own.data(), std::span(own).size_bytes());
}

}  // namespace tetfem::detail
