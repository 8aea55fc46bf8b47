#include "ModuleWriter.h"
#include "ShaderDialect/Conversion/SPIRVExtension.h"
#include "ShaderDialect/IR/Interface.h"
#include "ShaderDialect/IR/ModuleAttributes.h"
#include "ShaderDialect/IR/OperandList.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

using Category = grammar::OperandKind::Category;

constexpr Limit kIdBound{"ids in a module", 4194303};
constexpr Limit kWordCount{"words in an instruction", 65535};
constexpr Limit kStringLength{"characters in a string", 65535};
constexpr Limit kModeCount{"execution modes of an entry point", 255};

ModuleWriter::ModuleWriter(spirv::ModuleOp module, TargetAttr target,
                           const ExportOptions &options)
    : options(options), loc(module.getLoc()),
      features(target, isImported(module->getParentOfType<ModuleOp>()), loc),
      module(module), target(target) {}

InFlightDiagnostic ModuleWriter::error() {
  InFlightDiagnostic diagnostic = emitError(loc);
  if (std::exchange(isFailed, true))
    diagnostic.abandon();
  return diagnostic;
}

bool ModuleWriter::check(const Limit &limit, size_t count) {
  if (count > limit.most)
    error() << "this exceeds SPIR-V's limit of " << limit.most << " "
            << limit.name;
  return !isFailed;
}

void ModuleWriter::require(StringRef name,
                           const grammar::Requirements &requirements) {
  if (!features.add(requirements))
    (error() << name << " is not available in SPIR-V 1." << target.getSpirv())
            .attachNote()
        << "choose another version with --target-env";
}

//===----------------------------------------------------------------------===//
// Words
//===----------------------------------------------------------------------===//

uint32_t ModuleWriter::newId() {
  check(kIdBound, bound + 1);
  return bound++;
}

void ModuleWriter::emit(Section &section, spv::Op opcode,
                        ArrayRef<uint32_t> operands) {
  size_t count = operands.size() + 1;
  check(kWordCount, count);
  section.push_back(static_cast<uint32_t>(count) << spv::WordCountShift |
                    static_cast<uint32_t>(opcode));
  llvm::append_range(section, operands);
}

void ModuleWriter::encodeString(Words &words, StringRef text) {
  if (!check(kStringLength, text.size()))
    return;
  if (text.contains('\0'))
    error() << "a string in SPIR-V cannot hold a zero byte";
  size_t start = words.size();
  words.append(text.size() / 4 + 1, 0);
  for (auto [index, byte] : llvm::enumerate(text.bytes()))
    words[start + index / 4] |= uint32_t{byte} << (index % 4 * 8);
}

void mlir::shader::encodeNumber(Words &words, TypedAttr number) {
  auto real = dyn_cast<FloatAttr>(number);
  APInt bits = real ? real.getValue().bitcastToAPInt()
                    : cast<IntegerAttr>(number).getValue();
  auto width = static_cast<unsigned>(llvm::alignTo(bits.getBitWidth(), 32));
  bits =
      number.getType().isSignedInteger() ? bits.sext(width) : bits.zext(width);
  for (unsigned low = 0; low < width; low += 32)
    words.push_back(
        static_cast<uint32_t>(bits.extractBitsAsZExtValue(32, low)));
}

static uint32_t getWord(Attribute number) {
  if (auto real = dyn_cast<FloatAttr>(number))
    return llvm::bit_cast<uint32_t>(
        static_cast<float>(real.getValueAsDouble()));
  Words words;
  encodeNumber(words, cast<TypedAttr>(number));
  return words.empty() ? 0 : words.front();
}

