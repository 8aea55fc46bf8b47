// From printf's formats to the messages of `shader.print` and `shader.abort`.

#ifndef SHADERDIALECT_IR_PRINTF_H
#define SHADERDIALECT_IR_PRINTF_H

#include "mlir/IR/Value.h"

#include <optional>
#include <string>

namespace mlir::shader {

/// What follows the format. One that cannot be shown has neither field.
struct PrintfArgument {
  Value value;
  std::optional<StringRef> text;
};

struct TranslatedMessage {
  std::string text;
  SmallVector<Value> values;
};

/// A specifier with nothing to show stays as text. `arguments` keeps those that
/// no specifier took.
TranslatedMessage translatePrintf(StringRef format,
                                  ArrayRef<PrintfArgument> &arguments);

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_PRINTF_H
