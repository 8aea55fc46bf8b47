// A format is C's, with the spellings that Vulkan's validation layer adds: `v2`
// to `v4` for a vector, and `%ul` for a 64-bit integer in hexadecimal.

#include "ShaderDialect/IR/Printf.h"
#include "ShaderDialect/Report/Message.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::shader;
namespace report = shaderdialect::report;

namespace {
/// One specifier of a format. Its `conversion` may also be `s`.
struct Directive : report::Specifier {
  StringRef spelling;
  /// Whether `*` takes the number from the arguments.
  bool takesWidth = false;
  bool takesPrecision = false;
  /// 1 without a `v`.
  int64_t components = 1;
  /// C's length modifier, such as "l".
  StringRef length;
};
} // namespace

/// Takes a specifier from `format`, which starts with `%`.
static std::optional<Directive> consumeDirective(StringRef &format) {
  Directive directive;
  std::string_view afterLayout = format.drop_front();
  static_cast<report::Specifier &>(directive) =
      report::consumeLayout(afterLayout);
  if (directive.width == 0 && !directive.precision &&
      StringRef(afterLayout).starts_with("*")) {
    directive.takesWidth = true;
    afterLayout.remove_prefix(1);
    if (StringRef(afterLayout).starts_with("."))
      directive.precision = report::consumeLayout(afterLayout).precision;
  }
  StringRef rest = afterLayout;
  directive.takesPrecision = directive.precision && rest.consume_front("*");
  directive.isBare = rest.consume_front("v");
  if (directive.isBare && rest.consumeInteger(10, directive.components))
    return std::nullopt;
  directive.length = rest.take_front(rest.find_first_not_of("hlLjzt"));
  rest = rest.drop_front(directive.length.size());
  if (rest.empty() || !StringRef("diuoxXcspfFeEgGaA").contains(rest.front()))
    return std::nullopt;
  directive.conversion = rest.front() == 'i' ? 'd' : rest.front();
  if (directive.isForIntegers())
    directive.bits = directive.length == "hh"  ? 8
                     : directive.length == "h" ? 16
                                               : 64;
  directive.spelling = format.drop_back(rest.size() - 1);
  format = rest.drop_front();
  return directive;
}

/// Calls `visit` with each specifier of `format`.
static void forEachDirective(StringRef format,
                             function_ref<void(const Directive &)> visit) {
  while (!(format = format.substr(format.find('%'))).empty()) {
    if (format.consume_front("%%"))
      continue;
    if (std::optional<Directive> directive = consumeDirective(format))
      visit(*directive);
    else
      format = format.drop_front();
  }
}

static std::optional<APInt> getConstant(Value value) {
  APInt number;
  if (value && value.getType().isIntOrIndex() &&
      matchPattern(value, m_ConstantInt(&number)))
    return number;
  return std::nullopt;
}

static int64_t countComponents(const PrintfArgument &argument) {
  auto vector = dyn_cast<VectorType>(argument.value.getType());
  return vector && !argument.isPointer ? vector.getNumElements() : 1;
}

/// The conversion that prints `argument` as its type says.
static char getOwnConversion(const PrintfArgument &argument) {
  return argument.isPointer ? 'p' : argument.isUnsigned ? 'u' : '\0';
}

/// What `argument` is, and a specifier that fits it.
static std::string describe(const PrintfArgument &argument) {
  if (argument.text)
    return "a string; write %s";
  if (argument.isPointer)
    return "a pointer; write %p";
  Type element = getElementTypeOrSelf(argument.value);
  bool isWide = element.isInteger(64);
  std::string noun = element.isFloat()      ? "float"
                     : element.isInteger(1) ? "boolean"
                     : isWide               ? "64-bit integer"
                                            : "integer";
  std::string letters = element.isFloat() ? "f" : isWide ? "l" : "";
  if (!element.isFloat())
    letters += argument.isUnsigned ? 'u' : 'd';
  if (int64_t count = countComponents(argument); count != 1)
    return "a vector of " + std::to_string(count) + " " + noun + "s; write %v" +
           std::to_string(count) + letters;
  return (noun == "integer" ? "an " : "a ") + noun + "; write %" + letters;
}

namespace {
class Translator {
public:
  Translator(StringRef format, ArrayRef<PrintfArgument> arguments)
      : arguments(arguments), count(arguments.size()) {
    // Each message is a line already.
    format.consume_back("\n");
    // C reads the `% d` of "50% done" as a specifier. That is taken for text
    // if the values are too few.
    size_t wanted = 0;
    forEachDirective(format, [&](const Directive &directive) {
      wanted += 1 + directive.takesWidth + directive.takesPrecision;
    });
    while (!format.empty()) {
      StringRef plain = format.take_front(format.find('%'));
      addText(plain);
      format = format.drop_front(plain.size());
      if (format.consume_front("%%"))
        addText("%");
      else if (!format.empty())
        addDirective(format, /*allowsBlank=*/wanted <= count);
    }
  }

  void addLeftOvers() {
    if (!arguments.empty())
      problems.push_back("it shows " +
                         std::to_string(count - arguments.size()) + " of its " +
                         std::to_string(count) + " values");
    for (const PrintfArgument &argument : arguments) {
      if (!argument.text && !argument.value)
        continue;
      addText(" ");
      addByType({}, argument);
    }
  }

  TranslatedMessage message;
  SmallVector<std::string> problems;
  /// Those that no specifier has taken.
  ArrayRef<PrintfArgument> arguments;

private:
  void addText(StringRef text) { message.text += report::escapeMessage(text); }

  void addValue(const report::Specifier &specifier, Value value) {
    message.text += specifier.spell();
    message.values.push_back(value);
  }

