// Writes the tables of Tables.h for a host that binds them as `shader_tables`.

#ifndef SHADERDIALECT_REPORT_TABLEWRITER_H
#define SHADERDIALECT_REPORT_TABLEWRITER_H

#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Report/Tables.h"

#include <map>

namespace shaderdialect::report {

/// The largest number of a set, and of a slot in a set's table.
constexpr uint32_t kLastSet = 255;
constexpr uint32_t kLastSlot = 65535;

/// The state of each element, by the slot of its binding.
using SetStates = std::map<uint32_t, std::vector<uint32_t>>;

std::vector<uint32_t> makeSetTable(const SetStates &set);

/// Notes in `root`, which must have an entry for it, where a table lies.
void placeTable(std::vector<uint32_t> &root, uint32_t table, size_t first,
                size_t length);

/// Applies `nameBuffer` to each finding of the kind "address".
void nameBuffers(Report &report,
                 const std::function<std::string(uint32_t)> &getName);

/// What the writer is not told stays unknown, and causes no report.
class TableWriter {
public:
  /// Once there is one, an address outside all of them is a finding.
  void addBuffer(uint64_t address, uint64_t size, std::string name = {});

  /// Gives each element of a binding a DescriptorState or, for a buffer, the
  /// result of getRangeState. `slot` is the binding's number, unless
  /// `--binding-slot` gave it another.
  Status setDescriptors(uint32_t set, uint32_t slot,
                        std::vector<uint32_t> states);

  /// Says that `words` of shadow memory follow the tables in their buffer. The
  /// host zeroes them once, and gives each dispatch a stamp of its own.
  void setShadow(uint32_t words, uint32_t stamp);

  /// The start of the buffer. Its length does not depend on the stamp.
  std::vector<uint32_t> write() const;

  /// Puts the names that `addBuffer` was given into a report's messages.
  void nameBuffers(Report &report) const;

private:
  std::vector<AddressRange> ranges;
  std::vector<std::string> names;
  std::map<uint32_t, SetStates> sets;
  uint32_t shadowWords = 0;
  uint32_t stamp = 0;
};

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_TABLEWRITER_H
