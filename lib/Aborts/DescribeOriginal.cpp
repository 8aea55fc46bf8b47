// Real programs ship without debug information, and their source is elsewhere.
// So a site table carries what a report needs of the program's own binary.

#include "ShaderDialect/IR/Findings.h"
#include "Sites.h"

#include "spirv-tools/libspirv.hpp"

using namespace mlir;
using namespace mlir::shader;

/// An instruction such as OpSwitch has no limit on its length.
constexpr size_t kLongestInstruction = 200;
/// The disassembler takes quadratic time to tell equal names apart, so past
/// this many it shows numbers.
constexpr size_t kMostNames = 4096;

std::vector<std::string> mlir::shader::disassembleOriginal(ModuleOp module) {
  ArrayRef<uint32_t> words = Original::get(module).words;
  constexpr size_t kHeaderWords = 5;
  size_t count = 0;
  size_t names = 0;
  for (size_t at = kHeaderWords; at < words.size();
       at += std::max(words[at] >> spv::WordCountShift, 1U)) {
    ++count;
    names +=
        static_cast<spv::Op>(words[at] & spv::OpCodeMask) == spv::Op::OpName;
  }
  uint32_t options = SPV_BINARY_TO_TEXT_OPTION_NO_HEADER;
  if (names <= kMostNames)
    options |= SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  std::string text;
  if (!spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6)
           .Disassemble(words.data(), words.size(), &text, options))
    return {};
  // Only a string can span lines, and those come before the functions. So the
  // last lines are the last instructions.
  SmallVector<StringRef> lines;
  StringRef(text).rtrim('\n').split(lines, '\n');
  if (lines.size() < count)
    return {};
  std::vector<std::string> instructions;
  for (StringRef line : ArrayRef(lines).take_back(count))
    instructions.emplace_back(line.take_front(kLongestInstruction));
  return instructions;
}

static void addDisassembly(ArrayRef<std::string> instructions,
                           report::SiteTable &table) {
  for (const report::Site &site : table.sites) {
    if (site.instruction <= report::kInstructionsBefore)
      continue;
    size_t last = std::min(instructions.size(), size_t{site.instruction} +
                                                    report::kInstructionsAfter);
    for (size_t number = site.instruction - report::kInstructionsBefore;
         number <= last; ++number)
      table.disassembly.try_emplace(number, instructions[number - 1]);
  }
}

static void addSourceLines(ArrayRef<NameLoc> lines, report::SiteTable &table) {
  DenseMap<std::pair<StringRef, uint32_t>, StringRef> texts;
  for (NameLoc line : lines) {
    auto place = cast<FileLineColLoc>(line.getChildLoc());
    texts[{place.getFilename(), place.getLine()}] = line.getName();
  }
  auto add = [&](const report::Frame &frame) {
    if (StringRef text = texts.lookup({frame.file, frame.line}); !text.empty())
      table.sourceLines.try_emplace({frame.file, frame.line}, text);
  };
  for (const report::Site &site : table.sites)
    if (!site.isPrint)
      add(site.frames.front());
  for (const report::Place &place : table.places)
    if (!place.frames.empty())
      add(place.frames.front());
}

void mlir::shader::describeOriginal(ModuleOp module, report::SiteTable &table) {
  Original original = Original::get(module);
  if (original.words.empty())
    return;
  table.shaderHash =
      report::hashShader(original.words.data(), original.words.size());
  addSourceLines(original.lines, table);
  if (llvm::any_of(table.sites, [](const report::Site &site) {
        return site.instruction != 0;
      }))
    addDisassembly(disassembleOriginal(module), table);
}
