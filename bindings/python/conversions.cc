#include "bindings/python/conversions.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace twite::python {
namespace {

// Returns whether `format` is a buffer protocol format for `type`. Only the common types are
// supported, and the caller compares the item size.
bool HasFormat(DataType type, std::string_view format) {
  switch (type) {
    case DataType::kFloat32:
      return format == "f";
    case DataType::kInt8:
      return format == "b";
    case DataType::kUInt8:
      return format == "B";
    case DataType::kInt16:
      return format == "h";
    case DataType::kInt32:
    case DataType::kInt64:
      return format == "i" || format == "l" || format == "q";
    case DataType::kBool:
      return format == "?";
    default:
      return false;
  }
}

}  // namespace

nb::str ToPythonString(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

void CheckStatus(const absl::Status& status, PyObject* exception) {
  if (status.ok()) return;
  PyErr_SetObject(exception, ToPythonString(status.message()).ptr());
  throw nb::python_error();
}

Shape ToShape(nb::handle dimensions) {
  Shape shape;
  for (const nb::handle dimension : dimensions) {
    int64_t value = 0;
    if (!nb::try_cast(dimension, value)) {
      CheckStatus(Invalid("shape ", nb::str(dimensions).c_str(), " should hold 64-bit integers"));
    }
    shape.push_back(value);
  }
  return shape;
}

nb::tuple ToTuple(const Shape& shape) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(shape.rank()));
  for (int axis = 0; axis < shape.rank(); ++axis) {
    PyTuple_SetItem(tuple.ptr(), axis, PyLong_FromLongLong(shape[axis]));
  }
  return tuple;
}

nb::object ReadElements(const Tensor& tensor) {
  if (tensor.type() != DataType::kString) return nb::bytearray(tensor.data(), tensor.byte_size());
  nb::list strings;
  for (const std::string_view string : tensor.values<std::string_view>()) {
    strings.append(nb::bytes(string.data(), string.size()));
  }
  return strings;
}

void WriteElements(nb::handle elements, Tensor& tensor) {
  if (tensor.type() == DataType::kString) {
    std::vector<std::string_view> strings;
    for (const nb::handle element : nb::cast<nb::list>(elements)) {
      const auto bytes = nb::cast<nb::bytes>(element);
      strings.emplace_back(bytes.c_str(), bytes.size());
    }
    CheckStatus(tensor.Write<std::string_view>(strings));
    return;
  }
  Py_buffer buffer;
  if (PyObject_GetBuffer(elements.ptr(), &buffer, PyBUF_SIMPLE) != 0) throw nb::python_error();
  const absl::Status status =
      tensor.WriteElements(tensor.type(), buffer.buf, buffer.len / tensor.element_size());
  PyBuffer_Release(&buffer);
  CheckStatus(status);
}

bool WriteIfExact(nb::handle array, Tensor& tensor) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_ND | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return false;
  }
  const bool is_written = HasFormat(tensor.type(), buffer.format) &&
                          static_cast<size_t>(buffer.itemsize) == tensor.element_size() &&
                          std::equal(buffer.shape, buffer.shape + buffer.ndim,
                                     tensor.shape().begin(), tensor.shape().end()) &&
                          tensor.WriteElements(tensor.type(), buffer.buf, tensor.size()).ok();
  PyBuffer_Release(&buffer);
  return is_written;
}

}  // namespace twite::python
