#include "Settings.h"
#include "Findings/Entry.h"
#include "ShaderDialect/Support/File.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <sstream>

namespace fs = std::filesystem;

namespace shaderdialect::layer {

const std::vector<SettingInfo> &getSettingInfos() {
  static const auto *infos = new std::vector<SettingInfo>{
      {"check", "KINDS",
       "Kinds of check to add, with commas, or all. no-KIND takes one away."},
      {"on_failure", "MODE",
       "What a failed invocation does: continue (the default) or abort"},
      {"halt_on_error", "",
       "Raise SIGTRAP in the wait that brings the first error"},
      {"log", "FILE", "Print there, in place of standard error"},
      {"json", "FILE", "Write the findings there as JSON"},
      {"suppress", "FILE",
       "Read lines of KIND:PATTERN for findings to hide; may be repeated"},
      {"only", "PATTERN", "Instrument only the shaders that match"},
      {"strict", "",
       "Count a warning, a skipped shader or a run without shaders as an "
       "error"},
      {"loop_limit", "N", "Abort past N iterations of one loop"},
      {"cache", "DIR", "Keep instrumented shaders there"},
      {"no_cache", "", "Keep no instrumented shaders on disk"},
      {"no_proofs", "",
       "Check every dispatch on the device, even one that is proven safe"},
      {"exact_draws", "",
       "Name the very draw of a finding, even past the 256th; recording is "
       "slower"},
      {"compile_timeout", "SECONDS",
       "Skip a shader that takes longer to instrument; 60 by default"},
  };
  return *infos;
}

char getSeparator(std::string_view key) {
  if (key == "suppress")
    return '\n';
  return key == "check" || key == "only" ? ',' : '\0';
}

std::string trim(std::string_view text) {
  if (text.substr(0, 3) == "\xEF\xBB\xBF")
    text.remove_prefix(3);
  constexpr const char *kBlanks = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kBlanks) + 1));
}

std::vector<std::string> splitList(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0, end = 0; end != std::string_view::npos;
       start = end + 1) {
    end = text.find(separator, start);
    parts.push_back(trim(text.substr(start, end - start)));
  }
  return parts;
}

//===----------------------------------------------------------------------===//
// Kinds
//===----------------------------------------------------------------------===//

