//===- StreamingLoads.cpp - Loads that leave the caches first -------------===//

#include "StreamingLoads.h"

#include "AtomicPatterns.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::segops;

void segops::spellStreamingLoads(Operation *root) {
  root->walk([](LLVM::LoadOp load) {
    auto type = dyn_cast<VectorType>(load.getType());
    if (!load.getNontemporal() || !type)
      return;
    int64_t numWords =
        type.getNumElements() * type.getElementTypeBitWidth() / 32;
    if (numWords != 2 && numWords != 4)
      return;
    ImplicitLocOpBuilder b(load.getLoc(), load);
    Type word = b.getI32Type();
    Type fields = LLVM::LLVMStructType::getLiteral(
        b.getContext(), SmallVector<Type>(numWords, word));
    Value address = emitGlobalAddress(b, load.getAddr());
    Value loaded =
        numWords == 2
            ? emitPTX(b, fields, "ld.global.cs.nc.v2.b32 {$0, $1}, [$2];",
                      "=r,=r,l", address)
            : emitPTX(b, fields,
                      "ld.global.cs.nc.v4.b32 {$0, $1, $2, $3}, [$4];",
                      "=r,=r,=r,=r,l", address);
    Value words = LLVM::PoisonOp::create(b, VectorType::get(numWords, word));
    for (int64_t n : llvm::seq(numWords)) {
      Value field = LLVM::ExtractValueOp::create(b, loaded, n);
      words = LLVM::InsertElementOp::create(
          b, words, field, LLVM::ConstantOp::create(b, word, n));
    }
    IRRewriter(b).replaceOpWithNewOp<LLVM::BitcastOp>(load, type, words);
  });
}
