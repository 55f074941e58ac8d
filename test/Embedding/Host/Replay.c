// Calls the first function of a library on the tensors that standard input has,
// on three threads, and writes the bytes of its results or its error. A tensor
// is its type, rank, sizes and bytes, any offsets of strings, and its data.

#include "segops-c/Runtime.h"

#include <stdio.h>
#include <stdlib.h>

// NOLINTNEXTLINE(readability-identifier-naming): segops-compile names it.
SegopsError *call_getModule(const SegopsModule **module);

enum { kMostTensors = 32 };
static const int64_t kSizes[] = {1, 1, 2, 4, 8, 8, 1, 2,
                                 4, 8, 2, 2, 4, 8, 8, 16};

static void *take(int64_t bytes) {
  static _Alignas(64) char memory[1 << 27];
  static int64_t used;
  char *data = memory + used;
  used += (bytes + 63) / 64 * 64;
  if (used > (int64_t)sizeof memory ||
      fread(data, 1, bytes, stdin) != (size_t)bytes)
    abort();
  return data;
}

static int64_t takeNumber(void) { return *(int64_t *)take(8); }

static int64_t countElements(const SegopsTensor *tensor) {
  int64_t count = 1;
  for (int64_t dim = 0; dim < tensor->rank; ++dim)
    count *= tensor->sizes[dim];
  return count;
}

static SegopsTensor takeTensor(void) {
  SegopsTensor tensor = {.type = (int32_t)takeNumber()};
  tensor.rank = takeNumber();
  tensor.sizes = take(8 * tensor.rank);
  tensor.numBytes = takeNumber();
  if (tensor.type == SegopsString)
    tensor.offsets = take(8 * (countElements(&tensor) + 1));
  tensor.data = take(tensor.numBytes);
  return tensor;
}

static void writeTensor(const SegopsTensor *tensor) {
  int64_t count = countElements(tensor);
  fwrite(tensor->sizes, 8, tensor->rank, stdout);
  if (tensor->type != SegopsString) {
    fwrite(tensor->data, kSizes[tensor->type], count, stdout);
    return;
  }
  fwrite(tensor->offsets, 8, count + 1, stdout);
  fwrite(tensor->data, 1, tensor->offsets[count], stdout);
}

int main(void) {
  const SegopsModule *module;
  SegopsError *error = call_getModule(&module);
  if (!error) {
    const SegopsFunction *function = module->functions[0];
    SegopsTensor arguments[kMostTensors], results[kMostTensors];
    for (int64_t i = 0; i < function->numArguments; ++i)
      arguments[i] = takeTensor();
    SegopsEnvironment environment = {.structSize = sizeof environment,
                                     .numThreads = 3};
    error = segopsInvoke(function, &environment, arguments,
                         function->numArguments, results, function->numResults);
    for (int64_t i = 0; !error && i < function->numResults; ++i)
      writeTensor(&results[i]);
  }
  if (error)
    printf("error: %s", error->message);
  return 0;
}
