//===- Importer.h - Converting StableHLO, one op at a time ------*- C++ -*-===//
//
// Tensors keep their declared element types between ops. Scalars are signless.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_FRONTEND_STABLEHLO_IMPORTER_H
#define SEGOPS_LIB_FRONTEND_STABLEHLO_IMPORTER_H

#include "Attributes.h"

#include "Dialect/Internal/Internal.h"
#include "Frontend/Node.h"

namespace mlir::segops::stablehlo {

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// It may assume ranked tensors of elements that segops has, and the counts of
/// its `Rule`. It need not give its results their declared sizes.
using Importer = Results (*)(Node &);

struct Rule {
  StringLiteral name;
  Importer import;
  /// -1 stands for any number.
  int numOperands, numResults = 1;
  unsigned numRegions = 0;
};

ArrayRef<Rule> getShapeRules();
ArrayRef<Rule> getSliceRules();
Results importConstant(Node &node);
Results importDotGeneral(Node &node);
Results importElementwise(Node &node);
Results importGather(Node &node);
Results importReduce(Node &node);
Results importScatter(Node &node);

/// Fails unless `op` is as an `Importer` may assume.
FailureOr<Node> readNode(Emitter &e, Operation *op);

inline RankedTensorType getResultType(const Node &node, unsigned result = 0) {
  return getTensorType(node.op->getResult(result));
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

/// An attribute as MLIR prints it, which is the same with or without the real
/// dialect; empty if it is missing.
std::string getText(Node &node, StringRef key);

/// An array of integers, of `length` unless that is -1.
FailureOr<Dims> getDims(Node &node, StringRef key, int64_t length = -1);

/// Whether each is in `[0, rank)`, and none repeats in any of the lists.
bool areDistinctDims(ArrayRef<ArrayRef<int64_t>> lists, int64_t rank);

/// Those of `[0, rank)` that are in none of the lists.
Dims getOtherDims(ArrayRef<ArrayRef<int64_t>> lists, int64_t rank);

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

bool isElementwise(StringRef name);

/// The elementwise op `name` on scalars of the declared type `element`; null if
/// there is none.
Value emitArithmetic(Emitter &e, StringRef name, Type element,
                     ValueRange scalars);

Value emitConversion(Emitter &e, Value scalar, Type from, Type to);

/// An integer of the declared type `element` as an index. One that is too large
/// for that stays out of every range.
Index emitStart(Emitter &e, Value scalar, Type element);

/// What an elementwise op gives for one element of each operand; or null, which
/// has been reported.
Value emitElement(Node &node, ValueRange scalars);

/// The types that the region of a reduction or a scatter combines. Fails unless
/// it takes two of each, and returns one.
FailureOr<SmallVector<Type>> getCombinedTypes(Node &node);

/// That region, on scalars.
Results inlineCombiner(Node &node, ValueRange scalars);

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

/// A check at run time, unless `condition` is known to hold.
void require(Bool condition, const Twine &message);

/// A tensor, and the element of it that each point of some loops reads.
struct Read {
  Value tensor;
  AffineMap map;
};

/// Whether it may be a shape, whose elements had better stay known.
bool isShapeLike(Type element, ArrayRef<Index> sizes);

/// Returns null if `body` does.
Value emitPointwise(
    Emitter &e, ArrayRef<Read> reads, Type element, ArrayRef<Index> sizes,
    function_ref<Value(ValueRange elements, ArrayRef<Index> point)> body);

Value emitFilled(Emitter &e, Value scalar, Type element, ArrayRef<Index> sizes);
Value emitConvertedTensor(Emitter &e, Value tensor, Type element);

/// Dimension `i` of the result is dimension `order[i]` of `tensor`.
Value emitTranspose(Emitter &e, Value tensor, ArrayRef<int64_t> order);

} // namespace mlir::segops::stablehlo

#endif // SEGOPS_LIB_FRONTEND_STABLEHLO_IMPORTER_H
