#include "twite/interpreter.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "bindings/python/bindings.h"
#include "bindings/python/conversions.h"
#include "bindings/python/gil.h"
#include "twite/twite.h"

namespace twite::python {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kPreserveOption = "experimental_preserve_all_tensors=True";

// A stop check that lets Python's signal handlers run, and fails if one raises, as Ctrl-C's does.
class SignalCheck {
 public:
  static constexpr auto kInterval = std::chrono::milliseconds(100);

  // `thread_state` is that of the thread that runs the interpreter, and is read at each check.
  explicit SignalCheck(PyThreadState* const* thread_state) : thread_state_(thread_state) {}

  absl::Status operator()() {
    // Reading the clock before every node would slow a loop of tiny nodes, so the number of nodes
    // between reads doubles while reads are less than kMinClockReadInterval apart.
    constexpr auto kMinClockReadInterval = std::chrono::microseconds(100);
    constexpr int kMaxStride = 64;
    if (--nodes_to_skip_ > 0) return absl::OkStatus();
    const Clock::time_point now = Clock::now();
    stride_ =
        now - last_clock_read_ < kMinClockReadInterval ? std::min(2 * stride_, kMaxStride) : 1;
    nodes_to_skip_ = stride_;
    last_clock_read_ = now;
    if (now - last_signal_check_ < kInterval) return absl::OkStatus();
    ReacquireGil(*thread_state_);
    last_signal_check_ = Clock::now();
    const bool has_raised = PyErr_CheckSignals() != 0;
    PyEval_SaveThread();
    return has_raised ? absl::CancelledError() : absl::OkStatus();
  }

 private:
  PyThreadState* const* thread_state_;
  int stride_ = 1;
  int nodes_to_skip_ = 0;
  Clock::time_point last_clock_read_;
  Clock::time_point last_signal_check_ = Clock::now();
};

// An interpreter, and the state that keeps Python code from invalidating memory that is in use. The
// GIL guards it. The runtime's own check for concurrent use begins only after the GIL is released,
// which is too late for calls that copy tensors under the GIL.
struct Session {
  void RequireIdle() const {
    if (running_thread == nullptr) return;
    CheckStatus(Invalid("another thread is running this interpreter"), PyExc_RuntimeError);
  }

  // Calls that move or overwrite tensors also require that no NumPy view exists.
  void RequireExclusive() const {
    RequireIdle();
    if (view_count == 0) return;
    CheckStatus(
        Invalid("an array from tensor() still views the interpreter's memory; delete it, and "
                "keep only the function that tensor() returns"),
        PyExc_RuntimeError);
  }

  void SetSignalChecking(bool enabled) {
    checks_signals = enabled;
    interpreter.SetStopCheck(enabled ? SignalCheck(&running_thread)
                                     : std::function<absl::Status()>());
  }

  Interpreter interpreter;
  bool checks_signals = false;
  int view_count = 0;
  // This is the thread that has released the GIL to use the interpreter, or null.
  PyThreadState* running_thread = nullptr;
};

using SessionHandle = std::shared_ptr<Session>;

class Subgraph {
 public:
  Subgraph(SessionHandle session, int index)
      : session_(std::move(session)), runner_(Unwrap(session_->interpreter.GetSubgraph(index))) {}

  static Subgraph Create(const ModelHandle& handle, int kernels, int thread_count,
                         bool preserve_all_tensors) {
    Interpreter interpreter =
        Unwrap(Interpreter::Create(handle.model, BuiltinRegistry(static_cast<KernelSet>(kernels)),
                                   {thread_count, preserve_all_tensors}));
    const auto session = std::make_shared<Session>(Session{std::move(interpreter)});
    session->SetSignalChecking(true);
    return {session, 0};
  }

  Subgraph GetSibling(int index) const {
    session_->RequireIdle();
    return {session_, index};
  }

  void Allocate() {
    RunWithoutGil([&] { return runner_.AllocateTensors(); });
  }

  // Once a graph without control flow has run in less than SignalCheck::kInterval, signal checks
  // are disabled until the next resize.
  void Invoke() {
    const bool is_timed =
        session_->checks_signals && session_->interpreter.model()->subgraphs().size() == 1;
    const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point();
    RunWithoutGil([&] {
      return runner_.is_allocated() ? runner_.Invoke()
                                    : Invalid("call allocate_tensors() before invoke()");
    });
    if (is_timed && Clock::now() - start < SignalCheck::kInterval)
      session_->SetSignalChecking(false);
  }

  void Cancel() { session_->interpreter.Cancel(); }

  void SetTimeLimit(double seconds) {
    session_->RequireIdle();
    session_->interpreter.SetTimeLimit(Unwrap(MakeTimeLimit(seconds)));
  }

  bool IsAllocated() const {
    session_->RequireIdle();
    return runner_.is_allocated();
  }

  void ResetVariables() {
    session_->RequireIdle();
    CheckStatus(session_->interpreter.ResetVariableTensors(), PyExc_RuntimeError);
  }

  nb::bytes SaveState() const {
    session_->RequireIdle();
    const Memory state = Unwrap(session_->interpreter.SaveState(), PyExc_RuntimeError);
    return nb::bytes(state.data(), state.size());
  }

