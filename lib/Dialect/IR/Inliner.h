//===- Inliner.h - Every op can be inlined ----------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_IR_INLINER_H
#define SEGOPS_LIB_DIALECT_IR_INLINER_H

#include "mlir/Transforms/InliningUtils.h"

namespace mlir::segops {

struct SegopsInliner final : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool,
                       IRMapping &) const override {
    return true;
  }
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_IR_INLINER_H
