// A kernel's pipelines, and the commands of one launch.

#include "ShaderDialect/Runner/Kernel.h"
#include "ShaderDialect/Report/Format.h"
#include "Split.h"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace shaderdialect::runner {
namespace {

constexpr PixelFormat kColorFormat{PixelFormat::Kind::Float, 32, 4};
/// As many as a stream has launches under way.
constexpr size_t kSpareArguments = 256;

/// A pipeline, with descriptors that no launch is using.
struct Variant {
  Pipeline pipeline;
  std::vector<Arguments> spare;
};

/// Each launch has a report of its own, and copies all of it to the host. So
/// the report gets no more than can be used, if there is such a bound.
uint64_t limitReport(const std::vector<report::SiteTable> &tables,
                     uint64_t bytes) {
  // Optional records share 3/8 of the buffer, and a path may have two records.
  // That also leaves three slots for each site and path.
  constexpr double kBytesPerWord = 6 * 4;
  double words = 0;
  for (const report::SiteTable &table : tables) {
    std::vector<double> paths(table.functions.size());
    for (size_t i = paths.size(); i-- > 0;) {
      paths[i] = table.functions[i].callers.empty();
      for (const report::CallEdge &edge : table.functions[i].callers)
        paths[i] += paths[edge.caller];
    }
    for (const report::Site &site : table.sites) {
      if (site.isPrint)
        return bytes;
      uint32_t record = report::kRecordFixedWords + table.pathWords;
      for (ValueType value : site.values)
        record += value.components * (value.bits > 32 ? 2 : 1);
      words += paths[site.function] * record;
    }
  }
  // A stripped binary does not say what it reports.
  if (words == 0)
    return bytes;
  return static_cast<uint64_t>(
      std::min(words * kBytesPerWord, static_cast<double>(bytes)));
}

Status recordArgument(Batch &batch, const Arguments &arguments,
                      const KernelArgument &argument,
                      std::vector<Span> &written) {
  if (argument.image || argument.sampler) {
    if (argument.image &&
        argument.image->state->device.state != batch.getDevice().state)
      return Error{"the image belongs to another device"};
    return arguments.bind(argument.slot, 0, argument.image, argument.sampler);
  }
  if (argument.buffer)
    return arguments.bind(argument.slot, 0, *argument.buffer, argument.offset,
                          argument.range);
  SHADER_TRY_LET(span, batch.take(Use::Argument, argument.size));
  std::copy_n(argument.data, span.size, span.data());
  SHADER_TRY(span.upload(batch.commands));
  if (argument.copyBack) {
    written.push_back(span);
    batch.endings.emplace_back(
        [span, data = argument.data](std::vector<Outcome> &) -> Status {
          std::copy_n(span.data(), span.size, data);
          return Success{};
        });
  }
  return arguments.bind(argument.slot, 0, span.memory.buffer, span.offset,
                        span.size);
}

/// A discarded pixel keeps what the attachment held, so each draw has its own.
Status recordDraw(Batch &batch, const Arguments &arguments,
                  const Launch &launch) {
  Draw draw;
  draw.extent = {launch.size[0], launch.size[1]};
  Picture blank{
      kColorFormat, draw.extent,
      std::string(draw.extent.pixelCount() * kColorFormat.pixelBytes(), '\0')};
  SHADER_TRY_LET(image, Image::create(batch.getDevice(), blank,
                                      {ImageOptions::Usage::Attachment}));
  draw.colors[0] = image;
  batch.endings.emplace_back(
      [image, pixels = launch.pixels](std::vector<Outcome> &) -> Status {
        SHADER_TRY_LET(picture, image.read());
        std::memcpy(pixels, picture.bytes.data(), picture.bytes.size());
        return Success{};
      });
  return batch.commands.draw(arguments, draw, launch.pushConstants);
}

} // namespace

struct Kernel::State : std::enable_shared_from_this<State> {
  Status createPipeline();
  Status findReport(uint64_t size);
  Status verify(const std::vector<KernelArgument> &given) const;
  Result<Arguments> lendArguments(Batch &batch, bool isSplit);
  Status recordReport(Batch &batch, const Arguments &arguments,
                      uint64_t tag) const;
  Result<std::optional<Span>> recordSharedTables(Batch &batch,
                                                 const Arguments &arguments);
  Status recordCoverage(Batch &batch, const Span &counts);

  Device device;
  Shader shader;
  bool draws = false;
  std::optional<Slot> reportSlot;
  uint64_t reportBytes = 0;

