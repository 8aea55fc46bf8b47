#include "EntryParams.h"
#include "ShaderDialect/IR/Interface.h"
#include "ShaderDialect/IR/Spelling.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::shader;

void EntryOp::build(OpBuilder &builder, OperationState &state, Stage stage,
                    StringRef name, ArrayRef<int32_t> workgroupSize) {
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.function_type = TypeAttr::get(builder.getFunctionType({}, {}));
  properties.stage = StageAttr::get(builder.getContext(), stage);
  if (!workgroupSize.empty())
    properties.workgroup_size = builder.getDenseI32ArrayAttr(workgroupSize);
  state.addRegion()->emplaceBlock();
}

static DictionaryAttr getArgumentAttrs(ParamAttr param) {
  return DictionaryAttr::get(param.getContext(),
                             {NamedAttribute(ParamAttr::kAttrName, param)});
}

BlockArgument EntryOp::addParam(Type type, ParamAttr param, Location loc) {
  unsigned index = getNumArguments();
  (void)insertArgument(index, type, getArgumentAttrs(param), loc);
  return getArgument(index);
}

bool EntryOp::hasWorkgroups() {
  return llvm::is_contained(
      {Stage::Compute, Stage::Task, Stage::Mesh, Stage::TaskNV, Stage::MeshNV},
      getStage());
}

/// Parses the clauses that spell out execution modes.
static ParseResult parseModeClauses(OpAsmParser &parser, NamedAttrList &modes) {
  Builder &builder = parser.getBuilder();
  auto parseLimit = [&](StringRef keyword, StringRef mode) -> ParseResult {
    int32_t count = 0;
    if (parser.parseKeyword(keyword) || parser.parseEqual() ||
        parser.parseInteger(count))
      return failure();
    modes.set(mode, builder.getI64IntegerAttr(count));
    return success();
  };
  for (const Topology &topology : kTopologies) {
    if (failed(parser.parseOptionalKeyword(topology.keyword)))
      continue;
    modes.set(topology.mode, builder.getUnitAttr());
    if (parser.parseLParen() || parseLimit("vertices", "OutputVertices") ||
        parser.parseComma() ||
        parseLimit("primitives", "OutputPrimitivesEXT") || parser.parseRParen())
      return failure();
    break;
  }
  if (succeeded(parser.parseOptionalKeyword("early_fragment_tests")))
    modes.set("EarlyFragmentTests", builder.getUnitAttr());
  return success();
}

static void printModes(OpAsmPrinter &printer, EntryOp entry) {
  NamedAttrList modes(entry.getModesAttr());
  if (std::optional<MeshLimits> limits = getMeshLimits(entry)) {
    printer << " " << limits->topology->keyword
            << "(vertices = " << limits->vertices
            << ", primitives = " << limits->primitives << ")";
    modes.erase(limits->topology->mode);
    modes.erase("OutputVertices");
    modes.erase("OutputPrimitivesEXT");
  }
  if (modes.erase("EarlyFragmentTests"))
    printer << " early_fragment_tests";
  if (!modes.empty())
    printer << " modes " << modes.getDictionary(entry.getContext());
}

/// Parses what stands between the parameters and the body.
static ParseResult parseClauses(OpAsmParser &parser,
                                EntryOp::Properties &properties) {
  auto clause = [&](StringRef keyword, auto &attr) -> ParseResult {
    return succeeded(parser.parseOptionalKeyword(keyword))
               ? parser.parseAttribute(attr)
               : ParseResult(success());
  };
  if (clause("as", properties.export_name))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("workgroup_size"))) {
    SmallVector<int32_t> size;
    if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&] {
          return parser.parseInteger(size.emplace_back());
        }))
      return failure();
    properties.workgroup_size = parser.getBuilder().getDenseI32ArrayAttr(size);
  }
  NamedAttrList modes;
  if (parseModeClauses(parser, modes) || clause("modes", properties.modes))
    return failure();
  if (properties.modes)
    for (NamedAttribute mode : properties.modes)
      modes.set(mode.getName(), mode.getValue());
  if (!modes.empty())
    properties.modes = modes.getDictionary(parser.getContext());
  return clause("interface", properties.interface);
}

