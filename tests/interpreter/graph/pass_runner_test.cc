#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "interpreter/graph/use_def_index.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

// Returns the name of each pass that ran, followed by the operators that remained after it.
std::vector<std::string> ObservePasses(const Registry& registry) {
  ModelBuilder model;
  const int input = model.Add(F32({2}));
  model.Op(BuiltinOperator_SIN, {input}, F32());
  model.SetOutputs({model.Op(BuiltinOperator_NEG, {input}, F32())});
  std::vector<std::string> log;
  const auto observer = [&](const PassInfo& pass) {
    EXPECT_EQ(pass.subgraph, 0);
    log.emplace_back(pass.name);
    for (const StepInfo& node : pass.nodes) absl::StrAppend(&log.back(), " ", node.op);
  };
  Interpreter interpreter = OrDie(Interpreter::Create(
      OrDie(model.Build()), std::make_shared<Registry>(registry), {.pass_observer = observer}));
  ExpectOk(interpreter.Invoke());
  return log;
}

TEST(PassRunnerTest, ReportsTheGraphAfterEachPassThatIsNotRemoved) {
  Registry registry = *BuiltinRegistry(KernelSet::kReference);
  registry.AddPass({"no_op", [](UseDefIndex& /*index*/) { return absl::OkStatus(); }});
  registry.AddPass({"remove_first", [](UseDefIndex& index) {
                      index.Remove(*index.graph().nodes()[0]);
                      return absl::OkStatus();
                    }});
  EXPECT_EQ(ObservePasses(registry),
            (std::vector<std::string>{"no_op SIN NEG", "remove_first NEG"}));
  EXPECT_TRUE(registry.RemovePass("remove_first"));
  EXPECT_FALSE(registry.RemovePass("remove_first"));
  EXPECT_EQ(ObservePasses(registry), std::vector<std::string>{"no_op SIN NEG"});
}

}  // namespace
}  // namespace twite::test
