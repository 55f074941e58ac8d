//===- DefineEntryPoints.cpp - The calling form of public functions -------===//

#include "Ties.h"

#include "Builder/Generics.h"
#include "Builder/Strings.h"
#include "Runtime/Call/Signature.h"
#include "Transforms/Passes.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"

namespace mlir::segops {
#define GEN_PASS_DEF_DEFINEENTRYPOINTSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// A scalar crosses the boundary as a tensor of rank 0.
static RankedTensorType asTensorType(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor;
  return RankedTensorType::get({}, type);
}

static LogicalResult describe(func::FuncOp func, StringRef role,
                              TypeRange types,
                              std::vector<runtime::Parameter> &parameters) {
  for (auto [number, type] : llvm::enumerate(types)) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    std::optional<int64_t> code = runtime::findElementType(
        debugString(tensor ? tensor.getElementType() : type));
    if (!code || (tensor && tensor.getEncoding()))
      return func.emitError()
             << "expected " << role << " #" << number
             << " of a public function to be a scalar or a dense ranked tensor "
                "of booleans, integers, floats, complex numbers or strings, "
                "but found "
             << type;
    if (tensor && tensor.getRank() > runtime::kMaxRank)
      return func.emitError()
             << "expected " << role << " #" << number
             << " to have a rank of at most " << runtime::kMaxRank
             << ", but found " << tensor.getRank();
    runtime::Parameter &parameter = parameters.emplace_back();
    parameter.elementCode = *code;
    for (int64_t size : asTensorType(type).getShape())
      parameter.sizes.push_back(
          ShapedType::isDynamic(size) ? runtime::kDynamicSize : size);
  }
  return success();
}

/// Also protects the arguments that it ties.
static FailureOr<runtime::Signature> decideSignature(func::FuncOp func,
                                                     func::ReturnOp exit) {
  runtime::Signature signature;
  if (failed(describe(func, "argument", func.getArgumentTypes(),
                      signature.arguments)) ||
      failed(
          describe(func, "result", func.getResultTypes(), signature.results)))
    return failure();
  auto allowed = func->getAttrOfType<DenseI64ArrayAttr>(kUpdatesAttrName);
  auto isArgument = [&](int64_t number) {
    return number >= 0 && number < func.getNumArguments();
  };
  if (func->hasAttr(kUpdatesAttrName) &&
      !(allowed && llvm::all_of(allowed.asArrayRef(), isArgument)))
    return func.emitError() << "expected " << kUpdatesAttrName
                            << " to be an array<i64> of argument numbers";
  for (OpOperand &result : exit->getOpOperands()) {
    std::optional<Tie> tie = findTie(func, result.get());
    // Of two results that update one argument, the first gets its buffer.
    if (!tie || signature.arguments[tie->argument].isTied())
      continue;
    if (allowed && !llvm::is_contained(allowed.asArrayRef(), tie->argument))
      continue;
    signature.arguments[tie->argument].tiedTo = result.getOperandNumber();
    signature.arguments[tie->argument].locked = tie->locked;
    signature.results[result.getOperandNumber()].tiedTo = tie->argument;
    protectTie(*tie);
  }
  return signature;
}

/// Records which arguments ask for spaced rows, and have rows of numbers.
static void findSpacedRows(func::FuncOp func, runtime::Signature &signature) {
  for (auto [number, parameter] : llvm::enumerate(signature.arguments))
    parameter.hasSpacedRows = func.getArgAttr(number, kSpacedRowsAttrName) &&
                              !parameter.sizes.empty() &&
                              !holdsStrings(func.getArgumentTypes()[number]);
}

/// The layout of dense rows that lie any distance apart.
static StridedLayoutAttr getSpacedLayout(RankedTensorType type) {
  SmallVector<int64_t> strides =
      MemRefType::get(type.getShape(), type.getElementType())
          .getStridesAndOffset()
          .first;
  // Upstream would give rows without elements the stride 0, which is invalid.
  llvm::replace(strides, int64_t{0}, ShapedType::kDynamic);
  strides.front() = ShapedType::kDynamic;
  return StridedLayoutAttr::get(type.getContext(), /*offset=*/0, strides);
}

/// The caller's offsets are data like any other, and may be wrong.
static void emitOffsetsCheck(Emitter &e, Packed strings, Index count,
                             Index argument) {
  Index numBytes = e.dim(strings.bytes, 0);
  Values bounds = {emitRows(e, strings.offsets, e.index(0), count),
                   emitRows(e, strings.offsets, e.index(1), count)};
  emitForEach(e, bounds, [&](ValueRange span) {
    Index begin = e.index(span[0]), end = e.index(span[1]);
    e.check(end.isBelow(numBytes + 1) & begin.isBelow(end + 1),
            "argument #{0}: a string runs from byte {1} to byte {2} of {3}",
            {argument, begin, end, numBytes});
  });
}

