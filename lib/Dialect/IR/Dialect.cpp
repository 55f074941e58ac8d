//===- Dialect.cpp - Registration and generated definitions ---------------===//

#include "Bytecode.h"
#include "Inliner.h"
#include "ShapeRules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::segops;

/// Parses the result types of a `sparse_split`: all of them, or three that
/// every slice shares.
static ParseResult parseSliceTypes(OpAsmParser &parser, IntegerAttr numSplit,
                                   SmallVectorImpl<Type> &types) {
  SmallVector<Type> written;
  if (parser.parseTypeList(written))
    return failure();
  int64_t count = numSplit.getInt();
  // The verifier reports a count out of range.
  bool shared =
      written.size() == 3 && count > 0 && count <= SparseSplitOp::kMaxNumSplit;
  for (Type type : written)
    types.append(shared ? count : 1, type);
  return success();
}

static void printSliceTypes(OpAsmPrinter &printer, Operation *,
                            IntegerAttr numSplit, TypeRange types) {
  int64_t count = numSplit.getInt();
  SmallVector<Type, 3> shared;
  for (int64_t first = 0; first < 3 * count; first += count)
    if (llvm::all_equal(types.slice(first, count)))
      shared.push_back(types[first]);
  llvm::interleaveComma(shared.size() == 3 ? TypeRange(shared) : types,
                        printer);
}

#include "segops/Dialect/IR/Dialect.cpp.inc"
#include "segops/Dialect/IR/Enums.cpp.inc"
#include "segops/Dialect/IR/Interfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "segops/Dialect/IR/Types.cpp.inc"

#define GET_OP_CLASSES
#include "segops/Dialect/IR/Ops.cpp.inc"

void SegopsDialect::initialize() {
  addTypes<StringType>();
  addOperations<
#define GET_OP_LIST
#include "segops/Dialect/IR/Ops.cpp.inc"
      >();
  addInterfaces<SegopsBytecode, SegopsInliner>();
}
