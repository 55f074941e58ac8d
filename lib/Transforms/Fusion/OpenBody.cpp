//===- OpenBody.cpp - A primitive's value while ops fuse into it ----------===//

#include "OpenBody.h"

#include "Builder/Combiner.h"
#include "Builder/Generics.h"
#include "Builder/ItemReader.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::segops;

using Part = Domain::Part;

static scf::ExecuteRegionOp createHolder(Operation *root) {
  OpBuilder detached(root->getContext());
  return scf::ExecuteRegionOp::create(detached, root->getLoc(), TypeRange());
}

OpenBody::OpenBody(Operation *root)
    : outer(root), e(root), holder(createHolder(root)),
      body(holder->getRegion().emplaceBlock()),
      domain(e, body, /*sizesAreChecked=*/true) {
  e.setInsertionPointToEnd(&body);
}

OpenBody::OpenBody(StructuredOpInterface op) : OpenBody(op.getOperation()) {
  Values scalars = {domain.addDimension(Part::Item)};
  for (Value scalar : op.getYieldedScalars()) {
    scalars.push_back(body.addArgument(scalar.getType(), scalar.getLoc()));
    carried.map(scalars.back(), scalar);
  }
  SmallVector<Index> row = getRowShape(outer, op.getRow(), op.getDest());
  Values indices = llvm::map_to_vector(
      row, [&](Index size) { return domain.addDimension(Part::Row, size); });
  YieldOp::create(e, inlineValue(op, domain.join(indices, row), scalars));
}

OpenBody::OpenBody(linalg::LinalgOp op, Operation *sum)
    : OpenBody(op.getOperation()) {
  auto sizes = llvm::map_to_vector(
      op.createLoopRanges(outer, op.getLoc()), [&](const Range &range) {
        return outer.index(
            getValueOrCreateConstantIndexOp(outer, op.getLoc(), range.size));
      });
  // The dimensions are those of the result, and the first numbers the items.
  AffineMap output = op.getIndexingMapsArray().back();
  Values point(sizes.size());
  for (unsigned dim : llvm::seq(output.getNumResults())) {
    unsigned loop = output.getDimPosition(dim);
    point[loop] = dim == 0 ? domain.addDimension(Part::Item)
                           : domain.addDimension(Part::Row, sizes[loop]);
  }
  if (!sum) {
    YieldOp::create(e, inlineLinalg(op, point));
    return;
  }
  point.back() = domain.addDimension(Part::Sum, sizes.back());
  Value old = body.addArgument(sum->getResult(0).getType(), op.getLoc());
  Operation *add = inlineLinalg(op, point, old).front().getDefiningOp();
  YieldOp::create(e, add->getOperand(add->getOperand(0) == old ? 1 : 0));
  add->erase();
}

Value OpenBody::read(Value tensor, ArrayRef<Value> indices, bool isGathered) {
  Value element = e.load(tensor, indices);
  // The read of a constant may fold.
  if (auto op = element.getDefiningOp<tensor::ExtractOp>();
      op && op->getBlock() == &body)
    newReads.push_back({op, isGathered});
  return element;
}

Values OpenBody::inlineValue(StructuredOpInterface op, Value column,
                             ArrayRef<Value> scalars) {
  SmallVector<Index> row = getRowShape(outer, op.getRow(), op.getDest());
  Values place = domain.split(column, row), arguments = place;
  llvm::append_range(arguments, scalars);
  for (const ItemInput &input : op.getInputs()) {
    Values indices = llvm::map_to_vector(input.access, [&](Subscript each) {
      size_t rank = each.last - each.first;
      return each.isScalar()
                 ? scalars[each.getScalarNumber()]
                 : domain.join(ArrayRef(place).slice(each.first, rank),
                               ArrayRef(row).slice(each.first, rank));
    });
    arguments.push_back(read(input.getArray(), indices, input.isGathered()));
  }
  return inlineRegion(e, op.getValue(), arguments);
}

Values OpenBody::inlineLinalg(linalg::LinalgOp op, ArrayRef<Value> point,
                              Value old) {
  return inlineIteration(e, op, point, [&](OpOperand &use) {
    return old && op.isDpsInit(&use)
               ? old
               : read(use.get(), emitOperandIndices(e, op, use, point));
  });
}

void OpenBody::inlineProducer(tensor::ExtractOp read) {
  e.setInsertionPoint(read);
  Value tensor = read.getTensor();
  Values indices = read.getIndices();
  for (Operation *step = tensor.getDefiningOp(); isReshape(step);
       step = tensor.getDefiningOp()) {
    SmallVector<Index> from = outer.dims(tensor);
    tensor = step->getOperand(0);
    indices = domain.reshape(step, indices, from, outer.dims(tensor));
  }
  Values element;
  if (auto map = tensor.getDefiningOp<MapItemsOp>()) {
    element =
        inlineValue(map, indices[1],
                    inlineItem(e, map.getItem(), e.index(indices[0])).scalars);
  } else {
    auto op = tensor.getDefiningOp<linalg::LinalgOp>();
    AffineMap output = op.getIndexingMapsArray().back();
    Values point(indices.size());
    for (auto [dim, index] : llvm::enumerate(indices))
      point[output.getDimPosition(dim)] = index;
    element = inlineLinalg(op, point);
  }
  read.replaceAllUsesWith(element.front());
  read.erase();
}
