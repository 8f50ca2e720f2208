// Forces, which are shared equally among their nodes.

#include "solver/model/items.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::detail {
namespace {

void prepare_forces(ModelData& model, std::span<const RestModuli> /*moduli*/) {
  for (int index = 0; index < count_of(model.setup.forces); ++index) {
    const Force& force = model.setup.forces[index];
    const Item item{{"force", index}, "a force"};
    const std::vector<std::int32_t> nodes = simulated_nodes(model, force.nodes, {}, item);
    if (nodes.empty()) item.setting.refuse("a force acts on no node of any tetrahedron");
    const int control = add_load_control(model, item.setting, "total", force.curve, vec_of(force.total));
    for (const int node : nodes) model.add_load(node, control, (1.0 / count_of(nodes)) * Vec{1, 1, 1});
  }
}

}  // namespace

extern const Term force_term{.prepare = prepare_forces};

}  // namespace tetfem::detail
