#include "twite/tensor_buffer.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <complex>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <variant>

#include "bindings/python/bindings.h"
#include "bindings/python/conversions.h"

namespace twite::python {
namespace {

// Converts a Python number or bytes object. The result refers to the bytes without copying them.
Scalar ToScalar(nb::handle value) {
  if (nb::bytes bytes; nb::try_cast(value, bytes)) {
    return std::string_view(bytes.c_str(), bytes.size());
  }
  if (int64_t integer = 0; nb::try_cast(value, integer, /*convert=*/false)) return integer;
  if (uint64_t integer = 0; nb::try_cast(value, integer, /*convert=*/false)) return integer;
  const Py_complex number = PyComplex_AsCComplex(value.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return {number.real, number.imag};
}

nb::object ToObject(const Scalar& scalar) {
  return std::visit(
      []<typename T>(T value) -> nb::object {
        if constexpr (std::is_same_v<T, std::string_view>) {
          return nb::bytes(value.data(), value.size());
        } else if constexpr (std::is_same_v<T, std::complex<double>>) {
          return nb::steal(PyComplex_FromDoubles(value.real(), value.imag()));
        } else {
          return nb::cast(value);
        }
      },
      scalar.value());
}

TensorBuffer Create(nb::handle shape, int type) {
  if (type < 0 || type >= kNumDataTypes) CheckStatus(Invalid("type ", type, " is unknown"));
  return Unwrap(TensorBuffer::Create(ToShape(shape), static_cast<DataType>(type)));
}

void Set(TensorBuffer& buffer, nb::handle value, nb::handle index) {
  const Shape indices = ToShape(index);
  CheckStatus(buffer.Get(indices).status(), PyExc_IndexError);
  CheckStatus(buffer.Set(ToScalar(value), indices), PyExc_TypeError);
}

nb::object Get(const TensorBuffer& buffer, nb::handle index) {
  return ToObject(Unwrap(buffer.Get(ToShape(index)), PyExc_IndexError));
}

nb::object Read(const TensorBuffer& buffer) { return ReadElements(buffer.tensor()); }

nb::ndarray<nb::numpy, uint8_t> View(const TensorBuffer& buffer) {
  if (buffer.type() == DataType::kString) CheckStatus(Invalid("strings cannot be viewed"));
  const Tensor& tensor = buffer.tensor();
  return {const_cast<std::byte*>(tensor.data()), {tensor.byte_size()}, nb::find(buffer)};
}

}  // namespace

void BindTensorBuffer(nb::module_& module) {
  nb::class_<TensorBuffer>(module, "TensorBuffer")
      .def_static("create", Create)
      .def("set", Set)
      .def("get", Get)
      .def("read", Read)
      .def("view", View);
}

}  // namespace twite::python
