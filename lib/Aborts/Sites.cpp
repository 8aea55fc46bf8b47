#include "Sites.h"
#include "ShaderDialect/Analysis/Uniformity.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/OtherPlaces.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

static void appendFrames(Location loc, std::vector<report::Frame> &frames) {
  Location inner = loc;
  while (auto named = dyn_cast<NameLoc>(inner))
    inner = named.getChildLoc();
  if (auto attached =
          isa<FusedLoc>(inner) ? OtherPlaces::find(inner) : std::nullopt;
      attached && attached->own->findInstanceOf<CallSiteLoc>())
    inner = attached->own;
  if (auto call = dyn_cast<CallSiteLoc>(inner)) {
    appendFrames(call.getCallee(), frames);
    return appendFrames(call.getCaller(), frames);
  }
  report::Frame &frame = frames.emplace_back();
  frame.function = getNameOf(loc).empty() ? "<inlined>" : getNameOf(loc);
  if (auto place = loc->findInstanceOf<FileLineColRange>()) {
    frame.file = place.getFilename().str();
    frame.line = place.getStartLine();
    frame.column = place.getStartColumn();
  }
}

static std::vector<report::Frame> getFrames(Operation *op,
                                            FunctionOpInterface function) {
  std::vector<report::Frame> frames;
  appendFrames(op->getLoc(), frames);
  frames.back().function = getFunctionName(function);
  return frames;
}

static report::ValueType describe(Type type) {
  using Kind = report::ValueType::Kind;
  Type element = getElementTypeOrSelf(type);
  Kind kind = element.isFloat()             ? Kind::Float
              : element.isInteger(1)        ? Kind::Bool
              : element.isUnsignedInteger() ? Kind::Unsigned
                                            : Kind::Signed;
  return {kind, element.isIndex() ? 32 : element.getIntOrFloatBitWidth(),
          getPartCount(type).value_or(1)};
}

size_t mlir::shader::countWords(const report::Site &site) {
  size_t words = 0;
  for (const report::ValueType &type : site.values)
    words += size_t{type.components} * (type.bits == 64 ? 2 : 1);
  return words;
}

static report::Site describeSite(Operation *op, FunctionOpInterface function) {
  report::Site site;
  site.isPrint = isa<PrintOp>(op);
  auto describeMessage = [&](auto typed) {
    site.message = typed.getMessage().str();
    for (Type type : typed.getValues().getTypes())
      site.values.push_back(describe(type));
  };
  TypeSwitch<Operation *>(op).Case<AbortOp, ExpectOp, PrintOp>(describeMessage);
  site.frames = getFrames(op, function);
  if (auto check = dyn_cast<ExpectOp>(op)) {
    site.goesOn = true;
    if (check.getWarning())
      site.severity = report::Severity::Warning;
  }
  if (!site.isPrint) {
    site.kind = getFindingKind(op).str();
    site.instruction = getInstructionNumber(op->getLoc());
  }
  return site;
}

namespace {
struct KnownPlaces {
  /// The index in the table of each list so far.
  DenseMap<Attribute, uint32_t> firsts;
  std::optional<std::vector<std::string>> instructions;
};
} // namespace

/// The instruction at `loc`, if it has no line, as the end of a label.
static std::string quoteInstruction(Location loc, ModuleOp module,
                                    KnownPlaces &known) {
  uint32_t number = getInstructionNumber(loc);
  if (number == 0)
    return "";
  if (!known.instructions)
    known.instructions = disassembleOriginal(module);
  return number > known.instructions->size()
             ? ""
             : " (`" + (*known.instructions)[number - 1] + "`)";
}

/// For the last site of `table`, which is that of `op`.
static void addOtherPlaces(Operation *op, report::SiteTable &table,
                           KnownPlaces &known) {
  std::optional<OtherPlaces::Attached> attached =
      OtherPlaces::find(op->getLoc());
  if (!attached)
    return;
  report::PlaceChoice choice{0, attached->count, attached->valueCount};
  if (!report::endsWith(table.sites.back(), choice))
    return;
  auto [first, isNew] =
      known.firsts.try_emplace(attached->identity, table.places.size());
  choice.first = first->second;
  table.sites.back().other = choice;
  if (!isNew)
    return;
  for (const OtherPlaces::Place &given : attached->getPlaces()) {
    report::Place &place = table.places.emplace_back();
    place.label =
        given.label.str() +
        quoteInstruction(given.loc, op->getParentOfType<ModuleOp>(), known);
    appendFrames(given.loc, place.frames);
    place.frames.back().function = given.function;
    if (given.function.empty() && place.frames.back().line == 0)
      place.frames.pop_back();
  }
}

