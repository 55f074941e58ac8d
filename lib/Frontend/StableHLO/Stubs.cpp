//===- Stubs.cpp - Dialects that let generic StableHLO parse --------------===//

#include "segops/Pipelines/Pipelines.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/DialectRegistry.h"

using namespace mlir;

static ParseResult refusePrettyForm(OpAsmParser &parser, OperationState &) {
  return parser.emitError(parser.getNameLoc())
         << "is in StableHLO's pretty form, but segops reads only the generic "
            "one. Print that with `stablehlo-opt --mlir-print-op-generic`, or "
            "in JAX with `lowered.compiler_ir().operation.get_asm("
            "print_generic_op_form=True)`";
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
  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    return ParseOpHook(refusePrettyForm);
  }
};

struct StableHLOStub : Stub {
  explicit StableHLOStub(MLIRContext *context)
      : Stub(getDialectNamespace(), context, TypeID::get<StableHLOStub>()) {}
  static StringRef getDialectNamespace() { return "stablehlo"; }
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StableHLOStub)
};

struct CHLOStub : Stub {
  explicit CHLOStub(MLIRContext *context)
      : Stub(getDialectNamespace(), context, TypeID::get<CHLOStub>()) {}
  static StringRef getDialectNamespace() { return "chlo"; }
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CHLOStub)
};
} // namespace

void segops::registerStableHLOStubs(DialectRegistry &registry) {
  registry.insert<CHLOStub, StableHLOStub>();
}
