#pragma once

// The words for choices that the command line does not have.

#include "solver/common/names.hpp"
#include "tetfem/batch.hpp"
#include "tetfem/realtime.hpp"

namespace tetfem::python {

using detail::Names;
using detail::names_of;

inline Names<NodalField> names_of(NodalField /*tag*/) {
  using enum NodalField;
  return {{"displacement", displacement}, {"velocity", velocity}, {"internal_force", internal_force}};
}
inline Names<BatchField> names_of(BatchField /*tag*/) {
  using enum BatchField;
  return {{"displacement", displacement},
          {"velocity", velocity},
          {"probes", probes},
          {"wrenches", wrenches},
          {"tool_positions", tool_positions},
          {"tool_rotations", tool_rotations},
          {"pressures", pressures},
          {"cables", cables},
          {"springs", springs},
          {"time", time},
          {"steps", steps},
          {"inverted_elements", inverted_elements}};
}
inline Names<SceneStatus> names_of(SceneStatus /*tag*/) {
  using enum SceneStatus;
  return {{"running", running},
          {"diverged", diverged},
          {"too_many_contacts", too_many_contacts},
          {"bad_command", bad_command}};
}
inline Names<Freshness> names_of(Freshness /*tag*/) {
  return {{"fresh", Freshness::fresh}, {"stale", Freshness::stale}, {"faulted", Freshness::faulted}};
}

}  // namespace tetfem::python
