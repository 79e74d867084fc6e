#include "interpreter/graph/use_def_index.h"

#include <gtest/gtest.h>

#include <memory>
#include <utility>

#include "interpreter/graph/context.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

// The nodes are 0: negated = -input, 1: squared = negated * negated, and 2: sum = squared + input.
class UseDefIndexTest : public testing::Test {
 protected:
  static std::shared_ptr<const Model> BuildModel() {
    ModelBuilder model;
    const int input = model.Add(F32({2}));
    const int negated = model.Op(BuiltinOperator_NEG, {input}, F32());
    const int squared = model.Op(BuiltinOperator_MUL, {negated, negated}, F32());
    model.SetOutputs({model.Op(BuiltinOperator_ADD, {squared, input}, F32())});
    return OrDie(model.Build());
  }

  void SetUp() override { OrDie(graph_.Build()); }

  Context context_{BuildModel(), BuiltinRegistry(KernelSet::kReference), {}};
  Graph graph_{context_, /*subgraph_index=*/0, /*caller=*/nullptr};
  Tensor& input_ = graph_.tensor(0);
  Tensor& negated_ = graph_.tensor(1);
  Tensor& squared_ = graph_.tensor(2);
  Tensor& sum_ = graph_.tensor(3);
};

TEST_F(UseDefIndexTest, FindsProducersConsumersAndLastUses) {
  const UseDefIndex index(graph_);
  EXPECT_EQ(index.GetProducer(input_), nullptr);
  EXPECT_EQ(index.GetProducer(squared_), graph_.nodes()[1].get());
  EXPECT_EQ(index.GetConsumers(negated_).size(), 2);
  EXPECT_EQ(index.GetSoleConsumerIndex(negated_), 1);
  EXPECT_EQ(index.GetSoleConsumerIndex(input_), UseDefIndex::kNoNode);
  EXPECT_EQ(index.GetLastUse(input_), 2);
  EXPECT_EQ(index.GetLastUse(sum_), 3);
  EXPECT_TRUE(index.HasOpcode(BuiltinOperator_MUL));
  EXPECT_FALSE(index.HasOpcode(BuiltinOperator_SUB));
}

TEST_F(UseDefIndexTest, StaysUpToDateThroughEdits) {
  UseDefIndex index(graph_);
  EXPECT_TRUE(index.ConsumeDeadTensorFlag());
  index.SetInput(*index.GetProducer(sum_), 1, &squared_);
  EXPECT_EQ(index.GetLastUse(input_), 0);
  EXPECT_FALSE(index.ConsumeDeadTensorFlag());

  std::unique_ptr<Node> multiply = index.Remove(*index.GetProducer(squared_));
  EXPECT_EQ(index.GetProducer(squared_), nullptr);
  EXPECT_EQ(index.GetLastUse(negated_), UseDefIndex::kNoNode);
  EXPECT_TRUE(index.ConsumeDeadTensorFlag());

  index.ReserveInsertionSlots();
  index.Insert(3, std::move(multiply));
  EXPECT_EQ(index.GetLastUse(negated_), 3);
  EXPECT_EQ(index.GetSoleConsumerIndex(squared_), 4);
  EXPECT_EQ(index.GetProducer(sum_), graph_.nodes()[4].get());
}

}  // namespace
}  // namespace twite::test
