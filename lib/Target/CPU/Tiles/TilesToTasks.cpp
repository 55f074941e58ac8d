//===- TilesToTasks.cpp - Threads and memory for loops over tiles ---------===//

#include "Chains.h"

#include "Builder/Types.h"
#include "Target/CPU/Parallel/Tasks.h"
#include "Target/Passes.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace mlir::segops {
#define GEN_PASS_DEF_TILESTOTASKSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// The most bytes that `op` takes, if its one dynamic size is a tile's length.
static std::optional<int64_t> findMostBytes(memref::AllocOp op) {
  MemRefType type = op.getType();
  auto length = op.getDynamicSizes().size() == 1 && type.isDynamicDim(0)
                    ? op.getDynamicSizes()[0].getDefiningOp<arith::MinSIOp>()
                    : nullptr;
  std::optional<int64_t> rows =
      length ? getConstantIntValue(length.getRhs()) : std::nullopt;
  if (!rows || !type.getLayout().isIdentity())
    return std::nullopt;
  return *rows * ShapedType::getNumElements(type.getShape().drop_front()) *
         getElementSize(type.getElementType());
}

/// Turns what each iteration of `loop` allocates and frees into views of one
/// block. A buffer takes the first gap that holds it, so few lines are touched.
static void shareWorkspace(scf::ForOp loop) {
  // The end of each buffer that is in use, by its start.
  std::map<int64_t, int64_t> inUse;
  llvm::MapVector<Value, int64_t> starts;
  int64_t total = 0;
  for (Operation &op : llvm::make_early_inc_range(*loop.getBody())) {
    auto release = dyn_cast<memref::DeallocOp>(op);
    if (release && starts.contains(release.getMemref())) {
      inUse.erase(starts[release.getMemref()]);
      release.erase();
      continue;
    }
    auto buffer = dyn_cast<memref::AllocOp>(op);
    std::optional<int64_t> bytes =
        buffer ? findMostBytes(buffer) : std::nullopt;
    if (!bytes || llvm::none_of(op.getUsers(), [&](Operation *user) {
          return isa<memref::DeallocOp>(user) && user->getParentOp() == loop;
        }))
      continue;
    int64_t start = 0;
    for (auto [from, to] : inUse)
      if (from < start + *bytes)
        start = to;
    inUse[start] = llvm::alignTo(start + *bytes, kCacheLine);
    starts[buffer] = start;
    total = std::max(total, inUse[start]);
  }

  Emitter e(loop);
  Scratch scratch(e);
  Value workspace = scratch.allocate(e.getI8Type(), {e.index(total)});
  for (auto [value, start] : starts) {
    auto buffer = value.getDefiningOp<memref::AllocOp>();
    e.setInsertionPoint(buffer);
    IRRewriter(e).replaceOp(buffer,
                            memref::ViewOp::create(e, buffer.getType(),
                                                   workspace, e.index(start),
                                                   buffer.getDynamicSizes()));
  }
  e.setInsertionPointAfter(loop);
}

static void convertToTasks(scf::ForOp pieces) {
  for (auto tiles : llvm::to_vector(pieces.getOps<scf::ForOp>()))
    shareWorkspace(tiles);
  Emitter e(pieces);
  auto moveBody = [&](Index piece) {
    pieces.getBody()->getTerminator()->erase();
    IRRewriter(e).inlineBlockBefore(pieces.getBody(), e.getInsertionBlock(),
                                    e.getInsertionPoint(), piece.value);
  };
  forEachTask(e, e.index(pieces.getUpperBound()), moveBody, /*mayAlias=*/true);
  pieces.erase();
}

namespace {
struct TilesToTasksPass final
    : segops::impl::TilesToTasksPassBase<TilesToTasksPass> {
  void runOnOperation() override {
    getOperation()->walk([](scf::ForOp loop) {
      // A loop that still carries a buffer has not been bufferized in place.
      if (loop->removeAttr(kTilesAttrName) && loop.getNumResults() == 0 &&
          isZeroInteger(loop.getLowerBound()) && isOneInteger(loop.getStep()))
        convertToTasks(loop);
    });
  }
};
} // namespace
