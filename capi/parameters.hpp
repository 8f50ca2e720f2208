#pragma once

#include "capi/boundary.hpp"
#include "tetfem/setup.hpp"

namespace tetfem::capi {

[[nodiscard]] MaterialChange change_of(const tetfem_parameter* parameters, std::int32_t count);

}  // namespace tetfem::capi
