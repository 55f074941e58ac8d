//===- Slices.cpp - TensorFlow's slices -----------------------------------===//

#include "Importer.h"

#include "Builder/Tensors.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

/// A slice of the first operand, in `shape`. That of a shape stays known.
static Value emitSlice(Node &node, ArrayRef<Index> offsets,
                       ArrayRef<Index> sizes, ArrayRef<OpFoldResult> steps,
                       ArrayRef<Index> shape) {
  Emitter &e = node.e;
  Value slice = node.operands[0];
  // Upstream refuses a constant offset at the end, even for an empty slice.
  if (llvm::any_of(getValues(sizes), isZeroInteger) ||
      llvm::is_contained(getTensorType(slice).getShape(), 0))
    return emitEmpty(e, getTensorType(slice).getElementType(), shape);
  if (auto elements = node.getIndices(0); elements && !sizes.empty() &&
                                          isOneInteger(steps[0]) &&
                                          shape.size() <= 1) {
    std::optional<int64_t> first = offsets[0].getConstant(),
                           count = sizes[0].getConstant();
    if (first && count && *first >= 0 &&
        *first + *count <= std::ssize(*elements))
      return emitVector(e, getTensorType(slice).getElementType(),
                        ArrayRef(*elements).slice(*first, *count),
                        splitSizes(shape).first);
  }
  if (!llvm::equal(getValues(sizes), getValues(e.dims(slice))) ||
      !llvm::all_of(getValues(offsets), isZeroInteger))
    slice = tensor::ExtractSliceOp::create(
        e, slice, getAsOpFoldResult(getValues(offsets)),
        getAsOpFoldResult(getValues(sizes)), steps);
  return emitReshape(e, slice, shape);
}

static Results importSlice(Node &node) {
  Emitter &e = node.e;
  SmallVector<Index> source = e.dims(node.operands[0]);
  auto begins = node.getIndices(1), sizes = node.getIndices(2);
  if (!begins || !sizes || begins->size() != source.size() ||
      sizes->size() != source.size())
    return node.refuse() << "it needs a begin and a size for each dimension";
  for (auto [begin, size, extent] : llvm::zip_equal(*begins, *sizes, source)) {
    size = e.select(size == -1, extent - begin, size);
    if (failed(node.check(begin.isBelow(extent + 1) &
                              size.isBelow(extent - begin + 1),
                          "it reaches outside its operand")))
      return failure();
  }
  SmallVector<OpFoldResult> steps(source.size(), e.getIndexAttr(1));
  return Values{emitSlice(node, *begins, *sizes, steps, *sizes)};
}

static Results importStridedSlice(Node &node) {
  Emitter &e = node.e;
  auto begins = node.getIndices(1), ends = node.getIndices(2);
  auto strides = node.getConstants(3);
  if (!begins || !ends || !strides || begins->size() != strides->size() ||
      ends->size() != strides->size() || strides->size() > 62 ||
      llvm::any_of(*strides, [](int64_t step) { return step < 1; }))
    return node.refuse() << "its strides must be positive constants";
  for (StringRef mask : {"begin", "end", "ellipsis", "new_axis", "shrink_axis"})
    node.getAttribute((mask + "_mask").str());
  auto has = [&](StringRef mask, size_t i) {
    return (node.getInteger((mask + "_mask").str()) >> i & 1) != 0;
  };
  if (llvm::popcount<uint64_t>(node.getInteger("ellipsis_mask")) > 1)
    return node.refuse() << "it has more than one ellipsis";
  int64_t numNamed = llvm::count_if(llvm::seq(strides->size()), [&](size_t i) {
    return !has("new_axis", i) && !has("ellipsis", i);
  });
  SmallVector<Index> source = e.dims(node.operands[0]), offsets, sizes, shape;
  SmallVector<OpFoldResult> steps;
  auto take = [&](Index offset, Index size, int64_t step, bool isKept) {
    offsets.push_back(offset);
    sizes.push_back(size);
    steps.push_back(e.getIndexAttr(step));
    if (isKept)
      shape.push_back(size);
  };
  auto takeWhole = [&](int64_t count) {
    for (; count > 0 && sizes.size() < source.size(); --count)
      take(e.index(0), source[sizes.size()], 1, true);
  };
  for (size_t i : llvm::seq(strides->size())) {
    if (has("ellipsis", i) || has("new_axis", i)) {
      has("ellipsis", i) ? takeWhole(std::ssize(source) - numNamed)
                         : shape.push_back(e.index(1));
      continue;
    }
    if (sizes.size() == source.size())
      return node.refuse()
             << "it has more indices than its operand has dimensions";
    Index extent = source[sizes.size()];
    auto wrap = [&](Index at) { return e.select(at < 0, at + extent, at); };
    Index begin = wrap((*begins)[i]);
    // An axis that shrinks has no regard for the other masks.
    if (has("shrink_axis", i)) {
      if (failed(node.check(begin.isBelow(extent), "an index is out of range")))
        return failure();
      take(begin, e.index(1), 1, false);
      continue;
    }
    begin = has("begin", i) ? e.index(0) : begin.clamp(0, extent);
    Index end = has("end", i) ? extent : wrap((*ends)[i]).clamp(begin, extent);
    take(begin,
         (*strides)[i] == 1 ? end - begin
                            : (end - begin).ceilDiv((*strides)[i]),
         (*strides)[i], true);
  }
  takeWhole(std::ssize(source));

  return Values{emitSlice(node, offsets, sizes, steps, shape)};
}

ArrayRef<Rule> tensorflow::getSliceRules() {
  static constexpr Rule kRules[] = {{"Slice", importSlice, 3},
                                    {"StridedSlice", importStridedSlice, 4}};
  return kRules;
}
