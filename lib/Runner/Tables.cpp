// The tables that tell a shader of its descriptors and of the device's buffers.
//
// One buffer holds the root, the stamp, the table of each set, the list of
// addresses and the shadow memory, in that order. The host writes the root and
// the sets when a launch is recorded, since any change to the arguments voids a
// recording. It writes the list again at each submission that follows a change
// to the buffers.

#include "ShaderDialect/Report/AddressList.h"
#include "ShaderDialect/Report/Format.h"
#include "ShaderDialect/Report/TableWriter.h"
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
/// The shadow memory is this many times the bytes of the buffers.
constexpr uint64_t kShadowFactor = 64;
constexpr uint64_t kLeastShadowBytes = uint64_t{8} << 20;
constexpr size_t kStampsPerBuffer = 256;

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

report::SetStates getStates(const Arguments::State &arguments, uint32_t set) {
  const Pipeline::State &pipeline = *arguments.pipeline.state;
  report::SetStates states;
  for (const auto &[slot, descriptor] : pipeline.descriptors) {
    if (slot.first != set || pipeline.tableSlots.count(slot) != 0)
      continue;
    Words elements(descriptor.layout.descriptorCount);
    for (size_t i = 0; i < elements.size(); ++i)
      elements[i] =
          getState(descriptor, arguments.elements[descriptor.first + i]);
    // A binding that keeps its number gives way to one that was moved there.
    if (descriptor.tableSlot != slot.second || states.count(slot.second) == 0)
      states[descriptor.tableSlot] = std::move(elements);
  }
  return states;
}

void writeWords(const Mirror &memory, size_t first, const Words &words) {
  assert((first + words.size()) * 4 <= memory.host.size());
  std::memcpy(memory.host.data() + first * 4, words.data(), words.size() * 4);
}

bool reads(const Pipeline::State &pipeline, uint32_t table) {
  return pipeline.tables.count(table) != 0;
}

/// A power of two, so that slowly growing buffers seldom replace the memory.
uint64_t chooseShadowBytes(const Arguments::State &arguments) {
  const Pipeline::State &pipeline = *arguments.pipeline.state;
  if (!reads(pipeline, report::kShadowTable))
    return 0;
  uint64_t watched = pipeline.device.state->addresses.countBytes();
  for (const auto &[slot, descriptor] : pipeline.descriptors)
    for (uint32_t i = 0; i < descriptor.layout.descriptorCount; ++i)
      if (pipeline.tableSlots.count(slot) == 0 && !descriptor.isReport)
        watched += arguments.elements[descriptor.first + i].size;
  uint64_t bytes = kLeastShadowBytes;
  while (bytes < report::kDefaultShadowBytes && bytes / kShadowFactor < watched)
    bytes *= 2;
  return bytes;
}

/// Replaces the buffer with one of `capacity` words, and then a zeroed shadow.
Status allocateTables(const Pipeline::State &pipeline,
                      Arguments::State::Tables &tables, size_t capacity,
                      uint64_t shadowBytes) {
  uint64_t limit = pipeline.device.state->limits.maxStorageBufferRange;
  uint64_t room = limit - std::min<uint64_t>(limit, capacity * 4);
  uint64_t shadowWords =
      shadowBytes == 0 ? 0
                       : report::getShadowWords(std::min(shadowBytes, room));
  SHADER_TRY_LET(memory,
                 Mirror::create(pipeline.device, (capacity + shadowWords) * 4,
                                capacity * 4));
  if (shadowWords != 0) {
    SHADER_TRY_LET(commands, Commands::create(pipeline.device));
    SHADER_TRY(commands.fill(memory.buffer, 0));
    SHADER_TRY(commands.submit());
    tables.zeroing = commands;
  }
  tables.memory = memory;
  tables.capacity = capacity;
  tables.shadowBudget = shadowBytes;
  tables.shadowWords = shadowWords;
  tables.words.clear();
  return Success{};
}

Status writeTables(Arguments::State &arguments) {
  const Pipeline::State &pipeline = *arguments.pipeline.state;
  Device::State &vk = *pipeline.device.state;
  Arguments::State::Tables &tables = arguments.tables;
  SHADER_TRY_LET(words, layOutTables(arguments, tables));
  for (Slot slot : pipeline.tableSlots)
    SHADER_TRY(
        bindBuffer(arguments, slot, 0, tables.memory.buffer, 0, std::nullopt));
  if (tables.zeroing.state)
    SHADER_TRY(tables.zeroing.wait());
  if (words == tables.words)
    return Success{};
  // Only the addresses can change while another recording is running.
  if (!tables.words.empty() && reads(pipeline, report::kAddressTable))
    vk.waitUntilIdle();
  writeWords(tables.memory, 0, words);
  tables.words = std::move(words);
  return Success{};
}

