// MPI's own errors keep their default, which ends the job.

#include "ranks/mpi_ranks.hpp"

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <thread>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace tetfem::detail {
namespace {

constexpr int swap_tag = 1;
constexpr int bytes_tag = 2;
constexpr std::size_t longest_message = 1 << 30;  // MPI counts in `int`

}  // namespace

struct MpiRanks::Handles {
  MPI_Comm working = MPI_COMM_WORLD;
  MPI_Comm failures = MPI_COMM_NULL;  // a message's tag is the exit status
  std::vector<MPI_Request> requests;

  MPI_Request* new_request() { return &requests.emplace_back(); }

  bool all_done() {
    int done = 0;
    MPI_Testall(count_of(requests), requests.data(), &done, MPI_STATUSES_IGNORE);
    return done != 0;
  }
};

MpiRanks::MpiRanks(void (*report)(const char*)) : handles_(std::make_unique<Handles>()), report_(report) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  MPI_Comm_dup(MPI_COMM_WORLD, &handles_->failures);

  MPI_Comm machine = MPI_COMM_NULL;
  int local_size = 1;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank_);
  MPI_Comm_size(machine, &local_size);
  cpu_set_t own{};
  cpu_set_t of_all{};
  sched_getaffinity(0, sizeof own, &own);
  MPI_Allreduce(&own, &of_all, sizeof own, MPI_BYTE, MPI_BOR, machine);
  own_cores_ = std::max(1, std::min(CPU_COUNT(&own), CPU_COUNT(&of_all) / local_size));
  MPI_Comm_free(&machine);
}

MpiRanks::~MpiRanks() { MPI_Finalize(); }

void MpiRanks::all_gather(std::span<const std::byte> own, std::span<std::byte> all) {
  MPI_Iallgather(own.data(), count_of(own), MPI_BYTE, all.data(), count_of(own), MPI_BYTE, handles_->working,
                 handles_->new_request());
  wait();
}

void MpiRanks::start(std::span<const Swap> swaps) {
  for (const Swap& swap : swaps) {
    MPI_Irecv(swap.in, static_cast<int>(swap.bytes), MPI_BYTE, swap.rank, swap_tag, handles_->working,
              handles_->new_request());
  }
  for (const Swap& swap : swaps) {
    MPI_Isend(swap.out, static_cast<int>(swap.bytes), MPI_BYTE, swap.rank, swap_tag, handles_->working,
              handles_->new_request());
  }
}

void MpiRanks::poll() { handles_->all_done(); }

void MpiRanks::finish() { wait(); }

bool MpiRanks::reaches_gpu_memory() const {
#ifdef MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

void MpiRanks::send(int rank, const std::string& bytes) {
  const std::uint64_t size = bytes.size();
  MPI_Isend(&size, 1, MPI_UINT64_T, rank, bytes_tag, handles_->working, handles_->new_request());
  for (std::size_t at = 0; at < size; at += longest_message) {
    MPI_Isend(&bytes[at], static_cast<int>(std::min(longest_message, size - at)), MPI_BYTE, rank, bytes_tag,
              handles_->working, handles_->new_request());
  }
  wait();
}

std::string MpiRanks::receive(int rank) {
  std::uint64_t size = 0;
  MPI_Irecv(&size, 1, MPI_UINT64_T, rank, bytes_tag, handles_->working, handles_->new_request());
  wait();
  std::string bytes(size, '\0');
  for (std::size_t at = 0; at < size; at += longest_message) {
    MPI_Irecv(&bytes[at], static_cast<int>(std::min(longest_message, size - at)), MPI_BYTE, rank, bytes_tag,
              handles_->working, handles_->new_request());
  }
  wait();
  return bytes;
}

int MpiRanks::announce(int value) {
  MPI_Ibcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD, handles_->new_request());
  wait();
  return value;
}

void MpiRanks::keep_first(int count) {
  MPI_Comm_split(MPI_COMM_WORLD, rank_ < count ? 0 : MPI_UNDEFINED, rank_, &handles_->working);
  size_ = count;
}

void MpiRanks::abort(int status, const std::string& message) {
  if (rank_ == 0) {
    report_(message.c_str());
    MPI_Abort(MPI_COMM_WORLD, status);
  } else {
    const std::string text = "rank " + std::to_string(rank_) + ": " + message;
    MPI_Send(text.data(), count_of(text), MPI_CHAR, 0, status, handles_->failures);
  }
  for (;;) std::this_thread::sleep_for(std::chrono::seconds(1));
}

// A neighbour is seldom late by more than a step. A rank that waits for a file to be read, though, should leave its
// core to the one that reads it.
void MpiRanks::wait() {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  while (!handles_->all_done()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > 50ms) {
      if (rank_ == 0) listen_for_failures();
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 1000, 1ms));
    } else if (waited > 5us) {
      std::this_thread::yield();
    }
  }
  handles_->requests.clear();
}

void MpiRanks::listen_for_failures() {
  int found = 0;
  MPI_Status status{};
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, handles_->failures, &found, &status);
  if (found == 0) return;
  int size = 0;
  MPI_Get_count(&status, MPI_CHAR, &size);
  std::string message(size, ' ');
  MPI_Recv(message.data(), size, MPI_CHAR, status.MPI_SOURCE, status.MPI_TAG, handles_->failures, MPI_STATUS_IGNORE);
  abort(status.MPI_TAG, message);
}

}  // namespace tetfem::detail
