//===- BadData.c - Errors in a host's program, for sanitizers -------------===//
//
// Calls each function of bad-data.mlir with good ids, with two bad ones, and
// with each allocation of scratch memory failing in turn. It prints every
// error.
//
//===----------------------------------------------------------------------===//

#include "Support.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NumItems = 200000, NumKeys = 50000, Width = 16 };

typedef struct {
  void *allocated, *aligned;
  int64_t offset, sizesAndStrides[4];
} MemRef;

typedef bool Function(MemRef *ref, MemRef *ids, MemRef *rows);
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
Function _mlir_ciface_sqrt_n, _mlir_ciface_scatter_min, _mlir_ciface_bincount,
    _mlir_ciface_split, _mlir_ciface_join, _mlir_ciface_loop;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

static int32_t ref[NumKeys * Width], before[NumKeys * Width], ids[NumItems];
static float rows[NumItems * Width];

static bool call(const char *name, Function *function) {
  memset(ref, 1, sizeof ref);
  memcpy(before, ref, sizeof ref);
  MemRef views[] = {{ref, ref, 0, {NumKeys, Width, Width, 1}},
                    {ids, ids, 0, {NumItems, 1}},
                    {rows, rows, 0, {NumItems, Width, Width, 1}}};
  bool succeeded = function(&views[0], &views[1], &views[2]);
  printf("%s: %s\n", name, succeeded ? "succeeded" : hostGetError());
  if (succeeded == (memcmp(before, ref, sizeof ref) == 0) ||
      hostCountLiveBlocks() != 0) {
    printf("ref is wrong, or %ld blocks are left\n", hostCountLiveBlocks());
    exit(1);
  }
  return succeeded;
}

static void check(const char *name, Function *function) {
  for (int64_t i = 0; i < NumItems; ++i)
    ids[i] = (int32_t)(i * 7919 % NumKeys);
  long number = 0;
  do
    hostFailAllocation(number++);
  while (!call(name, function));
  hostFailAllocation(-1);
  ids[NumItems / 3] = NumKeys + 1;
  ids[NumItems - 1] = NumKeys + 2;
  call(name, function);
}

int main(void) {
  check("sqrt_n", _mlir_ciface_sqrt_n);
  check("scatter_min", _mlir_ciface_scatter_min);
  check("bincount", _mlir_ciface_bincount);
  check("split", _mlir_ciface_split);
  check("join", _mlir_ciface_join);
  check("loop", _mlir_ciface_loop);
  return 0;
}
