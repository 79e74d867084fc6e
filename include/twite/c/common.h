// The fields of a tensor, laid out as in TensorFlow Lite.
#ifndef TWITE_C_COMMON_H_
#define TWITE_C_COMMON_H_
// NOLINTBEGIN(modernize-*): this is C.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "twite/c/c_api_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TfLiteIntArray {
  int size;
  __extension__ int data[];
} TfLiteIntArray;

typedef struct TfLiteFloatArray {
  int size;
  __extension__ float data[];
} TfLiteFloatArray;

typedef struct TfLiteFloat16 {
  uint16_t data;
} TfLiteFloat16;

typedef struct TfLiteComplex64 {
  float re, im;
} TfLiteComplex64;

typedef struct TfLiteComplex128 {
  double re, im;
} TfLiteComplex128;

typedef union TfLitePtrUnion {
  void* data;
  char* raw;
  const char* raw_const;
  bool* b;
  int8_t* int8;
  uint8_t* uint8;
  int16_t* i16;
  uint16_t* ui16;
  int32_t* i32;
  uint32_t* u32;
  int64_t* i64;
  uint64_t* u64;
  TfLiteFloat16* f16;
  float* f;
  double* f64;
  TfLiteComplex64* c64;
  TfLiteComplex128* c128;
} TfLitePtrUnion;

typedef enum TfLiteAllocationType {
  kTfLiteMemNone = 0,
  kTfLiteMmapRo = 1,
  kTfLiteArenaRw = 2,
  kTfLiteArenaRwPersistent = 3,
  kTfLiteDynamic = 4,  // The data is allocated with malloc, and the tensor frees it.
  kTfLitePersistentRo = 5,
  kTfLiteCustom = 6,
  kTfLiteVariantObject = 7,
  kTfLiteNonCpu = 8,
} TfLiteAllocationType;

typedef enum TfLiteQuantizationType {
  kTfLiteNoQuantization = 0,
  kTfLiteAffineQuantization = 1,
} TfLiteQuantizationType;

typedef struct TfLiteAffineQuantization {
  TfLiteFloatArray* scale;
  TfLiteIntArray* zero_point;
  int32_t quantized_dimension;
} TfLiteAffineQuantization;

typedef struct TfLiteQuantization {
  TfLiteQuantizationType type;
  void* params;  // This is a TfLiteAffineQuantization, or null.
} TfLiteQuantization;

// Only an interpreter creates tensors. It updates their fields in each call that resizes, allocates
// or runs.
//
// The data of a string tensor is an int32 count, count + 1 int32 offsets from the start of the
// data, and then the characters. Sub-byte types are packed, starting from the low bits of each
// byte.
typedef struct TfLiteTensor {
  TfLiteType type;
  TfLitePtrUnion data;
  TfLiteIntArray* dims;
  TfLiteQuantizationParams params;
  TfLiteAllocationType allocation_type;
  size_t bytes;
  const void* allocation;  // This is always null.
  const char* name;
  TfLiteDelegate* delegate;  // This is always null.
  int buffer_handle;         // This is always -1.
  bool data_is_stale;        // This is always false.
  bool is_variable;
  TfLiteQuantization quantization;
  struct TfLiteSparsity* sparsity;  // This is always null: sparse constants are densified.
  const TfLiteIntArray* dims_signature;
} TfLiteTensor;

// Allocates an array of `size` zeros with malloc.
TfLiteIntArray* TfLiteIntArrayCreate(int size);
void TfLiteIntArrayFree(TfLiteIntArray* array);

// Returns the name of `type`, such as "FLOAT32".
const char* TfLiteTypeGetName(TfLiteType type);

// Changes the byte size of a string tensor, and keeps the bytes that fit.
TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*)
#endif  // TWITE_C_COMMON_H_
