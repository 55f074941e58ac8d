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

/// Emits an unsigned atomic minimum on a word of the record. Returns what it
/// held.
static Index emitLower(Emitter &e, const StatusRecord &record, Index word,
                       Index value) {
  Type i64 = e.getI64Type();
  Value address = LLVM::GEPOp::create(e, record.address.getType(), i64,
                                      record.address, e.integer(i64, word));
  return e.index(
      emitRelaxed(e, LLVM::AtomicBinOp::umin, address, e.integer(i64, value)));
}

///   if status.launch < this launch, or an earlier call has failed: return
///
/// A failure of this launch changes nothing here, so the load may be cached.
static void emitPrologue(Region &kernel, const StatusRecord &record) {
  Block *entry = &kernel.front();
  Block *body = entry->splitBlock(entry->begin());
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel.getContext());
  Block *exit = b.createBlock(body);
  if (isa<gpu::LaunchOp>(kernel.getParentOp()))
    gpu::TerminatorOp::create(b);
  else
    gpu::ReturnOp::create(b);
  b.setInsertionPointToEnd(entry);
  Type i64 = b.getI64Type();
  Value status = record.address;
  auto isBelow = [&](int32_t word, Value bound) -> Value {
    Value address = LLVM::GEPOp::create(b, status.getType(), i64, status,
                                        LLVM::GEPArg(word));
    Value found = LLVM::LoadOp::create(
        b, i64, address, /*alignment=*/8,
        /*isVolatile=*/false, /*isNonTemporal=*/false, /*isInvariant=*/false,
        /*isInvariantGroup=*/false, LLVM::AtomicOrdering::monotonic, "block");
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ult, found, bound);
  };
  Value inThisCall = isBelow(Status::kLaunch, record.launch);
  Value isLate =
      arith::OrIOp::create(b, inThisCall,
                           isBelow(Status::kEarlierLaunch,
                                   arith::ConstantIntOp::create(b, i64, -1)));
  cf::CondBranchOp::create(b, isLate, exit, body);
}

/// Adds blocks that report `numValues` values, which the first of them takes,
/// and go on to `after` with `false`.
///
///   status.launch = min(it, this launch)
///   if rank <= the lowest rank so far:
///     set the alarm
///     for each piece of each value: its word = min(it, rank and the piece)
static Block *emitReport(Emitter &e, const StatusRecord &record, Index rank,
                         size_t numValues, Block *after) {
  Type index = e.getIndexType();
  Location loc = e.getLoc();
  Block *first = e.createBlock(after, SmallVector<Type>(numValues, index),
                               SmallVector<Location>(numValues, loc));
  Block *loop = e.createBlock(after, index, loc);
  e.setInsertionPointToEnd(first);
  Value no = e.boolean(false);
  emitLower(e, record, e.index(Status::kLaunch), e.index(record.launch));
  Bool isBeaten =
      emitLower(e, record, e.index(Status::kRank), rank).isBelow(rank);
  cf::CondBranchOp::create(e, isBeaten, after, no, loop, e.index(0).value);

  e.setInsertionPointToEnd(loop);
  if (record.alarm)
    LLVM::StoreOp::create(e, e.constant(e.getI64Type(), 1), record.alarm,
                          /*alignment=*/8, /*isVolatile=*/true);
  Index piece = e.index(loop->getArgument(0));
  for (auto [n, value] : llvm::enumerate(first->getArguments())) {
    Index bits = e.index(value) >> (piece * Status::kPieceBits);
    bits = bits & ((1 << Status::kPieceBits) - 1);
    emitLower(e, record, piece + Status::getFirstWord(static_cast<int64_t>(n)),
              (rank << Status::kPieceBits) + bits);
  }
  Index next = piece + 1;
  setHint(cf::CondBranchOp::create(e, next < Status::kNumPieces, loop,
                                   next.value, after, no),
          Loop::Rolled);
  return first;
}

/// Inlines the body, in which a failed check branches to the report.
static void lower(AttemptOp attempt, const StatusRecord &record,
                  SmallVectorImpl<DeviceCheck> &table) {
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
  Block *report =
      checks.empty()
          ? nullptr
          : emitReport(e, record, e.index(attempt.getRank()), numValues, after);
  for (CheckOp check : checks) {
    e.setInsertionPoint(check);
    Values values = {e.index(std::ssize(table))};
    llvm::append_range(values, check.getArguments());
    values.resize(numValues, e.index(0));
    table.push_back(
        {check.getLoc(), check.getMessageAttr(), check.getArguments().size()});
    replaceWithBranch(check, report, values);
  }
  rewriter.replaceOp(attempt, ok);
}

/// A counter starts at -1. LLVM's NVPTX back end drops the ordering of an
/// atomic, so it has a fence on each side.
static void lower(ArriveOp op, const StatusRecord &record) {
  Emitter e(op);
  Type word = e.getI32Type();
  Value number = e.integer(e.getI64Type(), e.index(op.getCounter()));
  Value counter = LLVM::GEPOp::create(e, record.counters.getType(), word,
                                      record.counters, number);
  auto add = [&](Index term) {
    return e.index(
        emitRelaxed(e, LLVM::AtomicBinOp::add, counter, e.integer(word, term)));
  };
  Index count = e.index(op.getCount());
  LLVM::FenceOp::create(e, LLVM::AtomicOrdering::acq_rel, "device");
  Bool isLast = add(e.index(1)) == count - 2;
  LLVM::FenceOp::create(e, LLVM::AtomicOrdering::acq_rel, "device");
  add(e.select(isLast, e.index(0) - count, 0));
  IRRewriter(e).replaceOp(op, isLast.value);
}

LogicalResult errors::reportToRecord(Region &body, const StatusRecord &record,
                                     SmallVectorImpl<DeviceCheck> &checks) {
  WalkResult walk = body.walk([&](CheckOp check) -> WalkResult {
    Operation *parent = check->getParentOp();
    if (!isa<AttemptOp>(parent) || parent->getParentRegion() != &body)
      return check.emitOpError(
          "must be directly inside a segops_internal.attempt, "
          "which is directly inside its kernel");
    if (std::ssize(check.getArguments()) >= Status::kMaxValues)
      return check.emitOpError("has too many arguments for the device");
    return success();
  });
  if (walk.wasInterrupted())
    return failure();
  body.walk([&](ArriveOp op) { lower(op, record); });
  for (AttemptOp attempt : llvm::to_vector(body.getOps<AttemptOp>()))
    lower(attempt, record, checks);
  emitPrologue(body, record);
  return success();
}

LogicalResult errors::lowerToStatusRecord(gpu::GPUModuleOp kernels) {
  Builder b(kernels);
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  SmallVector<DeviceCheck> checks;
  for (auto kernel : kernels.getOps<gpu::GPUFuncOp>()) {
    for (Type type : {pointer, pointer, Type(b.getI64Type()), pointer})
      if (failed(kernel.insertArgument(0, type, nullptr, kernel.getLoc())))
        return failure();
    StatusRecord record = {kernel.getArgument(0), kernel.getArgument(1),
                           kernel.getArgument(2), kernel.getArgument(3)};
    if (failed(reportToRecord(kernel.getBody(), record, checks)))
      return failure();
  }
  SmallVector<Attribute> table;
  for (const DeviceCheck &check : checks)
    table.append({b.getStringAttr(formatLocation(check.loc)), check.message});
  kernels->setAttr(kChecksAttrName, b.getArrayAttr(table));
  return success();
}
