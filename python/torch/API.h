//===- API.h - PyTorch's stable ABI, as the process has it ------*- C++ -*-===//
//
// The functions are looked up as the library loads, so that it needs no PyTorch
// to build, and no path to one where it runs.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_PYTHON_TORCH_API_H
#define SEGOPS_PYTHON_TORCH_API_H

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace segops::pytorch {

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): these
// are PyTorch's names and types.
struct AtenTensorOpaque;
struct StableListOpaque;
struct StringOpaque;
struct TorchLibraryOpaque;

#define SEGOPS_TORCH_FUNCTION(name, type) inline std::add_pointer_t<type> name;
#include "API.def"

/// Null before PyTorch 2.13, where `delete` does the same.
inline int32_t (*torch_delete_stable_ivalue)(uint64_t *);
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

/// The release whose ABI this is, which is 2.10.
inline constexpr uint64_t kABIVersion = uint64_t{2} << 56 | uint64_t{10} << 48;

/// Sets all the functions. Returns the name of one that is missing, or null.
const char *loadFunctions();

} // namespace segops::pytorch

#endif // SEGOPS_PYTHON_TORCH_API_H
