#include "solver/implicit/device_algebra.hpp"

#include "mesh/parallel.hpp"
#include "solver/common/unset_vector.hpp"

namespace tetfem::detail {
namespace {

// A row is summed in pieces, so that a whole device is at work.
constexpr int most_pieces = 128;
constexpr int least_piece = 2048;

}  // namespace

DeviceAlgebra::DeviceAlgebra(const EngineInDouble& engine, int point_masses) : engine_(engine), fields_(engine.nodes) {
  fields_.count += point_masses;
  pieces_ = std::clamp(nodes() / least_piece, 1, most_pieces);
  const std::int64_t count = nodes();
  std::vector<std::int64_t> starts;
  for (int piece = 0; piece <= 3 * pieces_; ++piece) starts.push_back(piece * count / pieces_);
  Arena arena;
  arena.add(starts_, starts);
  arena.add_unset(summands_, 3 * count);
  arena.add_unset(totals_, starts.size());
  arena.place(engine_.executor);
  run(CombineKernel{nodes(), reinterpret_cast<Triple*>(summands_), 0, nullptr});
}

Triple* DeviceAlgebra::make_vector(int count) const {
  auto* const vector = reinterpret_cast<Triple*>(engine_.executor.allocate(count * sizeof(Triple)));
  run(CombineKernel{count, vector, 0, nullptr});
  return vector;
}

std::array<double, 3> DeviceAlgebra::totals(int rows) const {
  std::array<double, std::size_t{3} * most_pieces> pieces{};
  engine_.executor.sum_rows({rows * pieces_, starts_, summands_}, totals_);
  engine_.executor.copy(pieces.data(), totals_, sizeof(double) * rows * pieces_);
  std::array<double, 3> sums{};
  for (int piece = 0; piece < rows * pieces_; ++piece) sums[piece / pieces_] += pieces[piece];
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
  UnsetVector<Triple> own(nodes());
  engine_.executor.copy(own.data(), x, std::span(own).size_bytes());
  std::vector<Vector> values(model_nodes);
  parallel_for(engine_.nodes.count, light_work, [&](int node) { values[engine_.order[node]] = array_of(own[node]); });
  return values;
}

void DeviceAlgebra::upload(std::span<const Vector> values, Triple* out) const {
  UnsetVector<Triple> own(nodes());
  parallel_for(nodes(), light_work,
               [&](int node) { own[node] = node < engine_.nodes.count ? vec_of(values[engine_.order[node]]) : Vec{}; });
  engine_.executor.copy(out, own.data(), std::span(own).size_bytes());
}

}  // namespace tetfem::detail
