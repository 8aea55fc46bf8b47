#include "ShaderDialect/IR/Printf.h"
#include "ShaderDialect/Report/Message.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;
using shaderdialect::report::escapeMessage;

/// Takes what follows a `%` from `format`, and returns the conversion's letter.
/// Flags, width, precision and sizes are skipped: values know their own types.
static std::optional<char> consumeSpecifier(StringRef &format) {
  StringRef rest = format.ltrim("-+#0123456789.");
  if (rest.consume_front("v"))
    rest = rest.ltrim("0123456789");
  rest = rest.ltrim("lhz");
  if (rest.empty() || !StringRef("diuxXopaAeEfFgGs").contains(rest.front()))
    return std::nullopt;
  format = rest.drop_front();
  return rest.front();
}

static StringRef getPlaceholder(char conversion, Type element) {
  if (element.isFloat() || element.isInteger(1))
    return "{}";
  if (StringRef("xXp").contains(conversion))
    return "{:x}";
  if (conversion == 'd' || conversion == 'i')
    return "{:d}";
  return conversion == 'u' || conversion == 'o' ? "{:u}" : "{}";
}

TranslatedMessage shader::translatePrintf(StringRef format,
                                          ArrayRef<PrintfArgument> &arguments) {
  TranslatedMessage message;
  // Each message is a line already.
  format.consume_back("\n");
  while (!format.empty()) {
    StringRef plain = format.take_front(format.find('%'));
    message.text += escapeMessage(plain);
    format = format.drop_front(plain.size());
    if (!format.consume_front("%"))
      break;
    StringRef specifier = format;
    std::optional<char> conversion;
    if (!format.consume_front("%"))
      conversion = consumeSpecifier(format);
    PrintfArgument argument;
    if (conversion && !arguments.empty())
      argument = arguments.consume_front();
    if (argument.text) {
      message.text += escapeMessage(*argument.text);
    } else if (conversion && argument.value) {
      Type element = getElementTypeOrSelf(argument.value);
      // The validation layer's spelling of %lu.
      if (conversion == 'u' && element.isInteger(64))
        format.consume_front("l");
      message.text += getPlaceholder(*conversion, element);
      message.values.push_back(argument.value);
    } else {
      message.text += '%';
      if (conversion)
        message.text += specifier.drop_back(format.size());
    }
  }
  return message;
}
