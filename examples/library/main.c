// Calls a library that segops-compile has made, with good ids and with a bad
// one.

#include "pool.h"

#include <stdio.h>

static void pool(int32_t lastId) {
  float data[] = {1, 2, 3, 4, 5, 6};
  int32_t ids[] = {1, -1, lastId};
  int64_t sizes[] = {3, 2}, numSegments = 2;
  SegopsTensor result,
      arguments[] = {
          {.type = SegopsF32, .rank = 2, .sizes = sizes, .data = data},
          {.type = SegopsI32, .rank = 1, .sizes = sizes, .data = ids},
          {.type = SegopsIndex, .data = &numSegments}};

  SegopsError *error = pool_main(NULL, arguments, &result);
  if (error) {
    printf("error: %s\n", error->message);
    segopsReleaseError(error);
    return;
  }
  const float *pooled = result.data;
  printf("%g %g, %g %g\n", pooled[0], pooled[1], pooled[2], pooled[3]);
  segopsReleaseTensor(&result);
}

int main(void) {
  pool(7);
  pool(0);
  return 0;
}
