//===- CopySpans.cpp - Laying strings end to end --------------------------===//

#include "Kernels.h"
#include "Vectors.h"

#include "Target/Common/Reduction.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// The bytes of `text`, as a constant buffer.
static Value emitText(Emitter &e, StringRef text, SymbolTable &symbols) {
  auto type = MemRefType::get({std::ssize(text)}, e.getI8Type());
  auto bytes = DenseElementsAttr::getFromRawBuffer(
      RankedTensorType::get(type.getShape(), e.getI8Type()),
      {text.data(), text.size()});
  OpBuilder detached(e.getContext());
  auto global = memref::GlobalOp::create(
      detached, e.getLoc(), "segops.separator", e.getStringAttr("private"),
      type, bytes, /*constant=*/true, /*alignment=*/nullptr);
  return memref::GetGlobalOp::create(e, type, symbols.insert(global));
}

/// Threads share out the bytes, not the items, so that one long string is as
/// parallel as many short ones, and writes are whole and coalesced.
///
///   for each 16 bytes of dest, in parallel:
///     until they are full: find the item of the next byte, and take its bytes
///     store them as one vector
void simt::emitKernels(Emitter &e, CopySpansOp op, SymbolTable &symbols) {
  Value starts = op.getStarts(), dest = op.getDest();
  Index numItems = e.index(op.getNumItems());
  StringRef separator = op.getSeparator();
  Value separatorBytes =
      separator.size() > 1 ? emitText(e, separator, symbols) : Value();
  Type wide = e.getIntegerType(8 * kVectorBytes);
  auto getShift = [&](Index position) {
    return e.integer(wide, (position & (kVectorBytes - 1)) * 8);
  };

  auto loadByte = [&](Index from, Index length, Index inItem) {
    auto ofSpan = [&] {
      return Values{e.load(op.getSource(), {from + inItem})};
    };
    auto ofSeparator = [&] {
      return Values{
          separatorBytes
              ? e.load(separatorBytes, {inItem - length})
              : e.constant(e.getI8Type(), llvm::SignExtend64<8>(separator[0]))};
    };
    return (separator.empty()
                ? ofSpan()
                : e.choose(inItem < length, ofSpan, ofSeparator))[0];
  };
  // The item of a byte is most often `guess`, and never an earlier one.
  auto findItem = [&](Index position, Index guess) {
    auto endsAfter = [&](Index i) {
      return e.loadIndex(starts, {i + 1}) > position;
    };
    Index end = e.select(endsAfter(guess), guess, numItems - 1);
    return emitBinarySearch(e, guess, end, endsAfter);
  };
  auto gather = [&](Index begin, Index end) {
    auto takeItem = [&](ValueRange state) {
      Index position = e.index(state[0]);
      Index i = findItem(position, e.index(state[1]));
      Values span = inlineRegion(e, op.getItem(), i.value, Checks::Drop);
      Index start = e.loadIndex(starts, {i});
      Index stop = e.loadIndex(starts, {i + 1}).min(end);
      auto takeByte = [&](Index at, ValueRange bits) {
        Value byte = arith::ExtUIOp::create(
            e, wide, loadByte(e.index(span[0]), e.index(span[1]), at - start));
        byte = arith::ShLIOp::create(e, byte, getShift(at));
        return Values{arith::OrIOp::create(e, bits[0], byte)};
      };
      return Values{stop, i + 1,
                    e.fold(position, stop, {state[2]}, takeByte)[0]};
    };
    return e.repeat(
        {begin, e.index(0), e.constant(wide, 0)},
        [&](ValueRange state) { return e.index(state[0]) < end; }, takeItem)[2];
  };

  launchChecks(e, op.getItem(), numItems);
  Bool isAligned = emitIsAligned(e, dest, kVectorBytes);
  Index numVectors = e.dim(dest, 0).ceilDiv(kVectorBytes);
  launchEach(e, "copy_spans", numVectors, [&](Index number) {
    Index whole = number * kVectorBytes;
    Index begin = whole.max(e.loadIndex(starts, {e.index(0)}));
    Index end = (whole + kVectorBytes).min(e.loadIndex(starts, {numItems}));
    Value bits = gather(begin, end);
    auto storeVector = [&] {
      Value one =
          vector::BroadcastOp::create(e, VectorType::get(1, wide), bits);
      Value bytes = vector::BitCastOp::create(
          e, VectorType::get(kVectorBytes, e.getI8Type()), one);
      vector::StoreOp::create(e, bytes, dest, whole.value,
                              /*nontemporal=*/false, llvm::Align(kVectorBytes));
    };
    auto storeBytes = [&] {
      e.forRange(begin, end, [&](Index at) {
        Value byte = arith::ShRUIOp::create(e, bits, getShift(at));
        e.store(arith::TruncIOp::create(e, e.getI8Type(), byte), dest, {at});
      });
    };
    e.when((end - begin == kVectorBytes) & isAligned, storeVector, storeBytes);
  });
}
