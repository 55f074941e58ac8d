//===- Functions.h - The ops of a function, and its calls -------*- C++ -*-===//

#ifndef SEGOPS_LIB_FRONTEND_TENSORFLOW_FUNCTIONS_H
#define SEGOPS_LIB_FRONTEND_TENSORFLOW_FUNCTIONS_H

#include "Importer.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::segops::tensorflow {

bool isResource(Value value);

/// Simplifies the functions that `roots` reach. Fails if they have ops that
/// segops lacks.
LogicalResult prepareFunctions(ArrayRef<func::FuncOp> roots,
                               SymbolTable &symbols);

/// Emits the ops of a function, with its calls inlined.
class BodyImporter {
public:
  BodyImporter(Emitter &e, SymbolTable &symbols) : e(e), symbols(symbols) {}

  Results importBody(func::FuncOp func, ValueRange arguments);

  /// A variable is known by the argument that holds its first value.
  Value getLatest(Value variable) const {
    return updates.lookupOrDefault(variable);
  }

private:
  Results importOp(Operation &op, const IRMapping &values);
  Results importCall(Node &node, StringRef key, ValueRange arguments);
  Results importIf(Node &node);

  Emitter &e;
  SymbolTable &symbols;
  IRMapping updates;
  int64_t depth = 0, numOps = 0, numBranches = 0;
};

} // namespace mlir::segops::tensorflow

#endif // SEGOPS_LIB_FRONTEND_TENSORFLOW_FUNCTIONS_H
