//===- AtomicPatterns.cpp - Atomics in NVVM -------------------------------===//

#include "AtomicPatterns.h"

#include "Builder/Types.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"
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

/// LLVM has no way to spell this instruction, which adds `f32` or takes the
/// minimum or maximum of halves.
static void emitVectorAtomic(ImplicitLocOpBuilder &b, LLVM::AtomicBinOp kind,
                             Value address, ValueRange elements) {
  SmallVector<Value> operands = {LLVM::AddrSpaceCastOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext(), /*addressSpace=*/1),
      address)};
  bool isSum = kind == LLVM::AtomicBinOp::fadd;
  std::string constraints = "l,";
  SmallVector<std::string> names;
  for (Value each : elements) {
    names.push_back("$" + std::to_string(operands.size()));
    operands.push_back(
        isSum ? each : LLVM::BitcastOp::create(b, b.getI16Type(), each));
    constraints += isSum ? "f," : "h,";
  }
  StringRef operation = isSum                             ? "add"
                        : kind == LLVM::AtomicBinOp::fmin ? "min.noftz"
                                                          : "max.noftz";
  std::string text = llvm::formatv(
      "red.relaxed.gpu.global.{0}.v{1}.{2} [$0], {{{3}};", operation,
      elements.size(), elements[0].getType(), llvm::join(names, ", "));
  LLVM::InlineAsmOp::create(b, Type(), operands, text,
                            constraints + "~{memory}",
                            /*has_side_effects=*/true, /*is_align_stack=*/false,
                            LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
                            /*operand_attrs=*/nullptr);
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
    bool isShared = type.getMemorySpace() != nullptr;
    if (hasVectorAtomics && !isShared && (element.isF32() || isPacked) &&
        (elements.size() == 2 || elements.size() == 4)) {
      emitVectorAtomic(b, *kind, address, elements);
    } else if (isPacked) {
      // This is one compare-and-swap loop for the whole vector.
      emitRelaxed(b, *kind, address, whole);
    } else {
      for (auto [n, value] : llvm::enumerate(elements)) {
        Value cell = LLVM::GEPOp::create(b, address.getType(), element, address,
                                         LLVM::GEPArg(static_cast<int32_t>(n)));
        emitRelaxed(b, *kind, cell, value, isShared ? "block" : "device");
      }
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
