//===- Passes.td - Passes that lower the primitives --------*- tablegen -*-===//

#ifndef SEGOPS_LIB_TARGET_PASSES_TD
#define SEGOPS_LIB_TARGET_PASSES_TD

include "mlir/Pass/PassBase.td"

//===----------------------------------------------------------------------===//
// Reference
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

//===----------------------------------------------------------------------===//
// CPU
//===----------------------------------------------------------------------===//

defvar CPUDialects = [
  "::mlir::affine::AffineDialect",
  "::mlir::arith::ArithDialect",
  "::mlir::complex::ComplexDialect",
  "::mlir::func::FuncDialect",
  "::mlir::linalg::LinalgDialect",
  "::mlir::LLVM::LLVMDialect",
  "::mlir::math::MathDialect",
  "::mlir::memref::MemRefDialect",
  "::mlir::scf::SCFDialect",
  "::mlir::segops::SegopsInternalDialect",
  "::mlir::vector::VectorDialect"
];

def TileChainsPass : Pass<"segops-tile-chains"> {
  let summary = "(internal) Run chains of dense ops on tiles of their rows";
  let description = [{
    Ops on tensors that work row by row, among them a matrix product, move into
    one loop over [tiles](architecture.md#tiles). Only what another op reads is
    then stored whole. Expects fused primitives.
  }];
  let dependentDialects = CPUDialects # [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def TilesToTasksPass : Pass<"segops-tiles-to-tasks"> {
  let summary = "(internal) Give the loops over tiles threads and workspaces";
  let description = [{
    On memrefs, each outer loop of `--segops-tile-chains` becomes an `scf.forall`.
    A task allocates one workspace, which all the buffers of its tiles share.
  }];
  let dependentDialects = CPUDialects;
}

def ShareKernelsPass : Pass<"segops-share-kernels", "ModuleOp"> {
  let summary = "(internal) Outline primitives and linalg ops into functions";
  let description = [{
    Each op on memrefs becomes a call to a private function, a *kernel*. Ops that
    differ only in their operands and their location share one.
  }];
  let dependentDialects = CPUDialects;
}

def CopyGatheredMatricesPass
    : Pass<"segops-copy-gathered-matrices", "ModuleOp"> {
  let summary = "(internal) Gather from an aligned copy, where that pays";
  let description = [{
    Makes a `keyed_reduce` that gathers the rows of a matrix choose at run time
    between the matrix and a copy whose rows start on cache lines.
  }];
  let dependentDialects = CPUDialects;
}

def SelectStrategiesPass : Pass<"segops-select-strategies", "ModuleOp"> {
  let summary = "(internal) Choose among the CPU strategies of keyed_reduce";
  let description = [{
    Replaces each `keyed_reduce` with the code that picks a
    [strategy](architecture.md#the-cpu-strategies) at run time, and with a call to
    a kernel for each one that its shapes allow. That kernel holds a copy of the
    op, and has the strategy's name as `segops.strategy`.
  }];
  let options = [
    Option<"strategy", "strategy", "std::string", "",
           "Take this strategy for every op that it can handle">
  ];
  let dependentDialects = CPUDialects;
}

def DeferKernelsPass : Pass<"segops-defer-kernels", "ModuleOp"> {
  let summary = "(internal) Leave kernels to be compiled when they are reached";
  let description = [{
    Turns each kernel that is called only under a choice made at run time into a
    declaration, with its definition as text in `segops.deferred`. Only the JIT
    can link the result.
  }];
}

def DeferWidthsPass : Pass<"segops-defer-widths", "ModuleOp"> {
  let summary = "(internal) Leave rows of dynamic width to a kernel for each width";
  let description = [{
    Makes each `keyed_reduce` of dynamic width call a deferred kernel instead,
    if it has many items and narrow rows. That kernel is marked
    `segops.per_width`: it takes the width last, and the JIT compiles it once
    for each width that it meets.
  }];
  let dependentDialects = CPUDialects;
}

def FixWidthPass : Pass<"segops-fix-width", "ModuleOp"> {
  let summary = "(internal) Give the rows of such a kernel their width";
  let options = [
    Option<"width", "width", "int64_t", "1", "The number of columns">
  ];
  let dependentDialects = CPUDialects;
}

def SpecializeWidthsPass : Pass<"segops-specialize-widths", "ModuleOp"> {
  let summary = "(internal) Give the narrowest dynamic widths a reduction each";
  let description = [{
    For code that has no JIT. A `keyed_reduce` of dynamic width that has many
    items runs as a copy of static width, if its rows have up to four elements.
  }];
  let dependentDialects = CPUDialects;
}

def PrimitivesToCPUPass : Pass<"segops-primitives-to-cpu"> {
  let summary = "(internal) Lower primitives on memrefs to tuned CPU loops";
  let description = [{
    Emits `scf` loops, with an `scf.forall` over tasks for each parallel step.
    Expects each `keyed_reduce` to have its strategy, and buffers to have been
    deallocated already: the kernels free their own scratch memory.
  }];
  let dependentDialects = CPUDialects;
}

def TileDenseOpsPass : Pass<"segops-tile-dense-ops"> {
  let summary = "(internal) Tile, vectorise and thread contractions";
  let description = [{
    Cuts a matrix product or a `grouped_product` on memrefs into tasks, blocks for
    the caches and tiles for the registers. The order of each sum depends on the
    shapes and the groups alone.
  }];
  let options = [
    Option<"registerBytes", "register-bytes", "int64_t", "512",
           "What the vector registers hold together">
  ];
  let dependentDialects = CPUDialects;
}

def VectorizeRowsPass : Pass<"segops-vectorize-rows"> {
  let summary = "(internal) Turn the loops over rows into vector code";
  let description = [{
    Rewrites each `scf.for` that is marked `segops.row`. A sum along a
    row has 16 partial sums on every CPU, so the width of the hardware's vectors
    changes no result.
  }];
  let dependentDialects = CPUDialects;
}

def LinalgToCPUPass : Pass<"segops-linalg-to-cpu"> {
  let summary = "(internal) Lower linalg ops and copies on memrefs to loops";
  let description = [{
    If an op's outermost loop is parallel and the op is not inside a task
    already, that loop is cut into tasks. Reductions stay sequential. A copy
    between dense buffers is a `memmove` in each task.
  }];
  let options = [
    Option<"parallel", "parallel", "bool", "true", "Cut loops into tasks">
  ];
  let dependentDialects = CPUDialects;
}

//===----------------------------------------------------------------------===//
// Embedding
//===----------------------------------------------------------------------===//

defvar HostDialects = CPUDialects # [
  "::mlir::cf::ControlFlowDialect",
  "::mlir::ub::UBDialect"
];

def ExtractKernelsPass : Pass<"segops-extract-kernels", "ModuleOp"> {
  let summary = "(internal) Make tuned kernels, and leave the host's ops alone";
  let description = [{
    Outlines each primitive and each generated linalg op into a module of its
    own, runs there the passes that `--segops-to-llvm` runs on its kernels, and
    moves the functions back. Each allocation is checked.
  }];
  let options = [
    Option<"gpu", "gpu", "bool", "false", "Run those of `--segops-to-nvvm` instead">,
    Option<"deterministic", "deterministic", "bool", "false", "As it has it">
  ];
  let dependentDialects = HostDialects;
}

def LowerForHostPass : Pass<"segops-lower-for-host", "ModuleOp"> {
  let summary = "(internal) Replace what kernels ask of the segops runtime";
  let description = [{
    A launch becomes an `scf.parallel`. The options are those of
    [`--segops-expand-cpu`](hosts.md#options).
  }];
  let options = [
    Option<"threads", "threads", "int64_t", "8", "The threads to plan for">,
    Option<"allocate", "allocate", "std::string", "", "Allocates scratch memory">,
    Option<"deallocate", "deallocate", "std::string", "", "Frees it">
  ];
  let dependentDialects = HostDialects;
}

//===----------------------------------------------------------------------===//
// CUDA
//===----------------------------------------------------------------------===//

defvar GPUDialects = CPUDialects # [
  "::mlir::gpu::GPUDialect",
  "::mlir::ub::UBDialect"
];

def PrimitivesToGPUPass : Pass<"segops-primitives-to-gpu", "ModuleOp"> {
  let summary = "(internal) Lower primitives on memrefs to GPU kernels";
  let description = [{
    Emits a `gpu.launch` of `scf` loops for each step, and the host code that
    picks a strategy at run time. Expects buffers to have been deallocated
    already. The module's attribute `segops.strategy` forces `global-atomics`,
    `shared-atomics` or `ordered` on each reduction that allows it.
  }];
  let options = [
    Option<"deterministic", "deterministic", "bool", "false",
           "Combine floats in an order that depends on the keys alone">
  ];
  let dependentDialects = GPUDialects # ["::mlir::NVVM::NVVMDialect"];
}

def LinalgToGPUPass : Pass<"segops-linalg-to-gpu"> {
  let summary = "(internal) Lower linalg ops and copies on memrefs to kernels";
  let description = [{
    Each becomes one grid-stride kernel over its parallel dimensions, in vectors
    where rows are aligned. Threads share the terms of a sum, a product or an extremum,
    and a thread runs any other reduction in order. A result that may be strided is
    packed by a copy.
  }];
  let dependentDialects = GPUDialects;
}

def PlaceBuffersPass : Pass<"segops-place-buffers", "ModuleOp"> {
  let summary = "(internal) Put the buffers that kernels use on the device";
  let description = [{
    Their allocations move there, and each load or store of them by the host
    becomes an explicit copy. So do the arguments of an entry point, as its
    signature records, except for scalars and shapes that the host reads. Those,
    and constants, are copied to the device if a kernel needs them too.
  }];
  let dependentDialects = GPUDialects;
}

def PlaceHostBuffersPass : Pass<"segops-place-host-buffers", "ModuleOp"> {
  let summary = "(internal) Put a host's buffers on the device";
  let description = [{
    The buffers of primitives move to the device, with
    [all that they may be or meet](hosts.md#on-a-gpu). Each linalg op or copy on them is
    marked to become a kernel. The host's loads, stores and constants become `gpu.memcpy`.
  }];
  let dependentDialects = GPUDialects;
}

def LowerLaunchesForHostPass : Pass<"segops-lower-launches-for-host", "ModuleOp"> {
  let summary = "(internal) Leave only upstream ops in and around launches";
  let description = [{
    What the runtime would ask the driver becomes a constant. Shared memory gets a
    static size, atomics become those of the LLVM dialect, and a launch always has a block.
  }];
  let dependentDialects = GPUDialects;
}

def QueueDeviceOpsPass : Pass<"segops-queue-device-ops", "ModuleOp"> {
  let summary = "(internal) Put neighbouring gpu ops on one stream";
  let description = [{
    Upstream lowers allocations and copies only in their `async` form. Each run of our
    `gpu` ops becomes a chain of those, with a wait before the next op that has an effect.
    Upstream's `--gpu-async-region` refuses a `gpu.launch`.
  }];
  let dependentDialects = ["::mlir::gpu::GPUDialect"];
}

//===----------------------------------------------------------------------===//
// NVVM
//===----------------------------------------------------------------------===//

def OutlineKernelsPass : Pass<"segops-outline-kernels", "ModuleOp"> {
  let summary = "(internal) Outline each gpu.launch into one gpu.module";
  let description = [{
    Each is replaced by a `segops_internal.launch_kernel`. Upstream's pass makes a module
    for every kernel, and so a run of the assembler.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect",
    "::mlir::NVVM::NVVMDialect",
    "::mlir::segops::SegopsInternalDialect"
  ];
}

def ConvertKernelsToNVVMPass
    : Pass<"segops-convert-kernels-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "(internal) Convert kernels to the NVVM and LLVM dialects";
  let description = [{
    Atomics are relaxed, and a vector of 16-bit floats is one instruction from
    sm_90 on.
    Only functions with no exact instruction, such as `exp`, call libdevice.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "\"sm_80\"", "The GPU to compile for">
  ];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect",
    "::mlir::NVVM::NVVMDialect"
  ];
}

def SerializeKernelsPass : Pass<"segops-serialize-kernels", "ModuleOp"> {
  let summary = "(internal) Compile each gpu.module to a gpu.binary";
  let description = [{
    Only a cubin, or a call to libdevice, needs the CUDA Toolkit. `bitcode` is
    the optimised NVVM IR with libdevice left out, for the emulator.
  }];
  let options = [
    Option<"format", "format", "std::string", "\"ptx\"", "ptx, cubin or bitcode">
  ];
  let dependentDialects = ["::mlir::gpu::GPUDialect"];
}

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

def LowerErrorsPass : Pass<"segops-lower-errors", "ModuleOp"> {
  let summary = "(internal) Send the error of each failed check to a sink";
  let description = [{
    | Sink | A check that fails |
    |---|---|
    | `runtime` | Records its message in the runtime's context, which every function gets as its first argument, and returns. Each call, launch and allocation is followed by a test of the context. A kernel returns whether it succeeded, and frees its scratch memory either way; the runtime frees what other functions leave |
    | `device` | Leaves its `segops_internal.attempt`, and records its number and values in the call's status record, by atomic minima. A kernel returns at once if an earlier launch failed. The messages stay on the `gpu.module`, as `segops.checks` |
    | `read-back` | Is reported in that way to a record of its function's own. The function copies the record back at its end, and has a check for each of its kernels' |
    | `handler` | Gives its message to a [host's function](hosts.md#errors). Each function that can fail returns whether it succeeded |
    | `assert` | Is a `cf.assert`, with `?` in place of each value. Forwarded values become 0, and a `tensor.extract` at one of them moves into an `scf.if`, so that guarded code stays safe if it is hoisted |

    The first two expect unstructured control flow.
  }];
  let options = [
    Option<"sink", "sink", "::mlir::segops::ErrorSink",
           "::mlir::segops::ErrorSink::Runtime", "Where errors go", [{
      ::llvm::cl::values(
        clEnumValN(::mlir::segops::ErrorSink::Runtime, "runtime", "The runtime"),
        clEnumValN(::mlir::segops::ErrorSink::Device, "device", "A GPU's status"),
        clEnumValN(::mlir::segops::ErrorSink::ReadBack, "read-back", "The same, for a host"),
        clEnumValN(::mlir::segops::ErrorSink::Handler, "handler", "A host"),
        clEnumValN(::mlir::segops::ErrorSink::Assert, "assert", "cf.assert"))
    }]>,
    Option<"handler", "handler", "std::string", "", "The name of the host's function">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect",
    "::mlir::gpu::GPUDialect",
    "::mlir::LLVM::LLVMDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::ub::UBDialect"
  ];
}

//===----------------------------------------------------------------------===//
// LLVM
//===----------------------------------------------------------------------===//

def OutlineTasksPass : Pass<"segops-outline-tasks", "ModuleOp"> {
  let summary = "(internal) Outline each scf.forall into a segops_internal.launch";
  let description = [{
    Expects one-dimensional, normalised loops on memrefs. Constants and views
    are rebuilt inside the task, so that LLVM sees them.
  }];
  let dependentDialects = [
    "::mlir::func::FuncDialect",
    "::mlir::segops::SegopsInternalDialect"
  ];
}

def LowerVectorOpsPass : Pass<"segops-lower-vector-ops"> {
  let summary = "(internal) Rewrite vector ops as those that LLVM has";
  let description = [{
    Applies upstream's lowerings of transfers, contractions, reductions, masks
    and the like.
  }];
  let dependentDialects = CPUDialects # ["::mlir::ub::UBDialect"];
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

def ApproximateMathPass : Pass<"segops-approximate-math"> {
  let summary = "(internal) Expand approximate math functions into arithmetic";
  let description = [{
    A call to the C library cannot be vectorised. An `exp`, `expm1`, `log`,
    `log1p`, `tanh` or `erf` of `f32` that has the fast-math flag `afn` becomes
    upstream's polynomial.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def ExpM1ToLibmPass : Pass<"segops-expm1-to-libm", "ModuleOp"> {
  let summary = "(internal) Lower math.expm1 to a call to the C library";
  let description = [{
    `--convert-math-to-llvm` would make it `exp(x) - 1`, which is 0 for small x.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect",
    "::mlir::vector::VectorDialect"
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

#endif // SEGOPS_LIB_TARGET_PASSES_TD
