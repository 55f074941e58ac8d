//===- Passes.td - Passes that lower the primitives --------*- tablegen -*-===//

#ifndef SEGOPS_CONVERSION_PASSES_TD
#define SEGOPS_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

//===----------------------------------------------------------------------===//
// ToLoops
//===----------------------------------------------------------------------===//

def PrimitivesToLoopsPass : Pass<"segops-primitives-to-loops"> {
  let summary = "(internal) Lower primitives on tensors to sequential loops";
  let description = [{
    The portable lowering: one plain `scf` or `linalg` loop nest per step, still
    on tensors. It shares no schedule with the tuned path, and so is its oracle.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::complex::ComplexDialect",
    "::mlir::linalg::LinalgDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def ChecksToAssertsPass : Pass<"segops-checks-to-asserts"> {
  let summary = "(internal) Lower segops.check to cf.assert";
  let description = [{
    The message is fixed, so it has `?` in place of each value. Forwarded values
    become 0 where the check fails, and a `tensor.extract` at one of them moves
    into an `scf.if`, so that guarded code stays safe if it is hoisted.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect",
    "::mlir::scf::SCFDialect"
  ];
}

//===----------------------------------------------------------------------===//
// ToCPU
//===----------------------------------------------------------------------===//

defvar CPUDialects = [
  "::mlir::affine::AffineDialect",
  "::mlir::arith::ArithDialect",
  "::mlir::complex::ComplexDialect",
  "::mlir::linalg::LinalgDialect",
  "::mlir::math::MathDialect",
  "::mlir::memref::MemRefDialect",
  "::mlir::scf::SCFDialect",
  "::mlir::segops::SegopsDialect",
  "::mlir::vector::VectorDialect"
];

def PrimitivesToCPUPass : Pass<"segops-primitives-to-cpu"> {
  let summary = "(internal) Lower primitives on memrefs to tuned CPU loops";
  let description = [{
    Emits `scf` loops, with an `scf.forall` over tasks for each parallel step
    and the code that picks a strategy at run time. Expects buffers to have been
    deallocated already: the kernels free their own scratch memory.
  }];
  let dependentDialects = CPUDialects;
}

def LinalgToCPUPass : Pass<"segops-linalg-to-cpu"> {
  let summary = "(internal) Lower linalg ops and copies on memrefs to loops";
  let description = [{
    If an op's outermost loop is parallel and the op is not inside a task
    already, that loop is cut into tasks. Reductions stay sequential.
  }];
  let options = [
    Option<"parallel", "parallel", "bool", "true", "Cut loops into tasks">
  ];
  let dependentDialects = CPUDialects;
}

//===----------------------------------------------------------------------===//
// ToLLVM
//===----------------------------------------------------------------------===//

def AssertsToChecksPass : Pass<"segops-asserts-to-checks"> {
  let summary = "(internal) Make cf.assert return an error instead of aborting";
  let description = [{
    If the condition is made of integer comparisons, the message of the
    `segops.check` shows them with their values.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::segops::SegopsDialect"
  ];
}

def OutlineTasksPass : Pass<"segops-outline-tasks", "ModuleOp"> {
  let summary = "(internal) Outline each scf.forall into a segops.launch";
  let description = [{
    Expects one-dimensional, normalised loops on memrefs. Constants and views
    are rebuilt inside the task, so that LLVM sees them.
  }];
  let dependentDialects = [
    "::mlir::func::FuncDialect",
    "::mlir::segops::SegopsDialect"
  ];
}

def LowerExpandShapePass : Pass<"segops-lower-expand-shape"> {
  let summary = "(internal) Lower memref.expand_shape to a reinterpret_cast";
  let description = [{
    In MLIR 22, `--expand-strided-metadata` ignores the op's `output_shape`, and
    crashes if a dimension expands into two dynamic ones.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ExpandBF16Pass : Pass<"segops-expand-bf16", "ModuleOp"> {
  let summary = "(internal) Hold bf16 values as i16";
  let description = [{
    LLVM moves `bf16` through library calls that few systems have, or through
    instructions that flush subnormals. This pass spells out the conversions and
    leaves only bits. Expects arithmetic to have been widened to `f32` already.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def LowerErrorsPass : Pass<"segops-lower-errors", "ModuleOp"> {
  let summary = "(internal) Turn checks into branches that return";
  let description = [{
    Gives every function the runtime's context as its first argument. A failed
    check records its message there and returns. Every call, launch and
    allocation is followed by a test of the context. There is no clean-up code:
    the runtime frees what a failed call leaves. Expects unstructured control
    flow.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect",
    "::mlir::ub::UBDialect"
  ];
}

def ConvertToLLVMPass : Pass<"segops-convert-to-llvm", "ModuleOp"> {
  let summary = "(internal) Convert everything to the LLVM dialect";
  let description = [{
    Allocation, tasks and results become calls to the runtime; upstream's
    patterns do the rest. An entry point `@f` takes the context and an array of
    buffers, and its signature is exported as `@f.signature`. Expects
    `--segops-lower-errors` to have run.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // SEGOPS_CONVERSION_PASSES_TD
