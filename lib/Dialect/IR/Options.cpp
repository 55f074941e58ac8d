//===- Options.cpp - The optional attributes of the public ops ------------===//

#include "Shapes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::segops;

std::optional<IndexMode> segops::getIndexMode(Operation *op) {
  Attribute mode = op->getAttr(kModeAttrName);
  if (!mode)
    return IndexMode::Error;
  auto name = dyn_cast<StringAttr>(mode);
  return llvm::StringSwitch<std::optional<IndexMode>>(name ? name.strref() : "")
      .Case("error", IndexMode::Error)
      .Case("wrap", IndexMode::Wrap)
      .Case("clamp", IndexMode::Clamp)
      .Case("drop", IndexMode::Drop)
      .Default(std::nullopt);
}

double segops::getCorrection(Operation *op) {
  if (auto integer = op->getAttrOfType<IntegerAttr>("correction"))
    return static_cast<double>(integer.getInt());
  auto real = op->getAttrOfType<FloatAttr>("correction");
  return real ? real.getValueAsDouble() : 0;
}

static LogicalResult verifyMode(Operation *op) {
  Attribute mode = op->getAttr(kModeAttrName);
  if (!mode)
    return success();
  if (!isa<GatherOp>(op) && !op->hasTrait<Scatter>())
    return op->emitOpError("has no `mode`; only gathers and scatters do");
  if (!getIndexMode(op))
    return op->emitOpError(R"(expected `mode` to be "error", "wrap", "clamp" )"
                           R"(or "drop", but found )")
           << mode;
  return success();
}

static LogicalResult verifyFillValue(Operation *op) {
  Attribute fill = op->getAttr(kFillValueAttrName);
  if (!fill)
    return success();
  std::optional<ReductionKind> kind = getReductionKind(op);
  if (isa<GatherOp>(op) && getIndexMode(op) != IndexMode::Drop)
    return op->emitOpError(R"(expected `mode = "drop"` with a `fill_value`)");
  if (!isa<GatherOp>(op) && (!kind || kind == ReductionKind::Softmax))
    return op->emitOpError(
        "has no `fill_value`, since its result has no row to fill");
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (isa<StringType>(element))
    return op->emitOpError("has no `fill_value` for strings");
  if (!isa<IntegerAttr, FloatAttr, complex::NumberAttr>(fill) ||
      cast<TypedAttr>(fill).getType() != element)
    return op->emitOpError("expected `fill_value` to be a number of the "
                           "result's element type, ")
           << element << ", but found " << fill;
  return success();
}

static LogicalResult verifyCorrection(Operation *op) {
  Attribute correction = op->getAttr("correction");
  if (!correction)
    return success();
  if (getReductionKind(op) != ReductionKind::Var)
    return op->emitOpError("has no `correction`; only a variance does");
  if (auto real = dyn_cast<FloatAttr>(correction);
      real && !real.getValue().isFinite())
    return op->emitOpError("expected `correction` to be finite, but found ")
           << correction;
  return success();
}

LogicalResult segops::verifyPublicOp(Operation *op, InferFn infer) {
  return success(succeeded(verifyShapes(op, infer)) &&
                 succeeded(verifyMode(op)) && succeeded(verifyFillValue(op)) &&
                 succeeded(verifyCorrection(op)));
}
