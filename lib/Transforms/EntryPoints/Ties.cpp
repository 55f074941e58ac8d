//===- Ties.cpp - Which results update which arguments --------------------===//

#include "Ties.h"

#include "Builder/Tensors.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::segops;

/// The uses through which `value` continues an earlier tensor.
static SmallVector<OpOperand *> getLinks(Value value) {
  if (auto scatter = value.getDefiningOp<ScatterOpInterface>())
    return {&scatter.getRefMutable()};
  if (auto cast = value.getDefiningOp<tensor::CastOp>())
    return {&cast.getSourceMutable()};
  Operation *owner = value.getDefiningOp();
  auto branch = dyn_cast<RegionBranchOpInterface>(
      owner ? owner : value.getParentBlock()->getParentOp());
  if (!branch)
    return {};
  RegionBranchInverseSuccessorMapping sources;
  branch.getSuccessorInputOperandMapping(sources);
  return sources.lookup(value);
}

std::optional<Tie> segops::findTie(func::FuncOp func, Value result) {
  Tie tie{};
  int numArguments = 0;
  bool scattered = false;
  tie.versions.insert(result);
  for (size_t next = 0; next < tie.versions.size(); ++next) {
    Value value = tie.versions[next];
    if (llvm::is_contained(func.getArguments(), value)) {
      tie.argument = cast<BlockArgument>(value).getArgNumber();
      ++numArguments;
      continue;
    }
    if (auto scatter = value.getDefiningOp<ScatterOpInterface>()) {
      scattered = true;
      tie.locked |= scatter.getUseLocking();
    }
    SmallVector<OpOperand *> links = getLinks(value);
    if (links.empty())
      return std::nullopt;
    for (OpOperand *link : links) {
      tie.links.insert(link);
      tie.versions.insert(link->get());
    }
  }
  if (numArguments != 1 || !scattered)
    return std::nullopt;
  return tie;
}

/// Whether `use`, or a use of a view that it makes, may write in place.
static bool mayWrite(OpOperand &use,
                     const bufferization::AnalysisState &state) {
  Operation *op = use.getOwner();
  if (auto scatter = dyn_cast<ScatterOpInterface>(op))
    return &use == &scatter.getRefMutable();
  if (isSegopsOp(op) || isa<func::ReturnOp>(op))
    return false;
  auto isWrittenThrough = [&](bufferization::AliasingValue view) {
    return llvm::any_of(view.value.getUses(),
                        [&](OpOperand &next) { return mayWrite(next, state); });
  };
  return op->hasTrait<OpTrait::IsTerminator>() ||
         state.bufferizesToMemoryWrite(use) ||
         llvm::any_of(state.getAliasingValues(use), isWrittenThrough);
}

void segops::protectTie(const Tie &tie) {
  bufferization::BufferizationOptions options;
  bufferization::AnalysisState state(options);
  for (Value version : tie.versions) {
    for (OpOperand &use : llvm::make_early_inc_range(version.getUses())) {
      if (tie.links.contains(&use) || !mayWrite(use, state))
        continue;
      Emitter e(use.getOwner());
      auto type = cast<RankedTensorType>(version.getType());
      auto linalgOp = dyn_cast<linalg::LinalgOp>(use.getOwner());
      if (linalgOp && !linalgOp.payloadUsesValueFromOperand(&use) &&
          linalgOp.getMatchingIndexingMap(&use).isPermutation())
        use.set(emitEmpty(e, type.getElementType(), e.dims(version)));
      else
        use.set(bufferization::AllocTensorOp::create(e, type, ValueRange(),
                                                     version));
    }
  }
}
