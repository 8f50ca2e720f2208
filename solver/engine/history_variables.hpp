#pragma once

#include <memory>
#include <vector>

#include "solver/engine/field_copy.hpp"
#include "solver/layout/upload.hpp"
#include "solver/model/controls.hpp"

namespace tetfem::detail {

/// Of the Prony terms: [term][6][simulated tetrahedra] each. See viscosity.hpp.
struct PronyHistory {
  std::vector<double> values;
  std::vector<double> dropped;  // all 0 in double
};

/// What contacts remember. See contact.hpp.
struct ContactMemory {
  std::vector<double> touches;  // [tools][faces][8]
  std::vector<double> grasps;   // [nodes][4]
};

/// What the elements and the contacts of one engine remember. As there, all is in double and in the caller's order.
class HistoryVariables {
 public:
  HistoryVariables() = default;
  HistoryVariables(const HistoryVariables&) = delete;
  HistoryVariables& operator=(const HistoryVariables&) = delete;
  virtual ~HistoryVariables() = default;

  [[nodiscard]] virtual PronyHistory read_history() = 0;
  /// Empty means zeros.
  virtual void write_history(const PronyHistory& history) = 0;
  [[nodiscard]] virtual ContactMemory read_contacts() = 0;
  /// An empty list means zeros.
  virtual void write_contacts(const ContactMemory& memory) = 0;

  /// Returns the count of nodes that the tool holds.
  virtual int grasp(int tool, const ToolFrame& frame, double reach) = 0;
  virtual void release(int tool) = 0;

  /// These two go with the engine's saved state, and stay on the device.
  virtual void save() = 0;
  virtual void restore() = 0;
};

/// The first three must outlive it.
template <class Real>
[[nodiscard]] std::unique_ptr<HistoryVariables> make_history_variables(const ModelData& model, Executor<Real>& executor,
                                                                       const Uploaded<Real>& uploaded, NodeOrder order);

}  // namespace tetfem::detail
