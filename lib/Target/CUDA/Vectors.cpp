//===- Vectors.cpp - A few neighbouring columns for each lane -------------===//

#include "Vectors.h"

#include "Builder/Types.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include <numeric>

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
                            int64_t length, bool isStreamed) {
  if (length == 1)
    return {e.load(memref, indices)};
  return emitUnpacked(
      e,
      vector::LoadOp::create(
          e, VectorType::get(length, getElementTypeOrSelf(memref)), memref,
          indices, /*nontemporal=*/isStreamed, getAlignment(memref, length)));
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
  // The runtime aligns a dense buffer, but a host may not have.
  auto func = layout->getParentOfType<func::FuncOp>();
  if ((func && isKernel(func)) ||
      !cast<MemRefType>(memref.getType()).getLayout().isIdentity()) {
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

Reach simt::getReach(Value memref, bool varies, bool isContiguous) {
  auto type = cast<MemRefType>(memref.getType());
  if (!varies)
    return Reach::Shared;
  return isContiguous && fitsInVectors(type.getElementType()) &&
                 type.isLastDimUnitStride()
             ? Reach::Contiguous
             : Reach::Scattered;
}

Values simt::emitLoads(Emitter &e, Value memref, Reach reach, int64_t length,
                       function_ref<Values(int64_t)> getIndices,
                       bool isStreamed) {
  if (reach == Reach::Contiguous)
    return emitVectorLoad(e, memref, getIndices(0), length, isStreamed);
  Values elements;
  for (int64_t n : llvm::seq(length))
    elements.push_back(n > 0 && reach == Reach::Shared
                           ? elements.front()
                           : e.load(memref, getIndices(n)));
  return elements;
}

int64_t simt::getVectorLength(Index width, ArrayRef<Value> arrays,
                              int64_t most) {
  for (Value array : arrays)
    most = std::min(most,
                    kVectorBytes / getElementSize(getElementTypeOrSelf(array)));
  return std::gcd(width.getConstant().value_or(0), most);
}

void simt::chooseVectors(Index width, ArrayRef<Value> arrays, int64_t length,
                         function_ref<void(int64_t)> body) {
  if (length == 1)
    return body(1);
  Emitter &e = *width.e;
  Bool isAligned = width % length == 0;
  for (Value array : arrays)
    isAligned = emitIsAligned(e, array, length) & isAligned;
  e.when(isAligned, [&] { body(length); }, [&] { body(1); });
}

static Reach getInputReach(const ItemReader &reader, const ItemInput &input) {
  int64_t last = std::ssize(reader.row) - 1;
  return getReach(input.getArray(), input.variesAlong(last),
                  input.isContiguousAlong(last));
}

Values simt::getContiguousInputs(const ItemReader &reader) {
  Values arrays;
  for (const ItemInput &input : reader.inputs)
    if (getInputReach(reader, input) == Reach::Contiguous)
      arrays.push_back(input.getArray());
  return arrays;
}

SmallVector<Values> simt::emitColumns(const ItemReader &reader, Index first,
                                      ValueRange scalars,
                                      ArrayRef<Value> wanted, int64_t length) {
  SmallVector<Index> start = emitIndicesAt(first, reader.row);
  auto columns = llvm::map_to_vector(llvm::seq(length), [&](int64_t n) {
    Column column(first + n, start);
    column.indices.back() = start.back() + n;
    return column;
  });
  auto elements =
      llvm::map_to_vector(reader.inputs, [&](const ItemInput &input) {
        auto getIndices = [&](int64_t n) {
          return reader.getIndices(input, columns[n], scalars);
        };
        // The rows of the items must not push a table out of the cache.
        return emitLoads(reader.e, input.getArray(),
                         getInputReach(reader, input), length, getIndices,
                         /*isStreamed=*/input.isPerItem() &&
                             isa<KeyedReduceOp>(*reader.structured));
      });
  return llvm::map_to_vector(llvm::seq(length), [&](int64_t n) {
    return reader.emitValues(columns[n], scalars, wanted,
                             [&](size_t input) { return elements[input][n]; });
  });
}
