#pragma once

#include "tetfem/simulation.hpp"

namespace tetfem::python {

/// While it lives, SIGINT cancels the simulation's run as well as reaching Python's own handler. A signal that is
/// ignored, or that ends the process, is left so. For the main thread only.
class CancelOnInterrupt {
 public:
  explicit CancelOnInterrupt(Simulation& simulation);
  CancelOnInterrupt(const CancelOnInterrupt&) = delete;
  CancelOnInterrupt& operator=(const CancelOnInterrupt&) = delete;
  /// Takes back a cancel that came too late for the run.
  ~CancelOnInterrupt();

 private:
  Simulation& simulation_;
  bool installed_ = false;
};

}  // namespace tetfem::python
