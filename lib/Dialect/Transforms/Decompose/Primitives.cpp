//===- Primitives.cpp - Building keyed_reduce and group_by ----------------===//

#include "Primitives.h"

#include "Support/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

Aggregate Aggregate::get(Emitter &e, Combiner combiner) {
  return {.perColumn = {combiner.emitIdentity(e)},
          .isExact = combiner.isExtremum() || combiner.type.isInteger(),
          .lift = [](Value element, Index) { return Values{element}; },
          .combine =
              [&e, combiner](ValueRange earlier, ValueRange later) {
                return Values{combiner.emitCombine(e, earlier[0], later[0])};
              }};
}

void Aggregate::addCount(Emitter &e) {
  perRow.push_back(e.constant(e.getI64Type(), 0));
  lift = [&e, others = lift](Value element, Index position) {
    Values state = others(element, position);
    state.push_back(e.constant(e.getI64Type(), 1));
    return state;
  };
  combine = [&e, others = combine](ValueRange earlier, ValueRange later) {
    Values state = others(earlier, later);
    state.push_back(arith::AddIOp::create(e, earlier.back(), later.back()));
    return state;
  };
}

static void fillItem(Emitter &e, Region &region, ItemFn item) {
  e.fillRegion(region, e.getIndexType(), [&](ValueRange arguments) {
    return item(e.index(arguments.front()));
  });
}

static Values emitKeyedReduce(Emitter &e, const Aggregate &aggregate,
                              const Items &items, ValueRange dests,
                              bool isFresh) {
  auto op = KeyedReduceOp::create(e, dests.getTypes(), items.count,
                                  items.grouping.offsets, items.grouping.order,
                                  aggregate.perColumn, aggregate.perRow, dests,
                                  isFresh, aggregate.isExact, items.isKeyless);
  Type index = e.getIndexType();
  fillItem(e, op.getItem(), items.item);
  e.fillRegion(op.getValue(), {index, index}, [&](ValueRange arguments) {
    Index column = e.index(arguments[0]), row = e.index(arguments[1]);
    return aggregate.lift(items.load(row, column), row);
  });

  auto state = llvm::to_vector(ValueRange(op.getInitialState()).getTypes());
  size_t size = state.size();
  e.fillRegion(
      op.getCombine(), llvm::to_vector(llvm::concat<Type>(state, state)),
      [&](ValueRange both) {
        return aggregate.combine(both.take_front(size), both.drop_front(size));
      });
  if (!aggregate.finish)
    return op.getResults();

  SmallVector<Type> types = state;
  types.append({index, index});
  if (!isFresh)
    types.push_back(getElementTypeOrSelf(dests.front()));
  e.fillRegion(op.getFinish(), types, [&](ValueRange arguments) {
    return aggregate.finish(arguments.take_front(size),
                            e.index(arguments[size + 1]),
                            isFresh ? Value() : arguments.back());
  });
  return op.getResults();
}

Values segops::emitReduce(Emitter &e, const Aggregate &aggregate,
                          const Items &items, TypeRange elements, Index numKeys,
                          Index width) {
  Values dests = llvm::map_to_vector(elements, [&](Type element) {
    return emitEmpty(e, element, {numKeys, width});
  });
  return emitReduceInto(e, aggregate, items, dests);
}

Values segops::emitReduceInto(Emitter &e, const Aggregate &aggregate,
                              const Items &items, ValueRange dests) {
  return emitKeyedReduce(e, aggregate, items, dests, /*isFresh=*/true);
}

Value segops::emitUpdate(Emitter &e, const Aggregate &aggregate,
                         const Items &items, Value dest) {
  return emitKeyedReduce(e, aggregate, items, dest, /*isFresh=*/false).front();
}

Values segops::emitGroupBy(Emitter &e, Index numItems, Index numKeys,
                           ArrayRef<Value> dests, ItemFn item,
                           function_ref<Value(size_t, Index, ValueRange)> value,
                           size_t destsPerValue) {
  Value offsets = emitEmpty(e, e.getIndexType(), numKeys + 1);
  SmallVector<Type> types = {offsets.getType()};
  llvm::append_range(types, ValueRange(dests).getTypes());
  auto op = GroupByOp::create(e, types, numItems, offsets, dests,
                              dests.size() / destsPerValue);
  fillItem(e, op.getItem(), item);
  // The column, an index, takes the place of the key.
  for (size_t dest : llvm::seq(op.getValues().size()))
    e.fillRegion(op.getValues()[dest], getYielded(op.getItem()).getTypes(),
                 [&](ValueRange arguments) {
                   return Values{value(dest, e.index(arguments.front()),
                                       arguments.drop_front())};
                 });
  return op.getResults();
}
