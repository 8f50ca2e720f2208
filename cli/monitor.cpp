#include "cli/monitor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <utility>

#include "cli/console.hpp"
#include "cli/exit_status.hpp"

namespace tetfem::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::string time_left(double fraction, double elapsed) {
  if (fraction <= 0) return "time left unknown";
  const double seconds = elapsed * (1 - fraction) / fraction;
  if (seconds < 100) return fmt::format("{:.0f} s left", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min left", seconds / 60) : fmt::format("{:.1f} h left", seconds / 3600);
}

std::string describe(const Progress& progress, double elapsed) {
  return fmt::format("{:3}%  step {}  {:.0f} steps/s  {}", static_cast<int>(100 * progress.fraction), progress.steps,
                     static_cast<double>(progress.steps) / elapsed, time_left(progress.fraction, elapsed));
}

void show_until_stopped(const std::stop_token& stop, const Simulation& simulation) {
  constexpr int bar_width = 20;
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  const Clock::time_point start = Clock::now();
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  for (bool last = false; !last;) {
    // Lines thin out, so that the log of a long run stays short.
    const Clock::duration pause =
        terminal ? 100ms : std::clamp<Clock::duration>((Clock::now() - start) / 10, 500ms, 60s);
    last = stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
    const Progress progress = simulation.progress();
    const std::string text = describe(progress, std::chrono::duration<double>(Clock::now() - start).count());
    const std::string bar(static_cast<std::size_t>(progress.fraction * bar_width), '#');
    say(stdout, "{}",
        terminal ? fmt::format("\r[{:.<{}}] {}\x1b[K{}", bar, bar_width, text, last ? "\n" : "")
                 : fmt::format("Progress  {}\n", text));
  }
}

}  // namespace

Interrupts::Interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  thread_ = std::jthread([this, signals](const std::stop_token& stop) {
    for (int received = 0; sigwait(&signals, &received) == 0 && !stop.stop_requested();) {
      const std::scoped_lock lock(mutex_);
      if (simulation_ == nullptr) _exit(exit_interrupted);
      std::exchange(simulation_, nullptr)->cancel();
    }
  });
}

Interrupts::~Interrupts() {
  thread_.request_stop();
  pthread_kill(thread_.native_handle(), SIGINT);
}

void Interrupts::watch(Simulation* simulation) {
  const std::scoped_lock lock(mutex_);
  simulation_ = simulation;
}

Monitor::Monitor(Simulation& simulation, Interrupts& interrupts)
    : interrupts_(interrupts), thread_(show_until_stopped, std::cref(simulation)) {
  interrupts_.watch(&simulation);
}

Monitor::~Monitor() { interrupts_.watch(nullptr); }

}  // namespace tetfem::cli
