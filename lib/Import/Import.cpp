// The module as a whole: its target, globals, entry points and functions.

#include "ShaderDialect/Import/Import.h"
#include "FunctionImporter.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/IR/ModuleAttributes.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::importer;

/// The OpStrings that this compiler leaves beside the site table.
constexpr StringLiteral kOwnStrings = "shaderdialect.";

ModuleImporter::ModuleImporter(const Binary &binary, ModuleOp module)
    : binary(binary), dialect(getDialect(module)),
      locations(binary, module.getLoc()), loc(module.getLoc()), module(module),
      builder(OpBuilder::atBlockEnd(module.getBody())),
      declared(binary.getInstructions().size()),
      firstFunction(binary.getInstructions().end()) {}

std::nullptr_t ModuleImporter::fail(const Twine &message) {
  if (!std::exchange(failed, true))
    emitError(loc, message);
  return nullptr;
}

std::nullptr_t ModuleImporter::failInvalid(const Inst &inst,
                                           const Twine &problem) {
  return fail("invalid SPIR-V: " + inst.info->name + " " + problem);
}

std::nullptr_t ModuleImporter::failUndefined(Id id, StringRef expected) {
  return fail("invalid SPIR-V: id " + Twine(id) + " is no " + expected +
              " that can be used here");
}

StringAttr ModuleImporter::claimSymbol(StringRef name, StringRef fallback) {
  StringRef stem = name.empty() ? fallback : name;
  std::string symbol = stem.str();
  while (!symbols.try_emplace(symbol).second)
    symbol = (stem + "_" + Twine(++symbols[stem])).str();
  return builder.getStringAttr(symbol);
}

StringAttr ModuleImporter::getLabel(const Inst &inst, StringAttr symbol) {
  return symbol == inst.name ? StringAttr() : builder.getStringAttr(inst.name);
}

//===----------------------------------------------------------------------===//
// Scanning
//===----------------------------------------------------------------------===//

void ModuleImporter::scanFunction(ArrayRef<Inst> body,
                                  SourcePosition position) {
  Function &function = functions[&body.front()];
  function.body = body;
  function.position = position;
  for (const Inst &inst : body) {
    switch (inst.op) {
    case spv::Op::OpFunctionCall:
      functions[&binary[inst[0]]].isCalled = true;
      break;
    case spv::Op::OpPtrAccessChain:
    case spv::Op::OpInBoundsPtrAccessChain:
    case spv::Op::OpPtrDiff:
      steppedPointers.insert(&binary[binary[inst[0]].type]);
      break;
    case spv::Op::OpAbortKHR:
      hasAborts = true;
      break;
    default:
      if (inst.set == ExtendedSet::DebugInfo)
        locations.declare(inst);
    }
  }
}

