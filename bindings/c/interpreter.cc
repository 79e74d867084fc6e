// Implements the C functions for interpreters and signature runners.
#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "bindings/c/options.h"
#include "bindings/c/session.h"
#include "twite/c/c_api_experimental.h"
#include "twite/twite.h"

namespace {

using twite::c::EntryPoint;
using twite::c::ToCString;
using Names = std::vector<std::string_view>;

absl::StatusOr<twite::Interpreter> CreateInterpreter(const TfLiteModel& model,
                                                     const TfLiteInterpreterOptions& options) {
  TWITE_REQUIRE(
      !options.has_foreign_delegate,
      "Twite runs on the CPU, and supports no delegate other than its own XNNPACK delegate");
  const int thread_count = options.num_threads < -1
                               ? options.num_threads
                               : std::max(options.num_threads, options.delegate_threads);
  return twite::Interpreter::Create(model.model, twite::BuiltinRegistry(),
                                    {thread_count, options.preserve_all_tensors});
}

Names SortNames(absl::Span<const std::string_view> names) {
  Names sorted(names.begin(), names.end());
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

template <typename Range>
bool IsInRange(const Range& range, int32_t index) {
  return index >= 0 && index < std::ssize(range);
}

int32_t GetTensorIndex(absl::Span<const int32_t> indices, int32_t index) {
  return IsInRange(indices, index) ? indices[index] : -1;
}

const char* GetName(const Names& names, int32_t index) {
  return IsInRange(names, index) ? ToCString(names[index]) : nullptr;
}

std::string_view ToStringView(const char* name) { return name == nullptr ? "" : name; }

}  // namespace

struct TfLiteInterpreter {
  absl::Span<twite::Tensor* const> variables() const { return session.interpreter.variables(); }

  // These are mutable because some functions on a const interpreter create views or cancel its run.
  mutable twite::c::Session session;
  mutable EntryPoint main{session, session.interpreter};
};

struct TfLiteSignatureRunner {
  absl::StatusOr<int> FindInputIndex(const char* name) const {
    return entry_point.runner().InputPosition(ToStringView(name));
  }

  EntryPoint entry_point;
  Names input_names = SortNames(entry_point.runner().input_names());
  Names output_names = SortNames(entry_point.runner().output_names());
};

extern "C" {

TfLiteInterpreter* TfLiteInterpreterCreate(const TfLiteModel* model,
                                           const TfLiteInterpreterOptions* options) {
  if (model == nullptr) return nullptr;
  const TfLiteInterpreterOptions effective_options =
      options == nullptr ? TfLiteInterpreterOptions() : *options;
  absl::StatusOr<twite::Interpreter> interpreter = CreateInterpreter(*model, effective_options);
  if (effective_options.reporter.Check(interpreter.status()) != kTfLiteOk) return nullptr;
  return new TfLiteInterpreter{
      {*std::move(interpreter), effective_options.reporter, effective_options.cancellable}};
}

void TfLiteInterpreterDelete(TfLiteInterpreter* interpreter) { delete interpreter; }

int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? 0 : interpreter->main.runner().subgraph().inputs.size();
}

const int* TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? nullptr : interpreter->main.runner().subgraph().inputs.data();
}

int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter, int32_t index) {
  return interpreter == nullptr
             ? -1
             : GetTensorIndex(interpreter->main.runner().subgraph().inputs, index);
}

TfLiteTensor* TfLiteInterpreterGetInputTensor(const TfLiteInterpreter* interpreter, int32_t index) {
  return interpreter == nullptr ? nullptr : interpreter->main.GetInput(index);
}

int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? 0 : interpreter->main.runner().subgraph().outputs.size();
}

const int* TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? nullptr : interpreter->main.runner().subgraph().outputs.data();
}

int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter, int32_t index) {
  return interpreter == nullptr
             ? -1
             : GetTensorIndex(interpreter->main.runner().subgraph().outputs, index);
}

const TfLiteTensor* TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter* interpreter,
                                                     int32_t index) {
  return interpreter == nullptr ? nullptr : interpreter->main.GetOutput(index);
}

