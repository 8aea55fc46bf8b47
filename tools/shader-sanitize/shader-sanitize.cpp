// Runs any program with the sanitizer's Vulkan layer.

#include "Findings/Patterns.h"
#include "Supervisor.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

using namespace shaderdialect;
using namespace shaderdialect::layer;
namespace fs = std::filesystem;

static std::string getFlag(const SettingInfo &info) {
  std::string flag = "--" + std::string(info.key);
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag;
}

static void printHelp() {
  std::puts("Usage: shader-sanitize [FLAG...] [--] PROGRAM [ARGUMENT...]\n\n"
            "Runs a Vulkan program, and reports what fails in its shaders.\n");
  for (const SettingInfo &info : getSettingInfos())
    std::printf("  %-26s %s\n",
                (getFlag(info) + ' ' + std::string(info.value)).c_str(),
                std::string(info.help).c_str());
  std::printf("\nThe kinds are:");
  for (const std::string &kind : getKinds())
    std::printf(" %s", kind.c_str());
  std::puts("\n\nThe exit status is the program's own if that is not 0. "
            "Otherwise it is 2 after an\nerror finding, and 1 if the program "
            "cannot be started.");
}

/// Reads the flags, and leaves `next` at the program.
static Result<SettingValues> readFlags(char **&next) {
  SettingValues values;
  while (*next && **next == '-') {
    std::string argument = *next++;
    if (argument == "--")
      break;
    if (argument == "--help" || argument == "-h") {
      printHelp();
      std::exit(0);
    }
    if (argument == "--version") {
      std::puts("shader-sanitize " SHADER_VERSION);
      std::exit(0);
    }
    size_t equals = argument.find('=');
    std::string flag = argument.substr(0, equals);
    const auto &infos = getSettingInfos();
    auto info = std::find_if(infos.begin(), infos.end(), [&](const auto &info) {
      return getFlag(info) == flag;
    });
    if (info == infos.end())
      return Error{"there is no flag " + flag + "; --help lists them"};
    std::string value = equals != std::string::npos
                            ? argument.substr(equals + 1)
                        : info->value.empty() ? "true"
                        : *next               ? *next++
                                              : "";
    if (value.empty())
      return Error{flag + " needs a value"};
    std::string key(info->key);
    SHADER_TRY(Settings().set(key, value).about(flag));
    std::string &stored = values[key];
    if (char separator = getSeparator(key); separator && !stored.empty())
      stored += separator + value;
    else
      stored = value;
  }
  if (!*next)
    return Error{"name a program to run; --help says how"};
  return values;
}

static void prepend(const char *variable, const std::string &item) {
  const char *before = std::getenv(variable);
  setenv(variable, (before && *before ? item + ':' + before : item).c_str(), 1);
}

/// The first of the loader's layers is the nearest to the program, so any other
/// sees what this one does.
static Status enableLayer() {
  std::error_code error;
  fs::path prefix =
      fs::canonical("/proc/self/exe", error).parent_path().parent_path();
  fs::path manifest = prefix / SHADER_MANIFEST;
  if (!fs::exists(manifest, error))
    return Error{"the layer's manifest is missing: " + manifest.string()};
  if (manifest.string().find(':') != std::string::npos)
    return Error{"the Vulkan loader cannot take a path with a colon: " +
                 manifest.string()};
  // The loader ignores the second variable if the first is set.
  prepend(std::getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH",
          manifest);
  prepend("VK_INSTANCE_LAYERS", kLayerName);
  return Success{};
}

static Result<int> run(char **command) {
  SHADER_TRY_LET(flags, readFlags(command));
  SettingValues values;
  addOutsideSettings(values);
  for (const auto &[key, value] : flags)
    values[key] = value;
  Settings settings;
  for (const auto &[key, value] : values)
    SHADER_TRY(settings.set(key, value).about("the setting " + key));
  SHADER_TRY(Suppressions::read(settings.suppress));

  // The program may change its folder. A process that cannot reach this one
  // must not write over the log or the JSON.
  std::string &files = values["suppress"] = "";
  for (const std::string &path : settings.suppress)
    files += path + getSeparator("suppress");
  if (values.count("cache") != 0)
    values["cache"] = settings.cache;
  values["log"] = values["json"] = "";
  for (const auto &[key, value] : values)
    setenv(getVariableName(key).c_str(), value.c_str(), /*overwrite=*/1);
  SHADER_TRY(enableLayer());

  Collector collector;
  SHADER_TRY(collector.open(settings));
  SHADER_TRY_LET(status, supervise(command, collector));
  Status written = collector.finish();
  if (!written)
    std::fprintf(stderr, "error: %s\n", written.error().message.c_str());
  return status != 0 ? status : collector.hasFailed() ? 2 : !written;
}

int main(int argc, char **argv) {
  Result<int> status = run(argv + 1);
  if (status)
    return *status;
  std::fprintf(stderr, "error: %s\n", status.error().message.c_str());
  return 1;
}
