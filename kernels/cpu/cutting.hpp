#pragma once

// The CPU's work for a model that can be cut. Every thread of a team makes these calls.

#include "kernels/cutting/cut_faces.hpp"
#include "kernels/cutting/scan.hpp"

namespace tetfem::detail {

template <class Real>
void run_cut_faces_on_team(const CutFaceStage<Real>& stage);
template <class Real>
void run_scan_on_team(const ScanStage<Real>& stage);

}  // namespace tetfem::detail
