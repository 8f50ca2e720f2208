#include "solver/contact/readings.hpp"

#include "solver/model/constraints.hpp"

namespace tetfem::detail {
namespace {

// Of the size of a face.
constexpr double large_penetration = 0.05;

// Their pivots move with their tools.
void add_attachments(const Observation& now, const DeviceContact& contact, Measurements& measurements) {
  const ModelData& model = now.model;
  const std::vector<Vec> forces = contact.attachment_forces();
  std::map<int, int> tool_of;
  for (const auto& [node, support, tool] : model.table(attachment_table)) {
    if (!model.part.counts(node[0]) || !holds_at(model.setup.supports[support], now.controls.released_by())) continue;
    now.add_reaction(support, node[0], forces[node[0]], measurements);
    tool_of[support] = tool;
  }
  for (const auto& [support, tool] : tool_of) {
    const RigidFrame frame = frame_of(
        value_of(pose_of(model, now.controls, contact.report(), tool, now.factors[tool_control(model, tool)].value)));
    const Vec& pivot = model.pivots[support];
    const Vec moved = frame.to_world(model.table(tool_table)[tool].data.start.to_own(pivot - origin_of(model))) - pivot;
    Reaction& reaction = measurements.reactions[support];
    reaction.torque = array_of(vec_of(reaction.torque) - cross(moved, vec_of(reaction.force)));
  }
}

}  // namespace

void measure_contact(const Observation& now, const DeviceContact& contact, Measurements& measurements) {
  const ModelData& model = now.model;
  const int tools = count_of(model.setup.tools);
  const ContactReport report = contact.report();
  const std::vector<Depths> depths = contact.depths();
  const auto penetration = [&](const Depths& of) {
    const double size = model.table(contact_scales).front().size;
    return Penetration{of.now, std::max(of.now, of.peak), std::max(of.peak_share, of.now / size) > large_penetration};
  };
  for (int tool = 0; tool < tools; ++tool) {
    measurements.tools.push_back(
        wrench_of(model, now.controls, report, tool, now.factors[tool_control(model, tool)].value));
    measurements.tool_penetrations.push_back(penetration(depths[tool]));
  }
  if (model.setup.contact) measurements.contact = penetration(depths.back());
  add_attachments(now, contact, measurements);
}

}  // namespace tetfem::detail
