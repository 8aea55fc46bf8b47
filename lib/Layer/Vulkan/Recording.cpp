#include "Vulkan/Recording.h"
#include "ShaderDialect/Report/Format.h"

#include <algorithm>
#include <cassert>

namespace shaderdialect::layer {

constexpr uint32_t kRootsPerBlock = 256;
/// No check reads a table, so a root ends before them.
constexpr uint32_t kRootWords = report::kRootTables;
constexpr uint32_t kFixedReportWords = 1 << 11;
constexpr uint32_t kReportWords = 1 << 13;
constexpr uint32_t kPrintingReportWords = 1 << 19;

static std::mutex nameMutex;

std::string Name::get() const {
  std::lock_guard lock(nameMutex);
  return text;
}

void Name::set(const char *name) {
  std::lock_guard lock(nameMutex);
  text = name ? name : "";
}

void ReportBuffer::clear() {
  if (block &&
      (block.words[report::kAbortCount] | block.words[report::kPrintCount]))
    std::memset(block.words, 0, size_t{4} * block.wordCount);
  Block kept = block;
  *this = ReportBuffer();
  block = kept;
}

Recording::~Recording() {
  for (ReportBuffer &report : reports) {
    report.clear();
    pool.give(report.block);
  }
  for (Block block : roots)
    pool.give(block);
}

/// The index of the first buffer in which no other pipeline or shader object
/// has the command's sites.
size_t Recording::findUnshared(const Command &command, bool prints) {
  auto [at, isNew] = unshared.try_emplace(*command.bound, prints);
  size_t &index = at->second;
  if (!isNew)
    return index;
  std::map<uint32_t, const ShaderSet *> modules;
  for (const auto &set : *command.bound)
    for (const auto &shader : set->shaders)
      for (const report::SiteTable &table : shader->tables)
        modules.emplace(table.hash, set.get());
  auto isTaken = [&](const auto &module) {
    auto owner = owners.find({module.first, index});
    return owner != owners.end() && owner->second != module.second;
  };
  while (std::any_of(modules.begin(), modules.end(), isTaken))
    index += 2;
  for (auto [hash, set] : modules)
    owners[{hash, index}] = set;
  return index;
}

VkDeviceAddress Recording::add(Command command, bool keepsApart) {
  bool prints = std::any_of(command.bound->begin(), command.bound->end(),
                            [](const auto &set) { return set->prints; });
  size_t index = keepsApart ? findUnshared(command, prints) : prints;
  if (index >= reports.size())
    reports.resize(index + 1);
  Block &target = reports[index].block;
  if (!target)
    target = pool.take(prints    ? kPrintingReportWords
                       : isFixed ? kFixedReportWords
                                 : kReportWords);
  if (!target)
    return 0;
  assert(!(isFixed && !commands.empty()) && "a fixed root has one command");
  if (commands.size() == roots.size() * kRootsPerBlock) {
    Block block = pool.take((isFixed ? 1 : kRootsPerBlock) * kRootWords);
    if (!block)
      return 0;
    roots.push_back(block);
  }
  size_t offset = commands.size() % kRootsPerBlock * kRootWords;
  uint32_t *root = roots.back().words + offset;
  root[report::kRootReportLow] = static_cast<uint32_t>(target.address);
  root[report::kRootReportHigh] = target.address >> 32;
  root[report::kRootReportWords] = target.wordCount;
  root[report::kRootCommand] = commands.size();
  commands.push_back(std::move(command));
  return roots.back().address + 4 * offset;
}

void Recording::use(const std::shared_ptr<Recording> &other,
                    Position position) {
  auto [at, isNew] = uses.try_emplace(other.get(), Use{other, position});
  if (isNew)
    return;
  // The reports of two uses cannot be told apart.
  Position &first = at->second.position;
  first.number = 0;
  if (first.scope != position.scope)
    first.scope = nullptr;
  if (first.pipeline != position.pipeline)
    first.pipeline = nullptr;
}

} // namespace shaderdialect::layer
