//===- Bytecode.cpp - The ops whose stored form has changed ---------------===//
//
// Version 1 has `mode` and `fill_value` among an op's discardable attributes,
// and MLIR moves them into its properties as it creates the op. So only an op
// that had properties already needs a reader of its own.
//
//===----------------------------------------------------------------------===//

#include "Bytecode.h"

#include "segops/Dialect/IR/Segops.h"

using namespace mlir;
using namespace mlir::segops;

template <typename AttrTy>
static LogicalResult readSinceVersion2(DialectBytecodeReader &reader,
                                       AttrTy &attribute) {
  const DialectVersion *version =
      reader.getDialectVersion<SegopsDialect>().value_or(nullptr);
  if (!version ||
      static_cast<const SegopsBytecode::Version *>(version)->number < 2)
    return success();
  return reader.readOptionalAttribute(attribute);
}

template <typename Properties>
static LogicalResult readScatter(DialectBytecodeReader &reader,
                                 Properties &properties) {
  return success(
      succeeded(reader.readOptionalAttribute(properties.use_locking)) &&
      succeeded(readSinceVersion2(reader, properties.mode)));
}

template <typename Properties>
static void writeScatter(DialectBytecodeWriter &writer,
                         const Properties &properties) {
  writer.writeOptionalAttribute(properties.use_locking);
  writer.writeOptionalAttribute(properties.mode);
}

LogicalResult ScatterAddOp::readProperties(DialectBytecodeReader &reader,
                                           OperationState &state) {
  return readScatter(reader, state.getOrAddProperties<Properties>());
}
void ScatterAddOp::writeProperties(DialectBytecodeWriter &writer) {
  writeScatter(writer, getProperties());
}

LogicalResult ScatterMaxOp::readProperties(DialectBytecodeReader &reader,
                                           OperationState &state) {
  return readScatter(reader, state.getOrAddProperties<Properties>());
}
void ScatterMaxOp::writeProperties(DialectBytecodeWriter &writer) {
  writeScatter(writer, getProperties());
}

LogicalResult ScatterMinOp::readProperties(DialectBytecodeReader &reader,
                                           OperationState &state) {
  return readScatter(reader, state.getOrAddProperties<Properties>());
}
void ScatterMinOp::writeProperties(DialectBytecodeWriter &writer) {
  writeScatter(writer, getProperties());
}

LogicalResult ScatterUpdateOp::readProperties(DialectBytecodeReader &reader,
                                              OperationState &state) {
  return readScatter(reader, state.getOrAddProperties<Properties>());
}
void ScatterUpdateOp::writeProperties(DialectBytecodeWriter &writer) {
  writeScatter(writer, getProperties());
}

LogicalResult
UnsortedSegmentVarOp::readProperties(DialectBytecodeReader &reader,
                                     OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  return success(
      succeeded(reader.readOptionalAttribute(properties.correction)) &&
      succeeded(readSinceVersion2(reader, properties.fill_value)));
}
void UnsortedSegmentVarOp::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeOptionalAttribute(getCorrectionAttr());
  writer.writeOptionalAttribute(getFillValueAttr());
}

LogicalResult GroupedReduceOp::readProperties(DialectBytecodeReader &reader,
                                              OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  return success(
      succeeded(reader.readOptionalAttribute(properties.correction)) &&
      succeeded(reader.readAttribute(properties.kind)) &&
      succeeded(readSinceVersion2(reader, properties.fill_value)));
}
void GroupedReduceOp::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeOptionalAttribute(getCorrectionAttr());
  writer.writeAttribute(getKindAttr());
  writer.writeOptionalAttribute(getFillValueAttr());
}
