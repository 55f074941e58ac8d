//===- Importer.h - Converting StableHLO, one op at a time ------*- C++ -*-===//
//
// Tensors keep their declared element types between ops. Scalars are signless.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_FRONTEND_STABLEHLO_IMPORTER_H
#define SEGOPS_LIB_FRONTEND_STABLEHLO_IMPORTER_H

#include "Attributes.h"

#include "Dialect/Internal/Internal.h"
#include "Frontend/Common/Arithmetic.h"
#include "Frontend/Common/Elementwise.h"
#include "Frontend/Common/Node.h"

namespace mlir::segops::stablehlo {

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

// An importer may assume ranked tensors of elements that segops has.

/// These keep the ops of their regions, which are then imported in turn.
ArrayRef<Rule> getControlRules();
ArrayRef<Rule> getShapeRules();
ArrayRef<Rule> getSliceRules();
Results importConstant(Node &node);
Results importDotGeneral(Node &node);
Results importElementwise(Node &node);
Results importGather(Node &node);
Results importReduce(Node &node);
Results importReduceWindow(Node &node);
Results importScatter(Node &node);
/// For `tm_tensor.scatter`, and its twin in `iree_linalg_ext`.
Results importTMTensorScatter(Node &node);

/// Fails unless `op` is as an `Importer` may assume.
FailureOr<Node> readNode(Emitter &e, Operation *op);

/// Whether a tensor of type `found` can be cast to `wanted`.
bool isCompatible(Type found, Type wanted);

/// `tensor.extract_slice`, also where upstream has none.
Value emitSlice(Emitter &e, Value tensor, ArrayRef<Index> starts,
                ArrayRef<Index> sizes, ArrayRef<Index> strides);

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

/// An array with a number for each dimension; or, if `operand` is given and the
/// op has it, that.
FailureOr<SmallVector<Index>> getBounds(Node &node, StringRef key,
                                        unsigned operand = UINT_MAX);

/// Whether each is in `[0, rank)`, and none repeats in any of the lists.
bool areDistinctDims(ArrayRef<ArrayRef<int64_t>> lists, int64_t rank);

/// Those of `[0, rank)` that are in none of the lists.
Dims getOtherDims(ArrayRef<ArrayRef<int64_t>> lists, int64_t rank);

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

bool isElementwise(StringRef name);

/// An integer of the declared type `element` as an index. One that is too large
/// for that stays out of every range.
Index emitStart(Emitter &e, Value scalar, Type element);

/// What an elementwise op gives for one element of each operand; or null, which
/// has been reported.
Value emitElement(Node &node, ValueRange scalars);

/// The types that the region of a reduction or a scatter combines. Fails unless
/// it takes two of each, and returns one.
FailureOr<SmallVector<Type>> getCombinedTypes(Node &node);

/// The one op of `body`, if it takes both arguments and gives the result.
Operation *findCombiningOp(Block &body);

/// The one op that the region applies to its two arguments; "update" if it
/// returns the second; or else nothing.
StringRef getCombinerName(Operation *op);

/// That region, on scalars.
Results inlineCombiner(Node &node, ValueRange scalars);

} // namespace mlir::segops::stablehlo

#endif // SEGOPS_LIB_FRONTEND_STABLEHLO_IMPORTER_H
