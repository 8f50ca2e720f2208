#pragma once

// Contact's work for one pass, as one program that every thread of a *team* runs. On a GPU that is one launch. A time
// step has a second, in correction.hpp. A team provides:
//
//   for_each(count, work)   shares the indices out, with no barrier
//   for_each_from_the_end   the same, starting with the last thread
//   for_each_passing(count, first, second, work)   the same, for the indices that pass two tests
//   narrow_to(threads)      may shrink the team to so many. Returns whether this thread is still in it
//   add_row(status, pairs)  a place for a row of a time step
//   count_own_rows, place_of_row   the rows that this thread takes in the rounds
//   wait_for_nodes()        until then the engine may still be moving them, if the team `waits_for_nodes`
//   release_nodes()         from then on it may again
//   reports_tools()         false if nobody will read the tools' totals of this pass
//   sync()                  a barrier
//   leads()                 true for one thread
//   add, next, exchange, set   atomic operations
//   raise(place, value)     an atomic maximum of numbers that are not negative
//   raise_once              the same, for a call that every thread makes. It may round up, by a millionth
//   has_ranks(), sum_over_ranks(side, vote)   the second is for the leader; see `ContactData::remote_sums`

#include "kernels/contact/augmented.hpp"
#include "kernels/contact/grasp.hpp"
#include "kernels/contact/kinematic.hpp"
#include "kernels/contact/loader.hpp"
#include "kernels/contact/rigid_body.hpp"
#include "kernels/contact/sleep.hpp"
#include "kernels/contact/snapshot.hpp"
#include "kernels/contact/transfer.hpp"

namespace tetfem::detail {

/// Time steps have a copy of their own, in which the other jobs cost nothing. Their `Call` may be a `ContactTransfer`.
template <class Team, bool is_step, class Call = ContactCall>
class ContactProgram {
 public:
  // What the leader changes at the end of a pass is read here, ahead of the first barrier.
  TETFEM_INLINE ContactProgram(const ContactData& data, const Call& call, const Team& team)
      : c_(data),
        call_(call),
        team_(team),
        status_(*data.status),
        lists_(status_.lists),
        flags_(status_.flags),
        current_(status_.current),
        must_search_(status_.must_search),
        odometer_(status_.odometer),
        turn_(static_cast<int>(status_.passes % 2)),
        geometry_{data, is_step ? 2.0 : 1.0, flags_.has_begun},
        finder_(data, geometry_, is_step) {}

  TETFEM_INLINE void run() {
    if constexpr (!is_step) {
      if (!finds_forces(job())) return run_between_steps();
    }
    load();
    if (!is_product()) keep_list_complete();
    if constexpr (is_step) {
      if (!team_.narrow_to(2 * pair_count_)) return;
      detect();
    } else {
      find_forces();
      store();
    }
    finish();
  }

 private:
  [[nodiscard]] TETFEM_INLINE ContactJob job() const {
    if constexpr (is_step) {
      return ContactJob::detect;
    } else {
      return call_.request.job;
    }
  }
  [[nodiscard]] TETFEM_INLINE bool is_implicit() const { return job() > ContactJob::observe; }

  // By selection, since an index would send the whole program from a GPU's registers to memory.
  [[nodiscard]] TETFEM_INLINE Pair* pairs() const { return current_ == 0 ? lists_.pairs[0] : lists_.pairs[1]; }

  [[nodiscard]] TETFEM_INLINE bool is_product() const {
    return job() == ContactJob::product || job() == ContactJob::flat_product;
  }

  TETFEM_CALLED void run_between_steps() const {
    if (job() == ContactJob::grasp) {
      team_.for_each(c_.node_count, [&](int node) { c_.states[node] = call_.load_node(c_, node, true); });
      Grasp(c_, team_, call_.request).run();
    } else if (job() == ContactJob::release) {
      team_.for_each(c_.node_count, [&](int node) {
        if (c_.holds[node].tool == call_.request.tool && c_.holds[node].is_grasp()) c_.holds[node] = {};
      });
    } else if (job() == ContactJob::prune) {
      prune_contacts(c_, team_);
    } else if (job() == ContactJob::save) {
      save_contacts(c_, team_);
    } else if (job() == ContactJob::restore || job() == ContactJob::restore_at_rest) {
      restore_contacts(c_, team_, job() == ContactJob::restore_at_rest);
    } else {
      team_.for_each(c_.tool_count, [&](int tool) {
        if (!c_.tools[tool].is_free()) return;
        const PointMasses masses(c_.tools[tool], call_.wide.nodes);
        if (job() == ContactJob::to_nodes) masses.place(c_.bodies[tool]);
        if (job() == ContactJob::from_nodes) c_.bodies[tool] = masses.fit();
      });
    }
  }

