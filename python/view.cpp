#include "python/bindings.hpp"
#include "view/live_view.hpp"

namespace tetfem::python {
namespace {

struct OpenView {
  std::unique_ptr<detail::LiveView> view;
  std::string address;
};

}  // namespace

void bind_view(nb::module_& module) {
  nb::class_<OpenView>(module, "View")
      .def("address", [](const OpenView& open) { return to_python(open.address); })
      .def("close", [](OpenView& open) {
        std::unique_ptr<detail::LiveView> view = std::move(open.view);  // with the GIL, so only one thread gets it
        without_gil([&] { view.reset(); });
      });
  module.def(
      "open_view",
      [](nb::handle mesh, nb::handle setup, nb::handle options, int port, nb::handle title) {
        const auto own_mesh = from_python<MeshFile>(mesh);
        const auto own_setup = from_python<Setup>(setup);
        const auto own_options = from_python<Options>(options);
        const std::string own_title = text_from_python(title);
        return without_gil([&] {
                 auto view = std::make_unique<detail::LiveView>(own_mesh, own_setup, own_options, port, own_title,
                                                                std::vector<std::string>());
                 std::string address = view->address();
                 return std::make_unique<OpenView>(std::move(view), std::move(address));
               })
            .release();
      },
      nb::rv_policy::take_ownership);
}

}  // namespace tetfem::python
