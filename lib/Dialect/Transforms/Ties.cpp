//===- Ties.cpp - Which results update which arguments --------------------===//

#include "Ties.h"

#include "segops/Dialect/IR/Segops.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::segops;

/// The values that control flow can pass to `value`, if it is an input of a
/// region or a result of an op that has some.
static SmallVector<Value> getPredecessors(Value value) {
  Operation *owner = value.getDefiningOp();
  auto branch = dyn_cast<RegionBranchOpInterface>(
      owner ? owner : value.getParentBlock()->getParentOp());
  if (!branch)
    return {};
  RegionBranchInverseSuccessorMapping sources;
  branch.getSuccessorInputOperandMapping(sources);
  return llvm::map_to_vector(sources.lookup(value),
                             [](OpOperand *source) { return source->get(); });
}

std::optional<Tie> segops::findTie(func::FuncOp func, Value result) {
  std::optional<unsigned> argument;
  bool scattered = false, locked = false;
  SetVector<Value> worklist;
  worklist.insert(result);
  for (size_t next = 0; next < worklist.size(); ++next) {
    Value value = worklist[next];
    if (auto scatter = value.getDefiningOp<ScatterMinOp>()) {
      scattered = true;
      locked |= scatter.getUseLocking();
      worklist.insert(scatter.getRef());
    } else if (auto cast = value.getDefiningOp<tensor::CastOp>()) {
      worklist.insert(cast.getSource());
    } else if (llvm::is_contained(func.getArguments(), value)) {
      if (argument)
        return std::nullopt;
      argument = llvm::cast<BlockArgument>(value).getArgNumber();
    } else {
      SmallVector<Value> predecessors = getPredecessors(value);
      if (predecessors.empty())
        return std::nullopt;
      worklist.insert_range(predecessors);
    }
  }
  if (!argument || !scattered)
    return std::nullopt;
  return Tie{*argument, locked};
}
