#include "bindings/c/session.h"

#include <utility>
#include <vector>

namespace twite::c {

TfLiteStatus Session::Cancel() {
  if (!cancellable) {
    return reporter.Report(
        Invalid("cancellation requires TfLiteInterpreterOptionsEnableCancellation"));
  }
  interpreter.Cancel();
  return kTfLiteOk;
}

EntryPoint::EntryPoint(Session& session, Runner runner)
    : session_(session),
      runner_(std::move(runner)),
      views_(session.views.try_emplace(runner_.subgraph_index(), runner_).first->second) {
  for (Tensor* input : runner_.inputs()) inputs_.push_back(&GetView(*input));
  for (Tensor* output : runner_.outputs()) outputs_.push_back(&GetView(*output));
}

TensorView& EntryPoint::GetView(Tensor& tensor) {
  TensorView& view =
      views_.by_index.try_emplace(tensor.index(), views_.runner, tensor, session_.reporter)
          .first->second;
  session_.reporter.Check(view.Update());
  return view;
}

TensorView* EntryPoint::SelectView(const std::vector<TensorView*>& views,
                                   const absl::StatusOr<int>& index, const char* kind) const {
  if (session_.reporter.Check(index.status()) != kTfLiteOk) return nullptr;
  if (*index >= 0 && *index < std::ssize(views)) {
    TensorView* view = views[*index];
    // Its first update may have failed to allocate the fields that callers dereference.
    if (view->is_initialized()) return view;
    const ExclusiveAccess::Scope scope(runner_.access());
    const absl::Status status = scope.status().ok() ? view->Update() : scope.status();
    return session_.reporter.Check(status) == kTfLiteOk ? view : nullptr;
  }
  session_.reporter.Report(
      Invalid("there is no ", kind, " ", *index, "; the model has ", views.size()));
  return nullptr;
}

TensorView* EntryPoint::GetInput(const absl::StatusOr<int>& index) const {
  return SelectView(inputs_, index, "input");
}

TensorView* EntryPoint::GetOutput(const absl::StatusOr<int>& index) const {
  return SelectView(outputs_, index, "output");
}

TensorView* EntryPoint::GetTensor(int index) {
  const ExclusiveAccess::Scope scope(runner_.access());
  if (session_.reporter.Check(scope.status()) != kTfLiteOk) return nullptr;
  Tensor* tensor = session_.reporter.GetValueOrReport(runner_.FindTensor(index));
  if (tensor == nullptr) return nullptr;
  TensorView& view = GetView(*tensor);
  return view.is_initialized() ? &view : nullptr;
}

template <typename Action>
TfLiteStatus EntryPoint::Modify(Action action) {
  const ExclusiveAccess::Scope scope(runner_.access());
  if (session_.reporter.Check(scope.status()) != kTfLiteOk) return kTfLiteError;
  absl::Status status = action();
  for (auto& [index, view] : views_.by_index) status.Update(view.Update());
  return session_.reporter.Check(status);
}

TfLiteStatus EntryPoint::Resize(const absl::StatusOr<int>& index, const int* dims, int rank) {
  return Modify([&]() -> absl::Status {
    TWITE_TRY(index.status());
    TWITE_REQUIRE(rank == 0 || (rank > 0 && dims != nullptr), "cannot resize to rank ", rank,
                  ": rank must be non-negative, and dims non-null unless rank is 0");
    return runner_.ResizeInput(*index, Shape(dims, dims + rank));
  });
}

TfLiteStatus EntryPoint::Allocate() {
  return Modify([&] { return runner_.AllocateTensors(); });
}

TfLiteStatus EntryPoint::Invoke() {
  return Modify([&] { return Run(); });
}

TfLiteStatus EntryPoint::ResetVariables() {
  return Modify([&] { return session_.interpreter.ResetVariableTensors(); });
}

absl::Status EntryPoint::Run() {
  TWITE_REQUIRE(runner_.is_allocated(), "allocate tensors before a run, and after a resize");
  for (int i = 0; i < std::ssize(inputs_); ++i) {
    if (inputs_[i]->has_staging_buffer())
      TWITE_TRY(inputs_[i]->CopyStagingBufferToInput(runner_, i));
  }
  return runner_.Invoke();
}

}  // namespace twite::c
