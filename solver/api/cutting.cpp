#include "solver/api/simulation_state.hpp"
#include "solver/common/requirements.hpp"
#include "solver/cutting/cut_log.hpp"

namespace tetfem {

bool detail::SimulationState::change_mesh(const auto& change) {
  require_cuttable(model);
  procedure->begin_cut();
  change();
  procedure->end_cut();
  return !cutter.has_stopped();
}

bool Simulation::cut(std::span<const Vector> corners) {
  detail::check_polygon(corners, "cut");
  return state_->change_mesh([&] { state_->cutter.cut(corners); });
}

bool Simulation::remove(std::span<const std::uint8_t> mask) {
  detail::require_size(mask.size(), state_->model.input_tets, "tetrahedra");
  return state_->change_mesh([&] { state_->cutter.remove(mask); });
}

std::int64_t Simulation::count_pieces() const {
  detail::require_cuttable(state_->model);
  return state_->engine->cut_mesh()->count_parts();
}

bool Simulation::is_cut() const { return state_->engine->is_cut(); }

void Simulation::read_cuts(CutRecord& out) {
  const detail::ModelData& model = detail::require_cuttable(state_->model);
  const detail::CutMesh& mesh = *state_->engine->cut_mesh();
  detail::make_room(model, out);
  out.events.clear();
  detail::append_events(mesh.events(), out.events);
  out.displacements.resize(mesh.node_count() - model.mesh.nodes.size());
  state_->engine->read_from(model.mesh.nodes.size(), detail::Field::displacement, out.displacements);
}

}  // namespace tetfem
