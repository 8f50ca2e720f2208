#include "solver/analysis/cutter.hpp"

#include "gpu/trace.hpp"
#include "kernels/contact/search.hpp"
#include "solver/cutting/cut_log.hpp"
#include "solver/model/crossed_edges.hpp"

namespace tetfem::detail {
namespace {

// A cut that is nearer to a node than this share of an edge goes through the node.
constexpr double least_edge_share = 0.001;

}  // namespace

Cutter::Cutter(MixedPrecisionEngine& engine, const ModelData& model, const Controls& controls)
    : engine_(engine),
      model_(model),
      controls_(controls),
      cuts_(engine.cuts()),
      scans_(can_tear(model.setup) || has_cutting_tools(model.setup)) {
  resistances_.reserve(CutContact::Room(model).resistances);
}

RigidFrame Cutter::frame_at(int tool, std::span<const double> factors) const {
  const int control = tool_control(model_, tool);
  RigidFrame frame = controls_.frame(control, factors[control]);
  frame.position = frame.to_world(hair * model_.element_size() * oblique) - origin_of(model_);
  return frame;
}

double Cutter::travel(std::span<const double> from, std::span<const double> to) const {
  double most = 0;
  for (int tool = 0; tool < count_of(model_.setup.tools); ++tool) {
    if (model_.setup.tools[tool].action == ToolAction::touch) continue;
    const double lever = std::min(model_.table(tool_table)[tool].data.outer_radius, diagonal_of(model_.report.bounds));
    most = std::max(most, travel_between(frame_at(tool, from), frame_at(tool, to), lever));
  }
  return most;
}

void Cutter::start_scan(std::span<const double> from, std::span<const double> to) {
  CutsOnDevice& device = *engine_.cuts_on_device();
  const double size = model_.element_size();
  if (can_tear(model_.setup)) device.start_scan({ScanFor::tears});
  for (int index = 0; index < count_of(model_.setup.tools); ++index) {
    const Tool& tool = model_.setup.tools[index];
    if (tool.action == ToolAction::touch) continue;
    const double radius =
        tool.shape == ToolShape::plane ? 1e30 : model_.table(tool_table)[index].data.outer_radius + size / 100;
    const bool is_blade = tool.action == ToolAction::cut;
    device.start_scan({.job = is_blade ? ScanFor::blade : ScanFor::removal,
                       .tool = index,
                       .before = frame_at(index, from),
                       .now = frame_at(index, to),
                       .reach = is_blade ? Vec{size / 100, size / 100, tool.length / 2} : Vec{radius, radius, radius},
                       .spacing = size / 50});
  }
}

Cutter::Found Cutter::finish_scan() {
  findings_ = engine_.cuts_on_device()->finish_scan();
  if (!defers()) sort(findings_);
  if (std::ranges::any_of(findings_, &Finding::is_cut)) return Found::cuts;
  return findings_.empty() ? Found::nothing : Found::activity;
}

// A scan finds them in any order.
void Cutter::sort(std::span<Finding> findings) const {
  engine_.cuts_on_device()->renumber(findings);
  const auto key_of = [](const Finding& it) {
    const bool is_edge = it.kind < failed;
    const auto [low, high] = std::minmax(it.nodes[is_edge ? edge_end(it.kind, 0) : it.corner],
                                         it.nodes[is_edge ? edge_end(it.kind, 1) : it.corner]);
    return std::tuple(is_edge ? 0 : it.kind, it.tool, is_edge ? low : it.unit, high, it.unit, it.weights[0]);
  };
  std::ranges::sort(findings, {}, key_of);
}

void Cutter::apply_findings() { apply(findings_); }

void Cutter::resist_blades() {
  if (resistances_.capacity() == 0) return;
  resist(findings_);
  engine_.contact()->send_cuts();
}

bool Cutter::prepare(std::span<Finding> findings) {
  holds_back_ = true;
  has_changed_ = false;
  sort(findings);
  apply(findings);
  holds_back_ = false;
  if (resistances_.capacity() > 0) resist(findings);
  return has_changed_;
}

void Cutter::apply(std::span<const Finding> findings) {
  const TraceRange range("cutting");
  if (count_of(findings) == engine_.cuts_on_device()->most_findings()) {
    has_stopped_ = true;
    return;
  }
  std::pair<int, int> last;
  for (const Finding& it : findings) {
    if (it.kind == failed) offer({it.unit, it.nodes[it.corner], CutEvent::removal});
    if (it.kind >= failed) continue;
    const int from = it.nodes[edge_end(it.kind, 0)];
    const int to = it.nodes[edge_end(it.kind, 1)];
    if (std::exchange(last, std::minmax(from, to)) != last) offer_edge(from, to, it.weights[1]);
  }
  commit();
}

void Cutter::resist(std::span<const Finding> findings) {
  resistances_.clear();
  for (const Finding& it : findings) {
    if (it.kind != pierced || has_stopped_ || resistances_.size() == resistances_.capacity()) continue;
    const CutElement element = cuts_->mesh.element(it.unit);
    Resistance found{it.unit, it.tool, {}, model_.setup.tools[it.tool].resistance * it.length};
    for (int i = 0; i < 4; ++i)
      found.at[std::ranges::find(element.corners, it.nodes[i]) - element.corners.begin()] = it.weights[i];
    if (found.force > 0 && element.piece_count == 1 && element.pieces().front().is_live())
      resistances_.push_back(found);
  }
  engine_.contact()->resist(resistances_);
}

double Cutter::next_time() const {
  double next = std::numeric_limits<double>::infinity();
  for (const Cut& cut : model_.setup.cuts) {
    if (cut.time > cut_until_) next = std::min(next, cut.time);
  }
  return next;
}

void Cutter::apply_next() {
  cut_until_ = next_time();
  for (const Cut& it : model_.setup.cuts) {
    if (it.time == cut_until_) cut(it.corners);
  }
}

void Cutter::cut(std::span<const Vector> corners) {
  for_each_crossed_edge(model_, corners, [&](int from, int to, double share) { offer_edge(from, to, share); });
  commit();
}

void Cutter::remove(std::span<const std::uint8_t> mask) {
  for (int tet = 0; tet < count_of(model_.mesh.tets); ++tet) {
    if (mask[model_.original_tet[tet]] == 0) continue;
    for (const int node : model_.mesh.tets[tet]) offer({tet, node, CutEvent::removal});
  }
  commit();
}

void Cutter::offer_edge(int from, int to, double share) {
  if (from > to) share = 1 - share;
  offer({std::min(from, to), std::max(from, to),
         share < least_edge_share       ? 0
         : share > 1 - least_edge_share ? 1
                                        : share});
}

void Cutter::offer(const CutEvent& event) {
  if (has_stopped_ || !cuts_->mesh.is_news(event)) return;
  const auto surface_has_room = [&] { return !cuts_->surface || cuts_->surface->has_room(); };
  if (!surface_has_room()) commit();  // which shows how much it really needs
  has_stopped_ = !surface_has_room() || !cuts_->mesh.has_room_for(event);
  if (has_stopped_) return;
  cuts_->mesh.apply(event);
  is_open_ = true;
}

void Cutter::commit() {
  if (!std::exchange(is_open_, false)) return;
  cuts_->commit();
  if (cuts_->mesh.changed_elements().empty()) return;
  engine_.cuts_on_device()->follow();
  has_changed_ = true;
  if (!holds_back_) engine_.send_cuts();
}

void Cutter::State::list(const auto& record) {
  record("cuts.until", cut_until);
  record("cuts.stopped", has_stopped);
}

void Cutter::store(Records& records) const {
  if (cuts_ == nullptr) return;
  State{cut_until_, has_stopped_}.list(RecordWriter(records));
  append_events(cuts_->mesh.events(), records[cut_events_record]);
}

void Cutter::check(const RecordReader& reader) const {
  if (cuts_ == nullptr) return;
  State().list(reader);
  CutMesh trial(model_);
  replay(reader.optional_list(cut_events_record), trial, [&] { trial.commit(); });
}

void Cutter::load(const RecordReader& reader) {
  if (cuts_ == nullptr) return;
  State state;
  state.list(reader);
  cut_until_ = state.cut_until;
  has_stopped_ = state.has_stopped;
  const std::span<const double> events = reader.optional_list(cut_events_record);
  const std::span made = cuts_->mesh.events();
  if (events.size() == 3 * made.size() && count_same_events(made, events) == made.size()) return;
  cuts_->mesh.reset();
  if (cuts_->surface) cuts_->surface->reset();
  replay(events, cuts_->mesh, [&] { cuts_->commit(); });
  engine_.rebuild_cuts();
}

}  // namespace tetfem::detail
