//===- Slices.cpp - StableHLO's slices, paddings and reversals ------------===//

#include "Importer.h"

#include "Builder/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

using Sizes = SmallVector<Index>;

/// Sums of a few numbers of this size do not overflow.
static constexpr int64_t kLargestBound = int64_t{1} << 60;

FailureOr<Sizes> stablehlo::getBounds(Node &node, StringRef key,
                                      unsigned operand) {
  int64_t rank = getRank(node.operands[0]);
  Sizes bounds;
  if (operand < node.operands.size()) {
    std::optional<Sizes> given = node.getIndices(operand);
    if (!given || std::ssize(*given) != rank)
      return node.refuse() << "its " << key
                           << " must be an i32 or an i64 for each dimension";
    bounds = *given;
  } else {
    FailureOr<Dims> numbers = getDims(node, key, rank);
    if (failed(numbers))
      return failure();
    bounds = llvm::map_to_vector(*numbers,
                                 [&](int64_t n) { return node.e.index(n); });
  }
  return llvm::map_to_vector(bounds, [](Index each) {
    return each.clamp(-kLargestBound, kLargestBound);
  });
}

static SmallVector<OpFoldResult> getMixed(ArrayRef<Index> sizes) {
  return getAsOpFoldResult(getValues(sizes));
}

Value stablehlo::emitSlice(Emitter &e, Value tensor, ArrayRef<Index> starts,
                           ArrayRef<Index> sizes, ArrayRef<Index> strides) {
  if (sizes.empty())
    return tensor;
  // Upstream refuses a start at the end, even for an empty slice.
  if (e.product(sizes).getConstant() == 0)
    return emitEmpty(e, getElementTypeOrSelf(tensor), sizes);
  return tensor::ExtractSliceOp::create(e, tensor, getMixed(starts),
                                        getMixed(sizes), getMixed(strides));
}

static Results importSlice(Node &node) {
  Emitter &e = node.e;
  FailureOr<Sizes> starts = getBounds(node, "start_indices", 1);
  if (failed(starts))
    return failure();
  FailureOr<Sizes> limits = getBounds(node, "limit_indices", 2);
  if (failed(limits))
    return failure();
  FailureOr<Sizes> strides = getBounds(node, "strides", 3);
  if (failed(strides))
    return failure();
  Sizes sizes;
  for (auto [start, limit, stride, size] :
       llvm::zip_equal(*starts, *limits, *strides, e.dims(node.operands[0]))) {
    Bool isOrdered = start >= 0;
    isOrdered = isOrdered & (start <= limit);
    isOrdered = isOrdered & (limit <= size);
    if (failed(
            node.check(isOrdered & (stride > 0), "its slice is out of bounds")))
      return failure();
    sizes.push_back((limit - start).ceilDiv(stride.max(1)));
  }
  return Values{emitSlice(e, node.operands[0], *starts, sizes, *strides)};
}

/// The last operands, each moved so that a slice of `sizes` fits.
static FailureOr<Sizes> getClampedStarts(Node &node, unsigned first,
                                         ArrayRef<Index> sizes) {
  Emitter &e = node.e;
  ArrayRef<Value> given = ArrayRef(node.operands).drop_front(first);
  auto isIndex = [](Value each) {
    return getRank(each) == 0 && getElementTypeOrSelf(each).isInteger();
  };
  if (given.size() != sizes.size() ||
      std::ssize(sizes) != getRank(node.operands[0]) ||
      !llvm::all_of(given, isIndex))
    return node.refuse() << "it needs an integer and a size for each dimension";
  Sizes starts;
  for (auto [start, size, whole] :
       llvm::zip_equal(given, sizes, e.dims(node.operands[0]))) {
    if (failed(node.check(size.isBelow(whole + 1),
                          "its slice is larger than its operand")))
      return failure();
    Index at = emitStart(e, e.load(emitSignless(e, start), {}),
                         getElementTypeOrSelf(start));
    starts.push_back(at.clamp(0, whole - size));
  }
  return starts;
}

static Results importDynamicSlice(Node &node) {
  if (node.operands.empty())
    return node.refuse() << "it has no operand";
  FailureOr<Sizes> sizes = getBounds(node, "slice_sizes");
  if (failed(sizes))
    return failure();
  FailureOr<Sizes> starts = getClampedStarts(node, 1, *sizes);
  if (failed(starts))
    return failure();
  return Values{emitSlice(node.e, node.operands[0], *starts, *sizes,
                          Sizes(sizes->size(), node.e.index(1)))};
}

