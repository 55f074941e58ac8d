//===- PlaceBuffers.cpp - Placing the buffers of a whole program ----------===//

#include "Placement.h"

#include "Runtime/Call/Signature.h"
#include "Target/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_PLACEBUFFERSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// No tensor has more dimensions, so a longer vector is no shape.
static constexpr int64_t kLongestShape = 64;

/// Whether an argument is a scalar or a shape that the host reads, or at least
/// that nothing else does. The host then need not wait for the device.
static bool staysOnHost(func::FuncOp func, BlockArgument argument,
                        const Placement &placement) {
  auto type = cast<MemRefType>(argument.getType());
  bool isShape = type.getRank() == 1 &&
                 (type.getElementType().isIndex() ||
                  type.getElementType().isInteger(64)) &&
                 (type.isDynamicDim(0) || type.getDimSize(0) <= kLongestShape);
  auto writable = func.getArgAttrOfType<BoolAttr>(
      argument.getArgNumber(),
      bufferization::BufferizationDialect::kWritableAttrName);
  if ((type.getRank() > 0 && !isShape) || (writable && writable.getValue()))
    return false;
  return (argument.use_empty() && type.hasStaticShape()) ||
         llvm::any_of(argument.getUses(), [&](OpOperand &use) {
           return placement.isHostRead(use);
         });
}

/// Records in the signature of an entry point where it wants each buffer.
static void placeArguments(func::FuncOp func, Placement &placement) {
  auto words = func->getAttrOfType<DenseI64ArrayAttr>(kSignatureAttrName);
  std::optional<runtime::Signature> signature =
      words ? runtime::Signature::decode(words.asArrayRef()) : std::nullopt;
  if (!signature)
    return;
  for (BlockArgument argument : func.getArguments()) {
    if (staysOnHost(func, argument, placement)) {
      placement.keepOnHost(argument);
      continue;
    }
    placement.putOnDevice(argument);
    signature->deviceBuffers.push_back(argument.getArgNumber());
  }
  func->setAttr(kSignatureAttrName,
                DenseI64ArrayAttr::get(func.getContext(), signature->encode()));
}

static bool isLaunch(Operation *op) { return isa<gpu::LaunchOp>(op); }

namespace {
struct PlaceBuffersPass final
    : segops::impl::PlaceBuffersPassBase<PlaceBuffersPass> {
  void runOnOperation() override {
    Placement placement(getOperation(), isLaunch);
    for (auto func : getOperation().getOps<func::FuncOp>())
      placeArguments(func, placement);
    if (failed(placement.apply()))
      signalPassFailure();
  }
};
} // namespace