void ModuleImporter::scan() {
  SourcePosition position;
  for (ArrayRef<Inst> rest = binary.getInstructions(); !rest.empty();) {
    const Inst &inst = rest.front();
    size_t length = 1;
    switch (inst.op) {
    case spv::Op::OpCapability:
      if (!grammar::findEnumerant("Capability", inst[0]))
        failInvalid(inst, "names an unknown capability");
      else if (auto value = static_cast<spv::Capability>(inst[0]);
               !declares(value))
        capabilities.push_back(value);
      break;
    case spv::Op::OpExtension:
      extensions.push_back(readString(inst.operands));
      break;
    case spv::Op::OpMemoryModel:
      memoryModel = &inst;
      break;
    case spv::Op::OpEntryPoint:
      entryPoints.push_back(&inst);
      functions[&binary[inst[1]]].entryPoints.push_back(&inst);
      break;
    case spv::Op::OpExecutionMode:
    case spv::Op::OpExecutionModeId:
      functions[&binary[inst[0]]].modes.push_back(inst.from(1));
      break;
    case spv::Op::OpString:
      isChecked |=
          readString(inst.operands).starts_with(kCheckedMark) ||
          shaderdialect::report::isSiteTableString(readString(inst.operands));
      break;
    case spv::Op::OpSamplerImageAddressingModeNV:
      module->setAttr(kHandleBitsName, builder.getI64IntegerAttr(inst[0]));
      break;
    case spv::Op::OpFunction:
      firstFunction = std::min(firstFunction, &inst);
      length = rest.take_until([](const Inst &next) {
                     return next.op == spv::Op::OpFunctionEnd;
                   })
                   .size();
      if (length == rest.size())
        failInvalid(inst, "has no end");
      scanFunction(rest.take_front(length), std::exchange(position, {}));
      break;
    default:
      if (position.advance(inst))
        break;
      if (inst.set == ExtendedSet::DebugInfo)
        locations.declare(inst);
      hasSpecData |= inst.op == spv::Op::OpSpecConstantDataKHR;
      bool isSize = isModuleValue(inst) &&
                    binary.findDecoration(inst, spv::Decoration::BuiltIn);
      if (isSize)
        workgroupSizes.push_back(&inst);
      if (isGlobal(inst) || isSize ||
          (isModuleValue(inst) && inst.info->name.starts_with("OpSpec")))
        interface.emplace_back(&inst, position);
    }
    rest = rest.drop_front(length);
  }
  if (!memoryModel || entryPoints.empty())
    fail("invalid SPIR-V: a shader needs an OpMemoryModel and an OpEntryPoint");
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

void ModuleImporter::setTarget() {
  // The exporter declares these again if anything but debug information, prints
  // and aborts needs them.
  SmallVector<StringRef> consumed = {"SPV_KHR_non_semantic_info",
                                     "SPV_KHR_relaxed_extended_instruction"};
  if (!isChecked) {
    consumed.append({"AbortKHR", "SPV_KHR_abort"});
    if (!hasSpecData)
      consumed.append({"ConstantDataKHR", "SPV_KHR_constant_data"});
    if (hasAborts)
      consumed.push_back("Int8");
  }
  auto getKept = [&](ArrayRef<StringRef> names) {
    llvm::SetVector<Attribute> kept;
    for (StringRef name : names)
      if (!llvm::is_contained(consumed, name))
        kept.insert(builder.getStringAttr(name));
    return kept.empty() ? ArrayAttr()
                        : builder.getArrayAttr(kept.getArrayRef());
  };
  SmallVector<StringRef> names;
  for (spv::Capability capability : capabilities)
    names.push_back(
        grammar::findEnumerant("Capability", llvm::to_underlying(capability))
            ->name);
  ArrayAttr models = readOperands(*memoryModel, memoryModel->info->operands,
                                  memoryModel->operands);
  if (!models)
    return;
  dialect.getTargetAttrHelper().setAttr(
      module,
      TargetAttr::get(builder.getContext(), binary.vulkan, binary.spirv,
                      cast<StringAttr>(models[0]), cast<StringAttr>(models[1]),
                      getKept(names), getKept(extensions)));
  getDialect(module).getImportedAttrHelper().setAttr(module,
                                                     builder.getBoolAttr(true));
}

/// Passes read and write these builtins, and rely on their types even if
/// spirv-val has not seen the module.
static bool fitsBuiltin(spv::BuiltIn builtin, PointerType pointer) {
  Type type = getSignless(pointer.getPointee());
  Builder builder(type.getContext());
  switch (builtin) {
  case spv::BuiltIn::GlobalInvocationId:
  case spv::BuiltIn::LocalInvocationId:
  case spv::BuiltIn::WorkgroupId:
  case spv::BuiltIn::LaunchIdKHR:
    return type == VectorType::get(3, builder.getI32Type());
  case spv::BuiltIn::PrimitiveId:
    return type.isInteger(32) ||
           pointer.getStorage() != spv::StorageClass::Input;
  case spv::BuiltIn::VertexIndex:
  case spv::BuiltIn::InstanceIndex:
  case spv::BuiltIn::InvocationId:
  case spv::BuiltIn::LocalInvocationIndex:
    return type.isInteger(32);
  case spv::BuiltIn::FragCoord:
    return type == VectorType::get(4, builder.getF32Type());
  case spv::BuiltIn::HelperInvocation:
    return type.isInteger(1);
  case spv::BuiltIn::CullPrimitiveEXT:
  case spv::BuiltIn::PrimitivePointIndicesEXT:
  case spv::BuiltIn::PrimitiveLineIndicesEXT:
  case spv::BuiltIn::PrimitiveTriangleIndicesEXT:
    return isa<ArrayType>(type);
  default:
    return true;
  }
}

void ModuleImporter::importGlobal(const Inst &inst) {
  auto type = dyn_cast_if_present<PointerType>(getType(inst.type));
  if (!type) {
    failInvalid(inst, "is not a pointer");
    return;
  }
  if (auto builtin = binary.findDecoration(inst, spv::Decoration::BuiltIn);
      builtin && !builtin->empty() &&
      !fitsBuiltin(static_cast<spv::BuiltIn>(builtin->front()), type))
    failInvalid(inst, "has the wrong type for its builtin");
  Attribute initializer;
  if (inst.operands.size() > 1) {
    initializer = getConstant(binary[inst[1]]);
    if (!initializer)
      initializer = getReference(inst[1]);
  }
  StringAttr symbol = getSymbol(inst).getAttr();
  DictionaryAttr decorations = getDecorations(inst);
  if (!failed)
    GlobalOp::create(builder, locations.getDeclaration(inst, loc), symbol,
                     TypeAttr::get(type), decorations, getLabel(inst, symbol),
                     initializer, UnitAttr());
}

void ModuleImporter::readModes(EntryOp entry, const Inst &entryPoint) {
  NamedAttrList modes(readEnumerants(entryPoint, "ExecutionMode",
                                     functions[&binary[entryPoint[1]]].modes));
  // A constant that is decorated as WorkgroupSize overrides LocalSize. Passes
  // reason from `workgroup_size`, so it is set only where it is the truth.
  auto size = dyn_cast_if_present<ArrayAttr>(modes.get("LocalSize"));
  if (size && entry.hasWorkgroups() && isa<IntegerAttr>(size[0])) {
    SmallVector<int32_t, 3> counts;
    bool holds = true;
    for (auto [axis, count] : llvm::enumerate(size.getAsRange<IntegerAttr>())) {
      counts.push_back(static_cast<int32_t>(count.getInt()));
      for (const Inst *stated : workgroupSizes)
        holds &= binary.getInteger((*stated)[axis]) ==
                 static_cast<uint64_t>(count.getInt());
    }
    if (holds) {
      entry.setWorkgroupSize(counts);
      modes.erase("LocalSize");
    }
  }
  if (!modes.empty())
    entry.setModesAttr(modes.getDictionary(builder.getContext()));
}

void ModuleImporter::importEntry(const Inst &entryPoint, StringAttr symbol) {
  const Inst &inst = binary[entryPoint[1]];
  std::optional<Stage> stage = symbolizeStage(entryPoint[0]);
  if (!stage || functions[&inst].body.empty()) {
    failInvalid(entryPoint, "names no function of a Vulkan stage");
    return;
  }
  const Function &function = functions[&inst];
  StringRef name = readString(entryPoint.from(2));
  StringRef shown = inst.name.empty() ? name : getFunctionName(inst.name);
  loc = locations.get(function.position);
  auto inside = OpBuilder::atBlockEnd(module.getBody());
  auto entry = EntryOp::create(inside, withName(shown, loc), *stage, symbol);
  if (builder.getInsertionPoint() == module.end())
    builder.setInsertionPoint(entry);
  if (symbol != name)
    entry.setExportName(name);
  readModes(entry, entryPoint);

  llvm::SetVector<Attribute> listed;
  for (Id id : entryPoint.from(3 + name.size() / 4)) {
    if (isGlobal(binary[id]))
      listed.insert(getSymbol(binary[id]));
    else
      failUndefined(id, "global");
  }
  if (!listed.empty())
    entry.setInterfaceAttr(builder.getArrayAttr(listed.getArrayRef()));

  entry.getBody().getBlocks().clear();
  if (!function.isCalled && function.entryPoints.size() == 1)
    return FunctionImporter(*this, entry, function.body, function.position)
        .run();
  inside.createBlock(&entry.getBody());
  func::CallOp::create(inside, loc, getSymbol(inst), TypeRange());
  ReturnOp::create(inside, loc);
}

void ModuleImporter::importFunction(const Inst &inst) {
  const Function &function = functions[&inst];
  loc = locations.get(function.position);
  auto type = dyn_cast_if_present<FunctionType>(getType(inst[1]));
  if (!type || function.body.empty()) {
    failInvalid(inst, "is malformed");
    return;
  }
  auto atEnd = OpBuilder::atBlockEnd(module.getBody());
  auto op =
      func::FuncOp::create(atEnd, withName(getFunctionName(inst.name), loc),
                           getSymbol(inst).getValue(), type);
  op.setPrivate();
  if (ArrayAttr control = readMask(inst, 0))
    dialect.getControlAttrHelper().setAttr(op, control);
  if (DictionaryAttr decorations = getDecorations(inst))
    dialect.getDecorationsAttrHelper().setAttr(op, decorations);
  FunctionImporter(*this, op, function.body, function.position).run();
}

LogicalResult ModuleImporter::run() {
  scan();
  if (failed)
    return failure();
  setTarget();
  if (isChecked) {
    for (const Inst &inst : binary.getInstructions())
      if (StringRef text = binary.getString(inst.result);
          text.starts_with(kOwnStrings) ||
          shaderdialect::report::isSiteTableString(text))
        StringOp::create(builder, loc, text);
  }
  // The entry points choose first, so that their symbols are their names.
  SmallVector<StringAttr> entrySymbols;
  for (const Inst *entryPoint : entryPoints)
    entrySymbols.push_back(
        claimSymbol(readString(entryPoint->from(2)), "entry"));
  for (auto [inst, position] : interface) {
    loc = locations.get(position);
    if (inst->op == spv::Op::OpVariable)
      importGlobal(*inst);
    else
      getSymbol(*inst);
  }
  for (auto [entryPoint, symbol] : llvm::zip(entryPoints, entrySymbols))
    if (!failed)
      importEntry(*entryPoint, symbol);
  for (size_t next = 0; next < pendingFunctions.size() && !failed; ++next)
    importFunction(*pendingFunctions[next]);
  if (failed)
    return failure();
  for (const Inst *type : recursiveTypes)
    TypeDefOp::create(builder, module.getLoc(),
                      getDeclared(*type).symbol.getValue(),
                      getDeclared(*type).type);
  locations.attachOriginal(module);
  return success();
}

OwningOpRef<ModuleOp> mlir::shader::importBinary(StringRef bytes,
                                                 StringRef name,
                                                 MLIRContext &context,
                                                 bool validate) {
  Location file = FileLineColLoc::get(&context, name, 0, 0);
  Binary binary;
  if (failed(binary.read(bytes, file, validate)))
    return {};
  context.loadDialect<ShaderDialect, func::FuncDialect, scf::SCFDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(file);
  if (failed(ModuleImporter(binary, *module).run()))
    return {};
  for (auto function : module->getOps<FunctionOpInterface>())
    repairDominance(function);
  if (failed(verify(*module)))
    return {};
  return module;
}
