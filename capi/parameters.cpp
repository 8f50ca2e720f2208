#include "capi/parameters.hpp"

#include <fmt/format.h>

#include "capi/handles.hpp"
#include "tetfem/error.hpp"

struct tetfem_gradient {
  tetfem::Gradient gradient;
};

namespace tetfem::capi {

MaterialChange change_of(const tetfem_parameter* parameters, std::int32_t count) {
  MaterialChange change;
  for (const tetfem_parameter& given : rows_of<const tetfem_parameter>(parameters, count, "parameters")) {
    const std::string name = text_of(given.name, "name");
    (name == "young_per_tet" ? change.young_per_tet : change.parameters[name]) =
        copy_of<double>(given.values, given.count, "values");
  }
  return change;
}

extern "C" {

tetfem_error tetfem_simulation_set_material(tetfem_simulation* simulation, int32_t material,
                                            const tetfem_parameter* parameters, int32_t count) {
  return guarded(__func__, [&] { simulation_of(simulation).set_material(material, change_of(parameters, count)); });
}

tetfem_error tetfem_simulation_find_gradient(tetfem_simulation* simulation, const tetfem_result_weights* weights,
                                             tetfem_gradient** gradient) {
  return guarded(__func__, [&] {
    tetfem_gradient*& made = cleared(gradient, "gradient");
    Simulation& solved = simulation_of(simulation);
    const tetfem_result_weights& given = sized(weights, "weights");
    const auto one_for_each = [](const auto& items, const double* rows) {
      return copy_of<Vector>(rows, rows ? static_cast<int32_t>(items.size()) : 0, "weights");
    };
    const Setup& setup = solved.model().setup();
    made = new tetfem_gradient{solved.gradient(
        {one_for_each(solved.model().nodes(), given.displacements), one_for_each(setup.probes, given.probes),
         one_for_each(setup.supports, given.reactions), one_for_each(setup.tools, given.tool_forces)})};
  });
}

void tetfem_gradient_destroy(tetfem_gradient* gradient) { delete gradient; }

tetfem_error tetfem_gradient_get(const tetfem_gradient* gradient, const char* key, const double** numbers,
                                 int32_t* count) {
  return guarded(__func__, [&] {
    const Gradient& all = required(gradient, "gradient").gradient;
    const auto found = all.find(text_of(key, "key"));
    if (found == all.end()) throw InputError(fmt::format(R"(the gradient has no key "{}")", key));
    required(numbers, "numbers") = found->second.data();
    required(count, "count") = static_cast<int32_t>(found->second.size());
  });
}

}  // extern "C"
}  // namespace tetfem::capi
