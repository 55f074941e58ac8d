//===- AtomicPatterns.cpp - Atomics in NVVM -------------------------------===//

#include "AtomicPatterns.h"

#include "Builder/Types.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::segops;

static std::optional<LLVM::AtomicBinOp> getBinOp(arith::AtomicRMWKind kind) {
  using From = arith::AtomicRMWKind;
  using To = LLVM::AtomicBinOp;
  switch (kind) {
  case From::addf:
    return To::fadd;
  case From::addi:
    return To::add;
  case From::mins:
    return To::min;
  case From::minu:
    return To::umin;
  case From::maxs:
    return To::max;
  case From::maxu:
    return To::umax;
  case From::minnumf:
    return To::fmin;
  case From::maxnumf:
    return To::fmax;
  default:
    return std::nullopt;
  }
}

/// The minimum or maximum of a vector of halves, in one instruction.
static void emitVectorAtomic(ImplicitLocOpBuilder &b, LLVM::AtomicBinOp kind,
                             Value address, ValueRange elements) {
  SmallVector<Value> operands = {emitGlobalAddress(b, address)};
  std::string constraints = "l,";
  SmallVector<std::string> names;
  for (Value each : elements) {
    names.push_back("$" + std::to_string(operands.size()));
    operands.push_back(LLVM::BitcastOp::create(b, b.getI16Type(), each));
    constraints += "h,";
  }
  std::string text = llvm::formatv(
      "red.relaxed.gpu.global.{0}.noftz.v{1}.{2} [$0], {{{3}};",
      kind == LLVM::AtomicBinOp::fmin ? "min" : "max", elements.size(),
      elements[0].getType(), llvm::join(names, ", "));
  emitPTX(b, Type(), text, constraints + "~{memory}", operands);
}

namespace {
struct ConvertAtomic final : ConvertOpToLLVMPattern<AtomicOp> {
  ConvertAtomic(const LLVMTypeConverter &converter, bool hasVectorAtomics)
      : ConvertOpToLLVMPattern(converter), hasVectorAtomics(hasVectorAtomics) {}

  LogicalResult
  matchAndRewrite(AtomicOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    std::optional<LLVM::AtomicBinOp> kind = getBinOp(op.getKind());
    if (!kind)
      return rewriter.notifyMatchFailure(op, "no native atomic of this kind");
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    MemRefType type = op.getMemref().getType();
    Value address = getStridedElementPtr(
        rewriter, b.getLoc(), type, adaptor.getMemref(), adaptor.getIndices());
    bool isPacked =
        kind == LLVM::AtomicBinOp::fmin || kind == LLVM::AtomicBinOp::fmax;
    Value whole = adaptor.getValue();
    auto vectorType = dyn_cast<VectorType>(whole.getType());
    // By now, a `bf16` is held as an `i16`.
    if (isPacked && vectorType && vectorType.getElementType().isInteger(16))
      whole =
          LLVM::BitcastOp::create(b, vectorType.clone(b.getBF16Type()), whole);
    SmallVector<Value> elements = {whole};
    if (vectorType)
      elements = llvm::map_to_vector(
          llvm::seq(vectorType.getNumElements()), [&](int64_t n) -> Value {
            Value position = LLVM::ConstantOp::create(b, b.getI32Type(), n);
            return LLVM::ExtractElementOp::create(b, whole, position);
          });

    Type element = elements[0].getType();
    auto getCell = [&](int32_t n) -> Value {
      return LLVM::GEPOp::create(b, address.getType(), element, address,
                                 LLVM::GEPArg(n));
    };
    auto size = static_cast<int32_t>(elements.size());
    if (isPacked && hasVectorAtomics) {
      emitVectorAtomic(b, *kind, address, elements);
    } else if (isPacked) {
      // Each is one compare-and-swap loop, of up to 8 bytes.
      for (int32_t first = 0; first < size; first += 4) {
        Value part = LLVM::ShuffleVectorOp::create(
            b, whole, whole,
            llvm::to_vector(llvm::seq(first, std::min(first + 4, size))));
        emitRelaxed(b, *kind, getCell(first), part);
      }
    } else {
      bool isShared = gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type);
      for (int32_t n : llvm::seq(size))
        emitRelaxed(b, *kind, getCell(n), elements[n],
                    isShared ? "block" : "device");
    }
    rewriter.eraseOp(op);
    return success();
  }

  bool hasVectorAtomics;
};

/// PTX defines a volatile load as relaxed, element by element; LLVM's atomic
/// loads cannot be vectors.
struct ConvertAtomicLoad final : ConvertOpToLLVMPattern<AtomicLoadOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(AtomicLoadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Type type = getTypeConverter()->convertType(op.getType());
    int64_t size = getElementSize(getElementTypeOrSelf(type));
    if (auto vectorType = dyn_cast<VectorType>(type))
      size *= vectorType.getNumElements();
    Value address =
        getStridedElementPtr(rewriter, op.getLoc(), op.getMemref().getType(),
                             adaptor.getMemref(), adaptor.getIndices());
    rewriter.replaceOpWithNewOp<LLVM::LoadOp>(op, type, address, size,
                                              /*isVolatile=*/true);
    return success();
  }
};
} // namespace

void segops::populateAtomicPatterns(const LLVMTypeConverter &converter,
                                    bool hasVectorAtomics,
                                    RewritePatternSet &patterns) {
  patterns.add<ConvertAtomic>(converter, hasVectorAtomics);
  patterns.add<ConvertAtomicLoad>(converter);
}
