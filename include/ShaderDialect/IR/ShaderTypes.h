// The shader dialect with its types and attributes.

#ifndef SHADERDIALECT_IR_SHADERTYPES_H
#define SHADERDIALECT_IR_SHADERTYPES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

#include <spirv/unified1/spirv.hpp11>

#include <optional>

#include "ShaderDialect/IR/ShaderDialect.h.inc"
#include "ShaderDialect/IR/ShaderEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "ShaderDialect/IR/ShaderAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "ShaderDialect/IR/ShaderTypes.h.inc"

namespace mlir::shader {

/// The number of parts of a struct, array, matrix or vector, if it is fixed.
std::optional<uint32_t> getPartCount(Type composite);

/// The type of a composite's part; null if there is none. Only a struct looks
/// at `index`.
Type getPartType(Type composite, int64_t index);

/// `type` with signless integers in place of signed and unsigned ones, for an
/// integer or a vector. Other types come back as they are.
Type getSignless(Type type);

/// `element`, in a vector if `shape` is one.
Type getShapedLike(Type shape, Type element);

/// The image itself, or the one inside a sampled image.
ImageType getImageOf(Type type);

/// Whether a variable of a function can hold the type: logical pointers,
/// images, samplers and runtime arrays cannot be stored or merged.
bool isStorable(Type type);

/// Checks that each key is an enumerant of `kind` and has operands that fit.
LogicalResult verifyEnumerants(function_ref<InFlightDiagnostic()> emitError,
                               StringRef kind, DictionaryAttr entries);

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_SHADERTYPES_H
