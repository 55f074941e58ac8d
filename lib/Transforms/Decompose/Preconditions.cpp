//===- Preconditions.cpp - Run-time checks of an op's operands ------------===//

#include "Preconditions.h"

using namespace mlir;
using namespace mlir::segops;

SmallVector<Index> Preconditions::emit(ArrayRef<Index> forwarded) {
  if (!std::exchange(heldBack, false) && forwarded.empty())
    return {};
  return e.check(holds, lastMessage, lastArguments, forwarded);
}

void Preconditions::require(Bool condition, const Twine &message,
                            ArrayRef<Index> arguments) {
  if (condition.getConstant() == true)
    return;
  emit({});
  holds = condition & holds;
  lastMessage = message.str();
  lastArguments.assign(arguments);
  heldBack = true;
}

void Preconditions::requireEqual(Index found, const Twine &what, Index expected,
                                 const Twine &why) {
  require(found == expected, what + " is {0}, but " + why + " is {1}",
          {found, expected});
}

void Preconditions::requireShape(OpResult result, ArrayRef<Index> sizes) {
  auto type = cast<RankedTensorType>(result.getType());
  for (auto [dim, declared] : llvm::enumerate(type.getShape()))
    if (ShapedType::isStatic(declared))
      requireEqual(sizes[dim],
                   "dimension " + Twine(dim) + " of result #" +
                       Twine(result.getResultNumber()),
                   e.index(declared), "its declared size");
}

void Preconditions::guard(ArrayRef<Index *> sizes) {
  auto dynamic = llvm::filter_to_vector(
      sizes, [](Index *size) { return !size->getConstant(); });
  SmallVector<Index> guarded =
      emit(llvm::map_to_vector(dynamic, [](Index *size) { return *size; }));
  for (auto [size, safe] : llvm::zip_equal(dynamic, guarded))
    *size = safe;
}

Index Preconditions::read(Value vector, Index position) {
  return e.loadIndex(vector, {emit(position).front()});
}
