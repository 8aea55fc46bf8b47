#include "FunctionLowering.h"
#include "ShaderDialect/Conversion/Numeric.h"
#include "ShaderDialect/Conversion/Passes.h"
#include "ShaderDialect/Conversion/SPIRVExtension.h"
#include "ShaderDialect/IR/OperandList.h"
#include "SignedAtomics.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::shader {
#define GEN_PASS_DEF_CONVERTSHADERTOSPIRV
#include "ShaderDialect/Conversion/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

static int32_t getNumber(Attribute number) {
  return static_cast<int32_t>(
      cast<IntegerAttr>(number).getValue().zextOrTrunc(32).getSExtValue());
}

namespace {
class ModuleLowering {
public:
  ModuleLowering(TargetAttr target, spirv::ModuleOp output)
      : builder(OpBuilder::atBlockEnd(output.getBody())),
        dialect(getDialect(output)) {
    lowering.target = target;
  }

  LogicalResult run(ModuleOp input) {
    // Declarations come first: upstream's verifiers look for them from the top.
    for (Operation &op : input.getOps())
      if (!isa<EntryOp, func::FuncOp>(op) && failed(lowerDeclaration(&op)))
        return failure();
    for (auto function : input.getOps<FunctionOpInterface>())
      if (failed(lowerFunction(function)))
        return failure();
    for (auto entry : input.getOps<EntryOp>()) {
      addEntryPoint(entry);
      addModes(entry);
    }
    if (DictionaryAttr names =
            lowering.types.getStructNames(input.getContext()))
      builder.getBlock()->getParentOp()->setAttr(kStructNames, names);
    return success();
  }

private:
  Type convert(Type type) { return lowering.types.convert(type); }

  void addGeneric(Location loc, Opcode opcode, ArrayRef<Attribute> list) {
    ext::InstrOp::create(builder, loc, Type(),
                         grammar::getInstruction(opcode).name, ValueRange(),
                         builder.getArrayAttr(list));
  }

  LogicalResult lowerDeclaration(Operation *op) {
    if (auto global = dyn_cast<GlobalOp>(op))
      lowering.symbols[global.getSymNameAttr()] = lowerGlobal(global);
    else if (auto define = dyn_cast<DefineOp>(op))
      lowering.symbols[define.getSymNameAttr()] = lowerDefine(define);
    else if (auto type = dyn_cast<TypeDefOp>(op))
      ext::TypeDefOp::create(builder, op->getLoc(), type.getSymName(),
                             type.getType());
    else if (auto string = dyn_cast<StringOp>(op))
      addGeneric(op->getLoc(), Opcode::String, string.getTextAttr());
    else
      return emitError(op->getLoc())
             << "'" << op->getName() << "' cannot be lowered to SPIR-V";
    return success();
  }

  Operation *lowerGlobal(GlobalOp global) {
    Type type = convert(global.getType());
    if (!isUpstreamType(type) || global.getInitializer() ||
        global.getDisplayName() != global.getSymName())
      return ext::GlobalOp::create(
          builder, global.getLoc(), global.getSymName(), type,
          global.getDecorationsAttr(), global.getLabelAttr(),
          global.getInitializerAttr());
    auto variable = spirv::GlobalVariableOp::create(builder, global.getLoc(),
                                                    type, global.getSymName());
    NamedAttrList rest(global.getDecorationsAttr());
    if (auto set = dyn_cast_if_present<IntegerAttr>(rest.get("DescriptorSet"));
        set && isa_and_present<IntegerAttr>(rest.get("Binding"))) {
      variable.setDescriptorSet(getNumber(rest.erase("DescriptorSet")));
      variable.setBinding(getNumber(rest.erase("Binding")));
    }
    if (isa_and_present<IntegerAttr>(rest.get("Location")))
      variable.setLocation(getNumber(rest.erase("Location")));
    if (isa_and_present<StringAttr>(rest.get("BuiltIn")))
      variable.setBuiltInAttr(cast<StringAttr>(rest.erase("BuiltIn")));
    if (!rest.empty())
      dialect.getDecorationsAttrHelper().setAttr(
          variable, rest.getDictionary(builder.getContext()));
    return variable;
  }

