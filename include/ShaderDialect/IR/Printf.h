// From printf's formats to the messages of `shader.print` and `shader.abort`.

#ifndef SHADERDIALECT_IR_PRINTF_H
#define SHADERDIALECT_IR_PRINTF_H

#include "mlir/IR/Value.h"

#include <optional>
#include <string>

namespace mlir::shader {

/// What follows the format. One that cannot be shown has no value and no text.
struct PrintfArgument {
  Value value;
  std::optional<StringRef> text;
  /// Whether `value` is the two words of a device address.
  bool isPointer = false;
  /// Whether the source gave the integer an unsigned type.
  bool isUnsigned = false;
};

struct TranslatedMessage {
  std::string text;
  SmallVector<Value> values;
};

/// Warns at `loc` if the format does not fit its values. No value is lost: one
/// that does not fit prints as its type says, and any that are left over follow
/// the text.
TranslatedMessage translatePrintf(Location loc, StringRef format,
                                  ArrayRef<PrintfArgument> arguments);

/// A specifier of printf in a message's own text, where it prints no value.
struct StraySpecifier {
  /// A part of the text.
  StringRef spelling;
  /// The placeholder to write in its place.
  std::string placeholder;
};

SmallVector<StraySpecifier> findStraySpecifiers(StringRef text);

/// Never warns. A specifier with nothing to show stays as text. `arguments`
/// keeps those that no specifier took.
TranslatedMessage translatePrintf(StringRef format,
                                  ArrayRef<PrintfArgument> &arguments);

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_PRINTF_H
