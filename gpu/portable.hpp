#pragma once

// Marks code that compiles for both host and device. Inlining is forced: the CPU kernels are built once per instruction
// set, and the linker must find no shared copy to choose from.
#ifdef __CUDACC__
#define TETFEM_INLINE __host__ __device__ __forceinline__
#else
#define TETFEM_INLINE __attribute__((always_inline)) inline
#endif

#ifdef __CUDA_ARCH__
#define TETFEM_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define TETFEM_UNROLL
#else
#define TETFEM_UNROLL _Pragma("GCC unroll 16")
#endif
