//===- Stubs.cpp - Dialects that let generic StableHLO parse --------------===//

#include "Stubs.h"

#include "segops/Pipelines/Pipelines.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/DialectRegistry.h"

using namespace mlir;
using segops::stablehlo::kDialects;

static ParseResult refusePrettyForm(OpAsmParser &parser, OperationState &) {
  return parser.emitError(parser.getNameLoc())
         << "is in StableHLO's pretty form, but segops reads only the generic "
            "one. Print that with `stablehlo-opt --mlir-print-op-generic`, or "
            "in JAX with `lowered.compiler_ir().operation.get_asm("
            "print_generic_op_form=True)`";
}

static ParseResult refuseOp(OpAsmParser &parser, OperationState &) {
  return parser.emitError(parser.getNameLoc())
         << "cannot be imported: of its dialect, segops has only the scatter";
}

/// `%a, %b : type, type`
static ParseResult parseOperands(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  return failure(parser.parseOperandList(operands) ||
                 parser.parseOptionalColonTypeList(types) ||
                 parser.resolveOperands(operands, types, parser.getNameLoc(),
                                        state.operands));
}

/// torch-mlir has the `dimension_map` among the attributes, and IREE after
/// them.
static ParseResult parseScatter(OpAsmParser &parser, OperationState &state) {
  if (parser.parseOptionalAttrDict(state.attributes))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("dimension_map"))) {
    Attribute dims =
        parser.parseEqual() ? nullptr : DenseI64ArrayAttr::parse(parser, {});
    if (!dims)
      return failure();
    state.attributes.set("dimension_map", dims);
  }
  BoolAttr areUnique;
  if (parser.parseKeyword("unique_indices") || parser.parseLParen() ||
      parser.parseAttribute(areUnique) || parser.parseRParen())
    return failure();
  state.attributes.set("unique_indices", areUnique);
  for (StringRef keyword : {"ins", "outs"})
    if (parser.parseKeyword(keyword) || parser.parseLParen() ||
        parseOperands(parser, state) || parser.parseRParen())
      return failure();
  return failure(parser.parseRegion(*state.addRegion()) ||
                 parser.parseOptionalArrowTypeList(state.types));
}

namespace {
/// Its attributes keep their text, so that ops which are left print as before.
struct Stub : Dialect {
  Stub(StringRef name, MLIRContext *context, TypeID id)
      : Dialect(name, context, id) {
    allowUnknownOperations();
    allowUnknownTypes();
  }
  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    Builder b(getContext());
    return OpaqueAttr::get(b.getStringAttr(getNamespace()),
                           parser.getFullSymbolSpec(), b.getNoneType());
  }
  std::optional<ParseOpHook>
  getParseOperationHook(StringRef name) const override {
    if (getNamespace().ends_with("hlo"))
      return ParseOpHook(refusePrettyForm);
    if (name.ends_with(".scatter"))
      return ParseOpHook(parseScatter);
    return ParseOpHook(name.ends_with(".yield") ? parseOperands : refuseOp);
  }
};
} // namespace

void segops::registerStableHLOStubs(DialectRegistry &registry) {
  static std::array<SelfOwningTypeID, std::size(kDialects)> ids;
  for (auto [name, owner] : llvm::zip_equal(kDialects, ids)) {
    if (registry.getDialectAllocator(name))
      continue;
    TypeID id = owner;
    registry.insert(id, name,
                    [name = StringRef(name), id](MLIRContext *context) {
                      return context->getOrLoadDialect(name, id, [=] {
                        return std::make_unique<Stub>(name, context, id);
                      });
                    });
  }
}
