//===- Differentiate.cpp - Forward and backward functions -----------------===//

#include "Rules.h"

#include "Builder/Tensors.h"
#include "Interface.h"
#include "Transforms/EntryPoints/Ties.h"
#include "Transforms/EntryPoints/Variables.h"
#include "Transforms/Motion/ExpectedSizes.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_DIFFERENTIATEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// The numbers in `given`, or if there are none, those of all floats and
/// complex numbers. So a scalar is refused, and never skipped in silence.
static FailureOr<SmallVector<unsigned>> select(func::FuncOp func,
                                               StringRef role, TypeRange types,
                                               ArrayRef<unsigned> given) {
  SmallVector<unsigned> numbers(given);
  for (auto [number, type] : llvm::enumerate(types))
    if (given.empty() && canHaveGradient(type))
      numbers.push_back(number);
  if (numbers.empty())
    return func.emitError()
           << "no " << role << " is a tensor of floats or complex numbers";
  for (unsigned number : numbers) {
    if (number >= types.size())
      return func.emitError() << "there is no " << role << " #" << number;
    Type type = types[number];
    if (isa<RankedTensorType>(type) && canHaveGradient(type))
      continue;
    InFlightDiagnostic error =
        func.emitError()
        << "expected " << role << " #" << number
        << " to be a ranked tensor of floats or complex numbers, but found "
        << type;
    if (given.empty())
      error << "; the option `" << role << "s` can leave it out";
    return error;
  }
  return numbers;
}

/// A gradient cannot follow a value through memory, and the backward function
/// may compute any value again. Only checks are harmless.
static LogicalResult verifyNoEffects(func::FuncOp func) {
  WalkResult result = func.getBody().walk([](Operation *op) -> WalkResult {
    if (isa<CallOpInterface>(op))
      return op->emitOpError("has no gradient; run --inline first");
    if (isSegopsOp(op) || isa<cf::AssertOp>(op) || isMemoryEffectFree(op) ||
        (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>)))
      return WalkResult::advance();
    return op->emitOpError("has no gradient, since it has side effects");
  });
  return failure(result.wasInterrupted());
}

