//===- Placement.h - Which buffers live on the device -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_PLACEMENT_H
#define SEGOPS_LIB_TARGET_CUDA_PLACEMENT_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::segops::simt {

inline bool isBuffer(Value value) {
  return isa<BaseMemRefType>(value.getType());
}

/// Walks the ops of `module`, but not those of the modules in it.
void walkOwnOps(ModuleOp module, function_ref<void(Operation *)> visit);

/// Buffers that may be one and the same, or that one op works on, form a class.
/// It lives on the device if a kernel uses any of it.
class Placement {
public:
  /// `isKernel` says which ops run on the device, with all that they hold.
  Placement(ModuleOp module, function_ref<bool(Operation *)> isKernel);

  void putOnDevice(Value buffer) { classes.unionSets(Value(), buffer); }
  bool isOnDevice(Value buffer) const {
    return classes.isEquivalent(Value(), buffer);
  }
  /// Whether `op` is neither a kernel nor in one.
  bool isOnHost(Operation *op) const;
  bool isHostRead(OpOperand &use) const;

  /// Leaves a buffer that never changes on the host, for the host's own reads.
  /// Its other uses get a copy if its class is on the device.
  void keepOnHost(Value buffer) { sources.insert(buffer); }

  /// Rewrites the ops of the host whose buffers are on the device. An op that
  /// touches one in any other way is an error, unless it `mayTouch`. `made`
  /// hears of each op that has been rewritten.
  LogicalResult apply(function_ref<bool(Operation *)> mayTouch = nullptr,
                      function_ref<void(Operation *)> made = nullptr);

private:
  LogicalResult findConstants();
  void copyToDevice(Value buffer) const;

  ModuleOp module;
  function_ref<bool(Operation *)> isKernel;
  /// The null value stands for the device.
  llvm::EquivalenceClasses<Value> classes;
  SetVector<Value> sources;
};

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_PLACEMENT_H