/// A recording may hold many launches and run many times, so each launch copies
/// its stamp from a word of its own, which each submission writes anew.
Status recordStamp(const Commands &commands,
                   const Arguments::State::Tables &tables) {
  Commands::State &state = *commands.state;
  size_t index = state.stampCount;
  if (index / kStampsPerBuffer == state.stamps.size()) {
    SHADER_TRY_LET(buffer, Buffer::create(state.device, kStampsPerBuffer * 4,
                                          Memory::Host));
    state.stamps.push_back(buffer);
  }
  ++state.stampCount;
  return commands.copy(state.stamps[index / kStampsPerBuffer],
                       index % kStampsPerBuffer * 4, tables.memory.buffer,
                       tables.stampWord * 4, 4);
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

uint64_t AddressBook::countBytes() const {
  std::scoped_lock lock(mutex);
  uint64_t bytes = 0;
  for (const auto &[number, entry] : entries)
    bytes += entry.range.isDestroyed ? 0 : entry.range.size;
  return bytes;
}

std::string AddressBook::getName(uint32_t number) const {
  std::scoped_lock lock(mutex);
  auto found = entries.find(number);
  return found == entries.end() ? "" : found->second.name;
}

void Device::nameBuffers(report::Report &report) const {
  report::nameBuffers(report, [&](uint32_t number) {
    return state->addresses.getName(number);
  });
}

Result<Words> layOutTables(const Arguments::State &arguments,
                           Arguments::State::Tables &tables) {
  const Pipeline::State &pipeline = *arguments.pipeline.state;
  Device::State &vk = *pipeline.device.state;
  Words words(report::kRootTables + (size_t{*pipeline.tables.rbegin()} + 1) *
                                        report::kRootTableWords);
  for (uint32_t number : pipeline.tables) {
    if (number < report::kStampTable)
      continue;
    if (number == report::kStampTable)
      tables.stampWord = words.size();
    Words table = number == report::kStampTable
                      ? Words(1)
                      : report::makeSetTable(getStates(
                            arguments, number - report::kFirstSetTable));
    report::placeTable(words, number, words.size(), table.size());
    words.insert(words.end(), table.begin(), table.end());
  }
  tables.addressStart = words.size();
  size_t spare = 0;
  if (reads(pipeline, report::kAddressTable)) {
    tables.addressGeneration = vk.addresses.generation;
    Words table = vk.addresses.makeTable();
    words.insert(words.end(), table.begin(), table.end());
    spare = table.size() + 2 * kSpareBuffers * report::kEntrySize;
  }

  uint64_t shadowBytes = chooseShadowBytes(arguments);
  if (tables.capacity < words.size() || tables.shadowBudget < shadowBytes)
    SHADER_TRY(
        allocateTables(pipeline, tables, words.size() + spare, shadowBytes));
  if (reads(pipeline, report::kAddressTable))
    report::placeTable(words, report::kAddressTable, tables.addressStart,
                       tables.capacity - tables.addressStart);
  if (reads(pipeline, report::kShadowTable))
    report::placeTable(words, report::kShadowTable, tables.capacity,
                       tables.shadowWords);
  return words;
}

Status recordTables(const Commands &commands, const Arguments &arguments) {
  const Pipeline::State &pipeline = *arguments.state->pipeline.state;
  Arguments::State::Tables &tables = arguments.state->tables;
  if (pipeline.tableSlots.empty() || tables.areGiven)
    return Success{};
  const auto &recorded = commands.state->generations;
  if (std::none_of(recorded.begin(), recorded.end(), [&](const auto &launch) {
        return launch.first.state == arguments.state;
      })) {
    SHADER_TRY(writeTables(*arguments.state));
    SHADER_TRY(tables.memory.upload(commands, tables.capacity * 4));
  }
  return reads(pipeline, report::kStampTable) ? recordStamp(commands, tables)
                                              : Success{};
}

uint32_t takeStamp(Device::State &device) {
  uint64_t next = ++device.lastStamp;
  // Without a stamp, each workgroup is judged alone.
  return next > report::kLastStamp ? 0 : next;
}

void writeStamps(const Commands::State &commands) {
  for (size_t i = 0; i < commands.stampCount; ++i) {
    uint32_t stamp = takeStamp(*commands.device.state);
    std::memcpy(commands.stamps[i / kStampsPerBuffer].data() +
                    i % kStampsPerBuffer * 4,
                &stamp, 4);
  }
}

Result<std::string> Arguments::describeCoverage() const {
  const State::Tables &tables = state->tables;
  if (tables.shadowWords == 0)
    return std::string();
  std::array<uint32_t, report::kShadowCountWords> counts{};
  SHADER_TRY(tables.memory.buffer.read(tables.capacity * 4,
                                       reinterpret_cast<char *>(counts.data()),
                                       sizeof(counts)));
  return report::describeShadow(counts.data());
}

Status refreshTables(const Arguments &arguments) {
  const Pipeline::State &pipeline = *arguments.state->pipeline.state;
  Arguments::State::Tables &tables = arguments.state->tables;
  Device::State &vk = *pipeline.device.state;
  uint64_t generation = vk.addresses.generation;
  if (tables.addressGeneration == generation || tables.words.empty() ||
      !reads(pipeline, report::kAddressTable))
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