  /// The default of a specialization constant that upstream's op can hold.
  TypedAttr getPlainDefault(DefineOp define) {
    DictionaryAttr decorations = define.getDecorationsAttr();
    if (!decorations || decorations.size() != 1 ||
        !decorations.getAs<IntegerAttr>("SpecId") ||
        define.getLabel().value_or(define.getSymName()) != define.getSymName())
      return {};
    TypedAttr value;
    Opcode opcode = getOpcode(define);
    if (opcode == Opcode::SpecConstant)
      value = dyn_cast<TypedAttr>(define.getLayout()[0]);
    else if (opcode == Opcode::SpecConstantTrue ||
             opcode == Opcode::SpecConstantFalse)
      value = builder.getBoolAttr(opcode == Opcode::SpecConstantTrue);
    bool fits = value && value.getType() == define.getType() &&
                isUpstreamType(define.getType());
    return fits ? value : TypedAttr();
  }

  Operation *lowerDefine(DefineOp define) {
    TypedAttr value = getPlainDefault(define);
    if (!value)
      return ext::DefineOp::create(
          builder, define.getLoc(), define.getSymName(), define.getOpcode(),
          define.getLayout(), convert(define.getType()),
          define.getDecorationsAttr(), define.getLabelAttr());
    Operation *constant = spirv::SpecConstantOp::create(
        builder, define.getLoc(), define.getSymName(), value);
    constant->setAttr(
        "spec_id", builder.getI32IntegerAttr(
                       getNumber(define.getDecorationsAttr().get("SpecId"))));
    return constant;
  }

  LogicalResult lowerFunction(FunctionOpInterface source) {
    Location loc = source.getLoc();
    if (source.isExternal())
      return emitError(loc)
             << "function '" << source.getName() << "' has no body";
    if (!source.getFunctionBody().hasOneBlock())
      return emitError(loc) << "the control flow of '" << source.getName()
                            << "' must be structured before this pass";
    if (isa<EntryOp>(source) && source.getNumArguments() != 0)
      return emitError(loc) << "the parameters of '" << source.getName()
                            << "' must become globals before this pass";

    auto inputs = llvm::map_to_vector(source.getArgumentTypes(),
                                      [&](Type type) { return convert(type); });
    SmallVector<Type, 1> results;
    if (Type type = getReturnType(source.getResultTypes(), lowering.types))
      results.push_back(type);
    auto function =
        spirv::FuncOp::create(builder, loc, source.getName(),
                              builder.getFunctionType(inputs, results));
    function.addEntryBlock();
    copyAttributes(source, function);
    return FunctionLowering(lowering, function).run(source.front());
  }

  void copyAttributes(FunctionOpInterface source, spirv::FuncOp function) {
    StringAttr decorations = dialect.getDecorationsAttrHelper().getName();
    if (Attribute entries = source->getDiscardableAttr(decorations))
      function->setDiscardableAttr(decorations, entries);
    if (source.getAllArgAttrs())
      function.setAllArgAttrs(llvm::map_to_vector(
          llvm::seq(source.getNumArguments()), [&](unsigned index) {
            NamedAttrList kept;
            if (Attribute entries = source.getArgAttr(index, decorations))
              kept.set(decorations, entries);
            return kept.getDictionary(builder.getContext());
          }));

    ArrayAttr control = dialect.getControlAttrHelper().getAttr(source);
    if (!control || control.empty())
      return;
    auto mask = dyn_cast<StringAttr>(control[0]);
    if (auto known =
            spirv::symbolizeFunctionControl(mask ? mask.getValue() : "?"))
      function.setFunctionControl(*known);
    else
      dialect.getControlAttrHelper().setAttr(function, control);
  }

