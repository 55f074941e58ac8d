//===- Emitter.cpp - Building IR that reads like its loop -----------------===//

#include "Emitter.h"

#include "Dialect/Internal/Internal.h"
#include "LoopState.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::segops;

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

std::optional<bool> Bool::getConstant() const {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant != 0;
  return std::nullopt;
}

Bool Bool::operator&(Bool rhs) const {
  return {e, e->createOrFold<arith::AndIOp>(value, rhs.value)};
}

Bool Bool::operator|(Bool rhs) const {
  return {e, e->createOrFold<arith::OrIOp>(value, rhs.value)};
}

Bool Bool::operator!() const {
  return {e, e->createOrFold<arith::XOrIOp>(value, e->boolean(true).value)};
}

IndexOperand::IndexOperand(Index index) : value(index.value) {}

Index IndexOperand::get(Emitter &e) const {
  return value ? Index{&e, value} : e.index(number);
}

std::optional<int64_t> Index::getConstant() const {
  return getConstantIntValue(value);
}

Bool Index::is(Predicate predicate, IndexOperand rhs) const {
  return {e, e->createOrFold<arith::CmpIOp>(predicate, value, rhs.get(*e))};
}

Bool Index::canMultiply(IndexOperand rhs) const {
  Index limit = e->index(std::numeric_limits<int64_t>::max());
  return is(Predicate::ule, limit / rhs.get(*e).max(1));
}

Index Index::getBitWidth() const {
  Value bits = e->integer(e->getI64Type(), *this);
  Index zeros = e->index(e->createOrFold<math::CountLeadingZerosOp>(bits));
  return e->index(64) - zeros;
}

Index Emitter::index(int64_t number) {
  return {this, arith::ConstantIndexOp::create(*this, number)};
}

Index Emitter::index(Value integer) {
  if (integer.getType().isIndex())
    return {this, integer};
  return {this, createOrFold<arith::IndexCastOp>(getIndexType(), integer)};
}

Index Emitter::unsignedIndex(Value integer) {
  if (integer.getType().isIndex())
    return {this, integer};
  return {this, createOrFold<arith::IndexCastUIOp>(getIndexType(), integer)};
}

Bool Emitter::boolean(bool value) {
  return {this, arith::ConstantOp::create(*this, getBoolAttr(value))};
}

Value Emitter::integer(Type type, Index index) {
  return createOrFold<arith::IndexCastOp>(type, index.value);
}

Value Emitter::constant(Type type, int64_t number) {
  auto real = static_cast<double>(number);
  if (auto complexType = dyn_cast<ComplexType>(type)) {
    Type part = complexType.getElementType();
    return complex::ConstantOp::create(
        *this, type,
        getArrayAttr({getFloatAttr(part, real), getFloatAttr(part, 0)}));
  }
  if (isa<FloatType>(type))
    return arith::ConstantOp::create(*this, getFloatAttr(type, real));
  return arith::ConstantOp::create(*this, getIntegerAttr(type, number));
}

Index Emitter::select(Bool condition, IndexOperand ifTrue,
                      IndexOperand ifFalse) {
  Value trueValue = ifTrue.get(*this);
  Value falseValue = ifFalse.get(*this);
  return {this, createOrFold<arith::SelectOp>(condition.value, trueValue,
                                              falseValue)};
}