  /// Of `given`, only the width counts.
  void addByType(const report::Specifier &given,
                 const PrintfArgument &argument) {
    if (argument.text)
      return addText(report::justify(given, argument.text->str()));
    report::Specifier own;
    own.flags = given.has('-') && given.width != 0 ? "-" : "";
    own.width = given.width;
    own.isBare = given.isBare && countComponents(argument) != 1;
    own.conversion = getOwnConversion(argument);
    addValue(own, argument.value);
  }

  void complain(const Directive &directive, const Twine &problem) {
    problems.push_back((directive.spelling + " " + problem).str());
  }

  void addDirective(StringRef &format, bool allowsBlank) {
    StringRef rest = format;
    std::optional<Directive> directive = consumeDirective(rest);
    if (!directive || (directive->has(' ') && !allowsBlank)) {
      problems.push_back(
          "a % starts no specifier; write %% for a percent sign");
      addText("%");
      format = format.drop_front();
      return;
    }
    format = rest;
    takeLayout(*directive);
    if (arguments.empty()) {
      complain(*directive, "has no value");
      return addText(directive->spelling);
    }
    const PrintfArgument &argument = arguments.consume_front();
    if (!argument.text && !argument.value) {
      complain(*directive, "is given something that cannot be printed; print "
                           "its numbers or vectors one by one");
      return addText(directive->spelling);
    }
    if (directive->conversion == 'u' && directive->length.empty() &&
        argument.value && getElementTypeOrSelf(argument.value).isInteger(64) &&
        format.consume_front("l")) {
      directive->conversion = 'x';
      directive->length = "l";
    }
    addArgument(*directive, argument);
  }

  /// The value of a `*`, which must be known now.
  std::optional<int64_t> takeNumber(const Directive &directive) {
    if (arguments.empty())
      return std::nullopt;
    std::optional<APInt> number = getConstant(arguments.consume_front().value);
    if (!number) {
      complain(directive, "needs a constant integer for its *");
      return std::nullopt;
    }
    int64_t limit = report::kMaximumWidth + 1;
    return std::clamp(number->getSExtValue(), -limit, limit);
  }

  void takeLayout(Directive &directive) {
    if (directive.takesWidth) {
      int64_t width = takeNumber(directive).value_or(0);
      if (width < 0 && !directive.has('-'))
        directive.flags += '-';
      directive.width = std::abs(width);
    }
    if (directive.takesPrecision) {
      int64_t precision = takeNumber(directive).value_or(-1);
      directive.precision =
          precision < 0 ? std::nullopt : std::optional<uint32_t>(precision);
    }
    if (std::max(directive.width, directive.precision.value_or(0)) <=
        report::kMaximumWidth)
      return;
    complain(directive, "is past the limit of " + Twine(report::kMaximumWidth) +
                            " on a width or precision");
    directive.width = 0;
    directive.precision.reset();
  }

  void addArgument(Directive &directive, const PrintfArgument &argument) {
    if (directive.conversion == 's' && argument.text) {
      StringRef text = *argument.text;
      return addText(report::justify(
          directive,
          text.take_front(directive.precision.value_or(text.size())).str()));
    }
    auto mismatch = [&] {
      complain(directive, "is given " + describe(argument));
    };
    if (argument.text || directive.conversion == 's' ||
        (argument.isPointer && directive.conversion != 'p') ||
        directive.isForFloats() !=
            getElementTypeOrSelf(argument.value).isFloat()) {
      mismatch();
      return addByType(directive, argument);
    }
    // A value of another shape or size prints whole all the same. An index is
    // as wide as its format says.
    Type element = getElementTypeOrSelf(argument.value);
    bool hasSize = element.isInteger() && directive.conversion != 'p' &&
                   directive.length.find_first_of("jzt") == StringRef::npos;
    if (directive.components != countComponents(argument) ||
        (hasSize && directive.length.starts_with("l") != element.isInteger(64)))
      mismatch();
    directive.isBare &= countComponents(argument) != 1;
    if (std::optional<APInt> code = getConstant(argument.value);
        code && directive.conversion == 'c')
      return addText(
          report::formatValue(directive, {}, {code->getZExtValue()}));
    addValue(directive, argument.value);
  }

  size_t count;
};
} // namespace

TranslatedMessage shader::translatePrintf(Location loc, StringRef format,
                                          ArrayRef<PrintfArgument> arguments) {
  Translator translator(format, arguments);
  translator.addLeftOvers();
  if (translator.problems.empty())
    return translator.message;
  constexpr size_t shown = 60;
  StringRef line = format.ltrim().split('\n').first;
  size_t end = std::min(shown, line.size());
  while (end < line.size() && (line[end] & 0xc0) == 0x80)
    ++end;
  // One mistake often shifts every value after it.
  emitWarning(loc) << "the format \"" << line.take_front(end)
                   << (end < line.size() ? "..." : "")
                   << "\" does not fit its values: "
                   << translator.problems.front();
  return translator.message;
}

TranslatedMessage shader::translatePrintf(StringRef format,
                                          ArrayRef<PrintfArgument> &arguments) {
  Translator translator(format, arguments);
  arguments = translator.arguments;
  return translator.message;
}

SmallVector<StraySpecifier> shader::findStraySpecifiers(StringRef text) {
  SmallVector<StraySpecifier> found;
  forEachDirective(text, [&](const Directive &directive) {
    if (directive.has(' '))
      return;
    report::Specifier specifier = directive;
    specifier.isBare = false;
    // `{}` is the usual way to print a float, and all there is for the rest.
    if (directive.conversion == 's' ||
        (directive.conversion == 'f' && directive.spellLayout().empty()))
      specifier = {};
    found.push_back({directive.spelling, specifier.spell()});
  });
  return found;
}
