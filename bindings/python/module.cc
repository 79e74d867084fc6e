// Defines the extension module of the Python package. twite/interpreter.py wraps it in LiteRT's
// API.
#include <nanobind/nanobind.h>

#include "bindings/python/bindings.h"
#include "bindings/python/conversions.h"
#include "twite/twite.h"

NB_MODULE(_native, module) {
  namespace python = twite::python;
  // Objects that are alive at exit are normal in Python.
  nanobind::set_leak_warnings(false);
  module.attr("version") = python::ToPythonString(twite::Version());
  module.def("set_memory_limit", &twite::Memory::SetLimit, nanobind::arg("size"),
             "Limits the bytes of tensors, weights and scratch space in the whole process.");
  module.def("memory_limit", &twite::Memory::Limit, "Returns the memory limit in bytes.");
  python::BindModel(module);
  python::BindInterpreter(module);
  python::BindTensorBuffer(module);
}
