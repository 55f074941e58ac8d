//===- Elements.h - Numbers of any element type -----------------*- C++ -*-===//

#ifndef SEGOPS_TOOLS_SEGOPS_RUN_ELEMENTS_H
#define SEGOPS_TOOLS_SEGOPS_RUN_ELEMENTS_H

#include "Tensors.h"

#include <complex>
#include <variant>

namespace mlir::segops::runner {

/// Holds any element but a string, exactly. A boolean is 0 or 1.
using Number = std::variant<int64_t, uint64_t, double, std::complex<double>>;

Number loadElement(const Tensor &tensor, int64_t i);

/// Fails if `number` is of a wider kind than the elements, or out of their
/// range. Floats may round.
Error storeElement(Tensor &tensor, int64_t i, Number number);

/// `number` in the fewest digits that an `element` reads back unchanged.
std::string formatNumber(Number number, const ElementType &element);

/// `tensor` with elements of another numeric type, by `storeElement`. Sets
/// `rounded` if a value changed.
Expected<Tensor> convertElements(const Tensor &tensor,
                                 const ElementType &element, bool &rounded);

} // namespace mlir::segops::runner

#endif // SEGOPS_TOOLS_SEGOPS_RUN_ELEMENTS_H
