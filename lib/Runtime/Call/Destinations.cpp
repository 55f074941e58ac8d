//===- Destinations.cpp - Results in the caller's buffers -----------------===//

#include "Destinations.h"

#include "Runtime/CUDA/Stream.h"

#include <algorithm>

using namespace mlir::segops;
using namespace mlir::segops::runtime;

static Message describe(size_t result, const std::string &fault,
                        SegopsErrorKind kind = SegopsBadValue) {
  return {"",
          "the destination of result #" + std::to_string(result) + " " + fault,
          kind};
}

std::optional<Message>
runtime::checkDestinations(const Signature &signature,
                           std::span<const Tensor> arguments,
                           std::span<const Tensor> destinations) {
  for (size_t i = 0; i < destinations.size(); ++i) {
    const Tensor &destination = destinations[i];
    const Parameter &result = signature.results[i];
    if (!destination.data)
      continue;
    if (result.isTied() || result.element().kind == Kind::String)
      return describe(i, "must be null, as it is tied or holds strings",
                      SegopsBadType);
    if (!hasType(destination, result))
      return describe(i,
                      "is a " +
                          formatType(destination.element, destination.sizes) +
                          ", but the result is a " +
                          formatType(result.element(), result.sizes),
                      destination.element == result.element() ? SegopsBadValue
                                                              : SegopsBadType);
    auto overlaps = [&](const Tensor &other) {
      return destination.data.overlaps(other.data) ||
             destination.data.overlaps(other.offsets);
    };
    if (std::ranges::any_of(arguments, overlaps) ||
        std::ranges::any_of(destinations.first(i), overlaps))
      return describe(i, "overlaps an argument or another destination");
  }
  return std::nullopt;
}

std::optional<Message>
runtime::fillDestinations(std::span<Tensor> results,
                          std::span<const Tensor> destinations,
                          Stream *stream) {
  for (size_t i = 0; i < destinations.size(); ++i) {
    const Tensor &destination = destinations[i];
    if (destination.data && destination.sizes != results[i].sizes)
      return describe(
          i, "is a " + formatType(destination.element, destination.sizes) +
                 ", but the result is a " +
                 formatType(results[i].element, results[i].sizes));
    if (destination.data && destination.data.onDevice && !stream)
      return describe(i, "is on a device, but the function is for the CPU");
  }
  for (size_t i = 0; i < destinations.size(); ++i) {
    const Buffer &dest = destinations[i].data;
    Buffer &made = results[i].data;
    if (!dest || dest.data() == made.data())
      continue;
    if (dest.onDevice || made.onDevice)
      stream->copy(dest, made);
    else
      std::copy_n(made.data(), made.size, dest.data());
  }
  // The copies must not outlive their sources.
  if (stream && !destinations.empty() && !stream->mayLeaveRunning())
    stream->wait();
  for (size_t i = 0; i < destinations.size(); ++i)
    if (destinations[i].data)
      results[i].data = destinations[i].data;
  return std::nullopt;
}
