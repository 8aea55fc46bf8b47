#include "HostChannel.h"

using namespace mlir;
using namespace mlir::shader;

HostChannel::~HostChannel() = default;

std::unique_ptr<HostChannel>
mlir::shader::createHostChannel(Globals &globals, const AbortOptions &options) {
  if (options.reportAddress)
    return createAddressChannel(globals, *options.reportAddress,
                                options.pushedRooms);
  return createDescriptorChannel(globals, options.reportBinding,
                                 options.tableBinding);
}

Emitter::Values
mlir::shader::zerosUnless(Emitter &emit, Value condition,
                          function_ref<Emitter::Values()> body) {
  Emitter::Values results;
  return emit.ifElse(
      condition, [&] { return results = body(); },
      [&] {
        return llvm::map_to_vector(
            results, [&](Value result) { return emit.zero(result.getType()); });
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