ParseResult EntryOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  Builder &builder = parser.getBuilder();
  SMLoc stageLoc = parser.getCurrentLocation();
  StringRef word;
  (void)parser.parseOptionalKeyword(&word);
  std::optional<Stage> stage = symbolizeStage(word);
  if (!stage)
    return parser.emitError(stageLoc, "expected a stage, such as 'compute'");
  properties.stage = StageAttr::get(parser.getContext(), *stage);

  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<Type> types;
  SmallVector<Attribute> params;
  auto parseParam = [&]() -> ParseResult {
    OpAsmParser::Argument &argument = arguments.emplace_back();
    if (parser.parseArgument(argument, /*allowType=*/true))
      return failure();
    ParamAttr param = ParamAttr::parseSuffix(
        parser, argument.type, argument.ssaName.name.drop_front());
    if (!param)
      return failure();
    types.push_back(argument.type);
    params.push_back(getArgumentAttrs(param));
    return success();
  };
  if (parser.parseSymbolName(properties.sym_name) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseParam) ||
      parseClauses(parser, properties) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();
  properties.function_type = TypeAttr::get(builder.getFunctionType(types, {}));
  if (!params.empty())
    properties.arg_attrs = builder.getArrayAttr(params);
  BareOpAdvice advice(parser.getContext());
  Region &body = *state.addRegion();
  if (parser.parseRegion(body, arguments))
    return failure();
  // The verifier then asks for a terminator, and not for a block.
  if (body.empty())
    body.emplaceBlock();
  return success();
}

void EntryOp::print(OpAsmPrinter &printer) {
  printer << " " << stringifyStage(getStage()) << " ";
  printer.printSymbolName(getSymName());
  printer << "(";
  printer.increaseIndent();
  printer.increaseIndent();
  llvm::interleave(
      getArguments(),
      [&](BlockArgument argument) {
        std::string name;
        llvm::raw_string_ostream stream(name);
        printer.printOperand(argument, stream);
        printer.printNewline();
        printer.printRegionArgument(argument);
        printer << " ";
        getParam(argument.getArgNumber())
            .printSuffix(printer, argument.getType(),
                         StringRef(name).drop_front());
      },
      [&] { printer << ","; });
  printer.decreaseIndent();
  printer.decreaseIndent();
  printer << ")";
  if (getExportName())
    printer << " as " << getExportNameAttr();
  if (DenseI32ArrayAttr size = getWorkgroupSizeAttr()) {
    printer << " workgroup_size(";
    llvm::interleaveComma(size.asArrayRef(), printer);
    printer << ")";
  }
  printModes(printer, *this);
  if (getInterface())
    printer << " interface " << getInterfaceAttr();
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(),
                                           getAttributeNames());
  printer << " ";
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

void EntryOp::getAsmBlockArgumentNames(Region &region,
                                       OpAsmSetValueNameFn setName) {
  for (BlockArgument argument : region.getArguments())
    setName(argument, getParam(argument.getArgNumber()).getLabel().getValue());
}

static LogicalResult verifyWorkgroupSize(EntryOp entry) {
  DenseI32ArrayAttr size = entry.getWorkgroupSizeAttr();
  if (!size)
    return success();
  if (!entry.hasWorkgroups())
    return entry.emitError() << "a " << stringifyStage(entry.getStage())
                             << " shader has no workgroup size";
  if (size.size() != 3 ||
      llvm::any_of(size.asArrayRef(), [](int32_t n) { return n < 1; }))
    return entry.emitError("a workgroup size is three numbers of at least 1");
  return success();
}

LogicalResult EntryOp::verify() {
  if (getFunctionType().getNumResults() != 0)
    return emitOpError("cannot have results");
  for (unsigned index : llvm::seq(getNumArguments()))
    if (!getParam(index))
      return emitOpError() << "does not say what parameter " << index
                           << " stands for";
  if (failed(verifyWorkgroupSize(*this)) || failed(verifyParams(*this)) ||
      failed(verifyReturns(*this)))
    return failure();
  return verifyEnumerants([&] { return emitOpError(); }, "ExecutionMode",
                          getModesAttr());
}

LogicalResult EntryOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!getInterface())
    return success();
  for (auto name : getInterfaceAttr().getAsRange<FlatSymbolRefAttr>())
    // A variable of untyped pointer type is a shader.define.
    if (!isa_and_present<GlobalOp, DefineOp>(
            symbols.lookupNearestSymbolFrom(*this, name)))
      return emitOpError() << "lists " << name << ", which is not a global";
  return success();
}
