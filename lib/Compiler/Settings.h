//===- Settings.h - What all the callers in a process share -----*- C++ -*-===//
//
// Internal, though libsegops exports it for the Python package and its ops for
// TensorFlow and PyTorch.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_COMPILER_SETTINGS_H
#define SEGOPS_LIB_COMPILER_SETTINGS_H

#include <cstdint>

/// The number of threads that the user has chosen, or 0. libsegops only keeps
/// it; a caller passes it on in its `SegopsEnvironment`.
extern "C" int64_t segopsGetChosenThreads();
extern "C" void segopsChooseThreads(int64_t count);

/// The folder for machine code that the environment names now, or "" for none.
/// It is valid until this thread asks again.
extern "C" const char *segopsFindCacheDirectory();

/// True for the first caller alone, who must then define PyTorch's two ops. To
/// define them twice is an error, and the stable ABI cannot look for them.
extern "C" bool segopsClaimTorchOps();

#endif // SEGOPS_LIB_COMPILER_SETTINGS_H
