//===- ProductKernel.cpp - One task's part of a matrix product ------------===//
//
//   for each run of terms, and each few vectors of columns:
//     panel = a dense copy of that part of rhs
//     for each tile of rows:
//       sums = lhs[tile, run] x panel     // in registers
//       dest[tile, columns] += sums
//
// Each row of a tile has an address of its own, so the rows may be gathered,
// and the last tile repeats a row in place of those that it lacks.
//
//===----------------------------------------------------------------------===//

#include "ProductKernel.h"

#include "Builder/Numbers.h"
#include "Builder/Scalar.h"
#include "Builder/Types.h"
#include "Target/CPU/Hints.h"
#include "Target/CPU/Parallel/Tasks.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// The terms of a run. The widest panel then fits in a level-1 cache.
static constexpr int64_t kRunTerms = 128;

Index Axis::locate(Index i) const {
  return (order ? i.e->loadIndex(order, {first + i}) : i) * stride;
}

Matrix Matrix::select(Bool condition, Matrix ifTrue, Matrix ifFalse) {
  auto pick = [&](Index one, Index other) {
    return isEqualConstantIntOrValue(one.value, other.value)
               ? one
               : condition.e->select(condition, one, other);
  };
  return {emitSelect(condition, ifTrue.elements, ifFalse.elements),
          pick(ifTrue.offset, ifFalse.offset),
          {pick(ifTrue.rows.stride, ifFalse.rows.stride)},
          {pick(ifTrue.columns.stride, ifFalse.columns.stride)}};
}

Matrix Matrix::from(IndexOperand row, IndexOperand column) const {
  Matrix rest = *this;
  for (auto [axis, skipped] :
       {std::pair(&rest.rows, row), std::pair(&rest.columns, column)}) {
    if (axis->order)
      axis->first = axis->first + skipped;
    else
      rest.offset = rest.offset + axis->stride * skipped;
  }
  return rest;
}

Strided::Strided(Emitter &e, Value memref) {
  auto layout = memref::ExtractStridedMetadataOp::create(e, memref);
  auto toIndex = [&](OpFoldResult each) {
    return e.index(getValueOrCreateConstantIndexOp(e, e.getLoc(), each));
  };
  offset = toIndex(layout.getConstifiedMixedOffset());
  strides = llvm::map_to_vector(layout.getConstifiedMixedStrides(), toIndex);
  Index extent = offset + 1;
  for (auto [size, stride] : llvm::zip(e.dims(memref), strides))
    extent = extent + ((size - 1) * stride).max(0);
  elements = memref::ReinterpretCastOp::create(
      e, MemRefType::get({ShapedType::kDynamic}, getElementTypeOrSelf(memref)),
      layout.getBaseBuffer(), e.getIndexAttr(0),
      ArrayRef<OpFoldResult>{extent.value},
      ArrayRef<OpFoldResult>{e.getIndexAttr(1)});
}

Matrix Strided::getMatrix(IndexOperand number) const {
  ArrayRef<Index> last = ArrayRef(strides).take_back(2);
  return {elements, offset + strides.front() * number, {last[0]}, {last[1]}};
}

/// How many vectors across a tile has. Six rows of one take three quarters of
/// the usual registers, and six rows of four as much of ample ones.
static int64_t countVectors(std::optional<int64_t> inResult, bool areAmple) {
  if (!areAmple || inResult.value_or(2) <= 1)
    return 1;
  return *llvm::min_element(ArrayRef<int64_t>{4, 3, 2},
                            [&](int64_t lhs, int64_t rhs) {
                              return llvm::alignTo(inResult.value_or(2), lhs) <
                                     llvm::alignTo(inResult.value_or(2), rhs);
                            });
}

