#pragma once

#include <mutex>
#include <thread>

#include "tetfem/simulation.hpp"

namespace tetfem::cli {

/// Blocks SIGINT and SIGTERM in this thread and all later ones, and takes them on a thread of its own. Create it first.
/// While a simulation is watched, the first signal cancels it. Otherwise a signal ends the program with status 130.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  void watch(Simulation* simulation);

 private:
  std::mutex mutex_;
  Simulation* simulation_ = nullptr;
  std::jthread thread_;
};

/// For its lifetime, shows a simulation's progress on standard output, and lets a signal cancel it.
/// A terminal gets a bar that redraws itself; anything else gets a flushed line now and then.
class Monitor {
 public:
  Monitor(Simulation& simulation, Interrupts& interrupts);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

 private:
  Interrupts& interrupts_;
  std::jthread thread_;
};

}  // namespace tetfem::cli
