#include "python/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <thread>

#include "solver/api/access.hpp"

namespace tetfem::python {
namespace {

// A handler has no arguments of its own, and runs on any thread.
std::atomic<Simulation*> interruptible = nullptr;
std::atomic<int> running_handlers = 0;
std::atomic<bool> was_interrupted = false;
struct sigaction outer_action;

void cancel_and_pass_on(int number, siginfo_t* details, void* context) {
  ++running_handlers;
  if (Simulation* const simulation = interruptible) {
    // Python learns of the signal first, so that it knows by the time the run returns.
    if ((outer_action.sa_flags & SA_SIGINFO) != 0) {
      outer_action.sa_sigaction(number, details, context);
    } else {
      outer_action.sa_handler(number);
    }
    simulation->cancel();
    was_interrupted = true;
  } else {
    std::raise(number);  // the outer handler is back
  }
  --running_handlers;
}

}  // namespace

CancelOnInterrupt::CancelOnInterrupt(Simulation& simulation) : simulation_(simulation) {
  sigaction(SIGINT, nullptr, &outer_action);
  installed_ = outer_action.sa_handler != SIG_DFL && outer_action.sa_handler != SIG_IGN;
  if (!installed_) return;
  interruptible = &simulation;
  struct sigaction action = outer_action;
  action.sa_sigaction = cancel_and_pass_on;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
}

CancelOnInterrupt::~CancelOnInterrupt() {
  if (!installed_) return;
  sigaction(SIGINT, &outer_action, nullptr);
  interruptible = nullptr;
  while (running_handlers > 0) std::this_thread::yield();
  if (was_interrupted.exchange(false)) detail::Access::withdraw_stop(simulation_);
}

}  // namespace tetfem::python
