//===- PlaceBuffers.cpp - Which buffers live on the device ----------------===//

#include "Runtime/Call/Signature.h"
#include "Target/Passes.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_PLACEBUFFERSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// No tensor has more dimensions, so a longer vector is no shape.
static constexpr int64_t kLongestShape = 64;

static bool isBuffer(Value value) {
  return isa<BaseMemRefType>(value.getType());
}

static bool isOnHost(Operation *op) {
  return !op->getParentOfType<gpu::LaunchOp>();
}

static bool isHostRead(OpOperand &use) {
  return isa<memref::LoadOp>(use.getOwner()) && isOnHost(use.getOwner());
}

/// Whether an argument is a scalar or a shape that the host reads, or at least
/// that nothing else does. The host then need not wait for the device.
static bool staysOnHost(func::FuncOp func, BlockArgument argument) {
  auto type = cast<MemRefType>(argument.getType());
  bool isShape = type.getRank() == 1 &&
                 (type.getElementType().isIndex() ||
                  type.getElementType().isInteger(64)) &&
                 (type.isDynamicDim(0) || type.getDimSize(0) <= kLongestShape);
  auto writable = func.getArgAttrOfType<BoolAttr>(
      argument.getArgNumber(),
      bufferization::BufferizationDialect::kWritableAttrName);
  if ((type.getRank() > 0 && !isShape) || (writable && writable.getValue()))
    return false;
  return (argument.use_empty() && type.hasStaticShape()) ||
         llvm::any_of(argument.getUses(), isHostRead);
}

namespace {
/// Buffers that may be one and the same form a class, which lives on the device
/// if a kernel uses any of it.
class Placement {
public:
  explicit Placement(ModuleOp module);

  void putOnDevice(Value buffer) { classes.unionSets(Value(), buffer); }
  bool isOnDevice(Value buffer) const {
    return classes.isEquivalent(Value(), buffer);
  }

private:
  /// The null value stands for the device.
  llvm::EquivalenceClasses<Value> classes;
};
} // namespace

Placement::Placement(ModuleOp module) {
  SymbolTable symbols(module);
  module.walk([&](Operation *op) {
    SmallVector<Value> related = op->getOperands();
    auto addBoundaries = [&](Operation *owner) {
      for (Region &region : owner->getRegions())
        for (Block &block : region) {
          llvm::append_range(related, block.getArguments());
          if (block.mightHaveTerminator())
            llvm::append_range(related, block.getTerminator()->getOperands());
        }
    };
    llvm::append_range(related, op->getResults());
    if (auto call = dyn_cast<func::CallOp>(op))
      addBoundaries(symbols.lookup(call.getCallee()));
    else if (!isa<func::FuncOp, gpu::LaunchOp>(op))
      addBoundaries(op);
    llvm::erase_if(related, std::not_fn(isBuffer));
    for (Value buffer : related)
      classes.unionSets(isOnHost(op) ? related.front() : Value(), buffer);
  });
}

/// Gives every use of a buffer of the host a copy on the device, but for the
/// host's own reads of it.
static Value copyToDevice(Value buffer, bool isConstant) {
  OpBuilder b(buffer.getContext());
  b.setInsertionPointAfterValue(buffer);
  auto copy = ToDeviceOp::create(b, buffer.getLoc(), buffer, isConstant);
  buffer.replaceUsesWithIf(copy, [&](OpOperand &use) {
    return use.getOwner() != copy && !isHostRead(use);
  });
  return copy;
}

