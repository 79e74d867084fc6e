// Times the C++ and C interfaces for time_calls.py, which describes the output.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "twite/c/c_api.h"
#include "twite/twite.h"

namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

// The run is timed inside each call, so that its variance does not hide the cost of the copies.
template <typename Write, typename Run, typename Read>
void MeasureAndPrint(const char* name, Write write, Run run, Read read) {
  std::vector<double> call_times;
  std::vector<double> copy_times;
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
  while (Clock::now() < deadline) {
    const Clock::time_point start = Clock::now();
    write();
    const Clock::time_point run_start = Clock::now();
    run();
    const Clock::time_point run_end = Clock::now();
    read();
    const Microseconds call = Clock::now() - start;
    call_times.push_back(call.count());
    copy_times.push_back(call.count() - Microseconds(run_end - run_start).count());
  }
  const auto compute_median = [](std::vector<double>& times) {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };
  std::printf("%s\t%f\t%f\n", name, compute_median(call_times), compute_median(copy_times));
}

absl::Status TimeInterfaces(const char* path) {
  TWITE_ASSIGN(twite::Interpreter cpp, twite::Load(path));
  TWITE_TRY(cpp.Invoke());
  twite::Tensor& source = *cpp.inputs()[0];
  const twite::Tensor& result = *cpp.outputs()[0];
  const std::vector<std::byte> input(source.byte_size());
  std::vector<std::byte> output(result.byte_size());
  MeasureAndPrint(
      "C++",
      [&] { source.WriteElements(source.type(), input.data(), source.size()).IgnoreError(); },
      [&] { cpp.Invoke().IgnoreError(); },
      [&] { std::copy_n(result.data(), output.size(), output.data()); });

  TfLiteModel* model = TfLiteModelCreateFromFile(path);
  TfLiteInterpreter* c = TfLiteInterpreterCreate(model, nullptr);
  TfLiteInterpreterAllocateTensors(c);
  MeasureAndPrint(
      "C",
      [&] {
        TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(c, 0), input.data(),
                                   input.size());
      },
      [&] { TfLiteInterpreterInvoke(c); },
      [&] {
        TfLiteTensorCopyToBuffer(TfLiteInterpreterGetOutputTensor(c, 0), output.data(),
                                 output.size());
      });
  TfLiteInterpreterDelete(c);
  TfLiteModelDelete(model);
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? TimeInterfaces(argv[1]) : twite::Invalid("give one model");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
