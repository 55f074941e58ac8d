//===- Fusion.cpp - Fusing pointwise ops into primitives ------------------===//

#include "Fusion.h"

#include "Builder/Generics.h"
#include "Builder/ItemReader.h"
#include "Builder/Products.h"
#include "Builder/Types.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/IR/Remarks.h"

namespace mlir::segops {
#define GEN_PASS_DEF_FUSEPASS
#define GEN_PASS_DEF_GENERALIZEMAPSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Whether `type` is a signless number, or a dense tensor of them.
static bool isPlain(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  Type element = tensor ? tensor.getElementType() : type;
  return !(tensor && tensor.getEncoding()) &&
         (element.isSignlessIntOrIndexOrFloat() || isa<ComplexType>(element));
}

bool segops::canJoinKernel(linalg::LinalgOp op) {
  auto isKnown = [](Operation *inner) {
    return isa_and_present<affine::AffineDialect, arith::ArithDialect,
                           complex::ComplexDialect, index::IndexDialect,
                           linalg::LinalgDialect, math::MathDialect,
                           scf::SCFDialect, tensor::TensorDialect>(
               inner->getDialect()) &&
                   llvm::all_of(inner->getOperandTypes(), isPlain)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return !isHostOp(op) || !op->walk(isKnown).wasInterrupted();
}

/// Whether `op` makes one tensor from numbers alone, with no effects.
static bool canBeInlined(linalg::LinalgOp op) {
  auto isScalarCode = [](Operation *inner) {
    return llvm::none_of(inner->getResultTypes(), llvm::IsaPred<TensorType>) &&
                   isMemoryEffectFree(inner)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return op.hasPureTensorSemantics() && op->getNumResults() == 1 &&
         canJoinKernel(op) &&
         !op.getBlock()->walk(isScalarCode).wasInterrupted();
}

bool segops::isPointwise(Operation *op) {
  auto linalgOp = dyn_cast_if_present<linalg::LinalgOp>(op);
  return linalgOp && linalgOp.isAllParallelLoops() && canBeInlined(linalgOp) &&
         linalgOp.getIndexingMapsArray().back().isPermutation();
}

bool segops::isFusableProducer(Operation *op) {
  auto map = dyn_cast_if_present<MapItemsOp>(op);
  return map ? !map.getSum() : isPointwise(op);
}

Operation *segops::findRowSum(linalg::LinalgOp op) {
  unsigned numLoops = op.getNumLoops();
  if (op.getNumReductionLoops() != 1 || !canBeInlined(op) ||
      isMatrixProduct(op) ||
      !linalg::isReductionIterator(op.getIteratorTypesArray().back()) ||
      op.getIndexingMapsArray().back() !=
          AffineMap::getMultiDimIdentityMap(numLoops, op.getContext())
              .dropResult(numLoops - 1))
    return nullptr;
  // `f16` and `bf16` would round too differently in another order.
  Operation *add = findCombiner(op);
  Type element = getElementTypeOrSelf(op->getResult(0));
  return isa_and_present<arith::AddFOp, arith::AddIOp>(add) &&
                 element.isIntOrIndexOrFloat() &&
                 getArithmeticType(element) == element
             ? add
             : nullptr;
}

Operation *segops::getOnlyReader(Value tensor) {
  SetVector<Operation *> readers;
  for (Operation *user : tensor.getUsers())
    if (!isa<tensor::DimOp>(user))
      readers.insert(user);
  return readers.size() == 1 &&
                 readers[0]->getBlock() == tensor.getParentBlock()
             ? readers[0]
             : nullptr;
}

void segops::remarkNotFused(Operation *op, StringRef reason) {
  remark::missed(op->getLoc(),
                 remark::RemarkOpts::name("NotFused").category("fusion"))
      << remark::reason("{0}", reason);
}

namespace {
struct FusePass final : segops::impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    SmallVector<KeyedReduceOp> reductions;
    getOperation()->walk([&](KeyedReduceOp op) {
      if (op.hasPureTensorSemantics())
        reductions.push_back(op);
    });
    // Consumers first: between two reductions, the first has fewer rows to do.
    for (KeyedReduceOp op : reductions)
      while (fuseConsumer(op))
        ;
    DenseSet<Operation *> erased;
    for (KeyedReduceOp op : reductions)
      fuseProducers(op, erased);
    fuseMaps();
    llvm::for_each(reductions, fuseKeys);
  }

  /// Makes a `map_items` of each row sum, and of what is left of each chain of
  /// pointwise ops on gathered rows.
  void fuseMaps() {
    SmallVector<Operation *> roots;
    // The producers that have a gather among their own.
    DenseSet<Operation *> gathering;
    auto readsGather = [&](Operation *op) {
      return llvm::any_of(op->getOperands(), [&](Value operand) {
        return gathering.contains(skipReshapes(operand).getDefiningOp());
      });
    };
    getOperation()->walk([&](DestinationStyleOpInterface op) {
      if (!op.hasPureTensorSemantics())
        return;
      auto dense = dyn_cast<linalg::LinalgOp>(*op);
      if (isFusableProducer(op) && (!dense || readsGather(op))) {
        gathering.insert(op);
        roots.push_back(op);
      } else if (dense && findRowSum(dense) &&
                 (!isHostOp(op) || readsGather(op))) {
        roots.push_back(op);
      }
    });
    // Backwards, so that a chain fuses into its last op.
    DenseSet<Operation *> erased;
    for (Operation *op : llvm::reverse(roots)) {
      if (erased.contains(op))
        continue;
      if (auto dense = dyn_cast<linalg::LinalgOp>(op))
        fuseProducers(dense, !isHostOp(op) && !dense.isAllParallelLoops(),
                      erased);
      else
        fuseProducers(cast<StructuredOpInterface>(op), erased);
    }
  }
};

struct GeneralizeMapsPass final
    : segops::impl::GeneralizeMapsPassBase<GeneralizeMapsPass> {
  void runOnOperation() override {
    getOperation()->walk([](MapItemsOp op) {
      if (op.getSum() || !op.hasPureTensorSemantics())
        return;
      Operation *reader = getOnlyReader(op.getResult(0));
      while (isReshape(reader))
        reader = getOnlyReader(reader->getResult(0));
      if (!isa_and_present<linalg::GenericOp>(reader) ||
          reader->getNumResults() == 0 || isPointwise(reader) ||
          needsProductKernel(reader))
        return;
      Emitter e(op);
      IRRewriter(e).replaceOp(op, emitAsGeneric(e, op));
    });
  }
};
} // namespace
