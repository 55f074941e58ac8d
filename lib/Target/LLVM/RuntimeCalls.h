//===- RuntimeCalls.h - Emitting calls to the runtime -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_LLVM_RUNTIMECALLS_H
#define SEGOPS_LIB_TARGET_LLVM_RUNTIMECALLS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::segops {

/// Emits calls to the functions of Runtime/Call/ABI.h and DeviceABI.h, and
/// adds to the module the declarations and the strings that they need. The
/// context is the first argument of the function being built; integers are i64.
class RuntimeCalls {
public:
  explicit RuntimeCalls(ModuleOp module) : symbols(module) {}

  static Value getContext(OpBuilder &b);

  /// `where`, if given, overrides the place of the error.
  void fail(ImplicitLocOpBuilder &b, StringRef message, ValueRange values,
            StringAttr where);
  void trace(ImplicitLocOpBuilder &b, StringRef message, ValueRange values);
  Value allocate(ImplicitLocOpBuilder &b, Value elementSize, ValueRange sizes,
                 bool onDevice);
  Value allocateResult(ImplicitLocOpBuilder &b, int64_t slot, Value elementSize,
                       ValueRange sizes);
  void release(ImplicitLocOpBuilder &b, Value allocation);
  void publish(ImplicitLocOpBuilder &b, Value slot, Value data,
               Value elementSize, ValueRange sizes, ValueRange strides);
  /// Makes the builder's location the place that kernels report errors at.
  void setWhere(ImplicitLocOpBuilder &b);
  /// Compiles a deferred kernel, stores its code in `word`, and returns that.
  Value resolveKernel(ImplicitLocOpBuilder &b, Value word, StringRef text,
                      Value width);
  Operation *checkStack(ImplicitLocOpBuilder &b);
  Value numThreads(ImplicitLocOpBuilder &b);
  void parallelFor(ImplicitLocOpBuilder &b, Value numTasks, Value task,
                   Value closure);

  Value numMultiprocessors(ImplicitLocOpBuilder &b);
  Value maxSharedBytes(ImplicitLocOpBuilder &b);
  Value residentBlocks(ImplicitLocOpBuilder &b, StringRef kernel, Value threads,
                       Value sharedBytes);
  void publishOnDevice(ImplicitLocOpBuilder &b, Value slot, Value data,
                       Value elementSize, ValueRange sizes);
  Value toDevice(ImplicitLocOpBuilder &b, Value host, Value size,
                 bool isConstant);
  void readDevice(ImplicitLocOpBuilder &b, Value host, Value device,
                  Value size);
  void writeDevice(ImplicitLocOpBuilder &b, Value device, Value host,
                   Value size);
  void launchKernel(ImplicitLocOpBuilder &b, StringRef kernel, Value blocks,
                    Value threads, Value sharedBytes, bool hasCounters,
                    ValueRange arguments);

  /// Adds `op` to the module, renaming it if its name is taken.
  void insert(Operation *op) { symbols.insert(op); }

private:
  /// Calls `name` with the context and `fixed`, and then `variadic` if given.
  LLVM::CallOp call(ImplicitLocOpBuilder &b, StringRef name, Type result,
                    ValueRange fixed,
                    std::optional<ValueRange> variadic = std::nullopt);
  Value getString(ImplicitLocOpBuilder &b, StringRef text);
  Value getWhere(ImplicitLocOpBuilder &b);

  SymbolTable symbols;
  llvm::StringMap<LLVM::GlobalOp> strings;
};

/// Gives each entry point of `module` the form of `runtime::EntryFn`, and
/// exports its signature.
LogicalResult wrapEntryPoints(ModuleOp module);

/// Gives each deferred kernel of `module` a body, which has the JIT compile the
/// real one when it is first called.
void defineDeferredKernels(ModuleOp module, RuntimeCalls &runtime);

inline Value emitI64(ImplicitLocOpBuilder &b, int64_t number) {
  return LLVM::ConstantOp::create(b, b.getI64Type(), number);
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_LLVM_RUNTIMECALLS_H
