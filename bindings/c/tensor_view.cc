#include "bindings/c/tensor_view.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "twite/exclusive_access.h"

namespace twite::c {
namespace {

struct TypeEntry {
  TfLiteType type;
  const char* name;
};

// This table is indexed by DataType.
constexpr std::array<TypeEntry, kNumDataTypes> kTypes = {{
    {kTfLiteFloat32, "FLOAT32"},
    {kTfLiteFloat16, "FLOAT16"},
    {kTfLiteInt32, "INT32"},
    {kTfLiteUInt8, "UINT8"},
    {kTfLiteInt64, "INT64"},
    {kTfLiteString, "STRING"},
    {kTfLiteBool, "BOOL"},
    {kTfLiteInt16, "INT16"},
    {kTfLiteComplex64, "COMPLEX64"},
    {kTfLiteInt8, "INT8"},
    {kTfLiteFloat64, "FLOAT64"},
    {kTfLiteComplex128, "COMPLEX128"},
    {kTfLiteUInt64, "UINT64"},
    {kTfLiteResource, "RESOURCE"},
    {kTfLiteVariant, "VARIANT"},
    {kTfLiteUInt32, "UINT32"},
    {kTfLiteUInt16, "UINT16"},
    {kTfLiteInt4, "INT4"},
    {kTfLiteBFloat16, "BFLOAT16"},
    {kTfLiteInt2, "INT2"},
    {kTfLiteUInt4, "UINT4"},
    {kTfLiteFloat8E4M3FN, "FLOAT8_E4M3FN"},
    {kTfLiteFloat8E5M2, "FLOAT8_E5M2"},
}};

template <typename Array>
Array* NewArray(int size) {
  auto* array = static_cast<Array*>(std::calloc(1, sizeof(Array) + (size * sizeof(int32_t))));
  if (array != nullptr) array->size = size;
  return array;
}

TfLiteIntArray* NewDims(const Shape& shape) {
  auto* dims = NewArray<TfLiteIntArray>(shape.rank());
  if (dims != nullptr) std::copy(shape.begin(), shape.end(), dims->data);
  return dims;
}

void FreeAffineQuantization(TfLiteAffineQuantization* affine) {
  if (affine == nullptr) return;
  std::free(affine->scale);
  std::free(affine->zero_point);
  std::free(affine);
}

// Returns null if an allocation fails.
TfLiteAffineQuantization* NewAffineQuantization(const Quantization& quantization) {
  const auto count = static_cast<int>(quantization.scales.size());
  auto* affine =
      static_cast<TfLiteAffineQuantization*>(std::malloc(sizeof(TfLiteAffineQuantization)));
  if (affine == nullptr) return nullptr;
  *affine = {NewArray<TfLiteFloatArray>(count), NewArray<TfLiteIntArray>(count), quantization.axis};
  if (affine->scale == nullptr || affine->zero_point == nullptr) {
    FreeAffineQuantization(affine);
    return nullptr;
  }
  for (int i = 0; i < count; ++i) {
    affine->scale->data[i] = quantization.scale(i);
    affine->zero_point->data[i] = quantization.zero_point(i);
  }
  return affine;
}

absl::Status CheckAllocated(const void* field, const char* field_name, const char* tensor_name) {
  if (field != nullptr) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted, "cannot allocate the ", field_name,
               " of tensor '", tensor_name, "'");
}

}  // namespace

TensorView::TensorView(Runner& runner, Tensor& tensor, const ErrorReporter& reporter)
    : TfLiteTensor{.type = kTypes[static_cast<int>(tensor.type())].type,
                   .name = ToCString(tensor.name()),
                   .buffer_handle = -1,
                   .is_variable = tensor.role() == Tensor::Role::kVariable},
      runner_(runner),
      tensor_(tensor),
      reporter_(reporter),
      has_staging_buffer_((kSubByteTypes | DataType::kString).contains(tensor.type())),
      is_transient_(runner.IsTransient(tensor)) {
  if (tensor.is_quantized() && tensor.quantization()->per_tensor()) {
    params = {tensor.scale(), tensor.zero_point()};
  }
}

TensorView::~TensorView() {
  if (allocation_type == kTfLiteDynamic) std::free(data.data);
  FreeAffineQuantization(static_cast<TfLiteAffineQuantization*>(quantization.params));
  std::free(dims);
  std::free(const_cast<TfLiteIntArray*>(dims_signature));
}

absl::Status TensorView::UpdateDims() {
  TfLiteIntArray* new_dims = NewDims(tensor_.shape());
  TWITE_TRY(CheckAllocated(new_dims, "dims", name));
  std::free(dims);
  dims = new_dims;
  shape_ = tensor_.shape();
  return absl::OkStatus();
}

