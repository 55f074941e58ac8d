//===- Passes.td - Passes that stay on tensors -------------*- tablegen -*-===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_PASSES_TD
#define SEGOPS_LIB_DIALECT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar EmittedDialects = [
  "::mlir::arith::ArithDialect",
  "::mlir::linalg::LinalgDialect",
  "::mlir::scf::SCFDialect",
  "::mlir::segops::SegopsDialect",
  "::mlir::tensor::TensorDialect"
];

def ImportTensorFlowPass : Pass<"segops-import-tf", "ModuleOp"> {
  let summary = "Turn a function that TensorFlow has exported into segops";
  let description = [{
    Public, unlike the other passes: see [TensorFlow](tensorflow.md#importing).
  }];
  let dependentDialects = EmittedDialects # [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::cf::ControlFlowDialect",
    "::mlir::math::MathDialect"
  ];
}

def FusePass : Pass<"segops-fuse"> {
  let summary = "(internal) Fuse pointwise linalg ops into keyed_reduce";
  let description = [{
    An op with no effects that only a reduction reads is computed in its `value`
    region, and one that alone reads a fresh result in its `finish`. Checks stay
    where they are, so errors do not change. Expects tensors of signless numbers.
  }];
  let dependentDialects = EmittedDialects # [
    "::mlir::affine::AffineDialect",
    "::mlir::ub::UBDialect"
  ];
}

def FuseRowSumsPass : Pass<"segops-fuse-row-sums"> {
  let summary = "(internal) Fuse gathers into a sum over the last dimension";
  let description = [{
    A linalg op that sums over its last loop, and reads gathered rows, becomes
    one that computes each sum in an `scf.for`. The gathers, and the pointwise
    ops between them and the sum, move into that loop.
  }];
  let dependentDialects = EmittedDialects # ["::mlir::affine::AffineDialect"];
}

def ExpandStringConstantsPass : Pass<"segops-expand-string-constants"> {
  let summary = "(internal) Spell constant strings as offsets and bytes";
  let description = [{
    Runs before anything folds, because upstream's folders take the elements of
    every dense constant for numbers.
  }];
  let dependentDialects = EmittedDialects;
}

def ExpandUpstreamOpsPass : Pass<"segops-expand-upstream-ops", "ModuleOp"> {
  let summary = "(internal) Expand upstream ops that later passes cannot take";
  let description = [{
    Rewrites `linalg.softmax`, `linalg.pack`, `linalg.unpack`, `math.clampf`,
    `segops_internal.elementwise` and a `tensor.bitcast` of floats into simpler ops. Expects `math` ops to be
    on scalars.
  }];
  let dependentDialects = EmittedDialects # [
    "::mlir::affine::AffineDialect",
    "::mlir::cf::ControlFlowDialect",
    "::mlir::math::MathDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def GuardUpstreamOpsPass : Pass<"segops-guard-upstream-ops"> {
  let summary = "(internal) Check the shapes and indices of upstream ops";
  let description = [{
    Puts a run-time check before each upstream op that bad data could make trap,
    hang or go out of bounds. Most come from its `RuntimeVerifiableOpInterface`.
    The pass adds integer division, loop steps, reshapes, concatenation, padding
    and the source of an `insert_slice`. It runs before canonicalisation, which
    assumes that casts hold.
  }];
  let dependentDialects = EmittedDialects # ["::mlir::cf::ControlFlowDialect"];
}

def DefineEntryPointsPass : Pass<"segops-define-entry-points", "ModuleOp"> {
  let summary = "(internal) Give public functions the runtime's calling form";
  let description = [{
    Records each public function's signature, and rewrites it to take plain
    tensors and to `segops_internal.publish` its results. A scalar becomes a tensor of
    rank 0; a tensor of strings becomes its sizes, offsets and bytes.

    An argument is *tied* if a result comes from it through the destinations of
    scatters. Only tied arguments are writable. The pass looks through casts
    and `scf`, but not through calls, so inline first.
  }];
  let dependentDialects = EmittedDialects #
      ["::mlir::bufferization::BufferizationDialect"];
}

def DecomposePass : Pass<"segops-decompose"> {
  let summary = "(internal) Decompose the public ops into primitives";
  let description = [{
    Replaces each public op with checks of its operands and with `keyed_reduce`,
    `group_by`, `scan` and `copy_spans` on tensors of rank 1 or 2. Strings enter
    and leave through ops such as `to_spans`, and unsigned integers through
    `tensor.bitcast`.
  }];
  let options = [
    Option<"groupSpans", "group-spans", "bool", "false",
           "Use `group_spans` for the joins that it suits">,
    Option<"shareGroupings", "share-groupings", "bool", "false",
           "Group ids once if several reductions of wide rows use them">
  ];
  let dependentDialects = EmittedDialects # [
    "::mlir::complex::ComplexDialect",
    "::mlir::math::MathDialect"
  ];
}

def RearrangeSpansPass : Pass<"segops-rearrange-spans"> {
  let summary = "(internal) Make upstream ops on strings move spans instead";
  let description = [{
    A `tensor`, `linalg` or `arith` op can only rearrange strings, so it runs
    once on where they begin and once on where they end. No bytes move, unless
    its strings come from several pools, which are then concatenated.
  }];
  let dependentDialects = EmittedDialects;
}

def ConvertStringsPass : Pass<"segops-convert-strings", "ModuleOp"> {
  let summary = "(internal) Turn tensors of strings into spans and bytes";
  let description = [{
    Converts each tensor of strings into three tensors: where each string begins
    and where it ends, both of the original shape, and a pool of bytes. It converts
    functions, calls, `scf` and the ops that `--segops-decompose` and
    `--segops-rearrange-spans` leave; any other op is named in an error.
  }];
  let dependentDialects = EmittedDialects;
}

def PublishSlicesPass : Pass<"segops-publish-slices"> {
  let summary = "(internal) Publish the slices of a split in a loop";
  let description = [{
    Decomposes each `sparse_split` with many slices, so that those which an entry
    point returns need no code of their own. Compile time then grows no faster
    than `num_split`.
  }];
  let dependentDialects = EmittedDialects # ["::mlir::math::MathDialect"];
}

def EraseSignsPass : Pass<"segops-erase-signs", "ModuleOp"> {
  let summary = "(internal) Make every integer type signless";
  let description = [{
    `arith` and LLVM take only signless integers. Expects `--segops-decompose`
    to have moved the signs that matter into its ops.
  }];
}

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_PASSES_TD
