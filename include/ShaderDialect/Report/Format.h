// The layout of the report buffer, shared by the code that the compiler emits
// and by the decoder. docs/report-format.md describes it in prose.

#ifndef SHADERDIALECT_REPORT_FORMAT_H
#define SHADERDIALECT_REPORT_FORMAT_H

#include <cstdint>

namespace shaderdialect::report {

/// "SD" and the version of the layout. A module writes the second version only
/// if it reports through an address or goes on after a failure.
constexpr uint32_t kMagic = 0x53440000;
constexpr uint32_t kFormatVersion = 1;
constexpr uint32_t kSecondVersion = 2;

/// A shorter buffer receives the count of aborts and nothing else.
constexpr uint32_t kMinimumWords = 16;

/// The buffer is a header, a table of sites, a table of call paths and a heap.
/// In the second version the heap ends one word early, and the last word counts
/// the failures that were not the first of their invocation.
enum HeaderWord : uint32_t {
  kAbortCount,   ///< Invocations with a failure.
  kVersionWord,  ///< kMagic and the version, once anything was reported.
  kBufferWords,  ///< The length of the buffer as the shader saw it.
  kHeapUsed,     ///< Heap words asked for; may exceed the heap.
  kOptionalUsed, ///< Those asked for by prints and by a site's further paths.
  kPrintCount,   ///< Prints executed, whether or not they fit.
  kHeaderWords,
};

/// Each table has (buffer words >> kSlotShift) slots of two words: a key that
/// is never zero, and the number of failures with that key.
constexpr uint32_t kSlotShift = 4;
constexpr uint32_t kSlotWords = 2;
constexpr uint32_t kMaximumProbes = 64;

/// Records lie back to back from the start of the heap, up to a zero word or
/// the end of the buffer. The first failure at a site may use the whole heap;
/// optional records may use half of it between them.
enum RecordWord : uint32_t {
  kRecordTag, ///< Kind, size in words and execution model; see below.
  kModuleHash,
  kSiteId,     ///< One more than the index in the site table.
  kSiteCount,  ///< The word that counts this site's failures; 0 in a print.
  kPathCount,  ///< The word that counts this path's failures; 0 if none does.
  kInvocation, ///< Three words; their meaning depends on the execution model.
  /// An abort goes on with SiteTable::pathWords words of call path. Then come
  /// the values: a word for each component, or two, low first, for 64 bits.
  /// Narrower components are zero-extended bit patterns.
  kRecordFixedWords = kInvocation + 3,
  /// In a module that reports through an address, the root's kRootCommand comes
  /// before the path and the values.
  kRecordCommand = kRecordFixedWords,
};

enum RecordKind : uint32_t { kAbortRecord = 1, kPrintRecord = 2 };
constexpr uint32_t kTagSizeShift = 2;
constexpr uint32_t kTagModelShift = 16;
constexpr uint32_t kMaximumRecordWords = (1U << 14) - 1;

/// Where a shader finds the two words of the device address of its root, the
/// low one first.
struct ReportAddress {
  enum class Source : uint8_t { Push, Spec };
  Source source = Source::Push;
  /// A byte offset in the push constants, or the first of two consecutive ids
  /// of specialization constants.
  uint32_t number = 0;
};

/// The root is an array of words that the host writes and shaders only read.
enum RootWord : uint32_t {
  kRootReportLow, ///< The device address of the report buffer.
  kRootReportHigh,
  kRootReportWords, ///< Its length; with 0, nothing is reported.
  kRootCommand,     ///< Any number of the host's, which records repeat.
  kRootTables,      ///< kRootTableWords words for each of the host's tables.
};

/// Where the root is a descriptor's buffer, kTableLow is the index of the
/// table's first word in that same buffer, and kTableHigh is not read.
enum TableWord : uint32_t {
  kTableLow,
  kTableHigh,
  kTableWords,
  kRootTableWords,
};

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_FORMAT_H
