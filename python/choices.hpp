#pragma once

// The words for choices that the command line does not have.

#include "solver/common/names.hpp"
#include "tetfem/realtime.hpp"

namespace tetfem::python {

using detail::Names;
using detail::names_of;

inline Names<NodalField> names_of(NodalField /*tag*/) {
  using enum NodalField;
  return {{"displacement", displacement}, {"velocity", velocity}, {"internal_force", internal_force}};
}
inline Names<Freshness> names_of(Freshness /*tag*/) {
  return {{"fresh", Freshness::fresh}, {"stale", Freshness::stale}, {"faulted", Freshness::faulted}};
}

}  // namespace tetfem::python
