//===- EntryPoints.cpp - The functions that the runtime calls -------------===//

#include "RuntimeCalls.h"

#include "Dialect/Internal/Internal.h"
#include "Runtime/Call/ABI.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::segops;

/// Appends the fields of a memref descriptor for the `runtime::Argument` at
/// `arguments[number]`.
static void unpackArgument(ImplicitLocOpBuilder &b, Value arguments,
                           int64_t number, MemRefType type,
                           SmallVectorImpl<Value> &fields) {
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  auto load = [&](Type element, Value array, int64_t position) -> Value {
    Value address =
        LLVM::GEPOp::create(b, pointer, element, array, emitI64(b, position));
    return LLVM::LoadOp::create(b, element, address);
  };
  Value data = load(pointer, arguments, 2 * number);
  Value shape = load(pointer, arguments, 2 * number + 1);

  int64_t rank = type.getRank();
  SmallVector<Value> sizes(rank), strides(rank);
  Value stride = emitI64(b, 1);
  for (int64_t dim : llvm::reverse(llvm::seq(rank))) {
    sizes[dim] = type.isDynamicDim(dim) ? load(b.getI64Type(), shape, dim)
                                        : emitI64(b, type.getDimSize(dim));
    strides[dim] = stride;
    stride = LLVM::MulOp::create(b, stride, sizes[dim]);
  }
  if (!type.getLayout().isIdentity())
    strides.front() = load(b.getI64Type(), shape, rank);
  fields.append({data, data, emitI64(b, 0)});
  fields.append(sizes);
  fields.append(strides);
}

static LogicalResult wrap(func::FuncOp func, DenseI64ArrayAttr signature,
                          SymbolTable &symbols) {
  // A layout other than the identity is that of spaced rows.
  auto hasRows = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return memref && (memref.getLayout().isIdentity() ||
                      (memref.isStrided() && memref.getRank() > 0));
  };
  ArrayRef<Type> types = func.getArgumentTypes();
  if (types.empty() || !isa<LLVM::LLVMPointerType>(types.front()) ||
      !llvm::all_of(types.drop_front(), hasRows) || func.getNumResults() != 0)
    return func.emitError("expected an entry point to take the context and "
                          "memrefs of rows, and to return nothing");

  ImplicitLocOpBuilder b(func.getLoc(), func);
  std::string name = func.getName().str();
  symbols.remove(func);
  func.setName(name + ".body");
  func.setPrivate();
  func->removeAttr(kSignatureAttrName);
  // The runtime copies any input that overlaps an argument that is written.
  func->setAttr(kDisjointAttrName, b.getUnitAttr());
  symbols.insert(func);

  SmallVector<int64_t> words = {signature.size()};
  llvm::append_range(words, signature.asArrayRef());
  LLVM::GlobalOp::create(
      b, LLVM::LLVMArrayType::get(b.getI64Type(), words.size()),
      /*isConstant=*/true, LLVM::Linkage::External,
      name + runtime::kSignatureSuffix, b.getI64TensorAttr(words));

  auto entry = LLVM::LLVMFuncOp::create(
      b, name,
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  {types.front(), types.front()}));
  b.setInsertionPointToStart(entry.addEntryBlock(b));
  SmallVector<Value> operands = {entry.getArgument(0)};
  for (auto [number, type] : llvm::enumerate(types.drop_front()))
    unpackArgument(b, entry.getArgument(1), static_cast<int64_t>(number),
                   cast<MemRefType>(type), operands);
  LLVM::CallOp::create(b, TypeRange(), func.getName(), operands);
  LLVM::ReturnOp::create(b, ValueRange());
  return success();
}

LogicalResult segops::wrapEntryPoints(ModuleOp module) {
  SymbolTable symbols(module);
  for (auto func : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (auto signature =
            func->getAttrOfType<DenseI64ArrayAttr>(kSignatureAttrName);
        signature && failed(wrap(func, signature, symbols)))
      return failure();
  return success();
}
