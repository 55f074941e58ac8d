//===- Domain.cpp - The loops that a fused body runs in -------------------===//

#include "Domain.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::segops;

static std::optional<int64_t> getConstant(Index size) {
  return size.value ? size.getConstant() : std::nullopt;
}

Value Domain::addDimension(Part part, Index size) {
  if (getConstant(size) == 1 && part != Part::Sum)
    return e.index(0);
  dimensions.push_back({part, size});
  return getRun({std::ssize(dimensions) - 1, std::ssize(dimensions)});
}

Value Domain::getRun(Run run) {
  for (auto [argument, known] : runs)
    if (known.first == run.first && known.last == run.last)
      return argument;
  Value argument = body.addArgument(e.getIndexType(), e.getLoc());
  runs[argument] = run;
  return argument;
}

int64_t Domain::countItemDimensions() const {
  return llvm::count_if(dimensions, [](const Dimension &each) {
    return each.part == Part::Item;
  });
}

SmallVector<Index> Domain::getSizes(int64_t first, int64_t last) const {
  return llvm::map_to_vector(llvm::seq(first, last),
                             [&](int64_t dim) { return dimensions[dim].size; });
}

//===----------------------------------------------------------------------===//
// Reshapes
//===----------------------------------------------------------------------===//

void Domain::splitDimension(int64_t dim, Index outer, Index inner) {
  dimensions[dim].size = inner;
  dimensions.insert(dimensions.begin() + dim, {dimensions[dim].part, outer});
  for (Run &run : llvm::make_second_range(runs)) {
    run.first += run.first > dim ? 1 : 0;
    run.last += run.last > dim ? 1 : 0;
  }
}

std::optional<Domain::Run> Domain::takeFromEnd(Run &run,
                                               ArrayRef<Index> shape) {
  Index size = shape.back();
  Emitter &outer = *size.e;
  // What is still to be taken, if that is static.
  std::optional<int64_t> wanted = size.getConstant();
  for (int64_t dim = run.last - 1; wanted != 0; --dim) {
    auto [part, own] = dimensions[dim];
    std::optional<int64_t> known = getConstant(own);
    bool isFirst = dim == run.first, isLast = dim + 1 == run.last;
    auto cutAt = [&](int64_t first) {
      return Run{first, std::exchange(run.last, first)};
    };
    auto cutWithin = [&](Index before, Index after) {
      splitDimension(dim, before, after);
      ++run.last;
      return cutAt(dim + 1);
    };
    if (!isFirst && (wanted ? known == wanted : own.value == size.value))
      return cutAt(dim);
    if (part == Part::Sum)
      break;
    if (known > wanted && wanted > 0 && *known % *wanted == 0)
      return cutWithin(outer.index(*known / *wanted), outer.index(*wanted));
    if (isFirst && (isLast || wanted) && sizesAreChecked)
      return cutWithin(outer.product(shape.drop_back()),
                       isLast ? size : outer.index(*wanted));
    if (isFirst || !wanted || !(known > 0) || *wanted % *known != 0)
      break;
    *wanted /= *known;
  }
  return std::nullopt;
}

Values Domain::split(Value position, ArrayRef<Index> shape) {
  Values indices(shape.size(), e.index(0));
  auto isUnit = [](Index size) { return size.getConstant() == 1; };
  size_t first = llvm::find_if_not(shape, isUnit) - shape.begin();
  for (size_t dim = shape.size(); dim-- > first;) {
    if (isUnit(shape[dim]))
      continue;
    if (dim == first) {
      indices[dim] = position;
      break;
    }
    Run run = runs.lookup(position);
    std::optional<Run> taken = runs.contains(position)
                                   ? takeFromEnd(run, shape.take_front(dim + 1))
                                   : std::nullopt;
    if (taken) {
      indices[dim] = getRun(*taken);
      position = getRun(run);
      continue;
    }
    SmallVector<Index> both =
        emitIndicesAt(e.index(position), {shape[first], shape[dim]});
    position = both[0];
    indices[dim] = both[1];
  }
  return indices;
}

Value Domain::join(ArrayRef<Value> indices, ArrayRef<Index> shape) {
  Value position;
  for (auto [index, size] : llvm::zip_equal(indices, shape)) {
    if (size.getConstant() == 1)
      continue;
    if (!position)
      position = index;
    else if (runs.contains(position) && runs.contains(index) &&
             runs[position].last == runs[index].first)
      position = getRun({runs[position].first, runs[index].last});
    else
      position = e.index(position) * size + e.index(index);
  }
  return position ? position : e.index(0).value;
}

