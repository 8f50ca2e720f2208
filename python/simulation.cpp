#include <bit>

#include "python/bindings.hpp"
#include "python/interrupt.hpp"

namespace tetfem::python {
namespace {

using Guarded = GuardedSimulation;

GuardedSimulation start(const Model& model, nb::handle options, std::uintptr_t stream, nb::object stream_owner) {
  auto own = from_python<Options>(options);
  own.stream = std::bit_cast<void*>(stream);
  Simulation simulation = without_gil([&] { return Simulation(model, own); });
  return {std::move(stream_owner), std::move(simulation)};
}

template <StepReport (Simulation::*Run)(double)>
nb::object run(Guarded& self, double amount, bool on_main_thread) {
  return to_python(self.use([&](Simulation& simulation) {
    std::optional<CancelOnInterrupt> watch;
    if (on_main_thread) watch.emplace(simulation);
    return (simulation.*Run)(amount);
  }));
}

template <void (Simulation::*Stop)()>
void request_stop(Guarded& self) {
  self.refuse_if_looping();
  (self.simulation.*Stop)();
}

template <void (Simulation::*Read)(std::span<Vector>)>
nb::object read_nodes(Guarded& self) {
  return to_numpy(self.use([](Simulation& simulation) {
    std::vector<Vector> values(simulation.model().nodes().size());
    (simulation.*Read)(values);
    return values;
  }));
}

nb::object read_elements(Guarded& self) {
  return to_numpy(self.use([](Simulation& simulation) {
    std::vector<ElementResult> values(simulation.model().tet_count());
    simulation.read_elements(values);
    return values;
  }));
}

nb::object device_array(Guarded& self, nb::handle field) {
  const auto own = from_python<NodalField>(field);
  const DeviceArray array = self.use([&](Simulation& simulation) { return simulation.device_array(own); });
  return dlpack_view(array.data, std::array<std::int64_t, 2>{array.nodes, 3}, dtype_of(array.precision), array.device,
                     array.gpu, nb::find(self));
}

void bind_steering(nb::class_<Guarded>& bound) {
  const auto vector = from_python<Vector>;
  bound
      .def("move_tool",
           [](Guarded& self, int tool, nb::handle pose) { self.idle().move_tool(tool, from_python<Pose>(pose)); })
      .def("move_support", [=](Guarded& self, int support, nb::handle displacement,
                               double degrees) { self.idle().move_support(support, vector(displacement), degrees); })
      .def("set_force",
           [=](Guarded& self, int force, nb::handle total) { self.idle().set_force(force, vector(total)); })
      .def("set_traction",
           [=](Guarded& self, int traction, nb::handle value) { self.idle().set_traction(traction, vector(value)); })
      .def("set_pressure", [](Guarded& self, int pressure, double value) { self.idle().set_pressure(pressure, value); })
      .def("set_gravity", [=](Guarded& self, nb::handle gravity) { self.idle().set_gravity(vector(gravity)); })
      .def("set_load", [](Guarded& self, nb::handle key,
                          nb::handle value) { self.idle().set_load(text_from_python(key), from_numpy<double>(value)); })
      .def("grasp", [](Guarded& self, int tool,
                       double reach) { return self.use([&](Simulation& it) { return it.grasp(tool, reach); }); })
      .def("release", [](Guarded& self, int tool) { self.use([&](Simulation& it) { it.release(tool); }); })
      .def("tool_wrenches", [](Guarded& self) { return to_python(self.idle().tool_wrenches()); })
      .def("tool_pose", [](Guarded& self, int tool) { return to_python(self.idle().tool_pose(tool)); });
}

void bind_state(nb::class_<Guarded>& bound) {
  bound.def("save_state", [](Guarded& self) { return self.use([](Simulation& it) { return it.save_state(); }); })
      .def("restore_state", [](Guarded& self, const State& state) { self.idle().restore_state(state); })
      .def(
          "set_state",
          [](Guarded& self, nb::handle displacements, nb::handle velocities) {
            const auto own_displacements = from_python<std::vector<Vector>>(displacements);
            const auto own_velocities = from_python<std::vector<Vector>>(velocities);
            self.use([&](Simulation& it) { it.set_state(own_displacements, own_velocities); });
          },
          nb::arg().none(), nb::arg().none())
      .def("displacements", read_nodes<&Simulation::read_displacements>)
      .def("velocities", read_nodes<&Simulation::read_velocities>)
      .def("internal_forces", read_nodes<&Simulation::read_internal_forces>)
      .def("elements", read_elements)
      .def("stresses",
           [](Guarded& self) { return to_python(self.use([](Simulation& it) { return it.recover_stresses(); })); })
      .def("result",
           [](Guarded& self, nb::handle mesh) {
             const auto own = from_python<MeshFile>(mesh);
             return to_python(self.use([&](Simulation& it) { return read_result(it, own); }));
           })
      .def("device_array", device_array)
      .def("measure", [](Guarded& self) { return to_python(self.use([](Simulation& it) { return it.measure(); })); });
}

void bind_cutting(nb::class_<Guarded>& bound) {
  bound
      .def("cut",
           [](Guarded& self, nb::handle corners) {
             const auto own = from_numpy<Vector>(corners);
             return self.use([&](Simulation& it) { return it.cut(own); });
           })
      .def("remove",
           [](Guarded& self, nb::handle mask) {
             const auto own = from_numpy<std::uint8_t>(mask);
             return self.use([&](Simulation& it) { return it.remove(own); });
           })
      .def("count_pieces", [](Guarded& self) { return self.use([](Simulation& it) { return it.count_pieces(); }); })
      .def("cuts", [](Guarded& self) {
        CutRecord record;
        self.use([&](Simulation& it) { it.read_cuts(record); });
        return to_python(record);
      });
}

// What may change the model keeps the GIL, as `restore_state` does, since `progress` and `cancel` must not meet that.
void bind_parameters(nb::class_<Guarded>& bound) {
  bound.def("model", [](Guarded& self) { return Model(self.idle().model()); })
      .def("set_material", [](Guarded& self, int material,
                              nb::handle constants) { self.idle().set_material(material, material_change(constants)); })
      .def("gradient", [](Guarded& self, nb::handle lists) {
        const auto own = from_python<std::vector<std::vector<Vector>>>(lists);
        return to_python(self.use([&](Simulation& it) {
          return it.gradient({own.at(0), own.at(1), own.at(2), own.at(3)});
        }));
      });
}

}  // namespace

void bind_simulation(nb::module_& module) {
  nb::class_<Guarded> bound(module, "Simulation");
  module.def("start", start, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  bound.def("advance", run<&Simulation::advance>)
      .def("run_to", run<&Simulation::run_to>)
      .def("cancel", request_stop<&Simulation::cancel>)
      .def("pause", request_stop<&Simulation::pause>)
      .def("progress", [](const Guarded& self) { return to_python(self.simulation.progress()); })
      .def("time", [](Guarded& self) { return self.idle().time(); })
      .def("options", [](Guarded& self) { return to_python(self.idle().options()); })
      .def("fallback_reason", [](Guarded& self) { return to_python(self.idle().fallback_reason()); })
      .def("device_name", [](Guarded& self) { return to_python(self.idle().device_name()); });
  bind_steering(bound);
  bind_state(bound);
  bind_cutting(bound);
  bind_parameters(bound);
}

}  // namespace tetfem::python
