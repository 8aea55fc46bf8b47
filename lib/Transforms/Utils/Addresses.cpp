#include "ShaderDialect/Transforms/Addresses.h"

using namespace mlir;
using namespace mlir::shader;

WordPair WordPair::split(Emitter &emit, Value vector) {
  Emitter::Values words = emit.split(vector);
  return {words[0], words[1]};
}

Value WordPair::join(Emitter &emit) const {
  return ConstructOp::create(emit, VectorType::get(2, emit.getI32Type()),
                             ValueRange{low, high});
}

WordPair WordPair::plus(Emitter &emit, Value word) const {
  Value sum = emit.add(low, word);
  return {sum,
          emit.add(high, emit.resize(emit.below(sum, low), emit.getI32Type()))};
}

WordPair WordPair::minus(Emitter &emit, WordPair other) const {
  Value borrow = emit.resize(emit.below(low, other.low), emit.getI32Type());
  return {emit.sub(low, other.low),
          emit.sub(emit.sub(high, other.high), borrow)};
}

Value WordPair::isAtMost(Emitter &emit, WordPair other) const {
  Value byLow = emit.atMost(low, other.low);
  Value byHigh = emit.below(high, other.high);
  return emit.select(emit.equal(high, other.high), byLow, byHigh);
}

Value WordPair::isZero(Emitter &emit) const {
  return emit.equal(emit.bitOr(low, high), emit.i32(0));
}

Value WordPair::saturate(Emitter &emit, uint32_t most) const {
  Value isSmall = emit.equal(high, emit.i32(0));
  return emit.select(isSmall, emit.min(low, emit.i32(most)), emit.i32(most));
}

WordPair WordPair::orElse(Emitter &emit, Value condition,
                          WordPair other) const {
  return {emit.select(condition, low, other.low),
          emit.select(condition, high, other.high)};
}

/// Only the KHR extension allows a cast from a pair of words before SPIR-V
/// 1.5, and the module may have come with the EXT one.
void mlir::shader::allowAddressPairs(ModuleOp module) {
  TargetAttr target = TargetAttr::lookup(module);
  if (target.getSpirv() >= 5 || !target.getExtensions())
    return;
  Builder builder(module);
  llvm::SetVector<Attribute> extensions(llvm::from_range,
                                        target.getExtensions());
  extensions.remove(builder.getStringAttr("SPV_EXT_physical_storage_buffer"));
  extensions.insert(builder.getStringAttr("SPV_KHR_physical_storage_buffer"));
  module.getContext()
      ->getLoadedDialect<ShaderDialect>()
      ->getTargetAttrHelper()
      .setAttr(module,
               TargetAttr::get(module.getContext(), target.getVulkan(),
                               target.getSpirv(), target.getAddressing(),
                               target.getMemory(), target.getCapabilities(),
                               builder.getArrayAttr(extensions.getArrayRef())));
}
