#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/IR/Spelling.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

#include "ShaderDialect/IR/ShaderEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "ShaderDialect/IR/ShaderAttrs.cpp.inc"

void ShaderDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "ShaderDialect/IR/ShaderAttrs.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// ParamAttr
//===----------------------------------------------------------------------===//

static ParseResult parseQualifiers(AsmParser &parser, Qualifiers &qualifiers,
                                   std::string &label) {
  SMLoc loc = parser.getCurrentLocation();
  for (StringRef word; succeeded(parser.parseOptionalKeyword(&word));
       loc = parser.getCurrentLocation()) {
    if (word == "as")
      return parser.parseString(&label);
    std::optional<Qualifiers> qualifier = symbolizeQualifiers(word);
    if (!qualifier)
      return parser.emitError(loc, "unknown qualifier '") << word << "'";
    qualifiers = qualifiers | *qualifier;
  }
  return success();
}

ParamAttr ParamAttr::parseSuffix(AsmParser &parser, Type type, StringRef name) {
  SMLoc loc = parser.getCurrentLocation();
  MLIRContext *context = parser.getContext();
  StringRef word;
  (void)parser.parseOptionalKeyword(&word);
  std::optional<ParamKind> kind = symbolizeParamKind(word);
  if (!kind) {
    parser.emitError(loc, "expected what the parameter stands for: builtin, "
                          "storage, uniform, push_constant, spec_constant, "
                          "workgroup, input, output, resource or payload");
    return {};
  }

  SmallVector<uint32_t> numbers;
  StringAttr builtin;
  if (*kind == ParamKind::Builtin) {
    if (parser.parseLParen() || parser.parseKeyword(&word) ||
        parser.parseRParen())
      return {};
    builtin = StringAttr::get(context, word);
  } else if (parser.parseCommaSeparatedList(
                 AsmParser::Delimiter::OptionalParen,
                 [&] { return parser.parseInteger(numbers.emplace_back()); })) {
    return {};
  }

  Attribute initial;
  if (succeeded(parser.parseOptionalEqual()) &&
      parser.parseAttribute(initial, type))
    return {};
  Qualifiers qualifiers = Qualifiers::None;
  std::string label = name.str();
  if (parseQualifiers(parser, qualifiers, label))
    return {};
  return parser.getChecked<ParamAttr>(loc, context, *kind, ArrayRef(numbers),
                                      builtin, qualifiers, initial,
                                      StringAttr::get(context, label));
}

void ParamAttr::printSuffix(AsmPrinter &printer, Type type,
                            StringRef name) const {
  printer << stringifyParamKind(getKind());
  if (getBuiltin())
    printer << "(" << getBuiltin().getValue() << ")";
  if (!getNumbers().empty()) {
    printer << "(";
    llvm::interleaveComma(getNumbers(), printer);
    printer << ")";
  }
  if (getInitial()) {
    printer << " = ";
    if (type)
      printer.printAttributeWithoutType(getInitial());
    else
      printer << getInitial();
  }
  for (uint32_t bit = 1; bit != 0; bit <<= 1)
    if (has(static_cast<Qualifiers>(bit)))
      printer << " " << stringifyQualifiers(static_cast<Qualifiers>(bit));
  if (getLabel() != name)
    printer << " as " << getLabel();
}

Attribute ParamAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  ParamAttr param = parseSuffix(parser, {}, "");
  return param && succeeded(parser.parseGreater()) ? param : Attribute();
}

void ParamAttr::print(AsmPrinter &printer) const {
  printer << "<";
  printSuffix(printer, {}, "");
  printer << ">";
}

LogicalResult ParamAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                ParamKind kind, ArrayRef<uint32_t> numbers,
                                StringAttr builtin, Qualifiers qualifiers,
                                Attribute initial, StringAttr label) {
  auto expect = [&](size_t least, size_t most,
                    StringRef what) -> LogicalResult {
    if (numbers.size() < least || numbers.size() > most)
      return emitError() << "'" << stringifyParamKind(kind) << "' takes "
                         << what;
    return success();
  };
  if (initial && kind != ParamKind::SpecConstant)
    return emitError() << "only a specialization constant has a default";
  switch (kind) {
  case ParamKind::Builtin:
    if (!builtin || !grammar::findEnumerant("BuiltIn", builtin.getValue()))
      return emitError() << "unknown builtin " << builtin
                         << (builtin ? suggestEnumerant("BuiltIn", builtin)
                                     : "");
    return success();
  case ParamKind::Storage:
  case ParamKind::Uniform:
  case ParamKind::Resource:
    return expect(2, 2, "a set and a binding");
  case ParamKind::PushConstant:
    return expect(0, 1, "an offset or nothing");
  case ParamKind::SpecConstant:
    return expect(1, 1, "an id");
  case ParamKind::Input:
  case ParamKind::Output:
    return expect(1, 2, "a location, and optionally a component");
  case ParamKind::Workgroup:
  case ParamKind::Payload:
    break;
  }
  return expect(0, 0, "no numbers");
}

//===----------------------------------------------------------------------===//
// TargetAttr
//===----------------------------------------------------------------------===//

TargetAttr TargetAttr::forVulkan(MLIRContext *context, uint32_t vulkan) {
  constexpr std::array<uint32_t, 5> newestSpirv{0, 3, 5, 6, 6};
  return get(context, vulkan, newestSpirv[vulkan], {}, {}, {}, {});
}

TargetAttr TargetAttr::lookup(Operation *op) {
  auto helper = shader::getDialect(op).getTargetAttrHelper();
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto target = scope->getAttrOfType<TargetAttr>(helper.getName()))
      return target;
  return forVulkan(op->getContext(), 2);
}

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 uint32_t vulkan, uint32_t spirv,
                                 StringAttr addressing, StringAttr memory,
                                 ArrayAttr capabilities, ArrayAttr extensions) {
  if (vulkan > 4 || spirv > 6)
    return emitError() << "the newest target is Vulkan 1.4 with SPIR-V 1.6";
  SmallVector<std::pair<StringRef, Attribute>> names{
      {"AddressingModel", addressing}, {"MemoryModel", memory}};
  if (capabilities)
    for (Attribute capability : capabilities)
      names.emplace_back("Capability", capability);
  for (auto [kind, entry] : names) {
    auto name = dyn_cast_if_present<StringAttr>(entry);
    if (entry && !(name && grammar::findEnumerant(kind, name.getValue())))
      return emitError() << "unknown " << kind << " " << entry;
  }
  if (extensions && !llvm::all_of(extensions, llvm::IsaPred<StringAttr>))
    return emitError() << "an extension is a string";
  return success();
}
