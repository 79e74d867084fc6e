#ifndef TWITE_INTERPRETER_GRAPH_CONTEXT_H_
#define TWITE_INTERPRETER_GRAPH_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <functional>
#include "interpreter/graph/cancellation.h"
#include "interpreter/graph/resources.h"
#include "interpreter/memory/mapped_buffer.h"
#include "interpreter/platform/thread_pool.h"
#include "twite/exclusive_access.h"
#include "twite/interpreter.h"
#include "twite/model.h"
#include "twite/registry.h"

namespace twite {

class Graph;

// The state that all graphs of one interpreter share.
struct Context {
  Context(std::shared_ptr<const Model> model, std::shared_ptr<const Registry> registry,
          const InterpreterOptions& options)
      : model(std::move(model)),
        registry(std::move(registry)),
        threads(options.num_threads),
        preserve_all_tensors(options.preserve_all_tensors),
        pass_observer(options.pass_observer),
        called_graphs(preserve_all_tensors ? this->model->subgraphs().size() : 0) {}

  // Whether graphs may be rewritten, rather than run as the model stores them.
  bool is_optimizing() const { return !registry->passes().empty() && !preserve_all_tensors; }

  std::shared_ptr<const Model> model;
  std::shared_ptr<const Registry> registry;
  ThreadPool threads;
  bool preserve_all_tensors;
  std::function<void(const PassInfo&)> pass_observer;
  Resources resources;
  // Packed weights are allocated from this.
  SlabAllocator weight_allocator;
  CancellationState cancellation;
  ExclusiveAccess access;
  // With preserve_all_tensors, this maps a subgraph index to the graph that a node called last, or
  // to null.
  std::vector<Graph*> called_graphs;
  // The number of graph elements that callees have built in the current preparation, or since an
  // execution plan last ran.
  int64_t callee_element_count = 0;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_CONTEXT_H_