  void RestoreState(const nb::bytes& state) {
    const absl::Span bytes(static_cast<const std::byte*>(state.data()), state.size());
    const absl::Status status =
        CallWithoutGil([&] { return session_->interpreter.RestoreState(bytes); });
    CheckStatus(status, absl::IsInvalidArgument(status) ? PyExc_ValueError : PyExc_RuntimeError);
  }

  void Resize(int index, nb::handle dimensions) {
    const Shape shape = ToShape(dimensions);
    session_->RequireExclusive();
    CheckStatus(runner_.ResizeTensor(index, shape));
    session_->SetSignalChecking(true);
  }

  nb::tuple GetTypeAndShape(int index) {
    session_->RequireIdle();
    const Tensor& tensor = *Unwrap(runner_.FindTensor(index));
    return nb::make_tuple(static_cast<int>(tensor.type()), ToTuple(tensor.shape()));
  }

  nb::tuple Read(int index) {
    const Tensor& tensor = GetTensorWithValue(index);
    const nb::object elements = ReadElements(tensor);
    // The file may have changed during the copy, after GetTensor checked it.
    const Model& model = *session_->interpreter.model();
    if (model.IsMapped(tensor.data())) CheckStatus(model.CheckFileUnchanged());
    return nb::make_tuple(elements, static_cast<int>(tensor.type()), ToTuple(tensor.shape()));
  }

  bool TryWrite(int index, nb::handle array) {
    return WriteIfExact(array, GetTensorWithValue(index));
  }

  void Write(int index, nb::handle elements) { WriteElements(elements, GetTensorWithValue(index)); }

  // Returns a view of the bytes of tensor `index`, and whether it is writeable. The array keeps the
  // interpreter alive, and prevents it from running.
  nb::tuple CreateView(int index) {
    Tensor& tensor = GetTensorWithValue(index);
    if (tensor.type() == DataType::kString)
      CheckStatus(Invalid("a string tensor cannot be viewed"));
    ++session_->view_count;
    const nb::capsule owner(new SessionHandle(session_), [](void* pointer) noexcept {
      const std::unique_ptr<SessionHandle> session(static_cast<SessionHandle*>(pointer));
      --(*session)->view_count;
    });
    return nb::make_tuple(
        nb::ndarray<nb::numpy, uint8_t>(tensor.data(), {tensor.byte_size()}, owner),
        /*writeable=*/!tensor.is_constant());
  }

 private:
  template <typename Work>
  absl::Status CallWithoutGil(Work work) {
    session_->RequireExclusive();
    session_->running_thread = PyThreadState_Get();
    PyEval_SaveThread();
    absl::Status status = work();
    ReacquireGil(session_->running_thread);
    session_->running_thread = nullptr;
    return status;
  }

  template <typename Work>
  void RunWithoutGil(Work work) {
    const absl::Status status = CallWithoutGil(work);
    if (!status.ok() && PyErr_Occurred() != nullptr) throw nb::python_error();
    CheckStatus(status, PyExc_RuntimeError);
  }

  Tensor& GetTensorWithValue(int index) {
    session_->RequireIdle();
    const absl::StatusOr<Tensor*> result = runner_.GetTensor(index);
    // The error for an intermediate tensor has to name the Python option, not the C++ one.
    if (!result.ok()) {
      CheckStatus(runner_.CheckPreserved(*Unwrap(runner_.FindTensor(index)), kPreserveOption));
    }
    Tensor& tensor = *Unwrap(result);
    if (tensor.data() != nullptr) return tensor;
    const bool may_be_callee = !runner_.is_allocated() && runner_.subgraph_index() != 0;
    CheckStatus(
        Invalid("tensor ", index, " ('", tensor.name(), "') has no value; ",
                !runner_.is_allocated() ? "call allocate_tensors() first"
                : tensor.is_dynamic()   ? "call invoke() first"
                                        : "no operator writes it",
                may_be_callee ? ", and if an operator calls its subgraph, invoke() with " : "",
                may_be_callee ? kPreserveOption : ""));
    return tensor;
  }

  SessionHandle session_;
  Runner runner_;
};

}  // namespace

void BindInterpreter(nb::module_& module) {
  nb::class_<Subgraph>(module, "Subgraph")
      .def_static("create", Subgraph::Create)
      .def("get_sibling", &Subgraph::GetSibling)
      .def("allocate", &Subgraph::Allocate)
      .def("invoke", &Subgraph::Invoke)
      .def("cancel", &Subgraph::Cancel)
      .def("set_time_limit", &Subgraph::SetTimeLimit)
      .def("is_allocated", &Subgraph::IsAllocated)
      .def("reset_variables", &Subgraph::ResetVariables)
      .def("save_state", &Subgraph::SaveState)
      .def("restore_state", &Subgraph::RestoreState)
      .def("resize", &Subgraph::Resize)
      .def("get_type_and_shape", &Subgraph::GetTypeAndShape)
      .def("read", &Subgraph::Read)
      .def("try_write", &Subgraph::TryWrite)
      .def("write", &Subgraph::Write)
      .def("view", &Subgraph::CreateView);
}

}  // namespace twite::python
