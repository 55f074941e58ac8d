//===- ShapeRules.h - The shapes of each family of public ops ---*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_IR_SHAPERULES_H
#define SEGOPS_LIB_DIALECT_IR_SHAPERULES_H

#include "Shapes.h"

namespace mlir::segops {

/// The ops on segment ids. A join has no `kind`.
class SegmentRule final : public ShapeRule {
public:
  SegmentRule(std::optional<ReductionKind> kind, Value data, Value ids,
              Value numSegments)
      : kind(kind), data(data), ids(ids), numSegments(numSegments) {}
  LogicalResult verifyOperands(const ShapeErrors &error) const override;
  ResultShape describeResult(unsigned number) const override;

private:
  std::optional<ReductionKind> kind;
  Value data;
  Value ids;
  Value numSegments;
};

/// The ops on offsets, likewise. `order` may be null.
class GroupedRule final : public ShapeRule {
public:
  GroupedRule(std::optional<ReductionKind> kind, Value data, Value offsets,
              Value order)
      : kind(kind), data(data), offsets(offsets), order(order) {}
  LogicalResult verifyOperands(const ShapeErrors &error) const override;
  ResultShape describeResult(unsigned number) const override;

private:
  std::optional<ReductionKind> kind;
  Value data;
  Value offsets;
  Value order;
};

class GroupRule final : public ShapeRule {
public:
  GroupRule(Value ids, Value numSegments)
      : ids(ids), numSegments(numSegments) {}
  LogicalResult verifyOperands(const ShapeErrors &error) const override;
  unsigned getNumResults() const override { return 2; }
  ResultShape describeResult(unsigned number) const override;

private:
  Value ids;
  Value numSegments;
};

/// The two products. One of `ids` and `offsets` is null.
class MatmulRule final : public ShapeRule {
public:
  MatmulRule(Value data, Value matrices, Value ids, Value offsets)
      : data(data), matrices(matrices), ids(ids), offsets(offsets) {}
  LogicalResult verifyOperands(const ShapeErrors &error) const override;
  ResultShape describeResult(unsigned number) const override;

private:
  Value data;
  Value matrices;
  Value ids;
  Value offsets;
};

class GatherRule final : public ShapeRule {
public:
  GatherRule(Value params, Value indices) : params(params), indices(indices) {}
  LogicalResult verifyOperands(const ShapeErrors &error) const override;
  ResultShape describeResult(unsigned number) const override;

private:
  Value params;
  Value indices;
};

class ScatterRule final : public ShapeRule {
public:
  ScatterRule(Value ref, Value indices, Value updates)
      : ref(ref), indices(indices), updates(updates) {}
  LogicalResult verifyOperands(const ShapeErrors &error) const override;
  ResultShape describeResult(unsigned number) const override;

private:
  Value ref;
  Value indices;
  Value updates;
};

class FromOffsetsRule final : public ShapeRule {
public:
  FromOffsetsRule(Value offsets, Value bytes)
      : offsets(offsets), bytes(bytes) {}
  LogicalResult verifyOperands(const ShapeErrors &error) const override;
  ResultShape describeResult(unsigned number) const override;

private:
  Value offsets;
  Value bytes;
};

class ToOffsetsRule final : public ShapeRule {
public:
  explicit ToOffsetsRule(Value strings) : strings(strings) {}
  LogicalResult verifyOperands(const ShapeErrors &error) const override;
  unsigned getNumResults() const override { return 2; }
  ResultShape describeResult(unsigned number) const override;

private:
  Value strings;
};

/// A sparse tensor in coordinate form.
struct SparseOperands {
  LogicalResult verify(const ShapeErrors &error, StringRef shapeName) const;
  /// Each of these is dynamic unless types or constants give it.
  int64_t getNumEntries() const;
  int64_t getRank() const;
  int64_t getSize(int64_t dim) const;

  Value indices, values, shape;
};

/// `declared`, unless it is empty, decides the result's rank where the operands
/// do not.
class BincountRule final : public ShapeRule {
public:
  BincountRule(SparseOperands sparse, Value size, Value weights,
               TypeRange declared)
      : sparse(sparse), size(size), weights(weights), declared(declared) {}
  LogicalResult verifyOperands(const ShapeErrors &error) const override;
  ResultShape describeResult(unsigned number) const override;

private:
  SparseOperands sparse;
  Value size;
  Value weights;
  TypeRange declared;
};

class SplitRule final : public ShapeRule {
public:
  SplitRule(SparseOperands sparse, Value splitDim, int64_t numSplit)
      : sparse(sparse), splitDim(splitDim), numSplit(numSplit) {}
  LogicalResult verifyOperands(const ShapeErrors &error) const override;
  unsigned getNumResults() const override { return 3 * numSplit; }
  ResultShape describeResult(unsigned number) const override;
  LogicalResult verifyResults(Operation *op) const override;

private:
  SparseOperands sparse;
  Value splitDim;
  int64_t numSplit;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_IR_SHAPERULES_H
