#pragma once

// The only user of MPI.

#include <memory>
#include <string>

#include "solver/common/part.hpp"

namespace tetfem::detail {

/// The ranks of this program, from `MPI_Init` to `MPI_Finalize`. Use it from the thread that made it.
class MpiRanks final : public Ranks {
 public:
  /// Rank 0 calls `report` with the message of the first failure that it learns of, just before it ends the job.
  explicit MpiRanks(void (*report)(const char*));
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;
  ~MpiRanks();

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  void all_gather(std::span<const std::byte> own, std::span<std::byte> all) override;

  void start(std::span<const Swap> swaps) override;
  void poll() override;
  void finish() override;
  [[nodiscard]] bool reaches_gpu_memory() const override;

  void send(int rank, const std::string& bytes);
  [[nodiscard]] std::string receive(int rank);
  /// Rank 0's value. Every rank of the job calls it, idle ones too.
  [[nodiscard]] int announce(int value);
  /// Every rank of the job calls it. All else then involves just the first `count`, and the others are idle.
  void keep_first(int count);

  /// Among the ranks on this machine.
  [[nodiscard]] int local_rank() const { return local_rank_; }
  /// The cores that this rank may use, short of those that the other ranks on its machine need.
  [[nodiscard]] int own_cores() const { return own_cores_; }

  /// For a failure that the other ranks know nothing of. It ends them all, wherever they are waiting.
  [[noreturn]] void abort(int status, const std::string& message);

 private:
  struct Handles;

  void wait();
  void listen_for_failures();

  std::unique_ptr<Handles> handles_;
  void (*report_)(const char*);
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  int own_cores_ = 1;
};

}  // namespace tetfem::detail
