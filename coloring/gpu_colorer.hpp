#pragma once

#include "coloring/coloring.hpp"
#include "gpu/runtime.hpp"

namespace tetfem::detail {

/// A graph on the current GPU, with the room to colour it.
///
/// Vertices enter in waves, in a pseudo-random order. In each round every waiting vertex proposes a colour that no
/// coloured neighbour has, and keeps it unless a neighbour of higher priority proposed the same. A round reads only
/// what the round before it wrote, so scheduling cannot change the result.
class GpuColorer {
 public:
  explicit GpuColorer(const ConflictGraph& host_graph);

  /// Returns when every vertex has a colour.
  void color();
  [[nodiscard]] Coloring result() const;

 private:
  Stream stream_ = make_stream();
  DeviceMemory memory_;
  ConflictGraph graph_;
  std::int32_t* order_ = nullptr;     // [vertices]
  std::int32_t* color_of_ = nullptr;  // [vertices]
  std::int32_t* proposal_ = nullptr;  // [vertices]
  std::int32_t* losers_ = nullptr;    // [2][vertices]: of the even and the odd rounds
  std::int32_t* counts_ = nullptr;    // [2]: of the losers
};

}  // namespace tetfem::detail
