//===- Stubs.cpp - Dialects that let TensorFlow's MLIR parse --------------===//

#include "segops/Pipelines/Pipelines.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/DialectRegistry.h"

using namespace mlir;

namespace {
struct OpsStub : Dialect {
  explicit OpsStub(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<OpsStub>()) {
    allowUnknownOperations();
  }
  static StringRef getDialectNamespace() { return "tf"; }
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OpsStub)
};

struct TypesStub : Dialect {
  explicit TypesStub(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<TypesStub>()) {
    allowUnknownTypes();
  }
  static StringRef getDialectNamespace() { return "tf_type"; }
  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    return parser.getBuilder().getStringAttr(parser.getFullSymbolSpec());
  }
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TypesStub)
};
} // namespace

void segops::registerTensorFlowStubs(DialectRegistry &registry) {
  registry.insert<OpsStub, TypesStub>();
}
