// Runs many compute binaries on one device, since opening a device takes longer
// than a small shader does.
//
// Each line of the input is a number of workgroups and a path. The answer is a
// line with "RESULT", then JSON with `dst` and the decoded report, then a line
// with "END". DebugPrintf's output comes before it.

#include "ShaderDialect/Report/File.h"
#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Runner/Pipeline.h"

#include <cstring>
#include <iostream>

using namespace shaderdialect;
using namespace shaderdialect::runner;

static constexpr uint32_t kBufferWords = 256;
static constexpr uint32_t kReportWords = 1 << 16;

static Result<Buffer> createBuffer(const Device &device,
                                   const std::vector<uint32_t> &words) {
  std::string_view bytes(reinterpret_cast<const char *>(words.data()),
                         words.size() * sizeof(uint32_t));
  return Buffer::create(device, bytes, Memory::Host);
}

static Result<std::string> run(const Device &device, const std::string &path,
                               uint32_t groups) {
  SHADER_TRY_LET(bytes, readFile(path, /*limitInMiB=*/256));
  SHADER_TRY_LET(binary, report::readSpirvWords(bytes));
  SHADER_TRY_LET(shader, Shader::create(binary));
  const reflection::Reflection &reflection = shader.reflection;
  SHADER_TRY_LET(pipeline,
                 Pipeline::create(device, {Stage{
                                              &shader,
                                              &reflection.entryPoints.front(),
                                          }}));

  std::vector<uint32_t> words(kBufferWords);
  SHADER_TRY_LET(dst, createBuffer(device, words));
  for (uint32_t i = 0; i < kBufferWords; ++i)
    words[i] = (i * 2654435761U) >> 7 & 0xffff;
  SHADER_TRY_LET(src, createBuffer(device, words));
  SHADER_TRY_LET(dump,
                 createBuffer(device, std::vector<uint32_t>(kReportWords)));

  SHADER_TRY_LET(arguments, Arguments::create(pipeline));
  for (uint32_t index : reflection.entryPoints.front().bindings) {
    const reflection::Binding &binding = reflection.bindings[index];
    // The runner makes those.
    if (binding.isTables)
      continue;
    const Buffer &buffer = binding.isReport       ? dump
                           : binding.binding == 0 ? src
                                                  : dst;
    SHADER_TRY(arguments.bind({binding.set, binding.binding}, 0, buffer));
  }
  SHADER_TRY_LET(commands, Commands::create(device));
  SHADER_TRY(commands.dispatch(arguments, {groups, 1, 1}));
  SHADER_TRY(commands.run());

  SHADER_TRY_LET(decoded, report::decode({dump.data(), dump.size()},
                                         reflection.siteTables));
  std::memcpy(words.data(), dump.data(), sizeof(uint32_t));
  std::string json = "{\"word0\": " + std::to_string(words[0]) + ", \"dst\": [";
  std::memcpy(words.data(), dst.data(), dst.size());
  for (uint32_t i = 0; i < kBufferWords; ++i)
    json += (i ? ", " : "") + std::to_string(words[i]);
  return json + "], \"report\": " + report::formatJson(decoded) + "}";
}

static Status runAll() {
  SHADER_TRY_LET(device, Device::open());
  uint32_t groups = 0;
  std::string path;
  while (std::cin >> groups >> std::ws && std::getline(std::cin, path)) {
    SHADER_TRY_LET(json, run(device, path, groups));
    std::cout << "\nRESULT\n" << json << "\nEND" << std::endl;
  }
  return Success{};
}

int main() {
  Status status = runAll();
  if (!status)
    std::cerr << "error: " << status.error().message << '\n';
  return status ? 0 : 1;
}
