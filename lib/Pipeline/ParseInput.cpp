#include "ShaderDialect/IR/Interface.h"
#include "ShaderDialect/IR/Limits.h"
#include "ShaderDialect/IR/Printf.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/IR/Spelling.h"
#include "ShaderDialect/Import/Import.h"
#include "ShaderDialect/Pipeline/Compiler.h"
#include "ShaderDialect/Support/SourceLanguage.h"
#include "Warnings.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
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

/// Upstream's verifier would not say which terminator a function lacks.
static LogicalResult verifyWritten(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    return isa<func::FuncOp, gpu::GPUFuncOp>(op) && op->getNumRegions() == 1
               ? verifyReturns(op)
               : success();
  });
  return result.wasInterrupted() ? failure() : verify(module);
}

/// A `%d` in a message is valid text, but seldom meant as such. Only ops that
/// were written in `file` count: one that a front end generated has its text
/// from elsewhere.
static void warnOfStraySpecifiers(ModuleOp module, StringRef file) {
  if (isImported(module))
    return;
  auto check = [&](auto op) {
    auto place = dyn_cast<FileLineColLoc>(op.getLoc());
    if (!place || place.getFilename() != file)
      return;
    StringRef message = op.getMessage();
    for (const StraySpecifier &stray : findStraySpecifiers(message)) {
      // "%index" and "%x = {}" name values of MLIR.
      StringRef rest =
          message.drop_front(stray.spelling.end() - message.begin());
      if (!rest.empty() && (llvm::isAlnum(rest.front()) || rest.front() == '_'))
        continue;
      if (stray.spelling.size() == 2 && rest.ltrim(" =:").starts_with("{"))
        continue;
      emitWarning(op.getLoc())
          << stray.spelling
          << " in a message is plain text; to show a value, write "
          << stray.placeholder << " and list the value after the message";
      return;
    }
  };
  module.walk([&](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<AbortOp, AssertOp, ExpectOp, PrintOp>(check);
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
  if (std::string source = shaderdialect::describeSource(name, bytes);
      !source.empty())
    return refuse("this is neither MLIR nor a SPIR-V binary, but " + source, 1,
                  1);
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
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      text, ParserConfig(&context, /*verifyAfterParse=*/false));
  if (!module || failed(verifyWritten(*module)))
    return nullptr;
  warnOfStraySpecifiers(*module, name);
  recoverNames(*module, text);
  return module;
}

OwningOpRef<ModuleOp> mlir::shader::parseInput(llvm::SourceMgr &sources,
                                               MLIRContext &context,
                                               const CompileOptions &options) {
  WarningGuard guard(&context, options);
  OwningOpRef<ModuleOp> module = parseInput(sources, context, options.validate);
  return guard.hasFailed() ? nullptr : std::move(module);
}
