#include "ShaderDialect-c/Compiler.h"
#include "Options.h"
#include "ShaderDialect/IR/Limits.h"
#include "ShaderDialect/Reflection/Reflection.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "Wrap.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace mlir::shader;
using shaderdialect::wrap;

struct SdCompilation {
  void run(StringRef input, StringRef name, const CompileOptions &options);
  void record(const Diagnostic &diagnostic);
  LogicalResult describe(const std::vector<uint32_t> &words, Location loc);

  bool succeeded = false;
  CompileResult result;
  std::string reflection, sites, log;
  std::vector<SdDiagnostic> diagnostics;
  /// Holds the strings of `diagnostics`.
  llvm::BumpPtrAllocator strings;
};

static SdSeverity wrapSeverity(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return SdSeverityError;
  case DiagnosticSeverity::Warning:
    return SdSeverityWarning;
  case DiagnosticSeverity::Remark:
    return SdSeverityRemark;
  case DiagnosticSeverity::Note:
    return SdSeverityNote;
  }
  llvm_unreachable("unknown severity");
}

void SdCompilation::record(const Diagnostic &diagnostic) {
  auto save = [&](StringRef text) {
    return SdString{llvm::StringSaver(strings).save(text).data(), text.size()};
  };
  auto place = diagnostic.getLocation()->findInstanceOf<FileLineColRange>();
  diagnostics.push_back(
      {wrapSeverity(diagnostic.getSeverity()), save(diagnostic.str()),
       save(place ? place.getFilename().getValue() : ""),
       place ? place.getStartLine() : 0, place ? place.getStartColumn() : 0});
  for (const Diagnostic &note : diagnostic.getNotes())
    record(note);
}

LogicalResult SdCompilation::describe(const std::vector<uint32_t> &words,
                                      Location loc) {
  auto reflected = shaderdialect::reflection::reflect(words);
  if (!reflected)
    return emitError(loc, reflected.error().message);
  auto table = shaderdialect::report::writeSitesFile(words);
  if (!table)
    return emitError(loc, table.error().message);
  reflection = formatJson(*reflected);
  sites = std::move(*table);
  return success();
}

void SdCompilation::run(StringRef input, StringRef name,
                        const CompileOptions &options) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);

  // The lexer needs a NUL after the text, hence the copy. An input past the
  // limit is refused before anything reads it.
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      input.size() > kMaxInputBytes
          ? llvm::MemoryBuffer::getMemBuffer(input, name,
                                             /*RequiresNullTerminator=*/false)
          : llvm::MemoryBuffer::getMemBufferCopy(input, name),
      SMLoc());
  llvm::raw_string_ostream stream(log);
  SourceMgrDiagnosticHandler printer(sources, &context, stream);
  ScopedDiagnosticHandler recorder(&context, [&](Diagnostic &diagnostic) {
    record(diagnostic);
    // This passes it on to the printer.
    return failure();
  });

  OwningOpRef<ModuleOp> module = parseInput(sources, context, options);
  if (!module)
    return;
  FailureOr<CompileResult> compiled = compile(*module, options);
  if (failed(compiled) || (options.emit >= Emit::SpvAsm &&
                           failed(describe(compiled->words, module->getLoc()))))
    return;
  result = std::move(*compiled);
  succeeded = true;
}

const char *sdGetVersion() { return SHADER_VERSION; }

SdCompilation *sdCompile(const void *input, size_t size, const char *name,
                         const SdOptions *options) {
  auto *compilation = new SdCompilation;
  llvm::thread(std::optional<unsigned>(kStackBytes), [&] {
    compilation->run({static_cast<const char *>(input), size},
                     name ? name : "<input>",
                     options ? options->options : CompileOptions());
  }).join();
  return compilation;
}

void sdCompilationDestroy(SdCompilation *compilation) { delete compilation; }

bool sdCompilationSucceeded(const SdCompilation *compilation) {
  return compilation->succeeded;
}

const uint32_t *sdCompilationGetWords(const SdCompilation *compilation,
                                      size_t *count) {
  *count = compilation->result.words.size();
  return compilation->result.words.data();
}

SdString sdCompilationGetText(const SdCompilation *compilation) {
  return wrap(compilation->result.text);
}

SdString sdCompilationGetReflection(const SdCompilation *compilation) {
  return wrap(compilation->reflection);
}

SdString sdCompilationGetSites(const SdCompilation *compilation) {
  return wrap(compilation->sites);
}

const SdDiagnostic *sdCompilationGetDiagnostic(const SdCompilation *compilation,
                                               size_t index) {
  const std::vector<SdDiagnostic> &all = compilation->diagnostics;
  return index < all.size() ? &all[index] : nullptr;
}

SdString sdCompilationGetLog(const SdCompilation *compilation) {
  return wrap(compilation->log);
}
