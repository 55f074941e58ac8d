//===- PropertyTest.cpp - Every op, on good and hostile data --------------===//
//
// The tuned lowering, the portable one and the emulated GPU must agree on each
// result and each error, and touch nothing outside their buffers.
//
//===----------------------------------------------------------------------===//

#include "Inputs.h"

#include "../../tools/segops-run/Elements.h"
#include "Compiler/Jit.h"
#include "Compiler/Parse.h"
#include "Compiler/Source.h"
#include "segops/Pipelines/Pipelines.h"

#include "mlir/Pass/PassManager.h"

#include <gtest/gtest.h>

#include <thread>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::test;

namespace {
struct Program {
  const char *name;
  Family family;
  const char *file = "programs.mlir";
  /// Whether to try it with kernels that are compiled as they are reached, too.
  bool isDeferred = false;
};

struct Outcome {
  std::string error;
  Arguments results;
};

class Properties : public testing::TestWithParam<Program> {
protected:
  JitFunction compile(const CodeOptions &options) {
    DialectRegistry registry;
    registerReadableDialects(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    llvm::SourceMgr sources;
    std::string path;
    sources.AddIncludeFile(SEGOPS_PROGRAMS + std::string(GetParam().file), {},
                           path);
    OwningOpRef<ModuleOp> module = parseProgram(sources, context);
    PassManager gradients(&context);
    if (module && module->lookupSymbol("pool_backward"))
      buildDifferentiatePipeline(gradients, "pool", {0});
    FailureOr<JitFunction> compiled;
    if (module && succeeded(gradients.run(*module)))
      compiled = compileFunction(*module, GetParam().name, options);
    if (failed(compiled))
      llvm::reportFatalUsageError("a program of the tests does not compile");
    return *compiled;
  }

  /// On a copy of `arguments`, which a failure must leave as they were.
  Outcome call(const JitFunction &function, const Arguments &arguments);

  void compareBackEnds(const JitFunction &tuned);
  void failEachAllocation(const JitFunction &tuned, int64_t numItems);
  void callFromManyThreads(const JitFunction &function,
                           const JitFunction &tuned, int64_t numItems);

  static uint64_t getSeed() {
    const char *seed = std::getenv("SEGOPS_SEED");
    return seed ? std::strtoull(seed, nullptr, 10) : 0;
  }

  GuardedMemory memory;
  Inputs inputs{memory, getSeed()};
  runtime::ThreadPool pool{3};
  runtime::Environment environment{
      .pool = pool,
      .allocate = [this](int64_t size) { return memory.allocate(size); },
      .resultPlace = runtime::Place::Host};
};
} // namespace

static bool haveSameBytes(const Tensor &lhs, const Tensor &rhs) {
  return lhs.data.size == rhs.data.size &&
         std::equal(lhs.data.data(), lhs.data.data() + lhs.data.size,
                    rhs.data.data());
}

/// Numbers are compared as they print, so that all NaNs are one.
static testing::AssertionResult agree(const Outcome &found,
                                      const Outcome &expected) {
  // Back ends allocate at different points, so any fault may come first.
  auto isOfMemory = [](StringRef error) {
    return error.contains("cannot allocate");
  };
  if (found.error != expected.error &&
      (found.error.empty() || expected.error.empty() ||
       !(isOfMemory(found.error) || isOfMemory(expected.error))))
    return testing::AssertionFailure()
           << '"' << found.error << "\", not \"" << expected.error << '"';
  for (auto [lhs, rhs] : llvm::zip_equal(found.results, expected.results)) {
    if (lhs.sizes != rhs.sizes)
      return testing::AssertionFailure() << "the shapes differ";
    bool isText = lhs.element.kind == runtime::Kind::String;
    if (!isText && haveSameBytes(lhs, rhs))
      continue;
    auto print = [&](const Tensor &tensor, int64_t i) {
      std::string text =
          isText ? std::string(tensor.getString(i))
                 : runner::formatNumber(runner::loadElement(tensor, i),
                                        tensor.element);
      return !isText && text == "-0.0" ? "0.0" : text;
    };
    for (int64_t i : llvm::seq(lhs.getNumElements()))
      if (print(lhs, i) != print(rhs, i))
        return testing::AssertionFailure()
               << "element " << i << " is " << print(lhs, i) << ", not "
               << print(rhs, i);
  }
  return testing::AssertionSuccess();
}

Outcome Properties::call(const JitFunction &function,
                         const Arguments &arguments) {
  Arguments own = inputs.copy(arguments);
  Outcome outcome;
  if (auto error = function.call(environment, own, outcome.results))
    outcome.error = error->text;
  for (auto [now, before, parameter] :
       llvm::zip_equal(own, arguments, function.signature.arguments))
    if (!parameter.isTied() || !outcome.error.empty())
      EXPECT_TRUE(haveSameBytes(now, before)) << outcome.error;
  return outcome;
}

void Properties::compareBackEnds(const JitFunction &tuned) {
  constexpr int kCases = 150, kMostEmulatedItems = 300;
  JitFunction portable = compile({.portable = true});
  JitFunction emulated = compile({.target = Target::EmulatedCUDA});
  int numErrors = 0;
  for (int number : llvm::seq(kCases)) {
    SCOPED_TRACE("case " + std::to_string(number));
    memory.guardsEnd = inputs.below(3) > 0;
    int64_t numItems = number % 8 == 0
                           ? 40000 + inputs.below(20000)
                           : inputs.below(inputs.pick({3, 20, 70, 300, 9000}));
    Arguments arguments =
        inputs.make(GetParam().family, tuned.signature, numItems);
    if (number % 3 == 0)
      inputs.spoil(arguments);
    Outcome expected = call(portable, arguments);
    ASSERT_TRUE(number % 3 == 0 || expected.error.empty()) << expected.error;
    numErrors += !expected.error.empty();
    ASSERT_TRUE(agree(call(tuned, arguments), expected));
    if (numItems <= kMostEmulatedItems)
      ASSERT_TRUE(agree(call(emulated, arguments), expected));
  }
  EXPECT_GT(numErrors, 0);
}

void Properties::failEachAllocation(const JitFunction &tuned,
                                    int64_t numItems) {
  Arguments arguments =
      inputs.make(GetParam().family, tuned.signature, numItems);
  Outcome expected = call(tuned, arguments);
  int64_t numLive = memory.numLive, requests = 0, failing = -1;
  auto original = std::exchange(environment.allocate, [&](int64_t size) {
    return requests++ == failing ? runtime::Buffer() : memory.allocate(size);
  });
  // Each task allocates alike, so the later ones are only sampled.
  for (failing = 0;; failing += 1 + failing / 24) {
    ASSERT_EQ(memory.numLive, numLive);
    requests = 0;
    Outcome outcome = call(tuned, arguments);
    if (requests <= failing) {
      EXPECT_TRUE(agree(outcome, expected));
      break;
    }
    EXPECT_TRUE(StringRef(outcome.error).contains("out of memory"))
        << outcome.error;
  }
  environment.allocate = original;
}

void Properties::callFromManyThreads(const JitFunction &function,
                                     const JitFunction &tuned,
                                     int64_t numItems) {
  Arguments arguments =
      inputs.make(GetParam().family, tuned.signature, numItems);
  Outcome expected = call(tuned, arguments);
  std::vector<std::jthread> threads(6);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (int left = 3; left > 0; --left)
        EXPECT_TRUE(agree(call(function, arguments), expected));
    });
}

