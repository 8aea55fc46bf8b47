// Writes the reference pages of the checks and the options into a folder.

#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/Pipeline/OptionTable.h"

using namespace mlir;
using namespace mlir::shader;

static void writeChecks(raw_ostream &os) {
  os << "# Kinds of check\n\nGenerated from the registry by the CMake target "
        "`update-reference`.\n\n| `--check=` | In `all` | A failure is "
        "|\n|---|---|---|\n";
  for (CheckKind kind : getCheckKinds()) {
    const Check &check = getCheck(kind);
    os << "| `" << check.name << "` | " << (check.isInAll ? "Yes" : "No")
       << " | " << check.summary << " |\n";
  }
}

static void writeOptions(raw_ostream &os) {
  os << "# Options\n\nGenerated from the table of options by the CMake target "
        "`update-reference`. They are flags of\n`shader-compile` and "
        "`shader-run`, and names for the C API's `sdOptionsSet`.\n\n| Flag | "
        "Also of `--shader-to-spirv` | Meaning |\n|---|---|---|\n";
  for (const OptionInfo &info : getOptionTable())
    os << "| `" << (info.name.size() > 2 ? "--" : "-") << info.name
       << (info.value.empty() ? "" : "=") << info.value
       << (info.form == OptionInfo::Form::List ? ",..." : "") << "` | "
       << (info.isOfPasses ? "Yes" : "No") << " | " << info.help << " |\n";
}

int main(int argc, char **argv) {
  llvm::ExitOnError check("write-tables: ");
  if (argc != 2)
    check(llvm::createStringError("expected a folder"));
  auto write = [&](StringRef name, void (*page)(raw_ostream &)) {
    check(llvm::writeToOutput((argv[1] + name).str(), [&](raw_ostream &os) {
      page(os);
      return llvm::Error::success();
    }));
  };
  write("/checks.md", writeChecks);
  write("/options.md", writeOptions);
}
