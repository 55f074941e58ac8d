//===- Passes.td - Passes that stay on tensors -------------*- tablegen -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_PASSES_TD
#define SEGOPS_LIB_TRANSFORMS_PASSES_TD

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
    Public, unlike the other passes: see [TensorFlow](tensorflow-import.md).
  }];
  let dependentDialects = EmittedDialects # [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::cf::ControlFlowDialect",
    "::mlir::complex::ComplexDialect",
    "::mlir::math::MathDialect"
  ];
}

def ImportStableHLOPass : Pass<"segops-import-stablehlo", "ModuleOp"> {
  let summary = "Turn StableHLO in its generic form into segops and linalg";
  let description = [{
    Public too: see [StableHLO](stablehlo.md).
  }];
  let options = [
    Option<"keepOthers", "keep-others", "bool", "false",
           "Convert only scatters and gathers, and leave the other ops">
  ];
  let dependentDialects = EmittedDialects # [
    "::mlir::cf::ControlFlowDialect",
    "::mlir::math::MathDialect"
  ];
}

def ImportTensorOpsPass : Pass<"segops-import-tensor-ops"> {
  let summary = "Turn tensor.gather and tensor.scatter into segops";
  let description = [{
    Public too. They become `gather` and `scatter_update`, so an index out of
    range is an error. One whose elements those ops do not take stays as it is.
  }];
  let dependentDialects = EmittedDialects;
}

def DifferentiatePass : Pass<"segops-differentiate", "ModuleOp"> {
  let summary = "Add a forward and a backward function, for gradients";
  let description = [{
    Public too: see [gradients](gradients.md).
  }];
  let options = [
    Option<"function", "function", "std::string", [{"main"}],
           "The function to differentiate">,
    ListOption<"arguments", "arguments", "unsigned",
               "The arguments that get a gradient; by default, every tensor of "
               "floats or complex numbers">,
    ListOption<"results", "results", "unsigned",
               "The results that bring one; by default, likewise">,
    Option<"save", "save", "bool", "true",
           "Return from the forward function what is costly to compute again">
  ];
  let dependentDialects = EmittedDialects # [
    "::mlir::affine::AffineDialect",
    "::mlir::cf::ControlFlowDialect",
    "::mlir::complex::ComplexDialect",
    "::mlir::math::MathDialect"
  ];
}

def RunStagePass : Pass<"segops-run-stage", "ModuleOp"> {
  let summary = "(internal) Run some passes, unless they have run already";
  let description = [{
    Records the stage's name on the module, as `segops.stage`. That lets the
    output of a pipeline for reading be given to the one that it starts.
  }];
  let options = [
    Option<"stage", "stage", "std::string", "", "The name of the stage">,
    ListOption<"pipelines", "pipelines", "::mlir::OpPassManager", "Its passes">
  ];
}

def MoveInitsToInputsPass : Pass<"segops-move-inits-to-inputs"> {
  let summary = "(internal) Keep upstream's fusion from updating an init twice";
  let description = [{
    In MLIR 22, a producer that reads its init keeps it as an output when it is
    fused, so a consumer that broadcasts it updates each element many times.
    This pass makes such an init an input.
  }];
  let dependentDialects = EmittedDialects;
}

def FuseElementwisePass : Pass<"segops-fuse-elementwise"> {
  let summary = "(internal) Fuse pointwise ops with each other";
  let description = [{
    This is `--linalg-fuse-elementwise-ops`, except that it never gives the static
    sizes of a cast to an op that runs before their check.
  }];
  let dependentDialects = EmittedDialects # ["::mlir::affine::AffineDialect"];
}

def FlattenModulesPass : Pass<"segops-flatten-modules", "ModuleOp"> {
  let summary = "(internal) Move the ops of nested modules into the outer one";
  let description = [{
    A private symbol is renamed if its name is taken. A nested module that holds
    only a schedule of the transform dialect is dropped.
  }];
}

def MarkHostOpsPass : Pass<"segops-mark-host-ops"> {
  let summary = "(internal) Mark the ops that later passes must leave alone";
  let description = [{
    Gives every op that is not of segops the attribute `segops.host`. What later
    passes make has no mark, and is theirs to change.
  }];
  let options = [
    Option<"wholeFunctions", "whole-functions", "bool", "false",
           "Mark only the functions that have nothing to do with segops">,
    Option<"gpu", "gpu", "bool", "false",
           "Also note that a function with a segops op has its buffers on a GPU">
  ];
}

def UnmarkHostOpsPass : Pass<"segops-unmark-host-ops"> {
  let summary = "(internal) Remove the marks of --segops-mark-host-ops";
}

def SimplifyPass : Pass<"segops-simplify"> {
  let summary = "(internal) Canonicalise all but the host's ops";
  let description = [{
    A function that is not marked as the host's also gets CSE. A primitive whose
    results are unused becomes a loop of its checks. Unlike upstream's pass, it
    never gives the static sizes of a cast to an op that runs before their check.
  }];
  let options = [
    Option<"keepEmptyScatters", "keep-empty-scatters", "bool", "false",
           "Keep a scatter with no indices, which still ties its argument">
  ];
  let dependentDialects = EmittedDialects # ["::mlir::affine::AffineDialect"];
}

