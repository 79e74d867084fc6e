// Writes .tflite files for tests.
//
//   ModelBuilder model;
//   const int x = model.Add(F32({1, 4}));
//   const int bias = model.Add(F32({4}, {1, 2, 3, 4}).Const());
//   model.SetOutputs({model.Op(BuiltinOperator_ADD, {x, bias}, F32())});
#ifndef TWITE_MODEL_BUILDER_H_
#define TWITE_MODEL_BUILDER_H_

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "twite/model.h"
#include "twite/schema/builtin_operator_generated.h"
#include "twite/schema/options_generated.h"
#include "twite/test_tensor.h"

namespace twite::test {

// Tests use the schema's enums and functions unqualified, as TensorFlow Lite's tests do.
using namespace schema;  // NOLINT(google-build-using-namespace)
// These declarations take precedence over the schema's tables of the same names.
using twite::Model;     // NOLINT(misc-unused-using-decls)
using twite::Operator;  // NOLINT(misc-unused-using-decls)
using twite::Tensor;    // NOLINT(misc-unused-using-decls)

// NOLINTBEGIN(google-explicit-constructor): tests write these two types as literals.

// A builtin operator, or the name of a custom one.
struct OpCode {
  OpCode(BuiltinOperator builtin);
  OpCode(const char* custom_name);

  BuiltinOperator builtin;
  std::string custom_name;
};

// The options of a node, usually as text. "Conv2DOptions {padding: VALID, stride_w: 2}" is a table
// of the schema, and "{alpha: 0.5}" is the FlexBuffers map of a custom operator.
struct OpOptions {
  OpOptions();
  OpOptions(const char* text);
  OpOptions(std::string text);

  std::string text;
  // If `text` is empty, these are the serialized options: a flatbuffer whose root table has `type`
  // or `second_type`, or custom options if both are NONE.
  std::vector<uint8_t> bytes;
  BuiltinOptions type = BuiltinOptions_NONE;
  BuiltinOptions2 second_type = BuiltinOptions2_NONE;
};

// NOLINTEND(google-explicit-constructor)

class SubgraphBuilder {
 public:
  struct NodeData {
    OpCode op;
    std::vector<int> inputs;
    std::vector<int> outputs;
    OpOptions options;
    std::vector<int> intermediates;
  };

  explicit SubgraphBuilder(int index) : index_(index) {}

  // Adds an input, a constant or a variable, and returns its index, which is -1 for Null().
  int Add(const TestTensor& tensor);
  // Adds a tensor that a node uses as an output or an intermediate, and returns its index.
  int AddResult(const TestTensor& tensor);

  // Adds a node and its output tensor, and returns the output's index. Most operators use only the
  // type and quantization of `output`.
  int Op(const OpCode& op, const std::vector<int>& inputs, const TestTensor& output,
         const OpOptions& options = {});
  // Adds a node with any number of outputs, and returns their indices.
  std::vector<int> MultiOp(const OpCode& op, const std::vector<int>& inputs,
                           const std::vector<TestTensor>& outputs, const OpOptions& options = {});
  // Adds a node whose input and output tensors have already been added.
  void AddNode(const NodeData& node);

  void SetOutputs(const std::vector<int>& outputs) { outputs_ = outputs; }

  // The subgraph's index in the model, which the options of operators such as IF and WHILE use.
  int index() const { return index_; }
  const std::vector<TestTensor>& tensors() const { return tensors_; }
  const std::vector<NodeData>& nodes() const { return nodes_; }
  const std::vector<int>& inputs() const { return inputs_; }
  const std::vector<int>& outputs() const { return outputs_; }

 private:
  int index_;
  std::vector<TestTensor> tensors_;
  std::vector<NodeData> nodes_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
};

// Builds a model. Its SubgraphBuilder base is the main subgraph.
class ModelBuilder : public SubgraphBuilder {
 public:
  struct Signature {
    std::string key;
    std::vector<std::pair<std::string, int>> inputs;  // Pairs of a name and a tensor index.
    std::vector<std::pair<std::string, int>> outputs;
    int subgraph = 0;
  };

  // `seed` determines the random values of the constants and inputs that have no explicit values.
  explicit ModelBuilder(uint64_t seed = 0);
  ModelBuilder(ModelBuilder&& other) noexcept;
  ~ModelBuilder();

  // Adds a subgraph. The returned reference is valid for the lifetime of the builder.
  SubgraphBuilder& AddSubgraph();
  void AddSignature(const Signature& signature) { signatures_.push_back(signature); }

  uint64_t seed() const { return seed_; }

  // Returns the contents of the .tflite file.
  absl::StatusOr<std::vector<uint8_t>> Serialize() const;
  // Serializes the model and loads the result.
  absl::StatusOr<std::shared_ptr<const Model>> Build() const;

 private:
  uint64_t seed_;
  std::list<SubgraphBuilder> other_subgraphs_;
  std::vector<Signature> signatures_;
};

// Returns a .tflite file with exactly the fields of the schema's Model table that `json` sets. Use
// it for files that ModelBuilder cannot write, such as sparse or malformed ones.
absl::StatusOr<std::vector<uint8_t>> ModelFromJson(std::string_view json);

// Loads a model that takes ownership of `file`.
absl::StatusOr<std::shared_ptr<const Model>> LoadModel(std::vector<uint8_t> file);

}  // namespace twite::test

#endif  // TWITE_MODEL_BUILDER_H_
