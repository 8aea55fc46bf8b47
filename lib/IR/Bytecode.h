// The version that the dialect's bytecode carries.

#ifndef SHADERDIALECT_LIB_IR_BYTECODE_H
#define SHADERDIALECT_LIB_IR_BYTECODE_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace mlir::shader {

struct BytecodeVersioning : BytecodeDialectInterface {
  explicit BytecodeVersioning(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const override;
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override;
  LogicalResult upgradeFromVersion(Operation *topLevel,
                                   const DialectVersion &from) const override;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_IR_BYTECODE_H
