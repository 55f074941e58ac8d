//===- Benchmark.cpp - Timing a function ----------------------------------===//

#include "Benchmark.h"

#include "Runtime/CUDA/DeviceProgram.h"

#include <ctime>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;
using Clock = std::chrono::steady_clock;

static constexpr size_t kLeastRuns = 5;
static constexpr Milliseconds kLeastTime{500};

/// Moves `arguments` to where the entry point wants them.
static Error place(runtime::Stream &stream, const runtime::Signature &signature,
                   MutableArrayRef<Tensor> arguments) {
  int64_t number = 0;
  for (Tensor &tensor : arguments) {
    SmallVector<runtime::Buffer *> buffers = {&tensor.data};
    if (tensor.element.kind == Kind::String)
      buffers = {nullptr, &tensor.offsets, &tensor.data};
    for (runtime::Buffer *buffer : buffers)
      if (signature.wantsOnDevice(number++) && buffer)
        if (Error error = transfer(stream, *buffer, /*toDevice=*/true))
          return error;
  }
  return Error::success();
}

Expected<Timing> runner::measure(const runtime::Function &function,
                                 runtime::ThreadPool &pool,
                                 ArrayRef<Tensor> arguments) {
  runtime::Environment environment{pool};
  std::optional<runtime::Stream> stream;
  std::vector<Tensor> copies = arguments;
  if (function.program) {
    environment.stream = &stream.emplace(*function.program->device);
    if (Error error = place(*stream, function.signature, copies))
      return error;
  }
  SmallVector<std::pair<runtime::Buffer, runtime::Buffer>> toRestore;
  for (auto [copy, parameter] :
       llvm::zip_equal(copies, function.signature.arguments)) {
    if (!parameter.isTied())
      continue;
    runtime::Buffer fresh = stream ? stream->allocate(copy.data.size)
                                   : runtime::allocate(copy.data.size);
    if (!fresh)
      return makeError("not enough memory for a copy of an updated argument");
    toRestore.emplace_back(std::exchange(copy.data, fresh), fresh);
  }

  std::vector<Milliseconds> times;
  Milliseconds firstTime{0}, elapsed{0}, cpuTime{0};
  Clock::time_point first = Clock::now();
  // The first run, which compiles kernels, starts threads and faults in pages,
  // is timed apart.
  for (bool warm = false;
       times.size() < kLeastRuns || Clock::now() - first < kLeastTime;
       warm = true) {
    for (auto &[original, copy] : toRestore) {
      if (stream)
        stream->copy(copy, original);
      else
        std::copy_n(original.data(), original.size, copy.data());
    }
    std::vector<Tensor> results;
    // Reading the CPU clock is slow, so it is outside the time of the call.
    Clock::time_point outerStart = Clock::now();
    std::clock_t cpuStart = std::clock();
    if (stream) {
      // Or else the restoring would hide the time that launching takes.
      stream->wait();
      stream->startTimer();
    }
    Clock::time_point start = Clock::now();
    if (auto error = function.call(environment, copies, results))
      return makeError("{0}", error->text);
    Milliseconds time = stream ? Milliseconds(stream->stopTimer())
                               : Milliseconds(Clock::now() - start);
    if (stream && stream->getFault())
      return makeError("{0}", stream->getFault().text);
    if (!warm) {
      firstTime = time;
      first = Clock::now();
      continue;
    }
    times.push_back(time);
    cpuTime += std::chrono::duration<double, std::ratio<1, CLOCKS_PER_SEC>>(
        std::clock() - cpuStart);
    elapsed += Clock::now() - outerStart;
  }
  llvm::sort(times);
  return Timing{times[times.size() / 2], times.front(), firstTime, times.size(),
                cpuTime / elapsed};
}
