// Turns what is new in a recording's report buffers into findings and prints.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_READER_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_READER_H

#include "ShaderDialect/Report/Report.h"
#include "Vulkan/Addresses.h"
#include "Vulkan/Recording.h"

namespace shaderdialect::layer {

/// The Tracker's lock guards it.
class Reader {
public:
  Reader(Instance &instance, AddressTable &addresses);

  /// Unless the recording `isIdle`, shaders may be writing meanwhile, and what
  /// does not add up is left for a later reading.
  void read(Recording &recording, ReportBuffer &buffer, uint64_t submission,
            bool isIdle);

  /// A finding that the host made itself, and that so has no invocation.
  void addDestroyed(const Shader &shader, const proof::Input &input,
                    const Position &position, const std::string &pipeline,
                    uint64_t submission);

  /// What the program's messengers have yet to hear. They are called on the
  /// program's own threads, and under no lock of the device.
  std::vector<Entry> untold;

private:
  void findTables(const Recording &recording, const std::vector<uint32_t> &dump,
                  size_t heap, size_t end);
  Entry describe(Entry::Type type, const report::Event &event,
                 const Recording &recording, uint64_t submission) const;
  const report::Site &getSite(const report::Event &event) const;
  void readFailures(const report::Report &report, const Recording &recording,
                    ReportBuffer &buffer, uint64_t submission, bool isIdle);
  void addFinding(Entry entry, const report::Abort &abort);
  void addLoss(const std::string &message, uint32_t count);
  void send(Entry entry);

  Instance &instance;
  AddressTable &addresses;
  report::SourceReader readSource;
  /// The tables of the shaders that have reported, and those shaders.
  std::vector<report::SiteTable> tables;
  std::map<uint32_t, std::shared_ptr<const Shader>> shaders;
};

/// The counts of failures and of prints in one number; zero if it is empty.
uint64_t readCounts(const ReportBuffer &buffer);

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_READER_H
