//===- OpenBody.h - A primitive's value while ops fuse into it --*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_FUSION_OPENBODY_H
#define SEGOPS_LIB_TRANSFORMS_FUSION_OPENBODY_H

#include "Domain.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::segops {

/// What a primitive computes for one place of one item, in one block, with a
/// `tensor.extract` for each input. An op fuses by taking the place of such a
/// read. Until `close`, the program stays as it was, but for some unused sizes.
class OpenBody {
public:
  /// Copies the `value` of a primitive.
  explicit OpenBody(StructuredOpInterface op);
  /// Copies the body of a pointwise op. With `sum`, which is its combiner, it
  /// copies the term that the op adds up along its last loop.
  OpenBody(linalg::LinalgOp op, Operation *sum);

  /// A read of an input.
  struct Read {
    tensor::ExtractOp op;
    /// Whether data picks the element.
    bool isGathered;
  };
  /// Those that have been added since the last call.
  SmallVector<Read> takeNewReads() { return std::exchange(newReads, {}); }

  /// Replaces `read` with the code of the pointwise op or the `map_items` whose
  /// result it reads, perhaps through reshapes.
  void inlineProducer(tensor::ExtractOp read);

  /// Makes this the `value` of `op`. What does not depend on the place in the
  /// row moves into `item`, and each read that an access describes becomes an
  /// input.
  void close(StructuredOpInterface op);

  const Domain &getDomain() const { return domain; }

private:
  explicit OpenBody(Operation *root);
  Value read(Value tensor, ArrayRef<Value> indices, bool isGathered = false);
  Values inlineValue(StructuredOpInterface op, Value column,
                     ArrayRef<Value> scalars);
  Values inlineLinalg(linalg::LinalgOp op, ArrayRef<Value> point,
                      Value old = nullptr);

  /// It emits before the op that is fused into, and `e` into the body.
  Emitter outer, e;
  /// An op that is in no block, and only holds the body.
  OwningOpRef<scf::ExecuteRegionOp> holder;
  Block &body;
  Domain domain;
  /// From arguments of the body to the scalars that `item` has already.
  IRMapping carried;
  SmallVector<Read> newReads;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_FUSION_OPENBODY_H
