// The subset of TensorFlow Lite's experimental C API that Twite implements.
#ifndef TWITE_C_C_API_EXPERIMENTAL_H_
#define TWITE_C_C_API_EXPERIMENTAL_H_

#include "twite/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// Resets the state of recurrent operators to zero.
TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter);
int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter);
TfLiteTensor* TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter* interpreter,
                                                 int32_t index);

// These functions return the tensor index of input or output `index`, or -1 if it is out of range.
int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter, int32_t index);
int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter, int32_t index);

// Cancels a run of the runner's interpreter, as TfLiteInterpreterCancel does.
TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner);

// `enable` is ignored: the model runs on the CPU, as in TensorFlow Lite on a device without NNAPI.
void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions* options, bool enable);

#ifdef __cplusplus
}
#endif

#endif  // TWITE_C_C_API_EXPERIMENTAL_H_