absl::Status TensorView::InitializeFields() {
  TWITE_TRY(UpdateDims());
  const Quantization* parameters = tensor_.quantization().get();
  if (parameters != nullptr && parameters->block_size == 0 && quantization.params == nullptr) {
    TfLiteAffineQuantization* affine = NewAffineQuantization(*parameters);
    TWITE_TRY(CheckAllocated(affine, "quantization", name));
    quantization = {kTfLiteAffineQuantization, affine};
  }
  dims_signature = NewDims(runner_.subgraph().tensors[tensor_.index()].shape_signature);
  return CheckAllocated(dims_signature, "dims_signature", name);
}

absl::Status TensorView::CheckPreserved() const {
  if (!is_transient_) return absl::OkStatus();
  return runner_.CheckPreserved(tensor_, "TwiteInterpreterOptionsSetPreserveAllTensors");
}

absl::Status TensorView::Update() {
  // After an error below, `data` must not point to memory that the tensor no longer has.
  if (!has_staging_buffer_) data.data = nullptr;
  if (!is_initialized()) TWITE_TRY(InitializeFields());
  const bool is_reshaped = shape_ != tensor_.shape();
  if (is_reshaped) TWITE_TRY(UpdateDims());
  // Allocating unloads the constants that no kernel reads.
  if (tensor_.data() == nullptr) TWITE_TRY(runner_.LoadStoredValue(tensor_));
  if (is_transient_ && !tensor_.is_constant()) {
    if (allocation_type == kTfLiteDynamic) std::free(data.data);
    data.data = nullptr;
    bytes = has_staging_buffer_ ? 0 : tensor_.byte_size();
    allocation_type = kTfLiteArenaRw;
    return absl::OkStatus();
  }
  if (has_staging_buffer_) {
    // An input keeps the bytes that the caller has written to its staging buffer.
    if (tensor_.role() == Tensor::Role::kInput && data.data != nullptr && !is_reshaped) {
      return absl::OkStatus();
    }
    return type == kTfLiteString ? SerializeStrings() : PackSubByteElements();
  }
  data.data = tensor_.data();
  bytes = tensor_.byte_size();
  allocation_type = tensor_.is_constant() ? kTfLiteMmapRo
                    : is_variable         ? kTfLiteArenaRwPersistent
                                          : kTfLiteArenaRw;
  return absl::OkStatus();
}

absl::Status TensorView::ResizeStagingBuffer(size_t size) {
  const bool owns_buffer = allocation_type == kTfLiteDynamic;
  if (owns_buffer && data.data != nullptr && size == bytes) return absl::OkStatus();
  void* block = std::realloc(owns_buffer ? data.data : nullptr, std::max<size_t>(size, 1));
  TWITE_REQUIRE(block != nullptr, "cannot allocate ", size, " bytes for tensor '", name, "'");
  data.data = block;
  bytes = size;
  allocation_type = kTfLiteDynamic;
  return absl::OkStatus();
}

absl::Status TensorView::SerializeStrings() {
  if (tensor_.data() == nullptr && tensor_.role() != Tensor::Role::kInput)
    return ResizeStagingBuffer(0);
  const auto get_string = [&](int64_t i) {
    return tensor_.data() == nullptr ? std::string_view() : tensor_.data<std::string_view>()[i];
  };
  const int64_t count = tensor_.size();
  const int64_t header_size = (count + 2) * int64_t{sizeof(int32_t)};
  int64_t size = header_size;
  for (int64_t i = 0; i < count; ++i) size += std::ssize(get_string(i));
  TWITE_REQUIRE(size <= INT32_MAX, "the strings of tensor '", name, "' take ", size,
                " bytes, which the 32-bit offsets of the C API cannot span");
  TWITE_TRY(ResizeStagingBuffer(size));
  data.i32[0] = static_cast<int32_t>(count);
  data.i32[1] = static_cast<int32_t>(header_size);
  for (int64_t i = 0; i < count; ++i) {
    const size_t length = get_string(i).copy(data.raw + data.i32[i + 1], get_string(i).size());
    data.i32[i + 2] = data.i32[i + 1] + static_cast<int32_t>(length);
  }
  return absl::OkStatus();
}

absl::Status TensorView::PackSubByteElements() {
  const int bits = StoredBits(tensor_.type());
  TWITE_TRY(ResizeStagingBuffer(((tensor_.size() * bits) + 7) / 8));
  std::memset(data.data, 0, bytes);
  if (tensor_.data() == nullptr) return absl::OkStatus();
  for (int64_t i = 0; i < tensor_.size(); ++i) {
    const unsigned element = tensor_.data<uint8_t>()[i] & ((1U << bits) - 1);
    data.uint8[i * bits / 8] |= element << (i * bits % 8);
  }
  return absl::OkStatus();
}

