// Twite's C++ API.
//
//   absl::StatusOr<std::vector<float>> Classify(const std::vector<float>& pixels) {
//     TWITE_ASSIGN(twite::Interpreter interpreter, twite::Load("model.tflite"));
//     TWITE_TRY(interpreter.SetInput(0, pixels));
//     TWITE_TRY(interpreter.Invoke());
//     TWITE_ASSIGN(auto scores, interpreter.GetOutput<float>(0));
//     return std::vector<float>(scores.begin(), scores.end());
//   }
#ifndef TWITE_TWITE_H_
#define TWITE_TWITE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "twite/interpreter.h"
#include "twite/model.h"
#include "twite/operator.h"
#include "twite/registry.h"
#include "twite/status.h"
#include "twite/tensor.h"

namespace twite {

// Returns the library's version, such as "0.2.0".
std::string_view Version();

enum class KernelSet : uint8_t {
  kAll,               // Graph passes, Twite's SIMD kernels and XNNPACK.
  kWithoutDelegates,  // Graph passes and SIMD kernels, without XNNPACK.
  kReference,         // Reference kernels, without graph passes.
};

// Returns a registry of all of Twite's operators. Copy it to add your own.
const std::shared_ptr<const Registry>& BuiltinRegistry(KernelSet kernels = KernelSet::kAll);

// Loads and verifies the .tflite file at `path`, and creates an interpreter with the builtin
// operators.
absl::StatusOr<Interpreter> Load(const std::string& path, const InterpreterOptions& options = {});

}  // namespace twite

#endif  // TWITE_TWITE_H_
