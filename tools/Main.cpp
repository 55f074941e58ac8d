//===- Main.cpp - The `main` of each tool ---------------------------------===//
//
// A tool is a function, so that the Python wheel can hold all of them, and
// LLVM, in one library.
//
//===----------------------------------------------------------------------===//

#include "Tools.h"

int main(int argc, char **argv) { return SEGOPS_MAIN(argc, argv); }