absl::Status TensorView::CopyStagingBufferToInput(Runner& runner, int index) {
  TWITE_REQUIRE(data.data != nullptr && dims != nullptr, "input '", name, "' has no data");
  // Some bindings resize a string input by replacing `dims`.
  const Shape shape(dims->data, dims->data + dims->size);
  if (type == kTfLiteString && shape.NumElements() != tensor_.size()) {
    TWITE_TRY(runner.ResizeInput(index, shape));
    shape_ = shape;
  }
  TWITE_TRY(tensor_.Allocate());
  const absl::Status status = DecodeStoredBytes({data.uint8, bytes}, tensor_);
  // The strings are copied even after an error, so that none points into the staging buffer.
  TWITE_TRY(tensor_.CopyStringData());
  return AddErrorContext(status, "input '", name, "'");
}

absl::Status TensorView::CheckAccess() const {
  TWITE_TRY(runner_.access().Check());
  return CheckPreserved();
}

absl::Status TensorView::Reallocate(size_t size) {
  TWITE_TRY(CheckAccess());
  TWITE_REQUIRE(type == kTfLiteString, "tensor '", name, "' is ", tensor_,
                "; only a string tensor can be reallocated");
  return ResizeStagingBuffer(size);
}

absl::Status TensorView::CheckCopy(const void* buffer, size_t size) const {
  TWITE_REQUIRE(size == bytes, "tensor '", name, "' is ", tensor_, " and has ", bytes,
                " bytes, not ", size);
  TWITE_REQUIRE(size == 0 || data.data != nullptr, "tensor '", name,
                "' has no memory; allocate tensors first");
  TWITE_REQUIRE(size == 0 || buffer != nullptr, "the buffer for tensor '", name, "' is null");
  return absl::OkStatus();
}

absl::Status TensorView::CopyFrom(const void* buffer, size_t size) {
  TWITE_TRY(CheckAccess());
  TWITE_REQUIRE(!tensor_.is_constant(), "tensor '", name, "' is a constant");
  if (type == kTfLiteString && buffer != nullptr) TWITE_TRY(ResizeStagingBuffer(size));
  TWITE_TRY(CheckCopy(buffer, size));
  if (size > 0) std::memmove(data.data, buffer, size);
  return absl::OkStatus();
}

absl::Status TensorView::CopyTo(void* buffer, size_t size) const {
  TWITE_TRY(CheckAccess());
  TWITE_TRY(CheckCopy(buffer, size));
  if (size > 0) std::memmove(buffer, data.data, size);
  return absl::OkStatus();
}

}  // namespace twite::c

using twite::c::TensorView;

extern "C" {

TfLiteIntArray* TfLiteIntArrayCreate(int size) {
  return size < 0 ? nullptr : twite::c::NewArray<TfLiteIntArray>(size);
}

void TfLiteIntArrayFree(TfLiteIntArray* array) { std::free(array); }

const char* TfLiteTypeGetName(TfLiteType type) {
  for (const auto& entry : twite::c::kTypes) {
    if (entry.type == type) return entry.name;
  }
  return "NOTYPE";
}

TfLiteType TfLiteTensorType(const TfLiteTensor* tensor) {
  return tensor == nullptr ? kTfLiteNoType : tensor->type;
}

int32_t TfLiteTensorNumDims(const TfLiteTensor* tensor) {
  return tensor == nullptr || tensor->dims == nullptr ? -1 : tensor->dims->size;
}

int32_t TfLiteTensorDim(const TfLiteTensor* tensor, int32_t axis) {
  return axis >= 0 && axis < TfLiteTensorNumDims(tensor) ? tensor->dims->data[axis] : -1;
}

size_t TfLiteTensorByteSize(const TfLiteTensor* tensor) {
  return tensor == nullptr ? 0 : tensor->bytes;
}

void* TfLiteTensorData(const TfLiteTensor* tensor) {
  const auto* view = static_cast<const TensorView*>(tensor);
  if (view == nullptr) return nullptr;
  if (view->data.data == nullptr) view->reporter().Check(view->CheckPreserved());
  return view->data.data;
}

const char* TfLiteTensorName(const TfLiteTensor* tensor) {
  return tensor == nullptr ? nullptr : tensor->name;
}

TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor* tensor) {
  return tensor == nullptr ? TfLiteQuantizationParams{} : tensor->params;
}

TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor) {
  auto* view = static_cast<TensorView*>(tensor);
  return view == nullptr ? kTfLiteError : view->reporter().Check(view->Reallocate(bytes));
}

TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor* tensor, const void* buffer, size_t size) {
  auto* view = static_cast<TensorView*>(tensor);
  return view == nullptr ? kTfLiteError : view->reporter().Check(view->CopyFrom(buffer, size));
}

TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor* tensor, void* buffer, size_t size) {
  const auto* view = static_cast<const TensorView*>(tensor);
  return view == nullptr ? kTfLiteError : view->reporter().Check(view->CopyTo(buffer, size));
}

}  // extern "C"
