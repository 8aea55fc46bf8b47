// The tables in which a host tells a shader of its buffers and descriptors.
// docs/host-tables.md describes them in prose.
//
// A word of zero always means "not known", and a word past a table's end reads
// as zero. So a table that is missing or short never causes a report.

#ifndef SHADERDIALECT_REPORT_TABLES_H
#define SHADERDIALECT_REPORT_TABLES_H

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::report {

/// A binary that uses tables has an OpString of this text, the version, and the
/// numbers of those tables, with spaces between.
constexpr std::string_view kTablesMark = "shaderdialect.tables";
constexpr uint32_t kTablesVersion = 1;

enum TableNumber : uint32_t {
  kAddressTable,  ///< The buffers that have a device address.
  kShadowTable,   ///< Memory that the check for races writes.
  kStampTable,    ///< One word, which tells a dispatch from all others.
  kFirstSetTable, ///< Descriptor set 0; the other sets follow.
};

//===----------------------------------------------------------------------===//
// Descriptor sets
//===----------------------------------------------------------------------===//

/// A set's table starts with kSlotSize words for each binding.
enum SlotWord : uint32_t {
  kSlotState,    ///< The state of element 0.
  kSlotCount,    ///< One more than the number of elements.
  kSlotElements, ///< The index of a word for each element, with its state.
  kSlotFallback, ///< One more than the index of any element that may be used.
  kSlotSize,
};

enum DescriptorState : uint32_t {
  kUsable, ///< Also where nothing is known.
  kNeverWritten,
  kDestroyed,
  kNullDescriptor, ///< The feature nullDescriptor makes its use valid.
  kEmptyRange,     ///< A buffer's state is this plus the bytes that are bound.
};

/// The message of a descriptor that cannot be used ends in this and its state.
constexpr std::string_view kStateLead =
    " is unusable (1: never written, 2: destroyed): ";

/// That message in words. Any other comes back as it is.
std::string explainDescriptorState(std::string message);

constexpr uint32_t getRangeState(uint64_t bytes) {
  return bytes > UINT32_MAX - kEmptyRange
             ? kUsable
             : static_cast<uint32_t>(bytes) + kEmptyRange;
}

//===----------------------------------------------------------------------===//
// Device addresses
//===----------------------------------------------------------------------===//

struct AddressRange {
  uint64_t address = 0;
  uint64_t size = 0;
  /// What reports call the buffer: from 1 to kLastBufferNumber.
  uint32_t number = 0;
  bool isDestroyed = false;
};

constexpr uint32_t kLastBufferNumber = (1U << 31) - 1;

/// Word 0 of kAddressTable is the index of a list that this function made. The
/// list may lie anywhere in the table, and must stay whole while a shader may
/// have read that index. `ranges` may overlap, and come in any order.
std::vector<uint32_t> makeAddressList(std::vector<AddressRange> ranges);

/// The message of a finding of the kind "address" in words, given the
/// components of its value. Any other message comes back as it is.
std::string explainAddressFault(std::string message,
                                const std::vector<uint64_t> &verdict);

/// That message, with the host's name in
/// place of a buffer's number. `getName` gives "" for a buffer without one.
std::string nameBuffer(std::string message,
                       const std::function<std::string(uint32_t)> &getName);

//===----------------------------------------------------------------------===//
// Shadow memory
//===----------------------------------------------------------------------===//

/// The host zeroes kShadowTable once. Its first words count workgroups.
enum ShadowWord : uint32_t {
  kShadowWorkgroups, ///< All that were checked.
  kShadowAlone,      ///< Those that use buffers and had no stamp.
  kShadowCrowded, ///< Those that found a record of their dispatch in the way.
  kShadowCountWords,
  /// The words before the records.
  kShadowHeaderWords = 1024,
};

/// The words of one record.
constexpr uint32_t kShadowRecordWords = 5;
constexpr uint64_t kDefaultShadowBytes = uint64_t{128} << 20;
constexpr uint32_t kLastStamp = (1U << 31) - 1;

/// The longest table within `bytes` of which every word is used.
uint32_t getShadowWords(uint64_t bytes);

/// What the check for races did not cover, as a sentence; empty if it covered
/// all. `counts` are the first kShadowCountWords words of the table.
std::string describeShadow(const uint32_t *counts);

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_TABLES_H
