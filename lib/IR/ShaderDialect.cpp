#include "Bytecode.h"
#include "ShaderDialect/IR/ModuleAttributes.h"
#include "ShaderDialect/IR/OperandList.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::shader;

#include "ShaderDialect/IR/ShaderDialect.cpp.inc"

namespace {
/// Prints each struct once: written out at every use, nested structs would grow
/// exponentially.
struct StructAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Type type, raw_ostream &os) const override {
    auto structType = dyn_cast<StructType>(type);
    if (!structType)
      return AliasResult::NoAlias;
    StringRef label = structType.getLabel().getValue();
    bool isPlain = !label.empty() && llvm::all_of(label, llvm::isAlpha);
    os << (isPlain ? label : "struct");
    return AliasResult::FinalAlias;
  }
};
} // namespace

void ShaderDialect::initialize() {
  registerAttributes();
  registerTypes();
  addOperations<
#define GET_OP_LIST
#include "ShaderDialect/IR/ShaderOps.cpp.inc"
      >();
  addInterfaces<StructAliases, BytecodeVersioning>();
}

Operation *ShaderDialect::materializeConstant(OpBuilder &builder,
                                              Attribute value, Type type,
                                              Location loc) {
  return createConstant(builder, loc, type, value).getDefiningOp();
}

LogicalResult ShaderDialect::verifyOperationAttribute(Operation *op,
                                                      NamedAttribute attr) {
  auto expect = [&](bool fits, StringRef what) -> LogicalResult {
    if (!fits)
      return op->emitError() << attr.getName() << " must be " << what;
    return success();
  };
  if (attr.getName() == kVersionName) {
    auto number = dyn_cast<IntegerAttr>(attr.getValue());
    if (number && number.getValue().uge(1) &&
        number.getValue().ule(kDialectVersion))
      return success();
    return op->emitError()
           << "the text has version " << attr.getValue()
           << " of the shader dialect, but this build reads versions 1 to "
           << kDialectVersion;
  }
  if (attr.getName() == getTargetAttrHelper().getName())
    return expect(isa<TargetAttr>(attr.getValue()), "a #shader.target");
  if (attr.getName() == getImportedAttrHelper().getName())
    return expect(isa<BoolAttr>(attr.getValue()), "true or false");
  if (attr.getName() == getKindAttrHelper().getName())
    return expect(isa<StringAttr>(attr.getValue()), "a string");
  if (attr.getName() == getControlAttrHelper().getName())
    return expect(isa<ArrayAttr>(attr.getValue()), "an operand list");
  if (attr.getName() != getDecorationsAttrHelper().getName())
    return success();
  auto decorations = dyn_cast<DictionaryAttr>(attr.getValue());
  if (!decorations)
    return expect(false, "a dictionary");
  return verifyEnumerants([&] { return op->emitError(); }, "Decoration",
                          decorations);
}

StringRef mlir::shader::getNameOf(Location loc) {
  auto named = dyn_cast<NameLoc>(loc);
  return named ? named.getName().getValue() : StringRef();
}

#define GET_OP_CLASSES
#include "ShaderDialect/IR/ShaderOps.cpp.inc"
