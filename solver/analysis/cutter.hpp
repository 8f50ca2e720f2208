#pragma once

#include <atomic>

#include "solver/engine/mixed_precision.hpp"

namespace tetfem::detail {

/// Finds what cuts, tools and tearing do to the mesh, and has the engine follow. It does nothing for a model that
/// cannot be cut. Only its constructor and the calls for states allocate.
class Cutter {
 public:
  enum class Found {
    nothing,
    activity,  // a blade is in the solid, or an element is near to tearing
    cuts,
  };

  /// Acts on scans later, and on another thread.
  class Deferral {
   public:
    virtual void take(std::span<const Finding> findings) = 0;
    /// Returns once the device has all the cuts that it was given. The engine is at its saved state.
    virtual void settle() = 0;

   protected:
    ~Deferral() = default;
  };

  /// All three must outlive it.
  Cutter(MixedPrecisionEngine& engine, const ModelData& model, const Controls& controls);

  /// Whether tools or tearing call for scans.
  [[nodiscard]] bool scans() const { return scans_ && !has_stopped_; }
  /// Under the controls' factors at the scan's start and now.
  void start_scan(std::span<const double> from, std::span<const double> to);
  /// After a wait.
  Found finish_scan();
  /// How far a point of a tool that cuts or removes goes between those factors, m.
  [[nodiscard]] double travel(std::span<const double> from, std::span<const double> to) const;

  /// Of the set-up's next cut; infinite if there is none.
  [[nodiscard]] double next_time() const;

  // Each of these changes the mesh.
  void apply_findings();
  void apply_next();
  void cut(std::span<const Vector> corners);
  void remove(std::span<const std::uint8_t> mask);
  /// After a scan, and after `apply_findings` if it has found cuts.
  void resist_blades();

  /// Null to end it.
  void defer_to(Deferral* deferral) { deferral_ = deferral; }
  [[nodiscard]] bool defers() const { return deferral_ != nullptr; }
  /// In place of `apply_findings` and `resist_blades`.
  void defer_findings() { deferral_->take(findings_); }
  /// Ahead of anything else that reads or changes the mesh.
  void settle() {
    if (deferral_ != nullptr) deferral_->settle();
  }
  /// For the deferral's thread: all that those two do, short of `Engine::send_cuts`. Returns whether the mesh changed.
  bool prepare(std::span<Finding> findings);

  [[nodiscard]] bool has_stopped() const { return has_stopped_; }

  void store(Records& records) const;
  /// Throws `InputError` if `load` would.
  void check(const RecordReader& reader) const;
  /// Before the engine's state is loaded.
  void load(const RecordReader& reader);

 private:
  struct State {
    double cut_until = -1;  // the set-up's cuts up to this time have been made, s
    bool has_stopped = false;

    /// See records.hpp.
    void list(const auto& record);
  };

  [[nodiscard]] RigidFrame frame_at(int tool, std::span<const double> factors) const;
  void offer_edge(int from, int to, double share);
  void offer(const CutEvent& event);
  void commit();
  void sort(std::span<Finding> findings) const;
  void apply(std::span<const Finding> findings);
  void resist(std::span<const Finding> findings);

  MixedPrecisionEngine& engine_;
  const ModelData& model_;
  const Controls& controls_;
  Cuts* cuts_;
  bool scans_;
  double cut_until_ = State().cut_until;
  std::atomic<bool> has_stopped_ = false;
  Deferral* deferral_ = nullptr;
  std::span<Finding> findings_;
  std::vector<Resistance> resistances_;
  bool is_open_ = false;      // events await their commit
  bool holds_back_ = false;   // within `prepare`
  bool has_changed_ = false;  // likewise
};

}  // namespace tetfem::detail
