// Defines the C API's opaque model and options types.
#ifndef TWITE_BINDINGS_C_OPTIONS_H_
#define TWITE_BINDINGS_C_OPTIONS_H_

#include <memory>

#include "bindings/c/reporter.h"
#include "twite/model.h"

struct TfLiteModel {
  std::shared_ptr<const twite::Model> model;
};

struct TfLiteInterpreterOptions {
  int num_threads = -1;
  int delegate_threads = 1;
  bool has_foreign_delegate = false;
  bool cancellable = false;
  bool preserve_all_tensors = false;
  twite::c::ErrorReporter reporter;
};

#endif  // TWITE_BINDINGS_C_OPTIONS_H_
