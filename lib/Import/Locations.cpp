#include "Locations.h"
#include "ShaderDialect/IR/Findings.h"
#include "llvm/ADT/StringExtras.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

using namespace mlir;
using namespace mlir::shader::importer;

/// MLIR walks locations by recursion, so a longer chain loses its outer calls.
constexpr unsigned kMaxInlinedCalls = 256;

Location mlir::shader::importer::withName(StringRef name, Location loc) {
  if (name.empty())
    return loc;
  return NameLoc::get(StringAttr::get(loc.getContext(), name), loc);
}

StringRef mlir::shader::importer::getFunctionName(StringRef name) {
  if (name.ends_with(";") || name.ends_with("("))
    name = name.split('(').first;
  // The user's entry function, as glslang and DXC rename it to wrap it.
  if (!name.consume_front("@"))
    name.consume_front("src.");
  return name;
}

/// DebugNoScope is ignored: spirv-opt puts one before every merge instruction,
/// which would take the inlined calls from a loop and from the blocks after it.
bool SourcePosition::advance(const Inst &inst) {
  auto is = [&](uint32_t number) {
    return inst.set == ExtendedSet::DebugInfo && inst.number == number;
  };
  if (inst.op == spv::Op::OpLine || is(NonSemanticShaderDebugInfo100DebugLine))
    line = &inst;
  else if (inst.op == spv::Op::OpNoLine ||
           is(NonSemanticShaderDebugInfo100DebugNoLine))
    line = nullptr;
  else if (is(NonSemanticShaderDebugInfo100DebugScope))
    scope = &inst;
  else
    return false;
  return true;
}

StringRef Locations::getPath(Id source) const {
  return binary.getString(binary[source][0]);
}

Location Locations::getLine(StringRef path, uint32_t line, uint32_t column) {
  if (path.empty())
    return file;
  usedLines.insert({path, line});
  return FileLineColLoc::get(file.getContext(), path, line, column);
}

Location Locations::getFrame(Id scope, Location line) {
  return withName(scopes.lookup(&binary[scope]).function, line);
}

void Locations::declare(const Inst &inst) {
  auto nest = [&](Id parent) {
    StringRef function = scopes.lookup(&binary[parent]).function;
    scopes[&inst] = {function, getPath(inst[0])};
  };
  switch (inst.number) {
  case NonSemanticShaderDebugInfo100DebugFunction:
    scopes[&inst] = {getFunctionName(binary.getString(inst[0])),
                     getPath(inst[2])};
    return;
  case NonSemanticShaderDebugInfo100DebugLexicalBlock:
    return nest(inst[3]);
  case NonSemanticShaderDebugInfo100DebugLexicalBlockDiscriminator:
    return nest(inst[2]);
  case NonSemanticShaderDebugInfo100DebugInlinedAt: {
    Location frame =
        getFrame(inst[1], getLine(scopes.lookup(&binary[inst[1]]).path,
                                  binary.getInteger(inst[0]).value_or(0), 0));
    Call outer = calls.lookup(&binary[inst[2]]);
    if (outer.loc && outer.depth < kMaxInlinedCalls)
      calls[&inst] = {CallSiteLoc::get(frame, outer.loc), outer.depth + 1};
    else
      calls[&inst] = {frame, 1};
    return;
  }
  default:
    return;
  }
}

Location Locations::get(SourcePosition position) {
  if (!position.line)
    return file;
  const Inst &line = *position.line;
  Location loc =
      line.op == spv::Op::OpLine
          ? getLine(binary.getString(line[0]), line[1], line[2])
          : getLine(getPath(line[0]), binary.getInteger(line[1]).value_or(0),
                    binary.getInteger(line[3]).value_or(0));
  if (!position.scope)
    return loc;
  const Inst &scope = *position.scope;
  if (LocationAttr caller = calls.lookup(&binary[scope[1]]).loc)
    return CallSiteLoc::get(getFrame(scope[0], loc), caller);
  return loc;
}

Location Locations::get(SourcePosition position, const Inst &inst) {
  if (position.line)
    return get(position);
  return withInstruction(file, &inst - binary.getInstructions().data() + 1);
}

Location Locations::getDeclaration(const Inst &variable, Location fallback) {
  const Inst &declaration = binary[variable.declaration];
  uint32_t line = binary.getInteger(declaration[3]).value_or(0);
  StringRef path = getPath(declaration[2]);
  if (line == 0 || path.empty())
    return fallback;
  return getLine(path, line, binary.getInteger(declaration[4]).value_or(0));
}

//===----------------------------------------------------------------------===//
// Embedded source
//===----------------------------------------------------------------------===//

namespace {
struct Source {
  StringRef path;
  std::string text;
};

/// By file and number. A line that has several texts has none.
using SourceLines = DenseMap<std::pair<StringRef, uint32_t>, StringRef>;
} // namespace

static std::vector<Source> findSources(const Binary &binary) {
  std::vector<Source> sources;
  for (const Inst &inst : binary.getInstructions()) {
    auto is = [&](uint32_t number) {
      return inst.set == ExtendedSet::DebugInfo && inst.number == number;
    };
    if (inst.op == spv::Op::OpSource)
      sources.push_back(
          {binary.getString(inst[2]), readString(inst.from(3)).str()});
    else if (is(NonSemanticShaderDebugInfo100DebugSource))
      sources.push_back(
          {binary.getString(inst[0]), binary.getString(inst[1]).str()});
    else if (!sources.empty() && inst.op == spv::Op::OpSourceContinued)
      sources.back().text += readString(inst.operands);
    else if (!sources.empty() &&
             is(NonSemanticShaderDebugInfo100DebugSourceContinued))
      sources.back().text += binary.getString(inst[0]);
  }
  return sources;
}

/// Follows `#line`, as the front end did. glslang itself may put comments and
/// such a directive before the text.
static void addLines(const Source &source, SourceLines &lines) {
  StringRef path = source.path;
  StringRef text = source.text;
  text.consume_front("\xEF\xBB\xBF");
  uint32_t next = 1;
  for (StringRef line : llvm::split(text, '\n')) {
    line = line.rtrim('\r');
    uint32_t number = next++;
    StringRef rest = line.ltrim();
    if (rest.consume_front("#")) {
      rest = rest.ltrim();
      if (!rest.consume_front("line"))
        continue;
      rest = rest.ltrim();
      if (!rest.consumeInteger(10, next) && rest.contains('"'))
        path = rest.split('"').second.split('"').first;
    } else if (!rest.empty() && !rest.starts_with("//")) {
      StringRef &known = lines.try_emplace({path, number}, line).first->second;
      if (known != line)
        known = "";
    }
  }
}

void Locations::attachOriginal(ModuleOp module) const {
  std::vector<Source> sources = findSources(binary);
  SourceLines lines;
  for (const Source &source : sources)
    addLines(source, lines);
  Original original;
  original.words = binary.getWords();
  for (auto [path, line] : usedLines)
    if (StringRef text = lines.lookup({path, line}); !text.empty())
      original.lines.push_back(
          NameLoc::get(StringAttr::get(file.getContext(), text),
                       FileLineColLoc::get(file.getContext(), path, line, 0)));
  original.attachTo(module);
}
