//===- Elementwise.cpp - Arithmetic on imported tensors -------------------===//

#include "Elementwise.h"

#include "Arithmetic.h"
#include "Builder/Tensors.h"
#include "Builder/Types.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

static constexpr int64_t kLongestShapeLike = 8;

bool segops::isShapeLike(Type element, ArrayRef<Index> sizes) {
  int64_t length = sizes.empty() ? 1 : sizes[0].getConstant().value_or(0);
  return element.isInteger() && sizes.size() <= 1 && length >= 1 &&
         length <= kLongestShapeLike;
}

static Value emitUnrolled(Emitter &e, ArrayRef<Indexed> reads, Type element,
                          ArrayRef<Index> sizes, PointFn body) {
  auto type = RankedTensorType::get(splitSizes(sizes).first, element);
  Values elements;
  for (int64_t n : llvm::seq(type.getNumElements())) {
    Index at = e.index(n);
    Values scalars = llvm::map_to_vector(reads, [&](const Indexed &read) {
      return e.load(emitSignless(e, read.tensor),
                    Values(getRank(read.tensor), at));
    });
    if (!elements.emplace_back(
            body(scalars, SmallVector<Index>(sizes.size(), at))))
      return nullptr;
  }
  return tensor::FromElementsOp::create(e, type, elements);
}

Value segops::emitElementwise(Emitter &e, ArrayRef<Indexed> reads, Type element,
                              ArrayRef<Index> sizes, PointFn body) {
  // Only loops have the sizes of what they read verified.
  auto fits = [&](const Indexed &read) {
    return getRank(read.tensor) == 0 ||
           (sizes.size() == 1 && getRank(read.tensor) == 1 &&
            read.map.isIdentity() &&
            sizes[0].getConstant() == getTensorType(read.tensor).getDimSize(0));
  };
  if (!isShapeLike(element, sizes) || !llvm::all_of(reads, fits))
    return emitPointwise(e, reads, element, sizes, body);
  Value result = emitUnrolled(e, reads, getSignless(element), sizes, body);
  return result ? emitBitcast(e, result, element) : nullptr;
}

Value segops::emitConvertedTensor(Emitter &e, Value tensor, Type element) {
  Type from = getElementTypeOrSelf(tensor);
  if (from == element)
    return tensor;
  return emitElementwise(e, withOwnLoops(tensor), element, e.dims(tensor),
                         [&](ValueRange x, ArrayRef<Index>) {
                           return emitConversion(e, x[0], from, element);
                         });
}

Value segops::emitContraction(Emitter &e, ArrayRef<Indexed> factors,
                              Type element, ArrayRef<Index> sizes) {
  Value zeros =
      emitFilled(e, e.constant(getSignless(element), 0), element, sizes);
  return emitReduction(e, factors, zeros,
                       llvm::to_vector(llvm::seq(std::ssize(sizes))),
                       [&](ValueRange x) {
                         Value product = emitArithmetic(e, "multiply", element,
                                                        x.take_front(2));
                         return Values{emitArithmetic(e, "add", element,
                                                      {x[2], product})};
                       })
      .value_or(Values{nullptr})
      .front();
}
