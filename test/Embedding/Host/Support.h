//===- Support.h - What Support.c offers --------------------------*- C -*-===//

#ifndef SEGOPS_TEST_HOST_SUPPORT_H
#define SEGOPS_TEST_HOST_SUPPORT_H

#include <stddef.h>

void *hostAllocate(size_t bytes);
void hostFree(void *memory);
void hostFail(const char *where, const char *message);

/// The last that `hostFail` has heard.
const char *hostGetError(void);
long hostCountLiveBlocks(void);
/// Makes one later call of `hostAllocate` fail: 0 is the next, and -1 none.
void hostFailAllocation(long number);

#endif // SEGOPS_TEST_HOST_SUPPORT_H