uint32_t ModuleWriter::encodeId(Attribute entry) {
  return llvm::TypeSwitch<Attribute, uint32_t>(entry)
      .Case([&](TypeAttr type) { return getType(type.getValue()).id; })
      .Case(
          [&](FlatSymbolRefAttr name) { return getSymbol(name.getAttr()).id; })
      .Case([&](StringAttr text) { return getString(text); })
      .Case<IntegerAttr, FloatAttr, DenseElementsAttr>(
          [&](auto number) { return getConstant(number.getType(), number).id; })
      .Default([&](Attribute) {
        error() << entry << " cannot stand for an id";
        return 0;
      });
}

void ModuleWriter::encode(Words &words, ArrayRef<grammar::Operand> expected,
                          ArrayRef<Attribute> list,
                          ArrayRef<ValueInfo> values) {
  auto operands = readOperandList([&] { return error(); }, expected, list);
  if (failed(operands))
    return;
  for (const ListedOperand &operand : *operands) {
    StringRef kind = operand.kind->name;
    Attribute entry = operand.entry;
    if (operand.isId()) {
      if (isa<IntegerAttr>(entry) && kind != "IdRef")
        entry = IntegerAttr::get(IntegerType::get(entry.getContext(), 32),
                                 APInt(32, getWord(entry)));
      words.push_back(isa<UnitAttr>(entry) && !values.empty()
                          ? values.consume_front().id
                          : encodeId(entry));
      if (kind == "IdScope" && numbers.contains(words.back()))
        features.addScope(numbers.lookup(words.back()));
    } else if (kind == "LiteralString") {
      encodeString(words, cast<StringAttr>(entry));
    } else if (kind == "LiteralContextDependentNumber") {
      encodeNumber(words, cast<TypedAttr>(entry));
    } else {
      words.push_back(isa<StringAttr>(entry) ? operand.value : getWord(entry));
      for (const grammar::Enumerant *enumerant : operand.enumerants)
        if (!features.isCoveredByImport(kind, enumerant->name))
          require(enumerant->name, enumerant->requirements);
    }
  }
}

//===----------------------------------------------------------------------===//
// Strings, names and decorations
//===----------------------------------------------------------------------===//

uint32_t ModuleWriter::addString(StringRef text) {
  Words words{newId()};
  encodeString(words, text);
  emit(strings, spv::Op::OpString, words);
  return words.front();
}

uint32_t ModuleWriter::getString(StringAttr text) {
  uint32_t &id = stringIds[text];
  if (id == 0)
    id = addString(text);
  return id;
}

uint32_t ModuleWriter::getSource(StringAttr path) {
  uint32_t &id = sourceIds[path];
  if (id == 0) {
    id = getString(path);
    emit(sources, spv::Op::OpSource,
         {static_cast<uint32_t>(spv::SourceLanguage::Unknown), 0, id});
  }
  return id;
}

uint32_t ModuleWriter::getInstructionSet(StringRef name) {
  uint32_t &id = instructionSets[name];
  if (id != 0)
    return id;
  id = newId();
  Words words{id};
  encodeString(words, name);
  emit(imports, spv::Op::OpExtInstImport, words);
  if (name.starts_with("SPV_"))
    features.addExtension(name);
  if (name.starts_with("NonSemantic.") && target.getSpirv() < 6)
    features.addExtension("SPV_KHR_non_semantic_info");
  return id;
}

void ModuleWriter::addName(uint32_t id, StringRef name) {
  if (name.empty())
    return;
  Words words{id};
  encodeString(words, name);
  emit(names, spv::Op::OpName, words);
}