def HandOverPass : Pass<"segops-hand-over"> {
  let summary = "(internal) Leave only what a host's bufferization can take";
  let description = [{
    Of the ops that are not the host's, a `tensor.bitcast` becomes a `sign_cast`,
    a slice that the host uses is copied, and an expansion into two dynamic
    sizes becomes a reshape. Linalg ops are marked `segops.generated`.
  }];
  let dependentDialects = EmittedDialects;
}

def FusePass : Pass<"segops-fuse"> {
  let summary = "(internal) Fuse gathers and pointwise ops into primitives";
  let description = [{
    An op with no effects that a reduction reads is computed in its `value` region,
    and one that alone reads a fresh result in its `finish`. Each sum along rows
    becomes a `map_items`, and so does a pointwise op on gathered rows; their
    producers fuse likewise. Checks stay where they are, so errors do not change.
    Expects tensors of signless numbers.

    `--remarks-filter=fusion` reports each op that could not fuse, and why.
  }];
  let dependentDialects = EmittedDialects # [
    "::mlir::affine::AffineDialect",
    "::mlir::ub::UBDialect"
  ];
}

def GeneralizeMapsPass : Pass<"segops-generalize-maps"> {
  let summary = "(internal) Leave some gathers to upstream's fusion";
  let description = [{
    A `map_items` becomes a `linalg.generic` if its only reader is one that no
    primitive can stand for, such as a sum over the middle dimension.
  }];
  let dependentDialects = EmittedDialects;
}

def WidenSumsPass : Pass<"segops-widen-sums"> {
  let summary = "(internal) Add up the long f32 sums of linalg ops in f64";
  let description = [{
    Unless such a sum has at most 1,024 terms, it is kept in `f64` and rounded
    once, so that it does not drift. The host's ops stay as they are.
  }];
  let options = [
    Option<"products", "products", "bool", "false",
           "Widen matrix products too, for a target that has no kernel for them">
  ];
  let dependentDialects = EmittedDialects;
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
    Rewrites `linalg.softmax`, `linalg.pack`, `linalg.unpack`, `math.clampf`
    and a `tensor.bitcast` of floats into simpler ops. Expects `math` ops to be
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
    hang or go out of bounds: `linalg` ops, accesses by element or by vector,
    casts, slices, reshapes, concatenation, padding, integer division and loop
    steps. An op that has no such guard, and is not known to be safe, is refused
    by name. The pass runs before canonicalisation, which assumes that casts hold.
    It first lowers `affine`, whose divisions and accesses then have guards too.
  }];
  let dependentDialects = EmittedDialects # [
    "::mlir::cf::ControlFlowDialect", "::mlir::memref::MemRefDialect",
    "::mlir::vector::VectorDialect"];
}

def AssertsToChecksPass : Pass<"segops-asserts-to-checks"> {
  let summary = "(internal) Make cf.assert return an error instead of aborting";
  let description = [{
    If the condition is made of integer comparisons, the message of the
    `segops_internal.check` shows them with their values.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::segops::SegopsInternalDialect"
  ];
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

def MoveDenseOpsPass : Pass<"segops-move-dense-ops"> {
  let summary = "(internal) Move products, slices and concatenations past segment ops";
  let description = [{
    Applies the [rewrites](architecture.md#dense-work-on-items) that take dense
    work from the items to the rows of a table, where the expected sizes say that
    it pays. Expects upstream ops to have been guarded, if they are to be.
  }];
  let dependentDialects = EmittedDialects # ["::mlir::affine::AffineDialect"];
}

def DecomposePass : Pass<"segops-decompose"> {
  let summary = "(internal) Decompose the public ops into primitives";
  let description = [{
    Replaces each public op with checks of its operands and with `keyed_reduce`,
    `map_items`, `group_by`, `scan` and `copy_spans` on tensors of rank 1 or 2. A
    grouping is checked once, and one that `group` makes is trusted. Strings enter
    and leave through ops such as `to_spans`, and unsigned integers through
    `tensor.bitcast`.
  }];
  let options = [
    Option<"groupSpans", "group-spans", "bool", "false",
           "Use `group_spans` for the joins that it suits">,
    Option<"groupProducts", "group-products", "bool", "false",
           "Use `grouped_product` for a matrix for each segment, and for sums "
           "of outer products">,
    Option<"shareGroupings", "share-groupings", "bool", "false",
           "Group ids once if several reductions of wide rows use them, and "
           "read a grouping's ids where that is faster">,
    Option<"slicesApart", "slices-apart", "bool", "false",
           "Give each slice of a split that is returned a tensor of its own">,
    Option<"runningSoftmax", "running-softmax", "bool", "false",
           "Make one reduction of a softmax and the sum that it weighs">,
    Option<"markChecks", "mark-checks", "bool", "false",
           "Mark the checks of a grouping, so that a reduction can run them">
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
  let summary = "(internal) Make integer types signless";
  let description = [{
    `arith` and LLVM take only signless integers. Expects `--segops-decompose`
    to have moved the signs that matter into its ops. An op of a dialect in
    which signs may matter keeps its types, with casts around it, and a function
    that is marked as the host's is left alone.
  }];
  let dependentDialects = EmittedDialects;
}

#endif // SEGOPS_LIB_TRANSFORMS_PASSES_TD
