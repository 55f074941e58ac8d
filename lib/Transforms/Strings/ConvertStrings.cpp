//===- ConvertStrings.cpp - Turn strings into spans and bytes -------------===//

#include "Builder/Strings.h"
#include "Builder/Tensors.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::segops {
#define GEN_PASS_DEF_CONVERTSTRINGSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

namespace {
struct ConvertToSpans final : OpConversionPattern<ToSpansOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(ToSpansOp op, OneToNOpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, adaptor.getStrings());
    return success();
  }
};

struct ConvertFromSpans final : OpConversionPattern<FromSpansOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(FromSpansOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithMultiple(op, {adaptor.getOperands()});
    return success();
  }
};

struct ConvertToOffsets final : OpConversionPattern<ToOffsetsOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(ToOffsetsOp op, OneToNOpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Emitter e(op, rewriter);
    ValueRange parts = adaptor.getStrings();
    Packed packed = emitPack(e, {parts[0], parts[1], parts[2]});
    rewriter.replaceOp(op, {packed.offsets, packed.bytes});
    return success();
  }
};

/// The begins and the ends are two views of the offsets.
struct ConvertFromOffsets final : OpConversionPattern<FromOffsetsOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(FromOffsetsOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Emitter e(op, rewriter);
    auto sizes = llvm::map_to_vector(adaptor.getSizes(),
                                     [&](Value size) { return e.index(size); });
    Index count = e.product(sizes);
    auto view = [&](int64_t first) {
      Value flat = emitRows(e, adaptor.getOffsets(), e.index(first), count);
      return emitCast(e, emitUnflatten(e, flat, sizes),
                      op.getType().getShape());
    };
    rewriter.replaceOpWithMultiple(
        op, {Values{view(0), view(1), adaptor.getBytes()}});
    return success();
  }
};

struct ConvertStringsPass final
    : segops::impl::ConvertStringsPassBase<ConvertStringsPass> {
  void runOnOperation() override {
    MLIRContext *context = &getContext();
    Type bytes = getVectorType(IntegerType::get(context, 8));
    TypeConverter converter;
    converter.addConversion([&](Type type, SmallVectorImpl<Type> &types) {
      if (holdsStrings(type))
        types.append({getPositionsType(type), getPositionsType(type), bytes});
      else
        types.push_back(type);
      return success();
    });

    ConversionTarget target(*context);
    target.markUnknownOpDynamicallyLegal(
        [](Operation *op) { return !touchesStrings(op); });
    target.addDynamicallyLegalOp<func::FuncOp>([&](func::FuncOp op) {
      return converter.isSignatureLegal(op.getFunctionType());
    });

    RewritePatternSet patterns(context);
    patterns.add<ConvertToSpans, ConvertFromSpans, ConvertToOffsets,
                 ConvertFromOffsets>(converter, context);
    populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns,
                                                                   converter);
    populateCallOpTypeConversionPattern(patterns, converter);
    populateReturnOpTypeConversionPattern(patterns, converter);
    scf::populateSCFStructuralTypeConversions(converter, patterns);
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
