#pragma once

// The second half of contact in a time step. The engine has moved the nodes as if nothing touched, and `ContactProgram`
// has found the rows. This takes the rounds, and corrects the nodes and the free tools. It is on every step's critical
// path, so all that does not need the nodes' new velocities comes ahead of the wait for them.

#include "kernels/contact/kinematic.hpp"
#include "kernels/contact/rigid_body.hpp"
#include "kernels/contact/transfer.hpp"

namespace tetfem::detail {

/// See program.hpp for the team.
template <class Team, class Call = ContactCall>
class Correction {
 public:
  TETFEM_INLINE Correction(const ContactData& data, const Call& call, const Team& team)
      : c_(data), call_(call), team_(team), status_(*data.status) {}

  TETFEM_INLINE void run() {
    const bool has_rows = status_.votes[0].unsettled > 0;
    const bool has_all_nodes = call_.is_staged() || team_.has_ranks();
    const int nodes = has_all_nodes ? c_.node_count : has_rows ? status_.near_count : 0;
    rows_ = status_.lists.rows;
    pairs_ = status_.lists.pairs[status_.current];
    if (!team_.narrow_to(most(status_.row_count, nodes / 2))) return;
    if (has_rows || team_.has_ranks()) add_up_tools(c_, team_, 0, status_.votes[0]);
    const bool touches = status_.votes[0].unsettled > 0;  // on any rank
    const int side = touches ? take_rounds() % 2 : 0;
    team_.for_each(touches || call_.is_staged() ? nodes : 0,
                   [&](int index) { store_node(has_all_nodes ? index : c_.near_nodes[index], side); });
    team_.for_each_from_the_end(sums_tools(c_, team_) ? c_.tool_count : 0, [&](int tool) {
      if (!touches) c_.totals[tool] = {};
      if (touches && !adds_up_tools(c_, team_)) c_.totals[tool] = total_on_tool(c_, tool, side);
      if (c_.has_free_tools && c_.tools[tool].is_free()) advance_tool(c_, tool);
    });
  }

 private:
  // Returns how many.
  TETFEM_INLINE int take_rounds() const {  // NOLINT(modernize-use-nodiscard)
    const int pairs = status_.counts[status_.current];
    const int rows = team_.count_own_rows(status_);
    // Most threads of a GPU have just one, which they prepare while they wait, and keep in their registers.
    const bool has_first = Team::waits_for_nodes && rows > 0;
    ContactRow first;
    Yield first_yield{};
    if (has_first) {
      first = rows_[team_.place_of_row(pairs, 0)];
      find_mobilities(c_, first);
      first_yield = yield_of(c_, first, 0);
    }
    const std::int64_t earlier_rounds = team_.leads() ? status_.rounds : 0;
    team_.wait_for_nodes();
    Vote* const votes = status_.votes;
    int round = 0;
    for (bool goes_on = true; goes_on;) {
      Vote own{};
      const auto take = [&](ContactRow& row, const Yield& yield) {
        if (round == 0) add_motion(c_, row, [&](int node) { return call_.motion_of(c_, node); });
        const Vote vote = take_round(c_, team_, row, yield, pairs_[row.pair], round % 2);
        own = {own.unsettled + vote.unsettled, own.far_off + vote.far_off};
      };
      if (has_first) take(first, first_yield);
      for (int k = Team::waits_for_nodes ? 1 : 0; k < rows; ++k) {
        ContactRow& stored = rows_[team_.place_of_row(pairs, k)];
        ContactRow row = stored;
        if (round == 0) find_mobilities(c_, row);
        take(row, yield_of(c_, row, round % 2));
        keep_progress(row, stored);
      }
      ++round;
      team_.raise_once(votes[round].unsettled, own.unsettled);
      team_.raise_once(votes[round].far_off, own.far_off);
      team_.sync();
      add_up_tools(c_, team_, round % 2, votes[round]);
      const Vote all = votes[round];
      goes_on = round < most_contact_rounds &&
                (all.far_off > 0 || ((all.unsettled > 0 || !c_.is_dynamic) && round < most_ordinary_rounds));
      if (goes_on && has_first) first_yield = yield_of(c_, first, round % 2);
    }
    if (team_.leads()) status_.rounds = earlier_rounds + round;
    return round;
  }

  TETFEM_INLINE void store_node(int node, int side) const {
    const Vec4<double> force = with_w(force_on(c_, node, side), share_on(c_, node));
    const int mesh_node = c_.watches[node].node;
    if (call_.is_staged()) c_.forces[node] = force;
    if (force.w == 0) return;
    call_.with_transfer([&](const auto& to) { to.correct_node(mesh_node, xyz(force)); });
    c_.sums[node] = {};
  }

  const ContactData& c_;
  const Call& call_;
  Team team_;
  ContactStatus& status_;
  ContactRow* rows_ = nullptr;
  Pair* pairs_ = nullptr;
};

}  // namespace tetfem::detail
