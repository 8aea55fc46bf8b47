// Pointers and images: values that SPIR-V can hardly pass, and cannot store or
// choose between.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_INTERFACE_HANDLES_H
#define SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_INTERFACE_HANDLES_H

#include "ShaderDialect/Transforms/Globals.h"

namespace mlir::shader {

/// Stands for a pointer parameter until resolvePointers: `real` leads into the
/// global, and `type` is what the user wrote.
Value createStandIn(Emitter &emit, Value real, Type type, ParamAttr param);

/// Specializes each callee for the globals, parts and images that it is passed.
/// It computes them again from their indices.
LogicalResult specializeForHandles(Globals &globals);

/// Moves the uses of each stand-in to its real pointer.
LogicalResult resolvePointers(ModuleOp module);

/// Loads a `type` from memory that may hold it with a layout.
FailureOr<Value> loadAs(Emitter &emit, Value pointer, Type type,
                        ArrayAttr memory = {});

/// The error for an access that the parameter at `declared` does not allow.
LogicalResult refuseAccess(Operation *op, bool writes, StringRef name,
                           Location declared);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_INTERFACE_HANDLES_H
