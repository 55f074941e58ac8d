//===- Support.c - The allocator and the error handler of a host ----------===//

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "Support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

// A block starts with its size. Large ones are kept for reuse, since fresh
// pages can cost more than the kernel that fills them.
enum { HeaderBytes = 16, HugePage = 2 << 20, MostKept = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t *kept[MostKept];
static atomic_long numLive, untilFailure = -1;
static char error[512];

/// Puts `block` in the place of the first kept one of `bytes`, where an empty
/// place has 0, and returns that. With no such place, it returns `block`.
static size_t *exchangeKept(size_t bytes, size_t *block) {
#if !__has_feature(address_sanitizer)
  pthread_mutex_lock(&lock);
  for (int i = 0; i < MostKept; ++i) {
    size_t *found = kept[i];
    if ((found ? *found : 0) == bytes) {
      kept[i] = block;
      block = found;
      break;
    }
  }
  pthread_mutex_unlock(&lock);
#endif
  return block;
}

static void *allocate(size_t bytes) {
  size_t *block = bytes >= HugePage ? exchangeKept(bytes, NULL) : NULL;
  if (!block && posix_memalign((void **)&block,
                               bytes >= HugePage ? HugePage : HeaderBytes,
                               bytes + HeaderBytes) != 0)
    return NULL;
  if (bytes >= HugePage)
    madvise(block, bytes, MADV_HUGEPAGE);
  *block = bytes;
  ++numLive;
  return (char *)block + HeaderBytes;
}

void *hostAllocate(size_t bytes) {
  return untilFailure-- == 0 ? NULL : allocate(bytes);
}

void hostFree(void *memory) {
  if (!memory)
    return;
  size_t *block = (size_t *)((char *)memory - HeaderBytes);
  --numLive;
  free(*block >= HugePage ? exchangeKept(0, block) : block);
}

// These are what upstream's `use-generic-functions` calls.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
void *_mlir_memref_to_llvm_alloc(size_t bytes) { return allocate(bytes); }
void _mlir_memref_to_llvm_free(void *memory) { hostFree(memory); }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void hostFail(const char *where, const char *message) {
  snprintf(error, sizeof error, "%s: %s", where, message);
}

const char *hostGetError(void) { return error; }
long hostCountLiveBlocks(void) { return numLive; }
void hostFailAllocation(long number) { untilFailure = number; }
