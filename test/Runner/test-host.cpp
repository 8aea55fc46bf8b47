// A host on the runner's own API, as an engine would write one.
//
// usage: test-host REPORT_BYTES GROUPS LAUNCHES DUMP SHADER.spv...
//
// Launches each shader that many times. All share one report buffer, which is a
// range between guard words, and one buffer of 256 words at their other
// bindings. Saves the range, and prints the first shared word.

#include "ShaderDialect/Report/File.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Runner/Pipeline.h"

#include <iostream>

using namespace shaderdialect;
using namespace shaderdialect::runner;

namespace {

constexpr size_t kGuardBytes = 4096;

struct Host {
  Device device;
  Buffer report;
  Buffer data;
  uint32_t groups = 0;
  unsigned long launches = 0;

  Status launch(const std::string &path) const {
    SHADER_TRY_LET(bytes, readFile(path, 256));
    SHADER_TRY_LET(words, report::readSpirvWords(bytes));
    SHADER_TRY_LET(shader, Shader::create(words));
    SHADER_TRY_LET(
        pipeline,
        Pipeline::create(device,
                         {{&shader, &shader.reflection.entryPoints.at(0)}}));
    SHADER_TRY_LET(arguments, Arguments::create(pipeline));
    SHADER_TRY_LET(commands, Commands::create(device, 2));
    if (commands.dispatch(arguments, {1, 1, 1}))
      return Error{"a dispatch with nothing bound was recorded"};

    auto bindAll = [&]() -> Status {
      for (const reflection::Binding &binding : shader.reflection.bindings) {
        Slot slot{binding.set, binding.binding};
        // A stripped binary no longer says which binding is the report.
        SHADER_TRY(binding.isReport || binding.name.empty()
                       ? arguments.bind(slot, 0, report, kGuardBytes,
                                        report.size() - 2 * kGuardBytes)
                       : arguments.bind(slot, 0, data));
      }
      return Success{};
    };
    SHADER_TRY(bindAll());
    SHADER_TRY(commands.timestamp());
    SHADER_TRY(commands.dispatch(arguments, {groups, 1, 1}));
    SHADER_TRY(commands.timestamp());
    for (unsigned long i = 0; i < launches; ++i) {
      SHADER_TRY(bindAll());
      SHADER_TRY(commands.run());
    }
    SHADER_TRY_LET(times, commands.readTimestamps());
    if (times.size() != 2 || times[1] <= times[0])
      return Error{"the timestamps do not advance"};
    const reflection::Binding &first = shader.reflection.bindings.at(0);
    SHADER_TRY(arguments.bind({first.set, first.binding}, 0, data, 0, 4));
    if (commands.run())
      return Error{"a recording ran after its arguments had changed"};
    return Success{};
  }
};

Status runAll(const std::vector<std::string> &arguments) {
  std::string guard(kGuardBytes, '\xa5');
  size_t reportBytes = std::stoul(arguments.at(0));
  SHADER_TRY_LET(device, Device::open());
  SHADER_TRY_LET(report,
                 Buffer::create(device,
                                guard + std::string(reportBytes, '\0') + guard,
                                Memory::Host));
  SHADER_TRY_LET(
      data, Buffer::create(device, std::string(1024, '\0'), Memory::Device));
  Host host{device, report, data,
            static_cast<uint32_t>(std::stoul(arguments.at(1))),
            std::stoul(arguments.at(2))};
  for (size_t i = 4; i < arguments.size(); ++i)
    SHADER_TRY(host.launch(arguments[i]));

  std::string_view all(report.data(), report.size());
  if (all.substr(0, kGuardBytes) != guard ||
      all.substr(kGuardBytes + reportBytes) != guard)
    return Error{"a guard word was overwritten"};
  uint32_t first = 0;
  SHADER_TRY(data.read(0, reinterpret_cast<char *>(&first), sizeof(first)));
  std::cout << "first word: " << first << '\n';
  return writeFile(arguments.at(3), all.substr(kGuardBytes, reportBytes));
}

} // namespace

int main(int argc, char **argv) {
  Status status = runAll({argv + 1, argv + argc});
  if (!status)
    std::cerr << "error: " << status.error().message << '\n';
  return status ? 0 : 1;
}
