// Types, constants, globals and specialization constants. Each is declared at
// module level when it is first named, after whatever it is made of.

#include "ModuleWriter.h"
#include "ShaderDialect/Conversion/SPIRVExtension.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::shader;

using llvm::SaveAndRestore;

constexpr Limit kMemberCount{"members in a struct", 16383};
constexpr Limit kStructDepth{"levels of nested structs", 255};
constexpr Limit kParameterCount{"parameters of a function", 255};
constexpr Limit kGlobalCount{"global variables", 65535};
constexpr Limit kConstituentCount{"words in an instruction", 65535};

/// Ours, not SPIR-V's: it bounds the recursion.
constexpr unsigned kMaxDeclarationDepth = 1024;

static StringRef asKey(ArrayRef<uint32_t> words) {
  return {reinterpret_cast<const char *>(words.data()),
          words.size() * sizeof(uint32_t)};
}

/// The id comes first in a type's instruction, and second in a value's.
uint32_t ModuleWriter::declareOnce(spv::Op opcode, ArrayRef<uint32_t> operands,
                                   bool isValue) {
  Words words(operands);
  words.push_back(static_cast<uint32_t>(opcode));
  uint32_t &id = declared[asKey(words)];
  if (id == 0) {
    id = newId();
    words.pop_back();
    words.insert(words.begin() + (isValue ? 1 : 0), id);
    emit(declarations, opcode, words);
  }
  return id;
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

void ModuleWriter::describeStruct(TypeInfo &info,
                                  TypeDeclaration &declaration) {
  auto type = cast<StructType>(info.type);
  declaration.opcode = spv::Op::OpTypeStruct;
  if (!check(kMemberCount, type.getMembers().size()))
    return;
  auto addNamed = [&](spv::Op opcode, Words words, StringRef name) {
    encodeString(words, name);
    if (!name.empty())
      declaration.annotations.emplace_back(opcode, std::move(words));
  };
  addNamed(spv::Op::OpName, {}, type.getLabel());
  encodeDecorations(declaration.annotations, type.getDecorations());
  for (uint32_t index : llvm::seq<uint32_t>(type.getMembers().size())) {
    TypeInfo member = getType(type.getMembers()[index]);
    declaration.operands.push_back(member.id);
    info.narrow |= member.narrow;
    info.holdsAddress |= member.holdsAddress;
    info.depth = std::max(info.depth, member.depth);
    addNamed(spv::Op::OpMemberName, {index}, type.getMemberNames()[index]);
    encodeDecorations(declaration.annotations,
                      type.getMemberDecorations()[index], index);
  }
  check(kStructDepth, ++info.depth);
}

void ModuleWriter::describeType(TypeInfo &info, TypeDeclaration &declaration) {
  auto set = [&](spv::Op opcode, Words operands) {
    declaration.opcode = opcode;
    declaration.operands = std::move(operands);
  };
  auto getPart = [&](Type type) {
    TypeInfo part = getType(type);
    info.narrow = part.narrow;
    info.holdsAddress = part.holdsAddress;
    info.depth = part.depth;
    return part.id;
  };
  auto addStride = [&](uint32_t stride) {
    if (stride != 0)
      declaration.annotations.emplace_back(
          spv::Op::OpDecorate,
          Words{static_cast<uint32_t>(spv::Decoration::ArrayStride), stride});
  };

  Type type = info.type;
  auto vector = dyn_cast<VectorType>(type);
  if (isa<NoneType>(type)) {
    set(spv::Op::OpTypeVoid, {});
  } else if (type.isInteger(1)) {
    set(spv::Op::OpTypeBool, {});
  } else if (type.isInteger(8) || type.isInteger(16) || type.isInteger(32) ||
             type.isInteger(64)) {
    set(spv::Op::OpTypeInt,
        {type.getIntOrFloatBitWidth(), type.isSignedInteger()});
    info.narrow = type.isInteger(8) ? kInt8 : type.isInteger(16) ? kInt16 : 0;
  } else if (type.isF16() || type.isF32() || type.isF64()) {
    set(spv::Op::OpTypeFloat, {type.getIntOrFloatBitWidth()});
    info.narrow = type.isF16() ? kFloat16 : 0;
  } else if (type.isBF16()) {
    set(spv::Op::OpTypeFloat,
        {16, static_cast<uint32_t>(spv::FPEncoding::BFloat16KHR)});
    features.add(spv::Capability::BFloat16TypeKHR);
  } else if (vector && vector.getRank() == 1 && !vector.isScalable() &&
             vector.getNumElements() >= 2 && vector.getNumElements() <= 4) {
    set(spv::Op::OpTypeVector,
        {getPart(vector.getElementType()),
         static_cast<uint32_t>(vector.getNumElements())});
  } else if (auto matrix = dyn_cast<MatrixType>(type)) {
    set(spv::Op::OpTypeMatrix,
        {getPart(matrix.getColumn()), matrix.getColumns()});
  } else if (auto array = dyn_cast<ArrayType>(type)) {
    set(array.isRuntime() ? spv::Op::OpTypeRuntimeArray : spv::Op::OpTypeArray,
        {getPart(array.getElement())});
    Attribute length = array.getLength();
    if (std::optional<uint32_t> count = array.getStaticLength())
      length = IntegerAttr::get(IntegerType::get(type.getContext(), 32),
                                APInt(32, *count));
    if (length)
      declaration.operands.push_back(encodeId(length));
    addStride(array.getStride());
  } else if (auto pointer = dyn_cast<PointerType>(type)) {
    auto storage = static_cast<uint32_t>(pointer.getStorage());
    declaration.pointee = getType(pointer.getPointee());
    set(spv::Op::OpTypePointer, {storage, declaration.pointee.id});
    addStride(pointer.getStride());
    info.holdsAddress =
        pointer.getStorage() == spv::StorageClass::PhysicalStorageBuffer;
    if (const auto *known = grammar::findEnumerant("StorageClass", storage))
      require(known->name, known->requirements);
  } else if (isa<StructType>(type)) {
    describeStruct(info, declaration);
  } else if (auto generic = dyn_cast<GenericType>(type)) {
    const auto *instruction =
        grammar::findInstruction(generic.getOpcode().getValue());
    require(instruction->name, instruction->requirements);
    set(static_cast<spv::Op>(instruction->opcode), {});
    ArrayRef<Attribute> list;
    if (generic.getOperands())
      list = generic.getOperands().getValue();
    if (!list.empty() && isa<DictionaryAttr>(list.back()))
      encodeDecorations(declaration.annotations,
                        cast<DictionaryAttr>(list.consume_back()));
    encode(declaration.operands, instruction->operands, list);
  } else {
    error() << "SPIR-V for Vulkan has no type " << type;
  }
}

/// `info` has an id already only if it is a pointer that was declared forward.
void ModuleWriter::declareType(TypeInfo &info) {
  SaveAndRestore deeper(depth, depth + 1);
  if (depth > kMaxDeclarationDepth) {
    error() << "this exceeds the limit of " << kMaxDeclarationDepth
            << " levels of nested types";
    return;
  }
  TypeDeclaration declaration;
  describeType(info, declaration);
  // The pointee may have led back to this very pointer.
  if (auto forward = types.find(info.type);
      info.id == 0 && forward != types.end()) {
    info = forward->second;
    return;
  }

  Words key{static_cast<uint32_t>(declaration.operands.size())};
  key.append(declaration.operands);
  for (const auto &[opcode, words] : declaration.annotations) {
    key.append(
        {static_cast<uint32_t>(opcode), static_cast<uint32_t>(words.size())});
    key.append(words);
  }
  key.push_back(static_cast<uint32_t>(declaration.opcode));
  uint32_t &known = declared[asKey(key)];
  if (known != 0 && info.id == 0) {
    info.id = known;
    return;
  }
  if (info.id == 0) {
    info.id = newId();
    // spirv-val counts what lies behind any other address as part of its
    // holder.
    if (info.holdsAddress &&
        isa_and_present<StructType>(declaration.pointee.type))
      emit(declarations, spv::Op::OpTypeForwardPointer,
           {info.id, declaration.operands.front()});
  }
  known = info.id;
  declaration.operands.insert(declaration.operands.begin(), info.id);
  emit(declarations, declaration.opcode, declaration.operands);
  annotate(info.id, declaration.annotations);
  features.addType(info, declaration.pointee);
}

/// A pointer to a `!shader.named`, which is the same as one to what it names.
TypeInfo ModuleWriter::getNamedPointer(PointerType pointer) {
  FlatSymbolRefAttr name = cast<NamedType>(pointer.getPointee()).getSymbol();
  auto found = symbols.find(name.getAttr());
  auto definition = found == symbols.end()
                        ? ext::TypeDefOp()
                        : dyn_cast<ext::TypeDefOp>(found->second.op);
  if (!definition || isa<NamedType>(definition.getType())) {
    error() << name << " does not name a type";
    return {0, pointer};
  }
  Type pointee = definition.getType();
  auto plain = PointerType::get(pointer.getContext(), pointee,
                                pointer.getStorage(), pointer.getStride());
  if (depth == 0 || types.contains(pointee) || types.contains(plain))
    return getType(plain);
  // The pointee may be one of the types that are waiting for this one.
  TypeInfo info{newId(), plain};
  info.holdsAddress = true;
  emit(declarations, spv::Op::OpTypeForwardPointer,
       {info.id, static_cast<uint32_t>(pointer.getStorage())});
  forwardPointers.push_back(info);
  return types[plain] = info;
}

TypeInfo ModuleWriter::getType(Type type) {
  if (!type)
    type = NoneType::get(module.getContext());
  if (auto known = types.find(type); known != types.end())
    return known->second;
  TypeInfo info{0,
                getShaderSpelling(
                    type, module->getAttrOfType<DictionaryAttr>(kStructNames))};
  if (isFailed)
    return info;
  auto pointer = dyn_cast<PointerType>(info.type);
  if (pointer && isa<NamedType>(pointer.getPointee()))
    info = getNamedPointer(pointer);
  else
    declareType(info);
  types[type] = info;
  while (depth == 0 && !forwardPointers.empty()) {
    TypeInfo pending = forwardPointers.pop_back_val();
    declareType(pending);
  }
  return info;
}

uint32_t ModuleWriter::getFunctionType(FunctionType type) {
  check(kParameterCount, type.getNumInputs());
  Words operands{getType(type.getNumResults() ? type.getResult(0) : Type()).id};
  for (Type input : type.getInputs())
    operands.push_back(getType(input).id);
  return declareOnce(spv::Op::OpTypeFunction, operands, /*isValue=*/false);
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

static bool isZero(Attribute value) {
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    return dense.isSplat() && isZero(dense.getSplatValue<Attribute>());
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getValue().isPosZero();
  auto integer = dyn_cast<IntegerAttr>(value);
  return integer ? integer.getValue().isZero() : isa<UnitAttr>(value);
}

uint32_t ModuleWriter::declareConstant(const TypeInfo &info, Attribute value) {
  Type type = info.type;
  Words operands{info.id};
  if (type.isIntOrFloat() && isa<UnitAttr>(value))
    value = Builder(type.getContext()).getZeroAttr(type);
  if (type.isIntOrFloat() && isa<IntegerAttr, FloatAttr>(value)) {
    if (type.isInteger(1))
      return declareOnce(isZero(value) ? spv::Op::OpConstantFalse
                                       : spv::Op::OpConstantTrue,
                         operands, /*isValue=*/true);
    encodeNumber(operands, cast<TypedAttr>(value));
    uint32_t id = declareOnce(spv::Op::OpConstant, operands, /*isValue=*/true);
    if (type.isInteger(32))
      numbers[id] = operands.back();
    return id;
  }
  std::optional<uint32_t> count = getPartCount(type);
  if (isZero(value) && !info.holdsAddress)
    return declareOnce(spv::Op::OpConstantNull, operands, /*isValue=*/true);
  if (isZero(value) && (!count || *count > kConstituentCount.most - 3))
    return declareOnce(spv::Op::OpUndef, operands, /*isValue=*/true);
  if (isZero(value))
    value = ArrayAttr::get(
        type.getContext(),
        SmallVector<Attribute>(*count, UnitAttr::get(type.getContext())));

  auto parts = dyn_cast<ArrayAttr>(value);
  auto dense = dyn_cast<DenseElementsAttr>(value);
  if (!count || !((parts && parts.size() == *count) ||
                  (dense && dense.getNumElements() % *count == 0))) {
    error() << value << " is no constant of type " << type;
    return 0;
  }
  if (!check(kConstituentCount, size_t{*count} + 3))
    return 0;
  // Upstream lets one flat list of numbers fill nested arrays.
  int64_t size = dense ? dense.getNumElements() / *count : 0;
  for (uint32_t index = 0; index < *count && !isFailed; ++index) {
    Type partType = getPartType(type, index);
    Attribute part;
    if (parts) {
      part = parts[index];
    } else if (auto first = dense.value_begin<Attribute>() + index * size;
               partType.isIntOrFloat()) {
      part = *first;
    } else {
      part = DenseElementsAttr::get(
          RankedTensorType::get(size, dense.getElementType()),
          SmallVector<Attribute>(first, first + size));
    }
    operands.push_back(getConstant(partType, part).id);
  }
  return declareOnce(spv::Op::OpConstantComposite, operands, /*isValue=*/true);
}

ValueInfo ModuleWriter::getConstant(Type type, Attribute value) {
  TypeInfo info = getType(type);
  uint32_t id = constants.lookup({type, value});
  if (id == 0 && !isFailed) {
    features.addArithmetic(info);
    id = declareConstant(info, value);
    constants[{type, value}] = id;
  }
  return {id, info, /*isConstant=*/true};
}

ValueInfo ModuleWriter::getUndef(Type type) {
  TypeInfo info = getType(type);
  features.addArithmetic(info);
  return {declareOnce(spv::Op::OpUndef, info.id, /*isValue=*/true), info};
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

ValueInfo ModuleWriter::declareGlobal(Type type, Attribute initializer,
                                      DictionaryAttr decorations) {
  TypeInfo info = getType(type);
  auto pointer = dyn_cast<PointerType>(info.type);
  if (!pointer) {
    error() << "a global must have a pointer type";
    return {};
  }
  check(kGlobalCount, ++globalCount);
  features.addVariable(pointer, getType(pointer.getPointee()));
  Words words{info.id, newId(), static_cast<uint32_t>(pointer.getStorage())};
  if (auto name = dyn_cast_if_present<FlatSymbolRefAttr>(initializer))
    words.push_back(getSymbol(name.getAttr()).id);
  else if (initializer && isZero(initializer) &&
           pointer.getStorage() == spv::StorageClass::Workgroup)
    words.push_back(declareOnce(spv::Op::OpConstantNull,
                                getType(pointer.getPointee()).id,
                                /*isValue=*/true));
  else if (initializer)
    words.push_back(getConstant(pointer.getPointee(), initializer).id);
  emit(declarations, spv::Op::OpVariable, words);
  decorate(words[1], decorations);
  return {words[1], info};
}

ValueInfo ModuleWriter::declareDefinition(Type type, StringRef opcode,
                                          ArrayRef<Attribute> list,
                                          DictionaryAttr decorations) {
  const grammar::Instruction &instruction = *grammar::findInstruction(opcode);
  require(instruction.name, instruction.requirements);
  TypeInfo info = getType(type);
  features.addArithmetic(info);
  Words words{info.id, newId()};
  encode(words, instruction.operands, list);
  emit(declarations, static_cast<spv::Op>(instruction.opcode), words);
  decorate(words[1], decorations);
  return {words[1], info, /*isConstant=*/true};
}

/// With those that upstream's op keeps as properties.
static DictionaryAttr getVariableDecorations(spirv::GlobalVariableOp variable) {
  NamedAttrList decorations(getDecorations(variable));
  for (auto [name, value] :
       std::initializer_list<std::pair<StringRef, Attribute>>{
           {"DescriptorSet", variable.getDescriptorSetAttr()},
           {"Binding", variable.getBindingAttr()},
           {"Location", variable.getLocationAttr()},
           {"BuiltIn", variable.getBuiltInAttr()}})
    if (value)
      decorations.set(name, value);
  return decorations.getDictionary(variable.getContext());
}

ValueInfo ModuleWriter::declareSymbol(Symbol &symbol) {
  Operation *op = symbol.op;
  StringRef name = SymbolTable::getSymbolName(op);
  ValueInfo value =
      llvm::TypeSwitch<Operation *, ValueInfo>(op)
          .Case([&](spirv::FuncOp) {
            if (StringRef given = getNameOf(op->getLoc()); !given.empty())
              name = given;
            return ValueInfo{newId(), {}};
          })
          .Case([&](spirv::GlobalVariableOp variable) {
            symbol.decorations = getVariableDecorations(variable);
            return declareGlobal(variable.getType(),
                                 variable.getInitializerAttr(),
                                 symbol.decorations);
          })
          .Case([&](ext::GlobalOp global) {
            name = global.getLabel().value_or(name);
            symbol.decorations = global.getDecorationsAttr();
            return declareGlobal(global.getType(), global.getInitializerAttr(),
                                 symbol.decorations);
          })
          .Case([&](spirv::SpecConstantOp constant) {
            TypedAttr initial = constant.getDefaultValue();
            if (!initial.getType().isInteger(1))
              return declareDefinition(initial.getType(), "OpSpecConstant",
                                       {initial}, getDecorations(op));
            return declareDefinition(initial.getType(),
                                     isZero(initial) ? "OpSpecConstantFalse"
                                                     : "OpSpecConstantTrue",
                                     {}, getDecorations(op));
          })
          .Case([&](spirv::SpecConstantCompositeOp composite) {
            return declareDefinition(
                composite.getType(), "OpSpecConstantComposite",
                composite.getConstituents().getValue(), getDecorations(op));
          })
          .Case([&](ext::DefineOp define) {
            name = define.getLabel().value_or(name);
            return declareDefinition(define.getType(), define.getOpcode(),
                                     define.getLayout().getValue(),
                                     define.getDecorationsAttr());
          })
          .Default([&](Operation *) {
            error() << "'" << op->getName()
                    << "' cannot be exported as a value";
            return ValueInfo();
          });
  addName(value.id, name);
  return value;
}

ValueInfo ModuleWriter::getSymbol(StringAttr name) {
  auto found = symbols.find(name);
  if (found == symbols.end()) {
    error() << "@" << name.getValue() << " is not defined";
    return {};
  }
  Symbol &symbol = found->second;
  if (currentFunction)
    currentFunction->uses.insert(&symbol);
  if (symbol.value.id != 0 || isFailed)
    return symbol.value;
  SaveAndRestore at(loc, symbol.op->getLoc());
  SaveAndRestore deeper(symbolDepth, symbolDepth + 1);
  if (std::exchange(symbol.isBeingDeclared, true))
    error() << "@" << name.getValue() << " is defined in terms of itself";
  else if (symbolDepth > kMaxDeclarationDepth)
    error() << "this exceeds the limit of " << kMaxDeclarationDepth
            << " definitions that wait for later ones";
  else
    symbol.value = declareSymbol(symbol);
  return symbol.value;
}
