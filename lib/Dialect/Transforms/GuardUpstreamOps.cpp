//===- GuardUpstreamOps.cpp - Check the operands of upstream ops ----------===//

#include "Dialect/Transforms/Passes.h"
#include "Support/Tensors.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_GUARDUPSTREAMOPSPASS
#include "Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

namespace {
/// Emits the checks of one op.
class Guard {
public:
  explicit Guard(Operation *op)
      : e(op), prefix((op->getName().getStringRef() + ": ").str()) {}

  void guardUpstream(RuntimeVerifiableOpInterface op) {
    op.generateRuntimeVerification(
        e, op.getLoc(),
        [&](Operation *, StringRef message) { return prefix + message.str(); });
  }

  void guardDivision(Operation *op, bool isSigned) {
    Type type = op->getResult(0).getType();
    if (!type.isIntOrIndex())
      return;
    auto equals = [&](unsigned operand, const APInt &number) {
      Value constant =
          arith::ConstantOp::create(e, e.getIntegerAttr(type, number));
      return Bool{&e, e.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq,
                                                    op->getOperand(operand),
                                                    constant)};
    };
    unsigned bits = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                   : type.getIntOrFloatBitWidth();
    Index dividend = e.index(op->getOperand(0));
    check(!equals(1, APInt::getZero(bits)), "{0} is divided by 0", dividend);
    if (!isSigned)
      return;
    Bool byMinusOne = equals(1, APInt::getAllOnes(bits));
    check(!(equals(0, APInt::getSignedMinValue(bits)) & byMinusOne),
          "{0} divided by -1 overflows", dividend);
  }

  void guard(scf::ForOp op) {
    Index step = e.index(op.getStep());
    check(op.getUnsignedCmp() ? step != 0 : step > 0,
          "step {0} is not positive", step);
  }

  void guard(tensor::ExpandShapeOp op) {
    SmallVector<Index> sizes = getIndices(op.getMixedOutputShape());
    for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices()))
      checkProduct(ArrayRef(sizes).slice(group.front(), group.size()),
                   e.dim(op.getSrc(), static_cast<int64_t>(dim)));
  }

  void guard(tensor::ReshapeOp op) {
    auto type = dyn_cast<RankedTensorType>(op.getType());
    if (!type || !op.getSource().getType().hasRank())
      return;
    SmallVector<Index> sizes;
    for (int64_t dim : llvm::seq(type.getRank())) {
      sizes.push_back(e.loadIndex(op.getShape(), {e.index(dim)}));
      if (!type.isDynamicDim(dim))
        checkSize(sizes.back(), e.index(type.getDimSize(dim)));
    }
    checkProduct(sizes, e.product(e.dims(op.getSource())));
  }

  void guard(tensor::ConcatOp op) {
    SmallVector<Index> sizes = e.dims(op.getInputs().front());
    for (Value input : op.getInputs().drop_front())
      for (auto [dim, size] : llvm::enumerate(e.dims(input))) {
        if (dim == op.getDim())
          sizes[dim] = sizes[dim] + size;
        else
          checkSize(size, sizes[dim]);
      }
    checkStaticSizes(sizes, op.getType());
  }

  void guard(tensor::PadOp op) {
    SmallVector<Index> sizes = e.dims(op.getSource());
    for (const auto &amounts : {op.getMixedLowPad(), op.getMixedHighPad()}) {
      for (auto [size, amount] : llvm::zip_equal(sizes, getIndices(amounts))) {
        size = size + amount;
        check((amount >= 0) & (size >= 0), "cannot pad by {0}", amount);
      }
    }
    checkStaticSizes(sizes, op.getResultType());
  }

  void guard(tensor::InsertSliceOp op) {
    llvm::SmallBitVector dropped = op.getDroppedDims();
    int64_t sourceDim = 0;
    for (auto [dim, size] : llvm::enumerate(getIndices(op.getMixedSizes())))
      if (!dropped[dim])
        checkSize(e.dim(op.getSource(), sourceDim++), size);
  }

  /// A transfer pads or skips what lies past the end of a dimension, unless it
  /// says that nothing does.
  void guardTransfer(VectorTransferOpInterface op) {
    SmallVector<int64_t> lengths(op.getShapedType().getRank(), 1);
    for (auto [dim, expr] :
         llvm::enumerate(op.getPermutationMap().getResults()))
      if (auto source = dyn_cast<AffineDimExpr>(expr))
        lengths[source.getPosition()] = op.isDimInBounds(dim) && !op.getMask()
                                            ? op.getVectorType().getDimSize(dim)
                                            : 0;
    checkRuns(op.getBase(), op.getIndices(), lengths);
  }

  template <typename OpTy>
  void guardAccess(OpTy op) {
    SmallVector<int64_t> lengths(op.getIndices().size(), 1);
    if (!isa<VectorType>(op.getMemRefType().getElementType()))
      for (auto [length, size] :
           llvm::zip(llvm::reverse(lengths),
                     llvm::reverse(op.getVectorType().getShape())))
        length = size;
    checkRuns(op.getBase(), op.getIndices(), lengths);
  }

