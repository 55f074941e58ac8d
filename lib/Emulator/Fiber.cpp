//===- Fiber.cpp - A stack that can be left and resumed -------------------===//

#include "Fiber.h"

#include <ucontext.h>

using namespace mlir::segops::emulator;

/// Kernels do not recurse; this is for libm and for formatting a message.
static constexpr size_t kStackBytes = 128 << 10;

Fiber::Fiber(void (*main)())
    : main(main), stack(new std::byte[kStackBytes]), isStarted(false) {}

/// `swapcontext` makes a system call, which would be most of the emulator's
/// time, so a context serves only to enter a stack.
void Fiber::switchTo(Fiber &other) {
  if (_setjmp(state))
    return;
  if (other.isStarted)
    _longjmp(other.state, 1);
  other.isStarted = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {other.stack.get(), 0, kStackBytes};
  context.uc_link = nullptr;
  makecontext(&context, other.main, 0);
  setcontext(&context);
}
