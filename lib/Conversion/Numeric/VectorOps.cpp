// The vector ops that SPIR-V has an instruction for. --shader-expand-ops and
// --shader-split-vectors have taken the others apart.

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "Lowerings.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace mlir::shader::numeric {

static Term makePoison(Term near, Type type) {
  return near.with(ub::PoisonOp::create(near.getBuilder(), type));
}

static Term lowerExtract(vector::ExtractOp op, ArrayRef<Term> in) {
  if (op.getNumIndices() == 0)
    return in[0];
  if (op.hasDynamicPosition())
    return in[0].to<spirv::VectorExtractDynamicOp>(op.getType(), in[1]);
  auto position = static_cast<int32_t>(op.getStaticPosition().front());
  return position < 0 ? makePoison(in[0], op.getType()) : in[0][position];
}

static Term lowerInsert(vector::InsertOp op, ArrayRef<Term> in) {
  Term part = in[0];
  Term whole = in[1];
  if (op.getNumIndices() == 0)
    return part;
  if (op.hasDynamicPosition())
    return whole.apply<spirv::VectorInsertDynamicOp>({part, in[2]});
  auto position = static_cast<int32_t>(op.getStaticPosition().front());
  if (position < 0)
    return makePoison(whole, op.getType());
  return whole.with(
      spirv::CompositeInsertOp::create(whole.getBuilder(), part.getValue(),
                                       whole.getValue(), ArrayRef(position)));
}

static Term lowerShuffle(vector::ShuffleOp op, ArrayRef<Term> in) {
  // Any element will do for a poison position.
  auto mask = llvm::map_to_vector(op.getMask(), [](int64_t position) {
    return static_cast<int32_t>(std::max<int64_t>(position, 0));
  });
  ImplicitLocOpBuilder &builder = in[0].getBuilder();
  return in[0].with(spirv::VectorShuffleOp::create(
      builder, op.getType(), in[0].getValue(), in[1].getValue(),
      builder.getI32ArrayAttr(mask)));
}

Terms lowerVectorOp(Operation *op, ArrayRef<Term> in) {
  if (auto extract = dyn_cast<vector::ExtractOp>(op))
    return {lowerExtract(extract, in)};
  if (auto insert = dyn_cast<vector::InsertOp>(op))
    return {lowerInsert(insert, in)};
  if (auto shuffle = dyn_cast<vector::ShuffleOp>(op))
    return {lowerShuffle(shuffle, in)};
  if (auto from = dyn_cast<vector::FromElementsOp>(op))
    return {Term::construct(from.getType(), in)};
  if (isa<vector::ToElementsOp>(op)) {
    Terms elements;
    for (auto position : llvm::seq(static_cast<int32_t>(op->getNumResults())))
      elements.push_back(in[0][position]);
    return elements;
  }
  if (!isa<vector::BroadcastOp, vector::BitCastOp>(op))
    return {};
  auto type = cast<VectorType>(op->getResult(0).getType());
  if (in[0].getType() == type)
    return {in[0]};
  if (isa<vector::BitCastOp>(op))
    return {in[0].to<spirv::BitcastOp>(type)};
  return {Term::construct(type, Terms(type.getNumElements(), in[0]))};
}

} // namespace mlir::shader::numeric
