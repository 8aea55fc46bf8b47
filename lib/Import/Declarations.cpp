// Types, constants and the symbols of module-level values.

#include "ModuleImporter.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::importer;

/// Twice SPIR-V's limit for structs. MLIR walks types by recursion.
constexpr uint64_t kMaxTypeDepth = 510;

/// A constant's attribute is walked as a tree, though its parts may be shared.
/// One with more nested parts than this stays a graph of definitions.
constexpr uint64_t kMaxConstantParts = 1 << 17;

bool importer::isModuleValue(const Inst &inst) {
  return inst.result && inst.type &&
         (inst.info->category == "Constant-Creation" ||
          inst.op == spv::Op::OpUndef || inst.op == spv::Op::OpPoisonKHR);
}

ModuleImporter::Declared &ModuleImporter::getDeclared(const Inst &inst) {
  return declared[&inst - binary.getInstructions().data()];
}

bool ModuleImporter::checkDepth(uint64_t levels) {
  if (levels > kMaxTypeDepth)
    fail("a type or constant nests deeper than the limit of " +
         Twine(kMaxTypeDepth));
  return !failed;
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

Type ModuleImporter::getType(Id id) {
  const Inst &inst = binary[id];
  if (!inst.result)
    return failUndefined(id, "type");
  Declared &entry = getDeclared(inst);
  if (entry.type)
    return entry.type;
  if (!inst.info->declaresType())
    return failUndefined(id, "type");
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (!checkDepth(depth))
    return {};
  ++entry.visits;
  Type type = buildType(inst);
  --entry.visits;
  // A cycle of pointers has come back to this type, and has decided its form.
  if (!entry.type && checkDepth(entry.extent))
    entry.type = type;
  return entry.type;
}

Type ModuleImporter::getPart(const Inst &owner, Id id) {
  Type part = getType(id);
  if (!part)
    return {};
  if (isa<NoneType, FunctionType>(part))
    return failInvalid(owner, "has a part that is no data");
  uint64_t &extent = getDeclared(owner).extent;
  extent = std::max(extent, getDeclared(binary[id]).extent + 1);
  return part;
}

uint32_t ModuleImporter::getStride(const Inst &type) const {
  auto stride = binary.findDecoration(type, spv::Decoration::ArrayStride);
  return stride && !stride->empty() ? stride->front() : 0;
}

Type ModuleImporter::buildType(const Inst &inst) {
  MLIRContext *context = builder.getContext();
  switch (inst.op) {
  case spv::Op::OpTypeVoid:
    return builder.getNoneType();
  case spv::Op::OpTypeBool:
    return builder.getI1Type();
  case spv::Op::OpTypeInt:
    if (!llvm::is_contained({8U, 16U, 32U, 64U}, inst[0]))
      break;
    return IntegerType::get(context, inst[0],
                            inst[1] ? IntegerType::Signed
                                    : IntegerType::Signless);
  case spv::Op::OpTypeFloat:
    // A second operand names an encoding other than IEEE 754.
    if (inst.operands.size() != 1)
      break;
    if (inst[0] == 16)
      return builder.getF16Type();
    if (inst[0] == 32)
      return builder.getF32Type();
    if (inst[0] == 64)
      return builder.getF64Type();
    break;
  case spv::Op::OpTypeVector:
    if (Type element = getPart(inst, inst[0]);
        element && element.isIntOrFloat() && inst[1] >= 2 && inst[1] <= 4)
      return VectorType::get(inst[1], element);
    break;
  case spv::Op::OpTypeMatrix:
    if (auto column = dyn_cast_if_present<VectorType>(getPart(inst, inst[0]));
        column && column.getElementType().isFloat() && inst[1] >= 2 &&
        inst[1] <= 4)
      return MatrixType::get(context, inst[1], column);
    break;
  case spv::Op::OpTypeArray:
  case spv::Op::OpTypeRuntimeArray:
    if (binary.findDecoration(inst, spv::Decoration::ArrayStrideIdEXT) ||
        (isChecked &&
         binary.findDecoration(inst, spv::Decoration::UTFEncodedKHR)))
      break;
    return buildArray(inst);
  case spv::Op::OpTypeStruct:
    return buildStruct(inst);
  case spv::Op::OpTypePointer:
    return buildPointer(inst);
  case spv::Op::OpTypeFunction: {
    SmallVector<Type> inputs;
    for (Id id : inst.from(1))
      inputs.push_back(getPart(inst, id));
    SmallVector<Type, 1> results;
    if (binary[inst[0]].op != spv::Op::OpTypeVoid)
      results.push_back(getPart(inst, inst[0]));
    return failed ? Type() : builder.getFunctionType(inputs, results);
  }
  default:
    break;
  }
  auto readId = [&](Id id, const grammar::OperandKind &) -> Attribute {
    if (isModuleValue(binary[id]))
      return getReference(id);
    Type part = getPart(inst, id);
    return part ? TypeAttr::get(part) : TypeAttr();
  };
  ArrayAttr list =
      readOperands(inst, inst.info->operands, inst.operands, readId);
  DictionaryAttr decorations = getDecorations(inst);
  if (failed)
    return {};
  SmallVector<Attribute> operands(list.getValue());
  if (decorations)
    operands.push_back(decorations);
  return GenericType::get(context, inst.info->name, operands);
}

Type ModuleImporter::buildArray(const Inst &inst) {
  Type element = getPart(inst, inst[0]);
  Attribute length;
  if (inst.op == spv::Op::OpTypeArray) {
    std::optional<uint64_t> count = binary.getInteger(inst[1]);
    if (count && (*count == 0 || !llvm::isUInt<32>(*count)))
      return fail("an array's length must be from 1 to 2^32 - 1");
    if (count)
      length = builder.getI64IntegerAttr(static_cast<int64_t>(*count));
    else if (isModuleValue(binary[inst[1]]))
      length = getSymbol(binary[inst[1]]);
    else
      failUndefined(inst[1], "constant");
  }
  if (failed)
    return {};
  return ArrayType::get(builder.getContext(), element, length, getStride(inst));
}

Type ModuleImporter::buildStruct(const Inst &inst) {
  size_t count = inst.operands.size();
  SmallVector<StringAttr> names(count, builder.getStringAttr(""));
  SmallVector<SmallVector<Words, 2>> entries(count);
  for (const Annotation &annotation : binary.getAnnotations(inst)) {
    if (!annotation.member)
      continue;
    if (*annotation.member >= count)
      return failInvalid(inst, "has no member " + Twine(*annotation.member));
    if (annotation.isName)
      names[*annotation.member] =
          builder.getStringAttr(readString(annotation.words));
    else
      entries[*annotation.member].push_back(annotation.words);
  }
  SmallVector<Type> members;
  SmallVector<DictionaryAttr> memberDecorations;
  for (size_t index = 0; index < count && !failed; ++index) {
    members.push_back(getPart(inst, inst[index]));
    memberDecorations.push_back(
        readEnumerants(inst, "Decoration", entries[index]));
  }
  DictionaryAttr decorations = getDecorations(inst);
  if (failed)
    return {};
  return StructType::get(builder.getContext(), builder.getStringAttr(inst.name),
                         members, names, memberDecorations,
                         decorations ? decorations
                                     : builder.getDictionaryAttr({}));
}

Type ModuleImporter::buildPointer(const Inst &inst) {
  if (!grammar::findEnumerant("StorageClass", inst[0]))
    return failInvalid(inst, "has an unknown storage class");
  auto storage = static_cast<spv::StorageClass>(inst[0]);
  const Inst &target = binary[inst[1]];
  Type pointee;
  if (storage == spv::StorageClass::PhysicalStorageBuffer &&
      target.op == spv::Op::OpTypeStruct && getDeclared(target).visits > 0) {
    Declared &entry = getDeclared(target);
    if (!entry.symbol) {
      entry.symbol = FlatSymbolRefAttr::get(claimSymbol(target.name, "type"));
      recursiveTypes.push_back(&target);
    }
    pointee = NamedType::get(builder.getContext(), entry.symbol);
  } else {
    pointee = getPart(inst, inst[1]);
  }
  if (!pointee)
    return {};
  // Slang gives every buffer pointer a stride, which would only set it apart
  // from the pointers that our passes make.
  return PointerType::get(builder.getContext(), pointee, storage,
                          steppedPointers.contains(&inst) ? getStride(inst)
                                                          : 0);
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

Attribute ModuleImporter::getConstant(const Inst &inst) {
  if (!isModuleValue(inst))
    return {};
  Declared &entry = getDeclared(inst);
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (!entry.isConstantKnown && checkDepth(depth)) {
    entry.constant = buildConstant(inst);
    entry.isConstantKnown = true;
  }
  return entry.constant;
}

Attribute ModuleImporter::buildConstant(const Inst &inst) {
  Type type = getType(inst.type);
  if (!type)
    return {};
  if (isa<NoneType, FunctionType>(type))
    return failInvalid(inst, "has a type that is no data");
  switch (inst.op) {
  case spv::Op::OpConstantTrue:
  case spv::Op::OpConstantFalse:
    if (!type.isInteger(1))
      return failInvalid(inst, "is not a boolean");
    return builder.getBoolAttr(inst.op == spv::Op::OpConstantTrue);
  case spv::Op::OpConstant:
    return readNumber(type, inst.operands);
  case spv::Op::OpUndef:
    // Unlike poison, an undefined integer can be masked into a defined one.
    if (!isa<IntegerType>(getElementTypeOrSelf(type)))
      return {};
    return builder.getZeroAttr(type);
  case spv::Op::OpConstantNull:
    if (type.isIntOrFloat() || isa<VectorType>(type))
      return builder.getZeroAttr(type);
    return builder.getUnitAttr();
  case spv::Op::OpConstantComposite:
    return buildComposite(inst, type);
  case spv::Op::OpConstantDataKHR:
    return isChecked ? Attribute() : buildData(inst, type);
  default:
    return {};
  }
}

Attribute ModuleImporter::buildComposite(const Inst &inst, Type type) {
  if (getPartCount(type) != inst.operands.size())
    return {};
  SmallVector<Attribute> parts;
  uint64_t extent = 0;
  for (auto [index, id] : llvm::enumerate(inst.operands)) {
    const Inst &part = binary[id];
    Type expected = getPartType(type, static_cast<int64_t>(index));
    if (!isModuleValue(part) || getType(part.type) != expected)
      return failInvalid(inst, "has a part of another type");
    Attribute value = getConstant(part);
    if (!value && part.op == spv::Op::OpUndef && expected.isFloat())
      value = builder.getZeroAttr(expected);
    if (!value)
      return {};
    parts.push_back(value);
    extent += getDeclared(part).extent + 1;
  }
  if (auto vector = dyn_cast<VectorType>(type))
    return DenseElementsAttr::get(vector, parts);
  if (extent > kMaxConstantParts)
    return {};
  getDeclared(inst).extent = extent;
  return builder.getArrayAttr(parts);
}

Attribute ModuleImporter::buildData(const Inst &inst, Type type) {
  auto array = dyn_cast<ArrayType>(type);
  if (!array || !array.getStaticLength() ||
      !isa<IntegerType>(array.getElement()))
    return {};
  uint64_t width = array.getElement().getIntOrFloatBitWidth();
  uint64_t count = *array.getStaticLength();
  if (llvm::divideCeil(width * count, 32) > inst.operands.size())
    return failInvalid(inst, "is shorter than its type");
  SmallVector<Attribute> parts;
  for (uint64_t bit = 0; bit < width * count; bit += width)
    parts.push_back(readNumber(
        array.getElement(), {inst[bit / 32] >> bit % 32, inst[bit / 32 + 1]}));
  getDeclared(inst).extent = count;
  return builder.getArrayAttr(parts);
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

void ModuleImporter::importDefine(const Inst &inst, StringAttr symbol) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (!checkDepth(depth))
    return;
  auto readId = [&](Id id, const grammar::OperandKind &) -> Attribute {
    // Definitions in order cannot form a cycle.
    if (&binary[id] >= &inst)
      return failInvalid(inst, "uses an id before its definition");
    return getReference(id);
  };
  if (&binary[inst.type] >= &inst)
    failInvalid(inst, "comes before its type");
  Type type = getType(inst.type);
  ArrayAttr list =
      readOperands(inst, inst.info->operands, inst.operands, readId);
  DictionaryAttr decorations = getDecorations(inst);
  if (!failed)
    DefineOp::create(builder, module.getLoc(), symbol,
                     builder.getStringAttr(inst.info->name), list,
                     TypeAttr::get(type), decorations, getLabel(inst, symbol));
}

FlatSymbolRefAttr ModuleImporter::getSymbol(const Inst &inst) {
  Declared &entry = getDeclared(inst);
  if (entry.symbol)
    return entry.symbol;
  StringAttr symbol;
  if (inst.op == spv::Op::OpFunction) {
    symbol = claimSymbol(getFunctionName(inst.name), "function");
    pendingFunctions.push_back(&inst);
  } else {
    symbol = claimSymbol(inst.name, isModuleValue(inst) ? "value" : "variable");
  }
  entry.symbol = FlatSymbolRefAttr::get(symbol);
  if (isModuleValue(inst) || inst.op == spv::Op::OpUntypedVariableKHR)
    importDefine(inst, symbol);
  return entry.symbol;
}

Attribute ModuleImporter::getReference(Id id) {
  const Inst &inst = binary[id];
  if (inst.op == spv::Op::OpString)
    return builder.getStringAttr(binary.getString(id));
  if (auto number = dyn_cast_if_present<TypedAttr>(getConstant(inst)))
    return number;
  if (isModuleValue(inst) || isGlobal(inst) || inst.op == spv::Op::OpFunction)
    return getSymbol(inst);
  if (inst.type)
    return failUndefined(id, "constant");
  if (inst.info && inst.info->name.starts_with("OpAlias"))
    return fail("cannot import " + inst.info->name);
  Type type = getType(id);
  return type ? TypeAttr::get(type) : TypeAttr();
}
