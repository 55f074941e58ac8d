//===- Kernels.cpp - Compiling kernels for a device of this machine -------===//

#include "Kernels.h"

#include "segops/Dialect/IR/Segops.h"
#include "segops/Emulator/Emulator.h"
#include "segops/Pipelines/Pipelines.h"
#include "segops/Runtime/DeviceProgram.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::segops;

static runtime::Fault openDevice(Target target,
                                 std::shared_ptr<runtime::Device> &device) {
  runtime::cuda::Driver driver;
  if (target == Target::EmulatedCUDA)
    driver = emulator::getDriver();
  else if (runtime::Fault fault = driver.load())
    return fault;
  return runtime::Device::open(driver, /*ordinal=*/0, device);
}

LogicalResult
segops::lowerForDevice(ModuleOp module, const JitOptions &options,
                       std::shared_ptr<runtime::DeviceProgram> &program) {
  Location loc = module.getBody()->front().getLoc();
  std::shared_ptr<runtime::Device> device = options.device;
  if (!device)
    if (runtime::Fault fault = openDevice(options.target, device))
      return emitError(loc, fault.text);

  bool isEmulated = options.target == Target::EmulatedCUDA;
  ToNVVMOptions pipelineOptions;
  // The driver compiles PTX for any later chip, whatever toolkit is installed.
  pipelineOptions.chip = device->computeCapability >= 90 ? "sm_90" : "sm_80";
  pipelineOptions.format = isEmulated ? "bitcode" : "ptx";
  pipelineOptions.deterministic = options.deterministic;
  pipelineOptions.guardUpstreamOps = options.guardUpstreamOps;
  PassManager pm(module.getContext());
  buildToNVVMPipeline(pm, pipelineOptions);
  if (failed(pm.run(module)))
    return failure();

  gpu::BinaryOp binary = *module.getOps<gpu::BinaryOp>().begin();
  std::string image =
      cast<gpu::ObjectAttr>(binary.getObjects()[0]).getObject().str();
  auto table = llvm::to_vector(binary->getAttrOfType<ArrayAttr>(kChecksAttrName)
                                   .getAsValueRange<StringAttr>());
  std::vector<runtime::Message> checks;
  for (size_t i = 0; i < table.size(); i += 2)
    checks.push_back({table[i].str(), table[i + 1].str()});
  binary.erase();
  if (runtime::Fault fault = runtime::DeviceProgram::load(
          device, isEmulated ? emulator::makeImage(image) : image, checks,
          program))
    return emitError(loc, "cannot load the kernels: " + fault.text);
  return success();
}
