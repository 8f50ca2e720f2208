#include "gpu/gpu.hpp"
#include "gpu/trace.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {

const bool built_with_cuda = false;

GpuCensus count_gpus() { return {0, "this build of tetfem has no CUDA support"}; }

GpuInfo describe_gpu(int /*number*/) { throw SystemError("no CUDA device can be used: " + count_gpus().why_none); }

TraceRange::TraceRange(const char* /*name*/) {}

TraceRange::~TraceRange() = default;

}  // namespace tetfem::detail
