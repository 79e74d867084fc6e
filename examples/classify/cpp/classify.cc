// Prints the best class for an image: classify MODEL.tflite IMAGE
// The model takes float32 [1, height, width, channels], from 0 to 1, and returns float32 scores.
#include <stb_image.h>
#include <twite/twite.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <vector>

namespace {

absl::StatusOr<std::vector<float>> ReadPixels(const char* path, const twite::Shape& shape) {
  TWITE_REQUIRE(shape.rank() == 4 && shape[3] <= 4, "the model takes ", shape, ", not an image");
  const int channels = static_cast<int>(shape[3]);
  int rows = 0;
  int columns = 0;
  stbi_uc* image = stbi_load(path, &columns, &rows, nullptr, channels);
  TWITE_REQUIRE(image != nullptr, "cannot read the image");
  std::vector<float> pixels;
  for (int64_t y = 0; y < shape[1]; ++y) {
    for (int64_t x = 0; x < shape[2]; ++x) {
      const int64_t nearest = (y * rows / shape[1] * columns) + (x * columns / shape[2]);
      for (int c = 0; c < channels; ++c) pixels.push_back(image[nearest * channels + c] / 255.0F);
    }
  }
  stbi_image_free(image);
  return pixels;
}

absl::Status Classify(const char* model, const char* image) {
  TWITE_ASSIGN(twite::Interpreter interpreter, twite::Load(model));
  TWITE_REQUIRE(interpreter.inputs().size() == 1, "the model should have one input");
  TWITE_ASSIGN(const auto pixels, ReadPixels(image, interpreter.inputs()[0]->shape()));
  TWITE_TRY(interpreter.SetInput(0, pixels));
  TWITE_TRY(interpreter.Invoke());
  TWITE_ASSIGN(const auto scores, interpreter.GetOutput<float>(0));
  const float* best = std::max_element(scores.begin(), scores.end());
  std::printf("class %td, score %.2f\n", best - scores.begin(), *best);
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 3 ? Classify(argv[1], argv[2]) : twite::Invalid("usage: classify MODEL.tflite IMAGE");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
