// A custom operator, which moves each value towards zero by a threshold.
#ifndef TWITE_EXAMPLES_CUSTOM_OPERATOR_SOFT_SHRINK_H_
#define TWITE_EXAMPLES_CUSTOM_OPERATOR_SOFT_SHRINK_H_

#include <twite/custom_options.h>
#include <twite/twite.h>

#include <algorithm>
#include <cstdint>
#include <memory>

namespace example {

class SoftShrink final : public twite::Operator {
 public:
  static constexpr twite::OperatorSpec kSpec = {
      .inputs = 1, .types = twite::DataType::kFloat32, .pure = true};

  absl::Status Check(twite::Node& node) override {
    TWITE_ASSIGN(const auto options, twite::CustomOptions::Of(node));
    TWITE_ASSIGN(threshold_, options.Real("threshold", /*fallback=*/0.5));
    TWITE_REQUIRE(threshold_ >= 0, "the threshold is ", threshold_, ", but should be 0 or more");
    return node.SetOutput(0, twite::DataType::kFloat32, node.input(0).shape());
  }

  absl::Status Run(twite::Node& node) override {
    const auto* input = node.input(0).data<float>();
    auto* output = node.output().data<float>();
    for (int64_t i = 0; i < node.output().size(); ++i) {
      output[i] = input[i] - std::clamp(input[i], -threshold_, threshold_);
    }
    return absl::OkStatus();
  }

 private:
  float threshold_ = 0;
};

// The builtin operators and this one, for twite::Interpreter::Create.
inline std::shared_ptr<const twite::Registry> MakeRegistry() {
  auto registry = std::make_shared<twite::Registry>(*twite::BuiltinRegistry());
  registry->AddCustom<SoftShrink>("SoftShrink");
  return registry;
}

}  // namespace example

#endif  // TWITE_EXAMPLES_CUSTOM_OPERATOR_SOFT_SHRINK_H_
