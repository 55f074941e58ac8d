//===- Features.cpp - The extensions that this CPU has --------------------===//
//
// A compiled library has no LLVM to ask, and `__builtin_cpu_supports` knows
// only what the libgcc that it is linked with does.
//
//===----------------------------------------------------------------------===//

#include "Features.h"

#include <cstdint>
#include <string>
#include <vector>

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

using namespace mlir::segops;

namespace {
struct Feature {
  const char *name;
  bool isPresent;
};
} // namespace

static bool isSet(uint64_t word, int bit) { return (word >> bit & 1) != 0; }

#if defined(__x86_64__)
namespace {
/// All are 0 if the CPU has no such leaf.
struct Leaf {
  explicit Leaf(unsigned leaf, unsigned subleaf = 0) {
    __get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx);
  }
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};
} // namespace

/// The bits are those of Intel's and AMD's manuals, under CPUID.
static std::vector<Feature> detectFeatures() {
  Leaf leaf1(1), leaf7(7), subleaf1(7, 1), extended(0x80000001);
  // An extension with registers of its own needs a system that saves those.
  unsigned saved = 0;
  if (isSet(leaf1.ecx, 27))
    asm("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  bool hasAVX = (saved & 0x6) == 0x6, hasAVX512 = (saved & 0xE6) == 0xE6,
       hasAPX = isSet(saved, 19);
  unsigned avx10 =
      hasAVX512 && isSet(subleaf1.edx, 19) ? Leaf(0x24).ebx & 0xFF : 0;
  return {
      {"sse3", isSet(leaf1.ecx, 0)},
      {"pclmul", isSet(leaf1.ecx, 1)},
      {"ssse3", isSet(leaf1.ecx, 9)},
      {"cx16", isSet(leaf1.ecx, 13)},
      {"sse4.1", isSet(leaf1.ecx, 19)},
      {"sse4.2", isSet(leaf1.ecx, 20)},
      {"movbe", isSet(leaf1.ecx, 22)},
      {"popcnt", isSet(leaf1.ecx, 23)},
      {"avx", hasAVX && isSet(leaf1.ecx, 28)},
      {"fma", hasAVX && isSet(leaf1.ecx, 12)},
      {"f16c", hasAVX && isSet(leaf1.ecx, 29)},
      {"lzcnt", isSet(extended.ecx, 5)},
      {"sse4a", isSet(extended.ecx, 6)},
      {"tbm", isSet(extended.ecx, 21)},
      {"xop", hasAVX && isSet(extended.ecx, 11)},
      {"fma4", hasAVX && isSet(extended.ecx, 16)},
      {"bmi", isSet(leaf7.ebx, 3)},
      {"bmi2", isSet(leaf7.ebx, 8)},
      {"adx", isSet(leaf7.ebx, 19)},
      {"avx2", hasAVX && isSet(leaf7.ebx, 5)},
      {"avx512f", hasAVX512 && isSet(leaf7.ebx, 16)},
      {"avx512dq", hasAVX512 && isSet(leaf7.ebx, 17)},
      {"avx512ifma", hasAVX512 && isSet(leaf7.ebx, 21)},
      {"avx512cd", hasAVX512 && isSet(leaf7.ebx, 28)},
      {"avx512bw", hasAVX512 && isSet(leaf7.ebx, 30)},
      {"avx512vl", hasAVX512 && isSet(leaf7.ebx, 31)},
      {"gfni", isSet(leaf7.ecx, 8)},
      {"vpclmulqdq", hasAVX && isSet(leaf7.ecx, 10)},
      {"avx512vbmi", hasAVX512 && isSet(leaf7.ecx, 1)},
      {"avx512vbmi2", hasAVX512 && isSet(leaf7.ecx, 6)},
      {"avx512vnni", hasAVX512 && isSet(leaf7.ecx, 11)},
      {"avx512bitalg", hasAVX512 && isSet(leaf7.ecx, 12)},
      {"avx512vpopcntdq", hasAVX512 && isSet(leaf7.ecx, 14)},
      {"avx512fp16", hasAVX512 && isSet(leaf7.edx, 23)},
      {"avxvnni", hasAVX && isSet(subleaf1.eax, 4)},
      {"avxifma", hasAVX && isSet(subleaf1.eax, 23)},
      {"avx512bf16", hasAVX512 && isSet(subleaf1.eax, 5)},
      {"avxvnniint8", hasAVX && isSet(subleaf1.edx, 4)},
      {"avxneconvert", hasAVX && isSet(subleaf1.edx, 5)},
      {"avxvnniint16", hasAVX && isSet(subleaf1.edx, 10)},
      {"egpr", hasAPX && isSet(subleaf1.edx, 21)},
      {"avx10.1", avx10 >= 1},
      {"avx10.2", avx10 >= 2},
  };
}
#elif defined(__aarch64__)
/// The bits are those of Linux's asm/hwcap.h.
static std::vector<Feature> detectFeatures() {
  uint64_t first = getauxval(AT_HWCAP), second = getauxval(AT_HWCAP2);
  return {
      {"aes", isSet(first, 4)},          {"crc", isSet(first, 7)},
      {"lse", isSet(first, 8)},          {"fullfp16", isSet(first, 9)},
      {"rdm", isSet(first, 12)},         {"jsconv", isSet(first, 13)},
      {"complxnum", isSet(first, 14)},   {"rcpc", isSet(first, 15)},
      {"sha3", isSet(first, 17)},        {"dotprod", isSet(first, 20)},
      {"sve", isSet(first, 22)},         {"fp16fml", isSet(first, 23)},
      {"lse2", isSet(first, 25)},        {"rcpc-immo", isSet(first, 26)},
      {"flagm", isSet(first, 27)},       {"sve2", isSet(second, 1)},
      {"sve-bitperm", isSet(second, 4)}, {"fptoint", isSet(second, 8)},
      {"i8mm", isSet(second, 13)},       {"bf16", isSet(second, 14)},
      {"sme", isSet(second, 23)},        {"cssc", isSet(second, 34)},
      {"sve2p1", isSet(second, 36)},     {"mops", isSet(second, 43)},
      {"hbc", isSet(second, 44)},        {"rcpc3", isSet(second, 46)},
      {"lse128", isSet(second, 47)},     {"lut", isSet(second, 49)},
      {"faminmax", isSet(second, 50)},
  };
}
#else
static std::vector<Feature> detectFeatures() { return {}; }
#endif

const char *runtime::findMissingFeature(std::string_view features) {
  // In a virtual machine each question takes a trip to its host.
  static const auto &known = *new std::vector(detectFeatures());
  for (auto [name, isPresent] : known)
    if (!isPresent &&
        features.find("+" + std::string(name) + ",") != features.npos)
      return name;
  return nullptr;
}
