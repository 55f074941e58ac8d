//===- XLA.h - What a handler needs of XLA's FFI ----------------*- C++ -*-===//
//
// These have the layouts in jaxlib's xla/ffi/api/c_api.h, version 0.1, so that
// the build needs no JAX. XLA only ever adds fields at the end. Fields that are
// not used are left out where they come last.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_PYTHON_NATIVE_XLA_H
#define SEGOPS_PYTHON_NATIVE_XLA_H

#include <cstddef>
#include <cstdint>

namespace segops::python::xla {

/// XLA refuses a handler whose version is newer than its own.
inline constexpr int kMajorVersion = 0, kMinorVersion = 1;
inline constexpr int32_t kMetadataExtension = 1, kStringAttribute = 4;
inline constexpr int32_t kInvalidArgument = 3, kResourceExhausted = 8;

struct Extension {
  size_t size;
  int32_t type;
  Extension *next;
};

/// Most structures start with this.
struct Header {
  size_t size;
  Extension *extensions;
};

struct Version {
  Header header;
  int major, minor;
};

struct Metadata {
  size_t size;
  Version version;
  uint32_t traits;
};

struct MetadataExtension {
  Extension base;
  Metadata *metadata;
};

struct Error;
struct ErrorArguments {
  Header header;
  const char *message;
  int32_t code;
};

struct Api {
  Header header;
  Version version;
  const void *internal;
  Error *(*createError)(ErrorArguments *);
};

struct Buffer {
  Header header;
  int32_t type;
  void *data;
  int64_t rank;
  const int64_t *sizes;
};

struct Buffers {
  Header header;
  int64_t count;
  const int32_t *kinds;
  Buffer **items;
};

struct Bytes {
  const char *data;
  size_t length;
};

struct Attributes {
  Header header;
  int64_t count;
  const int32_t *kinds;
  Bytes **names;
  void **values;
};

struct CallFrame {
  Header header;
  const Api *api;
  void *context;
  int32_t stage;
  Buffers arguments, results;
  Attributes attributes;
};

} // namespace segops::python::xla

#endif // SEGOPS_PYTHON_NATIVE_XLA_H
