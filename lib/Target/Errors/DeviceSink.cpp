//===- DeviceSink.cpp - Checks as reports to the host ---------------------===//
//
// Runtime/CUDA/DeviceABI.h describes the status record.
//
//===----------------------------------------------------------------------===//

#include "Target/CUDA/NVVM/AtomicPatterns.h"

#include "Runtime/CUDA/DeviceABI.h"
#include "Sinks.h"
#include "Target/Common/Locations.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::errors;
using runtime::Status;

/// Emits an unsigned atomic minimum on a word of the kernel's status record.
/// Returns what it held.
static Index emitLower(Emitter &e, Index word, Index value) {
  Value status = e.getBlock()->getParent()->getArgument(0);
  Type i64 = e.getI64Type();
  Value address = LLVM::GEPOp::create(e, status.getType(), i64, status,
                                      e.integer(i64, word));
  return e.index(
      emitRelaxed(e, LLVM::AtomicBinOp::umin, address, e.integer(i64, value)));
}

///   if status.launch < this launch, or an earlier call has failed: return
///
/// A failure of this launch changes nothing here, so the load may be cached.
static void emitPrologue(gpu::GPUFuncOp kernel) {
  Block *entry = &kernel.front();
  Block *body = entry->splitBlock(entry->begin());
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel.getContext());
  Block *exit = b.createBlock(body);
  gpu::ReturnOp::create(b);
  b.setInsertionPointToEnd(entry);
  Type i64 = b.getI64Type();
  Value status = entry->getArgument(0);
  auto isBelow = [&](int32_t word, Value bound) -> Value {
    Value address = LLVM::GEPOp::create(b, status.getType(), i64, status,
                                        LLVM::GEPArg(word));
    Value found = LLVM::LoadOp::create(
        b, i64, address, /*alignment=*/8,
        /*isVolatile=*/false, /*isNonTemporal=*/false, /*isInvariant=*/false,
        /*isInvariantGroup=*/false, LLVM::AtomicOrdering::monotonic, "block");
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ult, found, bound);
  };
  Value inThisCall = isBelow(Status::kLaunch, entry->getArgument(1));
  Value isLate =
      arith::OrIOp::create(b, inThisCall,
                           isBelow(Status::kEarlierLaunch,
                                   arith::ConstantIntOp::create(b, i64, -1)));
  cf::CondBranchOp::create(b, isLate, exit, body);
}

/// Adds blocks that report `numValues` values, which the first of them takes,
/// and go on to `after` with `false`.
///
///   if rank <= the lowest rank so far:
///     status.launch = min(it, this launch)
///     for each piece of each value: its word = min(it, rank and the piece)
static Block *emitReport(Emitter &e, Index rank, size_t numValues,
                         Block *after) {
  Type index = e.getIndexType();
  Location loc = e.getLoc();
  Block *first = e.createBlock(after, SmallVector<Type>(numValues, index),
                               SmallVector<Location>(numValues, loc));
  Block *loop = e.createBlock(after, index, loc);
  e.setInsertionPointToEnd(first);
  Value no = e.boolean(false);
  Index launch = e.index(first->getParent()->getArgument(1));
  emitLower(e, e.index(Status::kLaunch), launch);
  Bool isBeaten = emitLower(e, e.index(Status::kRank), rank).isBelow(rank);
  cf::CondBranchOp::create(e, isBeaten, after, no, loop, e.index(0).value);

  e.setInsertionPointToEnd(loop);
  Index piece = e.index(loop->getArgument(0));
  for (auto [n, value] : llvm::enumerate(first->getArguments())) {
    Index bits = e.index(value) >> (piece * Status::kPieceBits);
    bits = bits & ((1 << Status::kPieceBits) - 1);
    emitLower(e, piece + Status::getFirstWord(static_cast<int64_t>(n)),
              (rank << Status::kPieceBits) + bits);
  }
  Index next = piece + 1;
  setHint(cf::CondBranchOp::create(e, next < Status::kNumPieces, loop,
                                   next.value, after, no),
          Loop::Rolled);
  return first;
}

/// Inlines the body, in which a failed check branches to the report.
static void lower(AttemptOp attempt, SmallVectorImpl<StringRef> &table) {
  Emitter e(attempt);
  IRRewriter rewriter(attempt);
  auto checks = llvm::to_vector(attempt.getBody().getOps<CheckOp>());
  auto yields = llvm::to_vector(attempt.getBody().getOps<YieldOp>());
  Block *before = attempt->getBlock();
  Block *after = before->splitBlock(attempt);
  Value ok = after->addArgument(e.getI1Type(), e.getLoc());
  e.setInsertionPointToEnd(before);
  cf::BranchOp::create(e, &attempt.getBody().front());
  rewriter.inlineRegionBefore(attempt.getBody(), after);
  for (YieldOp yield : yields) {
    e.setInsertionPoint(yield);
    cf::BranchOp::create(e, after, e.boolean(true).value);
    yield.erase();
  }

  // The first value is the number of the check.
  size_t numValues = 0;
  for (CheckOp check : checks)
    numValues = std::max(numValues, 1 + check.getArguments().size());
  Block *report = checks.empty() ? nullptr
                                 : emitReport(e, e.index(attempt.getRank()),
                                              numValues, after);
  for (CheckOp check : checks) {
    e.setInsertionPoint(check);
    Values values = {e.index(std::ssize(table) / 2)};
    llvm::append_range(values, check.getArguments());
    values.resize(numValues, e.index(0));
    table.append(
        {e.getStringAttr(formatLocation(check.getLoc())), check.getMessage()});
    replaceWithBranch(check, report, values);
  }
  rewriter.replaceOp(attempt, ok);
}

static LogicalResult lower(gpu::GPUFuncOp kernel,
                           SmallVectorImpl<StringRef> &table) {
  WalkResult walk = kernel.walk([&](CheckOp check) -> WalkResult {
    Operation *parent = check->getParentOp();
    if (!isa<AttemptOp>(parent) || parent->getParentOp() != kernel)
      return check.emitOpError(
          "must be directly inside a segops_internal.attempt, "
          "which is directly inside its kernel");
    if (std::ssize(check.getArguments()) >= Status::kMaxValues)
      return check.emitOpError("has too many arguments for the device");
    return success();
  });
  Builder b(kernel.getContext());
  Location loc = kernel.getLoc();
  if (walk.wasInterrupted() ||
      failed(kernel.insertArgument(0, b.getI64Type(), nullptr, loc)) ||
      failed(kernel.insertArgument(0, b.getType<LLVM::LLVMPointerType>(),
                                   nullptr, loc)))
    return failure();
  for (AttemptOp attempt : llvm::to_vector(kernel.getOps<AttemptOp>()))
    lower(attempt, table);
  emitPrologue(kernel);
  return success();
}

LogicalResult errors::lowerToStatusRecord(gpu::GPUModuleOp kernels) {
  SmallVector<StringRef> table;
  for (auto kernel : kernels.getOps<gpu::GPUFuncOp>())
    if (failed(lower(kernel, table)))
      return failure();
  kernels->setAttr(kChecksAttrName, Builder(kernels).getStrArrayAttr(table));
  return success();
}
