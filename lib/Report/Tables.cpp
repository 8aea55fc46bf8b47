#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Report/AddressList.h"

#include <algorithm>
#include <cassert>
#include <charconv>
#include <set>
#include <sstream>
#include <tuple>

namespace shaderdialect::report {

namespace {
/// Where a buffer starts or ceases to hold pointers.
struct Edge {
  uint64_t at;
  const AddressRange *range;
  bool isStart;
};

/// The buffers that hold the pointers between two edges.
class Holders {
public:
  void pass(const Edge &edge) {
    const AddressRange &range = *edge.range;
    End end{range.address + range.size, range.number, range.address};
    if (edge.isStart) {
      starts.insert(range.address);
      ends.insert(end);
    } else {
      starts.erase(starts.find(range.address));
      ends.erase(ends.find(end));
    }
  }

  bool isEmpty() const { return ends.empty(); }

  /// Names the buffer that reaches furthest.
  void append(std::vector<uint32_t> &list, uint64_t key, uint32_t flags) const {
    auto [end, number, start] = *ends.rbegin();
    for (uint64_t address : {key, *starts.begin(), end}) {
      list.push_back(static_cast<uint32_t>(address));
      list.push_back(address >> 32);
    }
    list.push_back(number | flags);
    list.push_back(std::min<uint64_t>(start - *starts.begin(), UINT32_MAX));
  }

private:
  using End = std::tuple<uint64_t, uint32_t, uint64_t>;
  std::multiset<uint64_t> starts;
  std::multiset<End> ends;
};
} // namespace

void addShortcuts(std::vector<uint32_t> &list) {
  size_t entriesEnd = list.size();
  size_t count = (entriesEnd - kListHeaderWords) / kEntrySize;
  // Even a few buffers get many places, so that two seldom want the same.
  uint32_t bits = 10;
  while (size_t{1} << bits < count)
    ++bits;
  list[kListCount] = count;
  list[kListShift] = 32 - bits;
  list.resize(entriesEnd + (size_t{kShortcutSize} << bits));
  for (size_t at = kListHeaderWords; at < entriesEnd; at += kEntrySize) {
    const uint32_t *entry = &list[at];
    auto read = [&](EntryWord word) {
      return uint64_t{entry[word + 1]} << 32 | entry[word];
    };
    uint32_t low = entry[kEntryKey];
    uint32_t high = entry[kEntryKey + 1];
    // An odd key is one past the end of a buffer, where few pointers are.
    if (low % 2 != 0 || (entry[kEntryNumber] & kDestroyedFlag))
      continue;
    uint32_t hash =
        ((low >> kHashDroppedBits) + high * kHashMixer) * kHashSpreader;
    uint32_t *shortcut =
        &list[entriesEnd + size_t{hash >> list[kListShift]} * kShortcutSize];
    auto room = static_cast<uint32_t>(
        std::min<uint64_t>(read(kEntryEnd) - read(kEntryKey), kMostRoom));
    // A larger buffer is likely to have more invocations that use it.
    if (room <= shortcut[kShortcutRoom])
      continue;
    shortcut[kShortcutKey] = low;
    shortcut[kShortcutKey + 1] = high;
    shortcut[kShortcutRoom] = room;
  }
}

std::vector<uint32_t> makeAddressList(std::vector<AddressRange> ranges) {
  std::vector<Edge> edges;
  for (AddressRange &range : ranges) {
    assert(range.number != 0 && range.number <= kLastBufferNumber);
    if (range.address == UINT64_MAX)
      continue;
    range.size = std::min(range.size, UINT64_MAX - 1 - range.address);
    // A buffer also holds the pointer at which it ends.
    edges.push_back({range.address, &range, true});
    edges.push_back({range.address + range.size + 1, &range, false});
  }
  std::sort(edges.begin(), edges.end(),
            [](const Edge &a, const Edge &b) { return a.at < b.at; });

  std::vector<uint32_t> list(kListHeaderWords);
  Holders live;
  Holders destroyed;
  for (auto edge = edges.begin(); edge != edges.end();) {
    uint64_t key = edge->at;
    for (; edge != edges.end() && edge->at == key; ++edge)
      (edge->range->isDestroyed ? destroyed : live).pass(*edge);
    if (!live.isEmpty())
      live.append(list, key, 0);
    else if (!destroyed.isEmpty())
      destroyed.append(list, key, kDestroyedFlag);
  }
  addShortcuts(list);
  return list;
}

std::string explainDescriptorState(std::string message) {
  size_t lead = message.rfind(kStateLead);
  if (lead == std::string::npos)
    return message;
  std::string state = message.substr(lead + kStateLead.size());
  message.resize(lead);
  if (state == std::to_string(kNeverWritten))
    return message + " was never written";
  if (state == std::to_string(kDestroyed))
    return message + " refers to a resource that was destroyed";
  return message + " was never written, or its resource was destroyed";
}

std::string explainAddressFault(std::string message,
                                const std::vector<uint64_t> &verdict) {
  size_t lead = message.rfind(kVerdictLead);
  if (lead == std::string::npos || verdict.size() != kVerdictWords)
    return message;
  message.resize(lead);
  std::ostringstream place;
  bool isNamed = verdict[kVerdictBuffer] != 0;
  auto offset = static_cast<int32_t>(verdict[kVerdictOffset]);
  if (isNamed)
    place << "offset " << offset
          << (offset == INT32_MAX || offset == -INT32_MAX ? " or beyond" : "")
          << " of buffer #" << verdict[kVerdictBuffer] << ", which has "
          << verdict[kVerdictSize]
          << (verdict[kVerdictSize] == UINT32_MAX ? " or more" : "")
          << " bytes";
  else
    place << "address 0x" << std::hex
          << (verdict[kVerdictSize] << 32 | verdict[kVerdictOffset]);

  switch (verdict[kVerdictFault] % (1U << kAlignmentShift)) {
  case kNullAddress:
    return message + " is through a null pointer, at " + place.str();
  case kDestroyedBuffer:
    return message + " is to a destroyed buffer, at " + place.str();
  case kMisaligned:
    return message + " is not aligned to " +
           std::to_string(1U
                          << (verdict[kVerdictFault] >> kAlignmentShift) % 32) +
           " bytes, at " + place.str();
  default:
    return message +
           (isNamed ? " is out of bounds, at "
                    : " is outside every buffer, at ") +
           place.str();
  }
}

std::string nameBuffer(std::string message,
                       const std::function<std::string(uint32_t)> &getName) {
  constexpr std::string_view kLead = "buffer #";
  size_t lead = message.rfind(kLead);
  if (lead == std::string::npos)
    return message;
  size_t sign = lead + kLead.size() - 1;
  uint32_t number = 0;
  const char *end = std::from_chars(&message[sign + 1],
                                    message.data() + message.size(), number)
                        .ptr;
  if (std::string name = number != 0 ? getName(number) : ""; !name.empty())
    message.replace(sign, end - &message[sign], '"' + name + '"');
  return message;
}

uint32_t getShadowWords(uint64_t bytes) {
  // Shaders use two halves, each of a power of two of records.
  uint64_t words = uint64_t{2} * kShadowRecordWords;
  while (kShadowHeaderWords + 2 * words <=
         std::min<uint64_t>(bytes, UINT32_MAX) / 4)
    words *= 2;
  return kShadowHeaderWords + words;
}

std::string describeShadow(const uint32_t *counts) {
  std::string text;
  auto add = [&](ShadowWord word, const char *what) {
    if (counts[word] != 0)
      text +=
          (text.empty() ? "" : ", and ") + std::to_string(counts[word]) + what;
  };
  add(kShadowAlone, " were not compared with the others of their dispatch");
  add(kShadowCrowded, " displaced records from the shadow memory");
  if (text.empty())
    return text;
  return "races may have been missed: of " +
         std::to_string(counts[kShadowWorkgroups]) + " workgroups, " + text;
}

} // namespace shaderdialect::report
