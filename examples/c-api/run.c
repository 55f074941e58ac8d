// Compiles a function, looks at its signature, and joins some strings.

#include "segops-c/Compiler.h"

#include <stdio.h>

static const char kProgram[] =
    "!s = tensor<?x!segops.string>\n"
    "func.func @join(%words: !s, %ids: tensor<?xi32>, %n: index) -> !s {\n"
    "  %0 = segops.unsorted_segment_join %words, %ids, %n {separator = \" \"}\n"
    "      : !s, tensor<?xi32> -> !s\n"
    "  return %0 : !s\n"
    "}";

static int report(SegopsError *error) {
  fprintf(stderr, "%s: %s\n", error->where, error->message);
  segopsReleaseError(error);
  return 1;
}

int main(void) {
  const SegopsModule *module;
  SegopsError *error = segopsCompile(kProgram, strlen(kProgram), NULL, &module);
  if (error)
    return report(error);
  const SegopsFunction *join = segopsFindFunction(module, "join");
  printf("%s takes %d arguments\n", join->name, (int)join->numArguments);

  int64_t length = 4, offsets[] = {0, 2, 4, 6, 9}, numSegments = 2;
  int32_t ids[] = {0, 0, 1, 1};
  SegopsTensor result,
      arguments[] = {
          {.type = SegopsString,
           .rank = 1,
           .sizes = &length,
           .data = "tobeornot",
           .offsets = offsets,
           .numBytes = 9},
          {.type = SegopsI32, .rank = 1, .sizes = &length, .data = ids},
          {.type = SegopsIndex, .data = &numSegments}};
  SegopsEnvironment environment = {.structSize = sizeof environment,
                                   .numThreads = 2};
  error = segopsInvoke(join, &environment, arguments, 3, &result, 1);
  segopsReleaseModule(module);
  if (error)
    return report(error);

  for (int64_t i = 0; i < result.sizes[0]; ++i)
    printf("%.*s\n", (int)(result.offsets[i + 1] - result.offsets[i]),
           (char *)result.data + result.offsets[i]);
  segopsReleaseTensor(&result);
  return 0;
}
