//===- Reductions.cpp - StableHLO's reduce and dot_general ----------------===//

#include "Importer.h"

#include "Builder/Tensors.h"
#include "Builder/Types.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

Results stablehlo::importReduce(Node &node) {
  Emitter &e = node.e;
  FailureOr<SmallVector<Type>> types = getCombinedTypes(node);
  if (failed(types))
    return failure();
  FailureOr<Dims> dims = getDims(node, "dimensions");
  if (failed(dims))
    return failure();
  size_t count = types->size();
  if (node.operands.size() != 2 * count)
    return node.refuse()
           << "it needs an input and an initial value for each result";
  int64_t rank = getRank(node.operands[0]);
  if (!areDistinctDims({*dims}, rank))
    return node.refuse()
           << "its dimensions must be distinct ones of its inputs";
  Dims kept = getOtherDims({*dims}, rank);
  auto sizes = llvm::map_to_vector(
      kept, [&](int64_t dim) { return e.dim(node.operands[0], dim); });
  SmallVector<Indexed> reads;
  Values inits;
  for (auto [number, type] : llvm::enumerate(*types)) {
    Value input = node.operands[number], init = node.operands[count + number];
    if (getRank(input) != rank || getRank(init) != 0)
      return node.refuse()
             << "its inputs must have one rank, and its initial values none";
    reads.push_back(
        {emitConvertedTensor(e, input, type), e.getMultiDimIdentityMap(rank)});
    Value first =
        e.load(emitSignless(e, emitConvertedTensor(e, init, type)), {});
    inits.push_back(emitFilled(e, first, type, sizes));
  }
  return emitReduction(e, reads, inits, kept, [&](ValueRange scalars) {
    Values earlierFirst = scalars.drop_front(count);
    llvm::append_range(earlierFirst, scalars.take_front(count));
    return inlineCombiner(node, earlierFirst);
  });
}

Results stablehlo::importDotGeneral(Node &node) {
  Emitter &e = node.e;
  auto fields =
      parseFields(getText(node, "dot_dimension_numbers"), "dot",
                  {"lhs_batching_dimensions", "rhs_batching_dimensions",
                   "lhs_contracting_dimensions", "rhs_contracting_dimensions"});
  if (!fields)
    return node.refuse() << "its dimension numbers cannot be read";
  ArrayRef<Dims> batches = ArrayRef(*fields).take_front(2),
                 summed = ArrayRef(*fields).drop_front(2);
  for (size_t side : {0, 1})
    if (!areDistinctDims({batches[side], summed[side]},
                         getRank(node.operands[side])) ||
        batches[0].size() != batches[1].size() ||
        summed[0].size() != summed[1].size())
      return node.refuse() << "its dimension numbers do not fit its operands";
  // Every precision allows the highest, which this is.
  node.getAttribute("precision_config");
  Type declared = getResultType(node).getElementType(),
       element = getArithmeticType(declared);

  // The loops are the batch, each side's own dimensions, and the summed ones.
  auto sizes = llvm::map_to_vector(
      batches[0], [&](int64_t dim) { return e.dim(node.operands[0], dim); });
  size_t numLoops = getRank(node.operands[0]) + getRank(node.operands[1]) -
                    batches[0].size() - summed[0].size();
  SmallVector<Indexed> reads;
  for (auto [operand, batch, sum] :
       llvm::zip_equal(node.operands, batches, summed)) {
    SmallVector<unsigned> loops(getRank(operand));
    for (auto [number, dim] : llvm::enumerate(batch))
      loops[dim] = number;
    for (int64_t dim : getOtherDims({batch, sum}, getRank(operand))) {
      loops[dim] = sizes.size();
      sizes.push_back(e.dim(operand, dim));
    }
    for (auto [number, dim] : llvm::enumerate(sum))
      loops[dim] = numLoops - sum.size() + number;
    reads.push_back({emitConvertedTensor(e, operand, element),
                     AffineMap::getMultiDimMapWithTargets(numLoops, loops,
                                                          e.getContext())});
  }
  return Values{emitConvertedTensor(
      e, emitContraction(e, reads, element, sizes), declared)};
}