/// Adds the tensors that carry an argument of `type` to `entry`, and rebuilds
/// the argument from them.
static Value emitArgument(Emitter &e, Block &entry, Type type, int64_t number) {
  RankedTensorType tensorType = asTensorType(type);
  auto add = [&](Type type) { return entry.addArgument(type, e.getLoc()); };
  Value tensor;
  if (holdsStrings(type)) {
    Value shape =
        add(RankedTensorType::get({tensorType.getRank()}, e.getIndexType()));
    Packed packed = {add(getVectorType(e.getIndexType())),
                     add(getVectorType(e.getI8Type()))};
    SmallVector<Index> sizes;
    for (int64_t dim : llvm::seq(tensorType.getRank()))
      sizes.push_back(tensorType.isDynamicDim(dim)
                          ? e.loadIndex(shape, {e.index(dim)})
                          : e.index(tensorType.getDimSize(dim)));
    emitOffsetsCheck(e, packed, e.product(sizes), e.index(number));
    tensor = emitFromOffsets(e, packed, sizes);
  } else {
    tensor = add(tensorType);
  }
  return type == tensorType ? tensor : e.load(tensor, {});
}

static void rewriteArguments(func::FuncOp func,
                             const runtime::Signature &signature) {
  Block &entry = func.front();
  Emitter e(&entry.front());
  e.setLoc(func.getLoc());
  SmallVector<DictionaryAttr> attributes;
  unsigned count = entry.getNumArguments();
  for (unsigned number : llvm::seq(count)) {
    Value old = entry.getArgument(number);
    old.replaceAllUsesWith(emitArgument(e, entry, old.getType(), number));
    using Dialect = bufferization::BufferizationDialect;
    const runtime::Parameter &parameter = signature.arguments[number];
    NamedAttrList own;
    own.set(Dialect::kWritableAttrName, e.getBoolAttr(parameter.isTied()));
    if (parameter.hasSpacedRows)
      own.set(Dialect::kBufferLayoutAttrName,
              getSpacedLayout(getTensorType(old)));
    attributes.resize(entry.getNumArguments() - count,
                      own.getDictionary(e.getContext()));
  }
  entry.eraseArguments(0, count);
  func.setType(e.getFunctionType(entry.getArgumentTypes(), {}));
  func.setAllArgAttrs(attributes);
  func.removeResAttrsAttr();
}

/// The tensors that carry `result`.
static Values emitResult(Emitter &e, Value result) {
  if (!isa<RankedTensorType>(result.getType()))
    result = tensor::FromElementsOp::create(e, asTensorType(result.getType()),
                                            result);
  if (!holdsStrings(result.getType()))
    return {result};
  Value shape = tensor::FromElementsOp::create(
      e, RankedTensorType::get({getRank(result)}, e.getIndexType()),
      getValues(e.dims(result)));
  Packed packed = emitToOffsets(e, result);
  return {shape, packed.offsets, packed.bytes};
}

static void rewriteResults(func::ReturnOp exit,
                           const runtime::Signature &signature) {
  Emitter e(exit);
  SmallVector<std::pair<Value, int64_t>> untied, tied;
  int64_t slot = 0;
  for (auto [result, parameter] :
       llvm::zip_equal(exit.getOperands(), signature.results))
    for (Value buffer : emitResult(e, result))
      (parameter.isTied() ? tied : untied).emplace_back(buffer, slot++);
  // Publishing an update made out of place overwrites its argument, whose old
  // value may be a result too; so those come last.
  llvm::append_range(untied, tied);
  for (auto [buffer, number] : untied)
    PublishOp::create(e, buffer, e.index(number).value);
  exit.getOperandsMutable().clear();
}

/// Moves the link between offsets and their ids from the arguments, which are
/// about to be replaced, to the reductions by those offsets.
static void keepLinksToIds(func::FuncOp func) {
  func.walk([](GroupedReduceOp op) {
    if (Value ids = findLinkedIds(skipCasts(op.getOffsets()))) {
      Emitter e(op);
      op.getOffsetsMutable().set(OffsetsOfOp::create(e, op.getOffsets(), ids));
    }
  });
}

static LogicalResult defineEntryPoint(func::FuncOp func, SymbolTable &symbols) {
  if (!func.getBody().hasOneBlock())
    return func.emitError("expected a public function to have one block; use "
                          "the scf dialect for its control flow");
  auto exit = dyn_cast<func::ReturnOp>(func.front().getTerminator());
  if (!exit)
    return func.emitError("expected a public function to end in func.return");

  // Callers within the module keep the original form, as a private copy.
  Operation *module = symbols.getOp();
  if (!func.symbolKnownUseEmpty(module)) {
    func::FuncOp copy = func.clone();
    copy.setPrivate();
    StringAttr name = symbols.insert(copy);
    if (failed(func.replaceAllSymbolUses(name, module)))
      return func.emitError("cannot find every use of this function");
  }

  FailureOr<runtime::Signature> signature = decideSignature(func, exit);
  if (failed(signature))
    return failure();
  findSpacedRows(func, *signature);
  keepLinksToIds(func);
  rewriteResults(exit, *signature);
  rewriteArguments(func, *signature);
  func->setAttr(kSignatureAttrName,
                DenseI64ArrayAttr::get(func.getContext(), signature->encode()));
  return success();
}

namespace {
struct DefineEntryPointsPass final
    : segops::impl::DefineEntryPointsPassBase<DefineEntryPointsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp func :
         llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (func.isPublic() && !func->hasAttr(kSignatureAttrName) &&
          failed(defineEntryPoint(func, symbols)))
        return signalPassFailure();
  }
};
} // namespace