void ModuleWriter::encodeDecorations(SmallVectorImpl<Annotation> &result,
                                     DictionaryAttr decorations,
                                     std::optional<uint32_t> member) {
  if (!decorations)
    return;
  ArrayRef<grammar::Operand> expected =
      grammar::getInstruction(Opcode::Decorate).operands.drop_front();
  for (NamedAttribute decoration : decorations) {
    for (SmallVector<Attribute> &list :
         splitOperandLists(decoration.getValue())) {
      Words words;
      if (member)
        words.push_back(*member);
      size_t position = words.size();
      list.insert(list.begin(), decoration.getName());
      encode(words, expected, list);
      if (isFailed)
        return;
      ArrayRef<grammar::Operand> parameters =
          expected.front().getKind().find(words[position])->parameters;
      spv::Op opcode = member ? spv::Op::OpMemberDecorate : spv::Op::OpDecorate;
      if (!parameters.empty() &&
          parameters[0].getKind().category == Category::Id)
        opcode =
            member ? spv::Op::OpMemberDecorateIdEXT : spv::Op::OpDecorateId;
      else if (parameters.size() == 1 &&
               parameters[0].getKind().name == "LiteralString")
        opcode = member ? spv::Op::OpMemberDecorateString
                        : spv::Op::OpDecorateString;
      const auto *instruction =
          grammar::findInstruction(static_cast<uint32_t>(opcode));
      require(instruction->name, instruction->requirements);
      result.emplace_back(opcode, std::move(words));
    }
  }
}

void ModuleWriter::annotate(uint32_t id, ArrayRef<Annotation> list) {
  for (const auto &[opcode, operands] : list) {
    Words words{id};
    words.append(operands);
    bool isName = opcode == spv::Op::OpName || opcode == spv::Op::OpMemberName;
    emit(isName ? names : annotations, opcode, words);
  }
}

void ModuleWriter::decorate(uint32_t id, DictionaryAttr decorations) {
  SmallVector<Annotation, 2> list;
  encodeDecorations(list, decorations);
  annotate(id, list);
}

//===----------------------------------------------------------------------===//
// The module
//===----------------------------------------------------------------------===//

/// The storage class of `op`, which has `type`, if it is a global variable.
static std::optional<spv::StorageClass> getStorage(Operation *op, Type type) {
  if (isa<spirv::GlobalVariableOp, ext::GlobalOp>(op))
    return cast<PointerType>(type).getStorage();
  auto define = dyn_cast<ext::DefineOp>(op);
  if (!define ||
      grammar::findOpcode(define.getOpcode()) != Opcode::UntypedVariableKHR)
    return std::nullopt;
  StringRef name = cast<StringAttr>(define.getLayout()[0]);
  return static_cast<spv::StorageClass>(
      grammar::findEnumerant("StorageClass", name)->value);
}

/// `list` holds the model, the function, its name, and globals that belong to
/// the interface even if they are not used.
void ModuleWriter::writeEntryPoint(ArrayRef<Attribute> list) {
  Words words;
  encode(words, grammar::getInstruction(Opcode::EntryPoint).operands,
         list.take_front(3));
  llvm::SetVector<Symbol *> reached;
  for (Attribute entry :
       llvm::concat<const Attribute>(list.drop_front(3), list.slice(1, 1))) {
    auto name = dyn_cast<FlatSymbolRefAttr>(entry);
    auto found = name ? symbols.find(name.getAttr()) : symbols.end();
    if (found == symbols.end())
      error() << entry << " is neither a function nor a global";
    else
      reached.insert(&found->second);
  }
  for (size_t index = 0; index < reached.size() && !isFailed; ++index) {
    Symbol &symbol = *reached[index];
    reached.insert_range(symbol.uses);
    std::optional<spv::StorageClass> storage =
        getStorage(symbol.op, symbol.value.type.type);
    if (!storage)
      continue;
    // Before SPIR-V 1.4 the interface has only inputs and outputs.

    if (target.getSpirv() >= 4 || storage == spv::StorageClass::Input ||
        storage == spv::StorageClass::Output)
      words.push_back(symbol.value.id);
    if (auto builtin = symbol.decorations
                           ? symbol.decorations.getAs<StringAttr>("BuiltIn")
                           : StringAttr())
      features.addBuiltin(builtin,
                          static_cast<spv::ExecutionModel>(words.front()));
  }
  emit(entryPoints, spv::Op::OpEntryPoint, words);
}

