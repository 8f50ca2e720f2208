#pragma once

// Teams of CPU threads. Each calling thread keeps workers of its own. A thread that waits spins only while that pays,
// and otherwise sleeps: on a busy machine the one that it waits for may need its core. GCC's OpenMP spins for
// milliseconds, and a library cannot tell it otherwise.

namespace tetfem::detail {

/// `OMP_NUM_THREADS` if that is a count, or else the cores that the calling thread may use.
[[nodiscard]] int default_threads();

/// Calls `work(context)` on `threads` threads, of which the caller is the first, and waits for all. Within a team, the
/// caller does it alone. With more than one thread it must not throw.
void run_team(int threads, void (*work)(const void*), const void* context);

template <class Work>
void run_team(int threads, const Work& work) {
  run_team(
      threads, [](const void* context) { (*static_cast<const Work*>(context))(); }, &work);
}

// A thread outside any team is a team of one.
[[nodiscard]] int team_size();
[[nodiscard]] int place_in_team();
void team_barrier();

struct IndexRange {
  int first, end;
};

/// The calling thread's part of a range, in whole runs of `multiple`.
[[nodiscard]] IndexRange own_share(int first, int end, int multiple = 1);

/// For a scope, sets how many threads `parallel_for` takes when this thread calls it.
class TeamSize {
 public:
  explicit TeamSize(int threads);
  TeamSize(const TeamSize&) = delete;
  TeamSize& operator=(const TeamSize&) = delete;
  ~TeamSize();

  [[nodiscard]] static int current();

 private:
  int previous_;
};

}  // namespace tetfem::detail
