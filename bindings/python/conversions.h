// Conversions between Twite's values and Python's.
#ifndef TWITE_BINDINGS_PYTHON_CONVERSIONS_H_
#define TWITE_BINDINGS_PYTHON_CONVERSIONS_H_

#include <nanobind/nanobind.h>

#include <string_view>
#include <utility>

#include "twite/tensor.h"

namespace twite::python {

namespace nb = nanobind;

// Decodes `text` and replaces invalid bytes, because names in a model need not be valid UTF-8.
nb::str ToPythonString(std::string_view text);

// Raises `exception` unless the status is OK.
void CheckStatus(const absl::Status& status, PyObject* exception = PyExc_ValueError);

template <typename T>
T Unwrap(absl::StatusOr<T> result, PyObject* exception = PyExc_ValueError) {
  CheckStatus(result.status(), exception);
  return *std::move(result);
}

template <typename Range>
nb::list ToList(const Range& values) {
  nb::list list;
  for (const auto& value : values) list.append(value);
  return list;
}

Shape ToShape(nb::handle dimensions);
nb::tuple ToTuple(const Shape& shape);

// Returns a copy of the elements of `tensor`: a bytearray or, for strings, a list of bytes.
nb::object ReadElements(const Tensor& tensor);

// Copies `elements`, a contiguous buffer or, for strings, a list of bytes, into `tensor`.
void WriteElements(nb::handle elements, Tensor& tensor);

// Copies `array` into `tensor` if it is contiguous and has exactly the tensor's type and shape.
// Otherwise returns false.
bool WriteIfExact(nb::handle array, Tensor& tensor);

}  // namespace twite::python

#endif  // TWITE_BINDINGS_PYTHON_CONVERSIONS_H_
