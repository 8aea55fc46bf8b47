#include "Locations.h"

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
