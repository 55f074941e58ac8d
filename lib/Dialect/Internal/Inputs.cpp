//===- Inputs.cpp - How a primitive reads its inputs ----------------------===//

#include "Internal.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

bool ItemInput::isGathered() const {
  return llvm::any_of(access, [](Subscript each) {
    return each.isScalar() && each != Subscript::getItem();
  });
}

bool ItemInput::variesAlong(int64_t dim) const {
  return llvm::any_of(access,
                      [&](Subscript each) { return each.hasDimension(dim); });
}

bool ItemInput::isContiguousAlong(int64_t dim) const {
  auto hasDimension = [&](Subscript each) { return each.hasDimension(dim); };
  return llvm::count_if(access, hasDimension) == 1 &&
         hasDimension(access.back()) && access.back().last == dim + 1;
}

//===----------------------------------------------------------------------===//
// Storage and syntax
//===----------------------------------------------------------------------===//

static Attribute encode(MLIRContext *context, ArrayRef<Subscript> access) {
  SmallVector<int64_t> numbers;
  for (Subscript each : access)
    numbers.append({each.first, each.last});
  return DenseI64ArrayAttr::get(context, numbers);
}

static SmallVector<Subscript> decode(Attribute access) {
  ArrayRef<int64_t> numbers = cast<DenseI64ArrayAttr>(access);
  return llvm::map_to_vector(llvm::seq(numbers.size() / 2), [&](size_t dim) {
    return Subscript{numbers[2 * dim], numbers[2 * dim + 1]};
  });
}

static ParseResult parseSubscript(OpAsmParser &parser, Subscript &subscript) {
  StringRef word;
  if (parser.parseKeyword(&word))
    return failure();
  subscript = word == "zero" ? Subscript::getZero() : Subscript::getItem();
  if (word == "zero" || word == "item")
    return success();
  if (word != "scalar" && word != "row")
    return parser.emitError(parser.getNameLoc(),
                            "expected `item`, `scalar`, `row` or `zero`");
  int32_t first = 0, last = 0;
  if (parser.parseInteger(first))
    return failure();
  last = first;
  if (word == "row" && succeeded(parser.parseOptionalKeyword("through")) &&
      parser.parseInteger(last))
    return failure();
  subscript = word == "row" ? Subscript::getRun(first, int64_t{last} + 1)
                            : Subscript::getScalar(first);
  return success();
}

static void printSubscript(OpAsmPrinter &printer, Subscript subscript) {
  if (subscript == Subscript::getItem())
    printer << "item";
  else if (subscript.isScalar())
    printer << "scalar " << subscript.getScalarNumber();
  else if (subscript.first == subscript.last)
    printer << "zero";
  else if (subscript.last == subscript.first + 1)
    printer << "row " << subscript.first;
  else
    printer << "row " << subscript.first << " through " << subscript.last - 1;
}

ParseResult
segops::parseInputs(OpAsmParser &parser,
                    SmallVectorImpl<OpAsmParser::UnresolvedOperand> &arrays,
                    SmallVectorImpl<Type> &types, ArrayAttr &accesses) {
  using Delimiter = OpAsmParser::Delimiter;
  SmallVector<Attribute> encoded;
  auto parseInput = [&]() -> ParseResult {
    SmallVector<Subscript> access;
    if (parser.parseOperand(arrays.emplace_back()) ||
        parser.parseCommaSeparatedList(Delimiter::Square, [&] {
          return parseSubscript(parser, access.emplace_back());
        }))
      return failure();
    encoded.push_back(encode(parser.getContext(), access));
    return parser.parseColonType(types.emplace_back());
  };
  if (parser.parseCommaSeparatedList(Delimiter::Paren, parseInput))
    return failure();
  accesses = parser.getBuilder().getArrayAttr(encoded);
  return success();
}

void segops::printInputs(OpAsmPrinter &printer, Operation *,
                         OperandRange arrays, TypeRange, ArrayAttr accesses) {
  printer << "(";
  llvm::interleaveComma(llvm::zip(arrays, accesses), printer, [&](auto input) {
    auto [array, access] = input;
    printer << array << "[";
    llvm::interleaveComma(decode(access), printer, [&](Subscript each) {
      printSubscript(printer, each);
    });
    printer << "] : " << array.getType();
  });
  printer << ")";
}

//===----------------------------------------------------------------------===//
// StructuredOpInterface
//===----------------------------------------------------------------------===//

unsigned StructuredOpInterface::getRowRank() {
  return std::max<unsigned>(getRow().size(), 1);
}

OperandRange StructuredOpInterface::getYieldedScalars() {
  return getYielded(getItem()).drop_front(getNumKeyValues());
}

Block::BlockArgListType StructuredOpInterface::getScalarArguments() {
  return getValue().getArguments().slice(getRowRank(),
                                         1 + getYieldedScalars().size());
}

SmallVector<ItemInput> StructuredOpInterface::getInputs() {
  SmallVector<ItemInput> inputs;
  MutableOperandRange arrays = getInsMutable();
  for (auto [operand, access, element] :
       llvm::zip_equal(arrays, getAccesses(),
                       getValue().getArguments().take_back(arrays.size())))
    inputs.push_back({&operand, decode(access), element});
  return inputs;
}

bool StructuredOpInterface::usesScalar(unsigned number) {
  return !getScalarArguments()[number].use_empty() ||
         llvm::any_of(getAccesses(), [&](Attribute access) {
           return llvm::is_contained(decode(access),
                                     Subscript::getScalar(number));
         });
}

BlockArgument StructuredOpInterface::addInput(Value array,
                                              ArrayRef<Subscript> access) {
  SmallVector<Attribute> accesses(getAccesses().getValue());
  accesses.push_back(encode(getContext(), access));
  setAccessesAttr(ArrayAttr::get(getContext(), accesses));
  getInsMutable().append(array);
  return getValue().addArgument(getElementTypeOrSelf(array), getLoc());
}

LogicalResult segops::verifyInputs(StructuredOpInterface op) {
  OperandRange arrays = op.getInsMutable();
  if (op.getAccesses().size() != arrays.size())
    return op.emitOpError("expected an access for each input");
  if (getYielded(op.getItem()).size() < op.getNumKeyValues())
    return op.emitOpError("expected the `item` region to yield a key");

  Type index = IndexType::get(op.getContext());
  SmallVector<Type> scalars = {index};
  llvm::append_range(scalars, op.getYieldedScalars().getTypes());
  auto isValid = [&](Subscript each) {
    if (each.isScalar())
      return each.first >= 0 && each.first < std::ssize(scalars) &&
             scalars[each.first] == index;
    return each.first >= 0 && each.first <= each.last &&
           each.last <= op.getRowRank();
  };
  SmallVector<Type> arguments(op.getRowRank(), index);
  arguments.append(scalars);
  for (auto [number, array, stored] :
       llvm::enumerate(arrays, op.getAccesses())) {
    auto type = cast<ShapedType>(array.getType());
    SmallVector<Subscript> access = decode(stored);
    if (std::ssize(access) != type.getRank() || !llvm::all_of(access, isValid))
      return op.emitOpError("expected input #")
             << number
             << " to have, for each dimension, an index among the scalars or "
                "dimensions of the row";
    arguments.push_back(type.getElementType());
  }
  if (!llvm::equal(op.getValue().getArgumentTypes(), arguments))
    return op.emitOpError("expected the `value` region to take (")
           << arguments << ")";
  return success();
}
