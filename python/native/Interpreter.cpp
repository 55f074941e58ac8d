//===- Interpreter.cpp - Leaving the interpreter, and coming back ---------===//

#include "Interpreter.h"

#include <atomic>
#include <chrono>
#include <thread>

#include <pthread.h>
#include <unistd.h>

using namespace segops::python;
using namespace std::chrono_literals;

/// A program may loop for ever, and the process must still end.
static constexpr auto kLongestWaitAtExit = 10s;

/// How many `WithoutGIL` are in scope: in all, and on this thread.
static std::atomic<int> numOutside = 0;
static thread_local int numOwnOutside = 0;

/// An exception of C++ counts as uncaught while it passes, but that unwinding
/// does not.
SleepIfEnded::~SleepIfEnded() {
  if (hasReturned || std::uncaught_exceptions() > numExceptions)
    return;
  numOutside -= numOwnOutside;
  while (true)
    pause();
}

WithoutGIL::WithoutGIL() {
  ++numOutside;
  ++numOwnOutside;
  state = PyEval_SaveThread();
}

/// The unwinding must meet the guard before it meets a destructor's `noexcept`.
[[gnu::noinline]] static void restore(PyThreadState *state) {
  intoPython([&] {
    PyEval_RestoreThread(state);
    return true;
  });
}

WithoutGIL::~WithoutGIL() {
  --numOutside;
  --numOwnOutside;
  restore(state);
}

WithGIL::WithGIL() : state(intoPython(PyGILState_Ensure)) {}

void segops::python::watchForExit() {
  pthread_atfork(nullptr, nullptr, [] { numOutside = numOwnOutside; });
  Py_AtExit([] {
    auto deadline = std::chrono::steady_clock::now() + kLongestWaitAtExit;
    while (numOutside > 0 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(1ms);
  });
}
