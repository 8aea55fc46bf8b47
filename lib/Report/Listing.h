// The disassembly in a site table. It would be most of the table of a stripped
// shader, so each opcode, type and name is spelled out only once.

#ifndef SHADERDIALECT_LIB_REPORT_LISTING_H
#define SHADERDIALECT_LIB_REPORT_LISTING_H

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::report {

/// Instructions by their numbers.
using Listing = std::map<uint32_t, std::string>;

/// The note `words`, then a note `listing` for each run of instructions.
std::vector<std::string> writeListing(const Listing &listing);

/// Takes those notes, without their keywords.
class ListingReader {
public:
  void readWords(std::string_view text);

  /// Fails on malformed text, and on more bytes of words than are left in
  /// `budget`.
  bool readRun(std::string_view text, Listing &listing, uint64_t &budget) const;

private:
  bool appendItem(std::string_view item, std::string &instruction,
                  uint64_t &budget) const;

  std::vector<std::string> words;
};

} // namespace shaderdialect::report

#endif // SHADERDIALECT_LIB_REPORT_LISTING_H
