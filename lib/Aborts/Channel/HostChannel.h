// The one way between a shader and its host. Reports go out through it and the
// host's tables come in, either by descriptors or by a device address.

#ifndef SHADERDIALECT_LIB_ABORTS_CHANNEL_HOSTCHANNEL_H
#define SHADERDIALECT_LIB_ABORTS_CHANNEL_HOSTCHANNEL_H

#include "ShaderDialect/Aborts/AbortStrategy.h"

#include <set>

namespace mlir::shader {

/// A channel adds to its module only what is used.
class HostChannel {
public:
  /// The report buffer, within one function.
  struct ReportBuffer {
    /// Tells the channel where the buffer is.
    Value place;
    /// At least 1.
    Value length;
    /// Null unless the channel has an address.
    Value command;
  };

  virtual ~HostChannel();

  /// Refuses a module that has taken the place which the user chose for
  /// reports. Otherwise notes in `table` where they go.
  virtual LogicalResult
  placeReports(shaderdialect::report::SiteTable &table) = 0;

  /// Leaves the function, which has no results, if the host gave no buffer.
  virtual ReportBuffer openReports(Emitter &emit) = 0;

  /// A pointer for atomics, and a plain store. `index` must be in the buffer.
  virtual Value getReportWord(Emitter &emit, const ReportBuffer &buffer,
                              Value index) = 0;
  virtual void storeReportWord(Emitter &emit, const ReportBuffer &buffer,
                               Value index, Value word) = 0;

  /// A table that is not empty. `loadRun` gives `count` words from any index
  /// on, or the table's last `count` if they do not all exist.
  struct OpenTable {
    Value load(Value index) const { return loadRun(index, 1).front(); }

    Value length;
    function_ref<Emitter::Values(Value index, uint32_t count)> loadRun;
  };
  using TableUser = function_ref<Emitter::Values(const OpenTable &)>;

  /// As shader.host_length.
  virtual Value loadTableLength(Emitter &emit, uint32_t table) = 0;

  /// What `user` makes of the table; zeros if it is shorter than `longestRun`.
  virtual Emitter::Values withTable(Emitter &emit, uint32_t table,
                                    TableUser user,
                                    uint32_t longestRun = 1) = 0;

  /// The same, at the start of the module's only entry point. The channel may
  /// then spare later reads the way to the table.
  virtual Emitter::Values keepTable(Emitter &emit, uint32_t table,
                                    TableUser user) {
    return withTable(emit, table, user);
  }

  /// The rooms of `addresses`, which lie at these byte offsets of the push
  /// constants. Empty unless the host gives them.
  virtual Emitter::Values loadPushedRooms(Emitter &, ValueRange addresses,
                                          ArrayRef<int64_t> offsets) {
    return {};
  }

  /// A table that shaders write.
  struct WritableTable {
    /// Tells the channel where the table is.
    Value place;
    Value length;
  };

  virtual WritableTable openTable(Emitter &emit, uint32_t table) = 0;

  /// A pointer for atomics. `index` must be in the table.
  virtual Value getTableWord(Emitter &emit, Value place, Value index) = 0;

  /// Called once all code that uses the channel is written.
  virtual LogicalResult finish() = 0;
};

/// A missing binding is the first that is free in the highest set.
std::unique_ptr<HostChannel>
createDescriptorChannel(Globals &globals, std::optional<Binding> reportBinding,
                        std::optional<Binding> tableBinding);

std::unique_ptr<HostChannel> createAddressChannel(Globals &globals,
                                                  ReportAddress address,
                                                  bool hasPushedRooms);

/// The one that `options` ask for.
std::unique_ptr<HostChannel> createHostChannel(Globals &globals,
                                               const AbortOptions &options);

/// Replaces each op that uses a table, and marks the module with their numbers.
LogicalResult lowerHostTables(Globals &globals, HostChannel &channel);

/// The part of that for shader.host_atomic. It adds its tables to `used`.
LogicalResult lowerTableAtomics(Globals &globals, HostChannel &channel,
                                std::set<uint32_t> &used);

/// `channel` must outlive the strategy.
std::unique_ptr<AbortStrategy>
createReportStrategy(HostChannel &channel, const AbortOptions &options);

/// The results of `body`, or zeros unless `condition` holds.
Emitter::Values zerosUnless(Emitter &emit, Value condition,
                            function_ref<Emitter::Values()> body);

/// A struct with `decoration` around a runtime array of words.
StructType getWordsType(MLIRContext *context, StringRef decoration);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_CHANNEL_HOSTCHANNEL_H
