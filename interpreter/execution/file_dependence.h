#ifndef TWITE_INTERPRETER_EXECUTION_FILE_DEPENDENCE_H_
#define TWITE_INTERPRETER_EXECUTION_FILE_DEPENDENCE_H_

#include "interpreter/graph/graph.h"

namespace twite {

// Enables the check of the model file around each run if running `graph` may read the file. The
// kernels of `graph` must have been selected. If all its weights are packed or copied, no check is
// needed.
void RecordFileDependence(Graph& graph);

}  // namespace twite

#endif  // TWITE_INTERPRETER_EXECUTION_FILE_DEPENDENCE_H_
