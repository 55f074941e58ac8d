//===- KeyedReduce.cpp - The portable form of keyed_reduce ----------------===//

#include "Reference.h"

#include "Builder/Generics.h"
#include "Builder/LoopState.h"
#include "Builder/Numbers.h"
#include "Target/Common/Reduction.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::reference;

namespace {
/// A tensor for each accumulator, with a row for each key.
class States {
public:
  /// Unless `isWide` is false, a sum that may drift is kept in a wider type.
  States(const Reduction &reduction, bool isWide)
      : e(reduction.e), reduction(reduction), isWide(isWide) {}

  Values create(Index numRows) const;
  /// Without a column, only the part per row.
  Values load(ArrayRef<Value> tensors, Index row, Index column) const;
  /// Combines an item into `row`.
  Values add(Values tensors, Index row, ValueRange scalars) const;

private:
  Values add(Part part, Values tensors, Index row, Index column,
             ValueRange scalars) const;
  Type getType(const Accumulator &each) const {
    return isWide ? each.getWideType() : each.type;
  }
  static Values getIndices(const Accumulator &each, Index row, Index column) {
    return each.isPerRow ? Values{row} : Values{row, column};
  }

  Emitter &e;
  const Reduction &reduction;
  bool isWide;
};
} // namespace

Values States::create(Index numRows) const {
  return llvm::map_to_vector(
      reduction.accumulators, [&](const Accumulator &each) {
        SmallVector<Index> sizes = {numRows};
        if (!each.isPerRow)
          sizes.push_back(reduction.width);
        return fill(e, emitConverted(e, each.initial, getType(each)),
                    emitEmpty(e, getType(each), sizes));
      });
}

Values States::load(ArrayRef<Value> tensors, Index row, Index column) const {
  return llvm::map_to_vector(
      reduction.accumulators, [&](const Accumulator &each) {
        if (!each.isPerRow && !column.value)
          return Value();
        Value stored =
            e.load(tensors[each.number], getIndices(each, row, column));
        return emitConverted(e, stored, each.type);
      });
}

Values States::add(Part part, Values tensors, Index row, Index column,
                   ValueRange scalars) const {
  Values item = reduction.emitValue(Part::PerRow, column, scalars);
  if (part == Part::PerColumn)
    item = mergeParts(reduction.emitValue(part, column, scalars), item);
  Values next = reduction.emitCombine(part, load(tensors, row, column), item);
  for (const Accumulator &each : reduction.get(part)) {
    Value &tensor = tensors[each.number], element = next[each.number];
    Values indices = getIndices(each, row, column);
    if (Type wide = getType(each); wide != each.type) {
      Value term = emitConverted(e, item[each.number], wide);
      element = Combiner{Combiner::Add, wide}.emitCombine(
          e, e.load(tensor, indices), term);
    }
    tensor = insert(e, element, tensor, indices);
  }
  return tensors;
}

/// The columns come first, since they may read the old state of the row.
Values States::add(Values tensors, Index row, ValueRange scalars) const {
  tensors = fold(e, 0, reduction.width, tensors, [&](Index j, Values before) {
    return add(Part::PerColumn, std::move(before), row, j, scalars);
  });
  return add(Part::PerRow, tensors, row, Index(), scalars);
}

using VisitFn = function_ref<Values(Index key, ValueRange scalars, Values)>;

/// A loop that carries `tensors` over the items that are kept. Rows without
/// elements are only checked, since there may be any number of keys.
static Values foldItems(const Reduction &reduction, Checks checks,
                        const Values &tensors, VisitFn visit) {
  Emitter &e = reduction.e;
  Bool hasElements = reduction.width > 0;
  if (!reduction.op.getKeyless())
    return fold(e, 0, reduction.numItems, tensors, [&](Index i, Values before) {
      Item item = reduction.emitItem(i, checks);
      return e.choose((item.key >= 0) & hasElements,
                      [&] { return visit(item.key, item.scalars, before); },
                      [&] { return before; });
    });
  Value offsets = reduction.op.getOffsets();
  Index numKeys = e.select(hasElements, reduction.numKeys, 0);
  return fold(e, 0, numKeys, tensors, [&](Index key, const Values &atStart) {
    Index begin = e.loadIndex(offsets, {key});
    Index end = e.loadIndex(offsets, {key + 1});
    return fold(e, begin, end, atStart, [&](Index position, Values before) {
      Item item =
          reduction.emitItem(reduction.emitItemNumber(position), checks);
      return visit(key, item.scalars, std::move(before));
    });
  });
}

