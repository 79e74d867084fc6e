// TensorFlow Lite's XNNPACK delegate. Twite always uses XNNPACK where that is fastest, so adding
// the delegate to an interpreter's options only raises its number of threads.
#ifndef TWITE_C_XNNPACK_DELEGATE_H_
#define TWITE_C_XNNPACK_DELEGATE_H_
// NOLINTBEGIN(modernize-*): this is C.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "twite/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TFLITE_XNNPACK_DELEGATE_FLAG_QS8 0x1
#define TFLITE_XNNPACK_DELEGATE_FLAG_QU8 0x2
#define TFLITE_XNNPACK_DELEGATE_FLAG_FORCE_FP16 0x4
#define TFLITE_XNNPACK_DELEGATE_FLAG_DYNAMIC_FULLY_CONNECTED 0x8
#define TFLITE_XNNPACK_DELEGATE_FLAG_VARIABLE_OPERATORS 0x10
#define TFLITE_XNNPACK_DELEGATE_FLAG_TRANSIENT_INDIRECTION_BUFFER 0x20
#define TFLITE_XNNPACK_DELEGATE_FLAG_ENABLE_LATEST_OPERATORS 0x40
#define TFLITE_XNNPACK_DELEGATE_FLAG_ENABLE_SUBGRAPH_RESHAPING 0x80
#define TFLITE_XNNPACK_DELEGATE_FLAG_SLOW_CONSISTENT_ARITHMETIC 0x200
#define TFLITE_XNNPACK_DELEGATE_FLAG_DISABLE_SUBGRAPH_RESHAPING 0x400
#define TFLITE_XNNPACK_DELEGATE_FLAG_DISABLE_DYNAMICALLY_QUANTIZED_OPS 0x800

typedef struct TfLiteXNNPackDelegateWeightsCache TfLiteXNNPackDelegateWeightsCache;

// Twite reads only `num_threads`, because the offsets of the other fields vary between versions.
typedef struct TfLiteXNNPackDelegateOptions {
  int32_t num_threads;
  uint32_t runtime_flags;
  uint32_t flags;
  TfLiteXNNPackDelegateWeightsCache* weights_cache;
  bool handle_variable_ops;
  const char* weight_cache_file_path;
  int weight_cache_file_descriptor;
  void* weight_cache_provider;
  bool weight_cache_lock_memory;
} TfLiteXNNPackDelegateOptions;

// The library also exports a function of this name, for programs compiled with other headers. It
// cannot know the size of their struct, so it initializes only the size of the smallest version.
#ifndef TWITE_DEFINES_XNNPACK_OPTIONS_DEFAULT
static inline TfLiteXNNPackDelegateOptions TfLiteXNNPackDelegateOptionsDefault(void) {
  const TfLiteXNNPackDelegateOptions options = {0, 0, 0, NULL, false, NULL, -1, NULL, false};
  return options;
}
#endif

// `options` may be null.
TfLiteDelegate* TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions* options);
void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate);

// The interpreters of one TfLiteModel always share its packed weights, so a cache is always empty.
TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreate(void);
TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreateWithSize(size_t size);
bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(TfLiteXNNPackDelegateWeightsCache* cache);
bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(TfLiteXNNPackDelegateWeightsCache* cache);
void TfLiteXNNPackDelegateWeightsCacheDelete(TfLiteXNNPackDelegateWeightsCache* cache);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*)
#endif  // TWITE_C_XNNPACK_DELEGATE_H_
