#include "Notes.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;
using namespace mlir::shader;

static std::string describeBinding(StringRef what, Binding binding,
                                   StringRef flag) {
  return llvm::formatv(
      "{0} at binding {1}:{2}, chosen by default; if another shader of the "
      "pipeline uses that binding, choose a free one with {3}=SET:BINDING",
      what, binding.first, binding.second, flag);
}

std::string mlir::shader::formatNotes(ArrayRef<std::string> inputs,
                                      ArrayRef<CompileSummary> summaries,
                                      const CompileOptions &options,
                                      bool hasAbortFlag) {
  // The inputs that each note concerns.
  llvm::MapVector<std::string, SmallVector<StringRef>,
                  std::map<std::string, unsigned>>
      notes;
  for (auto [input, summary] : llvm::zip_equal(inputs, summaries)) {
    if (summary.canFail && !hasAbortFlag)
      notes["a failed check or assert will be silent, since the default is "
            "--abort=exit; to see failures, compile with --abort=report"]
          .push_back(input);
    if (summary.reportBinding && !options.abort.reportBinding)
      notes[describeBinding("the report buffer is", *summary.reportBinding,
                            "--report-binding")]
          .push_back(input);
    if (summary.tableBinding && !options.abort.tableBinding)
      notes[describeBinding("the host's tables are", *summary.tableBinding,
                            "--table-binding")]
          .push_back(input);
  }
  std::string text;
  for (const auto &[note, files] : notes) {
    text += files.front() == "-" ? "<stdin>" : files.front();
    if (files.size() > 1)
      text += " and " + std::to_string(files.size() - 1) + " more";
    text += ": note: " + note + '\n';
  }
  return text;
}
