#include "solver/engine/history_variables.hpp"

#include "mesh/geometry.hpp"

namespace tetfem::detail {
namespace {

template <class Real>
class TypedHistoryVariables final : public HistoryVariables {
 public:
  TypedHistoryVariables(const ModelData& model, Executor<Real>& executor, const Uploaded<Real>& uploaded,
                        NodeOrder order)
      : model_(model),
        executor_(executor),
        uploaded_(uploaded),
        contact_(uploaded.surface.contact),
        history_(uploaded.problem.materials.history),
        history_bytes_(uploaded.history_size * sizeof(Real)),
        touch_bytes_(model.setup.tools.size() * model.contact.faces.size() * sizeof(ContactState<Real>)),
        order_(std::move(order)) {}

  PronyHistory read_history() override {
    std::vector<Real> fields(uploaded_.history_size);
    executor_.copy(fields.data(), history_, history_bytes_);
    const std::vector<double> zeros(model_.materials.history_size());
    PronyHistory history{zeros, zeros};
    match_history(history, fields, [](double& wide, Real narrow) { wide = narrow; });
    return history;
  }

  void write_history(const PronyHistory& history) override {
    std::vector<Real> fields(uploaded_.history_size);
    if (!history.values.empty()) {
      match_history(history, fields, [](double wide, Real& narrow) { narrow = static_cast<Real>(wide); });
    }
    executor_.copy(history_, fields.data(), history_bytes_);
  }

  ContactMemory read_contacts() override {
    if (contact_.tool_count == 0) return {};
    std::vector<Real> touches(touch_bytes_ / sizeof(Real));
    executor_.copy(touches.data(), contact_.touches, touch_bytes_);
    std::vector<Real> grasps(4 * order_->size());
    executor_.copy(grasps.data(), contact_.grasps, grasps.size() * sizeof(Real));
    ContactMemory memory{{touches.begin(), touches.end()}, std::vector<double>(4 * model_.masses.size())};
    for (std::size_t i = 0; i < grasps.size(); ++i) memory.grasps[original_grasp_number(i)] = grasps[i];
    return memory;
  }

  void write_contacts(const ContactMemory& memory) override {
    if (contact_.tool_count == 0) return;
    std::vector<Real> touches(memory.touches.begin(), memory.touches.end());
    touches.resize(touch_bytes_ / sizeof(Real));
    executor_.copy(contact_.touches, touches.data(), touch_bytes_);
    std::vector<Real> grasps(4 * order_->size());
    for (std::size_t i = 0; i < grasps.size() && !memory.grasps.empty(); ++i) {
      grasps[i] = static_cast<Real>(memory.grasps[original_grasp_number(i)]);
    }
    executor_.copy(contact_.grasps, grasps.data(), grasps.size() * sizeof(Real));
  }

  int grasp(int tool, const ToolFrame& frame, double reach) override {
    Real held = 0;
    executor_.copy(contact_.held_count, &held, sizeof held);
    const Mat3<double> to_tool = transposed(frame.rotation);
    executor_.run(GraspKernel<Real>{uploaded_.problem.nodes,
                                    contact_,
                                    tool,
                                    narrowed<Real>(frame.position - vec_of(centre_of(model_.report.bounds))),
                                    {narrowed<Real>(to_tool.x), narrowed<Real>(to_tool.y), narrowed<Real>(to_tool.z)},
                                    static_cast<Real>(std::min<double>(reach, std::numeric_limits<Real>::max()))});
    executor_.copy(&held, contact_.held_count, sizeof held);
    return static_cast<int>(held);
  }

  void release(int tool) override { executor_.run(ReleaseKernel<Real>{contact_, tool}); }

  void save() override {
    executor_.start_copy(uploaded_.saved_history, history_, history_bytes_);
    executor_.start_copy(uploaded_.saved_touches, contact_.touches, touch_bytes_);
  }

  void restore() override {
    executor_.start_copy(history_, uploaded_.saved_history, history_bytes_);
    executor_.start_copy(contact_.touches, uploaded_.saved_touches, touch_bytes_);
  }

 private:
  [[nodiscard]] std::size_t original_grasp_number(std::size_t i) const {
    return std::size_t{4} * (*order_)[i / 4] + i % 4;
  }

  // Calls `visit` with each number of `history`, and its twin in the kernels' `fields`.
  void match_history(auto& history, std::vector<Real>& fields, auto visit) const {
    const std::vector<std::int32_t>& tet_at = uploaded_.order.tet_at;
    for (int field = 0; field < model_.materials.history_terms * history_fields<Real>; ++field) {
      auto& numbers = field % history_fields<Real> < 6 ? history.values : history.dropped;
      const std::size_t first = (field / history_fields<Real> * 6 + field % 6) * model_.mesh.tets.size();
      for (std::size_t at = 0; at < tet_at.size(); ++at) {
        if (tet_at[at] >= 0) visit(numbers[first + tet_at[at]], fields[field * tet_at.size() + at]);
      }
    }
  }

  const ModelData& model_;
  Executor<Real>& executor_;
  const Uploaded<Real>& uploaded_;
  const Contact<Real>& contact_;
  Real* history_;
  std::size_t history_bytes_;
  std::size_t touch_bytes_;
  NodeOrder order_;
};

}  // namespace

template <class Real>
std::unique_ptr<HistoryVariables> make_history_variables(const ModelData& model, Executor<Real>& executor,
                                                         const Uploaded<Real>& uploaded, NodeOrder order) {
  return std::make_unique<TypedHistoryVariables<Real>>(model, executor, uploaded, std::move(order));
}

template std::unique_ptr<HistoryVariables> make_history_variables(const ModelData&, Executor<float>&,
                                                                  const Uploaded<float>&, NodeOrder);
template std::unique_ptr<HistoryVariables> make_history_variables(const ModelData&, Executor<double>&,
                                                                  const Uploaded<double>&, NodeOrder);

}  // namespace tetfem::detail
