//===- Benchmark.cpp - Timing a function ----------------------------------===//

#include "Benchmark.h"

#include <ctime>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;
using Clock = std::chrono::steady_clock;

static constexpr size_t kLeastRuns = 5;
static constexpr Milliseconds kLeastTime{500};

Expected<Timing> runner::measure(const runtime::Function &function,
                                 runtime::ThreadPool &pool,
                                 ArrayRef<Tensor> arguments) {
  std::vector<Tensor> copies = arguments;
  SmallVector<std::pair<runtime::Buffer, runtime::Buffer>> toRestore;
  for (auto [copy, parameter] :
       llvm::zip_equal(copies, function.signature.arguments)) {
    if (!parameter.isTied())
      continue;
    Expected<Tensor> fresh = makeTensor(copy.element, copy.sizes);
    if (!fresh)
      return fresh.takeError();
    toRestore.emplace_back(copy.data, fresh->data);
    copy = *fresh;
  }

  runtime::Environment environment{pool};
  std::vector<Milliseconds> times;
  Milliseconds elapsed{0}, cpuTime{0};
  Clock::time_point first = Clock::now();
  // The first run, which starts threads and faults in pages, is dropped.
  for (bool warm = false;
       times.size() < kLeastRuns || Clock::now() - first < kLeastTime;
       warm = true) {
    for (auto &[original, copy] : toRestore)
      std::copy_n(original.data(), original.size, copy.data());
    std::vector<Tensor> results;
    // Reading the CPU clock is slow, so it is outside the time of the call.
    Clock::time_point outerStart = Clock::now();
    std::clock_t cpuStart = std::clock();
    Clock::time_point start = Clock::now();
    if (auto error = function.call(environment, copies, results))
      return makeError("{0}", error->text);
    if (!warm)
      continue;
    times.emplace_back(Clock::now() - start);
    cpuTime += std::chrono::duration<double, std::ratio<1, CLOCKS_PER_SEC>>(
        std::clock() - cpuStart);
    elapsed += Clock::now() - outerStart;
  }
  llvm::sort(times);
  return Timing{times[times.size() / 2], times.front(), times.size(),
                cpuTime / elapsed};
}
