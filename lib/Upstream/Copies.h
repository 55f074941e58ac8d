//===- Copies.h - Copies as ordinary loops ----------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_UPSTREAM_COPIES_H
#define SEGOPS_LIB_UPSTREAM_COPIES_H

#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::segops {

/// Turns each ranked `memref.copy` under `root` into a `linalg` op. Upstream
/// lowers a strided one to a call into its own runtime library.
inline void convertCopiesToLinalg(Operation *root) {
  root->walk([](memref::CopyOp copy) {
    if (!isa<MemRefType>(copy.getSource().getType()) ||
        !isa<MemRefType>(copy.getTarget().getType()))
      return;
    IRRewriter rewriter(copy);
    rewriter.replaceOp(copy, linalg::makeMemRefCopyOp(rewriter, copy.getLoc(),
                                                      copy.getSource(),
                                                      copy.getTarget()));
  });
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_UPSTREAM_COPIES_H
