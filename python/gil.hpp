#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace tetfem::python {

/// Releases the GIL. Before Python 3.14, a daemon thread that asks for it back at exit is unwound, which would abort
/// the process from a destructor. So such a thread waits here for the process to end.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      for (;;) pause();
    }
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

decltype(auto) without_gil(const auto& work) {
  const ReleasedGil released;
  return work();
}

}  // namespace tetfem::python