template <typename Enum>
static StringAttr getNameOfEnum(MLIRContext *context, StringRef kind,
                                Enum value) {
  return StringAttr::get(
      context,
      grammar::findEnumerant(kind, static_cast<uint32_t>(value))->name);
}

void ModuleWriter::writeModuleInstruction(Operation *op) {
  MLIRContext *context = op->getContext();
  std::optional<GenericForm> form;
  if (auto entry = dyn_cast<spirv::EntryPointOp>(op)) {
    form = {
        &grammar::getInstruction(Opcode::EntryPoint),
        {getNameOfEnum(context, "ExecutionModel", entry.getExecutionModel()),
         entry.getFnAttr(), entry.getFnAttr().getAttr()}};
    llvm::append_range(form->list, entry.getInterface());
  } else if (auto mode = dyn_cast<spirv::ExecutionModeOp>(op)) {
    form = {&grammar::getInstruction(Opcode::ExecutionMode),
            {mode.getFnAttr(),
             getNameOfEnum(context, "ExecutionMode", mode.getExecutionMode())}};
    llvm::append_range(form->list, mode.getValues());
  } else if (isa<ext::InstrOp>(op)) {
    form = upstream.describe(op);
  }

  Opcode name = form ? form->instruction->code : Opcode::None;
  if (name == Opcode::EntryPoint) {
    writeEntryPoint(form->list);
  } else if (isOneOf(name, Opcode::ExecutionMode, Opcode::ExecutionModeId)) {
    check(kModeCount, ++modeCounts[form->list.front()]);
    require(form->instruction->name, form->instruction->requirements);
    Words words;
    encode(words, form->instruction->operands, form->list);
    emit(modes, static_cast<spv::Op>(form->instruction->opcode), words);
  } else if (name != Opcode::String) {
    error() << "'" << op->getName() << "' cannot stand in a SPIR-V module";
  }
}

std::vector<uint32_t> ModuleWriter::assemble() {
  auto addressing =
      static_cast<spv::AddressingModel>(module.getAddressingModel());
  if (features.has(spv::Capability::PhysicalStorageBufferAddresses) &&
      (!target.getAddressing() || llvm::any_of(types, [](const auto &entry) {
        auto pointer = dyn_cast_if_present<PointerType>(entry.second.type);
        return pointer &&
               pointer.getStorage() == spv::StorageClass::PhysicalStorageBuffer;
      })))
    addressing = spv::AddressingModel::PhysicalStorageBuffer64;
  Words model;
  encode(model, grammar::getInstruction(Opcode::MemoryModel).operands,
         {getNameOfEnum(module.getContext(), "AddressingModel", addressing),
          getNameOfEnum(module.getContext(), "MemoryModel",
                        module.getMemoryModel())});
  if (auto missing = features.resolve()) {
    loc = missing->second;
    error() << "this needs the capability " << missing->first
            << ", which Vulkan 1." << target.getVulkan() << " with SPIR-V 1."
            << target.getSpirv() << " does not have";
  }

  Section binary{spv::MagicNumber, 0x10000 | target.getSpirv() << 8,
                 /*generator=*/0, bound, /*schema=*/0};
  for (uint32_t capability : features.getCapabilities())
    emit(binary, spv::Op::OpCapability, capability);
  for (const std::string &extension : features.getExtensions()) {
    Words words;
    encodeString(words, extension);
    emit(binary, spv::Op::OpExtension, words);
  }
  llvm::append_range(binary, imports);
  emit(binary, spv::Op::OpMemoryModel, model);
  if (auto bits =
          module->getParentOp()->getAttrOfType<IntegerAttr>(kHandleBitsName))
    emit(binary, spv::Op::OpSamplerImageAddressingModeNV, getWord(bits));
  for (const Section *section :
       {&entryPoints, &modes, &strings, &sources, &names, &annotations,
        &declarations, &functions})
    llvm::append_range(binary, *section);
  return binary;
}

