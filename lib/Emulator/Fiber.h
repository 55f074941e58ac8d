//===- Fiber.h - A stack that can be left and resumed -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_EMULATOR_FIBER_H
#define SEGOPS_LIB_EMULATOR_FIBER_H

#include <csetjmp>
#include <cstddef>
#include <memory>

namespace mlir::segops::emulator {

class Fiber {
public:
  /// The calling thread's own stack.
  Fiber() = default;
  /// A new stack, which enters `main` when first resumed. That must not return.
  explicit Fiber(void (*main)());

  /// Leaves this fiber, which must be running, until something resumes it.
  void switchTo(Fiber &other);
  /// Makes the next resumption enter `main` afresh. No destructor runs.
  void restart() { isStarted = false; }

private:
  void (*main)() = nullptr;
  std::unique_ptr<std::byte[]> stack;
  bool isStarted = true;
  std::jmp_buf state{};
};

} // namespace mlir::segops::emulator

#endif // SEGOPS_LIB_EMULATOR_FIBER_H
