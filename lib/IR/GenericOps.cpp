#include "ShaderDialect/IR/OperandList.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

void InstrOp::build(OpBuilder &builder, OperationState &state, Type type,
                    Opcode opcode, ValueRange values, ArrayAttr layout) {
  build(builder, state, type, grammar::getInstruction(opcode).name, values,
        layout);
}

/// The grammar says nothing of types, but passes compute with these operands,
/// and may do so before spirv-val has seen them.
static LogicalResult verifyOperandsThatPassesRead(InstrOp op) {
  TypeRange types = op.getValues().getTypes();
  auto isNumber = [&](size_t index) {
    return index < types.size() && types[index].isInteger() &&
           !types[index].isInteger(1);
  };
  auto expect = [&](bool fits, StringRef what) -> LogicalResult {
    if (!fits)
      return op.emitError() << op.getOpcode() << " takes " << what;
    return success();
  };
  Opcode name = getOpcode(op);
  if (name == Opcode::VectorExtractDynamic ||
      name == Opcode::VectorInsertDynamic) {
    size_t last = name == Opcode::VectorExtractDynamic ? 1 : 2;
    return expect(isNumber(last) && isa<VectorType, GenericType>(types[0]),
                  "a vector, and an integer as its index");
  }
  if (name == Opcode::SetMeshOutputsEXT)
    return expect(isNumber(0) && isNumber(1), "two integers");
  if (name == Opcode::CopyObject)
    return expect(types.size() == 1 &&
                      isa<PointerType>(types[0]) ==
                          isa<PointerType>(op.getResult().getType()),
                  "a value of its result's type");
  if (isOneOf(name, Opcode::ImageRead, Opcode::ImageWrite,
              Opcode::ImageSparseRead, Opcode::ImageTexelPointer))
    return expect(types.size() > 1 &&
                      getElementTypeOrSelf(types[1]).isInteger(),
                  "an image and integer coordinates");
  return success();
}

LogicalResult InstrOp::verify() {
  auto info = verifyInstruction([&] { return emitOpError(); }, getOpcodeAttr(),
                                getLayoutAttr(), getValues().size());
  if (failed(info))
    return failure();
  const grammar::Instruction &instruction = **info;
  bool shapesModule = llvm::is_contained<StringRef>(
      {"Annotation", "Constant-Creation", "Debug", "Extension", "Function",
       "Mode-Setting", "Type-Declaration"},
      instruction.category);
  bool shapesBlocks = instruction.category == "Control-Flow" &&
                      instruction.code != Opcode::DemoteToHelperInvocation;
  // It is of the class Function only because it takes one.
  shapesModule &= instruction.code != Opcode::CooperativeMatrixPerElementOpNV;
  if (shapesModule || shapesBlocks || instruction.code == Opcode::Variable)
    return emitOpError() << "cannot stand for " << instruction.name;
  if (instruction.set.empty() && instruction.hasType != bool(getResult()))
    return emitOpError() << instruction.name
                         << (getResult() ? " has no result" : " has a result");
  return verifyOperandsThatPassesRead(*this);
}

LogicalResult DefineOp::verify() {
  auto emit = [&] { return emitOpError(); };
  auto info = verifyInstruction(emit, getOpcodeAttr(), getLayout(), 0);
  if (failed(info))
    return failure();
  if (!(*info)->hasType || !(*info)->set.empty())
    return emitOpError() << getOpcodeAttr() << " defines no value";
  return verifyEnumerants(emit, "Decoration", getDecorationsAttr());
}

LogicalResult GetOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto definition =
      symbols.lookupNearestSymbolFrom<DefineOp>(*this, getDefinitionAttr());
  if (!definition || definition.getType() != getType())
    return emitOpError() << "needs a shader.define of type " << getType();
  return success();
}
