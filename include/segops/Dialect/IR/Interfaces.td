//===- Interfaces.td - What the ops say they are -----------*- tablegen -*-===//

#ifndef SEGOPS_DIALECT_IR_INTERFACES_TD
#define SEGOPS_DIALECT_IR_INTERFACES_TD

include "mlir/IR/Interfaces.td"

class Segops_Interface<string name, list<Interface> bases = []>
    : OpInterface<name, bases> {
  let cppNamespace = "::mlir::segops";
}

class Segops_Accessor<string description, string type, string name>
    : InterfaceMethod<description, type, name>;

// One that gives null for an op that does not define it.
class Segops_OptionalAccessor<string description, string type, string name>
    : InterfaceMethod<description, type, name, (ins), "", "return {};">;

def Segops_ResultShapeOpInterface : Segops_Interface<"ResultShapeOpInterface"> {
  let description = [{
    Every public op. Its verifier, its inferred types, its reified sizes and
    their bounds all follow from this one statement.
  }];
  let methods = [
    InterfaceMethod<"Where each size of a result comes from.",
                    "::mlir::segops::ResultShape", "describeResult",
                    (ins "unsigned":$number)>
  ];
}

def Segops_SegmentOpInterface : Segops_Interface<"SegmentOpInterface"> {
  let description = [{
    An op on segments of rows. It has either ids and their number, or offsets
    and perhaps an order. The others are null.
  }];
  let methods = [
    Segops_Accessor<"The tensor of rows.", "::mlir::Value", "getData">,
    Segops_OptionalAccessor<"Each row's segment.", "::mlir::Value",
                            "getSegmentIds">,
    Segops_OptionalAccessor<"The bound of the ids.", "::mlir::Value",
                            "getNumSegments">,
    Segops_OptionalAccessor<"Where each segment starts.", "::mlir::Value",
                            "getOffsets">,
    Segops_OptionalAccessor<"The row at each position.", "::mlir::Value",
                            "getOrder">
  ];
  let extraSharedClassDeclaration = [{
    /// How many dimensions of the data number its rows.
    int64_t getRowRank() {
      ::mlir::Value ids = $_op.getSegmentIds();
      return ids ? ::mlir::cast<::mlir::ShapedType>(ids.getType()).getRank() : 1;
    }
  }];
}

def Segops_ReductionOpInterface
    : Segops_Interface<"ReductionOpInterface", [Segops_SegmentOpInterface]> {
  let description = "An op that reduces the numbers of each segment.";
  let methods = [
    Segops_Accessor<"What it computes.", "::mlir::segops::ReductionKind",
                    "getKind">,
    Segops_OptionalAccessor<"What an empty segment holds, unless the default.",
                            "::mlir::Attribute", "getFillValueAttr">,
    Segops_OptionalAccessor<"What a variance subtracts from its count.",
                            "::mlir::Attribute", "getCorrectionAttr">
  ];
  let extraClassDeclaration = [{
    /// The correction as a number, by default 0.
    double getCorrection();
  }];
}

def Segops_IndexedOpInterface : Segops_Interface<"IndexedOpInterface"> {
  let description = "A gather or a scatter: its indices name rows of a table.";
  let methods = [
    Segops_Accessor<"The tensor that is indexed.", "::mlir::Value", "getTable">,
    Segops_Accessor<"The numbers of its rows.", "::mlir::Value", "getIndices">,
    Segops_Accessor<"What an index out of range does.",
                    "::mlir::segops::IndexMode", "getMode">
  ];
}

def Segops_ScatterOpInterface
    : Segops_Interface<"ScatterOpInterface", [Segops_IndexedOpInterface]> {
  let description = "An op that updates rows of its table in place.";
  let methods = [
    Segops_Accessor<"The use of the table.", "::mlir::OpOperand &",
                    "getRefMutable">,
    Segops_Accessor<"A row for each index, or one number.", "::mlir::Value",
                    "getUpdates">,
    Segops_Accessor<"Whether concurrent calls are serialised.", "bool",
                    "getUseLocking">
  ];
}

#endif // SEGOPS_DIALECT_IR_INTERFACES_TD