Values Domain::reshape(Operation *reshape, ArrayRef<Value> indices,
                       ArrayRef<Index> from, ArrayRef<Index> to) {
  if (isa<tensor::CastOp>(reshape))
    return Values(indices);
  auto collapse = dyn_cast<tensor::CollapseShapeOp>(reshape);
  Values mapped;
  for (auto [merged, group] :
       llvm::enumerate(collapse ? collapse.getReassociationIndices()
                                : cast<tensor::ExpandShapeOp>(reshape)
                                      .getReassociationIndices())) {
    if (from.size() > to.size())
      mapped.push_back(join(indices.slice(group.front(), group.size()),
                            from.slice(group.front(), group.size())));
    else
      mapped.append(
          split(indices[merged], to.slice(group.front(), group.size())));
  }
  // A tensor of rank 0 has no groups.
  mapped.resize(to.size(), e.index(0));
  return mapped;
}

//===----------------------------------------------------------------------===//
// What a value varies with
//===----------------------------------------------------------------------===//

bool Domain::dependsOnRun(Value value, function_ref<bool(Run)> matches) const {
  return llvm::any_of(runs, [&](const std::pair<Value, Run> &each) {
    return matches(each.second) &&
           dependsOn(value, cast<BlockArgument>(each.first));
  });
}

bool Domain::variesWithItem(Value value) const {
  return dependsOnRun(
      value, [&](Run run) { return run.first < countItemDimensions(); });
}

bool Domain::variesWithRow(Value value) const {
  return dependsOnRun(
      value, [&](Run run) { return run.last > countItemDimensions(); });
}

bool Domain::variesWithColumn(Value value) const {
  return variesWithRow(value) && dependsOnRun(value, [&](Run run) {
           return run.last == std::ssize(dimensions);
         });
}

bool Domain::isOfItem(Value argument) const {
  return runs.contains(argument) &&
         runs.lookup(argument).first < countItemDimensions();
}

bool Domain::isOfRow(Value argument) const {
  return runs.lookup(argument).last > countItemDimensions();
}

//===----------------------------------------------------------------------===//
// The finished row
//===----------------------------------------------------------------------===//

Values Domain::finishRow() {
  runs.remove_if(
      [](const std::pair<Value, Run> &each) { return each.first.use_empty(); });
  int64_t rowStart = countItemDimensions();
  for (int64_t dim = std::ssize(dimensions) - 1; dim > rowStart; --dim) {
    auto endsHere = [&](Run run) {
      return run.first == dim || run.last == dim;
    };
    if (dimensions[dim].part == Part::Sum ||
        llvm::any_of(llvm::make_second_range(runs), endsHere))
      continue;
    dimensions[dim - 1].size = dimensions[dim - 1].size * dimensions[dim].size;
    dimensions.erase(dimensions.begin() + dim);
    for (Run &run : llvm::make_second_range(runs)) {
      run.first -= run.first > dim ? 1 : 0;
      run.last -= run.last > dim ? 1 : 0;
    }
  }
  SmallVector<Index> row = getSizes(rowStart, std::ssize(dimensions));
  if (row.size() == 1 && dimensions.back().part != Part::Sum)
    return {};
  return getValues(row);
}

std::optional<Subscript> Domain::getSubscript(Value index) const {
  if (isZeroInteger(index))
    return Subscript::getZero();
  if (!runs.contains(index))
    return std::nullopt;
  auto [first, last] = runs.lookup(index);
  int64_t rowStart = countItemDimensions();
  if (first == 0 && last == rowStart)
    return Subscript::getItem();
  if (first >= rowStart)
    return Subscript::getRun(first - rowStart, last - rowStart);
  return std::nullopt;
}

Value Domain::emitRun(Emitter &other, Value argument, Value item,
                      ValueRange row) const {
  auto [first, last] = runs.lookup(argument);
  int64_t rowStart = countItemDimensions();
  SmallVector<Index> indices(rowStart);
  if (first < rowStart)
    indices = emitIndicesAt(other.index(item), getSizes(0, rowStart));
  for (Value index : row)
    indices.push_back(other.index(index));
  SmallVector<Index> sizes = getSizes(0, last);
  // The whole item is its number, with no division.
  if (first == 0 && last >= rowStart && rowStart > 0) {
    first = rowStart - 1;
    indices[first] = other.index(item);
  }
  return emitLinearIndex(other, ArrayRef(indices).slice(first, last - first),
                         ArrayRef(sizes).drop_front(first));
}
