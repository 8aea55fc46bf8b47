// The table of options as LLVM's command-line options, for the tools and for
// --shader-to-spirv.

#ifndef SHADERDIALECT_LIB_PIPELINE_OPTIONLIST_H
#define SHADERDIALECT_LIB_PIPELINE_OPTIONLIST_H

#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/Pipeline/OptionTable.h"
#include "llvm/Support/CommandLine.h"

#include <deque>

namespace mlir::shader {

/// Refuses a bad value while the command line is parsed.
struct CheckedParser : llvm::cl::parser<std::string> {
  using llvm::cl::parser<std::string>::parser;

  bool parse(llvm::cl::Option &option, StringRef, StringRef text,
             std::string &value) {
    value = text.str();
    CompileOptions scratch;
    llvm::Error error = setOption(scratch, option.ArgStr, text);
    return error && option.error(toString(std::move(error)));
  }
};

/// `Owner` is the first argument of each option: a category, or the options of
/// a pipeline. `One` and `Many` are its templates for an option and a list.
template <typename Owner, template <typename...> class One,
          template <typename...> class Many>
class OptionList {
public:
  OptionList(Owner &owner, bool onlyOfPasses) {
    for (const OptionInfo &info : getOptionTable()) {
      if (onlyOfPasses && !info.isOfPasses)
        continue;
      StringRef name = info.name;
      llvm::cl::desc help(info.help);
      if (name == "check")
        help.Desc = checkHelp =
            (info.help + " The kinds are " + listCheckNames() + ".").str();
      llvm::cl::value_desc value(info.value);
      if (info.form == OptionInfo::Form::Switch)
        switches.emplace_back(owner, name, help);
      else if (info.form == OptionInfo::Form::Single)
        singles.emplace_back(owner, name, help, value);
      else
        lists.emplace_back(owner, name, help, value);
    }
  }

  /// Changes what was given. Lists come first, so that `--bounds=` overrides
  /// `--check=`.
  void apply(CompileOptions &options) const {
    for (const auto &list : lists)
      for (const std::string &value : list)
        llvm::cantFail(setOption(options, list.ArgStr, value));
    for (const auto &flag : switches)
      if (flag.getNumOccurrences() != 0)
        llvm::cantFail(setOption(options, flag.ArgStr,
                                 flag.getValue() ? "true" : "false"));
    for (const auto &single : singles)
      if (single.getNumOccurrences() != 0)
        llvm::cantFail(setOption(options, single.ArgStr, single.getValue()));
  }

private:
  std::string checkHelp;
  // An option never moves, since LLVM knows it by its address.
  std::deque<One<bool>> switches;
  std::deque<One<std::string, CheckedParser>> singles;
  std::deque<Many<std::string, CheckedParser>> lists;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_PIPELINE_OPTIONLIST_H
