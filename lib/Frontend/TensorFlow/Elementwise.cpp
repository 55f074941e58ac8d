//===- Elementwise.cpp - TensorFlow's arithmetic, which broadcasts --------===//

#include "Indices.h"
#include "Scalars.h"

#include "Builder/Strings.h"
#include "Builder/Types.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

/// The size of each dimension of the result. Adds to `fits` that those of the
/// operands are that or 1.
static SmallVector<Index> emitShape(Emitter &e, ArrayRef<Value> operands,
                                    Bool &fits) {
  int64_t rank = *llvm::max_element(llvm::map_to_vector(operands, getRank));
  SmallVector<Index> sizes(rank, e.index(1));
  for (Value operand : operands)
    for (auto [size, own] :
         llvm::zip(llvm::reverse(sizes),
                   llvm::to_vector(llvm::reverse(e.dims(operand))))) {
      if (own.getConstant() == 1 || isSameSize(size, own))
        continue;
      Index larger = own.getConstant() && !size.getConstant()
                         ? own
                         : e.select(size == 1, own, size);
      for (Index each : {size, own})
        if (each.value != larger.value)
          fits = fits & (e.select(each == 1, larger, each) == larger);
      size = larger;
    }
  return sizes;
}

/// How loops of `sizes` index `operand`; null if that depends on whether a
/// dynamic size turns out to be 1.
static AffineMap findMap(Emitter &e, Value operand, ArrayRef<Index> sizes) {
  SmallVector<AffineExpr> indices;
  size_t loop = sizes.size() - getRank(operand);
  for (Index own : e.dims(operand)) {
    if (isSameSize(own, sizes[loop]))
      indices.push_back(e.getAffineDimExpr(loop));
    else if (own.getConstant() == 1)
      indices.push_back(e.getAffineConstantExpr(0));
    else
      return {};
    ++loop;
  }
  return AffineMap::get(sizes.size(), 0, indices, e.getContext());
}

/// The element at `point` of a tensor that has no map.
static Value emitBroadcastRead(Emitter &e, Value tensor, ArrayRef<Index> sizes,
                               ArrayRef<Index> point) {
  Values indices;
  for (auto [size, at] : llvm::zip_equal(sizes, point.take_back(sizes.size())))
    indices.push_back(e.select(size == 1, 0, at));
  auto read = tensor::ExtractOp::create(e, tensor, indices);
  read->setAttr(kInBoundsAttrName, e.getUnitAttr());
  return read;
}

/// A tensor of `sizes`, with what `body` makes of an element of each operand.
/// A size of 1 broadcasts, even if it shows only at run time.
static Value emitBroadcast(Emitter &e, ArrayRef<Value> operands, Type element,
                           ArrayRef<Index> sizes,
                           function_ref<Value(ValueRange)> body) {
  Values tensors;
  SmallVector<Indexed> reads;
  SmallVector<AffineMap> maps;
  SmallVector<SmallVector<Index>> ownSizes;
  for (Value operand : operands) {
    tensors.push_back(emitSignless(e, operand));
    ownSizes.push_back(e.dims(operand));
    if (maps.emplace_back(findMap(e, operand, sizes)))
      reads.push_back({tensors.back(), maps.back()});
  }
  return emitElementwise(
      e, reads, element, sizes, [&](ValueRange read, ArrayRef<Index> point) {
        Values scalars;
        auto next = read.begin();
        for (auto [tensor, own, map] : llvm::zip_equal(tensors, ownSizes, maps))
          scalars.push_back(map ? *next++
                                : emitBroadcastRead(e, tensor, own, point));
        Value found = body(scalars);
        return found && found.getType() == getSignless(element) ? found
                                                                : nullptr;
      });
}

