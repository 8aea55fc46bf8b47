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

VkDeviceAddress Recording::add(Command command) {
  bool prints = std::any_of(command.bound->begin(), command.bound->end(),
                            [](const auto &set) { return set->prints; });
  Block &target = reports[prints].block;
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
