#ifndef TWITE_TESTS_HARNESS_MODEL_WRITER_H_
#define TWITE_TESTS_HARNESS_MODEL_WRITER_H_

#include <cstdint>
#include <vector>

#include "twite/model_builder.h"
#include "twite/schema/model_generated.h"

namespace twite::test {

// Serializes a ModelBuilder to a flatbuffer.
class ModelWriter {
 public:
  explicit ModelWriter(uint64_t seed);

  absl::Status AddSubgraph(const SubgraphBuilder& subgraph);
  void AddSignature(const ModelBuilder::Signature& signature);
  std::vector<uint8_t> Finish();

 private:
  template <typename T>
  using Offset = flatbuffers::Offset<T>;

  absl::StatusOr<uint32_t> WriteBuffer(const TestTensor& constant);
  Offset<QuantizationParameters> WriteQuantization(const TestTensor& tensor);
  absl::StatusOr<Offset<schema::Tensor>> WriteTensor(const TestTensor& tensor);
  Offset<void> WriteTable(const std::vector<uint8_t>& flatbuffer);
  absl::StatusOr<Offset<schema::Operator>> WriteNode(const SubgraphBuilder::NodeData& node);

  uint64_t seed_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<TestTensor> tensors_;  // The tensors of the subgraph that is being written.
  std::vector<Offset<Buffer>> buffers_;
  std::vector<Offset<OperatorCode>> opcodes_;
  std::vector<Offset<SubGraph>> subgraphs_;
  std::vector<Offset<SignatureDef>> signatures_;
};

}  // namespace twite::test

#endif  // TWITE_TESTS_HARNESS_MODEL_WRITER_H_
