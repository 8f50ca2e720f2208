#include "kernels/cpu/contact.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "kernels/contact/correction.hpp"
#include "kernels/contact/program.hpp"
#include "mesh/team.hpp"

namespace tetfem::detail {
namespace {

// With fewer, barriers and atomic additions cost more than further threads save.
constexpr int nodes_for_a_team = 4000;

// See kernels/contact/program.hpp.
struct CpuTeam {
  static constexpr bool waits_for_nodes = false;

  const ContactData& data;
  ContactExchange* ranks;
  int thread, threads;
  int& own_rows;  // a thread keeps the rows that it has found, which are in its cache

  // Threads take turns, since the work gathers where surfaces touch. Long turns keep them from sharing many nodes.
  [[nodiscard]] int chunk_of(int count) const { return count / (8 * threads) + 1; }

  void for_each(int count, const auto& work) const {
    const int chunk = chunk_of(count);
    for (int first = thread * chunk; first < count; first += threads * chunk) {
      for (int index = first, end = std::min(first + chunk, count); index < end; ++index) work(index);
    }
  }
  void for_each_from_the_end(int count, const auto& work) const {
    for (int index = threads - 1 - thread; index < count; index += threads) work(index);
  }
  void for_each_passing(int count, const auto& first, const auto& second, const auto& work) const {
    for_each(count, [&](int index) {
      if (first(index) && second(index)) work(index);
    });
  }
  static bool narrow_to(int /*threads*/) { return true; }
  [[nodiscard]] int add_row(ContactStatus& /*status*/, int pairs) const { return place_of_row(pairs, own_rows++); }
  [[nodiscard]] int count_own_rows(const ContactStatus& /*status*/) const { return own_rows; }
  // The indices of its pairs.
  [[nodiscard]] int place_of_row(int pairs, int k) const {
    const int chunk = chunk_of(pairs);
    return (k / chunk * threads + thread) * chunk + k % chunk;
  }
  static void wait_for_nodes() {}
  static bool reports_tools() { return true; }
  static void release_nodes() {}
  void sync() const {
    if (threads > 1) team_barrier();
  }
  [[nodiscard]] bool leads() const { return thread == 0; }

  void add(std::int64_t& sum, std::int64_t term) const {
    if (threads == 1) {
      sum += term;
    } else {
      std::atomic_ref(sum).fetch_add(term, std::memory_order_relaxed);
    }
  }
  int next(int& counter, int count = 1) const {
    if (threads == 1) return std::exchange(counter, counter + count);
    return std::atomic_ref(counter).fetch_add(count, std::memory_order_relaxed);
  }
  static void set(bool& flag) {
    const std::atomic_ref shared(flag);
    if (!shared.load(std::memory_order_relaxed)) shared.store(true, std::memory_order_relaxed);
  }
  static int exchange(int& place, int value) {
    return std::atomic_ref(place).exchange(value, std::memory_order_relaxed);
  }
  static void raise(double& place, double value) {
    const std::atomic_ref shared(place);
    for (double old = shared.load(std::memory_order_relaxed);
         value > old && !shared.compare_exchange_weak(old, value, std::memory_order_relaxed);) {
    }
  }
  static void raise_once(double& place, double value) { raise(place, value); }

  [[nodiscard]] bool has_ranks() const { return ranks != nullptr; }
  void sum_over_ranks(int side, Vote& vote) const { ranks->sum(data, side, vote); }
};

void run_on(const ContactData& data, const ContactCall& call, ContactExchange* exchange, int thread, int threads) {
  static thread_local int own_rows = 0;
  const CpuTeam team{data, exchange, thread, threads, own_rows};
  if (call.request.job == ContactJob::correct) return Correction(data, call, team).run();
  if (call.request.job != ContactJob::detect) return ContactProgram<CpuTeam, false>(data, call, team).run();
  own_rows = 0;
  ContactProgram<CpuTeam, true>(data, call, team).run();
}

}  // namespace

ContactExchange::ContactExchange(Communicator& communicator, std::vector<int> neighbours,
                                 std::vector<std::vector<std::int32_t>> shared)
    : communicator_(communicator) {
  for (const std::vector<std::int32_t>& nodes : shared) nodes_.insert(nodes_.end(), nodes.begin(), nodes.end());
  out_.resize(nodes_.size());
  in_.resize(nodes_.size());
  std::size_t first = 0;
  for (std::size_t i = 0; i < neighbours.size(); first += shared[i++].size()) {
    if (!shared[i].empty())
      swaps_.push_back({neighbours[i], &out_[first], &in_[first], shared[i].size() * sizeof(Message)});
  }
}

void ContactExchange::sum(const ContactData& data, int side, Vote& vote) {
  const std::size_t bytes = data.tool_count * sizeof(ToolTotals);
  numbers_.assign({vote.unsettled, vote.far_off});
  numbers_.resize(2 + bytes / sizeof(double));
  std::memcpy(numbers_.data() + 2, data.totals, bytes);
  communicator_.sum(numbers_);
  std::memcpy(data.totals, numbers_.data() + 2, bytes);
  vote = {numbers_[0], numbers_[1]};
  if (data.status->votes[0].unsettled == 0) return;  // nothing touches, on any rank

  for (std::size_t i = 0; i < nodes_.size(); ++i)
    out_[i] = {data.sums[nodes_[i]].forces[side], data.sums[nodes_[i]].share};
  communicator_.start(swaps_);
  communicator_.finish();
  for (const int node : nodes_) data.remote_sums[node] = {};
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    NodeSums& sums = data.remote_sums[nodes_[i]];
    sums.forces[side] = sums.forces[side] + in_[i].force;
    sums.share = sums.share + in_[i].share;
  }
}

void run_contact_alone(const ContactData& data, const ContactCall& call, ContactExchange* exchange) {
  run_on(data, call, exchange, 0, 1);
}

void run_contact_on_team(const ContactData& data, const ContactCall& call, ContactExchange* exchange) {
  if (data.node_count >= nodes_for_a_team) {
    run_on(data, call, exchange, place_in_team(), team_size());
  } else if (place_in_team() == 0) {
    run_contact_alone(data, call, exchange);
  }
  team_barrier();
}

}  // namespace tetfem::detail
