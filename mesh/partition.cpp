#include "mesh/partition.hpp"

#include <fmt/core.h>
#include <metis.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <numeric>

#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

static_assert(std::is_same_v<idx_t, std::int32_t>, "METIS must be built with 32-bit indices");

// METIS draws from rand() and swaps the handlers of SIGTERM and SIGABRT. This lets one call run at a time, on a
// generator of its own, and hands the application's generator and handlers back afterwards.
class MetisTurn {
 public:
  MetisTurn() : lock_(mutex()), host_generator_(initstate(1, generator_.data(), generator_.size())) {
    sigset_t terminate;
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &terminate, &host_mask_);
    sigaction(SIGTERM, nullptr, &host_terminate_);
    sigaction(SIGABRT, nullptr, &host_abort_);
  }
  MetisTurn(const MetisTurn&) = delete;
  MetisTurn& operator=(const MetisTurn&) = delete;
  ~MetisTurn() {
    sigaction(SIGABRT, &host_abort_, nullptr);
    sigaction(SIGTERM, &host_terminate_, nullptr);
    pthread_sigmask(SIG_SETMASK, &host_mask_, nullptr);
    setstate(host_generator_);
  }

 private:
  static std::mutex& mutex() {
    static std::mutex instance;
    return instance;
  }

  std::scoped_lock<std::mutex> lock_;
  alignas(std::int32_t) std::array<char, 128> generator_{};
  char* host_generator_;
  sigset_t host_mask_{};
  struct sigaction host_terminate_ {};
  struct sigaction host_abort_ {};
};

}  // namespace

std::vector<std::int32_t> partition(WeightedGraph graph, int parts) {
  idx_t vertices = graph.neighbours.rows();
  std::vector<std::int32_t> part_of(vertices, 0);
  parts = std::min(parts, vertices / 2);  // METIS prints complaints when it runs out of vertices
  if (parts <= 1) return part_of;         // and divides by zero for one part

  idx_t constraints = 1;
  idx_t cut = 0;
  const MetisTurn turn;
  const int status =
      METIS_PartGraphRecursive(&vertices, &constraints, graph.neighbours.offsets.data(), graph.neighbours.items.data(),
                               graph.vertex_weights.data(), nullptr, graph.edge_weights.data(), &parts, nullptr,
                               nullptr, nullptr, &cut, part_of.data());
  if (status != METIS_OK) throw SystemError(fmt::format("METIS failed with code {} while splitting the mesh", status));
  return part_of;
}

std::vector<std::int32_t> dissection_places(Csr graph) {
  idx_t vertices = graph.rows();
  std::vector<std::int32_t> order(vertices);
  std::vector<std::int32_t> places(vertices);
  std::iota(places.begin(), places.end(), 0);
  if (graph.items.empty()) return places;
  const MetisTurn turn;
  const int status =
      METIS_NodeND(&vertices, graph.offsets.data(), graph.items.data(), nullptr, nullptr, order.data(), places.data());
  if (status != METIS_OK) throw SystemError(fmt::format("METIS failed with code {} while ordering the nodes", status));
  return places;
}

}  // namespace tetfem::detail
