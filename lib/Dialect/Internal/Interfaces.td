//===- Interfaces.td - Primitives that say what they read --*- tablegen -*-===//

#ifndef SEGOPS_LIB_DIALECT_INTERNAL_INTERFACES_TD
#define SEGOPS_LIB_DIALECT_INTERNAL_INTERFACES_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/Interfaces.td"

def Segops_DropRule : I32EnumAttr<"DropRule", "which items are dropped", [
    I32EnumAttrCase<"None", 0, "none">,
    I32EnumAttrCase<"Negative", 1, "negative">,
    I32EnumAttrCase<"Masked", 2, "masked">]> {
  let cppNamespace = "::mlir::segops";
}

def Segops_StructuredOpInterface : OpInterface<"StructuredOpInterface"> {
  let cppNamespace = "::mlir::segops";
  let description = [{
    A primitive that computes a row for each item, from inputs that each have an
    access. The description of `map_items` has the rules.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::Value", "getNumItems">,
    InterfaceMethod<"", "::mlir::OperandRange", "getRow">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getRowMutable">,
    InterfaceMethod<"", "::mlir::OperandRange", "getInOrder">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getInOrderMutable">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getInsMutable">,
    InterfaceMethod<"", "::mlir::ArrayAttr", "getAccesses">,
    InterfaceMethod<"", "void", "setAccessesAttr",
                    (ins "::mlir::ArrayAttr":$accesses)>,
    InterfaceMethod<"The first destination, a matrix.", "::mlir::Value", "getDest">,
    InterfaceMethod<"", "::mlir::Region &", "getItem">,
    InterfaceMethod<"", "::mlir::Region &", "getValue">,
    InterfaceMethod<"How many values `item` yields before its scalars.",
                    "unsigned", "getNumKeyValues">
  ];
  let extraClassDeclaration = [{
    unsigned getRowRank();
    /// The scalars that `item` yields, which are those from number 1 on.
    OperandRange getYieldedScalars();
    /// The arguments of `value` for all the scalars.
    Block::BlockArgListType getScalarArguments();
    SmallVector<ItemInput> getInputs();
    /// Whether `value`, or the access of an input, takes that scalar.
    bool usesScalar(unsigned number);

    /// Adds an input, and returns the argument of `value` for its element.
    BlockArgument addInput(Value array, ArrayRef<Subscript> access);
  }];
}

#endif // SEGOPS_LIB_DIALECT_INTERNAL_INTERFACES_TD
