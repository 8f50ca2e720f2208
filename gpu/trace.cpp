#include "gpu/trace.hpp"

#include <nvtx3/nvToolsExt.h>

namespace tetfem::detail {

TraceRange::TraceRange(const char* name) { nvtxRangePushA(name); }

TraceRange::~TraceRange() { nvtxRangePop(); }

}  // namespace tetfem::detail
