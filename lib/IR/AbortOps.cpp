#include "ShaderDialect/IR/Printf.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Report/Message.h"

using namespace mlir;
using namespace mlir::shader;
namespace report = shaderdialect::report;

/// The scalar type of a value that a message can show; null for any other.
static Type getPrintableElement(Type type) {
  if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.getRank() != 1 || vector.isScalable())
      return {};
    type = vector.getElementType();
  }
  bool isInteger =
      isa<IntegerType>(type) &&
      llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth());
  if (isInteger || isa<IndexType, Float16Type, Float32Type, Float64Type>(type))
    return type;
  return {};
}

static LogicalResult verifyMessage(Operation *op, StringRef message,
                                   TypeRange types) {
  report::ParsedMessage parsed = report::parseMessage(message);
  if (!parsed.error.empty())
    return op->emitOpError() << "has a bad message: " << parsed.error;
  if (parsed.placeholders.size() != types.size()) {
    InFlightDiagnostic error = op->emitOpError()
                               << "has " << parsed.placeholders.size()
                               << " placeholders in its message, but "
                               << types.size() << " values";
    if (parsed.placeholders.size() < types.size())
      for (const StraySpecifier &stray : findStraySpecifiers(message))
        error << "; write " << stray.placeholder << " in place of "
              << stray.spelling;
    return error;
  }
  for (auto [specifier, type] : llvm::zip(parsed.specifiers, types)) {
    Type element = getPrintableElement(type);
    if (!element)
      return op->emitOpError()
             << "cannot show a value of type " << type
             << "; it takes booleans, integers and floats of 8 to 64 bits, and "
                "vectors of them";
    if (element.isFloat() && specifier.isForIntegers())
      return op->emitOpError() << "has an integer placeholder for a value of "
                               << "type " << type << "; write {}";
    if (!element.isFloat() && specifier.isForFloats())
      return op->emitOpError() << "has a float placeholder for a value of type "
                               << type << "; write {}";
  }
  return success();
}

LogicalResult AbortOp::verify() {
  return verifyMessage(*this, getMessage(), getValues().getTypes());
}

LogicalResult AssertOp::verify() {
  return verifyMessage(*this, getMessage(), getValues().getTypes());
}

LogicalResult ExpectOp::verify() {
  return verifyMessage(*this, getMessage(), getValues().getTypes());
}

LogicalResult PrintOp::verify() {
  return verifyMessage(*this, getMessage(), getValues().getTypes());
}
