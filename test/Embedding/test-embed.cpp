// test-embed MODE FILE OUT: uses the C++ API as an embedder would.

#include "ShaderDialect/Conversion/SPIRVExtension.h"
#include "ShaderDialect/Export/Export.h"
#include "ShaderDialect/IR/Limits.h"
#include "ShaderDialect/Pipeline/CompileModule.h"
#include "ShaderDialect/Transforms/AbortStrategy.h"
#include "ShaderDialect/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::shader;

namespace {
/// Counts failures in word 0 of the buffer at 1:0, and sums their first values
/// in word 1 and those of prints in word 2.
class SumStrategy : public AbortStrategy {
  LogicalResult prepare(Globals &globals,
                        shaderdialect::report::SiteTable &table) override {
    for (const auto &site : table.sites)
      llvm::outs() << "site '" << site.message << "'\n";
    Builder builder(globals.getModule().getContext());
    Attribute zero = builder.getI64IntegerAttr(0);
    auto type = StructType::get(
        builder.getContext(), builder.getStringAttr(""),
        Type(ArrayType::get(builder.getI32Type(), 3, 4)),
        builder.getStringAttr(""),
        builder.getDictionaryAttr(NamedAttribute("Offset", zero)),
        builder.getDictionaryAttr(
            NamedAttribute("Block", builder.getUnitAttr())));
    sums = globals.create(
        builder.getUnknownLoc(), "sums", type, spv::StorageClass::StorageBuffer,
        {{"DescriptorSet", builder.getI64IntegerAttr(1)}, {"Binding", zero}});
    return success();
  }

  void emitAbort(Emitter &emit, EntryOp, const Event &event) override {
    add(emit, 0, emit.i32(1));
    add(emit, 1, event.words.front());
  }

  void emitPrint(Emitter &emit, size_t, const Event &event) override {
    add(emit, 2, event.words.front());
  }

  void add(Emitter &emit, int64_t word, Value amount) {
    Value pointer =
        emit.access(emit.addressOf(sums),
                    {emit.getI64IntegerAttr(0), emit.getI64IntegerAttr(word)});
    emit.atomic("OpAtomicIAdd", pointer, amount);
  }

  GlobalOp sums;
};
} // namespace

static std::string print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

static FailureOr<std::vector<uint32_t>>
inOneCall(ModuleOp module, const CompileOptions &options) {
  std::string before = print(module);
  FailureOr<CompiledModule> compiled = compileModule(module, options);
  llvm::outs() << (print(module) == before ? "unchanged\n" : "changed\n");
  if (failed(compiled))
    return failure();
  for (const auto &binding : compiled->reflection.bindings)
    llvm::outs() << binding.name << " at " << binding.set << ":"
                 << binding.binding << "\n";
  return compiled->words;
}

static FailureOr<std::vector<uint32_t>> inOwnPassManager(ModuleOp module) {
  PassManager passes(module.getContext());
  passes.addPass(createVerifyProgram());
  CompileOptions options;
  options.abort.mode = AbortMode::Report;
  options.pathPrefixMap = {
      {llvm::sys::path::parent_path(
           cast<FileLineColLoc>(module.getLoc()).getFilename())
           .str(),
       "mapped"}};
  buildPipeline(passes, options);
  if (failed(passes.run(module)))
    return failure();
  return exportBinary(module);
}

int main(int argc, char **argv) {
  // An embedder's context has only the dialects that its own IR uses.
  MLIRContext context;
  context.loadDialect<ShaderDialect, memref::MemRefDialect>();
  ScopedDiagnosticHandler handler(&context, [](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      llvm::outs() << "handled: " << diagnostic << "\n";
  });
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(argv[2], &context);
  StringRef mode = argv[1];
  CompileOptions options;
  if (mode == "strategy")
    options.abort.strategy = [] { return std::make_unique<SumStrategy>(); };
  if (mode == "no-strategy")
    options.abort.strategy = [] { return nullptr; };
  if (mode == "invalid")
    module->walk([](AssertOp op) { op.setMessage("{} {}"); });

  FailureOr<std::vector<uint32_t>> words = mode == "passes"
                                               ? inOwnPassManager(*module)
                                               : inOneCall(*module, options);
  if (failed(words))
    return 1;
  llvm::cantFail(llvm::writeToOutput(argv[3], [&](raw_ostream &stream) {
    stream.write(reinterpret_cast<const char *>(words->data()),
                 words->size() * sizeof(uint32_t));
    return llvm::Error::success();
  }));
  return 0;
}
