#include "mesh/team.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace tetfem::detail {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds shortest_spin(2);
constexpr std::chrono::microseconds longest_spin(400);
constexpr int cache_line = 64;

// A count that threads can wait on. The spin doubles after a wait that the longest would have covered. It halves after
// a longer wait, or if the thread that was awaited needed the same core.
class alignas(cache_line) EventCount {
 public:
  [[nodiscard]] unsigned read() const { return count_; }

  void advance() {
    ++count_;
    if (sleepers_ == 0) return;
    {
      const std::scoped_lock lock(mutex_);
      waking_core_ = sched_getcpu();
    }
    changed_.notify_all();
  }

  void wait_past(unsigned seen) {
    if (count_ != seen) return;
    const Clock::duration spin = spin_.load(std::memory_order_relaxed);
    const Clock::time_point start = Clock::now();
    while (Clock::now() < start + spin) {
      if (count_ != seen) return set_spin(2 * spin);
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    const int core = sched_getcpu();
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, [&] { return count_ != seen; });
    --sleepers_;
    set_spin(core != waking_core_ && Clock::now() < start + longest_spin ? 2 * spin : spin / 2);
  }

 private:
  void set_spin(Clock::duration spin) {
    spin = std::clamp<Clock::duration>(spin, shortest_spin, longest_spin);
    if (spin != spin_.load(std::memory_order_relaxed)) spin_.store(spin, std::memory_order_relaxed);
  }

  std::atomic<unsigned> count_ = 0;
  std::atomic<Clock::duration> spin_{longest_spin};
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  int waking_core_ = -1;
  std::condition_variable changed_;
};

class ThreadPool;

struct Membership {
  ThreadPool* pool = nullptr;  // null for a team of one
  int size = 1;
  int place = 0;
  bool is_in_team = false;
};

thread_local Membership membership;
thread_local int chosen_threads = 0;

class MembershipScope {
 public:
  explicit MembershipScope(const Membership& now) : before_(std::exchange(membership, now)) {}
  MembershipScope(const MembershipScope&) = delete;
  MembershipScope& operator=(const MembershipScope&) = delete;
  ~MembershipScope() { membership = before_; }

 private:
  Membership before_;
};

class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() {
    work_ = nullptr;
    for (const auto& worker : workers_) worker->calls.advance();
  }

  void run(int threads, void (*work)(const void*), const void* context) {
    workers_.reserve(threads - 1);
    while (std::ssize(workers_) < threads - 1) {
      auto worker = std::make_unique<Worker>();
      worker->thread = std::jthread(&ThreadPool::serve, this, &worker->calls, static_cast<int>(workers_.size()) + 1);
      workers_.push_back(std::move(worker));
    }
    size_ = threads;
    work_ = work;
    context_ = context;
    const unsigned seen = finishes_.read();
    working_ = threads;
    for (int i = 0; i < threads - 1; ++i) workers_[i]->calls.advance();
    take_part(0);
    finishes_.wait_past(seen);
  }

  void barrier() {
    const unsigned seen = barriers_.read();
    if (++arrived_ < membership.size) return barriers_.wait_past(seen);
    arrived_ = 0;
    barriers_.advance();
  }

 private:
  struct Worker {
    EventCount calls;
    std::jthread thread;
  };

  void take_part(int place) noexcept {
    const MembershipScope scope({this, size_, place, true});
    work_(context_);
    if (--working_ == 0) finishes_.advance();
  }

  void serve(EventCount* calls, int place) {
    for (unsigned seen = 0; calls->wait_past(seen), work_ != nullptr; ++seen) take_part(place);
  }

  EventCount barriers_, finishes_;
  std::atomic<int> arrived_ = 0, working_ = 0;
  int size_ = 1;
  void (*work_)(const void*) = nullptr;
  const void* context_ = nullptr;
  std::vector<std::unique_ptr<Worker>> workers_;  // last, so that they end first
};

ThreadPool& own_pool() {
  thread_local std::unique_ptr<ThreadPool> pool;
  // The child of a fork has none of the workers.
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { [[maybe_unused]] const ThreadPool* const abandoned = pool.release(); });
  if (!pool) pool = std::make_unique<ThreadPool>();
  return *pool;
}

}  // namespace

int default_threads() {
  constexpr long most = 1024;
  const char* const given = std::getenv("OMP_NUM_THREADS");
  if (const long count = given != nullptr ? std::strtol(given, nullptr, 10) : 0; count > 0)
    return static_cast<int>(std::min(count, most));
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : static_cast<int>(most);
}

void run_team(int threads, void (*work)(const void*), const void* context) {
  if (threads > 1 && !membership.is_in_team) return own_pool().run(threads, work, context);
  const MembershipScope scope({.is_in_team = membership.is_in_team});
  work(context);
}

int team_size() { return membership.size; }

int place_in_team() { return membership.place; }

void team_barrier() {
  if (membership.pool != nullptr) membership.pool->barrier();
}

IndexRange own_share(int first, int end, int multiple) {
  const std::int64_t runs = (std::int64_t{end} - first + multiple - 1) / multiple;
  const auto start_of = [&](int place) {
    return static_cast<int>(std::min<std::int64_t>(first + runs * place / membership.size * multiple, end));
  };
  return {start_of(membership.place), start_of(membership.place + 1)};
}

TeamSize::TeamSize(int threads) : previous_(std::exchange(chosen_threads, threads)) {}

TeamSize::~TeamSize() { chosen_threads = previous_; }

int TeamSize::current() { return chosen_threads > 0 ? chosen_threads : default_threads(); }

}  // namespace tetfem::detail
