// The settings of the layer, which are also the flags of shader-sanitize.

#ifndef SHADERDIALECT_LIB_LAYER_SETTINGS_H
#define SHADERDIALECT_LIB_LAYER_SETTINGS_H

#include "ShaderDialect/Support/Result.h"

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::layer {

constexpr const char *kLayerName = "VK_LAYER_SHADERDIALECT_sanitizer";

struct SettingInfo {
  /// A flag has dashes in place of the underscores.
  std::string_view key;
  /// What the value is called in the help; empty for a switch.
  std::string_view value;
  std::string_view help;
};

const std::vector<SettingInfo> &getSettingInfos();

/// Values as text, by key.
using SettingValues = std::map<std::string, std::string>;

/// "VK_SHADERDIALECT_SANITIZER_ON_FAILURE" for "on_failure".
std::string getVariableName(std::string_view key);

/// Overrides `values` with vk_layer_settings.txt and then with the environment,
/// which is the order of Khronos's layers.
void addOutsideSettings(SettingValues &values);

struct Settings {
  /// The defaults.
  Settings();

  /// A value that is refused changes nothing.
  Status set(const std::string &key, const std::string &value);

  /// For the compiler's `--check`, in order.
  std::vector<std::string> checks{"bounds", "descriptor", "address"};
  /// Kinds that were taken away. The compiler cannot leave out all of them.
  std::set<std::string> ignoredKinds;
  bool continues = true;
  bool haltsOnError = false;
  bool strict = false;
  bool usesCache = true;
  bool proves = true;
  bool exactDraws = false;
  /// Paths are absolute, since the program may change its folder.
  std::string log, json, cache;
  std::vector<std::string> suppress;
  std::vector<std::string> only;
  /// Zero means none.
  uint32_t loopLimit = 0;
  uint32_t compileSeconds = 60;
};

/// What stands between the values of a setting that takes several; 0 for any
/// other. A path may have commas, so paths are lines.
char getSeparator(std::string_view key);

/// The kinds that the setting `check` takes, but for "all".
std::vector<std::string> getKinds();

/// Whether a suppression may name `kind`.
bool isFindingKind(std::string_view kind);

/// Without blanks at either end, or a byte order mark.
std::string trim(std::string_view text);

/// The trimmed parts between separators, empty ones included.
std::vector<std::string> splitList(std::string_view text, char separator);

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_SETTINGS_H
