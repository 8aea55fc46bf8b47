// Writes SPIRV-Headers' JSON grammars as the tables of lib/Grammar.
// Usage: grammar-gen TABLES OPCODES CORE.json [SET=GRAMMAR.json]...

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <map>
#include <string>
#include <vector>

using namespace llvm;

namespace {

using Strings = std::vector<std::string>;

const json::Array &listOf(const json::Object &object, StringRef key) {
  static const json::Array empty;
  const json::Array *list = object.getArray(key);
  return list ? *list : empty;
}

StringRef textOf(const json::Object &object, StringRef key) {
  return object.getString(key).value_or("");
}

uint32_t valueOf(const json::Object &enumerant) {
  uint32_t value = enumerant.getInteger("value").value_or(0);
  textOf(enumerant, "value").getAsInteger(0, value);
  return value;
}

std::string versionOf(const json::Object &item, StringRef key,
                      StringRef absent) {
  StringRef text = textOf(item, key);
  if (text.empty())
    return absent.str();
  if (text == "None")
    return "kNoVersion";
  return formatv("0x10{0}00", text.split('.').second);
}

class Writer {
public:
  Writer(raw_ostream &os, const json::Object &core) : os(os) {
    for (const json::Value &value : listOf(core, "operand_kinds")) {
      const json::Object &kind = *value.getAsObject();
      kindIndices.emplace(textOf(kind, "kind"), kindIndices.size());
      if (textOf(kind, "kind") != "Capability")
        continue;
      for (const json::Value &entry : listOf(kind, "enumerants")) {
        const json::Object &capability = *entry.getAsObject();
        capabilities[textOf(capability, "enumerant")] = valueOf(capability);
        for (const json::Value &alias : listOf(capability, "aliases"))
          capabilities[alias.getAsString().value_or("")] = valueOf(capability);
      }
    }
    Strings kinds;
    for (const json::Value &kind : listOf(core, "operand_kinds"))
      kinds.push_back(describeKind(*kind.getAsObject()));
    os << "const OperandKind kKinds[] = {\n" << join(kinds, ",\n") << "};\n";
  }

  void addInstructions(const json::Object &grammar, StringRef set) {
    auto setNumber = static_cast<int64_t>(sets.size());
    sets.push_back(formatv("\"{0}\"", set));
    for (const json::Value &value : listOf(grammar, "instructions")) {
      const json::Object &item = *value.getAsObject();
      auto has = [&](StringRef kind) {
        return !set.empty() ||
               any_of(listOf(item, "operands"), [&](const json::Value &v) {
                 return textOf(*v.getAsObject(), "kind") == kind;
               });
      };
      std::string name =
          (set + (set.empty() ? "" : ".") + textOf(item, "opname")).str();
      int64_t opcode = item.getInteger("opcode").value_or(0);
      std::string operands = describeOperands(listOf(item, "operands"));
      StringRef own = textOf(item, "opname");
      std::string code = set == "GLSL.std.450"
                             ? ("Glsl" + own).str()
                             : own.drop_front(set.empty() ? 2 : 0).str();
      opcodes += formatv("{0} = {1},\n", code, setNumber << 16 | opcode);
      instructions[name] = {
          setNumber << 16 | opcode,
          formatv(
              R"({{"{0}", "{1}", "{2}", {3}, {4}, {5}, {6}, {7}, Opcode::{8}})",
              name, set, textOf(item, "class"), opcode, has("IdResultType"),
              has("IdResult"), operands, describeRequirements(item), code)};
    }
  }

  /// Returns the enumerators of Opcode.
  std::string finish() {
    std::map<int64_t, size_t> order;
    os << "const Instruction kInstructions[] = {\n";
    for (auto [index, entry] : enumerate(instructions)) {
      os << entry.second.second << ",\n";
      order.emplace(entry.second.first, index);
    }
    os << "};\nconst uint16_t kOpcodeOrder[] = {";
    interleaveComma(make_second_range(order), os);
    os << "};\nconstexpr llvm::StringLiteral kSets[] = {" << join(sets, ", ")
       << "};\n";
    return opcodes;
  }

private:
  /// Defines an array, once for equal contents, and returns its name.
  std::string array(StringRef type, const Strings &elements) {
    if (elements.empty())
      return "{}";
    std::string contents = join(elements, ", ");
    auto [entry, isNew] =
        arrays.emplace(contents, "kList" + std::to_string(arrays.size()));
    if (isNew)
      os << formatv("constexpr {0} {1}[] = {{{2}};\n", type, entry->second,
                    contents);
    return entry->second;
  }

