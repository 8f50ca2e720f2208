// tetfem._native: the library under the classes of python/tetfem/, which check and convert their users' arguments.

#include "python/bindings.hpp"

namespace tetfem::python {
namespace {

void translate_error(const std::exception_ptr& thrown, void* errors_module) {
  const auto raise = [&](const char* kind, const Error& error, const std::string* setting = nullptr) {
    const nb::object raised =
        nb::handle(static_cast<PyObject*>(errors_module)).attr(kind)(text_to_python(error.what()));
    if (setting != nullptr) raised.attr("setting") = text_to_python(*setting);
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const SettingError& error) {
    raise("SettingError", error, &error.setting());
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const SystemError& error) {
    raise("SystemFailure", error);
  } catch (const BusyError& error) {
    raise("BusyError", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

}  // namespace
}  // namespace tetfem::python

NB_MODULE(_native, module) {
  using namespace tetfem::python;
  nb::set_leak_warnings(false);  // daemon threads and other libraries' arrays may hold objects at exit
  nb::register_exception_translator(translate_error, nb::module_::import_("tetfem._errors").release().ptr());
  module.attr("version") = TETFEM_VERSION;
  bind_problem(module);
  bind_simulation(module);
  bind_loop(module);
  bind_batch(module);
  bind_meshing(module);
  bind_view(module);
}
