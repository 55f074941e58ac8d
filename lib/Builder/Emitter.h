//===- Emitter.h - Building IR that reads like its loop ---------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_EMITTER_H
#define SEGOPS_LIB_BUILDER_EMITTER_H

#include "LoopHints.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::segops {

class Emitter;

/// An `i1` value. Its operators emit `arith` ops, folded where possible; they
/// do not short-circuit.
struct Bool {
  Emitter *e;
  Value value;

  operator Value() const { return value; }
  std::optional<bool> getConstant() const;
  Bool operator&(Bool rhs) const;
  Bool operator|(Bool rhs) const;
  Bool operator!() const;
};

/// The right-hand side of arithmetic on an `Index`: another one, or a number.
struct Index;
struct IndexOperand {
  IndexOperand(Index index);
  IndexOperand(int64_t number) : number(number) {}
  Index get(Emitter &e) const;

private:
  Value value;
  int64_t number = 0;
};

/// An `index` value. Its operators emit `arith` ops, folded where possible.
/// Comparisons are signed; division and `>>` are unsigned.
struct Index {
  using Predicate = arith::CmpIPredicate;

  Emitter *e = nullptr;
  Value value;

  operator Value() const { return value; }
  std::optional<int64_t> getConstant() const;

  Index operator+(IndexOperand rhs) const { return apply<arith::AddIOp>(rhs); }
  Index operator-(IndexOperand rhs) const { return apply<arith::SubIOp>(rhs); }
  Index operator*(IndexOperand rhs) const { return apply<arith::MulIOp>(rhs); }
  Index operator/(IndexOperand rhs) const { return apply<arith::DivUIOp>(rhs); }
  Index operator%(IndexOperand rhs) const { return apply<arith::RemUIOp>(rhs); }
  Index operator&(IndexOperand rhs) const { return apply<arith::AndIOp>(rhs); }
  Index operator<<(IndexOperand rhs) const { return apply<arith::ShLIOp>(rhs); }
  Index operator>>(IndexOperand rhs) const {
    return apply<arith::ShRUIOp>(rhs);
  }
  Index min(IndexOperand rhs) const { return apply<arith::MinSIOp>(rhs); }
  Index max(IndexOperand rhs) const { return apply<arith::MaxSIOp>(rhs); }
  /// `high` wins if it is less than `low`.
  Index clamp(IndexOperand low, IndexOperand high) const {
    return max(low).min(high);
  }
  /// The number of bits up to the highest that is set.
  Index getBitWidth() const;
  /// For a sum that does not overflow.
  Index ceilDiv(IndexOperand rhs) const { return (*this + rhs - 1) / rhs; }

  Bool operator==(IndexOperand rhs) const { return is(Predicate::eq, rhs); }
  Bool operator!=(IndexOperand rhs) const { return is(Predicate::ne, rhs); }
  Bool operator<(IndexOperand rhs) const { return is(Predicate::slt, rhs); }
  Bool operator<=(IndexOperand rhs) const { return is(Predicate::sle, rhs); }
  Bool operator>(IndexOperand rhs) const { return is(Predicate::sgt, rhs); }
  Bool operator>=(IndexOperand rhs) const { return is(Predicate::sge, rhs); }
  /// Whether `0 <= *this < size`; one unsigned comparison covers both ends.
  Bool isBelow(IndexOperand size) const { return is(Predicate::ult, size); }
  /// Whether the product of two sizes is below 2^63.
  Bool canMultiply(IndexOperand rhs) const;

  template <typename OpTy>
  Index apply(IndexOperand rhs) const;

private:
  Bool is(Predicate predicate, IndexOperand rhs) const;
};

using Values = SmallVector<Value>;

/// How a loop advances: by a step, with a hint, or both.
struct Pace {
  Pace(int64_t step, Loop hint = Loop::Plain) : step(step), hint(hint) {}
  Pace(Index step, Loop hint = Loop::Plain) : step(step), hint(hint) {}
  Pace(Loop hint) : step(1), hint(hint) {}

  IndexOperand step;
  Loop hint;
};

