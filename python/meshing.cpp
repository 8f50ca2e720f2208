#include "python/bindings.hpp"

namespace tetfem::python {

void bind_meshing(nb::module_& module) {
  using Path = std::filesystem::path;
  module.def("read_mesh", [](nb::handle paths, double scale, double size, bool quadratic) {
    const auto own = from_python<std::vector<Path>>(paths);
    return to_python(without_gil([&] {
      return own.size() == 1 ? read_mesh(own[0], scale, {size, quadratic})
                             : mesh_surface_files(own, scale, {size, quadratic});
    }));
  });
  module.def("mesh_surfaces", [](nb::handle surfaces, double size, bool quadratic) {
    const auto own = from_python<std::vector<TriangleMesh>>(surfaces);
    return to_python(without_gil([&] { return mesh_surfaces(own, {size, quadratic}); }));
  });
  // `frame` has the three steps, and then the origin.
  module.def("mesh_labels", [](nb::handle labels, nb::handle shape, nb::handle frame, double size, bool quadratic) {
    const auto rows = from_numpy<Vector>(frame);
    const LabelImage image{from_numpy<std::array<std::int64_t, 3>>(shape).at(0),
                           from_numpy<std::uint16_t>(labels),
                           rows.at(3),
                           {rows[0], rows[1], rows[2]}};
    return to_python(without_gil([&] { return mesh_labels(image, {size, quadratic}); }));
  });
  module.def("write_mesh", [](nb::handle path, nb::handle mesh) {
    const auto own_path = from_python<Path>(path);
    const auto own_mesh = from_python<MeshFile>(mesh);
    without_gil([&] { write_mesh(own_path, own_mesh); });
  });
}

}  // namespace tetfem::python
