//===- RowUses.cpp - Ops that work row by row -----------------------------===//

#include "RowUses.h"

#include "Builder/Generics.h"
#include "Builder/Products.h"
#include "Dialect/Internal/Internal.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Each tile reads all of a product's other factor, or adds to all its result.
/// So that must stay in a cache.
static constexpr int64_t kLargestSharedMatrix = int64_t{1} << 18;

static bool hasStaticRows(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getRank() > 0 && !type.getEncoding() &&
         type.getElementType().isSignlessIntOrIndexOrFloat() &&
         llvm::all_of(type.getShape().drop_front(),
                      [](int64_t size) { return size > 0; });
}

static bool isSmall(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return !type || (type.hasStaticShape() &&
                   type.getNumElements() <= kLargestSharedMatrix);
}

/// With the steps of the loop that walks the first dimension of `leader`.
static std::optional<RowUses> findAlong(linalg::LinalgOp op,
                                        OpOperand &leader) {
  AffineMap own = op.getMatchingIndexingMap(&leader);
  if (own.getNumResults() == 0 || !isa<AffineDimExpr>(own.getResult(0)))
    return std::nullopt;
  RowUses found = {{}, own.getDimPosition(0)};
  OpOperand *init = op.getDpsInitOperand(0);
  found.isSum = !op.getMatchingIndexingMap(init).isFunctionOfDim(found.loop);
  for (OpOperand &use : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&use);
    if (!map.isFunctionOfDim(found.loop)) {
      if ((&use == init || isMatrixProduct(op)) && !isSmall(use.get()))
        return std::nullopt;
    } else if (map.getResult(0) == own.getResult(0) &&
               !map.dropResult(0).isFunctionOfDim(found.loop)) {
      found.uses.push_back(&use);
    } else {
      return std::nullopt;
    }
  }
  auto add = dyn_cast_if_present<arith::AddFOp>(findCombiner(op));
  if (found.isSum && !(add && isa<Float32Type, Float64Type>(add.getType())))
    return std::nullopt;
  return found;
}

/// The values within `op` that are the number of its step.
static Values getStepNumbers(Operation *op, unsigned loop) {
  if (auto map = dyn_cast<StructuredOpInterface>(op))
    return {map.getItem().getArgument(0), map.getScalarArguments().front()};
  Values numbers;
  op->walk([&](linalg::IndexOp index) {
    if (index.getDim() == loop &&
        index->getParentOfType<linalg::LinalgOp>() == op)
      numbers.push_back(index);
  });
  return numbers;
}

/// The tensor from outside `op` whose row `number` picks, if it does.
static OpOperand *getExtracted(Operation *op, OpOperand &number) {
  auto read = dyn_cast<tensor::ExtractOp>(number.getOwner());
  return read && number.getOperandNumber() == 1 &&
                 !op->isAncestor(
                     read.getTensor().getParentBlock()->getParentOp())
             ? &read.getTensorMutable()
             : nullptr;
}

static std::optional<RowUses> findUses(linalg::LinalgOp op) {
  if (isa<linalg::FillOp>(op) || !op.hasPureTensorSemantics())
    return std::nullopt;
  std::optional<RowUses> found = findAlong(op, *op.getDpsInitOperand(0));
  return found ? found : findAlong(op, op->getOpOperand(0));
}

static std::optional<RowUses> findUses(MapItemsOp op) {
  StructuredOpInterface structured = op;
  RowUses found = {{&op.getDestMutable()}};
  for (OpOperand &use : op.getInOrderMutable())
    found.uses.push_back(&use);
  for (const ItemInput &input : structured.getInputs()) {
    if (llvm::count(input.access, Subscript::getItem()) > input.isPerItem())
      return std::nullopt;
    if (input.isPerItem())
      found.uses.push_back(input.operand);
  }
  return found;
}

static std::optional<RowUses> findUses(tensor::ConcatOp op) {
  if (op.getDim() == 0)
    return std::nullopt;
  return RowUses{
      llvm::to_vector(llvm::make_pointer_range(op->getOpOperands()))};
}

