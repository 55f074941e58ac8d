//===- DeviceCall.cpp - The device's side of one call ---------------------===//

#include "DeviceCall.h"

#include "../Call.h"

#include "Runtime/DeviceABI.h"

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
                                       std::span<void *> arguments) {
  if (blocks == 0)
    return std::nullopt;
  if (blocks > std::numeric_limits<int32_t>::max())
    return Message{"", "a kernel needs " + std::to_string(blocks) +
                           " blocks, which is more than a device can run"};
  window = {};
  cuda::Function kernel = program.getKernel(stream, name, sharedBytes > 0);
  cuda::Address status = stream.getStatus();
  uint64_t number = numLaunches++;
  arguments[0] = &status;
  arguments[1] = &number;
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
  std::vector<int64_t> values;
  for (int64_t value = 0; value < Status::kMaxValues; ++value) {
    uint64_t bits = 0;
    for (int64_t piece = Status::kNumPieces; piece-- > 0;)
      bits = bits << Status::kPieceBits |
             words[Status::getFirstWord(value) + piece] %
                 (1 << Status::kPieceBits);
    values.push_back(static_cast<int64_t>(bits));
  }
  if (static_cast<size_t>(values[0]) >= program.checks.size())
    return Message{"", "a kernel reported a check that it does not have"};
  const Message &check = program.checks[values[0]];
  return Message{check.where, fill(check.text, std::span(values).subspan(1))};
}
