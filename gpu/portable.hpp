#pragma once

// Marks code that compiles for both host and device. Inlining is forced: the CPU kernels are built once per instruction
// set, and the linker must find no shared copy to choose from.
#ifdef __CUDACC__
#define TETFEM_INLINE __host__ __device__ __forceinline__
#elif defined(__OPTIMIZE__)
#define TETFEM_INLINE __attribute__((always_inline)) inline
#else  // never the kernels. Inlining without optimising is slow to compile
#define TETFEM_INLINE inline
#endif

// For large templates over a SIMD pack, whose type keeps the copies apart. On the CPU a call is cheap beside them.
#ifdef __CUDACC__
#define TETFEM_OUTLINE TETFEM_INLINE
#else
#define TETFEM_OUTLINE __attribute__((noinline, flatten))
#endif

// For large or rare functions of code that is compiled just once for each back end.
#ifdef __CUDACC__
#define TETFEM_CALLED __host__ __device__ __noinline__ inline
#else
#define TETFEM_CALLED inline
#endif

#ifdef __CUDA_ARCH__
#define TETFEM_UNROLL _Pragma("unroll")
#define TETFEM_ROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define TETFEM_UNROLL
#define TETFEM_ROLL
#else
#define TETFEM_UNROLL _Pragma("GCC unroll 16")
#define TETFEM_ROLL _Pragma("GCC unroll 1")
#endif

// Ahead of such a template, if its arguments may be for the host alone or for the device alone.
#ifdef __CUDACC__
#define TETFEM_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define TETFEM_EITHER_SIDE
#endif

// For loops over arrays that a GPU keeps in registers, and a CPU in memory anyway.
#ifdef __CUDACC__
#define TETFEM_UNROLL_ON_GPU TETFEM_UNROLL
#else
#define TETFEM_UNROLL_ON_GPU TETFEM_ROLL
#endif

namespace tetfem::detail {

/// For memory that no kernel writes. A GPU reads it through its read-only cache.
template <class T>
TETFEM_INLINE T read_constant(const T* from) {
#ifdef __CUDA_ARCH__
  return __ldg(from);
#else
  return *from;
#endif
}

}  // namespace tetfem::detail
