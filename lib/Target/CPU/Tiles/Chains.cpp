//===- Chains.cpp - Ops that can share one loop over tiles ----------------===//
//
// A *member* is an op that works row by row. Each op gets a level, which is one
// more than that of any member whose result it needs whole. Members of one
// level that pass rows to each other are a chain, so no chain waits for itself.
//
//===----------------------------------------------------------------------===//

#include "Chains.h"

#include "RowUses.h"

#include "Builder/Generics.h"
#include "Builder/Products.h"
#include "Dialect/Internal/Internal.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Fewer rows stay in a cache as they are.
static constexpr int64_t kLeastRows = 1024;

namespace {
/// Which tensors surely have equally many rows, and which indices are that
/// number, given that the ops so far have run.
class RowCounts {
public:
  void learn(Operation *op, const std::optional<RowUses> &rows);
  bool areEqual(Value one, Value other) const;

private:
  llvm::EquivalenceClasses<Value> equal;
};

struct Dependence {
  Operation *op;
  /// Whether a member needs only the same rows of that member.
  bool isByRows = false;
};

struct Place {
  SmallVector<Dependence> needs;
  /// Those through which it reads members by rows. Each comes before its
  /// source.
  SmallVector<Operation *> views;
  std::optional<RowUses> rows;
  int level = 0;
};

class Scheduler {
public:
  explicit Scheduler(Block &block);
  SmallVector<Chain> run();

private:
  void addUse(Operation *op, OpOperand &use);
  int getDistance(const Dependence &need) const {
    return places.at(need.op).rows && !need.isByRows ? 1 : 0;
  }
  SmallVector<Chain> findChains() const;
  void delay(SmallVector<Chain> chains);
  void moveToEnd(Operation *op);

  Block &block;
  RowCounts counts;
  DenseMap<Operation *, Place> places;
  DenseMap<Operation *, const Chain *> chainOf;
  DenseSet<Operation *> moved;
};
} // namespace

void RowCounts::learn(Operation *op, const std::optional<RowUses> &rows) {
  if (auto check = dyn_cast<CheckOp>(op)) {
    for (auto [from, to] : llvm::zip(check.getForwarded(), check.getResults()))
      equal.unionSets(from, to);
    auto test = check.getCondition().getDefiningOp<arith::CmpIOp>();
    if (test && test.getPredicate() == arith::CmpIPredicate::eq)
      equal.unionSets(test.getLhs(), test.getRhs());
    return;
  }
  if (op->getNumResults() != 1)
    return;
  Value result = op->getResult(0);
  if (auto read = dyn_cast<tensor::DimOp>(op);
      read && read.getConstantIndex() == 0)
    equal.unionSets(result, read.getSource());
  if (auto empty = dyn_cast<tensor::EmptyOp>(op);
      empty && getRank(result) > 0 && empty.getType().isDynamicDim(0))
    equal.unionSets(result, empty.getDynamicSize(0));
  if (auto writer = dyn_cast<DestinationStyleOpInterface>(op);
      writer && writer.getNumDpsInits() == 1)
    equal.unionSets(result, writer.getDpsInits().front());
  if (isRowView(op)) {
    auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
    if (!slice || slice.isDynamicSize(0))
      equal.unionSets(result,
                      slice ? slice.getDynamicSize(0) : op->getOperand(0));
  }
  // An input of `map_items`, or what a body captures, may have rows to spare.
  if (!rows || isa<MapItemsOp>(op))
    return;
  for (OpOperand *use : rows->uses)
    if (use->getOwner() == op)
      equal.unionSets(rows->isSum ? rows->uses.front()->get() : result,
                      use->get());
}

bool RowCounts::areEqual(Value one, Value other) const {
  int64_t size = getTensorType(one).getDimSize(0);
  return (ShapedType::isStatic(size) &&
          size == getTensorType(other).getDimSize(0)) ||
         one == other || equal.isEquivalent(one, other);
}

void Scheduler::addUse(Operation *op, OpOperand &use) {
  Place &place = places[op];
  auto need = [&](Value value, bool isByRows = false) {
    Operation *source = value.getDefiningOp();
    if (source && source->getBlock() == &block)
      place.needs.push_back({source, isByRows});
  };
  need(use.get());
  if (!place.rows || !llvm::is_contained(place.rows->uses, &use))
    return;
  Value base = skipRowViews(use.get());
  auto source = places.find(base.getDefiningOp());
  if (source == places.end() || !source->second.rows ||
      use.get().getParentBlock() != &block || source->second.rows->isSum ||
      !counts.areEqual(base, place.rows->uses.front()->get()))
    return;
  place.needs.pop_back();
  need(base, /*isByRows=*/true);
  for (Value view = use.get(); view != base;
       view = view.getDefiningOp()->getOperand(0)) {
    place.views.push_back(view.getDefiningOp());
    for (Value size : view.getDefiningOp()->getOperands().drop_front())
      need(size);
  }
}

