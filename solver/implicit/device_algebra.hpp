#pragma once

#include "solver/device/arena.hpp"
#include "solver/engine/engine.hpp"

namespace tetfem::detail {

/// Vectors of triples on the device of an engine in double. Those over its nodes are in its own order, and
/// end with the point masses of free tools.
class DeviceAlgebra {
 public:
  DeviceAlgebra(const EngineInDouble& engine, int point_masses);

  [[nodiscard]] const EngineInDouble& engine() const { return engine_; }
  [[nodiscard]] int nodes() const { return fields_.count; }
  /// The engine's, with the point masses counted.
  [[nodiscard]] const NodeFields<double>& fields() const { return fields_; }
  /// Zeros, which last as long as the engine.
  [[nodiscard]] Triple* make_vector(int count) const;
  /// Makes one over the nodes when it is first asked for.
  Triple* made(Triple*& vector) const { return vector != nullptr ? vector : vector = make_vector(nodes()); }
  void run(const AlgebraKernel& kernel) const { engine_.executor.run_algebra(kernel); }

  /// Room for the rows of a kernel over the nodes.
  [[nodiscard]] double* summands() const { return summands_; }
  [[nodiscard]] std::array<double, 3> totals(int rows) const;

  /// out = a x + b y, over the nodes.
  void combine(Triple* out, double a, const Triple* x, double b = 0, const Triple* y = nullptr) const {
    run(CombineKernel{nodes(), out, a, x, b, y});
  }
  [[nodiscard]] double dot_product(Triple* x, const Triple* y) const;
  /// The 4-norm, which is a little above the longest triple.
  [[nodiscard]] double reach(Triple* x) const;

  /// In the model's order. Nodes that are not simulated get zeros, and so do point masses in an upload.
  [[nodiscard]] std::vector<Vector> download(const Triple* x, std::size_t model_nodes) const;
  void upload(std::span<const Vector> values, Triple* out) const;

 private:
  EngineInDouble engine_;
  NodeFields<double> fields_;
  int pieces_ = 1;  // of a row of summands
  const std::int64_t* starts_ = nullptr;
  double* summands_ = nullptr;
  double* totals_ = nullptr;
};

}  // namespace tetfem::detail
