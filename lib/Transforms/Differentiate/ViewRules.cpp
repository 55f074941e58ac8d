//===- ViewRules.cpp - Gradients of reshapes and slices -------------------===//

#include "Rules.h"

#include "Builder/Tensors.h"
#include "Builder/Types.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

namespace {
/// The place of a slice, in the backward function.
struct Slice {
  Slice(Backward &b, OffsetSizeAndStrideOpInterface op) {
    auto getPrimals = [&](ArrayRef<OpFoldResult> numbers) {
      return llvm::map_to_vector(numbers, [&](OpFoldResult each) {
        auto value = dyn_cast<Value>(each);
        return value ? OpFoldResult(b.getPrimal(value)) : each;
      });
    };
    offsets = getPrimals(op.getMixedOffsets());
    sizes = getPrimals(op.getMixedSizes());
    strides = getPrimals(op.getMixedStrides());
  }

  Value insert(Emitter &e, Value part, Value whole) const {
    return tensor::InsertSliceOp::create(e, part, whole, offsets, sizes,
                                         strides);
  }

  SmallVector<OpFoldResult> offsets, sizes, strides;
};
} // namespace

/// The type of the gradient of the forward function's `tensor`.
static RankedTensorType getGradientType(Value tensor) {
  return getTensorType(tensor).clone(
      getArithmeticType(getElementTypeOrSelf(tensor)));
}

void segops::differentiate(Backward &b, tensor::ConcatOp op) {
  Value gradient = b.getGradient(op);
  Emitter &e = b.e;
  auto dim = static_cast<int64_t>(op.getDim());
  Index first = e.index(0);
  for (Value input : op.getInputs()) {
    b.addGradient(input, [&] {
      auto [shape, dynamicSizes] = splitSizes(b.getSizes(input));
      SmallVector<OpFoldResult> offsets(shape.size(), e.getIndexAttr(0));
      SmallVector<OpFoldResult> strides(shape.size(), e.getIndexAttr(1));
      offsets[dim] = first.value;
      return tensor::ExtractSliceOp::create(
          e, gradient, offsets, getMixedValues(shape, dynamicSizes, e),
          strides);
    });
    first = first + b.getSize(input, dim);
  }
}

void segops::differentiate(Backward &b, tensor::CastOp op) {
  b.addGradient(op.getSource(), [&] { return b.getGradient(op); });
}

void segops::differentiate(Backward &b, tensor::ExpandShapeOp op) {
  b.addGradient(op.getSrc(), [&] {
    return tensor::CollapseShapeOp::create(b.e, getGradientType(op.getSrc()),
                                           b.getGradient(op),
                                           op.getReassociationIndices());
  });
}

void segops::differentiate(Backward &b, tensor::CollapseShapeOp op) {
  b.addGradient(op.getSrc(), [&] {
    RankedTensorType type = getGradientType(op.getSrc());
    SmallVector<OpFoldResult> sizes;
    for (int64_t dim : llvm::seq(type.getRank()))
      sizes.push_back(type.isDynamicDim(dim)
                          ? OpFoldResult(b.getSize(op.getSrc(), dim).value)
                          : b.e.getIndexAttr(type.getDimSize(dim)));
    return tensor::ExpandShapeOp::create(b.e, type, b.getGradient(op),
                                         op.getReassociationIndices(), sizes);
  });
}

void segops::differentiate(Backward &b, tensor::ReshapeOp op) {
  b.addGradient(op.getSource(), [&] {
    Value elements = emitFlatten(b.e, b.getGradient(op));
    return emitUnflatten(b.e, elements, b.getSizes(op.getSource()));
  });
}

void segops::differentiate(Backward &b, tensor::ExtractSliceOp op) {
  b.addGradient(op.getSource(), [&] {
    return Slice(b, op).insert(b.e, b.getGradient(op),
                               b.emitZeroGradient(op.getSource()));
  });
}

void segops::differentiate(Backward &b, tensor::InsertSliceOp op) {
  Slice slice(b, op);
  Value gradient = b.getGradient(op), part = op.getSource();
  b.addGradient(part, [&] {
    return tensor::ExtractSliceOp::create(b.e, getGradientType(part), gradient,
                                          slice.offsets, slice.sizes,
                                          slice.strides);
  });
  b.addGradient(op.getDest(), [&] {
    return slice.insert(b.e, b.emitZeroGradient(part), gradient);
  });
}
