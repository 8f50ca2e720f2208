#pragma once

// Vectors of numbers, or of rows of numbers, to and from NumPy arrays.

#include <nanobind/ndarray.h>

#include <span>

#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem::python {

namespace nb = nanobind;

/// The type of the numbers that a `Row` consists of, or else void.
template <class Row>
struct NumberIn : std::conditional<std::is_arithmetic_v<Row>, Row, void> {};
template <class Number, std::size_t Size>
struct NumberIn<std::array<Number, Size>> : NumberIn<Number> {};
template <>
struct NumberIn<PronyTerm> : NumberIn<double> {};
template <>
struct NumberIn<ElementResult> : NumberIn<double> {};
template <>
struct NumberIn<MidsideNode> : NumberIn<std::int32_t> {};

template <class Row>
concept NumericRow = !std::is_void_v<typename NumberIn<Row>::type>;

using HostArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

/// A view of memory that `owner` keeps. With one number to a row it has one dimension.
inline nb::object numpy_view(void* data, std::size_t rows, std::size_t row_bytes, nb::dlpack::dtype type,
                             nb::handle owner) {
  const std::size_t columns = 8 * row_bytes / type.bits;
  const std::array shape{rows, columns};
  return nb::ndarray<nb::numpy>(data, columns > 1 ? 2 : 1, shape.data(), owner, nullptr, type).cast();
}

template <NumericRow Row>
nb::object to_numpy(std::vector<Row> rows) {
  using Number = NumberIn<Row>::type;
  auto* const kept = new std::vector<Row>(std::move(rows));
  const nb::capsule owner(kept, [](void* pointer) noexcept { delete static_cast<std::vector<Row>*>(pointer); });
  return numpy_view(kept->data(), kept->size(), sizeof(Row), nb::dtype<Number>(), owner);
}

inline nb::dlpack::dtype dtype_of(Precision precision) {
  return precision == Precision::float32 ? nb::dtype<float>() : nb::dtype<double>();
}

/// A view of a device's memory that `owner` keeps. It is not marked read-only, which many consumers refuse. It is a
/// copy of the state, so writing to it does no harm.
inline nb::object dlpack_view(const void* data, std::span<const std::int64_t> shape, nb::dlpack::dtype type,
                              Device device, int gpu, nb::handle owner) {
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  const bool on_gpu = device == Device::cuda;
  return nb::ndarray<nb::array_api>(const_cast<void*>(data), sizes.size(), sizes.data(), owner, nullptr, type,
                                    on_gpu ? nb::device::cuda::value : nb::device::cpu::value, on_gpu ? gpu : 0)
      .cast();
}

/// The package has given the array its shape and type, so this only keeps a slip there from touching other memory.
inline HostArray host_array(nb::handle source, nb::dlpack::dtype type, std::size_t row_bytes) {
  HostArray array;
  if (!nb::try_cast(source, array, false) || array.dtype() != type || array.nbytes() % row_bytes != 0) {
    throw InputError("an array has the wrong shape or type");
  }
  return array;
}

template <NumericRow Row>
std::vector<Row> from_numpy(nb::handle source) {
  const HostArray array = host_array(source, nb::dtype<typename NumberIn<Row>::type>(), sizeof(Row));
  const std::span rows(static_cast<const Row*>(array.data()), array.nbytes() / sizeof(Row));
  return {rows.begin(), rows.end()};
}

}  // namespace tetfem::python
