#pragma once

#include "solver/contact/device_contact.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::detail {

/// After a force pass with no step: the tools' wrenches, the penetrations, and the reactions of supports on tools.
void measure_contact(const Observation& now, const DeviceContact& contact, Measurements& measurements);

}  // namespace tetfem::detail
