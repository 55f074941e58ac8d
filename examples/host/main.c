// Calls program.mlir with good data, and then with a customer who does not
// exist.

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A memref of rank 1, as upstream's C interface passes it.
typedef struct {
  void *allocated, *data;
  int64_t offset, size, stride;
} Vector;

static Vector view(void *data, int64_t size) {
  return (Vector){data, data, 0, size, 1};
}

void *allocateScratch(size_t bytes) { return malloc(bytes); }
void freeScratch(void *memory) { free(memory); }

void reportError(const char *where, const char *message) {
  const char *slash = strrchr(where, '/');
  printf("%s: %s\n", slash ? slash + 1 : where, message);
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
void _mlir_ciface_output_f32(Vector *numbers) {
  for (int64_t i = 0; i < numbers->size; ++i)
    printf("%g%s", ((float *)numbers->data)[i],
           i + 1 < numbers->size ? " " : "\n");
}

void _mlir_ciface_output_i8(Vector *text) {
  printf("%.*s\n", (int)text->size, (char *)text->data);
}

// The result is the one that the error handler's option has added.
bool _mlir_ciface_summarize(Vector *best, Vector *customers, Vector *prices,
                            Vector *offsets, Vector *bytes);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

int main(void) {
  float best[] = {9, 9}, prices[] = {4, 3, 7, 2, 5};
  int64_t customers[] = {0, 0, 1, 0, 0};
  int32_t offsets[] = {0, 3, 6, 10, 13, 16};
  char names[] = "teajamriceoilfig";
  Vector arguments[] = {view(best, 2), view(customers, 5), view(prices, 5),
                        view(offsets, 6), view(names, 16)};
  for (int turn = 0; turn < 2; ++turn) {
    bool succeeded =
        _mlir_ciface_summarize(&arguments[0], &arguments[1], &arguments[2],
                               &arguments[3], &arguments[4]);
    printf("%s; the best prices are %g and %g\n",
           succeeded ? "succeeded" : "failed", best[0], best[1]);
    prices[0] = 1;
    customers[4] = 8;
  }
  return 0;
}
