//===- Base.td - The dialect of the internal ops -----------*- tablegen -*-===//

#ifndef SEGOPS_LIB_DIALECT_INTERNAL_BASE_TD
#define SEGOPS_LIB_DIALECT_INTERNAL_BASE_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "segops/Dialect/IR/Base.td"

def Segops_InternalDialect : Dialect {
  let name = "segops_internal";
  let cppNamespace = "::mlir::segops";
  let summary = "What the public ops become on their way to machine code";
  let description = [{
    These ops appear between passes, and may change in any release. The dialect
    loads with `segops`.
  }];
}

class Segops_InternalOp<string mnemonic, list<Trait> traits = []>
    : Op<Segops_InternalDialect, mnemonic, traits>;

#endif // SEGOPS_LIB_DIALECT_INTERNAL_BASE_TD
