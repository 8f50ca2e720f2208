// Files, models and skins: all that is immutable.

#include "io/cut_result.hpp"
#include "io/formats/cell_arrays.hpp"
#include "io/result_arrays.hpp"
#include "python/bindings.hpp"
#include "tetfem/cut_skin.hpp"
#include "tetfem/skin.hpp"

namespace tetfem::python {
namespace {

using Path = std::filesystem::path;

// The point arrays and the cell arrays that `write_result` would write.
nb::object result_arrays(nb::handle mesh, nb::handle result) {
  detail::MeshWithResult both{from_python<MeshFile>(mesh), from_python<Result>(result)};
  if (both.result.cut) both = detail::as_cut(both.file, *both.result.cut, both.result.precision);
  const auto& [file, own] = both;
  detail::check_result(file, own);
  const TetMesh& shown = detail::mesh_of(file, own);
  std::vector<DataArray> of_points;
  std::vector<DataArray> of_cells = file.cell_arrays;
  for (const DataArray& array : file.point_arrays) {
    if (detail::is_of_earlier_material(array)) continue;
    of_points.push_back(detail::with_added_nodes(array, file.mesh.nodes.size(), shown));
  }
  for (const detail::ResultArray& array : detail::arrays_of(own)) {
    DataArray copy{array.name, array.components};
    for (std::size_t i = 0; i < (array.of_cells ? shown.tets.size() : shown.nodes.size()); ++i)
      std::copy_n(array.row(i), array.components, std::back_inserter(copy.values));
    (array.of_cells ? of_cells : of_points).push_back(std::move(copy));
  }
  return nb::make_tuple(to_python(of_points), to_python(of_cells));
}

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def("report", [](const Model& model) { return to_python(model.report()); })
      .def("is_same_as", [](const Model& model, const Model& other) { return &model.setup() == &other.setup(); })
      .def("time_step_report", [](const Model& model) { return to_python(model.time_step_report()); })
      .def("nodes", [](const Model& model) { return to_python(model.nodes()); })
      .def("unloaded_nodes", [](const Model& model) { return to_python(model.unloaded_nodes()); })
      .def("warnings", [](const Model& model) { return to_python(model.warnings()); })
      .def("setup", [](const Model& model) { return to_python(model.setup()); });
  module.def("build", [](nb::handle mesh, nb::handle setup) {
    auto own_mesh = from_python<TetMesh>(mesh);
    auto own_setup = from_python<Setup>(setup);
    return without_gil([&] { return Model::build(std::move(own_mesh), std::move(own_setup)); });
  });
  module.def("build_model", [](nb::handle scene) {
    const auto own = from_python<Scene>(scene);
    return without_gil([&] { return build_model(own); });
  });
  module.def("select", [](nb::handle mesh, nb::handle selector, nb::handle setup) {
    const MeshFile own_mesh{from_python<TetMesh>(mesh), from_python<std::vector<Group>>(mesh.attr("regions")),
                            from_python<std::vector<Group>>(mesh.attr("node_sets"))};
    const auto where = from_python<Selector>(selector);
    const auto own_setup = from_python<Setup>(setup);
    return to_python(without_gil([&] { return select(own_mesh, where, own_setup); }));
  });
  module.def("stretch_test_supports",
             [](nb::handle mesh) { return to_python(stretch_test_supports(from_python<TetMesh>(mesh))); });
}

// Calls `work(path)` without the GIL.
auto with_file(nb::handle path, const auto& work) {
  const auto own = from_python<Path>(path);
  return without_gil([&] { return work(own); });
}

void bind_files(nb::module_& module) {
  const nb::class_<State> state_class(module, "State", "A copy of all that changes in a simulation. It is immutable.");
  module.def("mesh_of_cells", [](nb::handle grid) {
    const auto array = [&](const char* name) { return array_from_python(nb::str(name), grid.attr(name)); };
    detail::CellArrays cells{array("points"),
                             array("types"),
                             array("offsets"),
                             array("connectivity"),
                             from_python<std::vector<DataArray>>(grid.attr("point_data")),
                             from_python<std::vector<DataArray>>(grid.attr("cell_data")),
                             from_python<std::vector<Group>>(grid.attr("point_sets")),
                             from_python<std::vector<Group>>(grid.attr("cell_sets"))};
    return to_python(without_gil([&] { return detail::mesh_of_cells(std::move(cells)); }));
  });
  module.def("read_surface", [](nb::handle path, double scale) {
    return to_python(with_file(path, [&](const Path& own) { return read_surface(own, scale); }));
  });
  module.def("read_scene", [](nb::handle path, nb::handle overrides) {
    const auto own = from_python<SceneOverrides>(overrides);
    return to_python(with_file(path, [&](const Path& file) { return read_scene(file, own); }));
  });
  module.def("check_result_path", [](nb::handle path) { with_file(path, check_result_path); });
  module.def("write_result", [](nb::handle path, nb::handle mesh, nb::handle result) {
    const auto own_mesh = from_python<MeshFile>(mesh);
    const auto own_result = from_python<Result>(result);
    with_file(path, [&](const Path& file) { write_result(file, own_mesh, own_result); });
  });
  module.def("result_arrays", result_arrays);
  module.def("write_checkpoint", [](nb::handle path, const State& state) {
    with_file(path, [&](const Path& file) { write_checkpoint(file, state); });
  });
  module.def("read_checkpoint", [](nb::handle path, const Model& model) {
    return with_file(path, [&](const Path& file) { return read_checkpoint(file, model); });
  });
}

template <class Row>
nb::object copy_to_numpy(std::span<const Row> rows) {
  return to_numpy(std::vector(rows.begin(), rows.end()));
}

void bind_skin(nb::module_& module) {
  nb::class_<Skin>(module, "Skin")
      .def("rest", [](const Skin& skin) { return to_python(skin.rest()); })
      .def("nodes", [](const Skin& skin) { return copy_to_numpy(skin.nodes()); })
      .def("deform", [](const Skin& skin, nb::handle displacements) {
        const auto own = from_numpy<Vector>(displacements);
        std::vector<FloatVector> positions(skin.rest().vertices.size());
        std::vector<FloatVector> normals(positions.size());
        without_gil([&] { skin.deform(own, positions, normals); });
        return nb::make_tuple(to_numpy(std::move(positions)), to_numpy(std::move(normals)));
      });
  module.def("boundary_skin", [](const Model& model) { return without_gil([&] { return Skin(model); }); });
  module.def("visual_skin", [](const Model& model, nb::handle visual) {
    auto own = from_python<TriangleMesh>(visual);
    return without_gil([&] { return Skin(model, std::move(own)); });
  });
}

// An update keeps the GIL, which gives the skin its one thread at a time.
void bind_cut_skin(nb::module_& module) {
  nb::class_<CutSkin>(module, "CutSkin").def("update", [](CutSkin& skin, nb::handle displacements, nb::handle cuts) {
    nb::dict drawing;
    drawing["has_changed"] = skin.update(from_numpy<Vector>(displacements), from_python<CutRecord>(cuts));
    drawing["positions"] = copy_to_numpy(skin.positions());
    drawing["normals"] = copy_to_numpy(skin.normals());
    drawing["rest_positions"] = copy_to_numpy(skin.rest_positions());
    drawing["triangles"] = copy_to_numpy(skin.triangles());
    drawing["first_cut_triangle"] = skin.first_cut_triangle();
    std::vector<std::array<std::int32_t, 2>> ends;
    std::vector<float> shares;
    for (const auto& [from, to, share] : skin.sources()) {
      ends.push_back({from, to});
      shares.push_back(share);
    }
    drawing["sources"] = to_numpy(std::move(ends));
    drawing["shares"] = to_numpy(std::move(shares));
    return drawing;
  });
  module.def(
      "cut_skin",
      [](const Model& model, nb::handle visual) {
        auto own = from_python<std::optional<TriangleMesh>>(visual);
        return without_gil([&] { return own ? CutSkin(model, std::move(*own)) : CutSkin(model); });
      },
      nb::arg(), nb::arg().none());
}

}  // namespace

void bind_problem(nb::module_& module) {
  bind_model(module);
  bind_files(module);
  bind_skin(module);
  bind_cut_skin(module);
}

}  // namespace tetfem::python
