#pragma once

// Rigid tools: their part of a model, and what is reported of them.

#include "solver/contact/tables.hpp"
#include "solver/model/controls.hpp"
#include "tetfem/results.hpp"

namespace tetfem::detail {

/// Checks them, and adds their controls and tables. Throws `SettingError`.
void prepare_tools(ModelData& model, const ContactScales& scales);

[[nodiscard]] int tool_control(const ModelData& model, int tool);

/// What the host last got from contact's program; see `ContactData::status`.
struct ContactReport {
  const ContactStatus* status = nullptr;
  const ToolTotals* totals = nullptr;
  const RigidState* bodies = nullptr;
  const Depths* depths = nullptr;
};

// With the tool's control at `factor`. These allocate nothing.

[[nodiscard]] Pose pose_of(const ModelData& model, const Controls& controls, const ContactReport& report, int tool,
                           double factor);
[[nodiscard]] Wrench wrench_of(const ModelData& model, const Controls& controls, const ContactReport& report, int tool,
                               double factor);

}  // namespace tetfem::detail
