//===- LoopHints.cpp - What later passes may make of a loop ---------------===//

#include "LoopHints.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::segops;

static constexpr StringLiteral kRowAttrName = "segops.row";

static LLVM::LoopAnnotationAttr getAnnotation(Builder b, Loop hint) {
  MLIRContext *context = b.getContext();
  BoolAttr yes = b.getBoolAttr(true);
  LLVM::LoopVectorizeAttr vectorize;
  LLVM::LoopInterleaveAttr interleave;
  if (hint == Loop::Rolled)
    vectorize = LLVM::LoopVectorizeAttr::get(context, /*disable=*/yes, {}, {},
                                             {}, {}, {}, {});
  else
    interleave = LLVM::LoopInterleaveAttr::get(context, b.getI32IntegerAttr(1));
  if (hint == Loop::SixteenWide)
    vectorize = LLVM::LoopVectorizeAttr::get(
        context, {}, {}, {}, /*width=*/b.getI32IntegerAttr(16), {}, {}, {});
  auto unroll = LLVM::LoopUnrollAttr::get(context, /*disable=*/yes, {}, {}, {},
                                          {}, {}, {});
  return LLVM::LoopAnnotationAttr::get(context, {}, vectorize, interleave,
                                       unroll, {}, {}, {}, {}, {}, {}, {}, {},
                                       {}, {}, {});
}

void segops::setHint(Operation *loop, Loop hint) {
  Builder b(loop);
  loop->removeAttr(kRowAttrName);
  if (hint == Loop::AlongRow)
    loop->setAttr(kRowAttrName, b.getUnitAttr());
  else if (hint != Loop::Plain)
    loop->setAttr("loop_annotation", getAnnotation(b, hint));
}

bool segops::isAlongRow(Operation *loop) { return loop->hasAttr(kRowAttrName); }
