#pragma once

#include "solver/contact/device_contact.hpp"
#include "solver/layout/element_order.hpp"
#include "solver/terms/cut_loads.hpp"

namespace tetfem::detail {

/// A simulation's cuts, whatever its device and precision. It stays where it is.
struct Cuts {
  explicit Cuts(const ModelData& model);
  Cuts(const Cuts&) = delete;
  Cuts& operator=(const Cuts&) = delete;

  /// Ends a batch of the mesh's events.
  void commit();

  CutMesh mesh;
  std::optional<CutSurface> surface;  // if it has anything to touch
};

/// Scans and changes, in either precision.
class CutsOnDevice {
 public:
  /// Since the saved state or, in statics, since `mark_start`. The tasks up to `finish_scan` make one scan.
  virtual void start_scan(const ScanTask& task) = 0;
  /// After a wait. It is full if some have been lost.
  [[nodiscard]] virtual std::span<Finding> finish_scan() = 0;
  [[nodiscard]] virtual int most_findings() const = 0;
  virtual void mark_start() = 0;
  /// Makes their units tetrahedra, and their nodes the mesh's. They may be from before later cuts.
  virtual void renumber(std::span<Finding> findings) const = 0;
  /// After a `commit`. The copies of a node start with its motion, and the pieces of an element with its history. It
  /// only lists the changes for `Engine::send_cuts`, so the device may take steps meanwhile.
  virtual void follow() = 0;
  [[nodiscard]] virtual Patcher& patcher() = 0;

 protected:
  ~CutsOnDevice() = default;
};

template <class Real>
struct Uploaded;

/// Keeps a model on one device in step with its cuts. An element that they change leaves the layout with its whole fan,
/// and joins the `CutPool`. Only the constructor and `rebuild` allocate.
template <class Real>
class DeviceCuts final : public CutsOnDevice {
 public:
  /// The model has been uploaded and bound, with no cuts. All must outlive it.
  DeviceCuts(Cuts& cuts, const Plan& plan, std::span<const std::int32_t> node_order, Uploaded<Real>& uploaded,
             Executor<Real>& executor);

  void start_scan(const ScanTask& task) override;
  [[nodiscard]] std::span<Finding> finish_scan() override;
  [[nodiscard]] int most_findings() const override { return scan_.findings.capacity; }
  void mark_start() override;
  void renumber(std::span<Finding> findings) const override;
  void follow() override;
  [[nodiscard]] Patcher& patcher() override { return patcher_; }

  // See `Engine` for these two.
  void send();
  void rebuild();
  void restore_histories() const;
  void complete(std::span<ActuatorReading> readings) { loads_.complete(readings); }

 private:
  void add_arrays();
  void add_pool_materials(Arena& arena);
  void keep_arrays();
  void follow(const IndexSet& elements, const IndexSet& nodes, bool everything);
  void start_copy_of_node(int copy);
  void copy_motion(int copy, int source);
  void take_out(int tet);
  void add_to_pool(int tet, int piece, int source_slot);
  void write_piece(int tet, const Piece& piece);
  void write_node(int copy);
  [[nodiscard]] bool write_uses(int copy, bool tightly);

  const CutMesh& mesh_;
  const ModelData& model_;
  std::span<const std::int32_t> node_order_;
  Uploaded<Real>& uploaded_;
  Executor<Real>& executor_;
  NodeFields<Real>& nodes_;
  const NodeFields<Real> uncut_nodes_;
  std::vector<std::int32_t> numbers_;  // per copy, the device's
  Patcher patcher_;
  CutLoads<Real> loads_;

  CutPool<Real> pool_{};
  ScanStage<Real> scan_{};
  Vec3<Real>* pool_forces_ = nullptr;
  const std::int32_t* originals_ = nullptr;
  Vec3<Real>* scan_start_ = nullptr;

  // As they were uploaded.
  std::vector<Tile> tiles_;
  std::vector<std::int32_t> tile_of_fan_;
  std::span<const Fan> fans_;
  std::span<const TetNodes> tets_;
  std::span<const ConstraintMap> maps_;
  std::vector<std::int32_t> tet_at_, place_of_tet_;  // see `ElementOrder`

  std::vector<std::int32_t> slot_of_piece_;
  std::vector<std::int32_t> tet_of_slot_;
  std::vector<std::int32_t> first_of_slot_, added_of_slot_;  // the piece, among the tetrahedra or the added ones; or -1
  std::vector<std::uint16_t> entries_;                       // per slot
  std::vector<std::int32_t> pooled_nodes_, place_of_node_;
  ListPlaces uses_;
  IndexSet changed_nodes_;  // whose uses have
  std::vector<std::int32_t> siblings_, uses_of_node_;
  int known_nodes_;  // the copies before this have their motion
};

}  // namespace tetfem::detail
