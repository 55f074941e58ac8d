//===- Tools.h - The tools, as functions ------------------------*- C++ -*-===//
//
// Internal, though libsegops exports them.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_TOOLS_TOOLS_H
#define SEGOPS_TOOLS_TOOLS_H

extern "C" {
int segopsCompileMain(int argc, char **argv);
int segopsOptMain(int argc, char **argv);
int segopsRunMain(int argc, char **argv);
}

#endif // SEGOPS_TOOLS_TOOLS_H
