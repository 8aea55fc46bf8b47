#include "ShaderDialect/Pipeline/Files.h"
#include "ShaderDialect/IR/Limits.h"
#include "ShaderDialect/Transforms/Legalize.h"
#include "ShaderDialect/Transforms/Specialization.h"
#include "Warnings.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/thread.h"

#include <atomic>

using namespace mlir;
using namespace mlir::shader;

namespace {
/// One input, from its file to its result.
class Job {
public:
  void parse(StringRef path, MLIRContext &owner,
             const CompileOptions &options) {
    context = &owner;
    llvm::raw_string_ostream errors(file.diagnostics);
    uint64_t size = 0;
    if (!llvm::sys::fs::file_size(path, size) && size > kMaxInputBytes) {
      errors << path
             << ": error: the input is larger than the limit of 256 MiB\n";
      return;
    }
    auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
    if (!buffer) {
      errors << path
             << ": error: cannot read the file: " << buffer.getError().message()
             << "\n";
      return;
    }
    sources.AddNewSourceBuffer(std::move(*buffer), SMLoc());
    SourceMgrDiagnosticHandler handler(sources, context, errors);
    WarningGuard guard(context, options);
    module = parseInput(sources, *context, options.validate);
    // The bindings of kernels must be known before a report binding is chosen.
    if (module && (failed(lowerGPUModules(*module)) || guard.hasFailed()))
      module = nullptr;
  }

  bool has(StringRef specialization) {
    return module && isSpecializationOf(specialization, *module);
  }

  /// Those of the specializations in `elsewhere` that the input lacks are no
  /// error.
  void finish(CompileOptions options, ArrayRef<std::string> elsewhere) {
    if (module) {
      llvm::erase_if(options.specializations, [&](const std::string &item) {
        return llvm::is_contained(elsewhere, item) && !has(item);
      });
      llvm::raw_string_ostream errors(file.diagnostics);
      SourceMgrDiagnosticHandler handler(sources, context, errors);
      file.result = compile(*module, options);
    }
    module = nullptr;
    sources = llvm::SourceMgr();
  }

  MLIRContext *context = nullptr;
  llvm::SourceMgr sources;
  OwningOpRef<ModuleOp> module;
  CompiledFile file;
};
} // namespace

/// Runs `work` once on each of `count` threads. Their stacks are large, since
/// the parser and the passes recurse on nesting.
static void onThreads(size_t count, function_ref<void(size_t)> work) {
  std::vector<llvm::thread> threads;
  threads.reserve(count);
  for (size_t worker = 0; worker < count; ++worker)
    threads.emplace_back(std::optional<unsigned>(kStackBytes),
                         [work, worker] { work(worker); });
  for (llvm::thread &thread : threads)
    thread.join();
}

void mlir::shader::compileFiles(
    ArrayRef<std::string> paths, CompileOptions options, unsigned threads,
    function_ref<void(size_t, CompiledFile &)> finish, bool freesContexts) {
  DialectRegistry registry;
  registerDialects(registry);
  std::vector<std::unique_ptr<MLIRContext>> contexts(
      std::min<size_t>(std::max(threads, 1U), paths.size()));
  std::vector<Job> jobs(paths.size());
  llvm::scope_exit keep([&] {
    if (!freesContexts)
      for (std::unique_ptr<MLIRContext> &context : contexts)
        llvm::BuryPointer(std::move(context));
  });
  std::vector<std::string> found;
  auto complete = [&](size_t index) {
    jobs[index].finish(options, found);
    finish(index, jobs[index].file);
    jobs[index].file = CompiledFile();
  };

  // The default binding depends on every input, and so does whether a
  // specialization is a mistake. Then the inputs wait for each other.
  AbortOptions &abort = options.abort;
  bool placesReports = abort.mode == AbortMode::Report && !abort.reportBinding;
  bool placesTables =
      !abort.tableBinding && llvm::any_of(options.checks, [](CheckKind kind) {
        return llvm::is_contained({CheckKind::Bounds, CheckKind::Descriptor,
                                   CheckKind::Address, CheckKind::Race},
                                  kind);
      });
  bool waits = paths.size() > 1 && (placesReports || placesTables ||
                                    !options.specializations.empty());
  std::atomic<size_t> next = 0;
  onThreads(contexts.size(), [&](size_t worker) {
    contexts[worker] = std::make_unique<MLIRContext>(
        registry, MLIRContext::Threading::DISABLED);
    contexts[worker]->printOpOnDiagnostic(false);
    for (size_t index = next++; index < jobs.size(); index = next++) {
      jobs[index].parse(paths[index], *contexts[worker], options);
      if (!waits)
        complete(index);
    }
  });
  if (!waits)
    return;

  for (const std::string &item : options.specializations)
    if (llvm::any_of(jobs, [&](Job &job) { return job.has(item); }))
      found.push_back(item);
  std::vector<Binding> used;
  for (Job &job : jobs)
    if (job.module)
      llvm::append_range(used, getBindings(*job.module));
  if (abort.tableBinding)
    used.push_back(*abort.tableBinding);
  if (placesReports)
    abort.reportBinding = chooseReportBinding(used);
  if (abort.reportBinding)
    used.push_back(*abort.reportBinding);
  if (placesTables)
    abort.tableBinding = chooseReportBinding(used);
  onThreads(contexts.size(), [&](size_t worker) {
    for (size_t index = 0; index < jobs.size(); ++index)
      if (jobs[index].context == contexts[worker].get())
        complete(index);
  });
}

FailureOr<CompileResult>
mlir::shader::compileFile(StringRef path, const CompileOptions &options,
                          raw_ostream &errors) {
  FailureOr<CompileResult> result = failure();
  compileFiles(path.str(), options, 1, [&](size_t, CompiledFile &file) {
    errors << file.diagnostics;
    result = std::move(file.result);
  });
  return result;
}
