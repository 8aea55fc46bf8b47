// The layout of what makeAddressList writes and the check `address` searches.

#ifndef SHADERDIALECT_REPORT_ADDRESSLIST_H
#define SHADERDIALECT_REPORT_ADDRESSLIST_H

#include <cstdint>

namespace shaderdialect::report {

enum ListWord : uint32_t {
  kListCount, ///< The number of entries, which follow in the order of keys.
  kListHeaderWords,
};

/// An entry describes the pointers from its key up to the next key, or up to
/// and including its end if that comes first. Each address is two words, the
/// low one first.
enum EntryWord : uint32_t {
  kEntryKey = 0,
  /// The lowest start and the highest end of the buffers that hold them.
  kEntryStart = 2,
  kEntryEnd = 4,
  /// The number of the buffer with that end, and kDestroyedFlag.
  kEntryNumber = 6,
  /// The bytes from kEntryStart to where that buffer itself starts.
  kEntryLead,
  kEntrySize,
};

constexpr uint32_t kDestroyedFlag = 1U << 31;

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_ADDRESSLIST_H
