#include "report/recording.hpp"

#include <algorithm>

#include "solver/api/access.hpp"

namespace tetfem::detail {
namespace {

constexpr std::int64_t most_rows = 2001;
constexpr std::int64_t most_frames = 101;
// Vertices times frames, of the surface and again of the interior. Each takes up to 27 bytes as text.
constexpr std::int64_t most_vertex_frames = 420'000;
// The tetrahedra then take 27 MB as text.
constexpr std::int64_t most_tet_nodes = 5'000'000;

// Of the samples 0 to `last`, when at most `most` are kept, with `last` among them.
std::int64_t stride_for(std::int64_t last, std::int64_t most) { return (last + most - 2) / (most - 1); }

}  // namespace

Recorder::Recorder(const Model& model, std::span<const Group> regions)
    : regions_(regions), source_(model, regions), lines_(model) {
  const ModelData& data = Access::data(model);
  const Patch& patch = source_.patch();
  // Nearly all of a partition interface lies inside the solid, and will not be drawn.
  const std::vector<bool> is_shared = mask_of(data.part.shared.items, data.mesh.nodes.size());
  const auto drawn = data.part.sum<std::int64_t>(std::count_if(
      patch.nodes.begin(), patch.nodes.begin() + patch.face_vertices, [&](int node) { return !is_shared[node]; }));
  const int cost = data.cutting ? 6 : 1;  // a frame of a cut solid carries its own triangles
  most_frames_ = std::clamp<std::int64_t>(most_vertex_frames / std::max<std::int64_t>(cost * drawn, 1), 2, most_frames);
  if (data.part.sum<std::int64_t>(std::ssize(patch.tets)) > most_tet_nodes) return;
  const auto vertices = data.part.sum<std::int64_t>(std::ssize(patch.nodes));
  most_interiors_ = std::max<std::int64_t>(most_vertex_frames / (vertices * cost * cost), 1);
}

void Recorder::offer(Simulation& simulation, std::int64_t sample, std::int64_t samples, double time) {
  if (sample == samples) return;  // left to `finish`
  if (first_sample_ < 0) first_sample_ = sample;
  const std::int64_t index = sample - first_sample_;
  const std::int64_t last = samples - first_sample_;
  if (index % stride_for(last, most_rows) == 0) rows_.push_back({time, simulation.measure()});
  const std::int64_t stride = stride_for(last, most_frames_);
  if (index % stride != 0) return;
  const std::int64_t last_frame = (last + stride - 1) / stride;
  add_frame(simulation, time, most_interiors_ > 1 && index / stride % stride_for(last_frame, most_interiors_) == 0);
}

void Recorder::finish(Simulation& simulation, const MeasuredRow& last) {
  // A run that stops short may be back at a sample.
  const auto is_replaced = [&](const auto& earlier) { return earlier.time >= last.time; };
  std::erase_if(rows_, is_replaced);
  std::erase_if(frames_, is_replaced);
  std::erase_if(after_cuts_, [&](const Patch& patch) { return is_replaced(patch.frames.front()); });
  rows_.push_back(last);
  add_frame(simulation, last.time, most_interiors_ > 0);
}

Recording Recorder::take() && {
  Recording recording{{source_.patch()}, std::move(rows_), std::move(after_cuts_)};
  recording.patches[0].frames = std::move(frames_);
  if (most_interiors_ == 0) recording.patches[0].tets = {};
  return recording;
}

void Recorder::add_frame(Simulation& simulation, double time, bool with_interior) {
  const CutShape fields = read_drawn_fields(simulation);
  std::optional<PatchSource> cut;
  if (simulation.is_cut() && fields.mesh.tets.empty()) return;
  if (simulation.is_cut()) cut.emplace(simulation.model(), regions_, fields);
  const PatchSource& source = cut ? *cut : source_;
  PatchFrame frame = source.frame_of(fields);
  frame.time = time;
  for (int tool = 0; tool < count_of(simulation.model().setup().tools); ++tool)
    frame.tools.push_back(simulation.tool_pose(tool));
  frame.line_points = lines_.at(fields.displacements);
  frame.has_interior = with_interior;
  if (!with_interior) {
    frame.per_vertex.resize(source.patch().face_vertices);
    frame.per_vertex.shrink_to_fit();
  }
  if (!cut) return frames_.push_back(std::move(frame));
  Patch& patch = after_cuts_.emplace_back(cut->patch());
  patch.frames.push_back(std::move(frame));
  if (!with_interior) patch.tets = std::vector<std::int32_t>();
}

}  // namespace tetfem::detail
