#include "kernels/cpu/cutting.hpp"

#include "mesh/team.hpp"

namespace tetfem::detail {
namespace {

// By value, or each store would make the compiler load the stage's pointers again.
void share_items(const auto stage) {
  const auto [first, end] = own_share(0, stage.size());
  for (int index = first; index < end; ++index) stage(index);
  team_barrier();
}

}  // namespace

template <class Real>
void run_cut_faces_on_team(const CutFaceStage<Real>& stage) {
  share_items(stage);
}

template <class Real>
void run_scan_on_team(const ScanStage<Real>& stage) {
  share_items(stage.sides());
  share_items(stage);
}

template void run_cut_faces_on_team(const CutFaceStage<float>&);
template void run_cut_faces_on_team(const CutFaceStage<double>&);
template void run_scan_on_team(const ScanStage<float>&);
template void run_scan_on_team(const ScanStage<double>&);

}  // namespace tetfem::detail
