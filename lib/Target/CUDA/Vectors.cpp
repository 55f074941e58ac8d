//===- Vectors.cpp - A few neighbouring columns for each lane -------------===//

#include "Vectors.h"

#include "Support/Types.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

bool simt::fitsInVectors(Type type) {
  return type.isIntOrFloat() && type.getIntOrFloatBitWidth() >= 8;
}

static llvm::Align getAlignment(Value memref, int64_t length) {
  return llvm::Align(std::min(
      kVectorBytes, length * getElementSize(getElementTypeOrSelf(memref))));
}

Values simt::emitVectorLoad(Emitter &e, Value memref, ArrayRef<Value> indices,
                            int64_t length) {
  if (length == 1)
    return {e.load(memref, indices)};
  return emitUnpacked(
      e, vector::LoadOp::create(
             e, VectorType::get(length, getElementTypeOrSelf(memref)), memref,
             indices, /*nontemporal=*/false, getAlignment(memref, length)));
}

void simt::emitVectorStore(Emitter &e, ValueRange elements, Value memref,
                           ArrayRef<Value> indices) {
  auto length = static_cast<int64_t>(elements.size());
  if (length == 1)
    return e.store(elements[0], memref, indices);
  vector::StoreOp::create(e, emitPacked(e, elements), memref, indices,
                          /*nontemporal=*/false, getAlignment(memref, length));
}

Value simt::emitPacked(Emitter &e, ValueRange elements) {
  if (elements.size() == 1)
    return elements[0];
  return vector::FromElementsOp::create(
      e, VectorType::get(std::ssize(elements), elements[0].getType()),
      elements);
}

Values simt::emitUnpacked(Emitter &e, Value packed) {
  if (!isa<VectorType>(packed.getType()))
    return {packed};
  return vector::ToElementsOp::create(e, packed).getResults();
}

Bool simt::emitIsAligned(Emitter &e, Value memref, int64_t length) {
  auto [strides, offset] =
      cast<MemRefType>(memref.getType()).getStridesAndOffset();
  auto layout = memref::ExtractStridedMetadataOp::create(e, memref);
  auto get = [&](int64_t number, Value value) {
    return ShapedType::isDynamic(number) ? e.index(value) : e.index(number);
  };
  Bool aligned = get(offset, layout.getOffset()) % length == 0;
  if (!cast<MemRefType>(memref.getType()).getLayout().isIdentity()) {
    Index address =
        e.index(memref::ExtractAlignedPointerAsIndexOp::create(e, memref));
    aligned =
        (address % static_cast<int64_t>(getAlignment(memref, length).value()) ==
         0) &
        aligned;
  }
  for (auto [dim, stride] : llvm::enumerate(strides)) {
    Index found = get(stride, layout.getStrides()[dim]);
    aligned = aligned &
              (dim + 1 == strides.size() ? found == 1 : found % length == 0);
  }
  return aligned;
}

ColumnCode::ColumnCode(Block &block) : block(block) {
  Value column = block.getArgument(0);
  auto varies = [&](Value value) {
    return value == column || varying.contains(value.getDefiningOp());
  };
  auto noteIfAlongRow = [&](auto access) {
    ValueRange indices = access.getIndices();
    MemRefType type = access.getMemRefType();
    if (indices.empty() || indices.back() != column ||
        llvm::any_of(indices.drop_back(), varies) ||
        access.getMemRef().getParentBlock() == &block ||
        !fitsInVectors(type.getElementType()) || !type.isLastDimUnitStride())
      return;
    rowAccesses.insert(access);
    rowBuffers.insert(access.getMemRef());
  };
  for (Operation &op : block.without_terminator()) {
    if (auto load = dyn_cast<memref::LoadOp>(op))
      noteIfAlongRow(load);
    if (auto store = dyn_cast<memref::StoreOp>(op))
      noteIfAlongRow(store);
    if (op.getNumRegions() > 0 || llvm::any_of(op.getOperands(), varies))
      varying.insert(&op);
  }
}

SmallVector<IRMapping> ColumnCode::emit(Emitter &e, Index first,
                                        ValueRange otherArguments,
                                        int64_t length) const {
  SmallVector<IRMapping> columns(length);
  for (auto [n, mapping] : llvm::enumerate(columns)) {
    mapping.map(block.getArgument(0), (first + static_cast<int64_t>(n)).value);
    mapping.map(block.getArguments().drop_front(), otherArguments);
  }
  auto inFirstColumn = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value each) { return columns[0].lookupOrDefault(each); });
  };
  for (Operation &op : block.without_terminator()) {
    if (!varying.contains(&op)) {
      Operation *shared = e.clone(op, columns[0]);
      for (IRMapping &mapping : columns)
        mapping.map(op.getResults(), shared->getResults());
    } else if (!rowAccesses.contains(&op)) {
      for (IRMapping &mapping : columns)
        e.clone(op, mapping);
    } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
      Values elements = llvm::map_to_vector(columns, [&](IRMapping &mapping) {
        return mapping.lookupOrDefault(store.getValue());
      });
      emitVectorStore(e, elements, store.getMemRef(),
                      inFirstColumn(store.getIndices()));
    } else {
      auto load = cast<memref::LoadOp>(op);
      Values elements = emitVectorLoad(
          e, load.getMemRef(), inFirstColumn(load.getIndices()), length);
      for (auto [mapping, element] : llvm::zip_equal(columns, elements))
        mapping.map(load.getResult(), element);
    }
  }
  return columns;
}
