//===- ItemReader.cpp - How every lowering reads items --------------------===//

#include "ItemReader.h"

#include "Combiner.h"
#include "Generics.h"
#include "Numbers.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

SmallVector<Index> segops::getRowShape(Emitter &e, ValueRange row, Value dest) {
  if (row.empty())
    return {e.dim(dest, 1)};
  return llvm::map_to_vector(row, [&](Value size) { return e.index(size); });
}

ItemReader::ItemReader(Emitter &e, StructuredOpInterface op)
    : e(e), structured(op), row(getRowShape(e, op.getRow(), op.getDest())),
      inputs(op.getInputs()) {}

Values ItemReader::getIndices(const ItemInput &input, const Column &column,
                              ValueRange scalars) const {
  return llvm::map_to_vector(input.access, [&](Subscript each) -> Value {
    if (each.isScalar())
      return scalars[each.getScalarNumber()];
    size_t rank = each.last - each.first;
    if (rank == 0)
      return e.index(0);
    if (rank == row.size())
      return column;
    return emitLinearIndex(
        e, ArrayRef(column.getIndices(row)).slice(each.first, rank),
        ArrayRef(row).slice(each.first, rank));
  });
}

Values ItemReader::emitValues(const Column &column, ValueRange scalars,
                              ArrayRef<Value> wanted,
                              function_ref<Value(size_t)> load,
                              const IRMapping &known) const {
  Column place = column;
  Values arguments(row.size());
  if (column.value) {
    place.indices = column.getIndices(row);
    arguments = getValues(place.indices);
  }
  llvm::append_range(arguments, scalars);
  for (auto [number, input] : llvm::enumerate(inputs)) {
    Value &element = arguments.emplace_back();
    auto needsIt = [&](Value each) { return dependsOn(each, input.element); };
    if (llvm::any_of(wanted, needsIt))
      element =
          load ? load(number)
               : e.load(input.getArray(), getIndices(input, place, scalars));
  }
  return inlineSlice(e, structured.getValue(), arguments, wanted, known);
}

Value ItemReader::emitRowSum(Index number, ValueRange scalars,
                             ArrayRef<Index> head, Loop hint) const {
  Value term = getYielded(structured.getValue()).front();
  Combiner add = {Combiner::Add, term.getType()};
  auto addUp = [&](Index begin, Index end) {
    return e
        .fold(0, end - begin, hint, add.emitExactIdentity(e),
              [&](Index j, ValueRange sum) {
                SmallVector<Index> indices(head);
                indices.push_back(begin + j);
                Column column(emitLinearIndex(e, indices, row), indices);
                Value x = emitValues(column, scalars, term).front();
                return Values{add.emitCombine(e, sum.front(), x)};
              })
        .front();
  };
  Index column = emitLinearIndex(e, head, ArrayRef(row).drop_back());
  return emitLongSum(e, e.load(structured.getDest(), {number, column}),
                     row.back(), kMostNarrowTerms, addUp);
}

Value segops::emitLongSum(Emitter &e, Value initial, Index length,
                          int64_t mostTerms,
                          function_ref<Value(Index, Index)> addUp) {
  Type type = initial.getType();
  if (!type.isF32() || (length <= mostTerms).getConstant() == true)
    return Combiner{Combiner::Add, type}.emitCombine(e, initial,
                                                     addUp(e.index(0), length));
  Type wide = e.getF64Type();
  Values total = e.fold(
      0, length, {mostTerms, Loop::Rolled}, emitConverted(e, initial, wide),
      [&](Index begin, ValueRange before) {
        Value sum = addUp(begin, (begin + mostTerms).min(length));
        return Values{
            arith::AddFOp::create(e, before[0], emitConverted(e, sum, wide))};
      });
  return emitConverted(e, total.front(), type);
}

Value segops::emitAsGeneric(Emitter &e, MapItemsOp op) {
  ItemReader reader(e, op);
  Value term = getYielded(op.getValue()).front();
  SmallVector<Index> sizes = {e.index(op.getNumItems())};
  llvm::append_range(sizes, ArrayRef(reader.row).drop_back(op.getSum()));
  auto emitElement = [&](ValueRange, ArrayRef<Index> point) {
    Values scalars = reader.emitItem(point.front()).scalars;
    ArrayRef<Index> place = point.drop_front();
    if (op.getSum())
      return reader.emitRowSum(point.front(), scalars, place, Loop::Plain);
    Column column(emitLinearIndex(e, place, reader.row), place);
    return reader.emitValues(column, scalars, term).front();
  };
  Value rows = emitPointwise(e, {}, term.getType(), sizes, emitElement);
  return emitCast(e, emitToMatrix(e, rows, 1),
                  getTensorType(op.getDest()).getShape());
}
