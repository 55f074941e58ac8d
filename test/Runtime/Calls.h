//===- Calls.h - Programs and arguments for the tests of calls --*- C++ -*-===//

#ifndef SEGOPS_TEST_RUNTIME_CALLS_H
#define SEGOPS_TEST_RUNTIME_CALLS_H

#include "Compiler/Jit.h"
#include "segops/Pipelines/Pipelines.h"

#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

namespace mlir::segops::test {

using runtime::Buffer;
using runtime::Tensor;
using Numbers = std::vector<int32_t>;

inline constexpr const char *kProgram = R"(
!v = tensor<?xi32>
!s = tensor<?x!segops.string>
func.func @scatter(%ref: !v, %at: !v, %updates: !v) -> !v {
  %0 = segops.scatter_min %ref[%at], %updates : !v, !v, !v -> !v
  return %0 : !v
}
func.func @decrement(%ref: !v, %at: !v, %ones: !v) -> !v {
  %less = arith.subi %ref, %ones : !v
  %0 = segops.scatter_min %ref[%at], %less {use_locking = true} : !v, !v, !v -> !v
  return %0 : !v
}
func.func @twice(%ref: !v, %first: !v, %second: !v, %updates: !v) -> (!v, !v) {
  %0 = segops.scatter_min %ref[%first], %updates : !v, !v, !v -> !v
  %gain = arith.subi %ref, %0 : !v
  %1 = segops.scatter_min %0[%second], %updates : !v, !v, !v -> !v
  return %1, %gain : !v, !v
}
func.func @pool(%data: !v, %ids: !v) -> tensor<?xf32> {
  %n = arith.constant 300000 : index
  %reals = arith.sitofp %data : !v to tensor<?xf32>
  %0 = segops.unsorted_segment_sqrt_n %reals, %ids, %n : tensor<?xf32>, !v -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
func.func @join(%words: !s, %ids: !v) -> (!s, !s) {
  %n = arith.constant 1 : index
  %0 = segops.unsorted_segment_join %words, %ids, %n : !s, !v -> !s
  return %0, %words : !s, !s
})";

template <typename T>
Buffer makeBuffer(const std::vector<T> &values) {
  Buffer buffer = runtime::allocate(std::ssize(values) * sizeof(T));
  llvm::copy(values, buffer.as<T>().begin());
  return buffer;
}

inline Tensor makeVector(const Numbers &values) {
  return {runtime::getElementType("i32"),
          {std::ssize(values)},
          makeBuffer(values),
          {}};
}

inline Tensor makeStrings(const std::vector<int64_t> &offsets) {
  return {runtime::getElementType("!segops.string"),
          {std::ssize(offsets) - 1},
          makeBuffer<char>({'a', 'b', 'c'}),
          makeBuffer(offsets)};
}

/// `count` keys below `bound`, in no order.
inline Numbers makeKeys(int64_t count, int64_t bound) {
  Numbers keys;
  for (int64_t i : llvm::seq(count))
    keys.push_back(static_cast<int32_t>(i * 7919 % bound));
  return keys;
}

inline Numbers getNumbers(const Tensor &tensor) {
  std::span<int32_t> values = tensor.data.as<int32_t>();
  return {values.begin(), values.end()};
}

class CallFixture : public testing::Test {
protected:
  void compile(StringRef name, const CodeOptions &options,
               const std::shared_ptr<runtime::Device> &device = nullptr) {
    DialectRegistry registry;
    registerDialects(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    auto module = parseSourceString<ModuleOp>(kProgram, &context);
    ASSERT_TRUE(module);
    FailureOr<JitFunction> compiled =
        compileFunction(*module, name, options, device);
    ASSERT_TRUE(succeeded(compiled));
    function = *compiled;
  }

  /// The error, or nothing.
  std::string call(const std::vector<Tensor> &arguments) {
    auto error = function.call(environment, arguments, results);
    return error ? error->text : "";
  }

  runtime::ThreadPool pool{3};
  runtime::Environment environment{pool};
  JitFunction function;
  std::vector<Tensor> results;
};

} // namespace mlir::segops::test

#endif // SEGOPS_TEST_RUNTIME_CALLS_H
