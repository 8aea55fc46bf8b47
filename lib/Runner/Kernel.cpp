#include "ShaderDialect/Runner/Kernel.h"
#include "ShaderDialect/Report/Format.h"
#include "Vulkan.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <tuple>

namespace shaderdialect::runner {
namespace {

constexpr uint64_t kHeaderBytes = uint64_t{report::kHeaderWords} * 4;
constexpr PixelFormat kColorFormat{PixelFormat::Kind::Float, 32, 4};

/// All that a recording depends on. The buffers stay alive while they are
/// bound, so an address identifies one.
struct Recipe {
  std::vector<std::tuple<Slot, const Buffer::State *, uint64_t, bool>> buffers;
  std::string pushConstants;
  Groups size{};
  /// The list of addresses may have outgrown the recording's room for it.
  uint64_t addressGeneration = 0;

  bool operator==(const Recipe &other) const {
    return buffers == other.buffers && pushConstants == other.pushConstants &&
           size == other.size && addressGeneration == other.addressGeneration;
  }
};

} // namespace

struct Kernel::State {
  Status createPipeline();
  Status createReport(uint64_t size);
  Status clearReport() const;
  Status verify(const std::vector<KernelArgument> &given) const;
  Result<Buffer> copyIn(const KernelArgument &argument);
  Status prepareDraw(Groups size);
  Status record(const Launch &launch);
  Result<std::optional<report::Report>> readReport() const;

