#include "Vulkan/Recording.h"
#include "ShaderDialect/Report/Format.h"
#include "ShaderDialect/Report/RootAddress.h"

#include <algorithm>
#include <cassert>

namespace shaderdialect::layer {

constexpr uint32_t kBorrowedWords = 1 << 10;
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
  if (block)
    std::memset(block.words, 0, size_t{4} * block.wordCount);
  ReportBuffer fresh;
  fresh.block = block;
  fresh.takesPrints = takesPrints;
  *this = std::move(fresh);
}

Recording::~Recording() {
  for (ReportBuffer &report : reports) {
    // The Tracker has cleared it after each run that it knows of. A generated
    // command may run any pipeline.
    if (inFlight != 0 || isFixed)
      report.clear();
    pool.give(report.block);
  }
  for (Block block : borrowed)
    pool.giveBack(block);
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

Block Recording::takeWords(uint32_t count) {
  if (rest.wordCount < count) {
    rest = pool.borrow(isFixed ? count : std::max(count, kBorrowedWords));
    if (!rest)
      return {};
    borrowed.push_back(rest);
  }
  return rest.split(count);
}

/// Lavapipe may load a word in a branch that no invocation takes. So an empty
/// table has the address `valid`.
static void writeTableEntry(uint32_t *root, size_t number, Block table,
                            VkDeviceAddress valid) {
  uint32_t *entry =
      root + report::kRootTables + number * report::kRootTableWords;
  VkDeviceAddress address = table ? table.address : valid;
  entry[report::kTableLow] = static_cast<uint32_t>(address);
  entry[report::kTableHigh] = address >> 32;
  entry[report::kTableWords] = table.wordCount;
}

Block Recording::writeRoot(uint32_t lead) {
  Block root = takeWords(lead + lastRoot.size());
  if (root)
    root.split(lead);
  lastAddress = root.address;
  lastRoot[report::kRootCommand] = commandCount++;
  if (root)
    std::copy(lastRoot.begin(), lastRoot.end(), root.words);
  return root;
}

VkDeviceAddress Recording::repeat() {
  if (lastAddress == 0 ||
      (lastAddress & report::kCommandMask) == report::kCommandMask)
    return writeRoot().address;
  ++commandCount;
  return ++lastAddress;
}

std::optional<Command> Recording::findCommand(uint32_t index) const {
  auto next = std::partition_point(
      commands.begin(), commands.end(),
      [&](const Command &command) { return command.index <= index; });
  if (next == commands.begin() || index >= commandCount)
    return std::nullopt;
  Command command = *std::prev(next);
  command.position.number += index - std::exchange(command.index, index);
  return command;
}

VkDeviceAddress
Recording::add(Command command, const HostTables &tables, bool keepsApart,
               const std::optional<std::vector<VkDeviceAddress>> &pushed) {
  bool prints = std::any_of(command.bound->begin(), command.bound->end(),
                            [](const auto &set) { return set->prints; });
  size_t index = keepsApart ? findUnshared(command, prints) : prints;
  if (index >= reports.size())
    reports.resize(index + 1);
  reports[index].takesPrints = prints;
  Block &target = reports[index].block;
  if (!target)
    target = pool.take(prints    ? kPrintingReportWords
                       : isFixed ? kFixedReportWords
                                 : kReportWords);
  if (!target)
    return 0;
  assert(!(isFixed && !commands.empty()) && "a fixed root has one command");
  lastRoot.resize(report::kRootTables +
                  tables.size() * report::kRootTableWords);
  lastRoot[report::kRootReportLow] = static_cast<uint32_t>(target.address);
  lastRoot[report::kRootReportHigh] = target.address >> 32;
  lastRoot[report::kRootReportWords] = target.wordCount;
  for (size_t number = 0; number < tables.size(); ++number)
    writeTableEntry(lastRoot.data(), number, tables[number], target.address);
  command.index = commandCount;
  Block root = writeRoot(pushed ? report::kPushedRooms : 0);
  if (!root)
    return 0;
  if (pushed) {
    uint32_t *rooms = root.words - report::kPushedRooms;
    std::fill_n(rooms, report::kPushedRooms, 0);
    size_t count = std::min<size_t>(pushed->size(), report::kPushedRooms);
    for (size_t at = 0; at < count; ++at)
      if (VkDeviceAddress address = (*pushed)[at]; address != 0)
        pointers.list.push_back({address, rooms + at});
  }
  if (!tables.empty() && tables[report::kAddressTable])
    readsAddresses = true;
  if (isFixed) {
    fixedRoot = root;
    fixedTables = tables;
  }
  commands.push_back(std::move(command));
  return root.address;
}

Block Recording::takeStamp() {
  Block stamp = takeWords(1);
  if (stamp)
    stamps.push_back(stamp.words);
  return stamp;
}

static Block findTable(const HostTables &tables, size_t number) {
  return number < tables.size() ? tables[number] : Block();
}

bool Recording::setFixedTables(const HostTables &tables) {
  bool hasAll = true;
  for (size_t number = report::kFirstSetTable; number < fixedTables.size();
       ++number) {
    Block wanted = findTable(tables, number);
    Block &held = fixedTables[number];
    if (wanted.address == held.address && wanted.wordCount == held.wordCount)
      continue;
    // A running shader must find the old address with either length.
    if (inFlight == 0)
      held = wanted;
    else
      held.wordCount = 0;
    hasAll &= held.wordCount == wanted.wordCount;
    writeTableEntry(fixedRoot.words, number, held, fixedRoot.address);
  }
  return hasAll;
}

void Recording::use(const Use &use) {
  Recording *other = use.recording.get();
  auto [at, isNew] = uses.try_emplace(other, use);
  if (isNew)
    return;
  Use &merged = at->second;
  merged.isRepeated = true;
  merged.hasLostTables |= use.hasLostTables;
  for (size_t number = report::kFirstSetTable;
       number < other->fixedTables.size(); ++number) {
    if (findTable(merged.tables, number).address ==
        findTable(use.tables, number).address)
      continue;
    merged.hasLostTables = true;
    if (number < merged.tables.size())
      merged.tables[number] = {};
  }
  // The reports of two uses cannot be told apart.
  const Position &position = use.position;
  Position &first = merged.position;
  first.number = 0;
  if (first.scope != position.scope)
    first.scope = nullptr;
  if (first.pipeline != position.pipeline)
    first.pipeline = nullptr;
}

} // namespace shaderdialect::layer
