//===- Symbols.h - Finding a framework's functions --------------*- C++ -*-===//

#ifndef SEGOPS_PYTHON_COMMON_SYMBOLS_H
#define SEGOPS_PYTHON_COMMON_SYMBOLS_H

#include <dlfcn.h>
#include <initializer_list>

namespace segops {

/// Python loads a framework's `libraries` privately, but a server may have
/// their functions itself.
inline void *findSymbolIn(std::initializer_list<const char *> libraries,
                          const char *name) {
  for (const char *file : libraries)
    if (void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD))
      if (void *symbol = dlsym(library, name))
        return symbol;
  return dlsym(RTLD_DEFAULT, name);
}

} // namespace segops

#endif // SEGOPS_PYTHON_COMMON_SYMBOLS_H
