//===- Ops.cpp - The ops of an exported program, without Python -----------===//
//
// These are `segops::call` and `segops::update` for the CPU. ops.py in the
// package describes them, and has them too; whichever comes first defines them.
//
//===----------------------------------------------------------------------===//

#include "Values.h"

#include "../common/Compile.h"
#include "../common/TorchThreads.h"

#include <algorithm>
#include <cstdio>
#include <list>
#include <mutex>
#include <stdexcept>
#include <unordered_map>

using namespace segops;
using namespace segops::pytorch;

/// A server may load model after model, so only so many functions are kept.
static constexpr size_t kMostModules = 1024;

static TorchThreads threads;

static void require(bool condition, const char *message) {
  if (!condition)
    throw std::runtime_error(message);
}

static void require(SegopsError *error) {
  std::unique_ptr<SegopsError, void (*)(SegopsError *)> owned(
      error, segopsReleaseError);
  require(!error, error ? error->message : "");
}

static Module compile(const std::string &source) {
  struct Known {
    std::mutex mutex;
    /// The one that was used last comes first.
    std::list<std::pair<std::string, Module>> recent;
    std::unordered_map<std::string_view, decltype(recent)::iterator> places;
  };
  // It is never destroyed, since a server's threads may outlive `main`.
  static auto &[mutex, recent, places] = *new Known();
  std::unique_lock lock(mutex);
  if (auto found = places.find(source); found != places.end()) {
    recent.splice(recent.begin(), recent, found->second);
    return recent.front().second;
  }
  lock.unlock();
  Module module;
  require(compileOp(source, module));
  lock.lock();
  if (!places.contains(source)) {
    recent.emplace_front(source, module);
    places[recent.front().first] = recent.begin();
  }
  if (recent.size() > kMostModules) {
    places.erase(recent.back().first);
    recent.pop_back();
  }
  return module;
}

namespace {
/// One call of the function `main` of some source.
class Call {
public:
  /// `numbers` stand in turn for the tensors that are null.
  Call(const std::string &source, const std::vector<Tensor> &tensors,
       std::vector<int64_t> &numbers);

  void run(const SegopsTensor *destinations);

  std::vector<SegopsTensor> arguments;
  Results results;

private:
  Module module;
  const SegopsFunction *function;
  std::vector<const int64_t *> strides;
};
} // namespace

Call::Call(const std::string &source, const std::vector<Tensor> &tensors,
           std::vector<int64_t> &numbers)
    : module(compile(source)),
      function(segopsFindFunction(module.get(), "main")) {
  require(function, "the source has no public function @main");
  require(std::ranges::count(tensors, Tensor()) == std::ssize(numbers),
          "there must be one number for each argument that is None");
  int64_t *number = numbers.data();
  for (const Tensor &tensor : tensors) {
    SegopsTensor &view = arguments.emplace_back();
    if (tensor) {
      view = getView(tensor);
    } else {
      view.type = SegopsIndex;
      view.data = number++;
    }
    view.flags = SegopsReadOnly;
    strides.push_back(tensor ? getStrides(tensor) : nullptr);
  }
  results.resize(function->numResults);
}

void Call::run(const SegopsTensor *destinations) {
  SegopsEnvironment environment{};
  environment.structSize = sizeof environment;
  environment.numThreads = segopsGetChosenThreads();
  threads.lendTo(environment);
  require(segopsInvokeInto(module.get(), function, &environment,
                           arguments.data(), strides.data(),
                           std::ssize(arguments), destinations, results.data(),
                           std::ssize(results)));
}

/// A result is computed in PyTorch's memory, unless its size depends on data.
static void call(uint64_t *stack) {
  std::string source = takeString(stack[0]);
  std::vector<Tensor> tensors = takeOptionalTensors(stack[1]);
  std::vector<int64_t> numbers = takeIntegers(stack[2]),
                       types = takeIntegers(stack[3]),
                       ranks = takeIntegers(stack[4]),
                       allSizes = takeIntegers(stack[5]);
  Call call(source, tensors, numbers);
  size_t count = call.results.size();
  require(types.size() == count && ranks.size() == count,
          "there must be a type and a rank for each result");
  std::vector<Tensor> results(count);
  std::vector<SegopsTensor> destinations(count);
  std::span<const int64_t> remaining = allSizes;
  for (size_t number = 0; number < count; ++number) {
    require(ranks[number] >= 0 && ranks[number] <= std::ssize(remaining),
            "there must be a size for each dimension of each result");
    std::span sizes = remaining.first(ranks[number]);
    remaining = remaining.subspan(sizes.size());
    if (std::ranges::all_of(sizes, [](int64_t size) { return size > 0; })) {
      results[number] = makeTensor(types[number], sizes);
      destinations[number] = getView(results[number]);
    }
  }
  call.run(destinations.data());
  for (size_t number = 0; number < count; ++number)
    if (!results[number])
      results[number] = makeCopy(call.results[number]);
  stack[0] = giveTensors(std::move(results));
}

static void update(uint64_t *stack) {
  std::string source = takeString(stack[0]);
  std::vector<Tensor> refs = takeTensors(stack[1]);
  std::vector<int64_t> positions = takeIntegers(stack[2]);
  std::vector<Tensor> tensors = takeOptionalTensors(stack[3]);
  std::vector<int64_t> numbers = takeIntegers(stack[4]);
  auto isPlace = [&](int64_t at) {
    return at >= 0 && at < std::ssize(tensors);
  };
  require(positions.size() == refs.size() &&
              std::ranges::all_of(positions, isPlace),
          "there must be a position among the arguments for each ref");
  for (size_t number = 0; number < refs.size(); ++number)
    tensors[positions[number]] = std::move(refs[number]);
  Call call(source, tensors, numbers);
  for (int64_t at : positions)
    call.arguments[at].flags = 0;
  call.run(nullptr);
}

/// PyTorch throws the error, since this library has a C++ runtime of its own.
template <void (*Op)(uint64_t *)>
static void runOp(uint64_t *stack, uint64_t, uint64_t) {
  thread_local std::string message;
  try {
    return Op(stack);
  } catch (const std::exception &error) {
    message = std::string("segops: ") + error.what();
  }
  aoti_torch_check(false, __func__, "segops", 0, message.c_str());
}

[[gnu::constructor]] static void registerOps() {
  if (const char *missing = loadFunctions()) {
    std::fprintf(stderr,
                 "segops: no op is registered, since this process has no "
                 "PyTorch 2.10 or later, with %s\n",
                 missing);
    return;
  }
  if (!segopsClaimTorchOps())
    return;
  threads = {torch_parallel_for, torch_get_num_threads};
  TorchLibraryOpaque *schemas = nullptr, *kernels = nullptr;
  if (aoti_torch_library_init_fragment("segops", "segops", 0, &schemas) != 0 ||
      aoti_torch_library_init_impl("segops", "CPU", "segops", 0, &kernels) != 0)
    return;
  aoti_torch_library_def(
      schemas, "call(str source, Tensor?[] arguments, SymInt[] numbers, int[] "
               "types, int[] ranks, SymInt[] sizes) -> Tensor[]");
  aoti_torch_library_def(
      schemas, "update(str source, Tensor(a!)[] refs, int[] positions, "
               "Tensor?[] arguments, SymInt[] numbers) -> ()");
  torch_library_impl(kernels, "call", runOp<call>, kABIVersion);
  torch_library_impl(kernels, "update", runOp<update>, kABIVersion);
}
