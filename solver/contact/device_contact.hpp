#pragma once

#include <optional>

#include "kernels/cpu/contact.hpp"
#include "solver/contact/couplings.hpp"
#include "solver/contact/cut_contact.hpp"
#include "solver/contact/tools.hpp"
#include "solver/device/term_uploader.hpp"

namespace tetfem::detail {

/// A model's contact on one device. Its members point to each other, so it stays where it is.
class DeviceContact {
 public:
  /// `numbers` has the device's number for each node of the model, and the point masses start at `node_count`. With
  /// `on_host`, the host runs the program for a GPU. The model and the executor must outlive it.
  DeviceContact(const ModelData& model, std::span<const std::int32_t> numbers, int node_count,
                std::span<const LoadSlot> loads, ContactExecutor& executor, bool on_host);
  DeviceContact(const DeviceContact&) = delete;
  DeviceContact& operator=(const DeviceContact&) = delete;

  [[nodiscard]] const ContactData& data() const { return data_; }
  static void add_lists(Arena& arena, ContactLists& lists, int capacity, bool is_fixed = false);

  void run(const ContactRequest& request) { executor_.run_contact(request); }
  /// It lasts until the next call that runs anything, and allocates nothing.
  [[nodiscard]] ContactReport report() const;
  /// Of each tool and then of the solid, over all ranks.
  [[nodiscard]] std::vector<Depths> depths() const;
  /// Of the report's sums, N.
  [[nodiscard]] double quantum() const { return data_.units.quantum; }
  /// Lets the lists grow if they are nearly full. Returns whether they had overflowed, on this rank.
  bool make_room();

  /// The deepest penetration so far on any rank, over the size of its face.
  [[nodiscard]] double peak_penetration() const;

  /// What free tools add to a stability check, and to a static balance under this gravity.
  void add_travel(Reduction& check) const;
  void add_balance(const Vec& gravity, Reduction& balance) const;

  // These two are per node of the model, after a force pass with no step.
  [[nodiscard]] std::vector<double> normal_forces() const;
  [[nodiscard]] std::vector<Vec> attachment_forces() const;

  /// After one of the implicit solver's: contact's share of the tangent, without that from turning normals.
  [[nodiscard]] Couplings couplings() const;

  // For gradients, in contact_gradient.cpp. They follow a force pass that starts a step of the implicit solver.
  /// Until the next such start; see `Penalty::is_exact`.
  void use_exact_tangent();
  /// Whether any pair that acts has friction.
  [[nodiscard]] bool has_friction() const;
  /// Per node of the model: the derivative, by the logarithm of its stiffness, of the virtual work that it takes to
  /// hold contact's forces along these motions of the nodes and the tools. The depths stay as they are.
  [[nodiscard]] std::vector<double> work_by_stiffness(std::span<const Vector> motions,
                                                      std::span<const Vec> of_tools) const;

  // For a model that can be cut; see `CutContact`.
  void prepare_for_cuts(const CutMesh& mesh, CutSurface& surface, std::span<const std::int32_t> numbers,
                        Patcher& patcher, std::function<int(int)> load_of);
  [[nodiscard]] bool can_be_cut() const { return cuts_.has_value(); }
  void follow_cuts(bool everything);
  void resist(std::span<const Resistance> wanted);
  /// Those two leave the device as it is until this.
  void send_cuts();
  [[nodiscard]] const ToolBody& body_of(int tool) const { return bodies_[tool]; }

  // Its state fields; see contact_state.cpp. An empty span means the start.
  [[nodiscard]] static bool has_field(std::string_view name) { return name.starts_with("contact."); }
  [[nodiscard]] std::vector<double> read(std::string_view name) const;
  void write(std::string_view name, std::span<const double> values);

 private:
  void order_nodes(std::span<const std::int32_t> numbers);
  void add_surface(Arena& arena, std::span<const std::int32_t> numbers, std::span<const LoadSlot> loads);
  void add_tools(Arena& arena, int node_count);
  void add_working_space(Arena& arena);
  void connect_ranks();
  void place(const Arena& arena);
  void grow(ContactStatus& status, int capacity);

  template <class T>
  [[nodiscard]] std::vector<T> fetch(const T* from, std::size_t count) const {
    std::vector<T> items(count);
    executor_.copy(items.data(), from, count * sizeof(T));
    return items;
  }
  template <class T>
  void send(T* to, const std::vector<T>& items) const {
    executor_.copy(to, items.data(), items.size() * sizeof(T));
  }
  [[nodiscard]] ContactStatus fetch_status() const { return fetch(data_.status, 1).front(); }
  [[nodiscard]] std::vector<Pair> fetch_pairs(const ContactStatus& status) const;
  // These two are -1 if the node has no part in contact. The second takes the whole mesh's number.
  [[nodiscard]] int index_of(int model_node) const;
  [[nodiscard]] int node_numbered(double number) const;
  [[nodiscard]] double number_of(int node) const;
  /// The model's node or copy that it is, or -1.
  [[nodiscard]] int copy_at(int node) const;
  [[nodiscard]] std::vector<Hold> holds_of_supports() const;

  [[nodiscard]] std::vector<double> read_pairs() const;
  void write_pairs(std::span<const double> values, ContactStatus& status);
  [[nodiscard]] std::optional<Pair> pair_from(std::span<const double> row,
                                              std::span<const std::int32_t> face_places) const;
  void write_grasps(std::span<const double> values) const;
  void write_cut_grasps(std::span<const double> values) const;
  void write_resistances(std::span<const double> values);
  void write_free_tools(std::span<const double> values) const;

  const ModelData& model_;
  ContactExecutor& executor_;
  bool on_host_;
  std::vector<ContactNodeRow> nodes_;       // in the engine's order, which keeps neighbours together
  std::vector<std::int32_t> places_;        // per row of the model's table, its place there
  std::vector<std::int32_t> face_numbers_;  // per face of the device
  std::vector<TieWeights> ties_;
  std::optional<ContactExchange> exchange_;
  std::vector<ToolBody> bodies_;  // with the device's grids
  CutContact::Room room_{model_};
  std::optional<CutContact> cuts_;
  CutSurface* surface_ = nullptr;
  Patcher* patcher_ = nullptr;
  bool has_new_surface_ = false;
  ContactData data_{};
};

/// The rows of `pairs_field` that stand for `first_release_contacts`, whose tools were soft
/// springs. They carry its normal forces until the next step.
[[nodiscard]] std::vector<double> pairs_of_first_release(const ModelData& model, std::span<const double> touches);

}  // namespace tetfem::detail
