#pragma once

#include <exception>
#include <thread>

#include "solver/analysis/procedure.hpp"

namespace tetfem::detail {

/// Parts the mesh on a thread of its own while the loop's frames go on, so a cut reaches the device a frame or a few
/// after its scan. All calls are for the loop's thread. Only the constructor allocates.
class BackgroundCutter final : private Cutter::Deferral, private Patcher::Gate {
 public:
  /// All three must outlive it, and the engine must keep its precision.
  BackgroundCutter(Engine& engine, Cutter& cutter, Procedure& procedure);
  BackgroundCutter(const BackgroundCutter&) = delete;
  BackgroundCutter& operator=(const BackgroundCutter&) = delete;
  ~BackgroundCutter();

  /// Gives the device what the thread has finished. If it returns true, the mesh may be read until `start`.
  bool collect();
  /// After that: hands over what scans have found since the last time.
  void start();
  void settle() override;

 private:
  enum class Turn : int { idle, working, wants_device, has_device, done, ending };

  void take(std::span<const Finding> findings) override;
  void wait_for_device() override;
  void finish();
  void pass_to(Turn turn);
  void work();

  Engine& engine_;
  Cutter& cutter_;
  Procedure& procedure_;
  CutsOnDevice& device_;
  std::vector<Finding> queue_, batch_;
  bool has_news_ = false;  // an empty scan after others is some, since blades then let go
  bool is_first_scan_ = true;
  bool has_cut_ = false;  // this and the next are the thread's answer
  std::exception_ptr failure_;
  std::atomic<Turn> turn_ = Turn::idle;
  std::jthread thread_;
};

}  // namespace tetfem::detail