Index Emitter::product(ArrayRef<Index> factors) {
  Index result = index(1);
  for (Index factor : factors)
    result = factor * result;
  return result;
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

std::pair<SmallVector<int64_t>, Values>
segops::splitSizes(ArrayRef<Index> sizes) {
  SmallVector<int64_t> shape;
  Values dynamicSizes;
  for (Index size : sizes) {
    // A negative constant stays a value, for a check to report at run time.
    int64_t constant = size.getConstant().value_or(-1);
    shape.push_back(constant < 0 ? ShapedType::kDynamic : constant);
    if (constant < 0)
      dynamicSizes.push_back(size);
  }
  return {shape, dynamicSizes};
}

Index Emitter::dim(Value array, int64_t dim) {
  if (isa<MemRefType>(array.getType()))
    return {this, createOrFold<memref::DimOp>(array, dim)};
  return {this, createOrFold<tensor::DimOp>(array, dim)};
}

SmallVector<Index> Emitter::dims(Value array) {
  return llvm::map_to_vector(
      llvm::seq(cast<ShapedType>(array.getType()).getRank()),
      [&](int64_t d) { return dim(array, d); });
}

Value Emitter::load(Value array, ArrayRef<Value> indices) {
  if (isa<MemRefType>(array.getType()))
    return memref::LoadOp::create(*this, array, indices);
  return createOrFold<tensor::ExtractOp>(array, indices);
}

void Emitter::store(Value element, Value memref, ArrayRef<Value> indices) {
  memref::StoreOp::create(*this, element, memref, indices);
}

Value Scratch::allocate(Type element, ArrayRef<Index> sizes) {
  auto [shape, dynamicSizes] = splitSizes(sizes);
  return buffers.emplace_back(memref::AllocOp::create(
      e, MemRefType::get(shape, element), dynamicSizes));
}

Scratch::~Scratch() {
  for (Value buffer : llvm::reverse(buffers)) {
    assert(buffer.getParentBlock() == e.getBlock() &&
           "scratch memory is freed in the block that allocates it");
    memref::DeallocOp::create(e, buffer);
  }
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

Values Emitter::fold(IndexOperand begin, IndexOperand end,
                     ArrayRef<Value> initial,
                     function_ref<Values(Index, ValueRange)> body) {
  return fold(begin, end, 1, initial, body);
}

Values Emitter::fold(IndexOperand begin, IndexOperand end, Pace pace,
                     ArrayRef<Value> initial,
                     function_ref<Values(Index, ValueRange)> body) {
  Value lower = begin.get(*this);
  Value upper = end.get(*this);
  // An empty body builder leaves the block without a terminator.
  auto loop = scf::ForOp::create(
      *this, lower, upper, pace.step.get(*this).value, initial,
      [](OpBuilder &, Location, Value, ValueRange) {});
  setHint(loop, pace.hint);
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(
      *this, body({this, loop.getInductionVar()}, loop.getRegionIterArgs()));
  return loop.getResults();
}

void Emitter::forRange(IndexOperand begin, IndexOperand end,
                       function_ref<void(Index)> body) {
  forRange(begin, end, 1, body);
}

void Emitter::forRange(IndexOperand begin, IndexOperand end, Pace pace,
                       function_ref<void(Index)> body) {
  fold(begin, end, pace, {}, [&](Index i, ValueRange) {
    body(i);
    return Values();
  });
}

Index Emitter::foldIndex(IndexOperand begin, IndexOperand end,
                         IndexOperand initial,
                         function_ref<Index(Index, Index)> body) {
  return foldIndex(begin, end, 1, initial, body);
}

Index Emitter::foldIndex(IndexOperand begin, IndexOperand end, Pace pace,
                         IndexOperand initial,
                         function_ref<Index(Index, Index)> body) {
  return index(fold(begin, end, pace, {initial.get(*this)},
                    [&](Index i, ValueRange carried) {
                      return Values{body(i, index(carried.front()))};
                    })
                   .front());
}

Values Emitter::repeat(ArrayRef<Value> initial,
                       function_ref<Bool(ValueRange)> condition,
                       function_ref<Values(ValueRange)> body) {
  auto loop = scf::WhileOp::create(*this, ValueRange(initial).getTypes(),
                                   initial, nullptr, nullptr);
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBeforeBody());
  scf::ConditionOp::create(*this, condition(loop.getBeforeArguments()),
                           loop.getBeforeArguments());
  setInsertionPointToStart(loop.getAfterBody());
  scf::YieldOp::create(*this, body(loop.getAfterArguments()));
  return loop.getResults();
}

Values Emitter::choose(Bool condition, function_ref<Values()> then,
                       function_ref<Values()> otherwise) {
  if (std::optional<bool> constant = condition.getConstant())
    return *constant ? then() : otherwise();
  // The result types are known only once a branch is built.
  auto draft = scf::IfOp::create(*this, TypeRange(), condition.value,
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  Values yielded;
  for (auto [block, body] : {std::pair(draft.thenBlock(), then),
                             std::pair(draft.elseBlock(), otherwise)}) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(block);
    yielded = body();
    scf::YieldOp::create(*this, yielded);
  }
  if (yielded.empty())
    return {};
  auto branch =
      scf::IfOp::create(*this, ValueRange(yielded).getTypes(), condition.value,
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  branch.getElseRegion().takeBody(draft.getElseRegion());
  IRRewriter(*this).eraseOp(draft);
  return branch.getResults();
}

void Emitter::when(Bool condition, function_ref<void()> then,
                   function_ref<void()> otherwise) {
  auto run = [](function_ref<void()> body) {
    if (body)
      body();
    return Values();
  };
  choose(condition, [&] { return run(then); }, [&] { return run(otherwise); });
}

void Emitter::fillRegion(Region &region, TypeRange types,
                         function_ref<Values(ValueRange)> body) {
  InsertionGuard guard(*this);
  Block *block = createBlock(&region, region.end(), types,
                             SmallVector<Location>(types.size(), getLoc()));
  YieldOp::create(*this, body(block->getArguments()));
}

SmallVector<Index> Emitter::check(Bool condition, const Twine &message,
                                  ArrayRef<Index> arguments,
                                  ArrayRef<Index> forwarded) {
  if (condition.getConstant() == true)
    return llvm::to_vector(forwarded);
  Values values = getValues(forwarded);
  auto op =
      CheckOp::create(*this, ValueRange(values).getTypes(), condition,
                      getStringAttr(message), getValues(arguments), values);
  return llvm::map_to_vector(op.getResults(),
                             [&](Value result) { return index(result); });
}

Index segops::emitBinarySearch(Emitter &e, Index begin, Index end,
                               function_ref<Bool(Index)> holds) {
  struct Range {
    Index low, high;
    auto fields() { return std::tie(low, high); }
  };
  auto isOpen = [](const Range &range) { return range.low < range.high; };
  auto halve = [&](const Range &range) {
    Index middle = (range.low + range.high) >> 1;
    Bool found = holds(middle);
    return Range{.low = e.select(found, range.low, middle + 1),
                 .high = e.select(found, middle, range.high)};
  };
  return repeat(e, Range{begin, end}, isOpen, halve).low;
}
