#pragma once

#include <optional>

#include "ranks/mpi_ranks.hpp"
#include "ranks/partitioner.hpp"
#include "report/recording.hpp"
#include "solver/common/records.hpp"

namespace tetfem::detail {

/// What one rank holds of a problem. All ranks make the same calls on theirs, and what those return is whole on rank 0
/// and empty on the others.
class Subdomain {
 public:
  /// On rank 0, which sends the others theirs. `state` is what the run resumes from, if anything.
  Subdomain(MpiRanks& ranks, const Partitioner& partitioner, const Scene& scene, const Model& model,
            const std::optional<State>& state);
  /// On the others.
  explicit Subdomain(MpiRanks& ranks);

  /// Of the part. Its set-up has no lists of nodes.
  [[nodiscard]] const Scene& scene() const { return scene_; }
  [[nodiscard]] const Model& model() const { return *model_; }
  /// The part's share of the state that was given. Call it once.
  [[nodiscard]] State take_state();

  /// One file, as a single process would write it. If rank 0 fails to, all ranks throw.
  void write_checkpoint(const std::filesystem::path& path, const State& state, const Records& extras);
  /// The scene as it was given. Call it once.
  [[nodiscard]] Scene gather_scene();
  /// `whole` is the gathered scene's.
  [[nodiscard]] Result gather_result(const Result& own, const MeshFile& whole);
  /// Those of all ranks, with their nodes numbered in the whole mesh.
  [[nodiscard]] std::vector<Patch> gather_patches(const std::vector<Patch>& own);

 private:
  void adopt(ModelData part);
  /// On rank 0, calls `take` with each rank's numbering and `own`, in turn.
  template <class T, class Take>
  void gather(const T& own, Take take);

  MpiRanks& ranks_;
  Scene scene_;
  std::optional<Model> model_;
  Numbering numbering_;
  Records state_;
  // The whole scene is needed again for the results. Till then each rank keeps a slice of its bytes.
  std::string slice_;
  Records fingerprints_;                  // of the whole problem, on rank 0
  std::vector<MergedNode> merged_nodes_;  // likewise
};

}  // namespace tetfem::detail
