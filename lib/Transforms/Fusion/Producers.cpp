//===- Producers.cpp - Which producers fuse into a primitive --------------===//

#include "Builder/Tensors.h"
#include "Fusion.h"
#include "OpenBody.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Transforms/RegionUtils.h"

#include <map>

using namespace mlir;
using namespace mlir::segops;

/// Rows of up to this many elements, such as a number for each head, cost less
/// to store than to gather again.
static constexpr int64_t kWidestStoredRow = 8;

/// This bounds the code that repeating a chain of pointwise ops can add.
static constexpr size_t kMostRepeatedSteps = 64;

/// Each read of another element copies the producer's code, and adds reads of
/// its inputs. Without a limit, a chain of stencils would grow exponentially.
static constexpr size_t kMostReads = 16;

/// The ops that use `tensor`, directly or through reshapes, for more than its
/// sizes.
static SetVector<Operation *> getReaders(Value tensor) {
  SetVector<Operation *> readers;
  Values views = {tensor};
  while (!views.empty())
    for (Operation *user : views.pop_back_val().getUsers()) {
      if (isReshape(user))
        views.push_back(user->getResult(0));
      else if (!isa<tensor::DimOp>(user))
        readers.insert(user);
    }
  return readers;
}

//===----------------------------------------------------------------------===//
// Computing a producer again in each reader
//===----------------------------------------------------------------------===//

/// Whether every reader of `producer` can compute its elements for itself.
static bool isReadOnlyByFusers(Operation *producer) {
  SetVector<Operation *> readers = getReaders(producer->getResult(0));
  for (size_t next = 0; next < readers.size(); ++next) {
    Operation *reader = readers[next];
    if (isPointwise(reader))
      readers.insert_range(getReaders(reader->getResult(0)));
    else if (!isa<StructuredOpInterface, linalg::GenericOp, tensor::ExtractOp>(
                 reader))
      return false;
  }
  return true;
}

/// The inputs of `producer` that have as many elements as its result.
static Values getFullInputs(Operation *producer) {
  Values inputs;
  if (auto dense = dyn_cast<linalg::LinalgOp>(producer)) {
    SmallVector<int64_t> sizes = dense.getStaticLoopRanges();
    for (OpOperand *input : dense.getDpsInputOperands()) {
      AffineMap map = dense.getMatchingIndexingMap(input);
      if (map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
          llvm::all_of(llvm::seq(map.getNumDims()), [&](unsigned loop) {
            return sizes[loop] == 1 || map.isFunctionOfDim(loop);
          }))
        inputs.push_back(input->get());
    }
    return inputs;
  }
  auto map = cast<StructuredOpInterface>(producer);
  for (const ItemInput &input : map.getInputs())
    if (input.isPerItem() && input.variesAlong(map.getRowRank() - 1))
      inputs.push_back(input.getArray());
  return inputs;
}

/// Whether `producer` is better computed in each of its readers than stored: it
/// is a plain gather or broadcast, or makes wide rows of gathered ones or by
/// broadcasts alone.
static bool isWorthRepeating(Operation *producer) {
  auto map = dyn_cast<MapItemsOp>(producer);
  if (map && map.getValue().front().without_terminator().empty())
    return true;
  if (auto dense = dyn_cast<linalg::LinalgOp>(producer);
      dense && dense.getBlock()->without_terminator().empty() &&
      getFullInputs(producer).empty())
    return true;
  RankedTensorType type = getTensorType(producer->getResult(0));
  ArrayRef<int64_t> row = type.getShape().drop_front(type.getRank() > 0);
  if (ShapedType::isStaticShape(row) &&
      ShapedType::getNumElements(row) <= kWidestStoredRow)
    return false;

  SetVector<Operation *> steps;
  steps.insert(producer);
  bool gathers = false, readsStoredRows = false;
  for (size_t next = 0; next < steps.size(); ++next) {
    if (steps.size() > kMostRepeatedSteps)
      return false;
    gathers |= isa<MapItemsOp>(steps[next]);
    for (Value input : getFullInputs(steps[next])) {
      Operation *earlier = skipReshapes(input).getDefiningOp();
      if (isFusableProducer(earlier))
        steps.insert(earlier);
      else
        readsStoredRows = true;
    }
  }
  return (gathers || !readsStoredRows) && isReadOnlyByFusers(producer);
}

/// Whether `producer` makes its rows of several that products or sums have
/// made, and that need not be stored for anything else. A tile then stores only
/// one.
static bool mergesDenseRows(Operation *producer) {
  SetVector<Operation *> steps;
  steps.insert(producer);
  DenseSet<Operation *> dense;
  for (size_t next = 0; next < std::min(steps.size(), kMostRepeatedSteps);
       ++next)
    for (Value input : getFullInputs(steps[next])) {
      Operation *earlier = skipReshapes(input).getDefiningOp();
      if (isFusableProducer(earlier))
        steps.insert(earlier);
      else if (isa_and_present<linalg::LinalgOp, tensor::ConcatOp>(earlier) &&
               llvm::all_of(getReaders(earlier->getResult(0)),
                            llvm::IsaPred<linalg::LinalgOp, KeyedReduceOp,
                                          tensor::ExtractOp>))
        dense.insert(earlier);
    }
  return dense.size() > 1;
}

