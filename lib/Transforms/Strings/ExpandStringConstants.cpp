//===- ExpandStringConstants.cpp - Constant strings as numbers ------------===//

#include "Builder/Strings.h"
#include "Transforms/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_EXPANDSTRINGCONSTANTSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

template <typename T>
static Value emitConstantVector(Emitter &e, Type element, ArrayRef<T> values) {
  auto type = RankedTensorType::get({std::ssize(values)}, element);
  return arith::ConstantOp::create(e, DenseElementsAttr::get(type, values));
}

static void expand(arith::ConstantOp op, DenseStringElementsAttr strings) {
  SmallVector<int64_t> offsets = {0};
  SmallVector<int8_t> bytes;
  for (StringRef string : strings.getValues<StringRef>()) {
    llvm::append_range(bytes, string);
    offsets.push_back(std::ssize(bytes));
  }
  Emitter e(op);
  Packed packed = {emitConstantVector<int64_t>(e, e.getIndexType(), offsets),
                   emitConstantVector<int8_t>(e, e.getI8Type(), bytes)};
  auto sizes = llvm::map_to_vector(strings.getType().getShape(),
                                   [&](int64_t size) { return e.index(size); });
  IRRewriter(e).replaceOp(op, emitFromOffsets(e, packed, sizes));
}

namespace {
struct ExpandStringConstantsPass final
    : segops::impl::ExpandStringConstantsPassBase<ExpandStringConstantsPass> {
  void runOnOperation() override {
    getOperation()->walk([](arith::ConstantOp op) {
      auto strings = dyn_cast<DenseStringElementsAttr>(op.getValue());
      if (strings && holdsStrings(op.getType()))
        expand(op, strings);
    });
  }
};
} // namespace