static Values addItems(const Reduction &reduction, const States &states,
                       Checks checks, const Values &tensors) {
  return foldItems(reduction, checks, tensors,
                   [&](Index key, ValueRange scalars, Values before) {
                     return states.add(std::move(before), key, scalars);
                   });
}

///   state[:] = initial
///   for each item: state[key] = combine(state[key], value)
///   dest[:] = finish(state[:])
static Values lowerFresh(const Reduction &reduction) {
  Emitter &e = reduction.e;
  States states(reduction, /*isWide=*/true);
  // Rows without elements need no state per row, however many there are.
  Index numRows = reduction.get(Part::PerRow).empty()
                      ? reduction.numKeys
                      : e.select(reduction.width > 0, reduction.numKeys, 0);
  Values tensors =
      addItems(reduction, states, Checks::Keep, states.create(numRows));
  Values results;
  for (auto [number, dest] : llvm::enumerate(reduction.op.getDests())) {
    if (reduction.accumulatesInDest() && tensors[0].getType() == dest.getType())
      return tensors;
    results.push_back(emitGenerate(e, dest, [&](ArrayRef<Index> at) {
      Values state = states.load(tensors, at[0], at[1]);
      return reduction.emitFinish(state, at[0], at[1], dest)[number];
    }));
  }
  return results;
}

/// An update with a `finish`. Its state lies in the row of the key's last item,
/// so that a few updates to a huge destination need few states.
///
///   for each item: last[key] = item
///   for each item: state[last[key]] = combine(state[last[key]], value)
///   for each item that is last[key]: dest[key] = finish(state[item],
///   dest[key])
static Value lowerStaged(const Reduction &reduction) {
  Emitter &e = reduction.e;
  Bool hasElements = reduction.width > 0;
  auto forEachKept =
      [&](const Values &tensors,
          function_ref<Values(Index, const Item &, Values)> body) {
        return fold(e, 0, reduction.numItems, tensors,
                    [&](Index i, Values before) {
                      Item item = reduction.emitItem(i, Checks::Drop);
                      return e.choose((item.key >= 0) & hasElements,
                                      [&] { return body(i, item, before); },
                                      [&] { return before; });
                    });
      };
  Value last = emitEmpty(e, e.getIndexType(),
                         e.select(hasElements, reduction.numKeys, 0));
  last = forEachKept({last}, [&](Index i, const Item &item, Values before) {
    return Values{insert(e, i, before[0], {item.key})};
  })[0];

  States states(reduction, /*isWide=*/true);
  Values tensors = forEachKept(
      states.create(reduction.numItems),
      [&](Index, const Item &item, Values before) {
        return states.add(std::move(before), e.loadIndex(last, {item.key}),
                          item.scalars);
      });

  return forEachKept(
      {reduction.op.getDest()}, [&](Index i, const Item &item, Values before) {
        Bool isLast = e.loadIndex(last, {item.key}) == i;
        Index width = e.select(isLast, reduction.width, 0);
        return Values{update(e, 0, width, before[0], [&](Index j, Value dest) {
          Values state = states.load(tensors, i, j);
          return insert(e, reduction.emitFinish(state, item.key, j, dest)[0],
                        dest, {item.key, j});
        })};
      })[0];
}

Values reference::lower(Emitter &e, KeyedReduceOp op) {
  Reduction reduction(e, op);
  if (op.getFresh())
    return lowerFresh(reduction);
  // An update must fail before its first write.
  e.forRange(0, reduction.numItems, [&](Index i) { reduction.emitItem(i); });
  if (!reduction.accumulatesInDest())
    return {lowerStaged(reduction)};
  return addItems(reduction, States(reduction, /*isWide=*/false), Checks::Drop,
                  {op.getDest()});
}
