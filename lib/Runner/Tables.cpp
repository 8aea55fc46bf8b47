// The tables that tell a shader of its descriptors and of the device's buffers.
//
// One buffer holds the root, the table of each set, and the list of addresses.
// The host writes all but the list when a launch is recorded, since any change
// to the arguments voids a recording. It writes the list at each submission
// that follows a change to the buffers.

#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Report/AddressList.h"
#include "ShaderDialect/Report/Format.h"
#include "Vulkan.h"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace shaderdialect::runner {
namespace {

using Words = std::vector<uint32_t>;

/// A recording has room for the addresses of this many more buffers.
constexpr size_t kSpareBuffers = 64;
/// The list remembers the last of the destroyed buffers.
constexpr size_t kDestroyedBuffers = 64;

uint32_t getState(const Pipeline::State::Descriptor &descriptor,
                  const Arguments::State::Element &element) {
  if (element.isUnwritten)
    return report::kNeverWritten;
  VkDescriptorType type = descriptor.layout.descriptorType;
  return type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
                 type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
             ? report::getRangeState(element.size)
             : report::kUsable;
}

Words makeSetTable(const Arguments::State &arguments, uint32_t set) {
  const Pipeline::State &pipeline = *arguments.pipeline.state;
  std::map<size_t, const Pipeline::State::Descriptor *> slots;
  for (const auto &[slot, descriptor] : pipeline.descriptors)
    if (slot.first == set && pipeline.tableSlots.count(slot) == 0)
      slots[descriptor.tableSlot] = &descriptor;
  Words table(slots.empty() ? 0
                            : (slots.rbegin()->first + 1) * report::kSlotSize);
  for (auto [slot, descriptor] : slots) {
    size_t at = slot * report::kSlotSize;
    uint32_t count = descriptor->layout.descriptorCount;
    table[at + report::kSlotCount] = count + 1;
    table[at + report::kSlotElements] = countOf(table);
    for (uint32_t i = 0; i < count; ++i) {
      const auto &element = arguments.elements[descriptor->first + i];
      table.push_back(getState(*descriptor, element));
      if (i == 0)
        table[at + report::kSlotState] = table.back();
      if (table[at + report::kSlotFallback] == 0 && !element.isUnwritten)
        table[at + report::kSlotFallback] = i + 1;
    }
  }
  return table;
}

void placeTable(Words &root, uint32_t table, size_t first, size_t length) {
  size_t at = report::kRootTables + size_t{table} * report::kRootTableWords;
  root[at + report::kTableLow] = static_cast<uint32_t>(first);
  root[at + report::kTableWords] = static_cast<uint32_t>(length);
}

void writeWords(const Mirror &memory, size_t first, const Words &words) {
  assert((first + words.size()) * 4 <= memory.host.size());
  std::memcpy(memory.host.data() + first * 4, words.data(), words.size() * 4);
}

} // namespace

uint32_t AddressBook::add(uint64_t address, uint64_t size, std::string name) {
  std::scoped_lock lock(mutex);
  do
    lastNumber = lastNumber % report::kLastBufferNumber + 1;
  while (entries.count(lastNumber) != 0);
  entries[lastNumber] = {{address, size, lastNumber}, std::move(name)};
  ++generation;
  return lastNumber;
}

void AddressBook::remove(uint32_t number) {
  std::scoped_lock lock(mutex);
  entries.at(number).range.isDestroyed = true;
  destroyed.push_back(number);
  if (destroyed.size() > kDestroyedBuffers) {
    entries.erase(destroyed.front());
    destroyed.pop_front();
  }
  ++generation;
}

Words AddressBook::makeTable() const {
  std::vector<report::AddressRange> ranges;
  std::scoped_lock lock(mutex);
  ranges.reserve(entries.size());
  for (const auto &[number, entry] : entries)
    ranges.push_back(entry.range);
  Words table = report::makeAddressList(std::move(ranges));
  table.insert(table.begin(), 1);
  return table;
}

std::string AddressBook::getName(uint32_t number) const {
  std::scoped_lock lock(mutex);
  auto found = entries.find(number);
  return found == entries.end() ? "" : found->second.name;
}

void Device::nameBuffers(report::Report &report) const {
  for (report::Abort &abort : report.aborts)
    if (abort.kind == "address")
      abort.message =
          report::nameBuffer(std::move(abort.message), [&](uint32_t number) {
            return state->addresses.getName(number);
          });
}

Status recordTables(const Commands &commands, const Arguments &arguments) {
  const Pipeline::State &pipeline = *arguments.state->pipeline.state;
  Arguments::State::Tables &tables = arguments.state->tables;
  if (pipeline.tableSlots.empty() || tables.areGiven)
    return Success{};

  Words words(report::kRootTables + (size_t{*pipeline.tables.rbegin()} + 1) *
                                        report::kRootTableWords);
  for (uint32_t number : pipeline.tables) {
    if (number < report::kFirstSetTable)
      continue;
    Words table =
        makeSetTable(*arguments.state, number - report::kFirstSetTable);
    placeTable(words, number, words.size(), table.size());
    words.insert(words.end(), table.begin(), table.end());
  }
  tables.addressStart = words.size();
  size_t needed = words.size();
  size_t spare = 0;
  bool hasAddresses = pipeline.tables.count(report::kAddressTable) != 0;
  if (hasAddresses) {
    const AddressBook &addresses = pipeline.device.state->addresses;
    tables.addressGeneration = addresses.generation;
    Words table = addresses.makeTable();
    words.insert(words.end(), table.begin(), table.end());
    needed = words.size();
    spare = table.size() + 2 * kSpareBuffers * report::kEntrySize;
  }

  if (tables.capacity < needed) {
    SHADER_TRY_LET(memory, Mirror::create(pipeline.device, (needed + spare) * 4,
                                          (needed + spare) * 4));
    tables.memory = memory;
    tables.capacity = needed + spare;
    tables.words.clear();
    for (Slot slot : pipeline.tableSlots)
      SHADER_TRY(bindBuffer(*arguments.state, slot, 0, memory.buffer, 0,
                            std::nullopt));
  }
  if (hasAddresses)
    placeTable(words, report::kAddressTable, tables.addressStart,
               tables.capacity - tables.addressStart);
  if (words != tables.words) {
    // Another recording of these arguments may be running.
    if (!tables.words.empty() && hasAddresses)
      pipeline.device.state->waitUntilIdle();
    writeWords(tables.memory, 0, words);
    tables.words = std::move(words);
  }
  return tables.memory.upload(commands, tables.capacity * 4);
}

Status refreshTables(const Arguments &arguments) {
  const Pipeline::State &pipeline = *arguments.state->pipeline.state;
  Arguments::State::Tables &tables = arguments.state->tables;
  Device::State &vk = *pipeline.device.state;
  uint64_t generation = vk.addresses.generation;
  if (tables.addressGeneration == generation || tables.words.empty() ||
      pipeline.tables.count(report::kAddressTable) == 0)
    return Success{};
  Words table = vk.addresses.makeTable();
  if (tables.addressStart + table.size() > tables.capacity)
    return Error{"many more buffers have an address than when the commands "
                 "were recorded; record them again"};
  vk.waitUntilIdle();
  tables.words.resize(tables.addressStart);
  tables.words.insert(tables.words.end(), table.begin(), table.end());
  writeWords(tables.memory, tables.addressStart, table);
  tables.addressGeneration = generation;
  return Success{};
}

} // namespace shaderdialect::runner
