#pragma once

#include "kernels/cpu/stages.hpp"

namespace tetfem::detail {

/// Only the team's first thread, which is the simulation's caller, touches the communicator.
template <class Real>
class CpuInterface final : public PartitionInterface {
 public:
  /// The problem must outlive it.
  CpuInterface(const Problem<Real>& problem, const Halo<Real>& halo)
      : problem_(problem), halo_(halo), out_(halo.slot_count), in_(halo.slot_count) {
    halo_.out = out_.data();
    halo_.in = in_.data();
    swaps_.reserve(halo.neighbour_count);
  }

  void send(Traffic traffic) override {
    run_on_team(HaloStage<Real, true>(problem_, halo_, traffic));
    if (place_in_team() == 0) halo_.start_swaps(traffic, swaps_);
  }

  void poll() override {
    if (place_in_team() == 0) halo_.communicator->poll();
  }

  void receive(Traffic traffic) override {
    if (place_in_team() == 0) halo_.communicator->finish();
    team_barrier();
    run_on_team(HaloStage<Real, false>(problem_, halo_, traffic));
  }

 private:
  const Problem<Real>& problem_;
  Halo<Real> halo_;
  std::vector<Vec3<Real>> out_, in_;
  std::vector<Swap> swaps_;
};

}  // namespace tetfem::detail
