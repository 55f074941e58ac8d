// Runs the package that package.py has made, with no Python. It is given the
// path of libsegops_torch.so, and that of the package.

#include <ATen/ops/arange.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <cstdio>
#include <dlfcn.h>

int main(int argc, char **argv) try {
  if (argc != 3 || !dlopen(argv[1], RTLD_NOW)) {
    std::puts(argc != 3 ? "usage: serve LIBRARY PACKAGE" : dlerror());
    return 1;
  }
  torch::inductor::AOTIModelPackageLoader network(argv[2]);
  at::Tensor x = at::arange(80, at::kFloat).view({5, 16}).sin();
  at::Tensor edges = at::arange(14).view({2, 7}).remainder(5);
  std::printf("%.3f\n", network.run({x, edges})[0].sum().item<double>());
  return 0;
} catch (const std::exception &error) {
  std::puts(error.what());
  return 1;
}
