//===- Interface.td - Ops that have a gradient -------------*- tablegen -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_INTERFACE_TD
#define SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_INTERFACE_TD

include "mlir/IR/Interfaces.td"

def DifferentiableOpInterface : OpInterface<"DifferentiableOpInterface"> {
  let cppNamespace = "::mlir::segops";
  let description = "An op on tensors that has a rule in Rules.h.";
  let methods = [
    InterfaceMethod<[{
        Adds to the gradients of the operands, given those of the results. Emits
        an error if this instance of the op has no gradient.
      }], "::llvm::LogicalResult", "addGradients",
      (ins "::mlir::segops::Backward &":$backward)>
  ];
}

#endif // SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_INTERFACE_TD
