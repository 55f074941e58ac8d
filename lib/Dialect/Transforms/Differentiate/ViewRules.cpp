//===- ViewRules.cpp - Gradients of reshapes and slices -------------------===//

#include "Rules.h"

#include "Dialect/Internal/Internal.h"
#include "Support/Tensors.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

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

/// Zeros of the shape of the forward function's `tensor`, and of the element
/// type of `gradient`.
static Value emitZerosLike(Backward &b, Value tensor, Value gradient) {
  Value zero = b.e.constant(getElementTypeOrSelf(gradient), 0);
  return emitCast(b.e, emitFilled(b.e, zero, b.getSizes(tensor)),
                  getTensorType(tensor).getShape());
}

static void differentiateConcat(Backward &b, tensor::ConcatOp op,
                                Value gradient) {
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

LogicalResult segops::differentiateView(Backward &b, Operation *op) {
  if (!isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ConcatOp,
           tensor::ExpandShapeOp, tensor::ExtractSliceOp, tensor::InsertSliceOp,
           tensor::ReshapeOp>(op))
    return failure();
  Emitter &e = b.e;
  Value source = op->getOperand(0), gradient = b.getGradient(op->getResult(0));
  auto like = [&](Value tensor) {
    return getTensorType(tensor).clone(getElementTypeOrSelf(gradient));
  };
  auto give = [&](function_ref<Value()> emit) { b.addGradient(source, emit); };
  TypeSwitch<Operation *>(op)
      .Case([&](tensor::CastOp) { give([&] { return gradient; }); })
      .Case([&](tensor::ExpandShapeOp op) {
        give([&] {
          return tensor::CollapseShapeOp::create(e, like(source), gradient,
                                                 op.getReassociationIndices());
        });
      })
      .Case([&](tensor::CollapseShapeOp op) {
        give([&] {
          SmallVector<OpFoldResult> sizes;
          for (auto [dim, size] : llvm::enumerate(like(source).getShape()))
            sizes.push_back(
                ShapedType::isStatic(size)
                    ? OpFoldResult(e.getIndexAttr(size))
                    : b.getSize(source, static_cast<int64_t>(dim)).value);
          return tensor::ExpandShapeOp::create(
              e, like(source), gradient, op.getReassociationIndices(), sizes);
        });
      })
      .Case([&](tensor::ReshapeOp) {
        give([&] {
          return emitUnflatten(e, emitFlatten(e, gradient), b.getSizes(source));
        });
      })
      .Case([&](tensor::ExtractSliceOp op) {
        give([&] {
          return Slice(b, op).insert(e, gradient,
                                     emitZerosLike(b, source, gradient));
        });
      })
      .Case([&](tensor::InsertSliceOp op) {
        Slice slice(b, op);
        give([&] {
          return tensor::ExtractSliceOp::create(e, like(source), gradient,
                                                slice.offsets, slice.sizes,
                                                slice.strides);
        });
        b.addGradient(op.getDest(), [&] {
          return slice.insert(e, emitZerosLike(b, source, gradient), gradient);
        });
      })
      .Case([&](tensor::ConcatOp op) { differentiateConcat(b, op, gradient); });
  return success();
}
