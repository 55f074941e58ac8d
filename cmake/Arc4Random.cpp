//===- Arc4Random.cpp - A stand-in for a function of glibc 2.36 -----------===//
//
// The archives of LLVM and of the C++ library call `arc4random`. With a private
// copy, what is linked from them also loads under glibc 2.34.
//
//===----------------------------------------------------------------------===//

#include <chrono>
#include <cstdint>
#include <unistd.h>

extern "C" uint32_t arc4random() noexcept {
  uint32_t value;
  if (getentropy(&value, sizeof(value)) == 0)
    return value;
  // A sandbox may refuse the call. The clock will do for LLVM, which names
  // temporary files with this, and tries again if a name is taken.
  return std::chrono::steady_clock::now().time_since_epoch().count();
}
