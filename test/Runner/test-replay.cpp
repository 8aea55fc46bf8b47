// test-replay SHADER.spv: records two dispatches, and runs them again after
// each change to the device's buffers.

#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Runner/Pipeline.h"
#include "ShaderDialect/Support/File.h"

#include <iostream>

using namespace shaderdialect;
using namespace shaderdialect::runner;

static Status replay(const std::string &path) {
  SHADER_TRY_LET(bytes, readFile(path, 256));
  SHADER_TRY_LET(words, report::readSpirvWords(bytes));
  SHADER_TRY_LET(shader, Shader::create(words));
  SHADER_TRY_LET(device, Device::open());
  SHADER_TRY_LET(
      pipeline, Pipeline::create(
                    device, {{&shader, &shader.reflection.entryPoints.at(0)}}));
  SHADER_TRY_LET(seen,
                 Buffer::create(device, std::string(16, '\0'), Memory::Host));
  SHADER_TRY_LET(arguments, Arguments::create(pipeline));
  SHADER_TRY(arguments.bind({0, 0}, 0, seen));
  SHADER_TRY_LET(commands, Commands::create(device));

  auto record = [&]() -> Status {
    SHADER_TRY(commands.reset());
    SHADER_TRY(commands.dispatch(arguments, {1, 1, 1}));
    return commands.dispatch(arguments, {1, 1, 1});
  };
  auto run = [&](const char *when) {
    Status status = commands.run();
    const auto *values = reinterpret_cast<const uint32_t *>(seen.data());
    std::cout << when << ": ";
    if (status)
      std::cout << "stamps " << values[0] << ' ' << values[1] << ", "
                << values[2] << " entries, destroyed " << values[3] << '\n';
    else
      std::cout << status.error().message << '\n';
  };
  std::vector<Buffer> buffers;
  auto keepBuffers = [&](size_t count) -> Status {
    buffers.clear();
    while (buffers.size() < count) {
      SHADER_TRY_LET(buffer, Buffer::create(device, 4, Memory::Device));
      SHADER_TRY(buffer.address());
      buffers.push_back(buffer);
    }
    return Success{};
  };

  SHADER_TRY(record());
  run("no buffer");
  SHADER_TRY(keepBuffers(1));
  run("one buffer");
  SHADER_TRY(keepBuffers(0));
  run("none again");
  SHADER_TRY(keepBuffers(1000));
  run("many buffers");
  SHADER_TRY(record());
  run("recorded again");
  return Success{};
}

int main(int, char **argv) {
  Status status = replay(argv[1]);
  if (!status)
    std::cerr << "error: " << status.error().message << '\n';
  return status ? 0 : 1;
}
