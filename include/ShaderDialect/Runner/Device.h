// A Vulkan device and its memory.
//
// The classes here and in Pipeline.h are shared handles: a copy names the same
// object, which lives as long as anything uses it. Threads may share a Device
// and its Pipelines; any other object serves one thread at a time.

#ifndef SHADERDIALECT_RUNNER_DEVICE_H
#define SHADERDIALECT_RUNNER_DEVICE_H

#include "ShaderDialect/Reflection/Reflection.h"
#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Runner/Picture.h"
#include "ShaderDialect/Support/Result.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::runner {

struct DeviceInfo {
  std::string name;
  /// "discrete", "integrated", "virtual", "cpu" or "other".
  std::string type;
  /// The x of Vulkan 1.x.
  uint32_t vulkanMinorVersion = 0;
  /// The most workgroup memory that a compute shader may use, in bytes.
  uint32_t workgroupMemoryLimit = 0;
  /// A storage buffer is bound at a multiple of this many bytes.
  uint32_t bufferAlignment = 0;
};

/// Fails in the child of a process that had started Vulkan when it forked: the
/// driver's threads are not there. Such a child can still destroy its handles.
Status checkProcess();

/// Loads Vulkan on first use; if that fails, the error says what to install.
Result<std::vector<DeviceInfo>> listDevices();

/// The best of the devices that a selector of DeviceOptions names.
Result<DeviceInfo> findDevice(const std::string &selector);

struct DeviceOptions {
  /// An index into `listDevices()`, or a part of a name or type in any case. By
  /// default a discrete GPU is best, then an integrated one. Either way, the
  /// choice is among the devices that meet the requirements.
  std::string selector;
  /// Exactly what to enable. Without it, the device enables all that it offers
  /// to shaders, so that it can run those that are compiled later. Robust
  /// access is never enabled.
  std::optional<reflection::Requirements> requirements;
};

class Device {
public:
  static Result<Device> open(const DeviceOptions &options = {});

  const DeviceInfo &info() const;

  /// Puts the names that Buffer::address was given into a report's messages.
  void nameBuffers(report::Report &report) const;

  struct State;
  std::shared_ptr<State> state;
};

enum class Memory : uint8_t {
  /// Mapped, and quick for the host to read and write.
  Host,
  /// Quick for shaders; mapped only where the host shares that memory.
  Device,
};

class Buffer {
public:
  /// The contents start undefined. The size may be zero.
  static Result<Buffer> create(const Device &device, uint64_t size,
                               Memory memory);
  static Result<Buffer> create(const Device &device, std::string_view bytes,
                               Memory memory);

  uint64_t size() const;
  /// The contents, coherent with the device's view; null if it is not mapped.
  char *data() const;

  /// Its device address, which needs the feature bufferDeviceAddress. From the
  /// first call on, the check `address` knows the buffer, by that call's
  /// `name`. The caller keeps it alive while a shader may use the address.
  Result<uint64_t> address(std::string name = {}) const;

  /// These work for any buffer, and return when the copy is done.
  Status write(uint64_t offset, std::string_view bytes) const;
  Status read(uint64_t offset, char *bytes, uint64_t count) const;

  struct State;
  std::shared_ptr<State> state;
};

struct ImageOptions {
  /// Either is Sampled and Storage.
  enum class Usage : uint8_t { Sampled, Storage, Attachment, Either };
  Usage usage = Usage::Sampled;
  spv::Dim dim = spv::Dim::Dim2D;
  bool arrayed = false;
  /// 0 for a whole chain. Each further level averages the one before it.
  uint32_t levels = 1;
  /// With more than one, the picture must be of one colour.
  uint32_t samples = 1;
};

/// With Dim::Buffer, a texel buffer: its picture is one row.
class Image {
public:
  static Result<Image> create(const Device &device, const Picture &picture,
                              const ImageOptions &options);

  /// The first level of an image that is not multisampled.
  Result<Picture> read() const;
  /// Takes the bytes of a picture like the first, and renews every level.
  Status write(std::string_view bytes) const;

  struct State;
  std::shared_ptr<State> state;
};

struct SamplerOptions {
  enum class Address : uint8_t { Repeat, Mirror, Clamp };
  bool linear = true;
  Address address = Address::Repeat;
};

class Sampler {
public:
  static Result<Sampler> create(const Device &device,
                                const SamplerOptions &options);

  struct State;
  std::shared_ptr<State> state;
};

} // namespace shaderdialect::runner

#endif // SHADERDIALECT_RUNNER_DEVICE_H
