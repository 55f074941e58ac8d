//===- Rows.cpp - Loops over the elements of rows -------------------------===//
//
// LLVM unrolls a short loop before it would vectorise it, and then seldom packs
// the scalars again. So rows are widened here, which also
// leaves LLVM far less to compile. Upstream's vectorisers take only affine and
// linalg ops.
//
//===----------------------------------------------------------------------===//

#include "Rows.h"
#include "Hints.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::segops;

/// A register or two on any CPU, so that a step never spills.
static constexpr int64_t kLanes = 16;

/// Beyond this, a loop's overhead is lost in its work.
static constexpr int64_t kWidestUnrolledRow = 256;

/// Below this, LLVM's loop vectoriser would leave only its remainder loop.
static constexpr int64_t kNarrowestVectorisedRow = 8;

/// `i1` has another layout in a vector, and `bf16` is expanded only as a
/// scalar.
static bool isLane(Type type) {
  return type.isIntOrFloat() && !type.isInteger(1) && !type.isBF16();
}

/// Finds the values of `loop` that become vectors. Fails unless all that
/// differs between columns comes from rows in memory, by arithmetic that
/// vectors have.
static LogicalResult findVarying(scf::ForOp loop, DenseSet<Value> &varying) {
  // The column, and what is a fixed distance from it.
  DenseSet<Value> columns = {loop.getInductionVar()};
  auto isColumn = [&](Value value) { return columns.contains(value); };
  auto varies = [&](Value value) {
    return isColumn(value) || varying.contains(value);
  };
  auto isRow = [&](auto access) {
    ValueRange indices = access.getIndices();
    MemRefType type = access.getMemRefType();
    return !indices.empty() && isColumn(indices.back()) &&
           llvm::none_of(indices.drop_back(), varies) &&
           type.isLastDimUnitStride() && isLane(type.getElementType());
  };
  auto canWiden = [&](Operation &op) {
    if (auto store = dyn_cast<memref::StoreOp>(op))
      return isRow(store);
    if (auto load = dyn_cast<memref::LoadOp>(op))
      return isRow(load);
    auto fits = [](Type type) { return isLane(type) || type.isInteger(1); };
    return isa<arith::ArithDialect>(op.getDialect()) &&
           OpTrait::hasElementwiseMappableTraits(&op) &&
           llvm::all_of(op.getOperandTypes(), fits) &&
           llvm::all_of(op.getResultTypes(), fits);
  };
  for (Operation &op : loop.getBody()->without_terminator()) {
    int64_t numVarying = llvm::count_if(op.getOperands(), varies);
    if (numVarying == 0 && op.getNumRegions() == 0 && !isa<memref::StoreOp>(op))
      continue;
    if (isa<arith::AddIOp>(op) && numVarying == 1 &&
        llvm::any_of(op.getOperands(), isColumn))
      columns.insert(op.getResult(0));
    else if (canWiden(op))
      varying.insert_range(op.getResults());
    else
      return failure();
  }
  return success();
}

static bool isSelected(memref::LoadOp load) {
  return (load.getType().isF32() || load.getType().isF64()) &&
         llvm::any_of(load->getUsers(), llvm::IsaPred<arith::SelectOp>);
}

/// Hides where `vector` came from. LLVM makes a masked store of a selection
/// that may put back what was loaded, and AMD's cores take 40 cycles for one.
static Value emitFence(Emitter &e, Value vector) {
  return LLVM::CallIntrinsicOp::create(e, vector.getType(),
                                       e.getStringAttr("llvm.arithmetic.fence"),
                                       vector)
      .getResult(0);
}

/// Emits the body of `loop` for `lanes` columns from `first`.
static void emitStep(Emitter &e, scf::ForOp loop,
                     const DenseSet<Value> &varying, Index first,
                     int64_t lanes) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), first.value);
  auto widen = [&](Type type) { return VectorType::get({lanes}, type); };
  auto getVector = [&](Value value) -> Value {
    Value mapped = mapping.lookupOrDefault(value);
    if (varying.contains(value))
      return mapped;
    return vector::BroadcastOp::create(e, widen(value.getType()), mapped);
  };
  auto remap = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value v) { return mapping.lookupOrDefault(v); });
  };
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (auto store = dyn_cast<memref::StoreOp>(op)) {
      vector::StoreOp::create(e, getVector(store.getValue()),
                              mapping.lookupOrDefault(store.getMemRef()),
                              remap(store.getIndices()));
    } else if (op.getNumResults() == 0 || !varying.contains(op.getResult(0))) {
      e.clone(op, mapping);
    } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
      Value row = vector::LoadOp::create(
          e, widen(load.getType()), mapping.lookupOrDefault(load.getMemRef()),
          remap(load.getIndices()));
      mapping.map(load.getResult(), isSelected(load) ? emitFence(e, row) : row);
    } else {
      Values operands = llvm::map_to_vector(op.getOperands(), getVector);
      Operation *wide = e.clone(op, mapping);
      wide->setOperands(operands);
      for (Value result : wide->getResults())
        result.setType(widen(result.getType()));
    }
  }
}

void cpu::forEachColumn(Emitter &e, Index width,
                        function_ref<void(Index)> body) {
  int64_t columns = width.getConstant().value_or(INT64_MAX);
  if (columns == 1)
    return body(e.index(0));
  e.forRange(0, width, body);
  auto loop = cast<scf::ForOp>(*std::prev(e.getInsertionPoint()));
  DenseSet<Value> varying;
  if (failed(findVarying(loop, varying))) {
    if (columns >= kNarrowestVectorisedRow)
      keepOneVectorWide(e);
    return;
  }
  if (columns <= kWidestUnrolledRow) {
    for (int64_t first = 0; first < columns; first += kLanes)
      emitStep(e, loop, varying, e.index(first),
               std::min(kLanes, columns - first));
  } else {
    Index done = e.index(0);
    for (int64_t lanes : {kLanes, kLanes / 4, int64_t{1}}) {
      Index end = width & -lanes;
      e.forRange(done, end, lanes,
                 [&](Index j) { emitStep(e, loop, varying, j, lanes); });
      keepRolled(e);
      done = end;
    }
  }
  loop.erase();
}

void cpu::forEachRow(Emitter &e, Index width, IndexOperand begin,
                     IndexOperand end, function_ref<void(Index)> body) {
  e.forRange(begin, end, body);
  if (width.getConstant() == 1)
    keepOneVectorWide(e);
  else
    keepRolled(e);
}