  /// Lists only the globals that the entry point names. The exporter adds those
  /// that it uses, by the rule of the SPIR-V version.
  void addEntryPoint(EntryOp entry) {
    auto symbol = FlatSymbolRefAttr::get(entry.getSymNameAttr());
    ArrayAttr interface =
        entry.getInterface().value_or(builder.getArrayAttr({}));
    StringRef name = entry.getExportName().value_or(entry.getSymName());
    auto stage = static_cast<uint32_t>(entry.getStage());
    auto model = spirv::symbolizeExecutionModel(stage);
    if (model && name == entry.getSymName() &&
        llvm::all_of(interface.getAsRange<FlatSymbolRefAttr>(),
                     [&](auto global) {
                       return isa<spirv::GlobalVariableOp>(
                           lowering.symbols.lookup(global.getAttr()));
                     })) {
      spirv::EntryPointOp::create(builder, entry.getLoc(), *model,
                                  entry.getSymName(), interface);
      return;
    }
    SmallVector<Attribute> list{
        builder.getStringAttr(
            grammar::findEnumerant("ExecutionModel", stage)->name),
        symbol, builder.getStringAttr(name)};
    llvm::append_range(list, interface);
    addGeneric(entry.getLoc(), Opcode::EntryPoint, list);
  }

  void addModes(EntryOp entry) {
    NamedAttrList modes(entry.getModesAttr());
    if (auto size = entry.getWorkgroupSize(); size && !modes.get("LocalSizeId"))
      modes.set("LocalSize", builder.getI32ArrayAttr(*size));
    // Vulkan has no other origin.
    if (entry.getStage() == Stage::Fragment)
      modes.set("OriginUpperLeft", builder.getUnitAttr());
    for (NamedAttribute mode : modes)
      for (ArrayRef<Attribute> operands : splitOperandLists(mode.getValue()))
        addMode(entry, mode.getName(), operands);
  }

  void addMode(EntryOp entry, StringAttr name, ArrayRef<Attribute> operands) {
    const auto *mode = grammar::findEnumerant("ExecutionMode", name.getValue());
    bool takesIds =
        llvm::any_of(mode->parameters, [](grammar::Operand operand) {
          return operand.getKind().category ==
                 grammar::OperandKind::Category::Id;
        });
    auto known = spirv::symbolizeExecutionMode(mode->value);
    if (known && !takesIds &&
        llvm::all_of(operands, llvm::IsaPred<IntegerAttr>)) {
      spirv::ExecutionModeOp::create(
          builder, entry.getLoc(), entry.getSymName(), *known,
          builder.getI32ArrayAttr(llvm::map_to_vector(operands, getNumber)));
      return;
    }
    SmallVector<Attribute> list{FlatSymbolRefAttr::get(entry.getSymNameAttr()),
                                name};
    llvm::append_range(list, operands);
    addGeneric(entry.getLoc(),
               takesIds ? Opcode::ExecutionModeId : Opcode::ExecutionMode,
               list);
  }

  OpBuilder builder;
  ShaderDialect &dialect;
  LoweringContext lowering;
};

struct ConvertShaderToSPIRV
    : shader::impl::ConvertShaderToSPIRVBase<ConvertShaderToSPIRV> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<ShaderDialect, scf::SCFDialect>();
    registerSPIRVExtension(registry);
  }

  void runOnOperation() override {
    if (failed(convert(getOperation())))
      signalPassFailure();
  }

  static LogicalResult convert(ModuleOp module) {
    Block &body = *module.getBody();
    if (llvm::hasSingleElement(body) && isa<spirv::ModuleOp>(body.front()))
      return success();
    if (failed(convertNumericOps(module)))
      return failure();
    retypeForSignedAtomics(module);

    TargetAttr target = TargetAttr::lookup(module);
    auto valueOf = [](StringRef kind, StringAttr name, StringRef otherwise) {
      return grammar::findEnumerant(kind, name ? name.getValue() : otherwise)
          ->value;
    };
    auto addressing = spirv::symbolizeAddressingModel(
        valueOf("AddressingModel", target.getAddressing(), "Logical"));
    auto memory = spirv::symbolizeMemoryModel(
        valueOf("MemoryModel", target.getMemory(), "GLSL450"));
    if (!addressing || !memory)
      return emitError(module.getLoc(),
                       "the memory model is not one of Vulkan's");

    OpBuilder builder(module.getContext());
    OwningOpRef<spirv::ModuleOp> output =
        spirv::ModuleOp::create(builder, module.getLoc(), *addressing, *memory);
    if (failed(ModuleLowering(target, *output).run(module)))
      return failure();
    body.clear();
    body.push_back(output.release());
    return success();
  }
};
} // namespace
