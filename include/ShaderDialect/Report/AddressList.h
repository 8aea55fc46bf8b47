// The layout of what makeAddressList writes and the check `address` searches.

#ifndef SHADERDIALECT_REPORT_ADDRESSLIST_H
#define SHADERDIALECT_REPORT_ADDRESSLIST_H

#include <cstdint>
#include <string_view>
#include <vector>

namespace shaderdialect::report {

enum ListWord : uint32_t {
  kListCount, ///< The number of entries, which follow in the order of keys.
  /// After the entries come 2^(32 - this) shortcuts.
  kListShift,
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

/// A shortcut spares one pointer the search of the entries. It stands at the
/// pointer's hash, shifted right by kListShift. An unused one is zeros.
enum ShortcutWord : uint32_t {
  kShortcutKey = 0,
  /// The bytes from there to the end of its entry, up to kMostRoom.
  kShortcutRoom = 2,
  kShortcutSize,
};

constexpr uint32_t kMostRoom = 1U << 31;

/// The hash of a pointer is (low / 16 + high * kHashMixer) * kHashSpreader.
constexpr uint32_t kHashDroppedBits = 4;
constexpr uint32_t kHashMixer = 0x85EBCA6B;
constexpr uint32_t kHashSpreader = 0x9E3779B1;

/// Completes a list that has room for its header, and then only entries.
void addShortcuts(std::vector<uint32_t> &list);

constexpr uint32_t kDestroyedFlag = 1U << 31;

/// The one value of a finding of the kind "address" is a vector of these words.
enum VerdictWord : uint32_t {
  /// An AddressFault, and from kAlignmentShift on the alignment's logarithm.
  kVerdictFault,
  /// The buffer, or the nearest one. If it is 0, the next words are the
  /// address.
  kVerdictBuffer,
  /// Signed. This and the size stop at the most that a word holds.
  kVerdictOffset,
  kVerdictSize,
  kVerdictWords,
};

enum AddressFault : uint32_t {
  kNoFault,
  kNullAddress,
  kOutsideBuffer,
  kDestroyedBuffer,
  kMisaligned,
};

constexpr uint32_t kAlignmentShift = 8;

/// Such a finding's message ends in this and the placeholder of the verdict. A
/// decoder that knows the words can say it better.
constexpr std::string_view kVerdictLead =
    " is bad: (fault, buffer, offset, size) = ";

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_ADDRESSLIST_H
