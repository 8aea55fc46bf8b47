#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Report/Message.h"

using namespace mlir;
using namespace mlir::shader;

static StringRef getOwnKind(Operation *op) {
  return isa<CheckIndexOp>(op) ? "bounds" : "assert";
}

StringRef mlir::shader::getFindingKind(Operation *op) {
  StringAttr kind = getDialect(op).getKindAttrHelper().getAttr(op);
  return kind ? kind.getValue() : getOwnKind(op);
}

void mlir::shader::setFindingKind(Operation *op, StringRef kind) {
  if (kind != getFindingKind(op))
    getDialect(op).getKindAttrHelper().setAttr(
        op, StringAttr::get(op->getContext(), kind));
}

std::string mlir::shader::getIndexMessage(StringRef subject) {
  return "index {} is out of bounds for " +
         shaderdialect::report::escapeMessage(subject) + " of length {:u}";
}

Location mlir::shader::withInstruction(Location loc, uint32_t number) {
  return FusedLoc::get(loc.getContext(), loc,
                       Builder(loc.getContext()).getIndexAttr(number));
}

uint32_t mlir::shader::getInstructionNumber(Location loc) {
  auto fused = loc->findInstanceOf<FusedLocWith<IntegerAttr>>();
  return fused ? fused.getMetadata().getValue().getLimitedValue(UINT32_MAX) : 0;
}

Original Original::get(ModuleOp module) {
  Original original;
  auto fused = dyn_cast<FusedLocWith<DictionaryAttr>>(module.getLoc());
  if (!fused)
    return original;
  if (auto words = fused.getMetadata().getAs<DenseIntElementsAttr>("words");
      words && words.getElementType().isInteger(32))
    original.words = {
        reinterpret_cast<const uint32_t *>(words.getRawData().data()),
        words.getRawData().size() / 4};
  if (auto lines = fused.getMetadata().getAs<ArrayAttr>("lines"))
    for (Attribute line : lines)
      if (auto named = dyn_cast<NameLoc>(line);
          named && isa<FileLineColLoc>(named.getChildLoc()))
        original.lines.push_back(named);
  return original;
}

void Original::attachTo(ModuleOp module) const {
  Builder builder(module);
  auto type = RankedTensorType::get(static_cast<int64_t>(words.size()),
                                    builder.getI32Type());
  module->setLoc(builder.getFusedLoc(
      module.getLoc(),
      builder.getDictionaryAttr(
          {{"words", DenseElementsAttr::get(type, words)},
           {"lines",
            builder.getArrayAttr(llvm::to_vector_of<Attribute>(lines))}})));
}
