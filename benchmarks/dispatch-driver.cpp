// Lends the Vulkan runner to a script; driver.py is the other end. It needs
// nothing of MLIR, so it can be copied to a machine that has only a GPU.
//
// A request is a line. Where it ends in SIZE, that many bytes follow it. An
// answer is a line with a size, then that many bytes.
//
//   device                       answers its type and name
//   buffer NAME host|device N    makes a buffer of N bytes
//   crowd N                      makes N small buffers that have an address
//   address BUFFER               answers its device address
//   write BUFFER SIZE            sets the start of a buffer
//   read BUFFER                  answers its contents
//   shader NAME SIZE             makes a pipeline of a compute binary
//   report BUFFER SHADER         answers the decoded report, as JSON
//   fill BUFFER WORD             (these four are recorded)
//   copy FROM TO OFFSET N
//   timestamp
//   dispatch SHADER GROUPS REPORT N BUFFER... SIZE
//                                binds set 0 in order; the bytes are pushed
//   submit                       runs the recording; answers its timestamps

#include "Runner/Vulkan.h"
#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Runner/Pipeline.h"

#include <iostream>
#include <sstream>
#include <unistd.h>

using namespace shaderdialect;
using namespace shaderdialect::runner;

namespace {

constexpr uint32_t kTimestampCount = 1024;
constexpr VkDeviceSize kCrowdBufferBytes = 1024;

struct Kernel {
  Shader shader;
  Pipeline pipeline;
};

/// Buffers that nothing uses. They share one allocation, with gaps between.
struct Crowd {
  Owned<VkDeviceMemory> memory;
  std::deque<Owned<VkBuffer>> buffers;
};

class Session {
public:
  Session(Device device, Commands commands)
      : device(std::move(device)), commands(std::move(commands)) {}

  Status serve(const std::string &line);

private:
  template <typename T>
  Result<T> next() {
    T value{};
    if (!(request >> value))
      return Error{"an argument is missing"};
    return value;
  }

  template <typename T>
  Result<const T *> find(const std::map<std::string, T> &objects) {
    SHADER_TRY_LET(name, next<std::string>());
    auto found = objects.find(name);
    if (found == objects.end())
      return Error{"nothing is named '" + name + "'"};
    return &found->second;
  }

  Result<std::string> payload();
  Result<std::string> contents();
  Status createBuffer();
  Status createCrowd();
  Status createKernel();
  Status copy();
  Status dispatch();
  Status decodeReport();
  Status submit();