//===----------------------------------------------------------------------===//
// One reader
//===----------------------------------------------------------------------===//

namespace {
struct ComesLater {
  bool operator()(Operation *lhs, Operation *rhs) const {
    return rhs->isBeforeInBlock(lhs);
  }
};

/// Fuses into the body of `root` what pays, in any number of steps.
class Absorption {
public:
  /// Nothing that reads `updated`, if that is not null, is fused.
  Absorption(Operation *root, OpenBody &body, Value updated = nullptr);

  bool hasFused() const { return !fused.empty(); }
  bool hasFusedGather() const {
    return llvm::any_of(fused, llvm::IsaPred<MapItemsOp>);
  }
  void emitRemarks() const;
  /// Once the body has been closed, erases the producers that nothing reads.
  void eraseProducers(DenseSet<Operation *> &erased) const;

private:
  using Reads = SmallVector<OpenBody::Read>;
  void noteNewReads();
  /// Why `producer` should not be computed for `read`; empty if it should.
  StringRef findObstacle(Operation *producer, OpenBody::Read read) const;
  void absorb(Operation *producer, const Reads &reads);

  Operation *root;
  OpenBody &body;
  Value updated;
  /// Latest first, so that all that reads a tensor is fused before its turn.
  std::map<Operation *, Reads, ComesLater> pending;
  SmallVector<Operation *> fused;
  /// The root, and those of `fused` that nothing else reads.
  DenseSet<Operation *> vanishing;
  SmallVector<std::pair<Operation *, StringRef>> refused;
};
} // namespace

Absorption::Absorption(Operation *root, OpenBody &body, Value updated)
    : root(root), body(body), updated(updated), vanishing({root}) {
  for (noteNewReads(); !pending.empty(); noteNewReads()) {
    auto next = pending.extract(pending.begin());
    absorb(next.key(), next.mapped());
  }
}

void Absorption::noteNewReads() {
  for (OpenBody::Read read : body.takeNewReads()) {
    Operation *producer = skipReshapes(read.op.getTensor()).getDefiningOp();
    if (!isFusableProducer(producer))
      continue;
    if (producer->getBlock() != root->getBlock()) {
      refused.emplace_back(producer, "it is in another block than its reader");
      continue;
    }
    // Equal reads become one, or `x + x` over and over would double the code.
    Reads &reads = pending[producer];
    auto *equal = llvm::find_if(reads, [&](OpenBody::Read earlier) {
      return OperationEquivalence::isEquivalentTo(
          earlier.op, read.op,
          [](Value lhs, Value rhs) {
            return success(isEqualConstantIntOrValue(lhs, rhs));
          },
          nullptr, OperationEquivalence::IgnoreLocations);
    });
    if (equal == reads.end()) {
      reads.push_back(read);
      continue;
    }
    if (read.op->isBeforeInBlock(equal->op))
      std::swap(read, *equal);
    read.op.replaceAllUsesWith(equal->op.getResult());
    read.op.erase();
  }
}

