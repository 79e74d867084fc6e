#include "interpreter/execution/file_dependence.h"

#include "interpreter/graph/context.h"
#include "interpreter/model/model_file.h"

namespace twite {

void RecordFileDependence(Graph& graph) {
  const ModelFile& file = graph.context().model->file();
  if (!file.IsMapped(file.bytes().data())) return;
  for (int index = 0; index < graph.num_tensors(); ++index) {
    const Tensor& tensor = graph.tensor(index);
    // The elements of a string constant are views of the file.
    if (file.IsMapped(tensor.data()) ||
        (tensor.is_constant() && tensor.type() == DataType::kString)) {
      file.MarkReadByRuns();
    }
  }
  // A dynamic node selects its kernel, and loads its constants, during a run.
  for (const auto& node : graph.nodes()) {
    if (node->is_dynamic()) file.MarkReadByRuns();
  }
}

}  // namespace twite
