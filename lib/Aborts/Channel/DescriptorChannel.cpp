// Reports go to one storage buffer. The root and the tables share another.

#include "HostChannel.h"

using namespace mlir;
using namespace mlir::shader;
using namespace shaderdialect::report;
using Values = Emitter::Values;

namespace {
class DescriptorChannel : public HostChannel {
public:
  DescriptorChannel(Globals &globals, std::optional<Binding> reportBinding,
                    std::optional<Binding> tableBinding)
      : globals(globals) {
    SmallVector<Binding> used;
    for (auto global : globals.getModule().getOps<GlobalOp>())
      if (std::optional<Binding> binding = getBinding(global))
        used.push_back(*binding);
    if (tableBinding)
      used.push_back(*tableBinding);
    reports.binding = reportBinding.value_or(chooseReportBinding(used));
    used.push_back(reports.binding);
    tables.binding = tableBinding.value_or(chooseReportBinding(used));
  }

  LogicalResult placeReports(SiteTable &table) override {
    std::tie(table.set, table.binding) = reports.binding;
    if (!table.sites.empty())
      declare(reports, "shader_report", {});
    return verifyFree(reports, "report buffer", "--report-binding");
  }

  ReportBuffer openReports(Emitter &emit) override {
    assert(reports.global && "the table has no site");
    Value buffer = emit.addressOf(reports.global);
    return {buffer, ArrayLengthOp::create(emit, buffer), Value()};
  }

  Value getReportWord(Emitter &emit, const ReportBuffer &buffer,
                      Value index) override {
    return getWord(emit, buffer.place, index);
  }

  void storeReportWord(Emitter &emit, const ReportBuffer &buffer, Value index,
                       Value word) override {
    emit.store(word, getWord(emit, buffer.place, index));
  }

  Value loadTableLength(Emitter &emit, uint32_t table) override {
    return loadFromRoot(emit, table, kTableWords);
  }

  Values withTable(Emitter &emit, uint32_t table, TableUser user,
                   uint32_t longestRun) override {
    Value start = loadFromRoot(emit, table, kTableLow);
    Value buffer = emit.addressOf(tables.global);
    Value rest =
        emit.sub(emit.max(ArrayLengthOp::create(emit, buffer), start), start);
    Value length = emit.min(loadTableLength(emit, table), rest);
    return zerosUnless(emit, emit.atMost(emit.i32(longestRun), length), [&] {
      return user(
          {length, [&](Value index, uint32_t count) {
             Value last = emit.sub(length, emit.i32(count));
             Value first = emit.add(start, emit.min(index, last));
             return llvm::map_to_vector(llvm::seq(count), [&](uint32_t offset) {
               return emit.load(
                   getWord(emit, buffer, emit.add(first, emit.i32(offset))));
             });
           }});
    });
  }

  WritableTable openTable(Emitter &emit, uint32_t table) override {
    Value start = loadFromRoot(emit, table, kTableLow);
    Value length = loadTableLength(emit, table);
    NamedAttrList decorations(tables.global.getDecorationsAttr());
    decorations.erase("NonWritable");
    tables.global.setDecorationsAttr(
        decorations.getDictionary(emit.getContext()));
    Value end = ArrayLengthOp::create(emit, emit.addressOf(tables.global));
    return {start, emit.min(length, emit.sub(emit.max(end, start), start))};
  }

  Value getTableWord(Emitter &emit, Value place, Value index) override {
    Value at = emit.add(place, index);
    return getWord(emit, emit.addressOf(tables.global), at);
  }

  LogicalResult finish() override {
    return tables.global
               ? verifyFree(tables, "host's tables", "--table-binding")
               : success();
  }

private:
  struct Buffer {
    Binding binding;
    GlobalOp global;
  };

  LogicalResult verifyFree(const Buffer &buffer, StringRef what,
                           StringRef flag) const {
    for (auto global : globals.getModule().getOps<GlobalOp>())
      if (global != buffer.global && getBinding(global) == buffer.binding)
        return emitError(global.getLoc())
               << "binding " << buffer.binding.first << ":"
               << buffer.binding.second << " of '" << global.getDisplayName()
               << "' is also that of the " << what << "; choose another with "
               << flag;
    return success();
  }

  void declare(Buffer &buffer, StringRef name,
               SmallVector<NamedAttribute> decorations) {
    Builder builder(globals.getModule());
    BufferForm form = getStorageBufferForm(globals.getModule());
    decorations.emplace_back("DescriptorSet",
                             builder.getI64IntegerAttr(buffer.binding.first));
    decorations.emplace_back("Binding",
                             builder.getI64IntegerAttr(buffer.binding.second));
    buffer.global =
        globals.create(builder.getUnknownLoc(), name,
                       getWordsType(builder.getContext(), form.decoration),
                       form.storage, decorations);
  }

  static Value getWord(Emitter &emit, Value buffer, Value index) {
    return emit.access(buffer, {emit.getI64IntegerAttr(0), index});
  }

  Value loadFromRoot(Emitter &emit, uint32_t table, TableWord word) {
    Value index = emit.i32(kRootTables + table * kRootTableWords + word);
    if (!tables.global)
      declare(tables, "shader_tables", {{"NonWritable", emit.getUnitAttr()}});
    Value buffer = emit.addressOf(tables.global);
    Value fits = emit.below(index, ArrayLengthOp::create(emit, buffer));
    return zerosUnless(emit, fits, [&] {
      return Values{emit.load(getWord(emit, buffer, index))};
    })[0];
  }

  Globals &globals;
  Buffer reports, tables;
};
} // namespace

std::unique_ptr<HostChannel>
mlir::shader::createDescriptorChannel(Globals &globals,
                                      std::optional<Binding> reportBinding,
                                      std::optional<Binding> tableBinding) {
  return std::make_unique<DescriptorChannel>(globals, reportBinding,
                                             tableBinding);
}
