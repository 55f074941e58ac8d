//===- DeviceCall.cpp - The device's side of one call ---------------------===//

#include "DeviceCall.h"

#include <algorithm>
#include <limits>

using namespace mlir::segops::runtime;

DeviceCall::Outcome DeviceCall::getFault() const {
  if (const Fault &fault = stream.getFault())
    return Message{"", fault.text, SegopsBadDevice};
  return std::nullopt;
}

DeviceCall::Outcome DeviceCall::launch(const char *name, int64_t blocks,
                                       int64_t threads, int64_t sharedBytes,
                                       bool hasCounters,
                                       std::span<void *> arguments) {
  if (blocks == 0)
    return std::nullopt;
  if (blocks > std::numeric_limits<int32_t>::max())
    return Message{"", "a kernel needs " + std::to_string(blocks) +
                           " blocks, which is more than a device can run"};
  window = {};
  cuda::Function kernel = program.getKernel(stream, name, sharedBytes > 0);
  auto [status, alarm] = stream.getStatus();
  cuda::Address counters = hasCounters ? stream.getCounters() : 0;
  if (hasCounters && counters == 0)
    return getFault().value_or(
        Message{"", "out of memory on the device", SegopsOutOfMemory});
  uint64_t number = program.getFirstLaunch() + numLaunches++;
  arguments[0] = &status;
  arguments[1] = &number;
  arguments[2] = static_cast<void *>(&alarm);
  arguments[3] = &counters;
  stream.launch(kernel, blocks, threads, sharedBytes, arguments.data());
  return getFault();
}

std::byte *DeviceCall::upload(const Buffer &host, bool isConstant) {
  if (isConstant)
    return program.getConstant(stream, host);
  return uploads.emplace_back(stream.clone(host, /*onDevice=*/true)).data();
}

DeviceCall::Outcome DeviceCall::read(std::span<std::byte> host,
                                     std::byte *device, const Buffer &owner) {
  if (device < window.data() ||
      device + host.size() > window.data() + window.size()) {
    window = {device, host.size()};
    if (owner) {
      int64_t skipped =
          (device - owner.data()) / Stream::kMaxRead * Stream::kMaxRead;
      window = {owner.data() + skipped,
                static_cast<size_t>(
                    std::min(Stream::kMaxRead, owner.size - skipped))};
    }
    windowCopy = stream.read(window.data(), std::ssize(window));
    if (Outcome error = finish()) {
      window = {};
      return error;
    }
  }
  std::copy_n(windowCopy + (device - window.data()), host.size(), host.data());
  return std::nullopt;
}

DeviceCall::Outcome DeviceCall::write(const Buffer &to, const Buffer &from) {
  window = {};
  stream.copy(to, from);
  return getFault();
}

DeviceCall::Outcome DeviceCall::finish() {
  const uint64_t *words = stream.takeStatus();
  if (!words)
    return getFault();
  return DeviceProgram::describeFailure(stream.device, words);
}

DeviceCall::Outcome DeviceCall::settle() {
  return stream.mayLeaveRunning() ? getFault() : finish();
}
