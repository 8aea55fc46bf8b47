// The one way between a shader and its host. Reports go out through it and the
// host's tables come in, either by descriptors or by a device address.

#ifndef SHADERDIALECT_LIB_ABORTS_CHANNEL_HOSTCHANNEL_H
#define SHADERDIALECT_LIB_ABORTS_CHANNEL_HOSTCHANNEL_H

#include "ShaderDialect/Aborts/AbortStrategy.h"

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

  /// As shader.host_length, shader.host_word and shader.host_words.
  virtual Value loadTableLength(Emitter &emit, uint32_t table) = 0;
  virtual Value loadTableWords(Emitter &emit, uint32_t table, Value index,
                               Type type) = 0;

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
                                                  ReportAddress address);

/// The one that `options` ask for.
std::unique_ptr<HostChannel> createHostChannel(Globals &globals,
                                               const AbortOptions &options);

/// Replaces each op that uses a table, and marks the module with their numbers.
LogicalResult lowerHostTables(Globals &globals, HostChannel &channel);

/// `channel` must outlive the strategy.
std::unique_ptr<AbortStrategy>
createReportStrategy(HostChannel &channel, const AbortOptions &options);

/// A word or a vector of words, of which `load` gives the one at an offset.
Value gatherWords(Emitter &emit, Type type, function_ref<Value(Value)> load);

/// A struct with `decoration` around a runtime array of words.
StructType getWordsType(MLIRContext *context, StringRef decoration);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_CHANNEL_HOSTCHANNEL_H
