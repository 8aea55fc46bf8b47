// Buffers without a descriptor, and the device addresses among a job's inputs.

#include "Job.h"

namespace shaderdialect::run {
namespace {

using reflection::Type;

constexpr ValueType kAddressType{ValueType::Kind::Unsigned, 64, 1};

/// A block of nothing but an array of `scalar`, which comes last.
std::vector<Type> makeArrayBlock(ValueType scalar) {
  std::vector<Type> types(3);
  types[0].kind = Type::Kind::Scalar;
  types[0].scalar = scalar;
  types[1].kind = Type::Kind::RuntimeArray;
  types[1].stride = static_cast<uint32_t>(byteSize(scalar));
  types[2].kind = Type::Kind::Struct;
  types[2].members.push_back({"", 1, 0, {}});
  return types;
}

/// A struct may stand a second time without a layout, for local variables.
bool hasLayout(const Type &type) {
  return type.members.size() < 2 ||
         type.members[0].offset != type.members[1].offset;
}

/// The types of a block, which comes last.
Result<std::vector<Type>> findBlock(const Job &job, const std::string &name) {
  if (Result<ValueType> scalar = parseType(name))
    return makeArrayBlock(*scalar);
  std::set<std::string> names;
  for (const runner::Shader &shader : job.shaders) {
    const std::vector<Type> &types = shader.reflection.types;
    for (auto type = types.begin(); type != types.end(); ++type) {
      if (type->name.empty() || !hasLayout(*type))
        continue;
      if (type->name == name)
        return std::vector<Type>(types.begin(), type + 1);
      names.insert(type->name);
    }
  }
  std::string list;
  for (const std::string &known : names)
    list += (list.empty() ? "; it has " : ", ") + known;
  return Error{"'" + name +
               "' is neither a type such as u32 nor a block of the shader" +
               list};
}

Status addMemory(Job &job, const Assignment &given) {
  size_t colon = given.name.find(':');
  std::string name = given.name.substr(0, colon);
  if (name.empty() || name.find_first_of("+-,.[]() \t") != std::string::npos)
    return Error{"a name cannot be empty, or hold a space or any of +-,.[]()"};
  for (const View &view : job.views)
    if (view.name() == name)
      return Error{"'" + name + "' is already the name of a resource"};
  SHADER_TRY_LET(types, findBlock(job, colon == std::string::npos
                                           ? "u32"
                                           : given.name.substr(colon + 1)));
  LooseBuffer &memory = job.memories.emplace_back();
  memory.binding.name = name;
  memory.binding.descriptorType = reflection::DescriptorType::StorageBuffer;
  memory.binding.type = static_cast<reflection::TypeIndex>(types.size() - 1);
  memory.shader.reflection.types = std::move(types);
  Resource &resource = memory.resource;
  View view{&memory.shader, &memory.binding, 0, &resource, false};
  job.views.push_back(view);
  resource.isGiven = true;
  resource.bytes.assign(view.block().type().size, '\0');
  SHADER_TRY_LET(shape, view.block().data().assign(given.value, resource.bytes,
                                                   true, &resource.links));
  resource.shape = std::move(shape);
  return Success{};
}

Status addTargets(Job &job, const Links &links) {
  for (const auto &[at, name] : links) {
    if (job.targets.count(name) != 0)
      continue;
    SHADER_TRY_LET(view, job.findView(name, &View::isBuffer, "buffer")
                             .about("the address '&" + name + "'"));
    job.targets[name] = view;
  }
  return Success{};
}

/// Each link holds its offset, and is forgotten once it holds the address.
Status complete(const Job &job, Links &links, std::string &bytes) {
  for (const auto &[at, name] : std::exchange(links, {})) {
    SHADER_TRY_LET(address, job.targets.at(name)->resource->buffer->address());
    store(bytes, at, kAddressType, address + load(bytes, at, kAddressType));
  }
  return Success{};
}

} // namespace

Status readMemories(Job &job) {
  for (const std::string &text : job.options.memories) {
    SHADER_TRY_LET(given, Assignment::parse("--memory", text));
    SHADER_TRY(addMemory(job, given).about(given.subject));
  }
  return Success{};
}

Status resolveLinks(Job &job) {
  SHADER_TRY(addTargets(job, job.pushLinks));
  for (const View &view : job.views) {
    SHADER_TRY(addTargets(job, view.resource->links));
    if (!view.hasDescriptor)
      job.targets[view.name()] = &view;
  }
  for (const auto &[name, view] : job.targets)
    view->resource->isWritten = true;
  return Success{};
}

Status placeAddresses(Job &job, const runner::Device &device) {
  for (const auto &[name, view] : job.targets) {
    Resource &resource = *view->resource;
    if (resource.buffer)
      continue;
    SHADER_TRY_LET(buffer, runner::Buffer::create(device, resource.bytes.size(),
                                                  runner::Memory::Device)
                               .about("the buffer '" + view->name() + "'"));
    resource.buffer = buffer;
    SHADER_TRY_LET(address, buffer.address(view->name()));
    job.addressed[address] = view;
  }
  SHADER_TRY(complete(job, job.pushLinks, job.pushConstants));
  for (const View &view : job.views)
    SHADER_TRY(complete(job, view.resource->links, view.resource->bytes));
  for (const auto &[address, view] : job.addressed)
    SHADER_TRY(view->resource->buffer->write(0, view->resource->bytes));
  return Success{};
}

std::string nameAddress(const Job &job, uint64_t address) {
  auto after = job.addressed.upper_bound(address);
  if (after == job.addressed.begin())
    return "";
  auto [start, view] = *std::prev(after);
  uint64_t offset = address - start;
  if (offset > view->resource->bytes.size())
    return "";
  return '&' + view->name() + (offset == 0 ? "" : '+' + std::to_string(offset));
}

} // namespace shaderdialect::run
