//===- Options.cpp - The optional attributes of the public ops ------------===//

#include "Shapes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

static bool isModeName(Attribute attribute) {
  auto name = dyn_cast<StringAttr>(attribute);
  return name && symbolizeIndexMode(name);
}

double ReductionOpInterface::getCorrection() {
  Attribute correction = getCorrectionAttr();
  if (auto integer = dyn_cast_if_present<IntegerAttr>(correction))
    return static_cast<double>(integer.getInt());
  return correction ? cast<FloatAttr>(correction).getValueAsDouble() : 0;
}

static std::optional<ReductionKind> getKind(Operation *op) {
  auto reduction = dyn_cast<ReductionOpInterface>(op);
  return reduction ? std::optional(reduction.getKind()) : std::nullopt;
}

static LogicalResult verifyMode(Operation *op) {
  Attribute mode = op->getAttr(kModeAttrName);
  if (!mode)
    return success();
  if (!isa<IndexedOpInterface>(op))
    return op->emitOpError("has no `mode`; only gathers and scatters do");
  if (!isModeName(mode))
    return op->emitOpError(R"(expected `mode` to be "error", "wrap", "clamp" )"
                           R"(or "drop", but found )")
           << mode;
  return success();
}

static LogicalResult verifyFillValue(Operation *op) {
  Attribute fill = op->getAttr(kFillValueAttrName);
  if (!fill)
    return success();
  std::optional<ReductionKind> kind = getKind(op);
  auto gather = dyn_cast<GatherOp>(op);
  if (gather && gather.getMode() != IndexMode::Drop)
    return op->emitOpError(R"(expected `mode = "drop"` with a `fill_value`)");
  if (!gather && (!kind || kind == ReductionKind::Softmax))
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
  if (getKind(op) != ReductionKind::Var)
    return op->emitOpError("has no `correction`; only a variance does");
  if (auto real = dyn_cast<FloatAttr>(correction);
      real && !real.getValue().isFinite())
    return op->emitOpError("expected `correction` to be finite, but found ")
           << correction;
  return success();
}

/// Whether `found` is `name` cut short, or with a slip in every fourth letter.
static bool isNearMiss(StringRef found, StringRef name) {
  return (found.size() >= 4 && name.starts_with_insensitive(found)) ||
         found.edit_distance_insensitive(name) <= name.size() / 4;
}

/// A host may put any attribute on an op, so a misspelt one would be ignored.
static LogicalResult verifySpelling(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs()) {
    StringRef found = attribute.getName();
    if (found.contains('.'))
      continue;
    for (StringRef name : op->getName().getAttributeNames()) {
      // Words such as "node" and "model" are too common to go by the name.
      bool isTelling = name == kModeAttrName ? isModeName(attribute.getValue())
                                             : name.size() > 4;
      if (isTelling && isNearMiss(found, name))
        return op->emitOpError() << "has no attribute `" << found
                                 << "`; did you mean `" << name << "`?";
    }
  }
  return success();
}

LogicalResult segops::verifyPublicOp(Operation *op, const ShapeRule &rule) {
  return success(succeeded(verifySpelling(op)) &&
                 succeeded(verifyShapes(op, rule)) &&
                 succeeded(verifyMode(op)) && succeeded(verifyFillValue(op)) &&
                 succeeded(verifyCorrection(op)));
}
