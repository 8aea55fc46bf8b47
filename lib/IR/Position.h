// The `[0, "name", %i : i32]` that picks a part of a composite.

#ifndef SHADERDIALECT_LIB_IR_POSITION_H
#define SHADERDIALECT_LIB_IR_POSITION_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// A position is parsed before the type that gives its names a meaning.
class ParsedPosition {
public:
  /// Dynamic indices are accepted only if there is somewhere to put them.
  ParseResult parse(OpAsmParser &parser, SmallVectorImpl<Value> *dynamic);

  /// Looks the names up in `composite`, and returns the type of the part.
  FailureOr<Type> resolve(OpAsmParser &parser, Type composite);

  ArrayRef<int64_t> getIndices() const { return indices; }

private:
  SMLoc loc;
  SmallVector<int64_t> indices;
  SmallVector<std::string> names;
};

void printPosition(OpAsmPrinter &printer, ArrayRef<int64_t> indices,
                   ValueRange dynamic = {});

/// The type of the part at `indices`; null if there is none.
Type getTypeAt(Type composite, ArrayRef<int64_t> indices);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_IR_POSITION_H
