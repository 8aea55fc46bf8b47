#include "Compile/Instrumenter.h"
#include "Findings/Patterns.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "Wire.h"

#include "spirv/unified1/spirv.hpp11"

#include <algorithm>
#include <cstdlib>

namespace shaderdialect::layer {

constexpr size_t kMaximumRecentBytes = 32 << 20;

Binary::Binary(const void *code, size_t bytes) : words(bytes / 4) {
  std::memcpy(words.data(), code, words.size() * 4);
  hash =
      report::formatShaderHash(report::hashShader(words.data(), words.size()));
}

Instrumenter::Instrumenter(const Settings &settings) : settings(settings) {
  if (settings.usesCache && !settings.cache.empty())
    cache.emplace(settings.cache, worker.getBuild());
}

/// The names of the binary's entry points, functions and files.
static std::vector<std::string> findNames(const std::vector<uint32_t> &words) {
  constexpr size_t kHeaderWords = 5;
  std::vector<std::string> names;
  std::map<uint32_t, std::string> idNames;
  for (size_t at = kHeaderWords; at < words.size();) {
    size_t size = words[at] >> spv::WordCountShift;
    if (size == 0 || size > words.size() - at)
      break;
    auto textAt = [&](size_t word) {
      const char *text = reinterpret_cast<const char *>(&words[at + word]);
      return std::string(text, strnlen(text, (size - word) * 4));
    };
    auto opcode = static_cast<spv::Op>(words[at] & spv::OpCodeMask);
    if (opcode == spv::Op::OpEntryPoint && size > 3)
      names.push_back(textAt(3));
    else if (opcode == spv::Op::OpName && size > 2)
      idNames[words[at + 1]] = textAt(2);
    else if (opcode == spv::Op::OpFunction && size > 2)
      // glslang appends the types of the parameters.
      names.push_back(splitList(idNames[words[at + 2]], '(').front());
    // A string of several lines is source text.
    else if (opcode == spv::Op::OpString && size > 2 &&
             textAt(2).find('\n') == std::string::npos)
      names.push_back(textAt(2));
    at += size;
  }
  return names;
}

bool Instrumenter::isWanted(const Binary &binary,
                            const std::string &name) const {
  if (settings.only.empty())
    return true;
  std::vector<std::string> names = findNames(binary.words);
  names.insert(names.end(), {binary.hash, name});
  for (const std::string &pattern : settings.only)
    for (const std::string &candidate : names)
      if (matches(pattern, candidate))
        return true;
  return false;
}

/// A crash or a timeout may pass, so only the worker's own answers are stored.
Reply Instrumenter::compile(const std::string &request) {

  if (std::optional<std::string> stored =
          cache ? cache->load(request) : std::nullopt)
    if (std::optional<Reply> reply = decode<Reply>(*stored))
      return std::move(*reply);
  Result<std::string> answer = worker.run(request, settings.compileSeconds);
  if (!answer)
    return {answer.error().message};
  std::optional<Reply> reply = decode<Reply>(*answer);
  if (!reply)
    return {"the compiler ended without an answer"};
  if (cache)
    cache->store(request, *answer);
  return std::move(*reply);
}

std::shared_ptr<const Shader>
Instrumenter::instrument(const std::shared_ptr<const Binary> &binary,
                         Request request) {
  request.code = binary->words;
  std::vector<std::string> &flags = request.flags;
  flags.push_back("shader-hash=" + binary->hash);
  flags.emplace_back(settings.continues ? "on-failure=continue"
                                        : "on-failure=abort");
  for (const std::string &kind : settings.checks)
    flags.push_back("check=" + kind);
  if (settings.loopLimit != 0)
    flags.push_back("loop-limit=" + std::to_string(settings.loopLimit));
  std::string encoded = encode(request);
  {
    std::lock_guard lock(mutex);
    if (auto found = recent.find(encoded); found != recent.end())
      return found->second;
  }

  auto shader = std::make_shared<Shader>();
  static_cast<Reply &>(*shader) = compile(encoded);
  shader->original = binary;
  if (!shader->code.empty()) {
    auto tables = report::findSiteTables(shader->code);
    if (tables)
      shader->tables = std::move(*tables);
    else
      static_cast<Reply &>(*shader) = {tables.error().message};
  }
  for (const report::SiteTable &table : shader->tables)
    for (const report::Site &site : table.sites)
      shader->prints |= site.isPrint;

  std::lock_guard lock(mutex);
  recentBytes += encoded.size() + shader->code.size() * 4;
  if (recentBytes > kMaximumRecentBytes) {
    recent.clear();
    recentBytes = 0;
  }
  recent.emplace(std::move(encoded), shader);
  return shader;
}

Instrumenter::Copy Instrumenter::keep(const Binary &binary) {
  std::string name = '/' + binary.hash + ".original.spv";
  std::string_view bytes(reinterpret_cast<const char *>(binary.words.data()),
                         binary.words.size() * 4);
  if (cache && replaceFile(settings.cache + name, bytes))
    return {settings.cache + name};
  std::lock_guard lock(mutex);
  if (temporaryFolder.empty()) {
    const char *parent = std::getenv("TMPDIR");
    std::string folder = std::string(parent && *parent ? parent : P_tmpdir) +
                         "/shader-sanitize-XXXXXX";
    if (!mkdtemp(folder.data()))
      return {};
    temporaryFolder = folder;
  }
  if (!replaceFile(temporaryFolder + name, bytes))
    return {};
  return {temporaryFolder + name, /*isTemporary=*/true};
}

} // namespace shaderdialect::layer
