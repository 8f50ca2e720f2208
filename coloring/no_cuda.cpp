#include "coloring/coloring.hpp"
#include "gpu/gpu.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {

Coloring color_on_gpu(const ConflictGraph& /*graph*/, int /*gpu*/) { throw SystemError(count_gpus().why_none); }

}  // namespace tetfem::detail
