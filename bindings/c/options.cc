// Implements the C functions for models, options and the XNNPACK delegate.
#include "bindings/c/options.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "twite/c/c_api_experimental.h"
#include "twite/twite.h"
#define TWITE_DEFINES_XNNPACK_OPTIONS_DEFAULT
#include "twite/c/xnnpack_delegate.h"

// A delegate of any library starts with a pointer. Twite identifies its own by `self == this`.
struct TfLiteDelegate {
  const void* self = this;
  int32_t num_threads = 0;
};

struct TfLiteXNNPackDelegateWeightsCache {};

// The smallest version of TfLiteXNNPackDelegateOptions that programs are compiled with.
struct TwiteMinimalXnnpackOptions {
  int32_t num_threads;
  uint32_t flags;
  void* weights_cache;
  bool handle_variable_ops;
};

namespace {

using twite::Model;
using twite::c::ErrorReporter;

TfLiteModel* WrapModel(absl::StatusOr<std::shared_ptr<const Model>> result,
                       const ErrorReporter& reporter) {
  std::shared_ptr<const Model> model = reporter.GetValueOrReport(std::move(result));
  return model == nullptr ? nullptr : new TfLiteModel{std::move(model)};
}

}  // namespace

extern "C" {

size_t TwiteSetMemoryLimit(size_t size) {
  const size_t previous = twite::Memory::Limit();
  twite::Memory::SetLimit(size);
  return previous;
}

const char* TfLiteVersion() { return twite::c::ToCString(twite::Version()); }
const char* TfLiteExtensionApisVersion() { return TfLiteVersion(); }
int TfLiteSchemaVersion() { return 3; }

TfLiteModel* TfLiteModelCreate(const void* data, size_t size) {
  return TfLiteModelCreateWithErrorReporter(data, size, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateWithErrorReporter(const void* data, size_t size,
                                                TwiteErrorReporter reporter, void* user_data) {
  return WrapModel(data == nullptr ? twite::Invalid("the model's data is null")
                                   : Model::FromBuffer({static_cast<const uint8_t*>(data), size}),
                   {reporter, user_data});
}

TfLiteModel* TfLiteModelCreateFromFile(const char* path) {
  return TfLiteModelCreateFromFileWithErrorReporter(path, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateFromFileWithErrorReporter(const char* path,
                                                        TwiteErrorReporter reporter,
                                                        void* user_data) {
  return WrapModel(
      path == nullptr ? twite::Invalid("the model's path is null") : Model::FromFile(path),
      {reporter, user_data});
}

TfLiteModel* TwiteModelCreateFromDescriptor(int descriptor, int64_t offset, int64_t length,
                                            TwiteErrorReporter reporter, void* user_data) {
  return WrapModel(Model::FromDescriptor(descriptor, offset, length), {reporter, user_data});
}

void TfLiteModelDelete(TfLiteModel* model) { delete model; }

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCreate() { return new TfLiteInterpreterOptions; }

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions* options) {
  return options == nullptr ? nullptr : new TfLiteInterpreterOptions(*options);
}

void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions* options) { delete options; }

void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions* options, int32_t num_threads) {
  if (options != nullptr) options->num_threads = num_threads;
}

void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions* options,
                                         TfLiteOpaqueDelegate* delegate) {
  if (options == nullptr || delegate == nullptr) return;
  if (delegate->self == delegate) {
    options->delegate_threads = std::max(options->delegate_threads, delegate->num_threads);
  } else {
    options->has_foreign_delegate = true;
  }
}

void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions* options,
                                              TwiteErrorReporter reporter, void* user_data) {
  if (options != nullptr) options->reporter = {reporter, user_data};
}

TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions* options,
                                                        bool enable) {
  if (options == nullptr) return kTfLiteError;
  options->cancellable = enable;
  return kTfLiteOk;
}

void TwiteInterpreterOptionsSetPreserveAllTensors(TfLiteInterpreterOptions* options, bool enable) {
  if (options != nullptr) options->preserve_all_tensors = enable;
}

void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions* /*options*/, bool /*enable*/) {}

TwiteMinimalXnnpackOptions TfLiteXNNPackDelegateOptionsDefault() { return {}; }

TfLiteDelegate* TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions* options) {
  auto* delegate = new TfLiteDelegate;
  if (options != nullptr) std::memcpy(&delegate->num_threads, options, sizeof(int32_t));
  return delegate;
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate) { delete delegate; }

TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreate() {
  return new TfLiteXNNPackDelegateWeightsCache;
}

TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreateWithSize(
    size_t /*size*/) {
  return TfLiteXNNPackDelegateWeightsCacheCreate();
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(TfLiteXNNPackDelegateWeightsCache* cache) {
  return cache != nullptr;
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(TfLiteXNNPackDelegateWeightsCache* cache) {
  return cache != nullptr;
}

void TfLiteXNNPackDelegateWeightsCacheDelete(TfLiteXNNPackDelegateWeightsCache* cache) {
  delete cache;
}

}  // extern "C"
