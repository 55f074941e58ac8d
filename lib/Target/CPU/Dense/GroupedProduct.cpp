//===- GroupedProduct.cpp - A matrix product for each group ---------------===//
//
//   parallel for each chunk of the positions in the groups' order:
//     for each group that has some of them:
//       the product kernel, on those items where they lie
//
// If items are summed, a group that began in an earlier chunk goes into a
// matrix of the chunk's own. Those are then added up, in order.
//
//===----------------------------------------------------------------------===//

#include "ProductKernel.h"

#include "Target/CPU/Parallel/Tasks.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// The items of a chunk, if they are summed. A matrix for so many is small
/// beside their rows, and their `f32` sum does not drift.
static constexpr int64_t kSummedItems = 2048;

void cpu::emitGroupedProduct(GroupedProductOp op, int64_t registerBytes) {
  Emitter e(op);
  Type element = getElementTypeOrSelf(op.getLhs());
  bool sumsItems = op.sumsItems();
  Index numKeys = e.dim(op.getOffsets(), 0) - 1, k = e.dim(op.getLhs(), 1);
  Index n = e.dims(op.getDest()).back();
  auto getStart = [&](Index key) {
    return e.loadIndex(op.getOffsets(), {key});
  };
  auto findKey = [&](Index position) {
    return emitBinarySearch(e, e.index(0), numKeys, [&](Index key) {
      return getStart(key + 1) > position;
    });
  };
  // Rows without elements may be countless.
  Index total = e.select((k == 0) | (n == 0), 0, getStart(numKeys));
  int64_t length = sumsItems ? kSummedItems : kBlockRows;
  Index numChunks = total.ceilDiv(length);

  Scratch scratch(e);
  Value partials =
      sumsItems ? scratch.allocate(element, {(numChunks - 1).max(0), k, n})
                : nullptr;
  auto getPartial = [&](Index chunk) {
    return Strided(e, partials).getMatrix(chunk - 1);
  };
  auto getItems = [&](Value array, Index first) {
    Matrix rows = Strided(e, array).getMatrix();
    rows.rows.order = op.getOrder();
    rows.rows.first = e.index(0);
    return rows.from(first, 0);
  };

  auto multiply = [&](ProductKernel &kernel, Index chunk, Index key,
                      Index first, Index count) {
    Matrix lhs = getItems(op.getLhs(), first);
    if (!sumsItems)
      return kernel.emit(lhs, Strided(e, op.getRhs()).getMatrix(key),
                         getItems(op.getDest(), first), count, n, k);
    Matrix to = Strided(e, op.getDest()).getMatrix(key),
           own = getPartial(chunk);
    Bool continues = getStart(key) < first;
    e.when(continues, [&] { emitClear(own, k, n); });
    kernel.emit(lhs.transpose(), getItems(op.getRhs(), first),
                Matrix::select(continues, own, to), k, n, count);
  };
  auto runChunk = [&](Index chunk) {
    ProductKernel kernel(e, element, sumsItems ? k : total, n, registerBytes);
    Index begin = chunk * length, end = (begin + length).min(total);
    e.forRange(findKey(begin), findKey(end - 1) + 1, Loop::Rolled,
               [&](Index key) {
                 Index first = getStart(key).max(begin);
                 Index count = getStart(key + 1).min(end) - first;
                 e.when(count > 0,
                        [&] { multiply(kernel, chunk, key, first, count); });
               });
  };
  forEachTask(e, numChunks, runChunk, /*mayAlias=*/true);
  if (!sumsItems)
    return;

  // The first chunk in which a group continues adds up all of them.
  auto merge = [&](Index earlier) {
    Index chunk = earlier + 1, key = findKey(chunk * length);
    e.when(getStart(key) / length == earlier, [&] {
      Index count = getStart(key + 1).ceilDiv(length) - chunk;
      emitSumOfPieces(Strided(e, op.getDest()).getMatrix(key),
                      getPartial(chunk), k * n, count, k, n);
    });
  };
  forEachTask(e, (numChunks - 1).max(0), merge, /*mayAlias=*/true);
}