/// The compiler's kinds: "div-zero" for DivZero.
static std::vector<std::string> getCompilerKinds() {
  std::vector<std::string> kinds;
  auto add = [&](std::string_view name) {
    std::string &kind = kinds.emplace_back();
    for (char letter : name) {
      bool isCapital = letter >= 'A' && letter <= 'Z';
      if (isCapital && !kind.empty())
        kind += '-';
      kind += isCapital ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
  };
#define SHADER_CHECK(Name) add(#Name);
#include "ShaderDialect/Checks/Kinds.def"
  return kinds;
}

std::vector<std::string> getKinds() {
  std::vector<std::string> kinds = getCompilerKinds();
  kinds.insert(kinds.begin(), "assert");
  return kinds;
}

static bool isKind(std::string_view text) {
  std::vector<std::string> kinds = getKinds();
  return std::find(kinds.begin(), kinds.end(), text) != kinds.end();
}

bool isFindingKind(std::string_view kind) {
  return kind == "loop-limit" || kind == kUnrecordedKind || isKind(kind);
}

static Status chooseCheck(Settings &settings, const std::string &choice) {
  bool isOn = choice.rfind("no-", 0) != 0;
  std::string kind = choice.substr(isOn ? 0 : 3);
  if (kind != "all" && !isKind(kind)) {
    std::string list;
    for (const std::string &name : getKinds())
      list += name + ", ";
    return Error{"'" + choice + "' is not one of " + list + "all"};
  }
  if (kind != "assert")
    settings.checks.push_back(choice);
  for (const std::string &name : kind == "all" ? getKinds() : std::vector{kind})
    if (isOn)
      settings.ignoredKinds.erase(name);
    else
      settings.ignoredKinds.insert(name);
  return Success{};
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

/// `variable` names one of the XDG folders, which is `inHome` by default.
static fs::path getUserFolder(const char *variable, const char *inHome) {
  if (const char *folder = std::getenv(variable); folder && *folder == '/')
    return folder;
  const char *home = std::getenv("HOME");
  return home && *home ? fs::path(home) / inHome : fs::path();
}

Settings::Settings() {
  if (fs::path folder = getUserFolder("XDG_CACHE_HOME", ".cache");
      !folder.empty())
    cache = folder / "shaderdialect";
}

static Status setSwitch(bool &result, const std::string &value,
                        bool whenTrue = true) {
  bool isTrue = value == "1" || value == "true" || value == "TRUE";
  if (!isTrue && value != "0" && value != "false" && value != "FALSE")
    return Error{"'" + value + "' is not true or false"};
  result = isTrue == whenTrue;
  return Success{};
}

static Status setNumber(uint32_t &result, const std::string &value,
                        uint32_t least) {
  uint32_t number = 0;
  const char *end = value.data() + value.size();
  auto [stop, error] = std::from_chars(value.data(), end, number);
  if (error != std::errc() || stop != end || number < least)
    return Error{"'" + value + "' is not a number from " +
                 std::to_string(least) + " to 2^32 - 1"};
  result = number;
  return Success{};
}

static Status setPath(std::string &result, const std::string &value) {
  std::error_code error;
  fs::path path = fs::absolute(value, error);
  if (error)
    return Error{"'" + value + "': " + error.message()};
  result = path;
  return Success{};
}

Status Settings::set(const std::string &key, const std::string &value) {
  // The Vulkan Configurator writes every setting, with or without a value.
  if (value.empty())
    return Success{};
  if (key == "check") {
    Settings changed = *this;
    for (const std::string &choice : splitList(value, ','))
      SHADER_TRY(chooseCheck(changed, choice));
    *this = std::move(changed);
    return Success{};
  }
  if (key == "on_failure") {
    if (value != "continue" && value != "abort")
      return Error{"'" + value + "' is not continue or abort"};
    continues = value == "continue";
    return Success{};
  }
  if (key == "only") {
    only = splitList(value, ',');
    only.erase(std::remove(only.begin(), only.end(), ""), only.end());
    return Success{};
  }
  if (key == "halt_on_error")
    return setSwitch(haltsOnError, value);
  if (key == "strict")
    return setSwitch(strict, value);
  if (key == "no_cache")
    return setSwitch(usesCache, value, /*whenTrue=*/false);
  if (key == "no_proofs")
    return setSwitch(proves, value, /*whenTrue=*/false);
  if (key == "exact_draws")
    return setSwitch(exactDraws, value);
  if (key == "loop_limit")
    return setNumber(loopLimit, value, 0);
  if (key == "compile_timeout")
    return setNumber(compileSeconds, value, 1);
  if (key == "log")
    return setPath(log, value);
  if (key == "json")
    return setPath(json, value);
  if (key == "suppress") {
    std::vector<std::string> paths;
    std::istringstream lines(value);
    for (std::string line; std::getline(lines, line);)
      if (!line.empty())
        SHADER_TRY(setPath(paths.emplace_back(), line));
    suppress = std::move(paths);
    return Success{};
  }
  if (key == "cache")
    return setPath(cache, value);
  return Error{"there is no such setting"};
}

//===----------------------------------------------------------------------===//
// Sources
//===----------------------------------------------------------------------===//

static std::string capitalize(std::string_view key) {
  std::string text(key);
  for (char &letter : text)
    if (letter >= 'a' && letter <= 'z')
      letter = static_cast<char>(letter - 'a' + 'A');
  return text;
}

std::string getVariableName(std::string_view key) {
  return "VK_SHADERDIALECT_SANITIZER_" + capitalize(key);
}

/// The first of the places where Khronos's layers look for the file.
static std::string readSettingsFile() {
  constexpr const char *kName = "vk_layer_settings.txt";
  std::vector<fs::path> paths;
  if (fs::path data = getUserFolder("XDG_DATA_HOME", ".local/share");
      !data.empty())
    paths.push_back(data / "vulkan/settings.d" / kName);
  if (const char *given = std::getenv("VK_LAYER_SETTINGS_PATH"))
    paths.insert(paths.end(), {fs::path(given) / kName, given});
  paths.emplace_back(kName);
  for (const fs::path &path : paths)
    if (Result<std::string> text = readFile(path, 16))
      return std::move(*text);
  return {};
}

void addOutsideSettings(SettingValues &values) {
  constexpr std::string_view kPrefix = "shaderdialect_sanitizer.";
  for (const std::string &line : splitList(readSettingsFile(), '\n'))
    if (size_t equals = line.find('=');
        line.rfind(kPrefix, 0) == 0 && equals != std::string::npos)
      values[trim(line.substr(kPrefix.size(), equals - kPrefix.size()))] =
          trim(line.substr(equals + 1));
  for (const SettingInfo &info : getSettingInfos())
    for (const std::string &name :
         {"VK_SANITIZER_" + capitalize(info.key), getVariableName(info.key)})
      if (const char *value = std::getenv(name.c_str()))
        values[std::string(info.key)] = value;
}

} // namespace shaderdialect::layer
