#ifndef TWITE_BINDINGS_C_TENSOR_VIEW_H_
#define TWITE_BINDINGS_C_TENSOR_VIEW_H_

#include <cstddef>

#include "bindings/c/reporter.h"
#include "twite/c/common.h"
#include "twite/interpreter.h"

namespace twite::c {

// Presents a Tensor as a TfLiteTensor. For most types, `data` points to the tensor's memory.
// Strings and sub-byte types have a different layout in the C API, so they use a staging buffer.
//
// All pointer fields are allocated with malloc, because the Go binding frees and replaces them.
class TensorView : public TfLiteTensor {
 public:
  TensorView(Runner& runner, Tensor& tensor, const ErrorReporter& reporter);
  TensorView(const TensorView&) = delete;
  TensorView& operator=(const TensorView&) = delete;
  ~TensorView();

  const ErrorReporter& reporter() const { return reporter_; }
  bool has_staging_buffer() const { return has_staging_buffer_; }

  // Returns whether Update has allocated `dims`, `dims_signature` and `quantization`.
  bool is_initialized() const { return dims_signature != nullptr; }

  // Fails for an intermediate tensor whose value is not preserved.
  absl::Status CheckPreserved() const;

  // Updates the TfLiteTensor fields from the tensor.
  absl::Status Update();

  // Decodes the staging buffer into input `index` of `runner`, which must be this view's tensor.
  absl::Status CopyStagingBufferToInput(Runner& runner, int index);

  absl::Status Reallocate(size_t size);
  absl::Status CopyFrom(const void* buffer, size_t size);
  absl::Status CopyTo(void* buffer, size_t size) const;

 private:
  absl::Status UpdateDims();
  absl::Status InitializeFields();
  absl::Status CheckAccess() const;
  absl::Status CheckCopy(const void* buffer, size_t size) const;
  absl::Status ResizeStagingBuffer(size_t size);
  absl::Status SerializeStrings();
  absl::Status PackSubByteElements();

  Runner& runner_;
  Tensor& tensor_;
  const ErrorReporter& reporter_;
  bool has_staging_buffer_;
  bool is_transient_;
  Shape shape_;  // This is the tensor's shape at the last Update.
};

}  // namespace twite::c

#endif  // TWITE_BINDINGS_C_TENSOR_VIEW_H_