ProductKernel::ProductKernel(Emitter &e, Type element, Index numRows,
                             Index numColumns, int64_t registerBytes)
    : e(e), lanes(kVectorBytes / getElementSize(element)) {
  vector = VectorType::get(lanes, element);
  bool areAmple = registerBytes >= kAmpleRegisterBytes;
  int64_t across =
      countVectors(numColumns.ceilDiv(lanes).getConstant(), areAmple);
  width = across * lanes;
  height = areAmple && across <= 2 ? 8 : 6;
  height =
      std::clamp<int64_t>(numRows.getConstant().value_or(height), 1, height);
  fillsPanels = (numColumns % width).getConstant() == 0;
  panel = allocateOnStack(e, element, {kRunTerms * width});
  sums = allocateOnStack(e, element, {height * width});
}

void ProductKernel::fillPanel(Matrix rhs, Index numTerms, Index numColumns) {
  Value zero = e.constant(vector.getElementType(), 0);
  Bool isDense = (numColumns == width) & (rhs.columns.stride == 1);
  e.forRange(0, numTerms, Loop::Rolled, [&](Index term) {
    Index from = rhs.locate(term, e.index(0)), to = term * width;
    auto copyVectors = [&] {
      for (int64_t column = 0; column < width; column += lanes)
        vector::StoreOp::create(e,
                                vector::LoadOp::create(e, vector, rhs.elements,
                                                       (from + column).value),
                                panel, (to + column).value);
    };
    auto copyElements = [&] {
      Value zeros = vector::BroadcastOp::create(e, vector, zero);
      for (int64_t column = 0; column < width && !fillsPanels; column += lanes)
        vector::StoreOp::create(e, zeros, panel, (to + column).value);
      e.forRange(0, numColumns, Loop::OneVectorWide, [&](Index column) {
        e.store(e.load(rhs.elements, {from + rhs.columns.locate(column)}),
                panel, {to + column});
      });
    };
    e.when(isDense, copyVectors, copyElements);
  });
}

void ProductKernel::prefetchRows(Matrix matrix, Index numRows,
                                 Index numColumns) {
  if (matrix.columns.order || matrix.columns.stride.getConstant() != 1)
    return;
  e.forRange(0, numRows, Loop::Rolled, [&](Index row) {
    Index start = matrix.locate(row, e.index(0));
    e.forRange(0, numColumns, {lanes, Loop::Rolled}, [&](Index column) {
      emitPrefetch(e, matrix.elements, {start + column});
    });
  });
}

void ProductKernel::emitTile(Matrix lhs, Matrix dest, Index numRows,
                             Index numColumns, Index numTerms) {
  int64_t across = width / lanes;
  auto load = [&](Value array, Index at) -> Value {
    return vector::LoadOp::create(e, vector, array, at.value);
  };
  auto starts = llvm::map_to_vector(llvm::seq(height), [&](int64_t row) {
    return lhs.offset + lhs.rows.locate(e.index(row).min(numRows - 1));
  });
  Value zeros = vector::BroadcastOp::create(
      e, vector, emitFloat(e, vector.getElementType(), -0.0));
  auto addTerm = [&](Index term, ValueRange before) {
    auto row = llvm::map_to_vector(llvm::seq(across), [&](int64_t number) {
      return load(panel, term * width + number * lanes);
    });
    Index place = lhs.columns.locate(term);
    Values after;
    for (Index start : starts) {
      Value factor = vector::BroadcastOp::create(
          e, vector, e.load(lhs.elements, {start + place}));
      for (Value part : row)
        after.push_back(
            vector::FMAOp::create(e, factor, part, before[after.size()]));
    }
    return after;
  };
  Values totals = e.fold(0, numTerms, Loop::Rolled,
                         Values(height * across, zeros), addTerm);
  for (auto [number, total] : llvm::enumerate(totals))
    vector::StoreOp::create(e, total, sums, e.index(number * lanes).value);

  Bool isDense = (numColumns == width) & (dest.columns.stride == 1);
  e.forRange(0, numRows, Loop::Rolled, [&](Index row) {
    Index to = dest.locate(row, e.index(0)), from = row * width;
    auto addVectors = [&] {
      for (int64_t column = 0; column < width; column += lanes)
        vector::StoreOp::create(
            e,
            arith::AddFOp::create(e, load(dest.elements, to + column),
                                  load(sums, from + column)),
            dest.elements, (to + column).value);
    };
    auto addElements = [&] {
      e.forRange(0, numColumns, Loop::OneVectorWide, [&](Index column) {
        Index at = to + dest.columns.locate(column);
        Scalar old = {&e, e.load(dest.elements, {at})};
        e.store(old + Scalar{&e, e.load(sums, {from + column})}, dest.elements,
                {at});
      });
    };
    e.when(isDense, addVectors, addElements);
  });
}

