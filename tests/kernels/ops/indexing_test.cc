// Tests for the operators whose indices are known only at run time.
#include <gtest/gtest.h>

#include <cstdint>

#include "twite/op_case.h"

namespace twite::test {
namespace {

TEST(GatherTest, ValidatesIndicesOnEachRun) {
  const TestTensor x = F32({2, 3}, {1, 2, 3, 4, 5, 6}).Const();
  ExpectOp({.op = BuiltinOperator_GATHER,
            .options = "GatherOptions {axis: 1, batch_dims: 1}",
            .inputs = {x, I64({2}, {0, 3})},
            .error = "index 3 is out of range for a length of 3",
            .then = {{.inputs = {I64({2}, {INT64_MIN, 0})}, .error = "out of range"},
                     {.inputs = {I64({2}, {2, 0})}, .outputs = {F32({2}, {3, 4})}},
                     {.inputs = {I64({2, 0})}, .outputs = {F32({2, 0})}}}});
  ExpectOp({.op = BuiltinOperator_GATHER_ND,
            .inputs = {x, I16({1, 2}, {1, 2})},
            .outputs = {F32({1}, {6})},
            .then = {{.inputs = {I16({1, 2}, {0, 3})}, .error = "index [0,3] is out of range"},
                     {.inputs = {I16({1, 3})}, .error = "too many for shape [2,3]"}}});
}

TEST(GatherTest, SupportsStrings) {
  ExpectOp({.op = BuiltinOperator_GATHER,
            .inputs = {Str({2}, {"no", "yes"}), I32({3}, {1, 1, 0})},
            .outputs = {Str({3}, {"yes", "yes", "no"})}});
}

TEST(GatherTest, StablehloClampsStartIndices) {
  ExpectOp({.op = BuiltinOperator_STABLEHLO_GATHER,
            .options = "StablehloGatherOptions {offset_dims: [1], start_index_map: [0], "
                       "index_vector_dim: 1, slice_sizes: [2]}",
            .inputs = {I32({4}, {1, 2, 3, 4}), I64({3, 1}, {INT64_MIN, 1, INT64_MAX})},
            .outputs = {I32({3, 2}, {1, 2, 2, 3, 3, 4})}});
}

TEST(LookupTest, DequantizesSelectedRows) {
  const TestTensor table = TestTensor(DataType::kInt4, {2, 2}, {1, 2, -3, 4}).Const();
  ExpectOp({.op = BuiltinOperator_EMBEDDING_LOOKUP,
            .inputs = {I32({2}, {1, 0}), table.Quantized({.scales = {2, 0.5}})},
            .outputs = {F32({2, 2}, {-1.5, 2, 2, 4})},
            .then = {{.inputs = {I32({1}, {2})}, .error = "index 2 is out of range"}}});
}

TEST(LookupTest, CombinesBagsOfRows) {
  ExpectOp({.op = BuiltinOperator_EMBEDDING_LOOKUP_SPARSE,
            .options = "EmbeddingLookupSparseOptions {combiner: MEAN}",
            .inputs = {I32({2}, {0, 1}), I32({2, 2}, {1, 0, 1, 1}), I32({2}, {2, 2}),
                       F32({2}, {1, 3}), F32({2, 1}, {4, 8})},
            .outputs = {F32({2, 1}, {0, 7})}});
}

TEST(ScatterTest, AddsRepeatedIndices) {
  ExpectOp(
      {.op = BuiltinOperator_SCATTER_ND,
       .inputs = {I32({3, 1}, {2, 0, 2}), F32({3}, {1, 2, 4}), I32({1}, {3}).Const()},
       .outputs = {F32({3}, {2, 0, 5})},
       .then = {{.inputs = {I32({1, 1}, {-1}), F32({1})}, .error = "index [-1] is out of range"},
                {.inputs = {I32({0, 1}), F32({0})}, .outputs = {F32({3}, {0, 0, 0})}}}});
}

TEST(ScatterTest, DynamicUpdateSliceClampsStartIndices) {
  ExpectOp({.op = BuiltinOperator_DYNAMIC_UPDATE_SLICE,
            .inputs = {I8({3}, {1, 2, 3}), I8({2}, {8, 9}), I64({1}, {INT64_MAX})},
            .outputs = {I8({3}, {1, 8, 9})},
            .then = {{.inputs = {I8({3}), I8({4}), I64({1})}, .error = "longer than the input"}}});
}

TEST(SparseToDenseTest, SupportsEveryType) {
  for (const DataType type : TypesIn(kNumberTypes | kComplexTypes | DataType::kBool)) {
    SCOPED_TRACE(Name(type));
    ExpectOp({.op = BuiltinOperator_SPARSE_TO_DENSE,
              .inputs = {I64({2, 2}, {0, 1, 1, 0}), I64({2}, {2, 2}).Const(),
                         I32({2}, {5, 0}).As(type), I32({}, {1}).As(type)},
              .outputs = {I32({2, 2}, {1, 5, 0, 1}).As(type)}});
  }
  ExpectOp({.op = BuiltinOperator_SPARSE_TO_DENSE,
            .inputs = {I32({}, {1}), I32({1}, {2}), Str({}, {"on"}), Str({}, {"off"})},
            .outputs = {Str({2}, {"off", "on"})}});
}

TEST(SparseToDenseTest, SupportsDynamicIndicesAndShape) {
  ExpectOp(
      {.op = BuiltinOperator_SPARSE_TO_DENSE,
       .inputs = {I32({2}, {2, 0}), I32({1}, {3}), F32({}, {7}).Const(), F32({}, {0}).Const()},
       .outputs = {F32({3}, {7, 0, 7})},
       .then = {{.inputs = {I32({2}, {3, 0}), I32({1}, {3})}, .error = "index [3] is out of range"},
                {.inputs = {I32({1, 2}, {0, 0}), I32({1}, {3})}, .error = "2 coordinates"},
                {.inputs = {I32({1}, {0}), I32({1}, {0})}, .error = "no index is in range"},
                {.inputs = {I32({0}), I32({1}, {3})}, .outputs = {F32({3}, {0, 0, 0})}},
                {.inputs = {I32({1, 8}).Filled(0), I32({8}, {2, 1, 1, 1, 1, 1, 1, 1})},
                 .outputs = {F32({2, 1, 1, 1, 1, 1, 1, 1}, {7, 0})}}}});
}

TEST(SparseToDenseTest, ChecksOrderIfValidateIndicesIsSet) {
  ExpectOp({.op = BuiltinOperator_SPARSE_TO_DENSE,
            .options = "SparseToDenseOptions {validate_indices: true}",
            .inputs = {I32({2}, {2, 0}), I32({1}, {3}).Const(), I32({2}).Const(), I32().Const()},
            .error = "is out of order",
            .then = {{.inputs = {I32({2}, {1, 1})}, .error = "duplicates the previous entry"}}});
}

TEST(IndexingTest, OneHotIgnoresOutOfRangeIndices) {
  ExpectOp({.op = BuiltinOperator_ONE_HOT,
            .options = "OneHotOptions {axis: 0}",
            .inputs = {I32({3}, {1, -1, 2}), I32({}, {2}), F16({}, {1}), F16({}, {0})},
            .outputs = {F16({2, 3}, {0, 0, 0, 1, 0, 0})}});
}

TEST(IndexingTest, ReverseSequenceValidatesLengths) {
  const TestTensor x = I32({2, 2}, {1, 2, 3, 4}).Const();
  ExpectOp({.op = BuiltinOperator_REVERSE_SEQUENCE,
            .options = "ReverseSequenceOptions {seq_dim: 1}",
            .inputs = {x, I32({2}, {2, 0})},
            .outputs = {I32({2, 2}, {2, 1, 3, 4})},
            .then = {{.inputs = {I32({2}, {0, 3})}, .error = "sequence 1 has length 3"}}});
}

TEST(IndexingTest, SupportsDataDependentOutputShapes) {
  ExpectOp({.op = BuiltinOperator_WHERE,
            .inputs = {F32({2, 2}, {-0.0, kNaN, 3, 0})},
            .outputs = {I64({2, 2}, {0, 1, 1, 0})},
            .then = {{.inputs = {F32({2, 2}).Filled(0)}, .outputs = {I64({0, 2})}}}});
  ExpectOp(
      {.op = BuiltinOperator_UNIQUE,
       .inputs = {F32({5}, {0, kNaN, -0.0, kNaN, 2})},
       .outputs = {F32({4}, {0, kNaN, kNaN, 2}), I32({5}, {0, 1, 0, 2, 3})},
       .then = {{.inputs = {F32({5}).Filled(2)}, .outputs = {F32({1}, {2}), I32({5}).Filled(0)}}}});
}

}  // namespace
}  // namespace twite::test