static bool hasFewRows(Value tensor) {
  int64_t count = getTensorType(tensor).getDimSize(0);
  return ShapedType::isStatic(count) && count < kLeastRows;
}

Scheduler::Scheduler(Block &block) : block(block) {
  // A reduction checks only its own ids, so no later op relies on it.
  Operation *lastEffect = nullptr, *lastGuard = nullptr;
  for (Operation &op : block.without_terminator()) {
    Place &place = places[&op];
    place.rows = RowUses::find(&op);
    counts.learn(&op, place.rows);
    if (place.rows && hasFewRows(place.rows->uses.front()->get()))
      place.rows.reset();
    op.walk([&](Operation *inner) {
      for (OpOperand &use : inner->getOpOperands())
        addUse(&op, use);
    });
    bool hasEffects = !isMemoryEffectFree(&op);
    if (Operation *earlier = hasEffects ? lastEffect : lastGuard)
      place.needs.push_back({earlier});
    if (hasEffects)
      lastEffect = &op;
    if (hasEffects && !isa<KeyedReduceOp, GroupByOp>(op))
      lastGuard = &op;
    for (const Dependence &need : place.needs)
      place.level =
          std::max(place.level, places.at(need.op).level + getDistance(need));
  }
}

SmallVector<Chain> Scheduler::findChains() const {
  llvm::EquivalenceClasses<Operation *> joined;
  for (const auto &[op, place] : places)
    for (const Dependence &need : place.needs)
      if (need.isByRows && places.at(need.op).level == place.level)
        joined.unionSets(op, need.op);
  llvm::MapVector<Operation *, Chain> chains;
  for (Operation &op : block.without_terminator())
    if (places.at(&op).rows)
      chains[joined.getOrInsertLeaderValue(&op)].insert(&op);
  return llvm::to_vector(llvm::make_second_range(chains));
}

/// Raises the level of each chain as far as its readers allow, so that it may
/// join one of them.
void Scheduler::delay(SmallVector<Chain> chains) {
  DenseMap<Operation *, SmallVector<std::pair<Operation *, int>>> readers;
  for (const auto &[op, place] : places)
    for (const Dependence &need : place.needs)
      readers[need.op].emplace_back(op, getDistance(need));
  llvm::sort(chains, [&](const Chain &lhs, const Chain &rhs) {
    return places.at(lhs.front()).level > places.at(rhs.front()).level;
  });
  for (const Chain &chain : chains) {
    std::optional<int> latest;
    SmallVector<std::pair<Operation *, int>> pending;
    for (Operation *op : chain)
      pending.append(readers.lookup(op));
    while (!pending.empty()) {
      auto [reader, distance] = pending.pop_back_val();
      int bound = places.at(reader).level - distance;
      if (isRowView(reader))
        for (auto [later, more] : readers.lookup(reader))
          pending.emplace_back(later, distance + more);
      else if (!chain.contains(reader))
        latest = std::min(bound, latest.value_or(bound));
    }
    for (Operation *op : chain)
      places[op].level = latest.value_or(places[op].level);
  }
}

/// Moves all that `op` needs to the end of the block, and then `op` or its
/// chain.
void Scheduler::moveToEnd(Operation *op) {
  if (moved.contains(op))
    return;
  const Chain *chain = chainOf.lookup(op);
  ArrayRef<Operation *> ops = chain ? chain->getArrayRef() : ArrayRef(op);
  for (Operation *each : ops)
    for (const Dependence &need : places.at(each).needs)
      if (!chain || !chain->contains(need.op))
        moveToEnd(need.op);
  auto append = [&](Operation *each) {
    if (moved.insert(each).second)
      each->moveBefore(block.getTerminator());
  };
  for (Operation *each : ops) {
    llvm::for_each(llvm::reverse(places.at(each).views), append);
    append(each);
  }
}

/// Even one product gains, if its rows are then cleared while they are in a
/// cache.
static bool isWorthTiling(const Chain &chain) {
  return llvm::any_of(chain, [&](Operation *op) {
    if (!needsProductKernel(op))
      return false;
    Value init = cast<linalg::LinalgOp>(op).getDpsInits().front();
    return chain.size() > 1 ||
           (init.getDefiningOp<linalg::FillOp>() && !RowUses::find(op)->isSum);
  });
}

SmallVector<Chain> Scheduler::run() {
  delay(findChains());
  SmallVector<Chain> chains =
      llvm::filter_to_vector(findChains(), isWorthTiling);
  if (chains.empty())
    return {};
  for (const Chain &chain : chains)
    for (Operation *op : chain)
      chainOf[op] = &chain;
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(block.without_terminator())))
    if (const Chain *chain = chainOf.lookup(op); !chain || chain->back() == op)
      moveToEnd(op);
  return chains;
}

SmallVector<Chain> cpu::gatherChains(Block &block) {
  return Scheduler(block).run();
}
