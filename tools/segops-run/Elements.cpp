//===- Elements.cpp - Numbers of any element type -------------------------===//

#include "Elements.h"

#include "llvm/ADT/APFloat.h"

#include <bit>
#include <charconv>
#include <cstring>

using namespace mlir::segops;
using namespace mlir::segops::runner;
using llvm::APFloat;

static_assert(std::endian::native == std::endian::little,
              "an element's bytes are taken for the low end of a word");

/// The type of a float, or of each part of a complex number.
static ElementType getRealType(const ElementType &element) {
  if (element.kind != Kind::Complex)
    return element;
  return runtime::getElementType(element.size == 8 ? "f32" : "f64");
}

static const llvm::fltSemantics &getSemantics(const ElementType &real) {
  if (real.size == 2)
    return real.name == "bf16" ? APFloat::BFloat() : APFloat::IEEEhalf();
  return real.size == 4 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

static double decode(uint64_t bits, const ElementType &real) {
  return APFloat(getSemantics(real), llvm::APInt(8 * real.size, bits))
      .convertToDouble();
}

static uint64_t encode(double value, const ElementType &real) {
  APFloat number(value);
  bool inexact;
  number.convert(getSemantics(real), APFloat::rmNearestTiesToEven, &inexact);
  return number.bitcastToAPInt().getZExtValue();
}

static std::complex<double> toComplex(Number number) {
  return std::visit([](auto x) { return std::complex<double>(x); }, number);
}

Number runner::loadElement(const Tensor &tensor, int64_t i) {
  ElementType real = getRealType(tensor.element);
  auto load = [&](int64_t position) {
    uint64_t bits = 0;
    std::memcpy(&bits, tensor.data.data() + position * real.size, real.size);
    return bits;
  };
  if (tensor.element.kind == Kind::Complex)
    return std::complex(decode(load(2 * i), real),
                        decode(load(2 * i + 1), real));
  if (real.kind == Kind::Float)
    return decode(load(i), real);
  if (real.kind == Kind::Signed)
    return llvm::SignExtend64(load(i), 8 * real.size);
  return real.kind == Kind::Bool ? load(i) & 1 : load(i);
}

/// The bits of `number`, if it is an integer in the range of `element`.
static std::optional<uint64_t> encodeInteger(Number number,
                                             const ElementType &element) {
  unsigned width = element.kind == Kind::Bool ? 1 : 8 * element.size;
  bool isSigned = element.kind == Kind::Signed;
  auto *negative = std::get_if<int64_t>(&number);
  if (negative && *negative < 0) {
    if (isSigned && llvm::isIntN(width, *negative))
      return *negative;
  } else if (negative || std::holds_alternative<uint64_t>(number)) {
    uint64_t value = negative ? *negative : std::get<uint64_t>(number);
    if (llvm::isUIntN(isSigned ? width - 1 : width, value))
      return value;
  }
  return std::nullopt;
}

Error runner::storeElement(Tensor &tensor, int64_t i, Number number) {
  ElementType real = getRealType(tensor.element);
  auto store = [&](int64_t position, uint64_t bits) {
    std::memcpy(tensor.data.data() + position * real.size, &bits, real.size);
  };
  auto storeReal = [&](int64_t position, double value) {
    uint64_t bits = encode(value, real);
    store(position, bits);
    return std::isinf(decode(bits, real)) == std::isinf(value);
  };

  bool fits = false;
  std::complex<double> value = toComplex(number);
  if (tensor.element.kind == Kind::Complex) {
    fits = storeReal(2 * i, value.real()) && storeReal(2 * i + 1, value.imag());
  } else if (real.kind == Kind::Float) {
    fits = !std::holds_alternative<std::complex<double>>(number) &&
           storeReal(i, value.real());
  } else if (std::optional<uint64_t> bits = encodeInteger(number, real)) {
    store(i, *bits);
    fits = true;
  }
  if (fits)
    return Error::success();
  return makeError("expected element {0} to fit {1}, but found {2}", i,
                   tensor.element.name,
                   formatNumber(number, runtime::getElementType("f64")));
}

static std::string formatReal(double value, const ElementType &real) {
  if (std::isnan(value))
    return "nan";
  std::array<char, 32> digits;
  auto print = [&](auto... how) {
    return std::string(digits.data(),
                       std::to_chars(digits.begin(), digits.end(), how...).ptr);
  };
  // The library knows the shortest form only of the types that C++ has.
  for (int precision = 1; real.size == 2; ++precision) {
    double shorter =
        std::stod(print(value, std::chars_format::general, precision));
    if (encode(shorter, real) == encode(value, real)) {
      value = shorter;
      break;
    }
  }
  std::string text =
      real.size == 4 ? print(static_cast<float>(value)) : print(value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string runner::formatNumber(Number number, const ElementType &element) {
  ElementType real = getRealType(element);
  if (auto *value = std::get_if<std::complex<double>>(&number))
    return "[" + formatReal(value->real(), real) + ", " +
           formatReal(value->imag(), real) + "]";
  if (auto *value = std::get_if<double>(&number))
    return formatReal(*value, real);
  if (auto *value = std::get_if<int64_t>(&number))
    return std::to_string(*value);
  uint64_t value = std::get<uint64_t>(number);
  if (element.kind == Kind::Bool)
    return value ? "true" : "false";
  return std::to_string(value);
}

Expected<Tensor> runner::convertElements(const Tensor &tensor,
                                         const ElementType &element,
                                         bool &rounded) {
  Expected<Tensor> converted = makeTensor(element, tensor.sizes);
  if (!converted)
    return converted;
  bool canRound = getRealType(element).kind == Kind::Float;
  for (int64_t i : llvm::seq(tensor.getNumElements())) {
    Number number = loadElement(tensor, i);
    if (Error error = storeElement(*converted, i, number))
      return error;
    if (canRound && !rounded)
      rounded = std::abs(toComplex(loadElement(*converted, i)) -
                         toComplex(number)) > 0;
  }
  return converted;
}
