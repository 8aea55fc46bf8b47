#include "Vulkan/Addresses.h"
#include "ShaderDialect/Report/AddressList.h"
#include "Vulkan/Tracker.h"

#include <algorithm>
#include <utility>

namespace shaderdialect::layer {

/// Room for six lists of 100,000 buffers that touch each other.
constexpr uint64_t kTableBytes = 64 << 20;
constexpr size_t kMaximumHistory = 1024;

uint32_t AddressTable::add() {
  std::lock_guard lock(mutex);
  do
    lastNumber = lastNumber % report::kLastBufferNumber + 1;
  while (!buffers.try_emplace(lastNumber).second);
  return lastNumber;
}

/// The keys of all entries that a buffer can bear on.
static std::pair<uint64_t, uint64_t>
getKeys(const report::AddressRange &range) {
  return {range.address, range.address + range.size + 1};
}

void AddressTable::touch(const report::AddressRange &range) {
  // Nothing empties the windows while no shader reads the table.
  if (outdated.size() > buffers.size())
    outdated = {{0, UINT64_MAX}};
  outdated.push_back(getKeys(range));
  ++changes;
  isStale = true;
}

void AddressTable::place(uint32_t number, VkDeviceAddress address,
                         VkDeviceSize size) {
  std::lock_guard lock(mutex);
  std::optional<size_t> &place = buffers.at(number).place;
  if (place || address == 0)
    return;
  place = ranges.size();
  ranges.push_back({address, size, number});
  touch(ranges.back());
}

void AddressTable::remove(uint32_t number) {
  std::lock_guard lock(mutex);
  std::optional<size_t> place = buffers.at(number).place;
  if (!place) {
    buffers.erase(number);
    return;
  }
  ranges[*place].isDestroyed = true;
  touch(ranges[*place]);
  history.push_back(number);
  if (history.size() <= kMaximumHistory)
    return;
  size_t oldest = *buffers.at(history.front()).place;
  touch(ranges[oldest]);
  ranges[oldest] = ranges.back();
  buffers.at(ranges.back().number).place = oldest;
  ranges.pop_back();
  buffers.erase(history.front());
  history.pop_front();
}

void AddressTable::setName(uint32_t number, const char *name) {
  std::lock_guard lock(mutex);
  buffers.at(number).name = name ? name : "";
}

std::string AddressTable::getName(uint32_t number) {
  std::lock_guard lock(mutex);
  auto found = buffers.find(number);
  return found == buffers.end() ? "" : found->second.name;
}

Block AddressTable::getTable() {
  std::call_once(once, [&] {
    table = pool.borrow(std::min(kTableBytes, pool.getFastBytes() / 8) / 4);
    if (table)
      table.words[0] = 0;
  });
  return table;
}

static uint64_t readAddress(const uint32_t *entry, report::EntryWord word) {
  return uint64_t{entry[word + 1]} << 32 | entry[word];
}

/// The first entry of `list` whose key is not `isBefore`, or the entries' end.
template <typename Predicate>
static const uint32_t *findEntry(const std::vector<uint32_t> &list,
                                 Predicate isBefore) {
  const uint32_t *first = list.data() + report::kListHeaderWords;
  for (size_t count = list[report::kListCount]; count != 0;) {
    const uint32_t *middle = first + count / 2 * report::kEntrySize;
    bool isPast = isBefore(readAddress(middle, report::kEntryKey));
    first = isPast ? middle + report::kEntrySize : first;
    count = isPast ? count - count / 2 - 1 : count / 2;
  }
  return first;
}

/// An entry depends only on the buffers that hold its key. So only those in the
/// windows are made anew, and one new buffer among many costs no sorting.
void AddressTable::updateList() {
  if (outdated.empty())
    return;
  std::sort(outdated.begin(), outdated.end());
  std::vector<Window> windows;
  for (Window window : std::exchange(outdated, {}))
    if (!windows.empty() && window.first <= windows.back().second)
      windows.back().second = std::max(windows.back().second, window.second);
    else
      windows.push_back(window);
  auto isOutdated = [&](Window keys) {
    auto next = std::partition_point(
        windows.begin(), windows.end(),
        [&](Window window) { return window.second < keys.first; });
    return next != windows.end() && next->first <= keys.second;
  };

  std::vector<report::AddressRange> near;
  for (const report::AddressRange &range : ranges)
    if (isOutdated(getKeys(range)))
      near.push_back(range);
  std::vector<uint32_t> fresh = report::makeAddressList(std::move(near));

  list.swap(old);
  list.resize(report::kListHeaderWords);
  const uint32_t *kept = old.data() + report::kListHeaderWords;
  for (Window window : windows) {
    auto isBefore = [&](uint64_t key) { return key < window.first; };
    auto isThrough = [&](uint64_t key) { return key <= window.second; };
    list.insert(list.end(), kept, findEntry(old, isBefore));
    list.insert(list.end(), findEntry(fresh, isBefore),
                findEntry(fresh, isThrough));
    kept = findEntry(old, isThrough);
  }
  list.insert(list.end(), kept, findEntry(old, [](uint64_t) { return true; }));
  report::addShortcuts(list);
}

/// The bytes from `address` to the end of the live buffers that hold it.
static uint32_t measureRoom(const std::vector<uint32_t> &list,
                            uint64_t address) {
  const uint32_t *next =
      findEntry(list, [&](uint64_t key) { return key <= address; });
  if (next == list.data() + report::kListHeaderWords)
    return 0;
  const uint32_t *entry = next - report::kEntrySize;
  uint64_t end = readAddress(entry, report::kEntryEnd);
  if (end < address || (entry[report::kEntryNumber] & report::kDestroyedFlag))
    return 0;
  return std::min<uint64_t>(end - address, report::kMostRoom);
}

void AddressTable::writeRooms(PushedPointers &pointers) {
  if (pointers.list.empty())
    return;
  std::lock_guard lock(mutex);
  if (std::exchange(pointers.asOf, changes) == changes)
    return;
  updateList();
  for (PushedPointers::Pointer &pointer : pointers.list)
    if (uint32_t room = measureRoom(list, pointer.address);
        room != pointer.room)
      *pointer.word = pointer.room = room;
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

/// The first place where `list` fits; 0 if there is none.
uint32_t AddressTable::findRoom() const {
  uint32_t free = 1;
  for (const auto &[start, other] : published) {
    if (list.size() <= start - free)
      break;
    free = other.end;
  }
  return list.size() <= table.wordCount - free ? free : 0;
}

void AddressTable::publish(Tracker &tracker) {
  if (!isStale)
    return;
  // The tracker asks for names under its own lock.
  std::optional<uint64_t> oldestReader = tracker.findOldestAddressReader();
  if (!oldestReader)
    return;
  tracker.updateRooms();
  std::lock_guard lock(mutex);
  if (!isStale)
    return;
  for (auto at = published.begin(); at != published.end();)
    at = at->second.lastReader < *oldestReader ? published.erase(at)
                                               : std::next(at);
  updateList();
  uint32_t start = findRoom();
  if (start != 0)
    std::copy(list.begin(), list.end(), table.words + start);
  // A weaker fence would not order writes to memory that combines them.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  *static_cast<volatile uint32_t *>(table.words) = start;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (uint32_t last = std::exchange(current, start); last != 0)
    published[last].lastReader = tracker.getSubmissions();
  if (start == 0)
    return session.fallShort(
        "some work ran without checks of its device addresses: the lists of "
        "buffers that work in flight may read had no room for another");
  published[start].end = start + list.size();
  isStale = false;
}

} // namespace shaderdialect::layer
