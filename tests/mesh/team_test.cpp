#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>

#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {

// Some threads are late enough for the others to fall asleep.
TEST(Team, ABarrierShowsEveryThreadWhatTheOthersWrote) {
  for (const int threads : {1, 5, 2, 3}) {
    std::vector<int> written(threads);
    std::vector<int> misses(threads);
    run_team(threads, [&] {
      for (int round = 1; round <= 200; ++round) {
        if ((round + place_in_team()) % 40 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        written[place_in_team()] = round;
        team_barrier();
        if (std::reduce(written.begin(), written.end()) != round * threads) ++misses[place_in_team()];
        team_barrier();
      }
    });
    EXPECT_EQ(written, std::vector<int>(threads, 200));
    EXPECT_EQ(misses, std::vector<int>(threads));
  }
}

TEST(Team, SharesCoverARangeOnceInWholeRuns) {
  for (const int count : {0, 1, 8, 9, 100}) {
    std::vector<int> visits(count);
    run_team(3, [&] {
      const auto [first, end] = own_share(7, 7 + count, 8);
      for (int i = first; i < end; ++i) visits[i - 7] += (first - 7) % 8 + 1;
    });
    EXPECT_EQ(visits, std::vector<int>(count, 1));
  }
}

TEST(Team, LoopsNestAndPassOnExceptions) {
  const TeamSize team(4);
  std::vector<int> visits(400);
  parallel_for(20, 1, [&](int i) { parallel_for(20, 1, [&](int j) { visits[20 * i + j] += team_size(); }); });
  EXPECT_EQ(visits, std::vector<int>(400, 1));
  EXPECT_THROW(parallel_for(20, 1, [](int /*i*/) { throw std::runtime_error("failed"); }), std::runtime_error);
}

TEST(Team, TheChildOfAForkGetsWorkersOfItsOwn) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "sanitizers do not follow threads through a fork";
#endif
  const auto count_threads = [] {
    std::atomic<int> count = 0;
    run_team(3, [&] { ++count; });
    return count.load();
  };
  EXPECT_EQ(count_threads(), 3);
  const pid_t child = fork();
  if (child == 0) _exit(count_threads());
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 3);
}

}  // namespace
}  // namespace tetfem::detail
