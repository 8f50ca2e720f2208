#pragma once

#include <array>
#include <atomic>

#include "solver/engine/engine.hpp"

namespace tetfem::detail {

/// An engine in the precision that was asked for. If that is float, an analysis can move the state to a second engine
/// in double. Each is made when it is first needed.
class MixedPrecisionEngine final : public Engine {
 public:
  /// All three must outlive it.
  MixedPrecisionEngine(const ModelData& model, const Controls& controls, const Target& target, bool starts_promoted);

  [[nodiscard]] bool can_promote() const { return is_float() && !pinned_ && !promoted(); }
  [[nodiscard]] bool promoted() const { return active_ != asked_.get(); }
  [[nodiscard]] const Target& target() const { return target_; }
  /// Null unless the model can be cut.
  [[nodiscard]] Cuts* cuts() { return cuts_.get(); }
  /// Moves the state fields and the count of inversions. Saved states, inertias and results stay behind.
  /// It does nothing in double, or while it is pinned.
  void set_promoted(bool promote);
  [[nodiscard]] bool is_pinned() const { return pinned_; }
  [[nodiscard]] bool has_exported() const {
    return asked_ && std::ranges::any_of(asked_->exports(), [](const auto& it) { return it != nullptr; });
  }
  /// For a caller that cannot wait for a second engine, or that holds a `FieldCopy`.
  void set_pinned(bool pinned) { pinned_ = pinned; }

  std::int64_t step(std::int64_t count, StepSource& source) override { return active_->step(count, source); }
  void find_forces(double lag) override { active_->find_forces(lag); }
  void find_taut_forces() override { active_->find_taut_forces(); }
  void start_visit(const NodeTask& task) override { active_->start_visit(task); }
  void start_sums(const NodeTask& task) override { (summing_ = active_)->start_sums(task); }
  Reduction finish_sums() override { return summing_->finish_sums(); }
  Reduction visit_with_forces(NodeTask task, std::span<const double> factors, double history_lag) override {
    return active_->visit_with_forces(task, factors, history_lag);
  }
  Reduction visit_nodes(const NodeTask& task) override { return active_->visit_nodes(task); }
  Reduction check_stability(CheckFor purpose, const NodeTask& task) override {
    return active_->check_stability(purpose, task);
  }
  Vec3<double> save_motion() override { return active_->save_motion(); }
  void restore_motion() override { active_->restore_motion(); }
  void restore_at_rest() override { active_->restore_at_rest(); }
  [[nodiscard]] bool has_lost_contacts() override { return active_->has_lost_contacts(); }
  void take_back_iterations() override { active_->take_back_iterations(); }
  void update_constraints() override { active_->update_constraints(); }
  void count_work_everywhere() override { active_->count_work_everywhere(); }

  void read_from(std::size_t first_node, Field field, std::span<Vector> out) override {
    active_->read_from(first_node, field, out);
  }
  [[nodiscard]] FieldCopy make_field_copy() override { return active_->make_field_copy(); }
  void fetch(Field field, FieldCopy& copy) override { active_->fetch(field, copy); }
  /// Always in the precision that was asked for, and in the same array.
  [[nodiscard]] const void* export_field(Field field, NodalField purpose) override;
  [[nodiscard]] Exports& exports() override { return asked().exports(); }
  void write(Field field, std::span<const Vector> values) override { active_->write(field, values); }
  void read_samples(std::span<NodeSample<double>> out) override { active_->read_samples(out); }
  [[nodiscard]] std::vector<double> read_state(const std::string& name) override { return active_->read_state(name); }
  void write_state(const std::string& name, std::span<const double> values) override {
    active_->write_state(name, values);
  }
  [[nodiscard]] DeviceContact* contact() override { return active_->contact(); }
  [[nodiscard]] CutsOnDevice* cuts_on_device() override { return active_->cuts_on_device(); }
  [[nodiscard]] const CutMesh* cut_mesh() const override { return active_->cut_mesh(); }
  void send_cuts() override { active_->send_cuts(); }
  void rebuild_cuts() override { active_->rebuild_cuts(); }
  [[nodiscard]] EngineInDouble in_double() override { return active_->in_double(); }
  [[nodiscard]] ActuatorFields<double> actuators_in_double() override { return active_->actuators_in_double(); }
  void read_actuators(std::span<ActuatorReading> out) override { active_->read_actuators(out); }
  void count_step() override { active_->count_step(); }
  [[nodiscard]] std::int64_t inversions() override { return active_->inversions(); }
  void set_inversions(std::int64_t count) override { active_->set_inversions(count); }

  [[nodiscard]] double roundoff() const override { return active_->roundoff(); }
  [[nodiscard]] std::int64_t steps_started() const override;
  [[nodiscard]] std::int64_t steps_finished() const override;
  [[nodiscard]] const LayoutFacts& facts() const override { return active_->facts(); }
  [[nodiscard]] std::string device_name() const override { return active_->device_name(); }

 private:
  [[nodiscard]] bool is_float() const { return target_.options.precision == Precision::float32; }

  Engine& asked();
  Engine& wide();

  const ModelData& model_;
  const Controls& controls_;
  const Target& target_;
  std::unique_ptr<Cuts> cuts_;
  std::unique_ptr<Engine> asked_;
  std::unique_ptr<Engine> in_double_;
  std::array<std::atomic<const Engine*>, 2> published_{};  // both, for other threads
  Engine* active_;
  Engine* summing_ = nullptr;
  bool pinned_ = false;
  std::vector<Vector> exported_;
};

}  // namespace tetfem::detail