  /// Guards the next four.
  std::mutex mutex;
  Variant whole, split;
  /// Launches run one after the other, so they share the shadow memory.
  Arguments::State::Tables tables;
  std::string coverage;

  /// For Kernel::launch.
  std::mutex streamMutex;
  Stream stream;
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
  whole.pipeline = pipeline;
  return Success{};
}

Status Kernel::State::findReport(uint64_t size) {
  for (const report::SiteTable &table : shader.reflection.siteTables)
    if (table.address)
      return Error{"a kernel cannot report through a device address"};
  for (uint32_t index : shader.reflection.entryPoints.front().bindings) {
    const reflection::Binding &binding = shader.reflection.bindings[index];
    if (!binding.isReport)
      continue;
    if (size < uint64_t{report::kMinimumWords} * 4)
      return Error{"a kernel's report buffer has at least 64 bytes"};
    reportSlot = {binding.set, binding.binding};
    reportBytes = limitReport(shader.reflection.siteTables, size) / 4 * 4;
    return checkLimit(reportBytes, device.state->limits.maxStorageBufferRange,
                      "the size in bytes of the report buffer");
  }
  return Success{};
}

/// Checks trust the size that a shader states.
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
    if (argument.image || argument.sampler)
      continue;
    uint64_t size =
        argument.buffer
            ? argument.range.value_or(argument.buffer->size() - argument.offset)
            : argument.size;
    uint64_t least = shader.reflection.types[binding.type].size;
    if (size < least)
      return refuse("needs " + std::to_string(least) + " bytes, but has " +
                    std::to_string(size));
  }
  return Success{};
}

/// The batch keeps the kernel, and gives the arguments back on its release.
Result<Arguments> Kernel::State::lendArguments(Batch &batch, bool isSplit) {
  Variant &variant = isSplit ? split : whole;
  std::unique_lock lock(mutex);
  if (!variant.pipeline.state) {
    SHADER_TRY_LET(corrected, addCorrections(shader));
    SHADER_TRY_LET(
        pipeline,
        Pipeline::create(
            device, {{&corrected, &corrected.reflection.entryPoints.front()}}));
    variant.pipeline = pipeline;
  }
  if (variant.spare.empty()) {
    SHADER_TRY_LET(made, Arguments::create(variant.pipeline));
    variant.spare.push_back(made);
  }
  Arguments arguments = std::move(variant.spare.back());
  variant.spare.pop_back();
  lock.unlock();
  auto giveBack = [self = shared_from_this(), &variant, arguments](void *) {
    if (isForked())
      return;
    Arguments::State &state = *arguments.state;
    state.elements.assign(state.elements.size(), {});
    state.tables = {};
    std::scoped_lock guard(self->mutex);
    if (variant.spare.size() < kSpareArguments)
      variant.spare.push_back(arguments);
  };
  batch.commands.state->kept.emplace_back(nullptr, std::move(giveBack));
  return arguments;
}

Status Kernel::State::recordReport(Batch &batch, const Arguments &arguments,
                                   uint64_t tag) const {
  if (!reportSlot)
    return Success{};
  SHADER_TRY_LET(span, batch.take(Use::Report, reportBytes));
  // The numbers in the caller's own tables are not the device's.
  bool namesBuffers = !arguments.state->tables.areGiven;
  batch.endings.emplace_back([=](std::vector<Outcome> &outcomes) -> Status {
    std::array<uint32_t, report::kHeaderWords> header{};
    std::memcpy(header.data(), span.data(), sizeof(header));
    if (header[report::kAbortCount] == 0 && header[report::kPrintCount] == 0)
      return Success{};
    SHADER_TRY_LET(decoded, report::decode({span.data(), span.size},
                                           shader.reflection.siteTables));
    if (namesBuffers)
      device.nameBuffers(decoded);
    outcomes.push_back({tag, 0, std::move(decoded)});
    return Success{};
  });
  return arguments.bind(*reportSlot, 0, span.memory.buffer, span.offset,
                        span.size);
}

