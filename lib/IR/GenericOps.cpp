#include "ShaderDialect/IR/OperandList.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

bool InstrOp::takesDerivative() {
  StringRef name = getOpcode();
  return name.contains("ImplicitLod") || name == "OpImageQueryLod" ||
         name.starts_with("OpDPd") || name.starts_with("OpFwidth");
}

Behavior InstrOp::getBehavior() {
  const grammar::Instruction *info = grammar::findInstruction(getOpcode());
  if (!info || !getResult())
    return Behavior::Unknown;
  auto isIn = [&](std::initializer_list<StringRef> categories) {
    return llvm::is_contained(categories, info->category);
  };
  if (takesDerivative() || isIn({"Non-Uniform", "Group"}) ||
      info->set == "SPV_AMD_shader_ballot")
    return Behavior::Convergent;
  if (info->name == "OpImageTexelPointer")
    return Behavior::Pure;
  if (llvm::any_of(getValues().getTypes(), llvm::IsaPred<PointerType>) &&
      !isIn({"Conversion", "Composite", "Relational_and_Logical"}))
    return Behavior::Unknown;
  if (isIn({"Image"}))
    return Behavior::Reads;
  if (info->set == "GLSL.std.450" ||
      isIn({"Arithmetic", "Bit", "Relational_and_Logical", "Composite",
            "Conversion"}))
    return Behavior::Pure;
  return Behavior::Unknown;
}

void InstrOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  Behavior behavior = getBehavior();
  if (behavior != Behavior::Pure)
    effects.emplace_back(MemoryEffects::Read::get());
  // The write keeps a convergent op from being merged with an equal one that
  // other invocations run.
  if (behavior == Behavior::Convergent || behavior == Behavior::Unknown)
    effects.emplace_back(MemoryEffects::Write::get());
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
  StringRef name = op.getOpcode();
  if (name == "OpVectorExtractDynamic" || name == "OpVectorInsertDynamic") {
    size_t last = name == "OpVectorExtractDynamic" ? 1 : 2;
    return expect(isNumber(last) && isa<VectorType, GenericType>(types[0]),
                  "a vector, and an integer as its index");
  }
  if (name == "OpSetMeshOutputsEXT")
    return expect(isNumber(0) && isNumber(1), "two integers");
  if (name == "OpCopyObject")
    return expect(types.size() == 1 &&
                      isa<PointerType>(types[0]) ==
                          isa<PointerType>(op.getResult().getType()),
                  "a value of its result's type");
  if (name == "OpImageRead" || name == "OpImageWrite" ||
      name == "OpImageSparseRead" || name == "OpImageTexelPointer")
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
                      instruction.name != "OpDemoteToHelperInvocation";
  // It is of the class Function only because it takes one.
  shapesModule &= instruction.name != "OpCooperativeMatrixPerElementOpNV";
  if (shapesModule || shapesBlocks || instruction.name == "OpVariable")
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
