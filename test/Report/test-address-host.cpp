// A host for shaders that report through a device address.
//
// usage: test-address-host REPORT_WORDS DUMP TABLES SHADER.spv...
//
// Runs one compute shader, or draws 4x4 pixels with the others. Every binding
// gets a buffer of 16 words, which count from 100 and are printed afterwards,
// and the push constants are words that count from 1. TABLES is like `1,2;;3`.
// With `null` for REPORT_WORDS the root's address is zero.

#include "ShaderDialect/Report/Format.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Support/File.h"
#include "Vulkan.h"

#include <cstring>
#include <deque>
#include <iostream>
#include <numeric>
#include <sstream>

using namespace shaderdialect;
using namespace shaderdialect::runner;
using Words = std::vector<uint32_t>;

namespace {

constexpr uint32_t kCommand = 77;
constexpr uint32_t kGuard = 0xa5a5a5a5;
constexpr size_t kArenaWords = 1 << 16;

std::string_view asBytes(const Words &words) {
  return {reinterpret_cast<const char *>(words.data()), words.size() * 4};
}

Words count(size_t size, uint32_t first) {
  Words words(size);
  std::iota(words.begin(), words.end(), first);
  return words;
}

/// Mapped memory with an address, and a guard word after each part of it.
struct Arena {
  Status create(const Device::State &vk) {
    auto info =
        describe<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = kArenaWords * 4;
    info.usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    SHADER_CREATE(vk, Buffer, info, buffer);
    VkMemoryRequirements needs{};
    vk.GetBufferMemoryRequirements(vk.handle, buffer, &needs);
    auto flags = describe<VkMemoryAllocateFlagsInfo>(
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
    flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
    auto allocation =
        describe<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    allocation.pNext = &flags;
    allocation.allocationSize = needs.size;
    while (!(needs.memoryTypeBits >> allocation.memoryTypeIndex & 1) ||
           !(vk.memory.memoryTypes[allocation.memoryTypeIndex].propertyFlags &
             VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
      ++allocation.memoryTypeIndex;
    SHADER_TRY(
        check(vk.AllocateMemory(vk.handle, &allocation, nullptr,
                                memory.receive(vk.handle, vk.FreeMemory)),
              "allocate"));
    SHADER_TRY(
        check(vk.BindBufferMemory(vk.handle, buffer, memory, 0), "bind"));
    auto query = describe<VkBufferDeviceAddressInfo>(
        VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO);
    query.buffer = buffer;
    start = reinterpret_cast<PFN_vkGetBufferDeviceAddress>(
        vk.instance->GetDeviceProcAddr(vk.handle, "vkGetBufferDeviceAddress"))(
        vk.handle, &query);
    return check(vk.MapMemory(vk.handle, memory, 0, VK_WHOLE_SIZE, 0,
                              reinterpret_cast<void **>(&words)),
                 "map");
  }

  /// Returns the address of a copy of `part`, which is zero if that is empty.
  uint64_t add(const Words &part) {
    size_t first = guards.empty() ? 0 : guards.back() + 1;
    std::copy(part.begin(), part.end(), words + first);
    guards.push_back(first + part.size());
    words[guards.back()] = kGuard;
    return part.empty() ? 0 : start + first * 4;
  }

  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> buffer;
  uint64_t start = 0;
  uint32_t *words = nullptr;
  std::vector<size_t> guards;
};

/// Lays out the report buffer first, and returns the address of the root.
uint64_t addRoot(Arena &arena, size_t reportWords, const std::string &tables) {
  Words root;
  auto add = [&](const Words &part) {
    uint64_t address = arena.add(part);
    root.insert(root.end(),
                {static_cast<uint32_t>(address),
                 static_cast<uint32_t>(address >> 32), countOf(part)});
  };
  add(Words(reportWords));
  root.push_back(kCommand);
  std::istringstream all(tables + ';');
  for (std::string table; std::getline(all, table, ';');) {
    Words words;
    std::istringstream numbers(table);
    for (std::string number; std::getline(numbers, number, ',');)
      words.push_back(std::stoul(number));
    add(words);
  }
  return arena.add(root);
}

/// Puts the address where the shader's reflection says that it is read.
void passAddress(uint64_t root, Shader &shader, Words &pushed) {
  auto getHalf = [&](const std::string &name) -> std::optional<uint32_t> {
    if (name == "shader_root_low")
      return static_cast<uint32_t>(root);
    if (name == "shader_root_high")
      return static_cast<uint32_t>(root >> 32);
    return std::nullopt;
  };
  for (const auto &constant : shader.reflection.specializationConstants)
    if (std::optional<uint32_t> half = getHalf(constant.name))
      shader.specialization[constant.id] = *half;
  for (const auto &block : shader.reflection.pushConstants)
    for (const auto &member : shader.reflection.types[block.type].members) {
      size_t end =
          (member.offset + shader.reflection.types[member.type].size) / 4;
      while (pushed.size() < end)
        pushed.push_back(countOf(pushed) + 1);
      if (std::optional<uint32_t> half = getHalf(member.name))
        pushed[member.offset / 4] = *half;
    }
}

Status launch(const Device &device, const std::deque<Shader> &shaders,
              const Words &pushed) {
  std::vector<Stage> stages;
  for (const Shader &shader : shaders)
    for (const reflection::EntryPoint &entry : shader.reflection.entryPoints)
      stages.push_back({&shader, &entry});
  SHADER_TRY_LET(pipeline, Pipeline::create(device, stages));
  SHADER_TRY_LET(arguments, Arguments::create(pipeline));
  Words data = count(16, 100);
  SHADER_TRY_LET(buffer, Buffer::create(device, asBytes(data), Memory::Host));
  for (const Stage &stage : stages)
    for (uint32_t index : stage.entry->bindings) {
      const reflection::Binding &binding =
          stage.shader->reflection.bindings[index];
      if (binding.isReport)
        return Error{"reflection lists a binding for the report"};
      SHADER_TRY(arguments.bind({binding.set, binding.binding}, 0, buffer));
    }

  SHADER_TRY_LET(commands, Commands::create(device));
  if (stages.front().entry->stage == spv::ExecutionModel::GLCompute) {
    SHADER_TRY(commands.dispatch(arguments, {1, 1, 1}, asBytes(pushed)));
  } else {
    Draw draw;
    draw.extent = {4, 4};
    for (auto [location, format] : pipeline.colorFormats()) {
      SHADER_TRY_LET(
          image, Image::create(device, Picture::filled(format, draw.extent, {}),
                               {ImageOptions::Usage::Attachment}));
      draw.colors.emplace(location, image);
    }
    SHADER_TRY(commands.draw(arguments, draw, asBytes(pushed)));
  }
  SHADER_TRY(commands.run());
  std::memcpy(data.data(), buffer.data(), buffer.size());
  for (uint32_t word : data)
    std::cout << word << ' ';
  return Success{};
}

Status run(const std::vector<std::string> &arguments) {
  std::deque<Shader> shaders;
  reflection::Requirements needs;
  for (size_t i = 3; i < arguments.size(); ++i) {
    SHADER_TRY_LET(bytes, readFile(arguments[i], 256));
    SHADER_TRY_LET(words, report::readSpirvWords(bytes));
    SHADER_TRY_LET(shader, Shader::create(words));
    needs.merge(shader.reflection.requirements);
    shaders.push_back(std::move(shader));
  }
  SHADER_TRY_LET(device, Device::open({"", needs}));
  Arena arena;
  SHADER_TRY(arena.create(*device.state));
  bool isNull = arguments.at(0) == "null";
  size_t reportWords = isNull ? 1 : std::stoul(arguments[0]);
  uint64_t root = addRoot(arena, reportWords, arguments.at(2));
  Words pushed;
  for (Shader &shader : shaders)
    passAddress(isNull ? 0 : root, shader, pushed);
  SHADER_TRY(launch(device, shaders, pushed));
  for (size_t guard : arena.guards)
    if (arena.words[guard] != kGuard)
      return Error{"a guard word was overwritten"};
  return writeFile(arguments[1],
                   asBytes({arena.words, arena.words + reportWords}));
}

} // namespace

int main(int argc, char **argv) {
  Status status = run({argv + 1, argv + argc});
  if (!status)
    std::cerr << "error: " << status.error().message << '\n';
  return status ? 0 : 1;
}
