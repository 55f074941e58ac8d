//===- ExpectedSizes.cpp - About how large a dynamic size will be ---------===//

#include "ExpectedSizes.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::segops;

static constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

namespace {
/// It gives up after a number of steps, since formulas share their parts.
class Estimator {
public:
  double ofSize(Value tensor, int64_t dim);
  double ofIndex(OpFoldResult index);

private:
  double ofResult(ResultSize size);
  double ofCount(Value tensor, ArrayRef<int64_t> dims);

  int stepsLeft = 1000;
};
} // namespace

static double readHint(BlockArgument argument, int64_t dim) {
  auto func = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  if (!func || !argument.getOwner()->isEntryBlock())
    return kUnknown;
  auto sizes = func.getArgAttrOfType<DenseI64ArrayAttr>(argument.getArgNumber(),
                                                        kExpectedSizesAttrName);
  return sizes && dim < sizes.size() && sizes[dim] >= 0 ? sizes[dim] : kUnknown;
}

double Estimator::ofCount(Value tensor, ArrayRef<int64_t> dims) {
  double count = 1;
  for (int64_t dim : dims)
    count *= ofSize(tensor, dim);
  return count;
}

double Estimator::ofResult(ResultSize size) {
  if (size.kind == ResultSize::Kind::Dimension)
    return ofSize(size.source, size.dim) + size.offset;
  if (size.kind == ResultSize::Kind::Operand)
    return ofIndex(size.source) + size.offset;
  return kUnknown;
}

double Estimator::ofSize(Value tensor, int64_t dim) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || dim < 0 || dim >= type.getRank() || --stepsLeft < 0)
    return kUnknown;
  if (!type.isDynamicDim(dim))
    return type.getDimSize(dim);
  auto result = dyn_cast<OpResult>(tensor);
  if (!result)
    return readHint(cast<BlockArgument>(tensor), dim);
  return TypeSwitch<Operation *, double>(result.getOwner())
      .Case([&](DestinationStyleOpInterface op) {
        return ofSize(op.getTiedOpOperand(result)->get(), dim);
      })
      .Case([&](ResultShapeOpInterface op) {
        ResultShape shape = op.describeResult(result.getResultNumber());
        return shape.hasRank ? ofResult(shape.sizes[dim]) : kUnknown;
      })
      .Case<tensor::CastOp, tensor::BitcastOp>(
          [&](auto op) { return ofSize(op.getSource(), dim); })
      .Case([&](tensor::EmptyOp op) { return ofIndex(op.getDynamicSize(dim)); })
      .Case([&](tensor::ExpandShapeOp op) {
        return ofIndex(op.getMixedOutputShape()[dim]);
      })
      .Case([&](tensor::CollapseShapeOp op) {
        return ofCount(op.getSrc(), op.getReassociationIndices()[dim]);
      })
      .Case([&](tensor::ExtractSliceOp op) {
        return ofIndex(op.getSizes()[type.getDynamicDimIndex(dim)]);
      })
      .Case([&](tensor::ConcatOp op) {
        if (static_cast<int64_t>(op.getDim()) != dim)
          return ofSize(op.getInputs().front(), dim);
        double total = 0;
        for (Value part : op.getInputs())
          total += ofSize(part, dim);
        return total;
      })
      .Default(kUnknown);
}

double Estimator::ofIndex(OpFoldResult index) {
  if (std::optional<int64_t> number = getConstantIntValue(index))
    return *number;
  auto value = cast<Value>(index);
  if (auto argument = dyn_cast<BlockArgument>(value))
    return readHint(argument, 0);
  if (--stepsLeft < 0)
    return kUnknown;
  Operation *op = value.getDefiningOp();
  auto operand = [&](unsigned number) {
    return ofIndex(op->getOperand(number));
  };
  return TypeSwitch<Operation *, double>(op)
      .Case([&](tensor::DimOp read) {
        return ofSize(read.getSource(), read.getConstantIndex().value_or(-1));
      })
      .Case([&](CheckOp check) {
        return ofIndex(
            check.getForwarded()[cast<OpResult>(value).getResultNumber()]);
      })
      .Case([&](arith::AddIOp) { return operand(0) + operand(1); })
      .Case([&](arith::SubIOp) { return operand(0) - operand(1); })
      .Case([&](arith::MulIOp) { return operand(0) * operand(1); })
      .Case<arith::MaxSIOp, arith::MinSIOp>([&](auto) {
        double lhs = operand(0), rhs = operand(1);
        if (std::isunordered(lhs, rhs))
          return kUnknown;
        return isa<arith::MaxSIOp>(op) ? std::max(lhs, rhs)
                                       : std::min(lhs, rhs);
      })
      .Default(kUnknown);
}

LogicalResult segops::verifyExpectedSizes(FunctionOpInterface function) {
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes())) {
    Attribute given = function.getArgAttr(number, kExpectedSizesAttrName);
    auto sizes = dyn_cast_if_present<DenseI64ArrayAttr>(given);
    auto tensor = dyn_cast<RankedTensorType>(type);
    int64_t count = tensor ? tensor.getRank() : 1;
    if (given && (!sizes || sizes.size() != count))
      return function.emitError()
             << "expected " << kExpectedSizesAttrName << " of argument #"
             << number << " to be an array<i64> of length " << count;
  }
  return success();
}

double segops::estimateSize(Value tensor, int64_t dim) {
  return Estimator().ofSize(tensor, dim);
}

void segops::expectSizesOf(Value like, BlockArgument argument) {
  auto type = dyn_cast<RankedTensorType>(like.getType());
  SmallVector<int64_t> sizes;
  bool addsToType = false;
  for (int64_t dim : llvm::seq(type ? type.getRank() : 0)) {
    double size = estimateSize(like, dim);
    bool isKnown = size >= 0 && size < 0x1p62;
    sizes.push_back(isKnown ? static_cast<int64_t>(size) : -1);
    addsToType |= isKnown && type.isDynamicDim(dim);
  }
  if (addsToType)
    cast<func::FuncOp>(argument.getOwner()->getParentOp())
        .setArgAttr(argument.getArgNumber(), kExpectedSizesAttrName,
                    DenseI64ArrayAttr::get(like.getContext(), sizes));
}
