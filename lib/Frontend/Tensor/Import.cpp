//===- Import.cpp - tensor.gather and tensor.scatter as segops ------------===//
//
// The dimensions that are indexed move to the front and merge into one, so that
// each coordinate names a row.
//
//===----------------------------------------------------------------------===//

#include "Builder/Generics.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::segops {
#define GEN_PASS_DEF_IMPORTTENSOROPSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static bool isWholeBytes(Type type) {
  return type.isInteger() && !type.isSignedInteger() &&
         llvm::is_contained({8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth());
}

static bool isSupported(Operation *op) {
  auto isEncoded = [](Type type) {
    return cast<RankedTensorType>(type).getEncoding() != nullptr;
  };
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (llvm::any_of(op->getOperandTypes(), isEncoded))
    return false;
  if (auto complexType = dyn_cast<ComplexType>(element))
    return isa<Float32Type, Float64Type>(complexType.getElementType());
  return isWholeBytes(element) || element.isSignlessInteger(1) ||
         isa<BFloat16Type, Float16Type, Float32Type, Float64Type>(element);
}

/// `tensor` with dimensions of size 1 added or removed.
static Value emitReshaped(Emitter &e, Value tensor, ArrayRef<Index> sizes) {
  if (getRank(tensor) == std::ssize(sizes))
    return tensor;
  return emitUnflatten(e, emitFlatten(e, tensor), sizes);
}

namespace {
/// A tensor as rows, and coordinates in it as the numbers of those.
class IndexedRows {
public:
  IndexedRows(Emitter &e, Value tensor, ArrayRef<int64_t> dims,
              Value coordinates);

  /// The sizes of the rows that the coordinates name, all together.
  SmallVector<Index> getTakenSizes(bool keepsIndexedDims) const;
  /// New `rows` in the shape of the tensor.
  Value restore(Value rows) const;

  Value rows, numbers;

private:
  Value emitNumbers(Value coordinates) const;

  Emitter &e;
  ArrayRef<int64_t> dims;
  SmallVector<int64_t> order;
  SmallVector<Index> sizes, batchSizes;
};
} // namespace

IndexedRows::IndexedRows(Emitter &e, Value tensor, ArrayRef<int64_t> dims,
                         Value coordinates)
    : e(e), dims(dims), order(dims), sizes(e.dims(tensor)),
      batchSizes(e.dims(coordinates)) {
  batchSizes.pop_back();
  SmallVector<ReassociationIndices> groups = {
      llvm::to_vector<2>(llvm::seq(std::ssize(dims)))};
  for (int64_t dim : llvm::seq(getRank(tensor))) {
    if (llvm::is_contained(dims, dim))
      continue;
    groups.push_back({std::ssize(order)});
    order.push_back(dim);
  }
  rows = emitTranspose(e, tensor, order);
  if (dims.size() > 1)
    rows = tensor::CollapseShapeOp::create(e, rows, groups);
  numbers = emitNumbers(coordinates);
}

Value IndexedRows::emitNumbers(Value coordinates) const {
  Type element = getElementTypeOrSelf(coordinates);
  if (dims.size() == 1 && (element.isIndex() || isWholeBytes(element)))
    return emitReshaped(e, coordinates, batchSizes);
  auto load = [&](ArrayRef<Index> batch, size_t position) {
    Values at = getValues(batch);
    at.push_back(e.index(static_cast<int64_t>(position)));
    return e.loadIndex(coordinates, at);
  };
  Value dest = emitEmpty(e, e.getIndexType(), batchSizes);
  // A gather of empty rows checks one coordinate. Unlike a `cf.assert`, its
  // error reaches a host's handler.
  for (size_t position : llvm::seq(dims.size())) {
    Value along = emitGenerate(
        e, dest, [&](ArrayRef<Index> batch) { return load(batch, position); });
    Value empty =
        emitEmpty(e, e.getI1Type(), {sizes[dims[position]], e.index(0)});
    GatherOp::create(e, empty, along);
  }
  return emitGenerate(e, dest, [&](ArrayRef<Index> batch) {
    Index number = e.index(0);
    for (auto [position, dim] : llvm::enumerate(dims)) {
      Index coordinate = load(batch, position);
      number = number * sizes[dim] + coordinate;
    }
    return number;
  });
}

SmallVector<Index> IndexedRows::getTakenSizes(bool keepsIndexedDims) const {
  SmallVector<Index> taken = batchSizes;
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    if (!llvm::is_contained(dims, static_cast<int64_t>(dim)))
      taken.push_back(size);
    else if (keepsIndexedDims)
      taken.push_back(e.index(1));
  }
  return taken;
}

Value IndexedRows::restore(Value rows) const {
  return emitTranspose(e, emitReshaped(e, rows, applyPermutation(sizes, order)),
                       invertPermutationVector(order));
}

static Value convert(Emitter &e, tensor::GatherOp op) {
  IndexedRows source(e, op.getSource(), op.getGatherDims(), op.getIndices());
  Value taken = GatherOp::create(e, source.rows, source.numbers);
  bool keepsIndexedDims = op.getType().getRank() > getRank(taken);
  return emitReshaped(e, taken, source.getTakenSizes(keepsIndexedDims));
}

static Value convert(Emitter &e, tensor::ScatterOp op) {
  IndexedRows dest(e, op.getDest(), op.getScatterDims(), op.getIndices());
  Value updates = emitReshaped(e, op.getSource(),
                               dest.getTakenSizes(/*keepsIndexedDims=*/false));
  return dest.restore(
      ScatterUpdateOp::create(e, dest.rows, dest.numbers, updates));
}

template <typename OpTy>
static void replace(OpTy op) {
  if (!isSupported(op))
    return;
  Emitter e(op);
  IRRewriter(e).replaceOp(op,
                          emitCast(e, convert(e, op), op.getType().getShape()));
}

namespace {
struct ImportTensorOpsPass final
    : segops::impl::ImportTensorOpsPassBase<ImportTensorOpsPass> {
  void runOnOperation() override {
    getOperation()->walk(replace<tensor::GatherOp>);
    getOperation()->walk(replace<tensor::ScatterOp>);
  }
};
} // namespace