/// Leaves `linalg.generic` as the only dense op, and groupings that have ids.
static void normalize(func::FuncOp func) {
  RewritePatternSet patterns(func.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  walkAndApplyPatterns(func, std::move(patterns));
  for (auto op : llvm::to_vector(func.getOps<linalg::SoftmaxOp>())) {
    IRRewriter rewriter(op);
    if (auto results = op.decomposeOperation(rewriter); succeeded(results))
      rewriter.replaceOp(op, *results);
  }
  for (auto op : llvm::to_vector(func.getOps<linalg::LinalgOp>())) {
    IRRewriter rewriter(op);
    if (!isa<linalg::FillOp>(op))
      (void)linalg::generalizeNamedOp(rewriter, op);
  }
  // An init that gives only its sizes must not be computed again for them.
  for (auto op : func.getOps<linalg::LinalgOp>())
    for (OpOperand &init : op.getDpsInitsMutable()) {
      Value tensor = init.get();
      if (!isa<RankedTensorType>(tensor.getType()) ||
          tensor.getDefiningOp<tensor::EmptyOp>() ||
          op.payloadUsesValueFromOperand(&init) ||
          !op.getMatchingIndexingMap(&init).isPermutation())
        continue;
      Emitter e(op);
      Value empty = emitEmpty(e, getElementTypeOrSelf(tensor), e.dims(tensor));
      init.set(emitCast(e, empty, getTensorType(tensor).getShape()));
    }
  llvm::for_each(llvm::to_vector(func.getOps<GroupedReduceOp>()),
                 prepareGrouping);
}

static LogicalResult applyRule(Backward &b, Operation *op) {
  for (Value operand : op->getOperands())
    if (b.isActive(operand) && !isa<RankedTensorType>(operand.getType()))
      return op->emitOpError("has no gradient for an operand of type ")
             << operand.getType();

  auto rule = dyn_cast<DifferentiableOpInterface>(op);
  if (!rule)
    return op->emitOpError("has no gradient");
  b.e.setLoc(op->getLoc());
  return rule.addGradients(b);
}

/// A snapshot, so that ops may be added and erased meanwhile.
static SmallVector<Operation *> getOpsBackwards(func::FuncOp func) {
  return llvm::to_vector(llvm::make_pointer_range(llvm::reverse(func.front())));
}

/// Erases what nothing uses, even a public op: the forward function has made
/// its checks.
static void eraseUnused(func::FuncOp func, bool keepsChecks) {
  for (Operation *op : getOpsBackwards(func))
    if (isOpTriviallyDead(op) ||
        (!keepsChecks && isSegopsOp(op) && op->use_empty()))
      op->erase();
}

/// The results of the backward function for `argument`.
static Values emitGradient(Backward &b, Value argument) {
  Emitter &e = b.e;
  Type element = getElementTypeOrSelf(argument);
  if (!isTable(argument))
    return {emitCast(
        e, emitWithElements(e, b.getGradientOrZeros(argument), element),
        getTensorType(argument).getShape())};
  auto join = [&](ValueRange parts, Type type, SmallVector<Index> sizes) {
    sizes[0] = e.index(0);
    if (parts.empty())
      return emitEmpty(e, type, sizes);
    return parts.size() == 1 ? parts[0]
                             : Value(tensor::ConcatOp::create(e, 0, parts));
  };
  Backward::Rows rows = b.rowGradients.lookup(argument);
  return {join(rows.numbers, e.getI64Type(), {e.index(0)}),
          join(rows.gradients, element, b.getSizes(argument))};
}

/// Fills `backward`, which so far has no arguments.
static LogicalResult emitBackward(func::FuncOp forward, func::FuncOp backward,
                                  ArrayRef<unsigned> arguments,
                                  ArrayRef<unsigned> results, bool saves) {
  Values returned = forward.front().getTerminator()->getOperands();
  auto types = llvm::to_vector(forward.getArgumentTypes());
  llvm::append_range(types, forward.getResultTypes());
  for (unsigned number : results)
    types.push_back(forward.getResultTypes()[number]);
  OpBuilder builder(backward);
  backward.setType(builder.getFunctionType(types, {}));
  for (unsigned number : llvm::seq(forward.getNumArguments()))
    backward.setArgAttrs(number, forward.getArgAttrDict(number));
  builder.setInsertionPointToStart(backward.addEntryBlock());
  auto exit = func::ReturnOp::create(builder, forward.getLoc());
  Values seeds(backward.getArguments().take_back(results.size()));

  Backward b(forward, backward, arguments, saves);
  for (auto [number, seed] : llvm::zip_equal(results, seeds))
    b.addGradient(returned[number], [&] { return seed; });
  for (Operation *op : getOpsBackwards(forward))
    if (llvm::any_of(op->getResults(),
                     [&](Value each) { return b.getGradient(each); }) &&
        failed(applyRule(b, op)))
      return failure();

  b.e.setLoc(forward.getLoc());
  for (unsigned number : arguments)
    exit.getOperandsMutable().append(
        emitGradient(b, forward.getArgument(number)));
  backward.setType(builder.getFunctionType(backward.getArgumentTypes(),
                                           exit.getOperandTypes()));
  // It takes all that the forward function now returns, and then the seeds.
  Values passed = forward.front().getTerminator()->getOperands();
  for (unsigned number : results)
    passed.push_back(returned[number]);
  for (auto [value, argument] : llvm::zip_equal(
           passed, backward.getArguments().take_back(passed.size())))
    expectSizesOf(value, argument);
  eraseUnused(forward, /*keepsChecks=*/true);
  eraseUnused(backward, /*keepsChecks=*/false);
  return success();
}

/// Lets `func`, which `symbols` lacks, take the place of its declaration.
static LogicalResult claimName(func::FuncOp func, SymbolTable &symbols) {
  Operation *other = symbols.lookup(func.getName());
  if (!other)
    return success();
  auto declared = dyn_cast<func::FuncOp>(other);
  if (!declared || !declared.isDeclaration())
    return other->emitError("the name @") << func.getName() << " is taken";
  if (declared.getFunctionType() != func.getFunctionType())
    return declared.emitError("expected the type ") << func.getFunctionType();
  symbols.erase(declared);
  return success();
}

namespace {
struct DifferentiatePass final
    : segops::impl::DifferentiatePassBase<DifferentiatePass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registerGradientRules(registry);
  }

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }

  LogicalResult run() {
    SymbolTable symbols(getOperation());
    auto func = symbols.lookup<func::FuncOp>(function);
    if (!func)
      return emitError(getOperation().getLoc(), "there is no function @")
             << function;
    if (!func.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(func.front().getTerminator()))
      return func.emitError("expected a function of one block");
    auto inputs = select(func, "argument", func.getArgumentTypes(), arguments);
    if (failed(inputs))
      return failure();
    auto outputs = select(func, "result", func.getResultTypes(), results);
    if (failed(outputs) || failed(verifyNoEffects(func)))
      return failure();

    OpBuilder b(&getContext());
    b.setInsertionPointAfter(func);
    auto forward = cast<func::FuncOp>(b.clone(*func));
    forward.setName(function + "_forward");
    // The backward function needs the arguments as they were.
    forward->setAttr(kUpdatesAttrName, b.getDenseI64ArrayAttr({}));
    normalize(forward);
    auto backward = func::FuncOp::create(
        b, func.getLoc(), function + "_backward", b.getFunctionType({}, {}));
    backward.setVisibility(func.getVisibility());
    backward->setDiscardableAttrs(forward->getDiscardableAttrDictionary());
    // It never reads a variable, though.
    forward->setAttr(kUpdatesAttrName,
                     b.getDenseI64ArrayAttr(getUpdatedVariables(func)));
    return success(
        succeeded(emitBackward(forward, backward, *inputs, *outputs, save)) &&
        succeeded(claimName(forward, symbols)) &&
        succeeded(claimName(backward, symbols)));
  }
};
} // namespace
