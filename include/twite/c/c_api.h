// The C API of TensorFlow Lite, compatible in source and in binary.
//
//   TfLiteModel* model = TfLiteModelCreateFromFile("model.tflite");
//   TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, NULL);
//   TfLiteInterpreterAllocateTensors(interpreter);
//   TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(interpreter, 0), in, sizeof in);
//   TfLiteInterpreterInvoke(interpreter);
//   TfLiteTensorCopyToBuffer(TfLiteInterpreterGetOutputTensor(interpreter, 0), out, sizeof out);
//
// A call that fails returns null or a status other than kTfLiteOk, and gives the cause to the error
// reporter, which by default writes to stderr. A null model, interpreter, runner or tensor makes a
// call fail without a message.
#ifndef TWITE_C_C_API_H_
#define TWITE_C_C_API_H_
// NOLINTBEGIN(modernize-*): this is C.

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "twite/c/c_api_types.h"
#include "twite/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TfLiteModel TfLiteModel;
typedef struct TfLiteInterpreterOptions TfLiteInterpreterOptions;
typedef struct TfLiteInterpreter TfLiteInterpreter;
typedef struct TfLiteSignatureRunner TfLiteSignatureRunner;

typedef void (*TwiteErrorReporter)(void* user_data, const char* format, va_list arguments);

// Limits the memory for tensors, weights and scratch buffers in the whole process to `size` bytes,
// and returns the previous limit. This is a Twite extension.
size_t TwiteSetMemoryLimit(size_t size);

// TfLiteVersion and TfLiteExtensionApisVersion return Twite's version.
const char* TfLiteVersion(void);
const char* TfLiteExtensionApisVersion(void);
int TfLiteSchemaVersion(void);

// Models are always verified. A model may be deleted once its interpreters are created, but `data`
// is used in place, and must outlive the model and those interpreters.
TfLiteModel* TfLiteModelCreate(const void* data, size_t size);
TfLiteModel* TfLiteModelCreateWithErrorReporter(const void* data, size_t size,
                                                TwiteErrorReporter reporter, void* user_data);
TfLiteModel* TfLiteModelCreateFromFile(const char* path);
TfLiteModel* TfLiteModelCreateFromFileWithErrorReporter(const char* path,
                                                        TwiteErrorReporter reporter,
                                                        void* user_data);
// Maps `length` bytes at `offset` of an open file, such as an Android asset. `descriptor` may be
// closed afterwards, and `reporter` may be null. This is a Twite extension.
TfLiteModel* TwiteModelCreateFromDescriptor(int descriptor, int64_t offset, int64_t length,
                                            TwiteErrorReporter reporter, void* user_data);
void TfLiteModelDelete(TfLiteModel* model);

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCreate(void);
TfLiteInterpreterOptions* TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions* options);
void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions* options);
// A `num_threads` of 0 or of -1, the default, means one thread.
void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions* options, int32_t num_threads);
// Any `delegate` other than Twite's XNNPACK delegate makes TfLiteInterpreterCreate fail.
void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions* options,
                                         TfLiteOpaqueDelegate* delegate);
void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions* options,
                                              TwiteErrorReporter reporter, void* user_data);
TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions* options,
                                                        bool enable);
// Keeps the value of every intermediate tensor, and disables graph passes. This is a Twite
// extension.
void TwiteInterpreterOptionsSetPreserveAllTensors(TfLiteInterpreterOptions* options, bool enable);

// `options` may be null, and may be deleted afterwards.
TfLiteInterpreter* TfLiteInterpreterCreate(const TfLiteModel* model,
                                           const TfLiteInterpreterOptions* options);
void TfLiteInterpreterDelete(TfLiteInterpreter* interpreter);

// Tensors are valid for the lifetime of their interpreter. Their data pointers change when tensors
// are allocated and, if a shape depends on input values, during a run.
int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter* interpreter);
const int* TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter* interpreter);
TfLiteTensor* TfLiteInterpreterGetInputTensor(const TfLiteInterpreter* interpreter, int32_t index);
int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter* interpreter);
const int* TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter* interpreter);
const TfLiteTensor* TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter* interpreter,
                                                     int32_t index);
// Returns a tensor by its `tensor_index` in the model. Without
// TwiteInterpreterOptionsSetPreserveAllTensors, an intermediate tensor has a type and a shape, but
// its data is null and copying it fails.
TfLiteTensor* TfLiteInterpreterGetTensor(const TfLiteInterpreter* interpreter, int tensor_index);

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter* interpreter, int32_t index,
                                                const int* dims, int32_t rank);
// Call this before the first run, and after a resize.
TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter* interpreter);
TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter* interpreter);
// Makes a run in progress return kTfLiteCancelled, if the options enabled cancellation. Any thread
// may call this; every other function requires exclusive use of the interpreter. Resizing,
// allocating, running and copying fail while another thread resizes, allocates or runs.
TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter* interpreter);
// Makes each later run, including that of a signature, return kTfLiteCancelled after `seconds`.
// INFINITY removes the limit. This is a Twite extension.
TfLiteStatus TwiteInterpreterSetTimeLimit(TfLiteInterpreter* interpreter, double seconds);

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter* interpreter);
const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter* interpreter, int32_t index);
// The caller must delete the runner, and may use it only while `interpreter` exists. `key` may be
// null if the model has exactly one signature.
TfLiteSignatureRunner* TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter* interpreter,
                                                           const char* key);
void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner* runner);

// Names are listed in alphabetical order.
size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner* runner);
const char* TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner* runner, int32_t index);
TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner* runner, const char* name);
size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner* runner);
const char* TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner* runner, int32_t index);
const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner* runner,
                                                         const char* name);
TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner* runner, const char* name,
                                                    const int* dims, int32_t rank);
TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner* runner);
TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner* runner);

TfLiteType TfLiteTensorType(const TfLiteTensor* tensor);
// TfLiteTensorNumDims and TfLiteTensorDim return -1 if `tensor` is null or `axis` is out of range.
int32_t TfLiteTensorNumDims(const TfLiteTensor* tensor);
int32_t TfLiteTensorDim(const TfLiteTensor* tensor, int32_t axis);
size_t TfLiteTensorByteSize(const TfLiteTensor* tensor);
// Returns null until tensors are allocated, unless the model stores the data. For an intermediate
// tensor that is not preserved, it reports an error and returns null.
void* TfLiteTensorData(const TfLiteTensor* tensor);
const char* TfLiteTensorName(const TfLiteTensor* tensor);
TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor* tensor);
// `size` must be the tensor's byte size, except that a string input accepts any size.
TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor* tensor, const void* buffer, size_t size);
TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor* tensor, void* buffer, size_t size);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*)
#endif  // TWITE_C_C_API_H_
