#include "ShaderDialect/Report/TableWriter.h"
#include "ShaderDialect/Report/Format.h"

#include <algorithm>
#include <cassert>

namespace shaderdialect::report {

std::vector<uint32_t> makeSetTable(const SetStates &set) {
  std::vector<uint32_t> table(
      set.empty() ? 0 : (size_t{set.rbegin()->first} + 1) * kSlotSize);
  for (const auto &[slot, states] : set) {
    size_t at = size_t{slot} * kSlotSize;
    auto usable = std::find_if(states.begin(), states.end(), [](auto state) {
      return state != kNeverWritten && state != kDestroyed;
    });
    table[at + kSlotState] = states.empty() ? kNeverWritten : states.front();
    table[at + kSlotCount] = static_cast<uint32_t>(states.size() + 1);
    table[at + kSlotElements] = static_cast<uint32_t>(table.size());
    if (usable != states.end())
      table[at + kSlotFallback] =
          static_cast<uint32_t>(usable - states.begin() + 1);
    table.insert(table.end(), states.begin(), states.end());
  }
  return table;
}

void placeTable(std::vector<uint32_t> &root, uint32_t table, size_t first,
                size_t length) {
  size_t at = kRootTables + size_t{table} * kRootTableWords;
  assert(at + kRootTableWords <= root.size());
  root[at + kTableLow] = static_cast<uint32_t>(first);
  root[at + kTableWords] = static_cast<uint32_t>(length);
}

void nameBuffers(Report &report,
                 const std::function<std::string(uint32_t)> &getName) {
  for (Abort &abort : report.aborts)
    if (abort.kind == "address")
      abort.message = nameBuffer(std::move(abort.message), getName);
}

void TableWriter::addBuffer(uint64_t address, uint64_t size, std::string name) {
  names.push_back(std::move(name));
  ranges.push_back({address, size, static_cast<uint32_t>(names.size())});
}

Status TableWriter::setDescriptors(uint32_t set, uint32_t slot,
                                   std::vector<uint32_t> states) {
  if (set > kLastSet || slot > kLastSlot)
    return Error{"the tables reach set " + std::to_string(kLastSet) +
                 " and slot " + std::to_string(kLastSlot)};
  sets[set][slot] = std::move(states);
  return Success{};
}

void TableWriter::setShadow(uint32_t words, uint32_t newStamp) {
  shadowWords = words;
  stamp = newStamp;
}

std::vector<uint32_t> TableWriter::write() const {
  // A shader may read the entry of a set of which the writer knows nothing.
  std::vector<uint32_t> words(kRootTables + (kFirstSetTable + kLastSet + 1) *
                                                kRootTableWords);
  auto append = [&](uint32_t number, const std::vector<uint32_t> &table) {
    placeTable(words, number, words.size(), table.size());
    words.insert(words.end(), table.begin(), table.end());
  };
  append(kStampTable, {stamp});
  for (const auto &[set, states] : sets)
    append(kFirstSetTable + set, makeSetTable(states));
  if (!ranges.empty()) {
    std::vector<uint32_t> table = makeAddressList(ranges);
    table.insert(table.begin(), 1);
    append(kAddressTable, table);
  }
  placeTable(words, kShadowTable, words.size(), shadowWords);
  return words;
}

void TableWriter::nameBuffers(Report &report) const {
  report::nameBuffers(report, [&](uint32_t number) {
    return number <= names.size() ? names[number - 1] : "";
  });
}

} // namespace shaderdialect::report
