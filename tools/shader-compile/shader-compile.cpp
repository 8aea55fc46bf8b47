// Compiles MLIR or SPIR-V files to validated SPIR-V.

#include "Heap.h"
#include "Notes.h"
#include "ShaderDialect/Pipeline/CommandLine.h"
#include "ShaderDialect/Pipeline/Files.h"
#include "ShaderDialect/Support/File.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <csignal>

using namespace llvm;
using namespace mlir::shader;

/// Where each input goes: to `output`, or into it if that is a folder.
static Expected<std::vector<std::string>>
planOutputs(ArrayRef<std::string> inputs, StringRef output, Emit emit) {
  if (inputs.size() == 1 && !output.ends_with("/") &&
      !sys::fs::is_directory(output))
    return std::vector{output.str()};
  if (output == "-")
    return createStringError("several inputs need a folder: -o DIR");
  if (std::error_code error = sys::fs::create_directories(output))
    return createFileError(output, error);
  std::vector<std::string> outputs;
  StringMap<StringRef> sources;
  for (StringRef input : inputs) {
    SmallString<128> path(output);
    sys::path::append(path, sys::path::filename(input));
    sys::path::replace_extension(path, emit == Emit::Spv      ? "spv"
                                       : emit == Emit::SpvAsm ? "spvasm"
                                                              : "mlir");
    if (auto [first, isNew] = sources.try_emplace(path, input); !isNew)
      return createStringError(first->second + " and " + input +
                               " would both be written to " + path);
    if (sys::fs::equivalent(path, input))
      return createStringError(input + " would be replaced by its own result; "
                                       "give -o another folder");
    outputs.emplace_back(path);
  }
  return outputs;
}

/// No file may take the place of another, but a binary may be updated in place.
static Error verifyDistinct(StringRef input, StringRef output,
                            const CompileFlags &flags) {
  auto isSame = [](StringRef a, StringRef b) {
    // Nothing takes the place of a pipe or a device.
    bool isStream = false;
    if (a.empty() || a == "-" || (!sys::fs::is_other(a, isStream) && isStream))
      return false;
    return a == b || sys::fs::equivalent(a, b);
  };
  StringRef reflect = flags.getReflectPath();
  StringRef sites = flags.getSitesPath();
  if ((isSame(input, output) && !input.ends_with_insensitive(".spv")) ||
      isSame(input, reflect) || isSame(input, sites))
    return createStringError(input + " would be replaced by its own result");
  if (isSame(output, reflect) || isSame(output, sites) ||
      isSame(reflect, sites))
    return createStringError(
        "-o, --reflect and --sites each need a file of their own");
  return Error::success();
}

static Error writeResult(const std::string &path, const CompileResult &result,
                         Emit emit) {
  std::string_view bytes = result.text;
  if (emit == Emit::Spv)
    bytes = {reinterpret_cast<const char *>(result.words.data()),
             result.words.size() * sizeof(uint32_t)};
  shaderdialect::Status written = shaderdialect::writeOutput(path, bytes);
  return written ? Error::success()
                 : createStringError(written.error().message);
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  // A limit on the size of files then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  cl::OptionCategory category("Options");
  cl::list<std::string> inputs(cl::Positional, cl::OneOrMore, cl::cat(category),
                               cl::desc("<.mlir or .spv files>"));
  cl::opt<std::string> output(
      "o", cl::cat(category), cl::value_desc("OUT"),
      cl::desc(
          "A file, a folder for several inputs, or - for standard output"));
  cl::opt<unsigned> threads(
      "j", cl::cat(category), cl::value_desc("N"), cl::Prefix,
      cl::desc("Threads for several inputs; one for each core by default"));
  CompileFlags flags(category, AbortMode::Exit);
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter(
      [](raw_ostream &out) { out << "shader-compile " SHADER_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv, "Compiles shaders that can abort\n");

  ExitOnError check("error: ");
  CompileOptions options = check(flags.getOptions());
  if (output.empty() && options.emit == Emit::Spv)
    check(createStringError(
        "name the binary with -o OUT; -o - is standard output"));
  if (inputs.size() > 1 &&
      !(flags.getReflectPath().empty() && flags.getSitesPath().empty()))
    check(createStringError(
        "--reflect and --sites describe one input; compile each "
        "by itself, with one --report-binding"));
  std::vector<std::string> outputs = check(planOutputs(
      inputs, output.empty() ? StringRef("-") : output, options.emit));

  check(verifyDistinct(inputs.front(), outputs.front(), flags));

  std::vector<std::string> messages(inputs.size());
  std::vector<CompileSummary> summaries(inputs.size());
  std::atomic<bool> refused = false;
  unsigned workers = inputs.size() == 1
                         ? 1
                         : hardware_concurrency(threads).compute_thread_count();
  prepareHeap(workers);
  compileFiles(
      inputs, options, workers,
      [&](size_t index, CompiledFile &file) {
        messages[index] = std::move(file.diagnostics);
        if (failed(file.result)) {
          refused = true;
          return;
        }
        Error error = flags.writeSideFiles(file.result->words);
        if (!error)
          error = writeResult(outputs[index], *file.result, options.emit);
        if (error) {
          messages[index] += "error: " + toString(std::move(error)) + "\n";
          refused = true;
        } else if (options.emit == Emit::Spv) {
          summaries[index] = file.result->summary;
        }
      },
      /*freesContexts=*/false);
  for (const std::string &text : messages)
    errs() << text;
  bool hasAbortFlag =
      cl::getRegisteredOptions().lookup("abort")->getNumOccurrences() != 0;
  errs() << formatNotes(inputs, summaries, options, hasAbortFlag);
  return refused ? 1 : 0;
}