  [[nodiscard]] TETFEM_INLINE ContactLoader<is_step, Call> loader() const {
    return {c_, call_, job(), flags_.has_begun};
  }

  // Most time steps load just the nodes that are near contact, and only watch the others.
  [[nodiscard]] TETFEM_INLINE bool passes_over_far_nodes() const {
    return is_step && c_.vertices == c_.states && !call_.is_staged() && !team_.has_ranks();
  }

  TETFEM_INLINE void load() {
    Motions own{};
    // The last threads, which have the fewest nodes.
    team_.for_each_from_the_end(c_.tool_count, [&](int tool) { loader().load_tool(tool, own); });
    team_.for_each_from_the_end(c_.support_count, [&](int support) {
      call_.with_transfer([&](const auto& transfer) { transfer.load_support(c_, support); });
    });
    team_.for_each(sums_tools(c_, team_) ? c_.tool_count * tool_slots : 0, [&](int slot) { c_.tool_sums[slot] = {}; });
    if (!is_product()) clear_results();
    has_all_nodes_ = must_search_ || !passes_over_far_nodes();
    const int loaded = has_all_nodes_ ? c_.node_count : status_.near_count;
    team_.for_each(has_all_nodes_ ? loaded : loaded + c_.node_count, [&](int index) {
      if (index < loaded) return loader().load_node(has_all_nodes_ ? index : c_.near_nodes[index], own);
      loader().watch_node(index - loaded, own);
    });
    Motions& all = status_.motions[turn_];
    team_.raise_once(all.outgrown, own.outgrown);
    team_.raise_once(all.moved, own.moved);
    team_.raise_once(all.motion, own.motion);
    if (team_.leads()) status_.motions[1 - turn_] = {};
    pair_count_ = least(status_.counts[current_], lists_.capacity);
    team_.sync();
    odometer_ += 2 * all.moved;
    closing_ = is_step ? 2 * reach_per_travel * all.motion : 0;
    must_search_ |= all.outgrown > 0 || !(all.moved < 1e3 * c_.typical_size);
  }

  TETFEM_INLINE void clear_results() const {
    team_.for_each(most_contact_rounds + 1, [&](int round) { status_.votes[round] = {}; });
    team_.for_each(c_.tool_count + 1, [&](int index) { c_.depths[index].now = 0; });
    if (!team_.leads()) return;
    status_.row_count = 0;
    status_.touches = status_.deepest = status_.stretch = status_.change = 0;
    status_.load = status_.lack = {};
    if (job() == ContactJob::start) status_.penalty = first_penalty(c_);
    if (job() == ContactJob::augment) status_.penalty = next_penalty(status_.penalty);
  }

  TETFEM_INLINE void keep_list_complete() {
    const bool needs_insets = c_.touches_itself && !flags_.has_insets && job() != ContactJob::observe;
    if (!must_search_ && !needs_insets) return team_.release_nodes();
    if (!has_all_nodes_) {
      Motions ignored{};
      team_.for_each(c_.node_count, [&](int node) { loader().load_node(node, ignored); });
      team_.sync();
    }
    team_.release_nodes();
    Search search(c_, team_, geometry_);
    if (needs_insets) {
      flags_.has_insets = search.find_insets();
      team_.for_each(c_.node_count, [&](int node) { c_.states[node].reach += c_.insets[node]; });
      team_.sync();
    }
    odometer_ = 0;
    search.list_pairs(current_, is_step);
    // A list that has overflowed may lack engaged pairs. This pass will be taken again.
    if (status_.counts[1 - current_] <= lists_.capacity) current_ = 1 - current_;
    pair_count_ = least(status_.counts[current_], lists_.capacity);
    must_search_ = false;
  }