/// One test, so that each function is compiled once.
TEST_P(Properties, Hold) {
  JitFunction tuned = compile({});
  compareBackEnds(tuned);
  for (int64_t numItems : {30, 40000})
    failEachAllocation(tuned, numItems);
  callFromManyThreads(tuned, tuned, 20000);
  if (GetParam().isDeferred) {
    // With so many items, a dynamic width gets a kernel of its own.
    constexpr int64_t kItems = 70000;
    JitFunction deferred = compile({.defersKernels = true});
    callFromManyThreads(deferred, tuned, kItems);
    failEachAllocation(deferred, kItems);
  }
  EXPECT_EQ(memory.numLive, 0);
}

INSTANTIATE_TEST_SUITE_P(
    Ops, Properties,
    testing::Values(
        Program{"sqrt_n", Family::Segments}, Program{"mean", Family::Segments},
        Program{"sum", Family::Segments}, Program{"prod", Family::Segments},
        Program{"min", Family::Segments}, Program{"max", Family::Segments},
        Program{"argmax", Family::Segments}, Program{"range", Family::Segments},
        Program{"grouped_sum", Family::Grouped},
        Program{"grouped_softmax", Family::Grouped},
        Program{"grouped_join", Family::Grouped},
        Program{"scatter_update", Family::Scatter},
        Program{"join", Family::Segments},
        Program{"join_rows", Family::Segments},
        Program{"scatter_min", Family::Scatter, "programs.mlir", true},
        Program{"slope", Family::Fused, "gradient.mlir", true},
        Program{"windows", Family::Scatter, "stablehlo.mlir"},
        Program{"main", Family::Segments, "tensorflow.mlir"},
        Program{"scatter_max", Family::Scatter},
        Program{"scatter_add", Family::Scatter},
        Program{"gather", Family::Gather}, Program{"layer", Family::Fused},
        Program{"pool", Family::Fused}, Program{"count", Family::Bincount},
        Program{"mark", Family::Bincount}, Program{"split", Family::Split},
        Program{"split_strings", Family::Split}),
    [](const auto &each) { return std::string(each.param.name); });
