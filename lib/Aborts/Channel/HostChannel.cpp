#include "HostChannel.h"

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

void mlir::shader::lowerHostTables(ModuleOp module, HostChannel &channel) {
  module.walk([&](Operation *op) {
    auto length = dyn_cast<HostLengthOp>(op);
    auto word = dyn_cast<HostWordOp>(op);
    if (!length && !word)
      return;
    Emitter emit(op);
    op->getResult(0).replaceAllUsesWith(
        length ? channel.loadTableLength(emit, length.getTable())
               : channel.loadTableWord(emit, word.getTable(), word.getIndex()));
    op->erase();
  });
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
