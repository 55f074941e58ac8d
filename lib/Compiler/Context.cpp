//===- Context.cpp - A context for one call from C ------------------------===//

#include "Context.h"

#include "Parse.h"

#include "Target/Common/Locations.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/DialectRegistry.h"

using namespace mlir;
using namespace mlir::segops;
using runtime::Message;

std::optional<Message>
segops::withOwnContext(function_ref<LogicalResult(MLIRContext &)> body) {
  DialectRegistry registry;
  registerReadableDialects(registry);
  // A context with threads would hang the child of a fork.
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  std::optional<Message> error;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (!error && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      error = {formatLocation(diagnostic.getLocation()), diagnostic.str(),
               SegopsBadProgram};
  });
  if (succeeded(body(context)))
    return std::nullopt;
  return error.value_or(
      Message{"", "the program does not compile", SegopsBadProgram});
}
