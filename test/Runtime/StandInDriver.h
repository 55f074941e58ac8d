//===- StandInDriver.h - A driver library that can fail ---------*- C++ -*-===//
//
// Built as libcuda.so.1. It passes each call on to the emulator. It also
// obeys SEGOPS_STAND_IN, a list such as `chip=75,cuInit=100`:
// the chip, the driver's `version`, or the result of every call to a function.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_TEST_RUNTIME_STANDINDRIVER_H
#define SEGOPS_TEST_RUNTIME_STANDINDRIVER_H

#include <cstdint>

extern "C" {
/// Fails the call after `count` more with `result`; a negative count, none.
void standInFailAfter(int64_t count, int result);
/// The function that has failed since then, or null.
const char *standInGetFailed();
int64_t standInCountLiveObjects();
}

#endif // SEGOPS_TEST_RUNTIME_STANDINDRIVER_H