void ProductKernel::emit(Matrix lhs, Matrix rhs, Matrix dest, Index numRows,
                         Index numColumns, Index numTerms) {
  e.forRange(0, numTerms, {kRunTerms, Loop::Rolled}, [&](Index first) {
    Index length = (numTerms - first).min(kRunTerms);
    e.forRange(0, numColumns, {width, Loop::Rolled}, [&](Index column) {
      Index across =
          fillsPanels ? e.index(width) : (numColumns - column).min(width);
      fillPanel(rhs.from(first, column), length, across);
      e.forRange(0, numRows, {height, Loop::Rolled}, [&](Index row) {
        Index down = (numRows - row).min(height);
        prefetchRows(dest.from(row, column), down, across);
        e.when(column == 0, [&] {
          prefetchRows(lhs.from(row + down, first),
                       (numRows - row - down).min(height), length);
        });
        emitTile(lhs.from(row, first), dest.from(row, column), down, across,
                 length);
      });
    });
  });
}

static void forEachElement(Index numRows, Index numColumns,
                           function_ref<void(Index, Index)> body) {
  Emitter &e = *numRows.e;
  e.forRange(0, numRows, Loop::Rolled, [&](Index row) {
    e.forRange(0, numColumns, Loop::OneVectorWide,
               [&](Index column) { body(row, column); });
  });
}

void cpu::emitClear(Matrix block, Index numRows, Index numColumns) {
  Emitter &e = *numRows.e;
  Value zero = emitFloat(e, getElementTypeOrSelf(block.elements), -0.0);
  forEachElement(numRows, numColumns, [&](Index row, Index column) {
    e.store(zero, block.elements, {block.locate(row, column)});
  });
}

void cpu::emitSumOfPieces(Matrix dest, Matrix first, Index distance,
                          Index count, Index numRows, Index numColumns) {
  Emitter &e = *numRows.e;
  Type element = getElementTypeOrSelf(dest.elements), wide = e.getF64Type();
  constexpr int64_t kStrip = 64;
  Value totals = allocateOnStack(e, wide, {kStrip});
  auto sumStrip = [&](Index row, Index begin) {
    auto forEachColumn = [&](function_ref<void(Index)> body) {
      e.forRange(0, (numColumns - begin).min(kStrip), Loop::OneVectorWide,
                 body);
    };
    Matrix own = dest.from(row, begin), pieces = first.from(row, begin);
    Index top = e.index(0);
    forEachColumn([&](Index column) {
      e.store(Scalar{&e, own.load(top, column)}.as(wide), totals, {column});
    });
    e.forRange(0, count, Loop::Rolled, [&](Index piece) {
      Matrix next = pieces;
      next.offset = next.offset + piece * distance;
      forEachColumn([&](Index column) {
        Scalar term = Scalar{&e, next.load(top, column)}.as(wide);
        e.store(Scalar{&e, e.load(totals, {column})} + term, totals, {column});
      });
    });
    forEachColumn([&](Index column) {
      e.store(Scalar{&e, e.load(totals, {column})}.as(element), own.elements,
              {own.locate(top, column)});
    });
  };
  e.forRange(0, numRows, Loop::Rolled, [&](Index row) {
    e.forRange(0, numColumns, {kStrip, Loop::Rolled},
               [&](Index begin) { sumStrip(row, begin); });
  });
}
