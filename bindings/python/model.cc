#include "twite/model.h"

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>
#include <string>

#include "bindings/python/bindings.h"
#include "bindings/python/conversions.h"

namespace twite::python {
namespace {

ModelHandle FromFile(const nb::bytes& path) {
  return {Unwrap(Model::FromFile(std::string(path.c_str(), path.size())))};
}

// A bytes object is immutable, so the model uses `content` in place.
ModelHandle FromBytes(const nb::bytes& content) {
  const std::shared_ptr<PyObject> owner(content.inc_ref().ptr(), [](PyObject* object) {
    const nb::gil_scoped_acquire gil;
    Py_DECREF(object);
  });
  return {Unwrap(
      Model::FromBuffer({static_cast<const uint8_t*>(content.data()), content.size()}, owner))};
}

nb::bytes ToBytes(const ModelHandle& handle) {
  const absl::Span<const uint8_t> bytes = handle.model->bytes();
  nb::bytes copy(bytes.data(), bytes.size());
  CheckStatus(handle.model->CheckFileUnchanged());
  return copy;
}

const SubgraphInfo& GetSubgraph(const ModelHandle& handle, int index) {
  const auto subgraphs = handle.model->subgraphs();
  if (index < 0 || index >= std::ssize(subgraphs)) {
    CheckStatus(Invalid("there is no subgraph ", index, "; the model has ", subgraphs.size()));
  }
  return subgraphs[index];
}

nb::object DescribeSparsity(const schema::SparsityParameters* sparsity) {
  if (sparsity == nullptr) return nb::none();
  const SparsityInfo info = ReadSparsity(*sparsity);
  nb::list levels;
  for (const SparseLevel& level : info.levels) {
    levels.append(nb::make_tuple(level.compressed, level.dense_size, ToList(level.segments),
                                 ToList(level.indices)));
  }
  return nb::make_tuple(ToList(info.traversal_order), ToList(info.block_map), levels);
}

nb::tuple DescribeTensor(const ModelHandle& handle, int subgraph, size_t index) {
  const TensorInfo& info = GetSubgraph(handle, subgraph).tensors.at(index);
  const Quantization unquantized = {.zero_points = {}};
  const Quantization& quantization =
      info.quantization != nullptr ? *info.quantization : unquantized;
  nb::list zero_points;
  for (size_t i = 0; i < quantization.scales.size(); ++i) {
    zero_points.append(quantization.zero_point(i));
  }
  return nb::make_tuple(ToPythonString(info.name), ToList(info.shape_signature),
                        nb::make_tuple(ToList(quantization.scales), zero_points, quantization.axis,
                                       quantization.block_size),
                        DescribeSparsity(info.sparsity));
}

nb::list ListOperators(const ModelHandle& handle, int subgraph) {
  nb::list operators;
  for (const OperatorInfo& op : GetSubgraph(handle, subgraph).operators) {
    operators.append(
        nb::make_tuple(ToPythonString(op.name), ToList(op.inputs), ToList(op.outputs)));
  }
  return operators;
}

nb::dict ListSignatures(const ModelHandle& handle) {
  const auto map_names_to_indices = [](absl::Span<const NamedTensor> tensors) {
    nb::dict indices;
    for (const NamedTensor& tensor : tensors) indices[ToPythonString(tensor.name)] = tensor.index;
    return indices;
  };
  nb::dict signatures;
  for (const SignatureInfo& signature : handle.model->signatures()) {
    signatures[ToPythonString(signature.key)] =
        nb::make_tuple(signature.subgraph, map_names_to_indices(signature.inputs),
                       map_names_to_indices(signature.outputs));
  }
  return signatures;
}

}  // namespace

void BindModel(nb::module_& module) {
  nb::class_<ModelHandle>(module, "Model")
      .def_static("from_file", FromFile)
      .def_static("from_bytes", FromBytes)
      .def("__getstate__", ToBytes)
      .def("__setstate__", [](ModelHandle* self,
                              const nb::bytes& state) { new (self) ModelHandle(FromBytes(state)); })
      .def("__deepcopy__", [](const ModelHandle& self, nb::handle /*memo*/) { return self; })
      .def("num_subgraphs", [](const ModelHandle& self) { return self.model->subgraphs().size(); })
      .def("num_tensors", [](const ModelHandle& self,
                             int subgraph) { return GetSubgraph(self, subgraph).tensors.size(); })
      .def("inputs", [](const ModelHandle& self,
                        int subgraph) { return ToList(GetSubgraph(self, subgraph).inputs); })
      .def("outputs", [](const ModelHandle& self,
                         int subgraph) { return ToList(GetSubgraph(self, subgraph).outputs); })
      .def("describe_tensor", DescribeTensor)
      .def("operators", ListOperators)
      .def("signatures", ListSignatures);
}

}  // namespace twite::python
