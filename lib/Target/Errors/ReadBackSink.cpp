//===- ReadBackSink.cpp - A status record without the runtime -------------===//
//
// The function of a primitive whose kernels can fail becomes:
//
//   record = a fresh status record and counters on the device
//   launch the kernels, which report to it
//   copy it back
//   for each check: check that the record does not name it
//
// Another sink then takes those checks, which are the host's.
//
//===----------------------------------------------------------------------===//

#include "Runtime/CUDA/DeviceABI.h"
#include "Sinks.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::errors;
using runtime::Status;

/// `words` has the record in 32-bit halves, of which the lower holds a piece.
static Index emitValue(Emitter &e, Value words, int64_t number) {
  Index value = e.index(0);
  for (int64_t piece : llvm::seq(Status::kNumPieces)) {
    Index bits = e.loadIndex(
        words, {e.index(2 * (Status::getFirstWord(number) + piece))});
    bits = bits & ((1 << Status::kPieceBits) - 1);
    value = value + (bits << piece * Status::kPieceBits);
  }
  return value;
}

static void emitReadBack(Emitter &e, Value record,
                         ArrayRef<DeviceCheck> checks) {
  auto type = MemRefType::get({Status::kBytes / 4}, e.getI32Type());
  Value report = memref::ReinterpretCastOp::create(
      e, type, record, /*offset=*/0, type.getShape(),
      /*strides=*/ArrayRef<int64_t>{1});
  Value words = memref::AllocaOp::create(e, type);
  gpu::MemcpyOp::create(e, TypeRange(), ValueRange(), words, report);
  Bool isClear = e.loadIndex(words, {e.index(2 * Status::kLaunch)}) == -1;
  Index failed = e.select(isClear, -1, emitValue(e, words, 0));
  SmallVector<Index> values;
  for (auto [number, check] : llvm::enumerate(checks)) {
    while (values.size() < check.numArguments)
      values.push_back(emitValue(e, words, std::ssize(values) + 1));
    e.setLoc(check.loc);
    e.check(failed != static_cast<int64_t>(number), check.message.getValue(),
            ArrayRef(values).take_front(check.numArguments));
  }
}

LogicalResult errors::lowerToReadBack(func::FuncOp kernel) {
  bool needsRecord = false;
  kernel.walk(
      [&](Operation *op) { needsRecord |= isa<AttemptOp, ArriveOp>(op); });
  if (!needsRecord)
    return success();
  if (failed(flatten(kernel, [](Operation *op) {
        return isa<scf::SCFDialect>(op->getDialect()) &&
               !op->hasTrait<OpTrait::IsTerminator>() &&
               op->getParentOfType<gpu::LaunchOp>();
      })))
    return failure();
  SmallVector<gpu::LaunchOp> launches;
  kernel.walk([&](gpu::LaunchOp launch) { launches.push_back(launch); });

  Emitter e(&kernel.front().front());
  Type word = e.getI32Type(), i64 = e.getI64Type();
  Value record =
      gpu::AllocOp::create(
          e,
          MemRefType::get({(Status::kBytes + runtime::kCounterBytes) / 4},
                          word),
          /*asyncToken=*/nullptr, ValueRange(), ValueRange(), ValueRange())
          .getMemref();
  gpu::MemsetOp::create(e, TypeRange(), ValueRange(), record,
                        e.constant(word, -1));
  Value address = LLVM::IntToPtrOp::create(
      e, e.getType<LLVM::LLVMPointerType>(),
      e.integer(i64, e.index(memref::ExtractAlignedPointerAsIndexOp::create(
                         e, record))));
  Value counters = LLVM::GEPOp::create(e, address.getType(), i64, address,
                                       LLVM::GEPArg(Status::kNumWords));
  // A launch that can fail is in no loop, so its number can be a constant.
  SmallVector<DeviceCheck> checks;
  for (auto [number, launch] : llvm::enumerate(launches))
    if (failed(reportToRecord(launch.getBody(),
                              {address,
                               e.constant(i64, static_cast<int64_t>(number)),
                               /*alarm=*/nullptr, counters},
                              checks)))
      return failure();

  e.setInsertionPoint(kernel.front().getTerminator());
  if (!checks.empty())
    emitReadBack(e, record, checks);
  gpu::DeallocOp::create(e, TypeRange(), ValueRange(), record);
  return success();
}
