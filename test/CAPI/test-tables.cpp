// test-tables FILE.spv INDEX...: the launches with which test-c-tables.c
// starts, in C++.

#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Report/TableWriter.h"
#include "ShaderDialect/Runner/Pipeline.h"
#include "ShaderDialect/Support/File.h"

#include <iostream>

using namespace shaderdialect;
using namespace shaderdialect::runner;

template <typename T>
static std::string_view asBytes(const std::vector<T> &list) {
  return {reinterpret_cast<const char *>(list.data()), list.size() * sizeof(T)};
}

static Status launch(const Device &device, const Shader &shader,
                     const report::TableWriter &tables, uint64_t weights,
                     uint64_t index) {
  SHADER_TRY_LET(
      pipeline,
      Pipeline::create(device,
                       {{&shader, &shader.reflection.entryPoints.front()}}));
  SHADER_TRY_LET(result,
                 Buffer::create(device, std::string(4, '\0'), Memory::Host));
  SHADER_TRY_LET(dump,
                 Buffer::create(device, std::string(4096, '\0'), Memory::Host));
  SHADER_TRY_LET(
      words, Buffer::create(device, asBytes(tables.write()), Memory::Device));
  SHADER_TRY_LET(arguments, Arguments::create(pipeline));
  for (const reflection::Binding &binding : shader.reflection.bindings)
    SHADER_TRY(arguments.bind({binding.set, binding.binding}, 0,
                              binding.isTables   ? words
                              : binding.isReport ? dump
                                                 : result));
  SHADER_TRY_LET(commands, Commands::create(device));
  SHADER_TRY(commands.dispatch(arguments, {1, 1, 1},
                               asBytes(std::vector{weights, index})));
  SHADER_TRY(commands.run());

  SHADER_TRY_LET(decoded, report::decode({dump.data(), dump.size()},
                                         shader.reflection.siteTables));
  tables.nameBuffers(decoded);
  std::cout << "index " << index << ": "
            << *reinterpret_cast<uint32_t *>(result.data()) << '\n'
            << formatAborts(decoded);
  return Success{};
}

static Status run(int argc, char **argv) {
  SHADER_TRY_LET(bytes, readFile(argv[1], /*limitInMiB=*/256));
  SHADER_TRY_LET(binary, report::readSpirvWords(bytes));
  SHADER_TRY_LET(shader, Shader::create(binary));
  SHADER_TRY_LET(device, Device::open());

  std::vector<uint32_t> values{10, 11, 12, 13, 20, 21, 22, 23};
  SHADER_TRY_LET(pool, Buffer::create(device, asBytes(values), Memory::Device));
  SHADER_TRY_LET(address, pool.address());
  report::TableWriter tables;
  tables.addBuffer(address, 16, "weights");
  tables.addBuffer(address + 16, 16, "biases");

  for (int next = 2; next < argc; ++next)
    SHADER_TRY(launch(device, shader, tables, address, std::stoul(argv[next])));
  return Success{};
}

int main(int argc, char **argv) {
  Status status = run(argc, argv);
  if (!status)
    std::cout << status.error().message << '\n';
  return status ? 0 : 1;
}
