//===- Primitives.cpp - Building the primitives ---------------------------===//

#include "Primitives.h"

#include "Builder/Tensors.h"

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

/// Gives the op its `item` and `value` regions.
static void fillItems(Emitter &e, KeyedReduceOp op, const Aggregate &aggregate,
                      const ReducedItems &items) {
  fillItem(e, op.getItem(), [&](Index number) -> Values {
    if (!items.getKey)
      return {};
    Key key = items.getKey(number);
    op.setDrops(key.drops);
    op.setNarrow(key.isNarrow);
    return key.isKept ? Values{key.key, key.isKept} : Values{key.key};
  });
  Type index = e.getIndexType();
  e.fillRegion(op.getValue(), {index, index}, [&](ValueRange arguments) {
    Index number = e.index(arguments[1]);
    auto read = [&](Value array) -> Value {
      if (!isa<TensorType>(array.getType()))
        return array;
      std::array access = {Subscript::getItem(), Subscript::getRun(0, 1)};
      return StructuredOpInterface(op).addInput(
          array, ArrayRef(access).take_front(getRank(array)));
    };
    Value element = read(items.data);
    return items.logits ? aggregate.liftWithLogit(element, read(items.logits))
                        : aggregate.lift(element, number);
  });
}

static Values emitKeyedReduce(Emitter &e, const Aggregate &aggregate,
                              const ReducedItems &items, ValueRange dests,
                              bool isFresh) {
  auto op = KeyedReduceOp::create(
      e, dests.getTypes(), items.count, /*row=*/ValueRange(), items.inOrder,
      /*ins=*/ValueRange(), e.getArrayAttr({}), /*offsets=*/nullptr,
      /*order=*/nullptr, items.groupedIf, aggregate.perColumn, aggregate.perRow,
      /*finish_row=*/ValueRange(), dests, isFresh, aggregate.isExact,
      /*keyless=*/!items.getKey);
  if (const std::optional<Grouping> &grouping = items.grouping) {
    op.getOffsetsMutable().assign(grouping->getOffsets());
    if (grouping->getOrder())
      op.getOrderMutable().assign(grouping->getOrder());
  }
  fillItems(e, op, aggregate, items);

  Type index = e.getIndexType();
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
                          const ReducedItems &items, TypeRange elements,
                          Index numKeys, Index width) {
  Values dests = llvm::map_to_vector(elements, [&](Type element) {
    return emitEmpty(e, element, {numKeys, width});
  });
  return emitReduceInto(e, aggregate, items, dests);
}

Values segops::emitReduceInto(Emitter &e, const Aggregate &aggregate,
                              const ReducedItems &items, ValueRange dests) {
  return emitKeyedReduce(e, aggregate, items, dests, /*isFresh=*/true);
}

Value segops::emitUpdate(Emitter &e, const Aggregate &aggregate,
                         const ReducedItems &items, Value dest) {
  return emitKeyedReduce(e, aggregate, items, dest, /*isFresh=*/false).front();
}

Value segops::emitMapItems(Emitter &e, Index count, Index width, Type element,
                           Value inOrder, ItemFn item,
                           ArrayRef<MappedRows> inputs,
                           function_ref<Value(ValueRange, ValueRange)> value) {
  auto op = MapItemsOp::create(e, count, emitEmpty(e, element, {count, width}));
  op.getInOrderMutable().assign(inOrder);
  fillItem(e, op.getItem(), item);
  SmallVector<Type> types(2, e.getIndexType());
  llvm::append_range(types, getYielded(op.getItem()).getTypes());
  e.fillRegion(op.getValue(), types, [&](ValueRange arguments) {
    Values scalars = arguments.drop_front(2);
    Values elements =
        llvm::map_to_vector(inputs, [&](MappedRows rows) -> Value {
          return StructuredOpInterface(op).addInput(
              rows.matrix,
              {Subscript::getScalar(rows.scalar), Subscript::getRun(0, 1)});
        });
    return Values{value(scalars, elements)};
  });
  return op.getResult(0);
}

Values segops::emitGroupBy(Emitter &e, Index numItems, Index numKeys,
                           const SortedArrays &arrays, ArrayRef<Value> dests,
                           ItemFn item,
                           function_ref<Value(size_t, Index, ValueRange)> value,
                           size_t destsPerValue) {
  Value offsets = emitEmpty(e, e.getIndexType(), numKeys + 1);
  SmallVector<Type> types = {offsets.getType()};
  llvm::append_range(types, ValueRange(dests).getTypes());
  auto op = GroupByOp::create(e, types, numItems, arrays.inOrder, arrays.moved,
                              offsets, dests, dests.size() / destsPerValue);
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
