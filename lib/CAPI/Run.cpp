#include "ShaderDialect-c/Run.h"
#include "ShaderDialect/Runner/Kernel.h"
#include "Wrap.h"

using namespace shaderdialect;
using namespace shaderdialect::runner;

struct SdError {
  std::string message;
};
struct SdDevice {
  Device device;
};
struct SdBuffer {
  Buffer buffer;
};
struct SdKernel {
  Kernel kernel;
};

template <typename T>
static SdError *wrapError(const Result<T> &result) {
  return result ? nullptr : new SdError{result.error().message};
}

template <typename T, typename Handle>
static SdError *wrapHandle(const Result<T> &result, Handle **handle) {
  *handle = result ? new Handle{*result} : nullptr;
  return wrapError(result);
}

static Result<Buffer> createZeros(const Device &device, size_t size) {
  SHADER_TRY_LET(buffer, Buffer::create(device, size, Memory::Device));
  SHADER_TRY_LET(commands, Commands::create(device));
  SHADER_TRY(commands.fill(buffer, 0));
  SHADER_TRY(commands.run());
  return buffer;
}

SdString sdErrorGetMessage(const SdError *error) {
  return wrap(error->message);
}
void sdErrorDestroy(SdError *error) { delete error; }

SdError *sdDeviceOpen(const char *selector, SdDevice **device) {
  return wrapHandle(Device::open({selector ? selector : "", std::nullopt}),
                    device);
}

void sdDeviceDestroy(SdDevice *device) { delete device; }

SdString sdDeviceGetName(const SdDevice *device) {
  return wrap(device->device.info().name);
}

uint32_t sdDeviceGetWorkgroupMemoryLimit(const SdDevice *device) {
  return device->device.info().workgroupMemoryLimit;
}

SdError *sdBufferCreate(const SdDevice *device, size_t size,
                        SdBuffer **buffer) {
  return wrapHandle(createZeros(device->device, size), buffer);
}

void sdBufferDestroy(SdBuffer *buffer) { delete buffer; }

SdError *sdBufferWrite(const SdBuffer *buffer, const void *data, size_t size) {
  return wrapError(
      buffer->buffer.write(0, {static_cast<const char *>(data), size}));
}

SdError *sdBufferRead(const SdBuffer *buffer, void *data, size_t size) {
  return wrapError(buffer->buffer.read(0, static_cast<char *>(data), size));
}

SdError *sdBufferGetAddress(const SdBuffer *buffer, const char *name,
                            uint64_t *address) {
  Result<uint64_t> found = buffer->buffer.address(name ? name : "");
  *address = found ? *found : 0;
  return wrapError(found);
}

SdError *sdKernelCreate(const SdDevice *device, const uint32_t *words,
                        size_t count, size_t reportSize, SdKernel **kernel) {
  return wrapHandle(
      Kernel::create(device->device, {words, words + count}, reportSize),
      kernel);
}

void sdKernelDestroy(SdKernel *kernel) { delete kernel; }

SdError *sdKernelLaunch(const SdKernel *kernel, const SdLaunch *launch,
                        SdReport **report) {
  Launch unwrapped{{},
                   {static_cast<const char *>(launch->pushConstants),
                    launch->pushConstantsSize},
                   {launch->size[0], launch->size[1], launch->size[2]},
                   launch->pixels};
  for (size_t i = 0; i < launch->argumentCount; ++i) {
    const SdArgument &argument = launch->arguments[i];
    unwrapped.arguments.push_back(
        {{argument.set, argument.binding},
         argument.buffer ? &argument.buffer->buffer : nullptr,
         static_cast<char *>(argument.data),
         argument.size,
         argument.copyBack});
  }
  auto outcome = kernel->kernel.launch(unwrapped);
  *report = outcome && *outcome ? wrap(std::move(**outcome)) : nullptr;
  return wrapError(outcome);
}

SdError *sdKernelCheckCoverage(const SdKernel *kernel) {
  Result<std::string> missed = kernel->kernel.describeCoverage();
  return missed && !missed->empty() ? new SdError{*missed} : wrapError(missed);
}
