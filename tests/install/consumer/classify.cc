// Prints the digit that a classifier predicts for a vertical stroke, or the error.
#include <twite/twite.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

std::string CallOwnLibraries();

namespace {

absl::Status Classify(const char* path) {
  std::vector<float> pixels(64, 1.0F);
  for (size_t i = 3; i < pixels.size(); i += 8) pixels[i] = pixels[i + 1] = 0.0F;

  TWITE_ASSIGN(twite::Interpreter interpreter, twite::Load(path, {.num_threads = 2}));
  TWITE_TRY(interpreter.SetInput(0, pixels));
  TWITE_TRY(interpreter.Invoke());
  TWITE_ASSIGN(const auto scores, interpreter.GetOutput<float>(0));
  const auto digit = std::max_element(scores.begin(), scores.end()) - scores.begin();
  std::cout << absl::StrCat(*interpreter.outputs()[0], " says ", digit)
            << ", and the app's libraries say " << CallOwnLibraries() << '\n';
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? Classify(argv[1]) : absl::InvalidArgumentError("give a model");
  if (!status.ok()) std::cout << status << '\n';
  return status.ok() ? 0 : 1;
}
