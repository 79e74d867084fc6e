// Tests of the hash table, hashing and n-gram operators.
#include <gtest/gtest.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "twite/op_case.h"

namespace twite::test {
namespace {

ModelBuilder MakeVocabularyModel(bool is_filled) {
  ModelBuilder model;
  const int table = model.Op(BuiltinOperator_HASHTABLE, {}, TestTensor(DataType::kResource),
                             "HashtableOptions {key_dtype: STRING, value_dtype: INT64}");
  if (is_filled) {
    model.MultiOp(BuiltinOperator_HASHTABLE_IMPORT,
                  {table, model.Add(Str({3}, {"a", "", "a"}).Const()),
                   model.Add(I64({3}, {1, 2, 3}).Const())},
                  {});
  }
  model.SetOutputs(
      {model.Op(BuiltinOperator_HASHTABLE_FIND,
                {table, model.Add(Str({3}, {"", "b", "a"})), model.Add(I64({}, {-1}).Const())},
                I64()),
       model.Op(BuiltinOperator_HASHTABLE_SIZE, {table}, I64())});
  return model;
}

TEST(HashtableTest, FindsTheFirstOfEqualKeysOrTheDefault) {
  const Invocation run = {.outputs = {I64({3}, {2, -1, 1}), I64({1}, {2})}};
  ExpectModel(MakeVocabularyModel(/*is_filled=*/true), {run, run});
  ExpectModel(MakeVocabularyModel(/*is_filled=*/false), {{.error = "before HASHTABLE_IMPORT"}});
}

TEST(HashtableTest, SearchesSortedKeys) {
  const TestTensor queries = I32({2}, {7, 4}).Const();
  ExpectOp({.op = BuiltinOperator_HASHTABLE_LOOKUP,
            .inputs = {queries, I32({2}, {3, 7}), Str({2}, {"three", "seven"}).Const()},
            .outputs = {Str({2}, {"seven", ""}), U8({2}, {1, 0})},
            .then = {{.inputs = {I32({2}, {7, 3})}, .error = "3 follows 7"}}});
}

TEST(LshProjectionTest, StoresTheHashFunctionIndexInTheHighBits) {
  // Weights of zero make every bit 0.
  ExpectOp({.op = BuiltinOperator_LSH_PROJECTION,
            .options = "LSHProjectionOptions {type: SPARSE}",
            .inputs = {F32({3, 2}), I32({2}), F32({2}, {0, 0})},
            .outputs = {I32({3}, {0, 4, 8})},
            .then = {{.inputs = {F32({1, 33}), I32({2}), F32({2})}, .error = "33 bits"},
                     {.inputs = {F32({1, 2}), I32({0}), F32({0})}, .error = "no rows"}}});
}

// The expected values of this test and the next are LiteRT's outputs.
TEST(LshProjectionTest, ComputesTheSignOfTheWeightedHashes) {
  const TestTensor seeds = F32({3, 4}, {0.1, 0.2, 0.3, 0.4, -1.5, 2.5, -3.5, 4.5, 10, 20, 30, 40});
  const TestTensor input = I32({4}, {7, -1200, 35000, 42});
  const TestTensor weights = F32({4}, {0.5, -1, 2, 0.25});
  ExpectOp({.op = BuiltinOperator_LSH_PROJECTION,
            .options = "LSHProjectionOptions {type: DENSE}",
            .inputs = {seeds, input, weights},
            .outputs = {I32({12}, {1, 0, 0, 1, 0, 0, 1, 1, 1, 1, 1, 0})}});
  ExpectOp({.op = BuiltinOperator_LSH_PROJECTION,
            .options = "LSHProjectionOptions {type: SPARSE}",
            .inputs = {seeds, input, weights},
            .outputs = {I32({3}, {9, 19, 46})}});
  ExpectOp({.op = BuiltinOperator_LSH_PROJECTION,
            .options = "LSHProjectionOptions {type: SPARSE}",
            .inputs = {seeds, input},
            .outputs = {I32({3}, {12, 27, 36})}});
}

// A key is a 4-byte seed and a row. FarmHash changes algorithm at 8, 17, 33 and 65 bytes.
TEST(LshProjectionTest, HashesRowsOfEverySizeClass) {
  std::vector<float> seeds(24);
  for (size_t i = 0; i < seeds.size(); ++i) seeds[i] = static_cast<float>(i + 1);
  const std::vector<std::pair<int64_t, int>> cases = {
      {1, 16656912}, {8, 13718093}, {20, 3646389}, {50, 702926}, {100, 13762297}, {200, 14605609}};
  for (const auto& [row_size, expected_signature] : cases) {
    SCOPED_TRACE(row_size);
    std::vector<int> row(row_size);
    for (int i = 0; i < row_size; ++i) row[i] = i * 7 % 251;
    ExpectOp({.op = BuiltinOperator_LSH_PROJECTION,
              .options = "LSHProjectionOptions {type: SPARSE}",
              .inputs = {F32({1, 24}, seeds), U8({1, row_size}, row)},
              .outputs = {I32({1}, {expected_signature})}});
  }
}

TEST(SkipGramTest, ListsTheNgramsOfEachSentence) {
  ExpectOp({.op = BuiltinOperator_SKIP_GRAM,
            .options = "SkipGramOptions {ngram_size: 2, max_skip_size: 1}",
            .inputs = {Str({1}, {" a\tb  c\n"})},
            .outputs = {Str({3}, {"a b", "a c", "b c"})},
            .then = {{.inputs = {Str({1}, {"a"})}, .outputs = {Str({0})}}}});
  ExpectOp(
      {.op = BuiltinOperator_SKIP_GRAM, .inputs = {Str({1}, {"a"})}, .error = "ngram_size is 0"});
}

}  // namespace
}  // namespace twite::test
