//===- Scatters.cpp - TensorFlow's scatters -------------------------------===//

#include "Indices.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

/// The scatter that the end of the op's name asks for.
static Results emitScatter(Node &node, Value ref, Value indices,
                           Value updates) {
  auto *make =
      llvm::StringSwitch<Results (*)(Emitter &, Value, Value, Value, bool)>(
          node.name)
          .EndsWith("Min", create<ScatterMinOp>)
          .EndsWith("Max", create<ScatterMaxOp>)
          .Default(create<ScatterAddOp>);
  return make(node.e, ref, indices, updates, getFlag(node, "use_locking"));
}

/// A scatter whose indices have coordinates along their last dimension. The
/// dimensions of `ref` that those name are merged into one.
static Results emitScatterByCoordinates(Node &node, Value ref) {
  Emitter &e = node.e;
  Value indices = node.operands[1], updates = node.operands[2];
  if (auto policy = dyn_cast_if_present<StringAttr>(
          node.getAttribute("bad_indices_policy"));
      policy && !llvm::is_contained<StringRef>({"", "DEFAULT", "ERROR"},
                                               policy.getValue()))
    return node.refuse() << "its bad_indices_policy must make errors of them";
  SmallVector<Index> batch = e.dims(indices), sizes = e.dims(ref);
  int64_t depth =
      batch.size() < 2 ? 0 : batch.pop_back_val().getConstant().value_or(0);
  if (!holdsIndices(indices) || depth < 1 || depth > getRank(ref) ||
      getRank(updates) == 0)
    return node.refuse() << "it needs rows of a known number of coordinates, "
                            "and an update for each";
  if (depth == 1)
    return emitScatter(node, ref, emitReshape(e, indices, batch), updates);
  // An argument is not updated in place through a reshape.
  if (node.name.starts_with("Resource"))
    return node.refuse() << "each of its indices must be one coordinate";
  ArrayRef<Index> indexed = ArrayRef(sizes).take_front(depth);
  SmallVector<Index> merged = {e.product(indexed)};
  llvm::append_range(merged, ArrayRef(sizes).drop_front(depth));
  Value positions = emitPositions(node, indices, indexed);
  Results rows =
      emitScatter(node, emitReshape(e, ref, merged), positions, updates);
  if (failed(rows))
    return failure();
  return Values{emitReshape(e, rows->front(), sizes)};
}

Results tensorflow::emitUpdate(Node &node) {
  Values &operands = node.operands;
  if (!node.name.contains("Nd"))
    return emitScatter(node, operands[0], operands[1], operands[2]);
  return emitScatterByCoordinates(node, operands[0]);
}

/// It works on a copy, since a scatter that is returned would update its
/// argument.
static Results importTensorScatter(Node &node) {
  if (failed(checkNumbers(node)))
    return failure();
  return emitScatterByCoordinates(node, emitCopy(node.e, node.operands[0]));
}

ArrayRef<Rule> tensorflow::getScatterRules() {
  static constexpr Rule kRules[] = {
      {"ResourceScatterAdd", nullptr, 3, 0},
      {"ResourceScatterMax", nullptr, 3, 0},
      {"ResourceScatterMin", nullptr, 3, 0},
      {"ResourceScatterNdAdd", nullptr, 3, 0},
      {"ResourceScatterNdMax", nullptr, 3, 0},
      {"ResourceScatterNdMin", nullptr, 3, 0},
      {"TensorScatterAdd", importTensorScatter, 3},
      {"TensorScatterMax", importTensorScatter, 3},
      {"TensorScatterMin", importTensorScatter, 3}};
  return kRules;
}
