#include "capi/boundary.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <new>
#include <system_error>
#include <utility>

#include "tetfem/error.hpp"

namespace tetfem::capi {
namespace {

// Of a fixed size, so that running out of memory can be reported too.
thread_local char last_message[2048];

}  // namespace

tetfem_error note_failure(const char* function) noexcept {
  const auto note = [&](tetfem_error code, const char* message, const char* place = "") {
    std::snprintf(last_message, sizeof last_message, "%s: %s%s%s", function, place, *place ? ": " : "", message);
    return code;
  };
  try {
    throw;
  } catch (const SettingError& error) {
    return note(TETFEM_ERROR_INPUT, error.what(), error.setting().c_str());
  } catch (const InputError& error) {
    return note(TETFEM_ERROR_INPUT, error.what());
  } catch (const SystemError& error) {
    return note(TETFEM_ERROR_SYSTEM, error.what());
  } catch (const std::system_error& error) {
    return note(TETFEM_ERROR_SYSTEM, error.what());
  } catch (const std::bad_alloc&) {
    return note(TETFEM_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return note(TETFEM_ERROR_INTERNAL, error.what());
  } catch (...) {
    return note(TETFEM_ERROR_INTERNAL, "an exception of an unknown type");
  }
}

void require_pointer(const void* pointer, const char* name) {
  if (!pointer) throw InputError(fmt::format("`{}` is null", name));
}

void require_array(const void* data, std::int32_t count, const char* name) {
  if (count < 0) throw InputError(fmt::format("the count of `{}` is {}", name, count));
  if (count > 0) require_pointer(data, name);
}

void require_index(std::int32_t index, std::size_t count, const char* kind) {
  if (index < 0 || std::cmp_greater_equal(index, count)) {
    throw InputError(fmt::format("there is no {} {}; there are {}, numbered from 0", kind, index, count));
  }
}

void require_count(std::int64_t count, std::size_t wanted, const char* name) {
  if (std::cmp_not_equal(count, wanted)) throw InputError(fmt::format("{} must be {}, not {}", name, wanted, count));
}

void require_size(std::int64_t size, std::size_t wanted, const char* name) {
  if (std::cmp_equal(size, wanted)) return;
  throw InputError(fmt::format("`{}->size` must be {}, not {}; set it to the struct's `sizeof`", name, wanted, size));
}

void refuse_constant(std::int32_t value, const char* prefix) {
  throw InputError(fmt::format("{} is no {}* that this call takes", value, prefix));
}

}  // namespace tetfem::capi

const char* tetfem_last_error() { return tetfem::capi::last_message; }

const char* tetfem_version() { return TETFEM_VERSION; }