  std::mutex mutex;
  Device device;
  Shader shader;
  bool draws = false;
  Arguments arguments;
  Commands commands;
  std::optional<Mirror> reportBuffer;
  std::map<Slot, Mirror> copies;
  std::optional<Recipe> recorded;
  Draw draw;
};

Status Kernel::State::createPipeline() {
  const std::vector<reflection::EntryPoint> &entries =
      shader.reflection.entryPoints;
  if (entries.size() != 1)
    return Error{"a kernel needs a binary with one entry point"};
  std::vector<Stage> stages{{&shader, &entries.front()}};
  draws = entries.front().stage == spv::ExecutionModel::Fragment;
  if (!draws && entries.front().stage != spv::ExecutionModel::GLCompute)
    return Error{"a kernel is a compute or fragment shader"};
  Shader vertex;
  if (draws) {
    SHADER_TRY_LET(cover, makeFullScreenShader(stages.front()));
    vertex = std::move(cover);
    stages.push_back({&vertex, &vertex.reflection.entryPoints.front()});
  }
  SHADER_TRY_LET(pipeline, Pipeline::create(device, stages));
  if (draws && pipeline.colorFormats() !=
                   std::map<uint32_t, PixelFormat>{{0, kColorFormat}})
    return Error{"a fragment kernel writes four floats to location 0 alone"};
  SHADER_TRY_LET(descriptors, Arguments::create(pipeline));
  arguments = descriptors;
  SHADER_TRY_LET(recording, Commands::create(device));
  commands = recording;
  return Success{};
}

Status Kernel::State::createReport(uint64_t size) {
  for (const report::SiteTable &table : shader.reflection.siteTables)
    if (table.address)
      return Error{"a kernel cannot report through a device address"};
  for (uint32_t index : shader.reflection.entryPoints.front().bindings) {
    const reflection::Binding &binding = shader.reflection.bindings[index];
    if (!binding.isReport)
      continue;
    if (size < uint64_t{report::kMinimumWords} * 4)
      return Error{"a kernel's report buffer has at least 64 bytes"};
    SHADER_TRY_LET(mirror, Mirror::create(device, size / 4 * 4, kHeaderBytes));
    reportBuffer = mirror;
    SHADER_TRY(
        arguments.bind({binding.set, binding.binding}, 0, mirror.buffer));
    return clearReport();
  }
  return Success{};
}

Status Kernel::State::clearReport() const {
  const Buffer &buffer = reportBuffer->buffer;
  return buffer.write(0, std::string(buffer.size(), '\0'));
}

/// Descriptors outlive a launch, and checks trust the size that a shader
/// states.
Status Kernel::State::verify(const std::vector<KernelArgument> &given) const {
  for (uint32_t index : shader.reflection.entryPoints.front().bindings) {
    const reflection::Binding &binding = shader.reflection.bindings[index];
    auto isFor = [&](const KernelArgument &argument) {
      return argument.slot == Slot(binding.set, binding.binding);
    };
    auto refuse = [&](const std::string &fault) {
      return Error{"'" + binding.name + "' at " + std::to_string(binding.set) +
                   ":" + std::to_string(binding.binding) + " " + fault};
    };
    auto count = std::count_if(given.begin(), given.end(), isFor);
    if (binding.isReport && count != 0)
      return refuse("is the kernel's own report buffer");
    if (binding.isReport || (binding.isTables && count == 0))
      continue;
    if (count != 1)
      return refuse("needs one argument, but has " + std::to_string(count));
    const KernelArgument &argument =
        *std::find_if(given.begin(), given.end(), isFor);
    uint64_t size = argument.buffer ? argument.buffer->size() : argument.size;
    uint64_t least = shader.reflection.types[binding.type].size;
    if (size < least)
      return refuse("needs " + std::to_string(least) + " bytes, but has " +
                    std::to_string(size));
  }
  return Success{};
}

Result<Buffer> Kernel::State::copyIn(const KernelArgument &argument) {
  Mirror &mirror = copies[argument.slot];
  // One large launch must not hold its memory for ever.
  if (!mirror.buffer.state || mirror.buffer.size() < argument.size ||
      mirror.buffer.size() / 4 > argument.size) {
    SHADER_TRY_LET(made, Mirror::create(device, argument.size, argument.size));
    mirror = made;
  }
  std::copy_n(argument.data, argument.size, mirror.host.data());
  return mirror.buffer;
}

/// A discarded pixel keeps what the attachment held, so each draw has its own.
Status Kernel::State::prepareDraw(Groups size) {
  draw.extent = {size[0], size[1]};
  Picture blank{
      kColorFormat, draw.extent,
      std::string(draw.extent.pixelCount() * kColorFormat.pixelBytes(), '\0')};
  SHADER_TRY_LET(
      image, Image::create(device, blank, {ImageOptions::Usage::Attachment}));
  draw.colors[0] = image;
  return Success{};
}

Status Kernel::State::record(const Launch &launch) {
  SHADER_TRY(commands.reset());
  for (const KernelArgument &argument : launch.arguments)
    if (!argument.buffer)
      SHADER_TRY(copies[argument.slot].upload(commands, argument.size));
  if (draws) {
    SHADER_TRY(prepareDraw(launch.size));
    SHADER_TRY(commands.draw(arguments, draw, launch.pushConstants));
  } else {
    SHADER_TRY(commands.dispatch(arguments, launch.size, launch.pushConstants));
  }
  for (const KernelArgument &argument : launch.arguments)
    if (!argument.buffer && argument.copyBack)
      SHADER_TRY(copies[argument.slot].download(commands, argument.size));
  return reportBuffer ? reportBuffer->download(commands, kHeaderBytes)
                      : Success{};
}

Result<std::optional<report::Report>> Kernel::State::readReport() const {
  std::array<uint32_t, report::kHeaderWords> header{};
  if (reportBuffer)
    std::memcpy(header.data(), reportBuffer->host.data(), kHeaderBytes);
  if (header[report::kAbortCount] == 0 && header[report::kPrintCount] == 0)
    return std::optional<report::Report>();
  std::string dump(reportBuffer->buffer.size(), '\0');
  SHADER_TRY(reportBuffer->buffer.read(0, dump.data(), dump.size()));
  SHADER_TRY(clearReport());
  SHADER_TRY_LET(decoded, report::decode(dump, shader.reflection.siteTables));
  // The numbers in the caller's own tables are not the device's.
  if (!arguments.state->tables.areGiven)
    device.nameBuffers(decoded);
  return std::optional(std::move(decoded));
}

Result<Kernel> Kernel::create(const Device &device,
                              std::vector<uint32_t> binary,
                              uint64_t reportBytes) {
  auto state = std::make_shared<State>();
  state->device = device;
  SHADER_TRY_LET(shader, Shader::create(std::move(binary)));
  state->shader = std::move(shader);
  SHADER_TRY(state->createPipeline());
  SHADER_TRY(state->createReport(reportBytes));
  return Kernel{state};
}

Result<std::optional<report::Report>>
Kernel::launch(const Launch &launch) const {
  if (state->draws != (launch.pixels != nullptr))
    return Error{"a fragment kernel needs pixels, and no other takes them"};
  SHADER_TRY(state->verify(launch.arguments));
  std::scoped_lock lock(state->mutex);
  // After an error from here on, the next launch records anew.
  std::optional<Recipe> previous = std::exchange(state->recorded, std::nullopt);
  Recipe recipe{{}, std::string(launch.pushConstants), launch.size};
  if (state->shader.reflection.tables.count(report::kAddressTable) != 0)
    recipe.addressGeneration = state->device.state->addresses.generation;
  // The last launch's own tables do not serve this one.
  state->arguments.state->tables.areGiven = false;
  for (const KernelArgument &argument : launch.arguments) {
    SHADER_TRY_LET(buffer, argument.buffer ? Result<Buffer>(*argument.buffer)
                                           : state->copyIn(argument));
    uint64_t size = argument.buffer ? buffer.size() : argument.size;
    SHADER_TRY(state->arguments.bind(argument.slot, 0, buffer, 0, size));
    recipe.buffers.emplace_back(argument.slot, buffer.state.get(), size,
                                argument.copyBack);
  }
  if (state->draws || !(previous == recipe))
    SHADER_TRY(state->record(launch));
  SHADER_TRY(state->commands.run());
  state->recorded = std::move(recipe);

  for (const KernelArgument &argument : launch.arguments)
    if (!argument.buffer && argument.copyBack)
      std::copy_n(state->copies[argument.slot].host.data(), argument.size,
                  argument.data);
  Result<std::optional<report::Report>> outcome = state->readReport();
  if (state->draws) {
    SHADER_TRY_LET(picture, state->draw.colors[0].read());
    std::memcpy(launch.pixels, picture.bytes.data(), picture.bytes.size());
  }
  return outcome;
}

Result<std::string> Kernel::describeCoverage() const {
  std::scoped_lock lock(state->mutex);
  return state->arguments.describeCoverage();
}

} // namespace shaderdialect::runner
