#pragma once

namespace tetfem::detail {

/// Names a scope on a profiler's timeline (NVTX). It does nothing without a profiler, or without CUDA.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();  // NOLINT(performance-trivially-destructible): it is only without CUDA
};

}  // namespace tetfem::detail