FailureOr<std::vector<uint32_t>> ModuleWriter::run() {
  if (module.getMemoryModel() == spirv::MemoryModel::Vulkan)
    features.add(spv::Capability::VulkanMemoryModel);
  SmallVector<Operation *> rest;
  for (Operation &op : module) {
    loc = op.getLoc();
    auto instr = dyn_cast<ext::InstrOp>(op);
    if (isa<SymbolOpInterface, spirv::FuncOp>(op))
      symbols[SymbolTable::getSymbolName(&op)].op = &op;
    else if (instr && grammar::findOpcode(instr.getOpcode()) == Opcode::String)
      addString(cast<StringAttr>(instr.getLayoutAttr()[0]));
    else
      rest.push_back(&op);
  }
  // A cooperative matrix of the workgroup must follow the constants of
  // LocalSizeId, so they come before any type.
  auto isMode = [](Operation *op) {
    auto instr = dyn_cast<ext::InstrOp>(op);
    return instr &&
           grammar::findOpcode(instr.getOpcode()) == Opcode::ExecutionModeId;
  };
  for (Operation *op : llvm::make_filter_range(rest, isMode)) {
    loc = op->getLoc();
    ArrayAttr list = cast<ext::InstrOp>(op).getLayoutAttr();
    // The list starts with the function and the name of the mode.
    if (list && list.size() > 2 &&
        list[1] == StringAttr::get(op->getContext(), "LocalSizeId"))
      for (Attribute size : list.getValue().drop_front(2))
        encodeId(size);
  }
  // Unused globals and constants stay: the host may still refer to them.
  for (Operation &op : module)
    if (isa<SymbolOpInterface>(op) && !isa<spirv::FuncOp, ext::TypeDefOp>(op))
      getSymbol(SymbolTable::getSymbolName(&op));
  for (auto function : module.getOps<spirv::FuncOp>()) {
    currentFunction = &symbols.find(function.getSymNameAttr())->second;
    uint32_t id = getSymbol(function.getSymNameAttr()).id;
    if (!isFailed)
      writeFunction(*this, function, id);
  }
  currentFunction = nullptr;
  for (Operation *op : rest) {
    loc = op->getLoc();
    writeModuleInstruction(op);
  }
  loc = module.getLoc();
  if (entryPoints.empty())
    error() << "the module has no entry point";
  std::vector<uint32_t> binary = assemble();
  if (isFailed)
    return failure();
  return binary;
}

/// The module's own target, or else the one that upstream's attribute implies.
static TargetAttr getTarget(spirv::ModuleOp module) {
  module.getContext()->getOrLoadDialect<ShaderDialect>();
  TargetAttr target = TargetAttr::lookup(module);
  Builder builder(module.getContext());
  ArrayAttr capabilities = target.getCapabilities();
  ArrayAttr extensions = target.getExtensions();
  if (spirv::VerCapExtAttr required = module.getVceTripleAttr();
      required && !capabilities && !extensions) {
    capabilities = builder.getArrayAttr(llvm::map_to_vector(
        required.getCapabilities(),
        [&](spirv::Capability capability) -> Attribute {
          const auto *known = grammar::findEnumerant(
              "Capability", static_cast<uint32_t>(capability));
          return builder.getStringAttr(known ? StringRef(known->name)
                                             : "Shader");
        }));
    extensions = required.getExtensionsAttr();
  }
  return TargetAttr::get(builder.getContext(), target.getVulkan(),
                         target.getSpirv(), target.getAddressing(),
                         target.getMemory(), capabilities, extensions);
}

FailureOr<std::vector<uint32_t>>
mlir::shader::exportBinary(ModuleOp module, const ExportOptions &options) {
  Block &body = *module.getBody();
  if (!llvm::hasSingleElement(body) || !isa<spirv::ModuleOp>(body.front()))
    return emitError(module.getLoc(),
                     "expected one spirv.module and nothing else");
  auto inner = cast<spirv::ModuleOp>(body.front());
  return ModuleWriter(inner, getTarget(inner), options).run();
}