Sites::Sites(const CallGraph &graph, const DenseSet<Operation *> &mayAbort) {
  DenseSet<Operation *> mayFail = graph.findUsers(llvm::IsaPred<ExpectOp>);
  mayFail.insert_range(mayAbort);
  SmallVector<FunctionOpInterface> functions;
  KnownPlaces places;
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    // Copies of one check, as in a versioned loop, are one site.
    DenseMap<std::tuple<Location, OperationName, Attribute, Type>, uint32_t>
        known;
    auto add = [&](Operation *op) {
      auto [site, isNew] = known.try_emplace(
          {op->getLoc(), op->getName(), op->getAttrDictionary(),
           TupleType::get(op->getContext(), op->getOperandTypes())},
          table.sites.size());
      indexOf[op] = site->second;
      if (!isNew)
        return;
      table.sites.push_back(describeSite(op, function));
      table.sites.back().function = functions.size();
      addOtherPlaces(op, table, places);
      if (isa<AbortOp>(op))
        abortWords = std::max(abortWords, countWords(table.sites.back()));
    };
    function.walk([&](Operation *op) {
      if (isa<AbortOp, PrintOp>(op) && !isSilentStop(op))
        add(op);
    });
    function.walk([&](ExpectOp check) { add(check); });
    if (!known.empty() || mayFail.contains(function)) {
      numberOf[function] = functions.size();
      functions.push_back(function);
    }
  }

  // Each function has a field of bits in the path, which says who called the
  // function. The field lies past those of all its callers, so no two functions
  // on one chain of calls share a bit.
  table.functions.resize(functions.size());
  for (FunctionOpInterface function : llvm::reverse(functions)) {
    if (!mayFail.contains(function))
      continue;
    report::Function &entry = table.functions[numberOf[function]];
    ArrayRef<func::CallOp> calls = graph.getCallsTo(function);
    for (func::CallOp call : calls) {
      auto caller = call->getParentOfType<FunctionOpInterface>();
      const report::Function &outer = table.functions[numberOf[caller]];
      entry.pathOffset =
          std::max(entry.pathOffset, outer.pathOffset + outer.pathBits);
      entry.callers.push_back({numberOf[caller], getFrames(call, caller)});
    }
    entry.pathBits = calls.empty() ? 0 : llvm::Log2_64_Ceil(calls.size());
    if (entry.pathOffset % 32 + entry.pathBits > 32)
      entry.pathOffset = llvm::alignTo(entry.pathOffset, 32);
    table.pathWords = std::max(table.pathWords,
                               (entry.pathOffset + entry.pathBits + 31) / 32);
    if (!mayAbort.contains(function))
      continue;
    for (auto [index, call] : llvm::enumerate(calls))
      pathBitsOf[call] = {entry.pathOffset / 32,
                          index << entry.pathOffset % 32};
  }
}

Emitter::Values mlir::shader::packWords(Emitter &emit, ValueRange values) {
  // None of these conversions takes a capability that the value did not.
  Emitter::Values words;
  Type word = emit.getI32Type();
  for (Value value : values) {
    for (Value part : emit.split(value)) {
      Type type = part.getType();
      if (type.isF16()) {
        Type single = emit.getF32Type();
        Value wide = arith::ExtFOp::create(emit, single, part);
        Value pair = ConstructOp::create(emit, VectorType::get(2, single),
                                         ValueRange{wide, emit.zero(single)});
        words.push_back(emit.instr(word, Opcode::GlslPackHalf2x16, pair));
      } else if (type.isF32()) {
        words.push_back(emit.reinterpret(part, word));
      } else if (type.isF64() || type.isInteger(64)) {
        llvm::append_range(words,
                           emit.split(emit.instr(VectorType::get(2, word),
                                                 Opcode::Bitcast, part)));
      } else {
        words.push_back(emit.resize(emit.signless(part), word));
      }
    }
  }
  return words;
}
