//===- Arithmetic.cpp - Guards of divisions and of loop steps -------------===//

#include "Guard.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::segops;

/// `use`, unless it is null, is the operand that `divisor` is.
static void checkDivision(Guard &guard, Value dividend, Value divisor,
                          bool isSigned, OpOperand *use) {
  Emitter &e = guard.e;
  Type type = dividend.getType();
  auto equals = [&](Value operand, const APInt &number) {
    Value constant =
        arith::ConstantOp::create(e, e.getIntegerAttr(type, number));
    return Bool{&e, e.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq,
                                                  operand, constant)};
  };
  unsigned bits = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                 : type.getIntOrFloatBitWidth();
  auto check = [&](Bool condition, StringRef message) {
    if (use)
      guard.check(condition, message, e.index(dividend), *use);
    else
      guard.check(condition, message, e.index(dividend));
  };
  check(!equals(divisor, APInt::getZero(bits)), "{0} is divided by 0");
  if (!isSigned)
    return;
  Bool byMinusOne = equals(divisor, APInt::getAllOnes(bits));
  check(!(equals(dividend, APInt::getSignedMinValue(bits)) & byMinusOne),
        "{0} divided by -1 overflows");
}

static void guardDivision(Operation *op, bool isSigned) {
  Guard guard(op);
  Emitter &e = guard.e;
  Type type = op->getResult(0).getType();
  if (type.isIntOrIndex())
    return checkDivision(guard, op->getOperand(0), op->getOperand(1), isSigned,
                         &op->getOpOperand(1));
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return;
  auto flat = VectorType::get(vector.getNumElements(), vector.getElementType());
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value each) {
    return e.createOrFold<vector::ShapeCastOp>(flat, each);
  });
  e.forRange(0, flat.getNumElements(), [&](Index lane) {
    auto lanes = llvm::map_to_vector(operands, [&](Value each) -> Value {
      return vector::ExtractOp::create(e, each, OpFoldResult(lane.value));
    });
    checkDivision(guard, lanes[0], lanes[1], isSigned, nullptr);
  });
}

static void guardSteps(Operation *loop, MutableOperandRange steps,
                       bool isUnsigned = false) {
  Guard guard(loop);
  for (OpOperand &use : steps) {
    Index step = guard.e.index(use.get());
    guard.check(isUnsigned ? step != 0 : step > 0, "step {0} is not positive",
                step, use);
  }
}

bool segops::guardArithmetic(Operation *op) {
  if (isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
          arith::FloorDivSIOp, index::DivSOp, index::RemSOp, index::CeilDivSOp,
          index::FloorDivSOp>(op))
    guardDivision(op, /*isSigned=*/true);
  else if (isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp,
               index::DivUOp, index::RemUOp, index::CeilDivUOp>(op))
    guardDivision(op, /*isSigned=*/false);
  else if (auto loop = dyn_cast<scf::ForOp>(op))
    guardSteps(op, loop.getStepMutable(), loop.getUnsignedCmp());
  else if (auto loop = dyn_cast<scf::ForallOp>(op))
    guardSteps(op, loop.getDynamicStepMutable());
  else if (auto loop = dyn_cast<scf::ParallelOp>(op))
    guardSteps(op, loop.getStepMutable());
  else
    return false;
  return true;
}