  // Calls `use(pair, constraint)` for the pairs that are contacts or bonds, which says whether the row acts. `lapse`
  // gets the others that were engaged.
  template <class Use, class Lapse>
  TETFEM_INLINE void find_rows(Use use, Lapse lapse) const {
    const Sleep sleep(c_, lists_, odometer_, closing_);
    const auto find_row = [&](int index) {
      Pair& pair = pairs()[index];
      if (job() == ContactJob::start)
        pair = {pair.kind,   pair.engagement, pair.engagement,     pair.first,
                pair.second, pair.force,      last_force_of(pair), {}};
      if (job() == ContactJob::augment) pair.multiplier = pair.at_iterate;
      const Engagement engagement = is_implicit() ? pair.of_iterate : pair.engagement;
      PairState found;
      finder_.find(pair, index, engagement == Engagement::none ? Scrutiny::entering : Scrutiny::engaged,
                   engagement == Engagement::sunk, found);
      if (found.acts && !found.is_bond) note_depth(found);
      if (job() == ContactJob::observe && engagement != Engagement::none && !found.acts && !found.is_bond)
        finder_.find(pair, index, Scrutiny::frozen, false, found);
      found.acts = found.acts && finder_.can_yield(found);
      const bool has_row = found.acts && use(pair, found);
      if (has_row) {
        lists_.rows[is_step ? team_.add_row(status_, pair_count_) : team_.next(status_.row_count)] = found.row;
      } else if (engagement != Engagement::none) {
        lapse(pair, found);
      }
      const bool may_sleep = !has_row && pair.engagement == Engagement::none && pair.of_iterate == Engagement::none;
      sleep.begin(index, may_sleep ? found.clearance : 0);
    };
    team_.for_each_passing(
        pair_count_, [&](int index) { return sleep.is_due(index); }, [&](int index) { return sleep.wakes(index); },
        find_row);
  }

  // See `pairs_of_first_release`.
  [[nodiscard]] TETFEM_INLINE PairForce last_force_of(const Pair& pair) const {
    return flags_.has_begun ? pair.force : PairForce{};
  }

  TETFEM_INLINE void note_depth(const PairState& found) const {
    const double depth = -found.gap.x;
    if (!(depth > 0) || (found.row.tool < 0 && !flags_.has_insets)) return;
    Depths& depths = c_.depths[found.row.tool >= 0 ? found.row.tool : c_.tool_count];
    team_.raise(depths.now, depth);
    if (is_implicit()) team_.raise(status_.deepest, quotient(depth, found.size));
    if (job() != ContactJob::commit && !(is_step && c_.is_dynamic)) return;
    team_.raise(depths.peak, depth);
    team_.raise(depths.peak_share, quotient(depth, found.size));
  }

  static TETFEM_INLINE Engagement engagement_of(const PairState& found, bool has_force) {
    if (!found.acts || !(found.is_bond || has_force || found.gap.x < 0)) return Engagement::none;
    return found.is_sunk ? Engagement::sunk : Engagement::engaged;
  }

  // The rows start from their last forces.
  TETFEM_INLINE void detect() const {
    double has_rows = 0;
    find_rows(
        [&](Pair& pair, PairState& found) {
          if (!prepare_for_rounds(c_, last_force_of(pair), found)) return false;
          pair.of_iterate = Engagement::none;
          pair.engagement = found.row.engagement = engagement_of(found, true);
          add_force(c_, team_, found.row, vector_of(found.row.force, found.row.normal), 0);
          add_share(c_, team_, found.row, found.row.stiffness * c_.units.length);
          has_rows = 1;
          return true;
        },
        [](Pair& pair, const PairState& /*found*/) {
          pair = {pair.kind, {}, {}, pair.first, pair.second, {}, {}, {}};
        });
    team_.raise_once(status_.votes[0].unsettled, has_rows);
  }

  TETFEM_INLINE void add_row(const ContactRow& row) const {
    add_force(c_, team_, row, vector_of(row.force, row.normal), 0);
    if (job() == ContactJob::observe) add_pressure(c_, team_, row);
  }