static Results importDynamicUpdateSlice(Node &node) {
  Emitter &e = node.e;
  if (node.operands.size() < 2 || getElementTypeOrSelf(node.operands[0]) !=
                                      getElementTypeOrSelf(node.operands[1]))
    return node.refuse() << "it needs an operand and an update of one type";
  Value whole = node.operands[0], update = node.operands[1];
  Sizes sizes = e.dims(update);
  FailureOr<Sizes> starts = getClampedStarts(node, 2, sizes);
  if (failed(starts))
    return failure();
  if (sizes.empty() || e.product(sizes).getConstant() == 0)
    return Values{sizes.empty() ? update : whole};
  update = emitCast(e, update, splitSizes(sizes).first);
  return Values{tensor::InsertSliceOp::create(
      e, update, whole, getMixed(*starts), getMixed(sizes),
      getMixed(Sizes(sizes.size(), e.index(1))))};
}

/// An element that is known to be there.
static Value emitRead(Emitter &e, Value tensor, ArrayRef<Index> at) {
  auto read = tensor::ExtractOp::create(e, tensor, getValues(at));
  read->setAttr(kInBoundsAttrName, e.getUnitAttr());
  return read;
}

static Results importPad(Node &node) {
  Emitter &e = node.e;
  Type element = getElementTypeOrSelf(node.operands[0]);
  FailureOr<Sizes> lows = getBounds(node, "edge_padding_low", 2);
  if (failed(lows))
    return failure();
  FailureOr<Sizes> highs = getBounds(node, "edge_padding_high", 3);
  if (failed(highs))
    return failure();
  FailureOr<Sizes> gaps = getBounds(node, "interior_padding", 4);
  if (failed(gaps))
    return failure();
  if (node.operands[1].getType() != RankedTensorType::get({}, element))
    return node.refuse() << "its padding must be one element";
  Value source = emitSignless(e, node.operands[0]);
  Value padding = e.load(emitSignless(e, node.operands[1]), {});
  Sizes own = e.dims(source), sizes;
  for (auto [low, high, gap, size] :
       llvm::zip_equal(*lows, *highs, *gaps, own)) {
    Index padded = (size - 1).max(0) * gap + size + low + high;
    Bool fits = gap >= 0;
    fits = fits & size.canMultiply((gap + 1) * 4);
    if (failed(node.check(fits & (padded >= 0),
                          "a size is negative or too large")))
      return failure();
    sizes.push_back(padded);
  }
  return Values{emitElementwise(
      e, {}, element, sizes, [&](ValueRange, ArrayRef<Index> point) {
        Bool isInside = e.boolean(true);
        Sizes at;
        for (auto [position, low, gap, size] :
             llvm::zip_equal(point, *lows, *gaps, own)) {
          Index offset = position - low, step = gap.max(0) + 1;
          at.push_back(offset / step);
          isInside = isInside & (offset >= 0);
          isInside = isInside & (offset % step == 0);
          isInside = isInside & (at.back() < size);
        }
        return e.choose(
            isInside, [&] { return Values{emitRead(e, source, at)}; },
            [&] { return Values{padding}; })[0];
      })};
}

static Results importReverse(Node &node) {
  Emitter &e = node.e;
  Value source = emitSignless(e, node.operands[0]);
  FailureOr<Dims> dims = getDims(node, "dimensions");
  if (failed(dims))
    return failure();
  if (!areDistinctDims({*dims}, getRank(source)))
    return node.refuse()
           << "its dimensions must be distinct ones of its operand";
  Sizes sizes = e.dims(source);
  return Values{emitElementwise(e, {}, getElementTypeOrSelf(node.operands[0]),
                                sizes, [&](ValueRange, ArrayRef<Index> point) {
                                  Sizes at(point);
                                  for (int64_t dim : *dims)
                                    at[dim] = sizes[dim] - 1 - at[dim];
                                  return emitRead(e, source, at);
                                })};
}

ArrayRef<Rule> stablehlo::getSliceRules() {
  static constexpr Rule kRules[] = {
      {"dynamic_pad", importPad, 5},
      {"dynamic_slice", importDynamicSlice, -1},
      {"dynamic_update_slice", importDynamicUpdateSlice, -1},
      {"pad", importPad, 2},
      {"real_dynamic_slice", importSlice, 4},
      {"reverse", importReverse, 1},
      {"slice", importSlice, 1}};
  return kRules;
}
