//===- LiveBuffers.h - What to free on an early return ----------*- C++ -*-===//

#ifndef SEGOPS_LIB_EMBEDDING_LIVEBUFFERS_H
#define SEGOPS_LIB_EMBEDDING_LIVEBUFFERS_H

#include "Builder/Emitter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::segops::host {

/// Whether `op` runs its regions in turn, and can become branches.
bool isSequentialControlFlow(Operation *op);

/// The buffers that a function has got and not yet freed. After a host's
/// deallocation, which buffer is freed where may be known only at run time. So
/// the function keeps a list of them on its stack.
class LiveBuffers {
public:
  /// Adds the upkeep of that list to `func`. Each place has its own.
  LiveBuffers(func::FuncOp func, bool onDevice);

  void emitFreeAll(Emitter &e) const;

private:
  void emitAdd(Emitter &e, Value buffer) const;
  void emitRemove(Emitter &e, Value buffer) const;

  /// Both are null if the function frees and returns no buffer of its own.
  Value list, count;
  bool onDevice;
};

} // namespace mlir::segops::host

#endif // SEGOPS_LIB_EMBEDDING_LIVEBUFFERS_H
