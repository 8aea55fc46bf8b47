#include "HostChannel.h"
#include "ShaderDialect/Report/Tables.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using namespace mlir::shader;

HostChannel::~HostChannel() = default;

std::unique_ptr<HostChannel>
mlir::shader::createHostChannel(Globals &globals, const AbortOptions &options) {
  if (options.reportAddress)
    return createAddressChannel(globals, *options.reportAddress);
  return createDescriptorChannel(globals, options.reportBinding,
                                 options.tableBinding);
}

void mlir::shader::lowerHostTables(Globals &globals, HostChannel &channel) {
  std::set<uint32_t> used;
  auto use = [&](auto op) { return *used.insert(op.getTable()).first; };
  globals.getModule().walk([&](Operation *op) {
    Emitter emit(op);
    Value result = TypeSwitch<Operation *, Value>(op)
                       .Case([&](HostLengthOp length) {
                         return channel.loadTableLength(emit, use(length));
                       })
                       .Case<HostWordOp, HostWordsOp>([&](auto read) {
                         return channel.loadTableWords(
                             emit, use(read), read.getIndex(), read.getType());
                       })
                       .Default(Value());
    if (!result)
      return;
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  });
  if (!used.empty())
    globals.addString(llvm::formatv("{0} {1} {2:$[ ]}",
                                    shaderdialect::report::kTablesMark,
                                    shaderdialect::report::kTablesVersion,
                                    llvm::make_range(used.begin(), used.end()))
                          .str());
}

Value mlir::shader::gatherWords(Emitter &emit, Type type,
                                function_ref<Value(Value)> load) {
  Emitter::Values words;
  for (uint32_t offset = 0; offset < getPartCount(type).value_or(1); ++offset)
    words.push_back(load(emit.i32(offset)));
  return words.size() == 1 ? words.front()
                           : ConstructOp::create(emit, type, words);
}

StructType mlir::shader::getWordsType(MLIRContext *context,
                                      StringRef decoration) {
  Builder builder(context);
  return StructType::get(
      context, builder.getStringAttr(""),
      Type(ArrayType::get(builder.getI32Type(), std::nullopt, 4)),
      builder.getStringAttr(""),
      builder.getDictionaryAttr(
          NamedAttribute("Offset", builder.getI64IntegerAttr(0))),
      builder.getDictionaryAttr(
          NamedAttribute(decoration, builder.getUnitAttr())));
}
