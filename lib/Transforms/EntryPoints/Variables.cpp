//===- Variables.cpp - Arguments that a framework keeps -------------------===//

#include "Variables.h"

#include "Builder/Generics.h"
#include "Ties.h"
#include "segops/Dialect/IR/Segops.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

bool segops::isVariable(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto func = argument
                  ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp())
                  : nullptr;
  return func && func.getArgAttr(argument.getArgNumber(), kVariableAttrName);
}

/// A dropped index names no row, so it could not be part of a gradient.
static bool readsRows(OpOperand &use) {
  auto gather = dyn_cast<GatherOp>(use.getOwner());
  return gather && &use == &gather.getParamsMutable() &&
         gather.getMode() != IndexMode::Drop;
}

static bool readsOnlyRows(Value value) {
  return llvm::any_of(value.getUses(), readsRows) &&
         llvm::all_of(value.getUses(), [](OpOperand &use) {
           return readsRows(use) || isa<tensor::DimOp>(use.getOwner());
         });
}

bool segops::isTable(Value value) {
  return isVariable(value) && readsOnlyRows(value);
}

static SmallVector<int64_t> getUpdatedArguments(func::FuncOp func) {
  auto numbers = func->getAttrOfType<DenseI64ArrayAttr>(kUpdatesAttrName);
  return llvm::to_vector(numbers ? numbers.asArrayRef() : ArrayRef<int64_t>());
}

SmallVector<int64_t> segops::getUpdatedVariables(func::FuncOp func) {
  return llvm::filter_to_vector(getUpdatedArguments(func), [&](int64_t number) {
    return number >= 0 && number < func.getNumArguments() &&
           isVariable(func.getArgument(number));
  });
}

/// Gives `tensor` elements of type `stored`, and with it the later versions
/// that end in the result `tie`. What else reads them still gets the old type.
static void retype(Value tensor, Type stored, const std::optional<Tie> &tie) {
  Type seen = getElementTypeOrSelf(tensor);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(tensor.getUses()));
  tensor.setType(cast<ShapedType>(tensor.getType()).clone(stored));
  for (OpOperand *use : uses) {
    Operation *op = use->getOwner();
    Emitter e(op);
    if (readsRows(*use)) {
      retype(op->getResult(0), stored, std::nullopt);
    } else if (tie && tie->links.contains(use)) {
      if (auto scatter = dyn_cast<ScatterOpInterface>(op))
        op->replaceUsesOfWith(
            scatter.getUpdates(),
            emitWithElements(e, scatter.getUpdates(), stored));
      retype(op->getResult(0), stored, tie);
    } else if (!isa<tensor::DimOp>(op) && !(tie && isa<func::ReturnOp>(op) &&
                                            tensor == tie->versions.front())) {
      use->set(emitWithElements(e, tensor, seen));
    }
  }
}

/// That of the result which gets the buffer of an argument, if there is one.
static std::optional<Tie> findTieOf(func::FuncOp func, unsigned argument) {
  if (llvm::is_contained(getUpdatedArguments(func), argument))
    for (Value result : func.front().getTerminator()->getOperands())
      if (std::optional<Tie> tie = findTie(func, result);
          tie && tie->argument == argument)
        return tie;
  return std::nullopt;
}

void segops::bindVariables(func::FuncOp func, ArrayRef<Type> stored) {
  Builder b(func);
  for (auto [argument, element] : llvm::zip(func.getArguments(), stored)) {
    std::optional<Tie> tie = findTieOf(func, argument.getArgNumber());
    if (!element || !(tie || readsOnlyRows(argument)))
      continue;
    func.setArgAttr(argument.getArgNumber(), kVariableAttrName,
                    b.getUnitAttr());
    if (element != getElementTypeOrSelf(argument))
      retype(argument, element, tie);
  }
  func->setAttr(kUpdatesAttrName,
                b.getDenseI64ArrayAttr(getUpdatedVariables(func)));
  func.setType(
      b.getFunctionType(func.front().getArgumentTypes(),
                        func.front().getTerminator()->getOperandTypes()));
}
