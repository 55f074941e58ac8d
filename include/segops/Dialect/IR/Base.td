//===- Base.td - The segops dialect and its type -----------*- tablegen -*-===//

#ifndef SEGOPS_DIALECT_IR_BASE_TD
#define SEGOPS_DIALECT_IR_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Segops_Dialect : Dialect {
  let name = "segops";
  let cppNamespace = "::mlir::segops";
  let summary = "Segment, scatter and sparse tensor ops";
  let description = [{
    Tensor ops whose memory accesses depend on their data. They take
    TensorFlow's operands in TensorFlow's order and give its answers.

    Operands are ranked tensors, and any dimension may be dynamic. A result type
    may be more or less static than the operands imply. What the verifier cannot
    decide is checked at run time, so an op that may fail is never reordered,
    and its checks stay even if its result is unused. Signed integers are
    signless (`i32`); unsigned ones are written `ui32`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::segops::SegopsInternalDialect",
    "::mlir::tensor::TensorDialect"
  ];
  let hasCanonicalizer = 1;
  let useDefaultTypePrinterParser = 1;
}

def Segops_StringType : TypeDef<Segops_Dialect, "String"> {
  let mnemonic = "string";
  let summary = "string of bytes";
  let description = [{
    Any bytes, NUL and invalid UTF-8 included. It is an element type of tensors:

    ```mlir
    %words = arith.constant dense<["to", "be"]> : tensor<2x!segops.string>
    ```
  }];
}

class Segops_Op<string mnemonic, list<Trait> traits = []>
    : Op<Segops_Dialect, mnemonic, traits>;

// The effect of an op that can stop the program with an error.
def Segops_ErrorResource : Resource<"::mlir::segops::ErrorResource">;
defvar Segops_MayFail = MemoryEffects<[MemWrite<Segops_ErrorResource>]>;

#endif // SEGOPS_DIALECT_IR_BASE_TD