  Device device;
  Commands commands;
  std::istringstream request;
  std::map<std::string, Buffer> buffers;
  std::deque<Crowd> crowds;
  std::map<std::string, Kernel> kernels;
};

/// What was standard output at the start. Layers print to the new one.
std::FILE *answers = nullptr;

Status answer(std::string_view bytes) {
  std::fprintf(answers, "%zu\n", bytes.size());
  std::fwrite(bytes.data(), 1, bytes.size(), answers);
  std::fflush(answers);
  return Success{};
}

Result<std::string> Session::payload() {
  SHADER_TRY_LET(size, next<uint32_t>());
  std::string bytes(size, '\0');
  if (!std::cin.read(bytes.data(), size))
    return Error{"the input ends early"};
  return std::move(bytes);
}

Result<std::string> Session::contents() {
  SHADER_TRY_LET(buffer, find(buffers));
  std::string bytes(buffer->size(), '\0');
  SHADER_TRY(buffer->read(0, bytes.data(), bytes.size()));
  return bytes;
}

Status Session::createBuffer() {
  SHADER_TRY_LET(name, next<std::string>());
  SHADER_TRY_LET(memory, next<std::string>());
  SHADER_TRY_LET(size, next<uint64_t>());
  buffers.erase(name);
  SHADER_TRY_LET(
      buffer, Buffer::create(device, size,
                             memory == "host" ? Memory::Host : Memory::Device));
  buffers.emplace(name, buffer);
  return Success{};
}

Status Session::createCrowd() {
  SHADER_TRY_LET(count, next<uint32_t>());
  Device::State &vk = *device.state;
  Crowd &crowd = crowds.emplace_back();
  auto info =
      describe<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  info.size = kCrowdBufferBytes;
  info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
               VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  for (uint32_t index = 0; index < count; ++index) {
    Owned<VkBuffer> &buffer = crowd.buffers.emplace_back();
    SHADER_CREATE(vk, Buffer, info, buffer);
    VkMemoryRequirements needs{};
    vk.GetBufferMemoryRequirements(vk.handle, buffer, &needs);
    VkDeviceSize stride = (needs.size / needs.alignment + 1) * needs.alignment;
    needs.size = stride * count;
    if (index == 0)
      SHADER_TRY(allocate(vk, needs, Memory::Device, crowd.memory,
                          /*hasAddress=*/true));
    SHADER_TRY(check(
        vk.BindBufferMemory(vk.handle, buffer, crowd.memory, stride * index),
        "bind a buffer's memory"));
    VkBufferDeviceAddressInfo address{
        VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
    vk.GetBufferDeviceAddress(vk.handle, &address);
  }
  return Success{};
}

Status Session::createKernel() {
  SHADER_TRY_LET(name, next<std::string>());
  SHADER_TRY_LET(bytes, payload());
  SHADER_TRY_LET(binary, report::readSpirvWords(bytes));
  SHADER_TRY(validate(binary));
  SHADER_TRY_LET(shader, Shader::create(binary));
  Stage stage{&shader, &shader.reflection.entryPoints.front()};
  SHADER_TRY_LET(pipeline, Pipeline::create(device, {stage}));
  kernels.insert_or_assign(name, Kernel{std::move(shader), pipeline});
  return Success{};
}

Status Session::copy() {
  SHADER_TRY_LET(from, find(buffers));
  SHADER_TRY_LET(to, find(buffers));
  SHADER_TRY_LET(offset, next<uint64_t>());
  SHADER_TRY_LET(size, next<uint64_t>());
  return commands.copy(*from, 0, *to, offset, size);
}

Status Session::dispatch() {
  SHADER_TRY_LET(kernel, find(kernels));
  SHADER_TRY_LET(groups, next<uint32_t>());
  SHADER_TRY_LET(dump, find(buffers));
  SHADER_TRY_LET(count, next<uint32_t>());
  std::vector<const Buffer *> given;
  for (uint32_t i = 0; i < count; ++i) {
    SHADER_TRY_LET(buffer, find(buffers));
    given.push_back(buffer);
  }
  SHADER_TRY_LET(pushConstants, payload());

  const reflection::Reflection &reflection = kernel->shader.reflection;
  SHADER_TRY_LET(arguments, Arguments::create(kernel->pipeline));
  for (uint32_t index : reflection.entryPoints.front().bindings) {
    const reflection::Binding &binding = reflection.bindings[index];
    // The runner makes the tables itself.
    if (binding.isTables)
      continue;
    bool isGiven =
        !binding.isReport && binding.set == 0 && binding.binding < count;
    SHADER_TRY(arguments.bind({binding.set, binding.binding}, 0,
                              isGiven ? *given[binding.binding] : *dump));
  }
  return commands.dispatch(arguments, {groups, 1, 1}, pushConstants);
}

Status Session::decodeReport() {
  SHADER_TRY_LET(bytes, contents());
  SHADER_TRY_LET(kernel, find(kernels));
  SHADER_TRY_LET(decoded,
                 report::decode(bytes, kernel->shader.reflection.siteTables));
  return answer(report::formatJson(decoded));
}

Status Session::submit() {
  SHADER_TRY(commands.run());
  SHADER_TRY_LET(times, commands.readTimestamps());
  SHADER_TRY(commands.reset());
  return answer({reinterpret_cast<const char *>(times.data()),
                 times.size() * sizeof(double)});
}

Status Session::serve(const std::string &line) {
  request = std::istringstream(line);
  SHADER_TRY_LET(verb, next<std::string>());
  if (verb == "device")
    return answer(device.info().type + ' ' + device.info().name);
  if (verb == "buffer")
    return createBuffer();
  if (verb == "crowd")
    return createCrowd();
  if (verb == "address") {
    SHADER_TRY_LET(buffer, find(buffers));
    SHADER_TRY_LET(address, buffer->address());
    return answer(std::to_string(address));
  }
  if (verb == "write") {
    SHADER_TRY_LET(buffer, find(buffers));
    SHADER_TRY_LET(bytes, payload());
    return buffer->write(0, bytes);
  }
  if (verb == "read") {
    SHADER_TRY_LET(bytes, contents());
    return answer(bytes);
  }
  if (verb == "shader")
    return createKernel();
  if (verb == "report")
    return decodeReport();
  if (verb == "fill") {
    SHADER_TRY_LET(buffer, find(buffers));
    SHADER_TRY_LET(word, next<uint32_t>());
    return commands.fill(*buffer, word);
  }
  if (verb == "copy")
    return copy();
  if (verb == "timestamp")
    return commands.timestamp();
  if (verb == "dispatch")
    return dispatch();
  if (verb == "submit")
    return submit();
  return Error{"unknown request"};
}

Status serveAll(const std::string &selector) {
  SHADER_TRY_LET(device, Device::open({selector, std::nullopt}));
  SHADER_TRY_LET(commands, Commands::create(device, kTimestampCount));
  Session session(device, commands);
  for (std::string line; std::getline(std::cin, line);)
    SHADER_TRY(session.serve(line).about(line));
  return Success{};
}

} // namespace

int main(int argc, char **argv) {
  std::ios::sync_with_stdio(false);
  answers = fdopen(dup(STDOUT_FILENO), "wb");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Status status = serveAll(argc > 1 ? argv[1] : "");
  if (!status)
    std::cerr << "error: " << status.error().message << '\n';
  return status ? 0 : 1;
}
