// The descriptors of a job, and the inputs that have a block's layout.

#include "Job.h"
#include "ShaderDialect/Report/Tables.h"

#include <algorithm>

namespace shaderdialect::run {
namespace {

using reflection::Binding;
using reflection::DescriptorType;
using reflection::MemrefParameter;
using Kind = reflection::Type::Kind;

constexpr uint32_t kMaximumDescriptors = 1 << 16;

std::string formatSlot(const Binding &binding) {
  return std::to_string(binding.set) + ':' + std::to_string(binding.binding);
}

/// A runtime array is as long as `--descriptor-count` says, or else as the
/// inputs that name its elements need.
uint32_t countDescriptors(Job &job, const runner::Shader &shader,
                          const Binding &binding) {
  if (binding.count != 0)
    return binding.count;
  uint64_t count = 1;
  const Options &options = job.options;
  for (const auto *list :
       {&options.buffers, &options.images, &options.samplers, &options.levels,
        &options.samples, &options.ranges}) {
    for (const std::string &text : *list) {
      std::vector<std::string_view> words = findWords(text, "[]");
      if (words.size() > 2 &&
          (words[0] == binding.name || words[0] == formatSlot(binding) ||
           words[0] == shader.reflection.types[binding.type].name))
        count =
            std::max(count, std::min<uint64_t>(parseCount(words[1]).value_or(0),
                                               kMaximumDescriptors) +
                                1);
    }
  }
  return job.pipelineOptions.descriptorCounts
      .try_emplace({binding.set, binding.binding}, count)
      .first->second;
}

Status addViews(Job &job, const runner::Shader &shader, const Binding &binding,
                bool isUsed) {
  runner::Slot slot{binding.set, binding.binding};
  if (binding.isReport) {
    if (isUsed)
      job.reportSlots.insert(slot);
    return Success{};
  }
  // The runner makes the tables, unless the user gives them.
  if (binding.isTables &&
      std::none_of(job.options.buffers.begin(), job.options.buffers.end(),
                   [&](const std::string &text) {
                     return startsWith(text, formatSlot(binding) + '=') ||
                            startsWith(text, binding.name + '=');
                   }))
    return Success{};
  // Another entry point may use the same slot for something else.
  if (!isUsed && job.resources.count({slot, 0}) != 0)
    return Success{};
  uint32_t count = countDescriptors(job, shader, binding);
  if (count == 0 || count > kMaximumDescriptors)
    return Error{"'" + binding.name + "' must have 1 to " +
                 std::to_string(kMaximumDescriptors) + " descriptors"};
  for (uint32_t element = 0; element < count; ++element) {
    Resource &resource = job.resources[{slot, element}];
    resource.isUsed |= isUsed;
    resource.isWritten |= isUsed && !binding.readonly;
    job.views.push_back({&shader, &binding, element, &resource});
  }
  return Success{};
}

Status listViews(Job &job) {
  for (const runner::Stage &stage : job.stages)
    for (uint32_t index : stage.entry->bindings)
      SHADER_TRY(addViews(job, *stage.shader,
                          stage.shader->reflection.bindings[index], true));
  for (const runner::Shader &shader : job.shaders)
    for (const Binding &binding : shader.reflection.bindings)
      SHADER_TRY(addViews(job, shader, binding, false));
  for (const View &view : job.views)
    if (view.resource->isUsed &&
        job.reportSlots.count({view.binding->set, view.binding->binding}) != 0)
      return Error{"'" + view.name() + "' and the report buffer are both at " +
                   formatSlot(*view.binding) +
                   "; move it with --report-binding"};
  return Success{};
}

Status assignBuffer(Job &job, const Assignment &given) {
  Result<const View *> view =
      job.findView(given.name, &View::isBuffer, "buffer");
  if (auto texels = job.findView(given.name, &View::isTexelBuffer, "buffer"))
    return assignTexels(**texels, given.value);
  // An optimizer removes a binding that nothing reads.
  if (!view && given.name.find(':') != std::string::npos &&
      given.name.find_first_not_of("0123456789:") == std::string::npos) {
    job.outcome.warnings.push_back("the shader has no buffer at " + given.name);
    return Success{};
  }
  SHADER_TRY(view);
  Resource &resource = *(*view)->resource;
  if (std::exchange(resource.isGiven, true))
    return Error{"it is given twice"};
  if (given.value == "unwritten") {
    resource.isUnwritten = true;
    resource.isGiven = false;
    return Success{};
  }
  resource.bytes.assign((*view)->block().type().size, '\0');
  SHADER_TRY_LET(shape,
                 (*view)->block().data().assign(given.value, resource.bytes,
                                                true, &resource.links));
  resource.shape = std::move(shape);
  return Success{};
}

Status assignShape(Job &job, const Assignment &given) {
  SHADER_TRY_LET(view, job.findView(given.name, &View::isBuffer, "buffer"));
  SHADER_TRY_LET(shape, parseShape(given.value));
  Resource &resource = *view->resource;
  Place data = view->block().data();
  if (!std::exchange(resource.isGiven, true)) {
    resource.bytes.assign(view->block().type().size, '\0');
    SHADER_TRY(data.assign("zeros:" + given.value, resource.bytes, true));
  }
  uint64_t elements = data.partCount(resource.bytes.size());
  if (product(shape) != elements &&
      product(shape) != data.scalarCount(resource.bytes.size()))
    return Error{"the buffer has " + std::to_string(elements) +
                 " elements, not " + std::to_string(product(shape))};
  resource.shape = std::move(shape);
  return Success{};
}

Status assignRange(Job &job, const Assignment &given) {
  SHADER_TRY_LET(view, job.findView(given.name, &View::isBuffer, "buffer"));
  Resource &resource = *view->resource;
  if (!view->hasDescriptor)
    return Error{"it has no descriptor"};
  resource.range = parseCount(given.value);
  if (!resource.range || *resource.range > resource.bytes.size())
    return Error{"expected a number of bytes, up to the buffer's " +
                 std::to_string(resource.bytes.size())};
  return Success{};
}

Status finishBuffer(const View &view) {
  Resource &resource = *view.resource;
  Place data = view.block().data();
  bool isRuntime = data.type().kind == Kind::RuntimeArray;
  uint64_t fixedBytes = view.block().type().size;
  if (!resource.isGiven && resource.bytes.size() <= fixedBytes) {
    resource.bytes.assign(fixedBytes, '\0');
    if (isRuntime)
      SHADER_TRY(data.assign("zeros:" + std::to_string(kDefaultElements),
                             resource.bytes, true));
  }
  if (resource.bytes.size() < fixedBytes) {
    // Only a shader that reads its set's table can keep within a short range.
    if (view.shader->reflection.tables.count(report::kFirstSetTable +
                                             view.binding->set) == 0)
      return Error{"it has " + std::to_string(resource.bytes.size()) +
                   " bytes, but the shader needs " +
                   std::to_string(fixedBytes)};
    resource.range = resource.range.value_or(resource.bytes.size());
    resource.bytes.resize(fixedBytes);
  }
  if (resource.bytes.empty() && isRuntime && data.type().stride == 1)
    return Error{"Vulkan cannot bind an empty array of bytes"};
  return Success{};
}

/// A buffer that the user did not give is a square, or has sides of 4.
std::optional<uint64_t> deduceParameter(const MemrefParameter &parameter,
                                        const View &view, size_t sizeCount) {
  if (parameter.kind == MemrefParameter::Kind::Offset)
    return 0;
  const Resource &resource = *view.resource;
  bool isSize = parameter.kind == MemrefParameter::Kind::Size;
  if (!resource.isGiven)
    return !isSize ? 1 : sizeCount == 1 ? 16 : 4;
  uint64_t elements = view.block().data().partCount(resource.bytes.size());
  Shape shape = resource.shape.empty() ? Shape{elements} : resource.shape;
  // The last dimension of a .npy file may be that of a vector.
  if (product(shape) != elements && shape.size() > 1)
    shape.pop_back();
  if (parameter.dimension >= shape.size())
    return std::nullopt;
  return isSize ? shape[parameter.dimension]
                : product(shape, parameter.dimension + 1);
}

Status fillMemrefParameters(Job &job, const runner::Shader &shader,
                            const reflection::PushConstants &block) {
  Place place(shader.reflection.types, block.type);
  for (const MemrefParameter &parameter : block.memrefParameters) {
    const std::string &name = place.type().members[parameter.member].name;
    auto view = job.findView(parameter.buffer, &View::isBuffer, "buffer");
    bool isSet = std::any_of(
        job.options.settings.begin(), job.options.settings.end(),
        [&](const std::string &text) { return startsWith(text, name + '='); });
    if (!view || isSet)
      continue;
    size_t sizeCount = std::count_if(
        block.memrefParameters.begin(), block.memrefParameters.end(),
        [&](const MemrefParameter &other) {
          return other.buffer == parameter.buffer &&
                 other.kind == MemrefParameter::Kind::Size;
        });
    std::optional<uint64_t> value =
        deduceParameter(parameter, **view, sizeCount);
    if (!value)
      return Error{"'" + parameter.buffer + "' has at least " +
                   std::to_string(parameter.dimension + 1) +
                   " dimensions; give them with --shape " + parameter.buffer +
                   "=4x8, or use a .npy file of that shape"};
    SHADER_TRY(place.part(parameter.member)
                   .assign(std::to_string(*value), job.pushConstants, false));
  }
  return Success{};
}

/// A block and the bytes that hold it.
struct Target {
  Place block;
  std::string *bytes = nullptr;
  Links *links = nullptr;
  /// What follows the block's name in a setting that starts with it.
  std::optional<std::string_view> path;
};

std::vector<Target> listTargets(Job &job, std::string_view name) {
  std::vector<Target> targets;
  for (const runner::Stage &stage : job.stages) {
    const reflection::Reflection &reflected = stage.shader->reflection;
    if (!stage.entry->pushConstants)
      continue;
    const auto &block = reflected.pushConstants[*stage.entry->pushConstants];
    Target target{
        {reflected.types, block.type}, &job.pushConstants, &job.pushLinks, {}};
    for (const std::string &alias :
         {std::string("push"), block.name, target.block.type().name})
      if (!alias.empty() && (name == alias || startsWith(name, alias + '.') ||
                             startsWith(name, alias + '[')))
        target.path = name.substr(alias.size());
    targets.push_back(target);
  }
  // A buffer of --memory has its values, and is often named like the pointer to
  // it.
  for (const View &view : job.views)
    if (view.isBuffer() && (view.hasDescriptor || view.name() != name))
      targets.push_back({view.block(), &view.resource->bytes,
                         &view.resource->links, view.match(name)});
  return targets;
}

/// A name that starts with a block's is looked for there; any other, in all.
Status applySetting(Job &job, const Assignment &given) {
  std::vector<Target> targets = listTargets(job, given.name);
  bool isFound = job.specialized.count(given.name) != 0;
  for (bool isQualified : {true, false}) {
    for (const Target &target : targets) {
      std::optional<std::string_view> path = given.name;
      if (isQualified)
        path = target.path;
      auto place =
          path ? target.block.find(*path, target.bytes->size()) : std::nullopt;
      if (!place)
        continue;
      SHADER_TRY(
          place->assign(given.value, *target.bytes, false, target.links));
      isFound = true;
    }
    if (isFound)
      return Success{};
  }
  std::set<std::string> names;
  for (const Target &target : targets)
    for (const reflection::Member &member : target.block.type().members)
      names.insert(member.name);
  for (const runner::Shader &shader : job.shaders)
    for (const auto &constant : shader.reflection.specializationConstants)
      names.insert(constant.name.empty() ? std::to_string(constant.id)
                                         : constant.name);
  names.erase("");
  std::string list;
  for (const std::string &name : names)
    list += (list.empty() ? "; it has " : ", ") + name;
  return Error{"the shader has no such member or specialization constant" +
               list};
}

} // namespace

Result<Assignment> Assignment::parse(const char *flag,
                                     const std::string &text) {
  size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    return Error{std::string(flag) + " takes NAME=VALUE, not '" + text + "'"};
  std::string name = text.substr(0, equals);
  return Assignment{name, text.substr(equals + 1), flag + (' ' + name)};
}

bool View::isBuffer() const {
  return binding->descriptorType == DescriptorType::StorageBuffer ||
         binding->descriptorType == DescriptorType::UniformBuffer;
}

bool View::isImage() const {
  return binding->descriptorType >= DescriptorType::CombinedImageSampler &&
         binding->descriptorType <= DescriptorType::StorageTexelBuffer;
}

bool View::isTexelBuffer() const {
  return isImage() && block().type().image.dim == spv::Dim::Buffer;
}

bool View::hasSampler() const {
  return binding->descriptorType <= DescriptorType::CombinedImageSampler;
}

std::string View::name() const {
  return (binding->name.empty() ? formatSlot(*binding) : binding->name) +
         (binding->count == 1 ? "" : '[' + std::to_string(element) + ']');
}

std::optional<std::string_view> View::match(std::string_view text) const {
  for (std::string alias :
       {binding->name, formatSlot(*binding), block().type().name}) {
    if (alias.empty() || (!hasDescriptor && alias != binding->name))
      continue;
    if (binding->count != 1)
      alias += '[' + std::to_string(element) + ']';
    if (text == alias || startsWith(text, alias + '.') ||
        startsWith(text, alias + '['))
      return text.substr(alias.size());
  }
  return std::nullopt;
}

Result<const View *> Job::findView(std::string_view name,
                                   bool (View::*is)() const,
                                   const char *kind) const {
  // A variable's own name comes before the name of another's block.
  for (const View &view : views)
    if ((view.*is)() && view.name() == name)
      return &view;
  std::string list;
  for (const View &view : views) {
    if (!(view.*is)())
      continue;
    if (view.match(name) == std::string_view())
      return &view;
    if (view.element < 2)
      list += (list.empty() ? "; it has " : ", ") + view.name();
    if (view.element < 2 && view.hasDescriptor && !view.binding->name.empty())
      list += " (" + formatSlot(*view.binding) + ')';
  }
  return Error{std::string("the shader has no such ") + kind + list};
}

Status readBuffers(Job &job) {
  SHADER_TRY(listViews(job));
  for (const std::string &text : job.options.buffers) {
    SHADER_TRY_LET(given, Assignment::parse("--buffer", text));
    SHADER_TRY(assignBuffer(job, given).about(given.subject));
  }
  for (const std::string &text : job.options.shapes) {
    SHADER_TRY_LET(given, Assignment::parse("--shape", text));
    SHADER_TRY(assignShape(job, given).about(given.subject));
  }
  for (const View &view : job.views)
    if (view.isBuffer())
      SHADER_TRY(finishBuffer(view).about("the buffer '" + view.name() + "'"));
  SHADER_TRY(readMemories(job));
  for (const std::string &text : job.options.ranges) {
    SHADER_TRY_LET(given, Assignment::parse("--range", text));
    SHADER_TRY(assignRange(job, given).about(given.subject));
  }
  return Success{};
}

Status readSettings(Job &job) {
  for (const runner::Stage &stage : job.stages) {
    const reflection::Reflection &reflected = stage.shader->reflection;
    if (!stage.entry->pushConstants)
      continue;
    const auto &block = reflected.pushConstants[*stage.entry->pushConstants];
    uint64_t size = (reflected.types[block.type].size + 3) / 4 * 4;
    job.pushConstants.resize(
        std::max<uint64_t>(job.pushConstants.size(), size));
    SHADER_TRY(fillMemrefParameters(job, *stage.shader, block));
  }
  for (const std::string &text : job.options.settings) {
    SHADER_TRY_LET(given, Assignment::parse("--set", text));
    SHADER_TRY(applySetting(job, given).about(given.subject));
  }
  return Success{};
}

} // namespace shaderdialect::run
