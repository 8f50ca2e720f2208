#pragma once

namespace tetfem {

enum class Device { automatic, cpu, cuda };

/// How element forces are summed at the nodes.
enum class Assembly {
  automatic,  ///< Always one of the two bit-reproducible strategies.
  atomic,     ///< Scatter with atomic additions. The last bits differ from run to run.
  colored,    ///< Scatter in passes over elements or tiles that share no node. Bit-reproducible.
  gather,     ///< Each node sums its own contributions in a fixed order. Bit-reproducible.
};

enum class Layout {
  automatic,
  flat,   ///< One thread per element.
  tiled,  ///< One thread block, or one CPU thread, per compact group of elements.
};

enum class Precision { float32, float64 };

/// How a simulation runs. None of it changes the problem.
struct Options {
  Device device = Device::automatic;  ///< `automatic` takes the GPU if a kernel runs on it.
  int gpu = 0;                        ///< CUDA device number.
  Assembly assembly = Assembly::automatic;
  Layout layout = Layout::automatic;
  Precision precision = Precision::float32;
  int threads = 0;  ///< CPU threads, for set-up too. 0 takes `OMP_NUM_THREADS`, or else all cores.
  /// A `cudaStream_t` of that GPU for all of the simulation's work, which it must outlive. Null makes a new one; for
  /// the default stream give `cudaStreamLegacy`.
  void* stream = nullptr;
};

}  // namespace tetfem