/// Rewrites an op of the host whose buffer is on the device.
static LogicalResult moveToDevice(Operation *op) {
  IRRewriter rewriter(op);
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](memref::AllocOp op) {
        rewriter.replaceOpWithNewOp<gpu::AllocOp>(
            op, op.getType(), /*asyncToken=*/nullptr, ValueRange(),
            op.getDynamicSizes(), op.getSymbolOperands());
        return success();
      })
      .Case([&](memref::DeallocOp op) {
        rewriter.replaceOpWithNewOp<gpu::DeallocOp>(
            op, TypeRange(), ValueRange(), op.getMemref());
        return success();
      })
      .Case([&](memref::LoadOp op) {
        rewriter.replaceOpWithNewOp<DeviceLoadOp>(op, op.getMemref(),
                                                  op.getIndices());
        return success();
      })
      .Case([&](memref::StoreOp op) {
        rewriter.replaceOpWithNewOp<DeviceStoreOp>(
            op, op.getValue(), op.getMemref(), op.getIndices());
        return success();
      })
      .Case([&](PublishOp op) {
        op.setOnDevice(true);
        return success();
      })
      .Default([](Operation *op) -> LogicalResult {
        // What is left may pass the buffer on, but not touch it.
        auto effects = dyn_cast<MemoryEffectOpInterface>(op);
        if (!isa<memref::ReshapeOp>(op) && (!effects || effects.hasNoEffect()))
          return success();
        return op->emitOpError("cannot work on a buffer that is on the device");
      });
}

namespace {
struct PlaceBuffersPass final
    : segops::impl::PlaceBuffersPassBase<PlaceBuffersPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    Placement placement(module);
    // Buffers that start on the host, whatever their class.
    SetVector<Value> sources;
    for (auto func : module.getOps<func::FuncOp>())
      placeArguments(func, placement, sources);
    if (failed(findConstants(placement, sources)))
      return signalPassFailure();

    SmallVector<Operation *> moved;
    module.walk([&](Operation *op) {
      auto usesDevice = [&](OpOperand &use) {
        return isBuffer(use.get()) && placement.isOnDevice(use.get()) &&
               !(sources.contains(use.get()) && isHostRead(use));
      };
      bool allocates = isa<memref::AllocOp, memref::AllocaOp>(op) &&
                       placement.isOnDevice(op->getResult(0));
      if (isOnHost(op) &&
          (allocates || llvm::any_of(op->getOpOperands(), usesDevice)))
        moved.push_back(op);
    });
    for (Value source : sources)
      if (placement.isOnDevice(source))
        copyToDevice(source, /*isConstant=*/!isa<BlockArgument>(source));
    if (!llvm::all_of(
            moved, [](Operation *op) { return succeeded(moveToDevice(op)); }))
      signalPassFailure();
  }

  /// Records in the signature of an entry point where it wants each buffer.
  static void placeArguments(func::FuncOp func, Placement &placement,
                             SetVector<Value> &sources) {
    auto words = func->getAttrOfType<DenseI64ArrayAttr>(kSignatureAttrName);
    std::optional<runtime::Signature> signature =
        words ? runtime::Signature::decode(words.asArrayRef()) : std::nullopt;
    if (!signature)
      return;
    for (BlockArgument argument : func.getArguments()) {
      if (staysOnHost(func, argument)) {
        sources.insert(argument);
        continue;
      }
      placement.putOnDevice(argument);
      signature->deviceBuffers.push_back(argument.getArgNumber());
    }
    func->setAttr(
        kSignatureAttrName,
        DenseI64ArrayAttr::get(func.getContext(), signature->encode()));
  }

  LogicalResult findConstants(const Placement &placement,
                              SetVector<Value> &sources) {
    SymbolTable symbols(getOperation());
    SmallVector<memref::GetGlobalOp> reads;
    getOperation().walk([&](memref::GetGlobalOp op) { reads.push_back(op); });
    for (memref::GetGlobalOp op : reads) {
      if (placement.isOnDevice(op) &&
          !symbols.lookup<memref::GlobalOp>(op.getName()).getConstant())
        return op.emitOpError("must name a constant to be used on the device");
      while (!isOnHost(op))
        op->moveBefore(op->getParentOp());
      sources.insert(op);
    }
    return success();
  }
};
} // namespace