private:
  /// That each of `lengths` elements from its index is in `array`.
  void checkRuns(Value array, ValueRange indices, ArrayRef<int64_t> lengths) {
    for (auto [first, length, size] :
         llvm::zip_equal(indices, lengths, e.dims(array))) {
      Index index = e.index(first);
      check((index >= 0) & (e.boolean(length == 0) | (index <= size - length)),
            "{0} elements from index {1} are not within {2}",
            {e.index(length), index, size});
    }
  }

  SmallVector<Index> getIndices(ArrayRef<OpFoldResult> sizes) {
    return llvm::map_to_vector(sizes, [&](OpFoldResult size) {
      return e.index(getValueOrCreateConstantIndexOp(e, e.getLoc(), size));
    });
  }

  void check(Bool condition, StringRef message, ArrayRef<Index> arguments) {
    e.check(condition, prefix + message, arguments);
  }

  void checkSize(Index found, Index expected) {
    check(found == expected, "expected size {0}, but found {1}",
          {expected, found});
  }

  void checkStaticSizes(ArrayRef<Index> sizes, ShapedType type) {
    for (auto [size, declared] : llvm::zip_equal(sizes, type.getShape()))
      if (ShapedType::isStatic(declared))
        checkSize(size, e.index(declared));
  }

  void checkProduct(ArrayRef<Index> sizes, Index count) {
    Index product = e.index(1);
    for (Index size : sizes) {
      check((size >= 0) & size.canMultiply(product),
            "size {0} is negative or too large", size);
      product = product * size;
    }
    check(product == count, "cannot reshape {0} elements into {1}",
          {count, product});
  }

  Emitter e;
  std::string prefix;
};

struct GuardUpstreamOpsPass final
    : segops::impl::GuardUpstreamOpsPassBase<GuardUpstreamOpsPass> {
  void runOnOperation() override {
    // Collected first, so that the checks are not themselves checked.
    SmallVector<Operation *> ops;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      // What `--segops-prepare` has made has its own checks.
      if (isPrimitive(op) || op->hasAttr(kGeneratedAttrName))
        return WalkResult::skip();
      if (op != getOperation() && !op->removeAttr(kInBoundsAttrName))
        ops.push_back(op);
      return WalkResult::advance();
    });
    for (Operation *op : ops) {
      if (auto verifiable = dyn_cast<RuntimeVerifiableOpInterface>(op))
        Guard(op).guardUpstream(verifiable);
      TypeSwitch<Operation *>(op)
          .Case<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
                arith::FloorDivSIOp>(
              [](auto op) { Guard(op).guardDivision(op, /*isSigned=*/true); })
          .Case<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(
              [](auto op) { Guard(op).guardDivision(op, /*isSigned=*/false); })
          .Case<vector::LoadOp, vector::StoreOp>(
              [](auto op) { Guard(op).guardAccess(op); })
          .Case([](VectorTransferOpInterface op) {
            if (!isa<vector::MaskOp>(op->getParentOp()))
              Guard(op).guardTransfer(op);
          })
          .Case<scf::ForOp, tensor::ExpandShapeOp, tensor::ReshapeOp,
                tensor::ConcatOp, tensor::PadOp, tensor::InsertSliceOp>(
              [](auto op) { Guard(op).guard(op); });
    }
  }
};
} // namespace
