//===- Driver.cpp - The driver API over the emulated device ---------------===//
//
// Work that is queued runs only when its stream is waited for, so a caller that
// forgets to wait sees stale data, as it might on a real device.
//
//===----------------------------------------------------------------------===//

#include "Block.h"
#include "Module.h"

#include "Emulator.h"

#include <chrono>
#include <cstring>
#include <mutex>
#include <set>

using namespace mlir::segops;
using namespace mlir::segops::emulator;
using namespace mlir::segops::runtime::cuda;
using Clock = std::chrono::steady_clock;

struct runtime::cuda::ContextObject {};
struct runtime::cuda::PoolObject {};
struct runtime::cuda::EventObject {
  Clock::time_point time;
};
struct runtime::cuda::StreamObject {
  /// Each step returns its fault, or nothing.
  std::vector<std::function<std::string()>> steps;
  std::string fault;
  /// The steps of a graph, while one is being captured.
  std::optional<std::vector<std::function<std::string()>>> captured;
};

/// Past this, queued frees would hold on to much memory.
static constexpr size_t kMaxSteps = 256;

namespace {
struct Machine {
  std::recursive_mutex mutex;
  Settings settings;
  DeviceMemory memory;
  Block block{memory};
  ContextObject context;
  StreamObject defaultStream;
  std::set<Stream> streams = {&defaultStream};
  int64_t numObjects = 0;
};
} // namespace

static Machine &getMachine() {
  static auto *machine = new Machine();
  return *machine;
}

static thread_local int contextDepth = 0;
static thread_local std::string lastError;

static Result fail(Result result, std::string text) {
  lastError = std::move(text);
  return result;
}

template <typename T>
static Result create(T **object) {
  ++getMachine().numObjects;
  *object = new T();
  return kSuccess;
}

template <typename T>
static Result destroy(T *object) {
  --getMachine().numObjects;
  delete object;
  return kSuccess;
}

/// Keeps the first fault, but goes on, so that memory is still freed.
static void drain(Stream stream) {
  for (auto &step : std::exchange(stream->steps, {}))
    if (std::string fault = step(); stream->fault.empty())
      stream->fault = fault;
}

static Result enqueue(Stream stream, std::function<std::string()> step) {
  (stream->captured ? *stream->captured : stream->steps)
      .push_back(std::move(step));
  if (stream->steps.size() > kMaxSteps)
    drain(stream);
  return kSuccess;
}

static Result synchronize(Stream stream) {
  if (stream->captured)
    return fail(kCaptureUnsupported, "the stream is being captured");
  drain(stream);
  return stream->fault.empty()
             ? kSuccess
             : fail(kLaunchFailed, std::exchange(stream->fault, ""));
}

static int getMaxSharedBytes() {
  int chip = getMachine().settings.computeCapability;
  return (chip >= 90 ? 227 : chip >= 80 ? 99 : 64) << 10;
}

/// Queues `use` of the bytes at `address`.
static Result enqueue(Stream stream, Address address, size_t size,
                      std::function<void(std::byte *)> use) {
  return enqueue(stream, [address, size, use = std::move(use)] {
    DeviceMemory &memory = getMachine().memory;
    std::byte *data = memory.find(address, size);
    if (data)
      use(data);
    return data ? "" : "a copy: " + memory.explain(address, size);
  });
}

static std::string run(const Kernel &kernel, std::vector<std::string> values,
                       unsigned blocks, unsigned threads, size_t sharedBytes) {
  Machine &machine = getMachine();
  std::vector<uint64_t> shared;
  shared.reserve(kernel.sharedSizes.size());
  std::vector<void *> arguments;
  arguments.reserve(values.size() + kernel.sharedSizes.size());
  for (std::string &value : values)
    arguments.push_back(value.data());
  for (size_t size : kernel.sharedSizes)
    arguments.push_back(&shared.emplace_back(
        machine.memory.allocate(size ? size : sharedBytes)));
  std::string fault = machine.block.run(
      {kernel.function, arguments.data(), blocks, threads, shared});
  for (uint64_t address : shared)
    machine.memory.free(address);
  return fault.empty() ? "" : kernel.name + ", " + fault;
}

static Result launch(Function function, unsigned blocks, unsigned blocksY,
                     unsigned blocksZ, unsigned threads, unsigned threadsY,
                     unsigned threadsZ, unsigned sharedBytes, Stream stream,
                     void **arguments, void **) {
  const auto &kernel = *reinterpret_cast<Kernel *>(function);
  if (blocksY * blocksZ * threadsY * threadsZ != 1 || blocks == 0 ||
      threads == 0 || threads > kernel.maxThreads ||
      sharedBytes > kernel.maxDynamicShared)
    return fail(kInvalidValue,
                kernel.name + " cannot be launched in this shape");
  std::vector<std::string> values;
  values.reserve(kernel.argumentSizes.size());
  for (size_t size : kernel.argumentSizes)
    values.emplace_back(static_cast<const char *>(*arguments++), size);
  return enqueue(stream, [=, &kernel] {
    return run(kernel, values, blocks, threads, sharedBytes);
  });
}

