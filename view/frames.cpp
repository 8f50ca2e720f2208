#include "view/frames.hpp"

#include "solver/api/access.hpp"

namespace tetfem::detail {

LiveFrames::LiveFrames(const Model& model, std::span<const Group> regions)
    : model_(model), regions_(regions), source_(model, regions), lines_(model) {
  if (Access::data(model).cutting) skin_.emplace(model);
}

Json LiveFrames::first_shape() const {
  Patch surface = source_.patch();
  surface.tets.clear();
  return shape_json(surface);
}

Patch LiveFrames::patch_of_skin() const {
  Patch patch;
  for (const auto [x, y, z] : skin_->rest_positions()) patch.rest.push_back({x, y, z});
  patch.face_vertices = count_of(patch.rest);
  patch.zones.resize(patch.rest.size());
  patch.flags.resize(patch.rest.size());
  patch.faces.assign(skin_->triangles().begin(), skin_->triangles().end());
  return patch;
}

Json LiveFrames::of_snapshot(const Snapshot& snapshot, const std::vector<PressureReading>& given_pressures,
                             std::int64_t known) {
  PatchFrame frame{snapshot.time, snapshot.tools, {}, lines_.at(snapshot.displacements)};
  const bool is_cut = !snapshot.cuts.events.empty();
  if (is_cut) {
    if (skin_->update(snapshot.displacements, snapshot.cuts) || skin_number_ == 0) skin_number_ = ++last_number_;
    for (std::size_t vertex = 0; vertex < skin_->positions().size(); ++vertex) {
      const FloatVector& now = skin_->positions()[vertex];
      const FloatVector& rest = skin_->rest_positions()[vertex];
      frame.per_vertex.push_back({now[0] - rest[0], now[1] - rest[1], now[2] - rest[2]});
    }
  } else {
    for (const int node : std::span(source_.patch().nodes).first(source_.patch().face_vertices)) {
      const auto [x, y, z] = narrowed<float>(vec_of(snapshot.displacements[node]));
      frame.per_vertex.push_back({x, y, z});
    }
  }
  Json json = frame_json(frame, 3);
  json["shape"] = is_cut ? skin_number_ : 0;
  if (is_cut && skin_number_ != known) json.update(shape_json(patch_of_skin()));
  Measurements measured;
  measured.pressures = snapshot.pressures.empty() ? given_pressures : snapshot.pressures;
  measured.cables = snapshot.cables;
  measured.springs = snapshot.springs;
  json["readings"] = readings_json(model_.setup(), measured);
  json["cutting_stopped"] = snapshot.cutting_stopped;
  return json;
}

Json LiveFrames::of_state(Simulation& simulation) {
  const CutShape fields = read_drawn_fields(simulation);
  std::optional<PatchSource> cut;
  if (simulation.is_cut()) cut.emplace(model_, regions_, fields);
  const PatchSource& source = cut ? *cut : source_;
  PatchFrame frame = source.frame_of(fields);
  frame.time = simulation.time();
  for (int tool = 0; tool < count_of(model_.setup().tools); ++tool) frame.tools.push_back(simulation.tool_pose(tool));
  frame.line_points = lines_.at(fields.displacements);
  Json json = frame_json(frame);
  json["shape"] = ++last_number_;
  json.update(shape_json(source.patch()));
  return json;
}

}  // namespace tetfem::detail