  std::string describeOperand(StringRef kind, StringRef quantifier) {
    return formatv("{{{0}, Operand::Quantifier::{1}}", kindIndices.at(kind),
                   StringSwitch<StringRef>(quantifier)
                       .Case("?", "Optional")
                       .Case("*", "Many")
                       .Default("One"));
  }

  std::string describeOperands(const json::Array &operands) {
    Strings elements;
    for (const json::Value &value : operands) {
      const json::Object &operand = *value.getAsObject();
      StringRef kind = textOf(operand, "kind");
      if (!kind.starts_with("IdResult"))
        elements.push_back(
            describeOperand(kind, textOf(operand, "quantifier")));
    }
    return array("Operand", elements);
  }

  std::string describeRequirements(const json::Object &item) {
    Strings needed;
    Strings extensions;
    for (const json::Value &name : listOf(item, "capabilities"))
      needed.push_back(
          std::to_string(capabilities.at(name.getAsString().value_or(""))));
    for (const json::Value &name : listOf(item, "extensions"))
      extensions.push_back(formatv("{0}", name));
    std::string first = array("uint32_t", needed);
    return formatv("{{{0}, {1}, {2}, {3}}", first,
                   array("llvm::StringLiteral", extensions),
                   versionOf(item, "version", "0x10000"),
                   versionOf(item, "lastVersion", "kNoVersion"));
  }

  std::string describeKind(const json::Object &kind) {
    std::multimap<uint32_t, std::string> enumerants;
    for (const json::Value &value : listOf(kind, "enumerants")) {
      const json::Object &item = *value.getAsObject();
      std::string parameters = describeOperands(listOf(item, "parameters"));
      std::string requirements = describeRequirements(item);
      auto add = [&](StringRef name) {
        enumerants.emplace(valueOf(item),
                           formatv("{{\"{0}\", {1}, {2}, {3}}\n", name,
                                   valueOf(item), parameters, requirements));
      };
      add(textOf(item, "enumerant"));
      for (const json::Value &alias : listOf(item, "aliases"))
        add(alias.getAsString().value_or(""));
    }
    Strings bases;
    for (const json::Value &base : listOf(kind, "bases"))
      bases.push_back(describeOperand(base.getAsString().value_or(""), ""));
    Strings sorted;
    append_range(sorted, make_second_range(enumerants));
    std::string list = array("Enumerant", sorted);
    return formatv("{{\"{0}\", OperandKind::Category::{1}, {2}, {3}}",
                   textOf(kind, "kind"), textOf(kind, "category"), list,
                   array("Operand", bases));
  }

  Strings sets;
  std::string opcodes;
  raw_ostream &os;
  std::map<StringRef, size_t> kindIndices;
  std::map<StringRef, uint32_t> capabilities;
  std::map<std::string, std::string> arrays;
  std::map<std::string, std::pair<int64_t, std::string>> instructions;
};

} // namespace

int main(int argc, char **argv) {
  ExitOnError check("grammar-gen: ");
  if (argc < 4)
    check(createStringError("expected two outputs and the core grammar"));
  auto read = [&](StringRef path) {
    auto buffer = check(errorOrToExpected(MemoryBuffer::getFile(path)));
    return check(json::parse(buffer->getBuffer()));
  };
  std::string opcodes;
  check(writeToOutput(argv[1], [&](raw_ostream &os) {
    json::Value core = read(argv[3]);
    Writer writer(os, *core.getAsObject());
    writer.addInstructions(*core.getAsObject(), "");
    for (StringRef argument : ArrayRef(argv, argc).drop_front(4)) {
      auto [set, path] = argument.split('=');
      writer.addInstructions(*read(path).getAsObject(), set);
    }
    opcodes = writer.finish();
    return Error::success();
  }));
  check(writeToOutput(argv[2], [&](raw_ostream &os) {
    os << opcodes;
    return Error::success();
  }));
}
