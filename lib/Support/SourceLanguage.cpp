#include "ShaderDialect/Support/SourceLanguage.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <filesystem>
#include <initializer_list>

namespace shaderdialect {
namespace {

using Words = std::initializer_list<std::string_view>;

enum class Language : uint8_t {
  None,
  Glsl,
  Hlsl,
  Slang,
  Wgsl,
  Metal,
  Assembly
};

constexpr std::string_view kBlanks = " \t\r\n";

bool startsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

bool mentions(std::string_view text, Words words) {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    return text.find(word) != std::string_view::npos;
  });
}

bool isAmong(std::string_view word, Words words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// What follows any blanks and `//` comments.
std::string_view skipComments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    if (!startsWith(text, "//"))
      return text;
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
}

std::string_view takeName(std::string_view &text) {
  size_t length = 0;
  while (
      length < text.size() &&
      (std::isalnum(static_cast<unsigned char>(text[length])) ||
       std::string_view("_$.-").find(text[length]) != std::string_view::npos))
    ++length;
  std::string_view name = text.substr(0, length);
  text = skipComments(text.substr(length));
  return name;
}

/// Whether MLIR can start so: with an alias, a result, an op or its metadata.
bool startsLikeMlir(std::string_view text) {
  if (text.empty() || startsWith(text, "\"") || startsWith(text, "{-#") ||
      startsWith(text, "!"))
    return true;
  char sigil = text.front();
  text.remove_prefix(sigil == '#' || sigil == '%' ? 1 : 0);
  std::string_view name = takeName(text);
  if (sigil == '#')
    return startsWith(text, "=");
  if (sigil == '%')
    return !startsWith(text, "=") ||
           !startsWith(skipComments(text.substr(1)), "Op");
  // Slang has `module NAME;`.
  if (name == "module")
    return isAmong(takeName(text), {"", "attributes"});
  return name.find('.') != std::string_view::npos ||
         name == "unrealized_conversion_cast";
}

bool isGlslStage(std::string_view extension) {
  return isAmong(extension, {".comp", ".vert", ".frag", ".geom", ".tesc",
                             ".tese", ".task", ".mesh", ".rgen", ".rint",
                             ".rahit", ".rchit", ".rmiss", ".rcall"});
}

Language findLanguage(std::string_view extension, std::string_view text) {
  // Some extensions say more than the text does: Slang takes HLSL and GLSL.
  for (auto [known, language] : {std::pair(".slang", Language::Slang),
                                 {".hlsl", Language::Hlsl},
                                 {".wgsl", Language::Wgsl},
                                 {".metal", Language::Metal},
                                 {".spvasm", Language::Assembly}})
    if (extension == known)
      return language;
  if (mentions(text, {"#version"}))
    return Language::Glsl;
  // MLIR with a slip in its first word is the parser's to explain.
  if (mentions(text,
               {"shader.entry", "func.func", "gpu.module", "spirv.module"}))
    return Language::None;
  if (mentions(text, {"OpCapability ", "OpMemoryModel ", "; SPIR-V"}))
    return Language::Assembly;
  if (mentions(text, {"metal_stdlib", "namespace metal", "kernel void",
                      "[[buffer(", "[[stage_in]]"}))
    return Language::Metal;
  if (mentions(text, {"fn "}) &&
      mentions(text, {"@compute", "@vertex", "@fragment", "@group("}))
    return Language::Wgsl;
  if (mentions(text, {"[shader(\"", "ParameterBlock<"}) ||
      startsWith(text, "import ") || startsWith(text, "module "))
    return Language::Slang;
  if (mentions(text, {"numthreads", "SV_", "cbuffer ", "StructuredBuffer<"}))
    return Language::Hlsl;
  if (isGlslStage(extension) || extension == ".glsl" ||
      mentions(text, {"layout(", "layout (", "gl_", "void main"}))
    return Language::Glsl;
  return Language::None;
}

/// `path` as one word of a shell's command, and not as a flag.
std::string quote(std::string_view path) {
  std::string word = startsWith(path, "-") ? "./" : "";
  bool isPlain = true;
  for (char c : path) {
    isPlain &= std::isalnum(static_cast<unsigned char>(c)) ||
               std::string_view("_./+-").find(c) != std::string_view::npos;
    word += c == '\'' ? "'\\''" : std::string(1, c);
  }
  return isPlain ? word : '\'' + word + '\'';
}

} // namespace

std::string describeSource(std::string_view path, std::string_view bytes) {
  // The start of a file is enough, and a binary has a zero in it.
  bytes = bytes.substr(startsWith(bytes, "\xEF\xBB\xBF") ? 3 : 0);
  std::string_view text = skipComments(bytes).substr(0, size_t{1} << 20);
  // A file of site tables quotes lines of source.
  if (startsLikeMlir(text) || startsWith(text, "ShaderDialect") ||
      text.find('\0') != std::string_view::npos)
    return {};
  std::string extension = std::filesystem::path(path).extension().string();
  for (char &c : extension)
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  // "<stdin>" and its like name no file.
  std::string_view file = startsWith(path, "<") || path == "-" ? "FILE" : path;
  std::string input = quote(file);
  std::string output = quote(std::string(file) + ".spv");
  const std::string advice = " source; compile it first: ";

  switch (findLanguage(extension, text)) {
  case Language::None:
    break;
  case Language::Glsl: {
    std::string stage = mentions(text, {"local_size_"})   ? "comp"
                        : mentions(text, {"gl_Position"}) ? "vert"
                                                          : "STAGE";
    return "GLSL" + advice + "glslang -V -g --target-env vulkan1.2 " +
           (isGlslStage(extension) ? "" : "-S " + stage + ' ') + input +
           " -o " + output;
  }
  case Language::Hlsl: {
    std::string profile = mentions(text, {"numthreads"})               ? "cs"
                          : mentions(text, {"SV_Target", "SV_TARGET"}) ? "ps"
                                                                       : "vs";
    return "HLSL" + advice + "dxc -spirv -Zi -T " + profile + "_6_0 -E main " +
           input + " -Fo " + output;
  }
  case Language::Slang:
    return "Slang" + advice + "slangc " + input + " -target spirv -g -o " +
           output;
  case Language::Wgsl:
    return "WGSL" + advice + "naga -g " + input + ' ' + output;
  case Language::Metal:
    return "Metal source, which Vulkan does not run; port it to Slang and run "
           "slangc FILE -target spirv -g -o FILE.spv, or give the SPIR-V that "
           "it was translated from";
  case Language::Assembly:
    return "SPIR-V assembly; assemble it first: spirv-as --target-env "
           "vulkan1.2 " +
           input + " -o " + output;
  }
  return {};
}

Status refuseSource(const std::string &path, std::string_view bytes) {
  if (std::string source = describeSource(path, bytes); !source.empty())
    return Error{path + ": not a SPIR-V binary, but " + source};
  return Success{};
}

} // namespace shaderdialect
