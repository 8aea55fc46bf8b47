#include "ShaderDialect/IR/Limits.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Import/Import.h"
#include "ShaderDialect/Pipeline/Compiler.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::shader;

/// Where brackets first nest past the limit, outside strings and comments.
static const char *findDeepNesting(StringRef text) {
  std::string open;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"') {
      while (++at < text.size() && text[at] != '"' && text[at] != '\n')
        at += text[at] == '\\';
    } else if (c == '/' && text.substr(at).starts_with("//")) {
      at = std::min(text.find('\n', at), text.size());
    } else if (c == '(' || c == '[' || c == '{' || c == '<') {
      open += c;
      if (open.size() > kMaxBracketDepth)
        return text.data() + at;
    } else if (c == ')' || c == ']' || c == '}') {
      // A `<` that is still open here was a comparison, as in an affine set.
      open.resize(StringRef(open).rtrim('<').size());
      if (!open.empty())
        open.pop_back();
    } else if (c == '>' && StringRef(open).ends_with("<") &&
               !text.take_front(at).ends_with("-")) {
      open.pop_back();
    }
  }
  return nullptr;
}

/// MLIR's parser forgets the names of values, but reports and OpName want those
/// of variables and parameters. Their locations lead back to the text.
static void recoverNames(ModuleOp module, llvm::SourceMgr &sources) {
  const llvm::MemoryBuffer &buffer =
      *sources.getMemoryBuffer(sources.getMainFileID());
  StringRef text = buffer.getBuffer();
  auto withName = [&](Location loc, bool precedes) -> Location {
    auto place = dyn_cast<FileLineColLoc>(loc);
    if (!place || place.getFilename() != buffer.getBufferIdentifier())
      return loc;
    SMLoc at = sources.FindLocForLineAndColumn(
        sources.getMainFileID(), place.getLine(), place.getColumn());
    if (!at.isValid())
      return loc;
    auto isNameChar = [](char c) {
      return llvm::isAlnum(c) || StringRef("_$.-").contains(c);
    };
    size_t start = at.getPointer() - text.data();
    if (precedes) {
      StringRef before = text.take_front(start).rtrim();
      if (!before.consume_back("="))
        return loc;
      start = before.rfind('%');
    }
    StringRef name = text.substr(start);
    if (!name.consume_front("%"))
      return loc;
    return NameLoc::get(
        StringAttr::get(loc.getContext(), name.take_while(isNameChar)), loc);
  };
  module.walk([&](Operation *op) {
    if (isa<memref::AllocaOp, memref::AllocOp, VariableOp>(op))
      op->setLoc(withName(op->getLoc(), /*precedes=*/true));
    else if (isa<func::FuncOp, gpu::GPUFuncOp>(op))
      for (BlockArgument argument : op->getRegion(0).getArguments())
        argument.setLoc(withName(argument.getLoc(), /*precedes=*/false));
  });
}

OwningOpRef<ModuleOp> mlir::shader::parseInput(llvm::SourceMgr &sources,
                                               MLIRContext &context,
                                               bool validate) {
  llvm::MemoryBufferRef input =
      *sources.getMemoryBuffer(sources.getMainFileID());
  StringRef bytes = input.getBuffer();
  StringRef name = input.getBufferIdentifier();
  auto refuse = [&](const Twine &message, unsigned line = 0,
                    unsigned column = 0) -> OwningOpRef<ModuleOp> {
    emitError(FileLineColLoc::get(&context, name, line, column), message);
    return nullptr;
  };
  if (bytes.size() > kMaxInputBytes)
    return refuse("the input is larger than the limit of 256 MiB");
  context.loadDialect<ShaderDialect>();
  if (isSpirv(bytes))
    return importBinary(bytes, name, context, validate);
  if (isBytecode(input))
    return parseSourceFile<ModuleOp>(sources, &context);

  if (llvm::hasUTF16ByteOrderMark({bytes.data(), bytes.size()}))
    return refuse("the file is UTF-16; save it as UTF-8", 1, 1);
  bytes.consume_front("\xEF\xBB\xBF");
  if (bytes.trim().empty())
    return refuse("the file is empty", 1, 1);
  if (bytes.ltrim().starts_with("#version ") || bytes.starts_with("; SPIR-V"))
    return refuse("this is neither MLIR nor a SPIR-V binary; make one with "
                  "glslang or spirv-as first",
                  1, 1);
  llvm::SourceMgr text;
  text.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(bytes, name),
                          SMLoc());
  if (const char *deep = findDeepNesting(bytes)) {
    auto [line, column] = text.getLineAndColumn(SMLoc::getFromPointer(deep));
    return refuse("brackets nest deeper than the limit of " +
                      Twine(kMaxBracketDepth) +
                      "; the structured nesting limit is " + Twine(kMaxNesting),
                  line, column);
  }
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(text, &context);
  if (module)
    recoverNames(*module, text);
  return module;
}
