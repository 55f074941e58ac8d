//===- ToLLVM.cpp - The conversion that both targets share ----------------===//

#include "ToLLVM.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

void segops::populateUpstreamToLLVMPatterns(const LLVMTypeConverter &converter,
                                            SymbolTableCollection &symbols,
                                            RewritePatternSet &patterns) {
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateComplexToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns, &symbols);
  populateFuncToLLVMConversionPatterns(converter, patterns, &symbols);
  populateVectorToLLVMConversionPatterns(converter, patterns);
}

void segops::readBooleansAsBytes(Operation *root) {
  root->walk([](LLVM::LoadOp load) {
    if (!load.getType().isInteger(1))
      return;
    ImplicitLocOpBuilder b(load.getLoc(), load->getNextNode());
    Value byte = load.getResult();
    byte.setType(b.getI8Type());
    auto isSet = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, byte,
                                      LLVM::ZeroOp::create(b, b.getI8Type()));
    byte.replaceAllUsesExcept(isSet, isSet);
  });
}