TfLiteTensor* TfLiteInterpreterGetTensor(const TfLiteInterpreter* interpreter, int index) {
  return interpreter == nullptr ? nullptr : interpreter->main.GetTensor(index);
}

int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? 0 : interpreter->variables().size();
}

TfLiteTensor* TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter* interpreter,
                                                 int32_t index) {
  if (interpreter == nullptr || !IsInRange(interpreter->variables(), index)) return nullptr;
  return interpreter->main.GetTensor(interpreter->variables()[index]->index());
}

TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return kTfLiteError;
  return interpreter->main.ResetVariables();
}

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter* interpreter, int32_t index,
                                                const int* dims, int32_t rank) {
  return interpreter == nullptr ? kTfLiteError : interpreter->main.Resize(index, dims, rank);
}

TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? kTfLiteError : interpreter->main.Allocate();
}

TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? kTfLiteError : interpreter->main.Invoke();
}

TfLiteStatus TwiteInterpreterSetTimeLimit(TfLiteInterpreter* interpreter, double seconds) {
  if (interpreter == nullptr) return kTfLiteError;
  const twite::ExclusiveAccess::Scope scope(interpreter->session.interpreter.access());
  if (interpreter->session.reporter.Check(scope.status()) != kTfLiteOk) return kTfLiteError;
  const auto limit = twite::MakeTimeLimit(seconds);
  if (limit.ok()) interpreter->session.interpreter.SetTimeLimit(*limit);
  return interpreter->session.reporter.Check(limit.status());
}

TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? kTfLiteError : interpreter->session.Cancel();
}

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? 0 : interpreter->session.interpreter.model()->signatures().size();
}

const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter* interpreter, int32_t index) {
  if (index < 0 || index >= TfLiteInterpreterGetSignatureCount(interpreter)) return nullptr;
  return ToCString(interpreter->session.interpreter.model()->signatures()[index].key);
}

TfLiteSignatureRunner* TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter* interpreter,
                                                           const char* key) {
  if (interpreter == nullptr) return nullptr;
  twite::c::Session& session = interpreter->session;
  const twite::ExclusiveAccess::Scope scope(session.interpreter.access());
  if (session.reporter.Check(scope.status()) != kTfLiteOk) return nullptr;
  absl::StatusOr<twite::Runner> runner = session.interpreter.GetSignature(ToStringView(key));
  if (session.reporter.Check(runner.status()) != kTfLiteOk) return nullptr;
  return new TfLiteSignatureRunner{{session, *std::move(runner)}};
}

void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner* runner) { delete runner; }

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner* runner) {
  return runner == nullptr ? 0 : runner->input_names.size();
}

const char* TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner* runner, int32_t index) {
  return runner == nullptr ? nullptr : GetName(runner->input_names, index);
}

TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner* runner, const char* name) {
  return runner == nullptr ? nullptr : runner->entry_point.GetInput(runner->FindInputIndex(name));
}

size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner* runner) {
  return runner == nullptr ? 0 : runner->output_names.size();
}

const char* TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner* runner, int32_t index) {
  return runner == nullptr ? nullptr : GetName(runner->output_names, index);
}

const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner* runner,
                                                         const char* name) {
  if (runner == nullptr) return nullptr;
  return runner->entry_point.GetOutput(
      runner->entry_point.runner().OutputPosition(ToStringView(name)));
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner* runner, const char* name,
                                                    const int* dims, int32_t rank) {
  if (runner == nullptr) return kTfLiteError;
  return runner->entry_point.Resize(runner->FindInputIndex(name), dims, rank);
}

TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner* runner) {
  return runner == nullptr ? kTfLiteError : runner->entry_point.Allocate();
}

TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner* runner) {
  return runner == nullptr ? kTfLiteError : runner->entry_point.Invoke();
}

TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner) {
  return runner == nullptr ? kTfLiteError : runner->entry_point.session().Cancel();
}

}  // extern "C"