/// Returns the counts at the start of the shadow memory, if there is any.
Result<std::optional<Span>>
Kernel::State::recordSharedTables(Batch &batch, const Arguments &arguments) {
  const Pipeline::State &pipeline = *arguments.state->pipeline.state;
  std::optional<Span> counts;
  if (pipeline.tableSlots.empty() || arguments.state->tables.areGiven)
    return counts;
  std::scoped_lock lock(mutex);
  SHADER_TRY_LET(words, layOutTables(*arguments.state, tables));
  // Whoever lets go of these commands waits for them, and the batch runs later.
  if (tables.zeroing.state)
    batch.commands.state->kept.push_back(std::move(tables.zeroing.state));
  SHADER_TRY_LET(span, batch.take(Use::Staging, words.size() * 4));
  std::memcpy(span.data(), words.data(), span.size);
  SHADER_TRY(batch.commands.copy(span.memory.host, span.offset,
                                 tables.memory.buffer, 0, span.size));
  for (Slot slot : pipeline.tableSlots)
    SHADER_TRY(arguments.bind(slot, 0, tables.memory.buffer));
  if (pipeline.tables.count(report::kStampTable) != 0)
    batch.stamps.push_back(span.data() + tables.stampWord * 4);
  if (pipeline.tables.count(report::kAddressTable) != 0 &&
      !batch.addressGeneration)
    batch.addressGeneration = tables.addressGeneration;
  if (tables.shadowWords != 0)
    counts = {tables.memory, tables.capacity * 4,
              uint64_t{report::kShadowCountWords} * 4};
  return counts;
}

Status Kernel::State::recordCoverage(Batch &batch, const Span &counts) {
  SHADER_TRY_LET(span, batch.take(Use::Staging, counts.size));
  batch.endings.emplace_back([this, span](std::vector<Outcome> &) -> Status {
    std::array<uint32_t, report::kShadowCountWords> words{};
    std::memcpy(words.data(), span.data(), sizeof(words));
    std::scoped_lock lock(mutex);
    if (std::string missed = report::describeShadow(words.data());
        !missed.empty())
      coverage = std::move(missed);
    return Success{};
  });
  return batch.commands.copy(counts.memory.buffer, counts.offset,
                             span.memory.host, span.offset, span.size);
}

Status recordLaunch(Batch &batch, const Kernel &kernel, const Launch &launch,
                    uint64_t tag) {
  Kernel::State &state = *kernel.state;
  if (state.device.state != batch.getDevice().state)
    return Error{"the kernel belongs to another device"};
  if (state.draws != (launch.pixels != nullptr))
    return Error{"a fragment kernel needs pixels, and no other takes them"};
  SHADER_TRY(state.verify(launch.arguments));
  bool isSplit = !state.draws && needsSplit(state.device, launch.size);
  SHADER_TRY_LET(arguments, state.lendArguments(batch, isSplit));
  std::vector<Span> written;
  for (const KernelArgument &argument : launch.arguments)
    SHADER_TRY(recordArgument(batch, arguments, argument, written));
  SHADER_TRY(state.recordReport(batch, arguments, tag));
  SHADER_TRY_LET(counts, state.recordSharedTables(batch, arguments));
  if (state.draws)
    SHADER_TRY(recordDraw(batch, arguments, launch));
  else if (isSplit)
    SHADER_TRY(recordParts(batch, state.shader, arguments, launch));
  else
    SHADER_TRY(
        batch.commands.dispatch(arguments, launch.size, launch.pushConstants));
  for (const Span &span : written)
    SHADER_TRY(span.download(batch.commands));
  return counts ? state.recordCoverage(batch, *counts) : Success{};
}

Result<Kernel> Kernel::create(const Device &device,
                              std::vector<uint32_t> binary,
                              uint64_t reportBytes) {
  auto state = std::make_shared<State>();
  state->device = device;
  state->stream = Stream::create(device);
  SHADER_TRY_LET(shader, Shader::create(std::move(binary)));
  state->shader = std::move(shader);
  SHADER_TRY(state->createPipeline());
  SHADER_TRY(state->findReport(reportBytes));
  return Kernel{state};
}

Result<std::optional<report::Report>>
Kernel::launch(const Launch &launch) const {
  SHADER_TRY(checkProcess());
  std::scoped_lock lock(state->streamMutex);
  SHADER_TRY(state->stream.launch(*this, launch, 0));
  SHADER_TRY(state->stream.wait(Stream::Until::End));
  std::vector<Outcome> outcomes = state->stream.takeOutcomes();
  return outcomes.empty() ? std::nullopt : std::move(outcomes.back().report);
}

Result<std::string> Kernel::describeCoverage() const {
  SHADER_TRY(checkProcess());
  std::scoped_lock lock(state->mutex);
  return state->coverage;
}

} // namespace shaderdialect::runner