static Result allocate(Address *address, size_t size, Pool, Stream stream) {
  Machine &machine = getMachine();
  auto fits = [&] {
    return machine.memory.getNumBytes() + size <=
           static_cast<size_t>(machine.settings.totalMemory);
  };
  if (!fits())
    drain(stream);
  *address = fits() ? machine.memory.allocate(size) : 0;
  return *address ? kSuccess : fail(kOutOfMemory, "out of memory");
}

static Result getAttribute(int *value, int attribute, int) {
  const Settings &settings = getMachine().settings;
  switch (attribute) {
  case kNumMultiprocessors:
    *value = settings.numMultiprocessors;
    return kSuccess;
  case kMajorVersion:
    *value = settings.computeCapability / 10;
    return kSuccess;
  case kMinorVersion:
    *value = settings.computeCapability % 10;
    return kSuccess;
  case kMaxSharedBytes:
    *value = getMaxSharedBytes();
    return kSuccess;
  case kHasPools:
    *value = 1;
    return kSuccess;
  default:
    return fail(kInvalidValue, "this attribute is not emulated");
  }
}

/// The handles 0, 1 and 2 all name a default stream.
template <typename T>
static T resolve(T argument) {
  if constexpr (std::is_same_v<T, Stream>)
    if (reinterpret_cast<uintptr_t>(argument) <= 2)
      return &getMachine().defaultStream;
  return argument;
}

/// Makes `Body`, a function with no state, an entry of the driver.
template <bool needsContext, typename Body, typename... Parameters>
static void define(Entry<Parameters...> &entry, Body) {
  entry.function = [](Parameters... arguments) -> Result {
    std::scoped_lock lock(getMachine().mutex);
    if (needsContext && contextDepth == 0)
      return fail(kInvalidContext, "no context is current");
    if constexpr (std::is_void_v<decltype(Body()(arguments...))>)
      return Body()(resolve(arguments)...), kSuccess;
    else
      return Body()(resolve(arguments)...);
  };
}

static void defineDevice(Driver &driver) {
  auto set = [](auto &entry, auto body) { define<false>(entry, body); };
  set(driver.init, [](unsigned) {});
  set(driver.getVersion, [](int *version) { *version = 13000; });
  set(driver.getErrorString,
      [](Result, const char **text) { *text = lastError.c_str(); });
  set(driver.countDevices, [](int *count) { *count = 1; });
  set(driver.getDevice, [](int *device, int ordinal) { *device = ordinal; });
  set(driver.getName, [](char *name, int size, int) {
    std::strncpy(name, "the emulated device", size);
  });
  set(driver.getAttribute, [](auto... all) { return getAttribute(all...); });
  set(driver.getTotalMemory,
      [](size_t *size, int) { *size = getMachine().settings.totalMemory; });
  set(driver.retainContext, [](Context *context, int) {
    ++getMachine().numObjects;
    *context = &getMachine().context;
  });
  set(driver.releaseContext, [](int) { --getMachine().numObjects; });
  set(driver.pushContext, [](Context) { ++contextDepth; });
  define<true>(driver.popContext, [](Context *) { --contextDepth; });
}

static void defineStreams(Driver &driver) {
  auto set = [](auto &entry, auto body) { define<true>(entry, body); };
  set(driver.createStream, [](Stream *stream, unsigned) {
    create(stream);
    getMachine().streams.insert(*stream);
  });
  set(driver.destroyStream, [](Stream stream) {
    drain(stream);
    getMachine().streams.erase(stream);
    return destroy(stream);
  });
  set(driver.synchronize, [](Stream stream) { return synchronize(stream); });
  set(driver.synchronizeContext, [] {
    Result worst = kSuccess;
    for (Stream stream : getMachine().streams)
      worst = std::max(worst, synchronize(stream));
    return worst;
  });
  set(driver.isCapturing, [](Stream stream, int *status) {
    *status = stream->captured.has_value();
  });
  set(driver.createEvent, [](Event *event, unsigned) { return create(event); });
  set(driver.destroyEvent, [](Event event) { return destroy(event); });
  set(driver.recordEvent, [](Event event, Stream stream) {
    return enqueue(stream, [event] {
      event->time = Clock::now();
      return "";
    });
  });
  set(driver.getElapsedTime, [](float *milliseconds, Event start, Event stop) {
    *milliseconds =
        std::chrono::duration<float, std::milli>(stop->time - start->time)
            .count();
  });
}

