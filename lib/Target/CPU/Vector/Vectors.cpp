//===- Vectors.cpp - Vectors of real or complex numbers -------------------===//

#include "Vectors.h"

#include "Builder/Types.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

static int64_t getLength(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

static Value emitInterleave(Emitter &e, Value re, Value im) {
  SmallVector<int64_t> mask;
  for (int64_t lane : llvm::seq(getLength(re)))
    mask.append({lane, lane + getLength(re)});
  return vector::ShuffleOp::create(e, re, im, mask);
}

Value cpu::emitBroadcast(Emitter &e, Value number, int64_t lanes) {
  if (!isa<ComplexType>(number.getType()))
    return vector::BroadcastOp::create(
        e, VectorType::get({lanes}, number.getType()), number);
  Value re = emitBroadcast(e, complex::ReOp::create(e, number), lanes);
  Value im = emitBroadcast(e, complex::ImOp::create(e, number), lanes);
  return emitInterleave(e, re, im);
}

/// No op views complex numbers as reals, so they are reached by address.
static Value emitAddress(Emitter &e, Value memref, ValueRange indices) {
  auto metadata = memref::ExtractStridedMetadataOp::create(e, memref);
  Index position = e.index(metadata.getOffset());
  for (auto [index, stride] : llvm::zip_equal(indices, metadata.getStrides()))
    position = position + e.index(index) * e.index(stride);
  Value base = LLVM::IntToPtrOp::create(
      e, e.getType<LLVM::LLVMPointerType>(),
      e.integer(
          e.getI64Type(),
          e.index(memref::ExtractAlignedPointerAsIndexOp::create(e, memref))));
  Type part = cast<ComplexType>(getElementTypeOrSelf(memref)).getElementType();
  return LLVM::GEPOp::create(
      e, base.getType(), part, base,
      ValueRange(e.integer(e.getI64Type(), position * 2)));
}

Value cpu::emitVectorLoad(Emitter &e, Value memref, ArrayRef<Value> indices,
                          int64_t lanes) {
  Type element = getElementTypeOrSelf(memref);
  auto complexType = dyn_cast<ComplexType>(element);
  if (!complexType)
    return vector::LoadOp::create(e, VectorType::get({lanes}, element), memref,
                                  indices);
  Type part = complexType.getElementType();
  return LLVM::LoadOp::create(e, VectorType::get({2 * lanes}, part),
                              emitAddress(e, memref, indices),
                              getElementSize(part));
}

void cpu::emitVectorStore(Emitter &e, Value vector, Value memref,
                          ArrayRef<Value> indices) {
  if (!isa<ComplexType>(getElementTypeOrSelf(memref)))
    vector::StoreOp::create(e, vector, memref, indices);
  else
    LLVM::StoreOp::create(e, vector, emitAddress(e, memref, indices),
                          getElementSize(getElementTypeOrSelf(vector)));
}

Value cpu::emitComplexOp(Emitter &e, Operation *op, ValueRange operands) {
  if (isa<complex::AddOp>(op))
    return arith::AddFOp::create(e, operands[0], operands[1]);
  if (isa<complex::CreateOp>(op))
    return emitInterleave(e, operands[0], operands[1]);
  SmallVector<int64_t> mask;
  for (int64_t lane = isa<complex::ImOp>(op); lane < getLength(operands[0]);
       lane += 2)
    mask.push_back(lane);
  return vector::ShuffleOp::create(e, operands[0], operands[0], mask);
}