StringRef Absorption::findObstacle(Operation *producer,
                                   OpenBody::Read read) const {
  const Domain &domain = body.getDomain();
  auto varies = [&](bool (Domain::*with)(Value) const) {
    return llvm::any_of(read.op.getIndices(),
                        [&](Value index) { return (domain.*with)(index); });
  };
  if (read.isGathered)
    return "its rows are gathered, so each would be computed many times";
  if (domain.hasItems() && !varies(&Domain::variesWithItem))
    return "every item reads the same elements of it";

  SetVector<Value> used(producer->operand_begin(), producer->operand_end());
  getUsedValuesDefinedAbove(producer->getRegions(), used);
  if (updated && llvm::any_of(used, [&](Value each) {
        return skipReshapes(each) == skipReshapes(updated);
      }))
    return "it reads what is updated in place, all of which would be copied";

  if (isa<KeyedReduceOp>(root) && mergesDenseRows(producer))
    return "it reads several results of dense ops, all of which would be "
           "stored";

  auto isMath = [](Operation *op) {
    return isa_and_present<math::MathDialect>(op->getDialect())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  // A reduction does that too, if it knows how many heads there are.
  bool hasStaticHeads =
      ShapedType::isStaticShape(getTensorType(read.op.getTensor())
                                    .getShape()
                                    .drop_front(!read.op.getIndices().empty()));
  if (!(isa<KeyedReduceOp>(root) && hasStaticHeads) &&
      varies(&Domain::variesWithRow) && !varies(&Domain::variesWithColumn) &&
      producer->walk(isMath).wasInterrupted())
    return "it has one costly element for each head, which only an op of its "
           "own computes in vectors";
  return {};
}

void Absorption::absorb(Operation *producer, const Reads &reads) {
  SetVector<Operation *> readers = getReaders(producer->getResult(0));
  readers.remove_if(
      [&](Operation *reader) { return vanishing.contains(reader); });
  SmallVector<tensor::ExtractOp> wanted;
  StringRef obstacle;
  for (OpenBody::Read read : reads) {
    if (StringRef found = findObstacle(producer, read); !found.empty()) {
      obstacle = found;
      continue;
    }
    wanted.push_back(read.op);
    readers.remove(read.op);
  }
  if (wanted.size() > kMostReads) {
    obstacle = "it is read at too many places";
    wanted.clear();
  } else if (!wanted.empty() && !readers.empty() &&
             !isWorthRepeating(producer)) {
    obstacle = "it has several readers, and costs less to store than to repeat";
    wanted.clear();
  }
  if (!obstacle.empty())
    refused.emplace_back(producer, obstacle);
  if (wanted.empty())
    return;
  for (tensor::ExtractOp read : wanted)
    body.inlineProducer(read);
  fused.push_back(producer);
  if (readers.empty())
    vanishing.insert(producer);
}

void Absorption::emitRemarks() const {
  for (auto [producer, reason] : refused)
    remarkNotFused(producer, reason);
}

/// Erases `op`, a producer or a reshape of its result, which is used for sizes
/// at most. Those are asked of its operands instead.
static void eraseWithViews(Operation *op) {
  for (Operation *user : llvm::to_vector(op->getUsers()))
    if (isReshape(user))
      eraseWithViews(user);
  // They are asked only once, since each question is passed on in turn.
  Emitter e(op);
  ReifiedRankedShapedTypeDims reified;
  for (Operation *user : llvm::to_vector(op->getUsers())) {
    auto dim = dyn_cast<tensor::DimOp>(user);
    if (!dim)
      continue;
    if (dim.use_empty())
      dim.erase();
    else if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
      dim.getSourceMutable().set(writer.getDpsInits().front());
    else if (isa<tensor::CastOp>(op))
      dim.getSourceMutable().set(op->getOperand(0));
    else if (dim.getConstantIndex() &&
             (!reified.empty() || succeeded(reifyResultShapes(e, op, reified))))
      IRRewriter(e).replaceOp(
          dim, getValueOrCreateConstantIndexOp(
                   e, e.getLoc(), reified[0][*dim.getConstantIndex()]));
  }
  if (op->use_empty())
    op->erase();
}

void Absorption::eraseProducers(DenseSet<Operation *> &erased) const {
  for (Operation *producer : fused)
    if (getReaders(producer->getResult(0)).empty()) {
      erased.insert(producer);
      eraseWithViews(producer);
    }
}

void segops::fuseProducers(StructuredOpInterface op,
                           DenseSet<Operation *> &erased) {
  auto reduction = dyn_cast<KeyedReduceOp>(*op);
  if (llvm::none_of(op.getInputs(), [](const ItemInput &input) {
        return isFusableProducer(
            skipReshapes(input.getArray()).getDefiningOp());
      }))
    return;
  std::optional<OpenBody> body(std::in_place, op);
  Absorption absorption(
      op, *body, reduction && !reduction.getFresh() ? op.getDest() : Value());
  absorption.emitRemarks();
  if (!absorption.hasFused())
    return;
  body->close(op);
  if (reduction)
    reduction.setFused(true);
  body.reset();
  absorption.eraseProducers(erased);
}

void segops::fuseProducers(linalg::LinalgOp op, bool alwaysConverts,
                           DenseSet<Operation *> &erased) {
  Operation *sum = findRowSum(op);
  std::optional<OpenBody> body(std::in_place, op, sum);
  Absorption absorption(op, *body);
  absorption.emitRemarks();
  RankedTensorType type = getTensorType(op->getResult(0));
  if (!(alwaysConverts || absorption.hasFusedGather()) ||
      (type.getRank() == 0 && !sum) || llvm::is_contained(type.getShape(), 0))
    return;

  Emitter e(op);
  Value dest = op.getDpsInits().front();
  SmallVector<Index> sizes = e.dims(dest);
  int64_t itemRank = std::min<int64_t>(type.getRank(), 1);
  dest = emitToMatrix(
      e, sum ? dest : emitEmpty(e, type.getElementType(), sizes), itemRank);
  auto map = MapItemsOp::create(e, e.dim(dest, 0), dest, sum != nullptr);
  e.fillRegion(map.getItem(), e.getIndexType(),
               [](ValueRange) { return Values(); });
  body->close(map);
  body.reset();
  Value result = emitFromMatrix(e, map.getResult(0), sizes, itemRank);
  IRRewriter(e).replaceOp(op, emitCast(e, result, type.getShape()));
  absorption.eraseProducers(erased);
}
