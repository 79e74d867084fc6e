// Prints the best class for an image: classify MODEL.tflite IMAGE
// The model takes float32 [1, height, width, channels], from 0 to 1, and returns float32 scores.
#include <stb_image.h>
#include <stdio.h>
#include <tensorflow/lite/c/c_api.h>

static int Fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  return 1;
}

static int Classify(TfLiteInterpreter* interpreter, const char* path) {
  if (TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk) return 1;
  TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, 0);
  const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
  if (TfLiteTensorType(input) != kTfLiteFloat32 || TfLiteTensorNumDims(input) != 4 ||
      TfLiteTensorDim(input, 3) > 4 || TfLiteTensorType(output) != kTfLiteFloat32) {
    return Fail("the model is not a float32 image classifier");
  }
  const int height = TfLiteTensorDim(input, 1);
  const int width = TfLiteTensorDim(input, 2);
  const int channels = TfLiteTensorDim(input, 3);

  int rows = 0;
  int columns = 0;
  stbi_uc* image = stbi_load(path, &columns, &rows, NULL, channels);
  if (image == NULL) return Fail("cannot read the image");
  float* pixels = TfLiteTensorData(input);
  for (long y = 0; y < height; ++y) {
    for (long x = 0; x < width; ++x) {
      const stbi_uc* nearest =
          image + (y * rows / height * columns + x * columns / width) * channels;
      for (int c = 0; c < channels; ++c) *pixels++ = nearest[c] / 255.0F;
    }
  }
  stbi_image_free(image);

  if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk) return 1;
  const float* scores = TfLiteTensorData(output);
  size_t best = 0;
  for (size_t i = 1; i < TfLiteTensorByteSize(output) / sizeof(float); ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  printf("class %zu, score %.2f\n", best, scores[best]);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3) return Fail("usage: classify MODEL.tflite IMAGE");
  TfLiteModel* model = TfLiteModelCreateFromFile(argv[1]);
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, NULL);
  const int status = Classify(interpreter, argv[2]);
  TfLiteInterpreterDelete(interpreter);
  TfLiteModelDelete(model);
  return status;
}