  TETFEM_CALLED void find_forces() const {
    if (is_product()) {
      team_.for_each(status_.row_count, [&](int index) { add_product_of(lists_.rows[index]); });
    } else {
      find_rows([&](Pair& pair, PairState& found) { return is_implicit() ? press(pair, found) : observe(pair, found); },
                [&](Pair& pair, const PairState& found) {
                  if (is_implicit()) note_iterate(pair, found, {});
                  if (is_implicit() && pair.of_iterate == Engagement::none) pair.multiplier = {};
                });
      if (job() == ContactJob::commit) {
        team_.sync();
        team_.for_each(pair_count_, [&](int index) {
          Pair& pair = pairs()[index];
          pair.engagement = pair.of_iterate;
          pair.force = pair.at_iterate;
        });
      }
    }
    if (team_.leads()) status_.votes[0].unsettled = 1;  // so that ranks exchange their sums
    team_.sync();
    add_up_tools(c_, team_, 0, status_.votes[0]);
  }

  TETFEM_INLINE void add_product_of(ContactRow row) const {
    const Pair& pair = pairs()[row.pair];
    PairState turned;
    turned.acts = job() == ContactJob::product && pair.kind != PairKind::tie && turning_share(row, pair) > 0;
    if (turned.acts) finder_.find(pair, row.pair, Scrutiny::frozen, false, turned);
    const double share = turned.acts ? turning_share(row, pair) : 0;
    const PairForce turning{share * row.force.normal, share * row.force.shear};
    const PairForce whole = linearised_force(c_, row, pair);
    row.force = {whole.normal - turning.normal, whole.shear - turning.shear};
    add_row(row);
    if (!turned.acts) return;
    turned.row.force = {turning.normal, across(turning.shear, turned.row.normal)};
    add_row(turned.row);
  }

  TETFEM_INLINE bool observe(const Pair& pair, PairState& found) const {
    if (pair.engagement == Engagement::none) return false;
    found.row.force = pair.force;
    add_row(found.row);
    if (pair.kind == PairKind::hold && c_.hold_forces != nullptr) c_.hold_forces[pair.first] = pair.force.shear;
    return true;
  }

  static TETFEM_INLINE void note_iterate(Pair& pair, const PairState& found, const PairForce& force) {
    pair.of_iterate = engagement_of(found, force.normal > 0 || pair.multiplier.normal > 0);
    pair.at_iterate = force;
  }

  TETFEM_INLINE bool press(Pair& pair, PairState& found) const {
    if (!find_augmented_force(pair.multiplier, status_.penalty, found)) return false;
    note_offset(c_, pair, found.row);
    const ContactRow& row = found.row;
    note_iterate(pair, found, row.force);
    add_row(row);
    const Triple force = vector_of(row.force, row.normal);
    team_.raise(status_.stretch, norm_of(force) / row.stiffness);
    const Triple lack = force - vector_of(pair.multiplier, row.normal);
    team_.raise(status_.change, norm_of(lack) / row.stiffness);
    status_.load.add(team_, c_.units.per_newton * norm_of(force));
    status_.lack.add(team_, c_.units.per_newton * dot(lack, unit(force)));
    if (!found.is_bond) team_.raise(status_.touches, 1);
    return true;
  }

  TETFEM_INLINE void store() const {
    team_.for_each(c_.node_count, [&](int node) {
      const Vec4<double> force = c_.forces[node] = with_w(force_on(c_, node, 0), share_on(c_, node));
      c_.sums[node] = {};
      call_.with_transfer([&](const auto& to) { to.store_load(c_, node, xyz(force)); });
    });
    team_.for_each_from_the_end(c_.tool_count, [&](int tool) {
      if (!adds_up_tools(c_, team_)) c_.totals[tool] = total_on_tool(c_, tool, 0);
      if (is_implicit() && c_.tools[tool].is_free())
        PointMasses(c_.tools[tool], call_.wide.nodes)
            .store_forces(c_.tool_states[tool].frame.rotation, c_.totals[tool]);
    });
  }

  TETFEM_INLINE void finish() const {
    if (!team_.leads()) return;
    status_.flags = {flags_.has_begun || is_step || job() == ContactJob::commit, flags_.has_insets};
    status_.current = current_;
    status_.must_search = must_search_;
    status_.odometer = odometer_;
    ++status_.passes;
  }

  const ContactData& c_;
  const Call& call_;
  Team team_;
  ContactStatus& status_;
  ContactLists lists_;
  ContactFlags flags_;
  int current_;
  bool must_search_;
  double odometer_;
  int turn_;
  bool has_all_nodes_ = true;
  int pair_count_ = 0;
  double closing_ = 0;  // see `Sleep`
  PairGeometry geometry_;
  RowFinder finder_;
};

}  // namespace tetfem::detail
