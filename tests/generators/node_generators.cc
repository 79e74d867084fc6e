#include "tests/generators/node_generators.h"

#include <initializer_list>
#include <vector>

namespace twite::test {

void NodeGeneratorList::Add(void (*generate)(RandomGraph&, BuiltinOperator),
                            std::initializer_list<BuiltinOperator> ops) {
  for (const BuiltinOperator op : ops) {
    generators.push_back(
        {op == BuiltinOperator_CUSTOM ? "Convolution2DTransposeBias" : EnumNameBuiltinOperator(op),
         [=](RandomGraph& graph) { generate(graph, op); }});
  }
}

const std::vector<GraphGenerator>& GetNodeGenerators() {
  static const auto& list = *[] {
    auto* result = new NodeGeneratorList;
    AddMathGenerators(*result);
    AddMovementGenerators(*result);
    AddLayerGenerators(*result);
    return result;
  }();
  return list.generators;
}

}  // namespace twite::test
