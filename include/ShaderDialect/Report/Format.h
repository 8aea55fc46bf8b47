// The layout of the report buffer, shared by the code that the compiler emits
// and by the decoder. docs/report-format.md describes it in prose.

#ifndef SHADERDIALECT_REPORT_FORMAT_H
#define SHADERDIALECT_REPORT_FORMAT_H

#include <cstdint>

namespace shaderdialect::report {

/// "SD" and the version of the layout.
constexpr uint32_t kMagic = 0x53440000;
constexpr uint32_t kFormatVersion = 1;

/// A shorter buffer receives the count of aborts and nothing else.
constexpr uint32_t kMinimumWords = 16;

/// The buffer is a header, a table of sites, a table of call paths and a heap.
enum HeaderWord : uint32_t {
  kAbortCount,   ///< Invocations that aborted.
  kVersionWord,  ///< kMagic | kFormatVersion, once anything was reported.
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
};

enum RecordKind : uint32_t { kAbortRecord = 1, kPrintRecord = 2 };
constexpr uint32_t kTagSizeShift = 2;
constexpr uint32_t kTagModelShift = 16;
constexpr uint32_t kMaximumRecordWords = (1U << 14) - 1;

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_FORMAT_H