/// "Equal" or "NotEqual" of strings, of which the loops see the positions.
static Value emitStringComparison(Node &node, ArrayRef<Index> sizes) {
  Emitter &e = node.e;
  SmallVector<StringsToOffsetsOp> sides;
  Values positions;
  for (Value strings : node.operands) {
    sides.push_back(StringsToOffsetsOp::create(e, getVectorType(e.getI64Type()),
                                               getVectorType(e.getI8Type()),
                                               strings));
    positions.push_back(emitIota(e, e.dims(strings)));
  }
  return emitBroadcast(e, positions, e.getI1Type(), sizes, [&](ValueRange x) {
    SmallVector<Index> begins, lengths;
    for (auto [side, position] : llvm::zip_equal(sides, x)) {
      begins.push_back(e.loadIndex(side.getOffsets(), {e.index(position)}));
      lengths.push_back(
          e.loadIndex(side.getOffsets(), {e.index(position) + 1}) -
          begins.back());
    }
    Bool isAsLong = lengths[0] == lengths[1];
    auto compareByte = [&](Index i, ValueRange soFar) {
      Index byte = e.loadIndex(sides[0].getBytes(), {begins[0] + i});
      return Values{
          Bool{&e, soFar[0]} &
          (byte == e.loadIndex(sides[1].getBytes(), {begins[1] + i}))};
    };
    Bool isSame = {&e, e.fold(0, e.select(isAsLong, lengths[0], 0),
                              isAsLong.value, compareByte)[0]};
    return node.name == "Equal" ? isSame : !isSame;
  });
}

/// "BiasAdd" and the first "Select" do not broadcast freely. The latter may
/// have a condition for each row, which becomes a column.
static LogicalResult checkShapes(Node &node) {
  Emitter &e = node.e;
  Values &operands = node.operands;
  int64_t rank = getRank(operands[0]);
  if (node.name == "BiasAdd") {
    if (Attribute format = node.getAttribute("data_format");
        format && format != e.getStringAttr("NHWC"))
      return node.refuse() << "its data_format must be NHWC";
    if (rank < 2 || getRank(operands[1]) != 1)
      return node.refuse() << "it adds a vector to a tensor of rank 2 or more";
    Index length = e.dim(operands[1], 0);
    return node.check(length == e.dim(operands[0], rank - 1),
                      "its bias is not as long as the last dimension");
  }
  if (node.name != "Select")
    return success();
  Bool fits = emitSameShape(e, operands[1], operands[2]);
  if (rank == 1 && getRank(operands[1]) > 1) {
    SmallVector<Index> column(getRank(operands[1]), e.index(1));
    column[0] = e.dim(operands[0], 0);
    fits = fits & (column[0] == e.dim(operands[1], 0));
    operands[0] = emitReshape(e, operands[0], column);
  } else if (rank > 0) {
    fits = fits & emitSameShape(e, operands[0], operands[1]);
  }
  return node.check(fits, "its operands' shapes differ");
}

static Results importElementwise(Node &node) {
  Emitter &e = node.e;
  Values &operands = node.operands;
  Type from = getElementTypeOrSelf(operands.back()),
       to = getResultElement(node);
  // Only floats have bits to cut off.
  if (node.name == "Cast" && getFlag(node, "Truncate") && !from.isInteger() &&
      !to.isInteger() && from != to)
    return node.refuse()
           << "segops rounds floats, so its Truncate must be false";
  if (failed(checkShapes(node)))
    return failure();
  Bool fits = e.boolean(true);
  SmallVector<Index> sizes = emitShape(e, operands, fits);
  bool isEquality = node.name == "Equal" || node.name == "NotEqual";
  // With this flag, shapes that do not broadcast give one boolean. The rank of
  // the result is fixed now, so at run time they are still an error.
  if (isEquality &&
      node.getAttribute("incompatible_shape_error") == e.getBoolAttr(false) &&
      fits.getConstant() == false)
    return Values{emitFilled(e, e.boolean(node.name == "NotEqual"), {})};
  if (failed(node.check(fits, "its operands' sizes do not broadcast")))
    return failure();
  if (isEquality && llvm::all_of(ValueRange(operands).getTypes(), holdsStrings))
    return Values{emitStringComparison(node, sizes)};
  if (operands.size() != 3 && failed(checkNumbers(node)))
    return failure();
  Value result = emitBroadcast(e, operands, to, sizes, [&](ValueRange x) {
    return emitElement(node, x);
  });
  if (!result)
    return node.refuse() << "it is not supported for " << from << " to " << to;
  return Values{result};
}

std::optional<Rule> tensorflow::findElementwiseRule(StringRef name) {
  if (const Spelling *spelling = findSpelling(name))
    return Rule{spelling->name, importElementwise, spelling->arity};
  return std::nullopt;
}
