//===- ForkGuard.cpp - No fork in the middle of a compilation -------------===//

#include "ForkGuard.h"

#include <pthread.h>

using namespace mlir::segops;

/// Compilations read, and a fork writes. It goes first, or else threads that
/// keep compiling could starve it.
static pthread_rwlock_t lock =
    PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

/// This runs on loading: a lazy registration could itself be cut by a fork.
[[gnu::constructor]] static void watchForForks() {
  pthread_atfork(
      [] { pthread_rwlock_wrlock(&lock); },
      [] { pthread_rwlock_unlock(&lock); },
      [] { lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; });
}

ForkGuard::ForkGuard() { pthread_rwlock_rdlock(&lock); }

ForkGuard::~ForkGuard() { pthread_rwlock_unlock(&lock); }
