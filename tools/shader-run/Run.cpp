#include "ShaderDialect/Run/Run.h"

#include "Job.h"
#include "ShaderDialect/Support/File.h"

#include <algorithm>

namespace shaderdialect::run {
namespace {

using runner::Buffer;
using runner::Device;
using runner::Memory;
using runner::Stage;
using spv::ExecutionModel;

/// Specialization comes first, since it can change sizes and layouts.
Status addShader(Job &job, std::vector<uint32_t> binary) {
  SHADER_TRY_LET(shader, runner::Shader::create(std::move(binary)));
  for (const report::SiteTable &table : shader.reflection.siteTables)
    if (table.address)
      return Error{
          "this shader reports through a device address, which only "
          "its own host can give; compile it without --report-address"};
  for (const std::string &text : job.options.settings) {
    SHADER_TRY_LET(given, Assignment::parse("--set", text));
    for (const auto &constant : shader.reflection.specializationConstants) {
      if (given.name != constant.name &&
          given.name != std::to_string(constant.id))
        continue;
      SHADER_TRY_LET(
          bits, parseScalar(given.value, constant.type).about(given.subject));
      shader.specialization[constant.id] = bits;
      job.specialized.insert(given.name);
    }
  }
  if (!shader.specialization.empty()) {
    SHADER_TRY_LET(reflected,
                   reflection::reflect(shader.binary, shader.specialization));
    shader.reflection = std::move(reflected);
  }
  job.shaders.push_back(std::move(shader));
  return Success{};
}

bool isAmbiguous(const std::vector<Stage> &stages) {
  std::set<ExecutionModel> models;
  for (const Stage &stage : stages)
    models.insert(stage.entry->stage);
  return models.size() != stages.size() ||
         (models.size() > 1 && models.count(ExecutionModel::GLCompute) != 0);
}

Status chooseStages(Job &job) {
  std::vector<Stage> all;
  std::string list;
  for (const runner::Shader &shader : job.shaders) {
    for (const reflection::EntryPoint &entry : shader.reflection.entryPoints) {
      all.push_back({&shader, &entry});
      list +=
          (list.empty() ? "" : ", ") + entry.name + " (" +
          std::string(report::stageName(static_cast<uint32_t>(entry.stage))) +
          ')';
    }
  }
  if (all.empty())
    return Error{"the shader has no entry point"};
  std::vector<std::string> names = job.options.entries;
  if (names.empty() && isAmbiguous(all))
    names = {"main"};
  for (const std::string &name : job.options.entries)
    if (std::none_of(all.begin(), all.end(), [&](const Stage &stage) {
          return stage.entry->name == name;
        }))
      return Error{"no entry point is named '" + name +
                   "'; there are: " + list};
  for (const Stage &stage : all)
    if (names.empty() ||
        std::find(names.begin(), names.end(), stage.entry->name) != names.end())
      job.stages.push_back(stage);
  if (job.stages.empty() || isAmbiguous(job.stages))
    return Error{"choose one compute entry point, or one for each stage of a "
                 "draw, with --entry; there are: " +
                 list};
  return Success{};
}

Status coverImage(Job &job) {
  if (job.stages.size() != 1 || !job.findStage(ExecutionModel::Fragment))
    return Success{};
  SHADER_TRY_LET(shader, runner::makeFullScreenShader(job.stages.front()));
  const runner::Shader &vertex = job.shaders.emplace_back(std::move(shader));
  job.stages.push_back({&vertex, &vertex.reflection.entryPoints.front()});
  return Success{};
}

/// By default there is one workgroup, or enough to cover the picture that a
/// compute shader writes.
Status readGroups(Job &job) {
  runner::Groups &groups = job.draw.groups;
  if (!job.options.groups.empty()) {
    SHADER_TRY_LET(sizes, parseShape(job.options.groups).about("--groups"));
    if (sizes.size() > groups.size())
      return Error{"--groups: there are at most three dimensions"};
    std::copy(sizes.begin(), sizes.end(), groups.begin());
    return Success{};
  }
  for (const View &view : job.views) {
    const Resource &resource = *view.resource;
    if (!job.isCompute() || !resource.picture || !resource.isWritten ||
        view.isTexelBuffer())
      continue;
    runner::Extent extent = resource.picture->extent;
    groups = {extent.width, extent.height, extent.layers};
    for (size_t i = 0; i < groups.size(); ++i)
      groups[i] = (groups[i] - 1) /
                      std::max(job.stages.front().entry->workgroupSize[i], 1U) +
                  1;
    break;
  }
  return Success{};
}

Status bindResource(const Device &device, const runner::Arguments &arguments,
                    runner::Slot slot, uint32_t element, Resource &resource) {
  if (!resource.picture && !resource.sampler) {
    if (!resource.buffer) {
      SHADER_TRY_LET(buffer,
                     Buffer::create(device, resource.bytes, Memory::Device));
      resource.buffer = buffer;
    }
    return arguments.bind(slot, element, *resource.buffer, 0, resource.range);
  }
  std::optional<runner::Sampler> sampler;
  if (resource.sampler) {
    SHADER_TRY_LET(created, runner::Sampler::create(device, *resource.sampler));
    sampler = created;
  }
  if (resource.picture) {
    SHADER_TRY_LET(image, runner::Image::create(device, *resource.picture,
                                                resource.imageOptions));
    resource.image = image;
  }
  return arguments.bind(slot, element,
                        resource.image ? &*resource.image : nullptr,
                        sampler ? &*sampler : nullptr);
}

Status prepareDraw(Job &job, const Device &device,
                   const runner::Pipeline &pipeline) {
  runner::Draw &draw = job.draw;
  runner::Extent extent = draw.extent;
  extent.layers = pipeline.layerCount();
  auto attach = [&](runner::PixelFormat format, const runner::Color &color) {
    return runner::Image::create(
               device, runner::Picture::filled(format, extent, color),
               {runner::ImageOptions::Usage::Attachment, spv::Dim::Dim2D,
                /*arrayed=*/extent.layers != 1})
        .about("--size");
  };
  for (auto [location, format] : pipeline.colorFormats()) {
    SHADER_TRY_LET(image, attach(format, job.clearColor));
    draw.colors.emplace(location, image);
  }
  if (job.pipelineOptions.depthTest) {
    SHADER_TRY_LET(image, attach(runner::kDepthFormat, {1}));
    draw.depth = image;
  }
  for (const auto &[location, bytes] : job.attributes) {
    SHADER_TRY_LET(buffer, Buffer::create(device, bytes, Memory::Device));
    draw.attributes.emplace(location, buffer);
  }
  if (job.indices) {
    SHADER_TRY_LET(buffer,
                   Buffer::create(device, *job.indices, Memory::Device));
    draw.indices = buffer;
  }
  return Success{};
}

Result<Device> openDevice(const Job &job) {
  reflection::Requirements needs =
      runner::getRequirements(job.stages, job.pipelineOptions);
  if (!job.targets.empty())
    needs.addFeature("bufferDeviceAddress");
  return Device::open({job.options.device, needs});
}

Status bindViews(Job &job, const Device &device,
                 const runner::Arguments &arguments) {
  std::set<const Resource *> bound;
  for (const View &view : job.views) {
    Resource &resource = *view.resource;
    if (!resource.isUsed || !bound.insert(&resource).second)
      continue;
    runner::Slot slot{view.binding->set, view.binding->binding};
    SHADER_TRY(bindResource(device, arguments, slot, view.element, resource)
                   .about("cannot bind '" + view.name() + "'"));
    if (resource.isUnwritten)
      SHADER_TRY(arguments.markUnwritten(slot, view.element));
  }
  return Success{};
}

Status execute(Job &job, const Device &device) {
  SHADER_TRY_LET(pipeline, runner::Pipeline::create(device, job.stages,
                                                    job.pipelineOptions));
  SHADER_TRY_LET(arguments, runner::Arguments::create(pipeline));
  SHADER_TRY(placeAddresses(job, device));
  SHADER_TRY(bindViews(job, device, arguments));

  SHADER_TRY_LET(commands, runner::Commands::create(device));
  SHADER_TRY_LET(reportBuffer,
                 Buffer::create(device, job.options.reportBytes, Memory::Device)
                     .about("--report-size"));
  SHADER_TRY(commands.fill(reportBuffer, 0));
  for (runner::Slot slot : job.reportSlots)
    SHADER_TRY(arguments.bind(slot, 0, reportBuffer));
  if (job.isCompute()) {
    SHADER_TRY(
        commands.dispatch(arguments, job.draw.groups, job.pushConstants));
  } else {
    SHADER_TRY(prepareDraw(job, device, pipeline));
    SHADER_TRY(commands.draw(arguments, job.draw, job.pushConstants));
  }
  job.options.onRunning(true);
  Status ran = commands.run();
  job.options.onRunning(false);
  SHADER_TRY(ran);
  SHADER_TRY_LET(coverage, arguments.describeCoverage());
  if (!coverage.empty())
    job.outcome.warnings.push_back(coverage);

  for (const View &view : job.views)
    if (Resource &resource = *view.resource;
        resource.buffer && resource.isWritten)
      SHADER_TRY(resource.buffer->read(0, resource.bytes.data(),
                                       resource.bytes.size()));
  job.reportBytes.resize(reportBuffer.size());
  return reportBuffer.read(0, job.reportBytes.data(), job.reportBytes.size());
}

Status readReport(Job &job, const Device &device) {
  if (!job.options.reportPath.empty())
    SHADER_TRY(writeFile(job.options.reportPath, job.reportBytes));
  std::vector<report::SiteTable> tables;
  for (const runner::Shader &shader : job.shaders)
    tables.insert(tables.end(), shader.reflection.siteTables.begin(),
                  shader.reflection.siteTables.end());
  Result<report::Report> decoded = report::decode(job.reportBytes, tables);
  if (!decoded) {
    // The run has happened, and its first word still says how it ended.
    job.outcome.warnings.push_back("cannot decode the report: " +
                                   decoded.error().message);
    decoded =
        report::decode(std::string_view(job.reportBytes).substr(0, 4), {});
  }
  SHADER_TRY(decoded);
  device.nameBuffers(*decoded);
  job.outcome.report = std::move(*decoded);
  return Success{};
}

} // namespace

const Stage *Job::findStage(ExecutionModel model) const {
  for (const Stage &stage : stages)
    if (stage.entry->stage == model)
      return &stage;
  return nullptr;
}

Result<Outcome> run(std::vector<std::vector<uint32_t>> binaries,
                    const Options &options) {
  if (options.reportBytes < 4)
    return Error{"--report-size: a report buffer has at least 4 bytes"};
  Job job(options);
  for (std::vector<uint32_t> &binary : binaries)
    SHADER_TRY(addShader(job, std::move(binary)));
  SHADER_TRY(chooseStages(job));
  SHADER_TRY(readBuffers(job));
  SHADER_TRY(readSettings(job));
  SHADER_TRY(resolveLinks(job));
  SHADER_TRY(readImages(job));
  SHADER_TRY(readVertices(job));
  SHADER_TRY(readGroups(job));
  SHADER_TRY(coverImage(job));
  SHADER_TRY_LET(outputs, planOutputs(job));
  SHADER_TRY_LET(device, openDevice(job));
  SHADER_TRY(execute(job, device));
  SHADER_TRY(readReport(job, device));
  for (const Output &output : outputs)
    SHADER_TRY(output());
  return std::move(job.outcome);
}

} // namespace shaderdialect::run
