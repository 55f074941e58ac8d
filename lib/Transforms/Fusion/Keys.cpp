//===- Keys.cpp - Computing keys where they are read ----------------------===//
//
// Front ends wrap, clip or drop their ids by pointwise ops. For tiny rows, to
// store those ids would take as long as the reduction.
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"

#include "Builder/Generics.h"
#include "Builder/Tensors.h"

using namespace mlir;
using namespace mlir::segops;

/// Every strategy reads a key several times, so it must stay cheap.
static constexpr int64_t kMostKeySteps = 8;

/// Whether `op` only does plain arithmetic on integers, for `reader` alone.
static bool isCheapFor(Operation *op, KeyedReduceOp reader) {
  if (!isPointwise(op) || op->getBlock() != reader->getBlock())
    return false;
  auto map = cast<linalg::LinalgOp>(op);
  auto isCheap = [](Operation &inner) {
    return isa<arith::AddIOp, arith::AndIOp, arith::CmpIOp, arith::ConstantOp,
               arith::ExtSIOp, arith::ExtUIOp, arith::IndexCastOp,
               arith::IndexCastUIOp, arith::MaxSIOp, arith::MinSIOp,
               arith::MinUIOp, arith::MulIOp, arith::OrIOp, arith::SelectOp,
               arith::SubIOp, arith::TruncIOp>(inner);
  };
  auto isOurs = [&](Operation *user) {
    return reader->isAncestor(user) || isa<tensor::DimOp>(user) ||
           isPointwise(user);
  };
  // An update in place must not change what its keys are computed from.
  auto isUpdated = [&](Value operand) {
    return skipReshapes(operand) == skipReshapes(reader.getDest());
  };
  return map.getIndexingMapsArray().back().isIdentity() &&
         llvm::all_of(map.getBlock()->without_terminator(), isCheap) &&
         llvm::all_of(op->getUsers(), isOurs) &&
         llvm::none_of(op->getOperands(), isUpdated);
}

/// Returns whether `item` had a read to replace.
static bool inlineOneProducer(KeyedReduceOp op) {
  auto reads = llvm::to_vector(op.getItem().getOps<tensor::ExtractOp>());
  for (tensor::ExtractOp read : reads) {
    Operation *source = read.getTensor().getDefiningOp();
    if (!isCheapFor(source, op))
      continue;
    auto producer = cast<linalg::LinalgOp>(source);
    Values point = read.getIndices();
    Emitter e(read);
    Values element = inlineIteration(e, producer, point, [&](OpOperand &use) {
      return e.load(use.get(), emitOperandIndices(e, producer, use, point));
    });
    IRRewriter(e).replaceOp(read, element);
    return true;
  }
  return false;
}

void segops::fuseKeys(KeyedReduceOp op) {
  int64_t steps = 0;
  while (steps < kMostKeySteps && inlineOneProducer(op))
    ++steps;
  if (steps == 0)
    return;
  Region &item = op.getItem();
  SetVector<Value> inOrder;
  for (auto read : item.getOps<tensor::ExtractOp>())
    if (!read.getIndices().empty() &&
        read.getIndices().front() == item.getArgument(0))
      inOrder.insert(read.getTensor());
  op.getInOrderMutable().assign(inOrder.getArrayRef());
}
