#ifndef TWITE_KERNEL_COMPARISON_H_
#define TWITE_KERNEL_COMPARISON_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "twite/twite.h"

namespace twite::test {

struct ComparisonOptions {
  // The operators, kernels and passes under test. Null selects BuiltinRegistry().
  std::shared_ptr<const Registry> registry;
  // Scales the tolerance between a kernel and the reference, as a deep graph may require. With 0
  // the values must be equal, and with infinity only the shapes are compared.
  double slack = 1;
  // The thread count of every interpreter except the reference.
  int num_threads = 1;
};

// Runs one model on the reference kernels, on each optimized kernel alone, and on the full registry
// with its passes, and compares the results.
class KernelComparison {
 public:
  struct Candidate {
    std::string name;  // The kernel's name, or "all" for the full registry.
    Interpreter interpreter;
  };

  struct Outcome {
    // The status of the reference run. If every interpreter fails, they count as agreeing.
    absl::Status run;
    // An error that describes the first difference between a candidate and the reference, or OK.
    absl::Status agreement;
  };

  static absl::StatusOr<KernelComparison> Create(const std::shared_ptr<const Model>& model,
                                                 const ComparisonOptions& options = {});

  // Callers write inputs and variables to this interpreter, and read outputs from it.
  Interpreter& reference() { return reference_; }
  // The last candidate has the full registry. Runner::Plan() reports each node's kernel.
  absl::Span<Candidate> candidates() { return absl::MakeSpan(candidates_); }

  // Allocates every interpreter for the reference's input shapes, and returns the first error.
  absl::Status AllocateTensors();

  // Copies the reference's inputs and variables to the candidates, and runs every interpreter.
  Outcome Invoke();

 private:
  KernelComparison(Interpreter reference, double tolerance_scale);

  absl::Status AllocateCandidate(Interpreter& candidate);
  absl::Status RunCandidate(Interpreter& candidate);
  absl::Status CompareCandidate(Interpreter& candidate);

  Interpreter reference_;
  std::vector<Candidate> candidates_;
  double tolerance_scale_;
};

}  // namespace twite::test

#endif  // TWITE_KERNEL_COMPARISON_H_
