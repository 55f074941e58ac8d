//===- AtomicPatterns.cpp - Atomics in NVVM -------------------------------===//

#include "AtomicPatterns.h"

#include "Dialect/Internal/Internal.h"
#include "Support/Types.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/IR/TypeUtilities.h"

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
  default:
    return std::nullopt;
  }
}

/// LLVM has no way to spell this instruction.
static void emitVectorAdd(ImplicitLocOpBuilder &b, Value address,
                          ValueRange elements) {
  SmallVector<Value> operands = {LLVM::AddrSpaceCastOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext(), /*addressSpace=*/1),
      address)};
  llvm::append_range(operands, elements);
  bool isPair = elements.size() == 2;
  LLVM::InlineAsmOp::create(
      b, Type(), operands,
      isPair ? "red.relaxed.gpu.global.add.v2.f32 [$0], {$1, $2};"
             : "red.relaxed.gpu.global.add.v4.f32 [$0], {$1, $2, $3, $4};",
      isPair ? "l,f,f,~{memory}" : "l,f,f,f,f,~{memory}",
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
    SmallVector<Value> elements = {adaptor.getValue()};
    if (auto vectorType = dyn_cast<VectorType>(adaptor.getValue().getType()))
      elements = llvm::map_to_vector(
          llvm::seq(vectorType.getNumElements()), [&](int64_t n) -> Value {
            Value position = LLVM::ConstantOp::create(b, b.getI32Type(), n);
            return LLVM::ExtractElementOp::create(b, adaptor.getValue(),
                                                  position);
          });

    Type element = elements[0].getType();
    bool isShared = type.getMemorySpace() != nullptr;
    if (hasVectorAtomics && !isShared && element.isF32() &&
        (elements.size() == 2 || elements.size() == 4)) {
      emitVectorAdd(b, address, elements);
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
