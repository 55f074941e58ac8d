//===- Interpreter.h - Leaving the interpreter, and coming back -*- C++ -*-===//
//
// Once Python has begun to exit, it ends any daemon thread that wants its lock,
// by unwinding the thread's stack. That would abort the process in a frame of
// ours, so such a thread sleeps instead.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_PYTHON_NATIVE_INTERPRETER_H
#define SEGOPS_PYTHON_NATIVE_INTERPRETER_H

#include <Python.h>

#include <exception>

namespace segops::python {

/// Sleeps for good if the interpreter ends the thread while this is in scope.
class SleepIfEnded {
public:
  SleepIfEnded() = default;
  SleepIfEnded(const SleepIfEnded &) = delete;
  SleepIfEnded &operator=(const SleepIfEnded &) = delete;
  ~SleepIfEnded();

  bool hasReturned = false;

private:
  int numExceptions = std::uncaught_exceptions();
};

/// For a `body` that runs Python's code, or takes its lock.
template <typename Body>
auto intoPython(Body body) {
  SleepIfEnded guard;
  auto result = body();
  guard.hasReturned = true;
  return result;
}

/// Lets other threads run while it is in scope. The process waits a while for
/// it before it exits, since the compiler needs its static objects.
class WithoutGIL {
public:
  WithoutGIL();
  WithoutGIL(const WithoutGIL &) = delete;
  WithoutGIL &operator=(const WithoutGIL &) = delete;
  ~WithoutGIL();

private:
  PyThreadState *state;
};

/// Takes the lock, whether or not this thread has it, while it is in scope.
class WithGIL {
public:
  WithGIL();
  WithGIL(const WithGIL &) = delete;
  WithGIL &operator=(const WithGIL &) = delete;
  ~WithGIL() { PyGILState_Release(state); }

private:
  PyGILState_STATE state;
};

/// Call this once.
void watchForExit();

} // namespace segops::python

#endif // SEGOPS_PYTHON_NATIVE_INTERPRETER_H