static void defineMemory(Driver &driver) {
  auto set = [](auto &entry, auto body) { define<true>(entry, body); };
  set(driver.createPool,
      [](Pool *pool, const PoolProperties *) { return create(pool); });
  set(driver.destroyPool, [](Pool pool) { return destroy(pool); });
  set(driver.setPoolAttribute, [](Pool, int, void *) {});
  set(driver.trimPool, [](Pool, size_t) {});
  set(driver.allocate, [](auto... all) { return allocate(all...); });
  set(driver.free, [](Address address, Stream stream) {
    return enqueue(stream, [address] {
      return getMachine().memory.free(address) ? "" : "memory is freed twice";
    });
  });
  set(driver.allocatePinned, [](void **data, size_t size) {
    ++getMachine().numObjects;
    *data = std::memset(::operator new(size), 0x7F, size);
    getMachine().memory.map(static_cast<std::byte *>(*data), size);
  });
  set(driver.freePinned, [](void *data) {
    --getMachine().numObjects;
    getMachine().memory.unmap(static_cast<std::byte *>(data));
    ::operator delete(data);
  });
  set(driver.fill,
      [](Address to, unsigned char byte, size_t size, Stream stream) {
        return enqueue(stream, to, size,
                       [=](std::byte *data) { std::memset(data, byte, size); });
      });
  // The driver has taken bytes that are not pinned by the time it returns.
  set(driver.copyToDevice, [](Address to, const void *from, size_t size,
                              Stream stream) {
    return enqueue(stream, to, size,
                   [bytes = std::string(static_cast<const char *>(from), size)](
                       std::byte *data) {
                     bytes.copy(reinterpret_cast<char *>(data), bytes.size());
                   });
  });
  set(driver.copyToHost,
      [](void *to, Address from, size_t size, Stream stream) {
        return enqueue(stream, from, size,
                       [=](std::byte *data) { std::memcpy(to, data, size); });
      });
  set(driver.copyOnDevice,
      [](Address to, Address from, size_t size, Stream stream) {
        auto source = std::make_shared<std::byte *>();
        enqueue(stream, from, size, [=](std::byte *data) { *source = data; });
        return enqueue(stream, to, size, [=](std::byte *data) {
          if (*source)
            std::memmove(data, *source, size);
        });
      });
}

static void defineKernels(Driver &driver) {
  auto set = [](auto &entry, auto body) { define<true>(entry, body); };
  using Handle = runtime::cuda::Module;
  set(driver.loadModule,
      [](Handle *handle, const void *image, unsigned, int *, void **) {
        auto module = emulator::Module::load(image);
        if (!module)
          return fail(kInvalidImage, toString(module.takeError()));
        ++getMachine().numObjects;
        *handle = reinterpret_cast<Handle>(module->release());
        return kSuccess;
      });
  set(driver.unloadModule, [](Handle handle) {
    return destroy(reinterpret_cast<emulator::Module *>(handle));
  });
  set(driver.getFunction, [](Function *function, Handle handle,
                             const char *name) {
    auto kernel = reinterpret_cast<emulator::Module *>(handle)->getKernel(name);
    if (!kernel)
      return fail(kInvalidImage, toString(kernel.takeError()));
    *function = reinterpret_cast<Function>(*kernel);
    return *kernel ? kSuccess : fail(kNotFound, "no such kernel");
  });
  set(driver.setFunctionAttribute,
      [](Function function, int attribute, int value) {
        if (attribute != kMaxDynamicShared || value > getMaxSharedBytes())
          return fail(kInvalidValue, "a kernel cannot have this attribute");
        reinterpret_cast<Kernel *>(function)->maxDynamicShared = value;
        return kSuccess;
      });
  set(driver.getOccupancy, [](int *blocks, Function function, int threads,
                              size_t sharedBytes) {
    if (sharedBytes > reinterpret_cast<Kernel *>(function)->maxDynamicShared)
      return fail(kInvalidValue,
                  "the kernel cannot have so much shared memory");
    // As if each thread had 64 registers.
    *blocks = std::min(1024 / threads,
                       getMaxSharedBytes() /
                           std::max(static_cast<int>(sharedBytes), 1));
    return kSuccess;
  });
  set(driver.launch, [](auto... all) { return launch(all...); });
}

const Driver &emulator::getDriver() {
  static const Driver driver = [] {
    Driver defined;
    for (auto part : {defineDevice, defineStreams, defineMemory, defineKernels})
      part(defined);
    return defined;
  }();
  return driver;
}

void emulator::configure(const Settings &settings) {
  Machine &machine = getMachine();
  std::scoped_lock lock(machine.mutex);
  machine.settings = settings;
  machine.block.seed(settings.seed);
}

int64_t emulator::countLiveObjects() {
  Machine &machine = getMachine();
  std::scoped_lock lock(machine.mutex);
  return machine.numObjects +
         static_cast<int64_t>(machine.memory.getNumAllocations());
}

std::function<void()> emulator::capture(Stream stream,
                                        const std::function<void()> &queue) {
  std::scoped_lock lock(getMachine().mutex);
  stream = resolve(stream);
  stream->captured.emplace();
  queue();
  return [stream, steps = std::exchange(stream->captured, {})] {
    std::scoped_lock replaying(getMachine().mutex);
    if (steps)
      for (const auto &step : *steps)
        enqueue(stream, step);
  };
}
