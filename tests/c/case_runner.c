// Runs models through the C API for run_cases.py, which may be on another architecture.
//
// All data on stdin and stdout is in blocks: a 64-bit size, and that many bytes. A request has the
// model, the run count, the input count, and each input's dimensions and bytes. A response has the
// error message, the output count, and each output's type name, dimensions and bytes.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/lite/c/c_api.h>

enum { kMaxInputs = 256, kMaxMessage = 1024 };

typedef struct {
  void* data;
  uint64_t size;
} Block;

static Block ReceiveBlock(void) {
  Block block = {NULL, 0};
  if (fread(&block.size, sizeof block.size, 1, stdin) != 1) exit(EXIT_SUCCESS);
  block.data = malloc(block.size + 1);
  if (fread(block.data, 1, block.size, stdin) != block.size) exit(EXIT_FAILURE);
  return block;
}

static int32_t ReceiveCount(void) {
  const Block block = ReceiveBlock();
  const int32_t count = *(const int32_t*)block.data;
  free(block.data);
  return count;
}

static void SendBlock(const void* data, uint64_t size) {
  fwrite(&size, sizeof size, 1, stdout);
  if (size > 0) fwrite(data, 1, size, stdout);
}

static void StoreMessage(void* message, const char* format, va_list arguments) {
  vsnprintf(message, kMaxMessage, format, arguments);
}

static bool Run(TfLiteInterpreter* interpreter, int run_count, int count, const Block* shapes,
                const Block* values) {
  for (int i = 0; i < count; ++i) {
    const int32_t rank = (int32_t)(shapes[i].size / sizeof(int));
    if (TfLiteInterpreterResizeInputTensor(interpreter, i, shapes[i].data, rank)) return false;
  }
  if (TfLiteInterpreterAllocateTensors(interpreter)) return false;
  for (int run = 0; run < run_count; ++run) {
    for (int i = 0; i < count; ++i) {
      TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, i);
      if (TfLiteTensorCopyFromBuffer(input, values[i].data, values[i].size)) return false;
    }
    if (TfLiteInterpreterInvoke(interpreter)) return false;
  }
  return true;
}

static void SendResponse(const char* message, const TfLiteInterpreter* finished) {
  const int32_t count = TfLiteInterpreterGetOutputTensorCount(finished);
  SendBlock(message, strlen(message));
  SendBlock(&count, sizeof count);
  for (int i = 0; i < count; ++i) {
    const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(finished, i);
    const char* type = TfLiteTypeGetName(output->type);
    SendBlock(type, strlen(type));
    SendBlock(output->dims->data, output->dims->size * sizeof(int));
    SendBlock(output->data.raw, output->bytes);
  }
  fflush(stdout);
}

int main(int argc, char** argv) {
  char message[kMaxMessage];
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreterOptionsSetErrorReporter(options, StoreMessage, message);
  TfLiteInterpreterOptionsSetNumThreads(options, argc > 1 ? atoi(argv[1]) : 1);
  for (;;) {
    Block shapes[kMaxInputs];
    Block values[kMaxInputs];
    const Block file = ReceiveBlock();
    const int run_count = ReceiveCount();
    const int count = ReceiveCount();
    if (count > kMaxInputs) return EXIT_FAILURE;
    for (int i = 0; i < count; ++i) {
      shapes[i] = ReceiveBlock();
      values[i] = ReceiveBlock();
    }

    message[0] = '\0';
    TfLiteModel* model =
        TfLiteModelCreateWithErrorReporter(file.data, file.size, StoreMessage, message);
    TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, options);
    TfLiteModelDelete(model);
    const bool finished = Run(interpreter, run_count, count, shapes, values);
    SendResponse(message, finished ? interpreter : NULL);

    TfLiteInterpreterDelete(interpreter);
    free(file.data);
    for (int i = 0; i < count; ++i) {
      free(shapes[i].data);
      free(values[i].data);
    }
  }
}
