#pragma once

#include "python/convert.hpp"
#include "python/gil.hpp"

namespace tetfem::python {

class BusyError : public Error {
 public:
  using Error::Error;
};

/// A simulation that one call or one loop at a time has to itself. The GIL guards `user`.
struct GuardedSimulation {
  enum class User : std::uint8_t { none, call, loop };

  /// Needs the GIL at both ends of its life.
  class Claim {
   public:
    Claim(GuardedSimulation& guarded, User user) : guarded_(guarded) {
      guarded.refuse_if_looping();
      if (guarded.user == User::call) throw BusyError("another thread is using the simulation");
      guarded.user = user;
    }
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { guarded_.user = User::none; }

   private:
    GuardedSimulation& guarded_;
  };

  void refuse_if_looping() const {
    if (user == User::loop) throw BusyError("a real-time loop is running the simulation; stop it first");
  }

  /// For what takes no time, and so keeps the GIL.
  Simulation& idle() {
    const Claim claim(*this, User::call);
    return simulation;
  }

  /// Calls `work(simulation)` without the GIL.
  auto use(const auto& work) {
    const Claim claim(*this, User::call);
    return without_gil([&] { return work(simulation); });
  }

  nb::object stream;  ///< It has to outlive the simulation.
  Simulation simulation;
  User user = User::none;
};

/// From a dict of arrays, in which `young_per_tet` stands among the parameters.
inline MaterialChange material_change(nb::handle constants) {
  MaterialChange change{from_python<decltype(change.parameters)>(constants)};
  if (auto moduli = change.parameters.extract("young_per_tet")) change.young_per_tet = std::move(moduli.mapped());
  return change;
}

void bind_batch(nb::module_& module);
void bind_problem(nb::module_& module);
void bind_simulation(nb::module_& module);
void bind_loop(nb::module_& module);
void bind_meshing(nb::module_& module);
void bind_view(nb::module_& module);

}  // namespace tetfem::python