std::optional<RowUses> RowUses::find(Operation *op) {
  if (op->getNumResults() != 1 || !isMemoryEffectFree(op))
    return std::nullopt;
  auto found = TypeSwitch<Operation *, std::optional<RowUses>>(op)
                   .Case<linalg::LinalgOp, MapItemsOp, tensor::ConcatOp>(
                       [](auto known) { return findUses(known); })
                   .Default(std::nullopt);
  if (!found)
    return std::nullopt;
  for (Value number : getStepNumbers(op, found->loop))
    for (OpOperand &use : number.getUses())
      if (OpOperand *tensor = getExtracted(op, use))
        found->uses.push_back(tensor);
  auto isFit = [](OpOperand *use) { return hasStaticRows(use->get()); };
  if (!llvm::all_of(found->uses, isFit) ||
      !(found->isSum || hasStaticRows(op->getResult(0))))
    return std::nullopt;
  return found;
}

bool cpu::isRowView(Operation *op) {
  if (!(isReshape(op) || isa_and_present<tensor::ExtractSliceOp>(op)) ||
      !hasStaticRows(op->getOperand(0)) || !hasStaticRows(op->getResult(0)))
    return false;
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return slice.getOffsets().empty() && slice.getStaticOffsets()[0] == 0 &&
           slice.hasUnitStride() &&
           slice.getType().getRank() == slice.getSourceType().getRank();
  auto countInRow = [](Value tensor) {
    return ShapedType::getNumElements(
        getTensorType(tensor).getShape().drop_front());
  };
  return countInRow(op->getOperand(0)) == countInRow(op->getResult(0));
}

Value cpu::skipRowViews(Value tensor) {
  while (isRowView(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

static RankedTensorType getTileType(Value whole) {
  auto shape = llvm::to_vector(getTensorType(whole).getShape());
  shape.front() = ShapedType::kDynamic;
  return getTensorType(whole).clone(shape);
}

Value cpu::emitViewOfTile(Emitter &e, Operation *op, Value source, Tile tile) {
  RankedTensorType type = getTileType(op->getResult(0));
  SmallVector<OpFoldResult> sizes =
      getMixedValues(type.getShape(), tile.count.value, e);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tensor::CastOp) { return source; })
      .Case([&](tensor::CollapseShapeOp view) {
        return tensor::CollapseShapeOp::create(e, type, source,
                                               view.getReassociationIndices());
      })
      .Case([&](tensor::ExpandShapeOp view) {
        return tensor::ExpandShapeOp::create(
            e, type, source, view.getReassociationIndices(), sizes);
      })
      .Case([&](tensor::ExtractSliceOp view) {
        return tensor::ExtractSliceOp::create(e, type, source,
                                              view.getMixedOffsets(), sizes,
                                              view.getMixedStrides());
      });
}

/// Within `op`, all but the reads of rows need the step's number in the whole.
static void offsetStepNumbers(Emitter &e, Operation *op, unsigned loop,
                              Index first) {
  OpBuilder::InsertionGuard guard(e);
  for (Value number : getStepNumbers(op, loop)) {
    auto uses = llvm::to_vector(llvm::make_pointer_range(number.getUses()));
    e.setInsertionPointAfterValue(number);
    for (OpOperand *use : uses)
      if (!getExtracted(op, *use))
        use->set(e.index(number) + first);
  }
}

Value cpu::emitOnTile(Emitter &e, Operation *op, Tile tile,
                      function_ref<Value(OpOperand &)> getRows, Value sum) {
  RowUses own = *RowUses::find(op);
  DenseMap<OpOperand *, Value> rows;
  for (OpOperand *use : own.uses)
    rows[use] = getRows(*use);
  IRMapping mapping;
  Operation *copy = e.clone(*op, mapping);
  for (auto [use, tensor] : rows)
    mapping.lookup(use->getOwner())
        ->setOperand(use->getOperandNumber(), tensor);
  if (own.isSum)
    cast<linalg::LinalgOp>(copy).setDpsInitOperand(0, sum);
  else
    copy->getResult(0).setType(getTileType(op->getResult(0)));
  if (auto map = dyn_cast<MapItemsOp>(copy))
    map.getNumItemsMutable().set(tile.count);
  offsetStepNumbers(e, copy, own.loop, tile.first);
  return copy->getResult(0);
}
