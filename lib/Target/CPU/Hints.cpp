//===- Hints.cpp - Steering LLVM and the caches ---------------------------===//

#include "Hints.h"
#include "Target/CPU/Parallel/Tasks.h"

#include "Builder/Types.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

Bool cpu::emitLikely(Bool condition) {
  if (condition.getConstant())
    return condition;
  Emitter &e = *condition.e;
  return {&e, LLVM::ExpectOp::create(e, condition, e.boolean(true))};
}

void cpu::emitPrefetch(Emitter &e, Value memref, ArrayRef<Value> indices) {
  memref::PrefetchOp::create(e, memref, indices, /*isWrite=*/false,
                             /*localityHint=*/3, /*isDataCache=*/true);
}

void cpu::emitRowPrefetch(Emitter &e, Value array, ArrayRef<Value> indices) {
  SmallVector<Index> sizes = e.dims(array);
  if (indices.size() == sizes.size())
    return emitPrefetch(e, array, indices);
  // The last index runs on through all the dimensions of the row.
  auto prefetch = [&](Index column) {
    Values all(indices);
    all.resize(sizes.size(), e.index(0));
    all.back() = column;
    emitPrefetch(e, array, all);
  };
  Index width = e.product(ArrayRef(sizes).drop_front(indices.size()));
  int64_t size = getElementSize(getElementTypeOrSelf(array));
  Index columns = width.min(kPrefetchedRowBytes / size);
  int64_t line = kCacheLine / size;
  prefetch(e.index(0));
  e.when(columns > line, [&] {
    e.forRange(line, columns,
               {line, width.getConstant() ? Loop::Plain : Loop::Rolled},
               prefetch);
  });
  // A row need not start where a line does.
  if (width.getConstant() != 1)
    prefetch(columns - 1);
}

void cpu::emitRowPrefetch(Emitter &e, const ItemInput &input,
                          ValueRange scalars) {
  Values indices;
  for (Subscript each :
       ArrayRef(input.access).take_while(std::mem_fn(&Subscript::isScalar)))
    indices.push_back(scalars[each.getScalarNumber()]);
  if (!indices.empty())
    emitRowPrefetch(e, input.getArray(), indices);
}

/// An array up to this size stays near the core, and to fetch its elements
/// would only add instructions.
static constexpr int64_t kMostUnfetchedBytes = 1 << 20;

/// Whether another load says where `load` reads, and no check is in between.
static bool isGathered(memref::LoadOp load, Region &item) {
  SmallVector<Operation *> effects = llvm::filter_to_vector(
      getNeededOps(item, load.getIndices()), std::not_fn(isPure));
  return !effects.empty() &&
         llvm::all_of(effects, llvm::IsaPred<memref::LoadOp>);
}

void cpu::emitGatherPrefetch(Emitter &e, Region &item, Index number,
                             Index count) {
  for (auto load : item.getOps<memref::LoadOp>()) {
    if (!isGathered(load, item))
      continue;
    Value array = load.getMemRef();
    Index bytes = e.product(e.dims(array)) * getElementSize(load.getType());
    e.when(bytes > kMostUnfetchedBytes, [&] {
      Index later = (number + kElementsAhead).min(count - 1);
      Values indices = load.getIndices();
      emitPrefetch(e, array, inlineSlice(e, item, later.value, indices));
    });
  }
}

void cpu::emitPrefetchAhead(Emitter &e, Value memref, Index row, int64_t bytes,
                            int64_t count) {
  auto type = cast<MemRefType>(memref.getType());
  int64_t rowBytes = getElementSize(type.getElementType());
  for (int64_t size : type.getShape().drop_front())
    rowBytes *= size > 0 && size <= kCacheLine ? size : kCacheLine + 1;
  if (rowBytes > kCacheLine)
    return;
  Values indices(type.getRank(), e.index(0));
  for (int64_t n = 0; n < count; n += kCacheLine / rowBytes) {
    indices[0] = row + (n + llvm::divideCeilSigned(bytes, rowBytes));
    emitPrefetch(e, memref, indices);
  }
}

void cpu::emitReadAhead(Emitter &e, ValueRange arrays, Index first,
                        int64_t count) {
  for (Value array : SetVector<Value>(llvm::from_range, arrays))
    emitPrefetchAhead(e, array, first, kReadAhead, count);
}
