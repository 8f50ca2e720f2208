#include "kernels/cuda/cuda_executor.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {

template <class Real>
std::unique_ptr<Executor<Real>> make_cuda_executor(const GpuInfo& /*gpu*/, const CudaSettings& /*settings*/) {
  throw SystemError(count_gpus().why_none);
}

template std::unique_ptr<Executor<float>> make_cuda_executor(const GpuInfo&, const CudaSettings&);
template std::unique_ptr<Executor<double>> make_cuda_executor(const GpuInfo&, const CudaSettings&);

}  // namespace tetfem::detail
