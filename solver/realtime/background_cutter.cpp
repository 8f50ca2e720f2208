#include "solver/realtime/background_cutter.hpp"

namespace tetfem::detail {

BackgroundCutter::BackgroundCutter(Engine& engine, Cutter& cutter, Procedure& procedure)
    : engine_(engine), cutter_(cutter), procedure_(procedure), device_(*engine.cuts_on_device()) {
  queue_.reserve(device_.most_findings());
  batch_.reserve(device_.most_findings());
  thread_ = std::jthread([this] { work(); });
  cutter_.defer_to(this);
}

// After a fault there may still be a batch, which is finished so that the device and the mesh agree.
BackgroundCutter::~BackgroundCutter() {
  try {
    if (turn_ != Turn::idle) finish();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the loop already has its fault
  }
  cutter_.defer_to(nullptr);
  pass_to(Turn::ending);
}

void BackgroundCutter::pass_to(Turn turn) {
  turn_ = turn;
  turn_.notify_all();
}

void BackgroundCutter::work() {
  for (Turn seen = turn_; seen != Turn::ending; seen = turn_) {
    if (seen != Turn::working) {
      turn_.wait(seen);
      continue;
    }
    try {
      has_cut_ = cutter_.prepare(batch_);
    } catch (...) {
      failure_ = std::current_exception();
    }
    pass_to(Turn::done);
  }
}

// On the other thread.
void BackgroundCutter::wait_for_device() {
  if (turn_ == Turn::has_device) return;
  pass_to(Turn::wants_device);
  turn_.wait(Turn::wants_device);
}

// Of the blades' runs through elements, only the latest count.
void BackgroundCutter::take(std::span<const Finding> findings) {
  std::erase_if(queue_, [](const Finding& it) { return !it.is_cut(); });
  if (!queue_.empty() && count_of(queue_) + count_of(findings) >= device_.most_findings()) settle();
  queue_.insert(queue_.end(), findings.begin(), findings.end());
  has_news_ = !queue_.empty() || !batch_.empty() || std::exchange(is_first_scan_, false);
}

void BackgroundCutter::start() {
  if (!std::exchange(has_news_, false)) return;
  std::swap(batch_, queue_);
  queue_.clear();
  device_.patcher().set_gate(this);
  pass_to(Turn::working);
}

bool BackgroundCutter::collect() {
  const Turn turn = turn_;
  if (turn == Turn::done || turn == Turn::wants_device) finish();
  return turn != Turn::working;
}

void BackgroundCutter::settle() {
  if (turn_ != Turn::idle) finish();
  if (queue_.empty()) return;
  has_news_ = true;
  start();
  finish();
}

void BackgroundCutter::finish() {
  turn_.wait(Turn::working);
  const bool needs_device = turn_ == Turn::wants_device;
  const bool is_cut = needs_device || has_cut_;
  std::exception_ptr failure;
  try {
    if (is_cut) procedure_.begin_cut();
  } catch (...) {
    failure = std::current_exception();  // the other thread must still come to its end
  }
  if (needs_device) {
    pass_to(Turn::has_device);
    turn_.wait(Turn::has_device);
  }
  turn_ = Turn::idle;
  device_.patcher().set_gate(nullptr);
  if (failure || failure_) std::rethrow_exception(failure ? failure : std::exchange(failure_, {}));
  engine_.send_cuts();
  if (is_cut) procedure_.end_cut();
}

}  // namespace tetfem::detail
