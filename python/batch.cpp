#include <fmt/format.h>

#include <bit>

#include "python/bindings.hpp"

namespace tetfem::python {
namespace {

struct GuardedBatch {
  /// Calls `work(batch)` without the GIL, which guards `is_busy`.
  auto use(const auto& work) {
    if (std::exchange(is_busy, true)) throw BusyError("another thread is using the batch");
    const auto free = [](bool* flag) { *flag = false; };
    const std::unique_ptr<bool, decltype(free)> claim(&is_busy);
    return without_gil([&] { return work(batch); });
  }

  nb::object stream;  // it has to outlive the batch
  Batch batch;
  bool is_busy = false;
};

// A row for each scene, on the host or on the batch's GPU.
class SceneRows {
 public:
  SceneRows(const GuardedBatch& self, nb::handle source, const char* name) : name_(name) {
    if (source.is_none()) return;
    if (!nb::try_cast(source, array_, false)) refuse("cannot be read as an array");
    if (array_.ndim() < 1 || array_.ndim() > 2 || std::cmp_not_equal(array_.shape(0), self.batch.count())) {
      refuse(fmt::format("must have a row for each of {} scenes, not the shape ({})", self.batch.count(),
                         fmt::join(std::span(array_.shape_ptr(), array_.ndim()), ", ")));
    }
    std::int64_t stride = 1;
    for (std::size_t axis = array_.ndim(); axis-- > 0; stride *= array_.shape_ptr()[axis]) {
      if (array_.shape(axis) > 1 && array_.stride(axis) != stride) refuse("must be contiguous; copy the slice first");
    }
    if (device() == Device::cuda && array_.device_id() != self.batch.options().gpu)
      refuse("must be on the batch's GPU");
  }

  [[nodiscard]] Device device() const {
    return array_.device_type() == nb::device::cpu::value ? Device::cpu : Device::cuda;
  }

  [[nodiscard]] BatchInput numbers() const {
    if (!array_.is_valid()) return {};
    const bool is_float = array_.dtype() == nb::dtype<float>();
    if (!is_float && array_.dtype() != nb::dtype<double>()) refuse("must hold float32 or float64");
    return {array_.data(), array_.size(), is_float ? Precision::float32 : Precision::float64, device()};
  }

  [[nodiscard]] std::span<const std::uint8_t> mask() const {
    if (array_.dtype() != nb::dtype<bool>()) refuse("must hold booleans");
    return {static_cast<const std::uint8_t*>(array_.data()), array_.size()};
  }

 private:
  [[noreturn]] void refuse(const std::string& fault) const { throw InputError(fmt::format("{} {}", name_, fault)); }

  const char* name_;
  nb::ndarray<nb::ro> array_;
};

GuardedBatch start_batch(const Model& model, int count, nb::handle options, double contact_room, std::uintptr_t stream,
                         nb::object stream_owner) {
  auto own = from_python<Options>(options);
  own.stream = std::bit_cast<void*>(stream);
  return {std::move(stream_owner), without_gil([&] { return Batch(model, count, own, contact_room); })};
}

void reset(GuardedBatch& self, nb::handle mask) {
  if (mask.is_none()) return self.use([](Batch& it) { it.reset(); });
  const SceneRows given(self, mask, "mask");
  self.use([&](Batch& it) { it.reset(given.mask(), given.device()); });
}

void move_tool(GuardedBatch& self, int tool, nb::handle positions, nb::handle orientations) {
  const SceneRows first(self, positions, "positions");
  const SceneRows second(self, orientations, "orientations");
  self.use([&](Batch& it) { it.move_tool(tool, first.numbers(), second.numbers()); });
}

void move_support(GuardedBatch& self, int support, nb::handle displacements, nb::handle degrees) {
  const SceneRows first(self, displacements, "displacements");
  const SceneRows second(self, degrees, "degrees");
  self.use([&](Batch& it) { it.move_support(support, first.numbers(), second.numbers()); });
}

void set_load(GuardedBatch& self, nb::handle key, nb::handle values) {
  const std::string own = text_from_python(key);
  const SceneRows given(self, values, "values");
  self.use([&](Batch& it) { it.set_load(own, given.numbers()); });
}

void set_material(GuardedBatch& self, int material, nb::handle scenes, nb::handle constants) {
  const auto own = from_numpy<std::int32_t>(scenes);
  std::vector<MaterialChange> changes;
  for (const nb::handle of_scene : constants) changes.push_back(material_change(of_scene));
  self.use([&](Batch& it) { it.set_material(material, own, changes); });
}

// What is one number for a scene has one axis.
std::span<const std::int64_t> shape_of(const BatchArray& array, BatchField field) {
  return std::span(array.shape).first(field >= BatchField::time ? 1 : 3);
}

nb::object batch_array(GuardedBatch& self, nb::handle field) {
  if (text_from_python(field) == "status") {
    const Options& options = self.batch.options();
    return dlpack_view(self.use([](Batch& it) { return it.device_statuses(); }),
                       std::array<std::int64_t, 1>{self.batch.count()}, nb::dtype<std::int32_t>(), options.device,
                       options.gpu, nb::find(self));
  }
  const auto own = from_python<BatchField>(field);
  const BatchArray array = self.use([&](Batch& it) { return it.device_array(own); });
  return dlpack_view(array.data, shape_of(array, own), dtype_of(array.precision), array.device, array.gpu,
                     nb::find(self));
}

nb::object read(GuardedBatch& self, nb::handle field) {
  const auto own = from_python<BatchField>(field);
  const BatchArray array = self.use([&](Batch& it) { return it.device_array(own); });
  const std::span shape = shape_of(array, own);
  return to_numpy(self.use([&](Batch& it) { return it.read(own); }))
      .attr("reshape")(to_numpy(std::vector(shape.begin(), shape.end())));
}

}  // namespace

void bind_batch(nb::module_& module) {
  const auto optional = nb::arg().none();
  nb::class_<GuardedBatch>(module, "Batch")
      .def("advance", [](GuardedBatch& self, double seconds) { self.use([&](Batch& it) { it.advance(seconds); }); })
      .def("wait", [](GuardedBatch& self) { self.use([](Batch& it) { it.wait(); }); })
      .def("reset", reset, optional)
      .def("move_tool", move_tool, nb::arg(), nb::arg(), optional)
      .def("move_support", move_support, nb::arg(), nb::arg(), optional)
      .def("set_load", set_load)
      .def("set_material", set_material)
      .def("device_array", batch_array)
      .def("read", read)
      .def("statuses", [](GuardedBatch& self) { return to_python(self.use([](Batch& it) { return it.statuses(); })); })
      .def("options", [](const GuardedBatch& self) { return to_python(self.batch.options()); })
      .def("device_bytes", [](GuardedBatch& self) { return self.use([](Batch& it) { return it.device_bytes(); }); });
  module.def("start_batch", start_batch, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), optional);
}

}  // namespace tetfem::python