/// A builder with structured control flow. Bodies are callbacks, which run at
/// once with the insertion point inside. Access to arrays works on tensors and
/// memrefs alike.
class Emitter : public ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, at its location.
  explicit Emitter(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}
  /// Likewise, and tells the listener of `builder` what it builds.
  Emitter(Operation *op, OpBuilder &builder)
      : ImplicitLocOpBuilder(op->getLoc(), op, builder.getListener()) {}
  // `Index` and `Bool` point to their emitter.
  Emitter(const Emitter &) = delete;
  Emitter &operator=(const Emitter &) = delete;

  // Scalars.

  Index index(int64_t number);
  /// Any integer as an index, sign-extended.
  Index index(Value integer);
  Bool boolean(bool value);
  /// An index as an integer of `type`, truncated.
  Value integer(Type type, Index index);
  /// An integer of any type as an index, zero-extended.
  Index unsignedIndex(Value integer);
  /// A small whole number as an integer, a float or a complex number.
  Value constant(Type type, int64_t number);
  Index select(Bool condition, IndexOperand ifTrue, IndexOperand ifFalse);
  Index product(ArrayRef<Index> factors);

  // Arrays.

  Index dim(Value array, int64_t dim);
  SmallVector<Index> dims(Value array);
  Value load(Value array, ArrayRef<Value> indices);
  Index loadIndex(Value array, ArrayRef<Value> indices) {
    return index(load(array, indices));
  }
  void store(Value element, Value memref, ArrayRef<Value> indices);

  // Control flow.

  void forRange(IndexOperand begin, IndexOperand end,
                function_ref<void(Index)> body);
  void forRange(IndexOperand begin, IndexOperand end, Pace pace,
                function_ref<void(Index)> body);
  /// A loop that carries values from `initial` to its result.
  Values fold(IndexOperand begin, IndexOperand end, ArrayRef<Value> initial,
              function_ref<Values(Index, ValueRange)> body);
  Values fold(IndexOperand begin, IndexOperand end, Pace pace,
              ArrayRef<Value> initial,
              function_ref<Values(Index, ValueRange)> body);
  /// Likewise, for as long as `condition` holds.
  Values repeat(ArrayRef<Value> initial,
                function_ref<Bool(ValueRange)> condition,
                function_ref<Values(ValueRange)> body);
  /// A loop that carries one index.
  Index foldIndex(IndexOperand begin, IndexOperand end, IndexOperand initial,
                  function_ref<Index(Index, Index)> body);
  Index foldIndex(IndexOperand begin, IndexOperand end, Pace pace,
                  IndexOperand initial, function_ref<Index(Index, Index)> body);
  /// Emits only the branch taken if `condition` is a constant.
  void when(Bool condition, function_ref<void()> then,
            function_ref<void()> otherwise = nullptr);
  Values choose(Bool condition, function_ref<Values()> then,
                function_ref<Values()> otherwise);
  /// Fills `region` with one block of `types`, ended by a
  /// `segops_internal.yield`.
  void fillRegion(Region &region, TypeRange types,
                  function_ref<Values(ValueRange)> body);

  /// A `segops_internal.check`, unless `condition` is always true. Returns
  /// `forwarded`.
  SmallVector<Index> check(Bool condition, const Twine &message,
                           ArrayRef<Index> arguments,
                           ArrayRef<Index> forwarded = {});
};

/// Memory that the emitted code frees where the scope of this object ends. The
/// emitter must be in the same block there as at each allocation.
class Scratch {
public:
  explicit Scratch(Emitter &e) : e(e) {}
  ~Scratch();
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;

  Value allocate(Type element, ArrayRef<Index> sizes);

private:
  Emitter &e;
  Values buffers;
};

/// The constants among `sizes` as a shape, and the others as its dynamic sizes.
std::pair<SmallVector<int64_t>, Values> splitSizes(ArrayRef<Index> sizes);

inline Values getValues(ArrayRef<Index> indices) {
  return {indices.begin(), indices.end()};
}

/// The first of `[begin, end)` for which `holds`, or `end`. It must hold for
/// all the later ones too.
Index emitBinarySearch(Emitter &e, Index begin, Index end,
                       function_ref<Bool(Index)> holds);

template <typename OpTy>
Index Index::apply(IndexOperand rhs) const {
  return {e, e->createOrFold<OpTy>(value, rhs.get(*e).value)};
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_EMITTER_H
