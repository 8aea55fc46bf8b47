// What the parameters and clauses of entry points mean, for the verifiers and
// for the pass that lowers them.

#ifndef SHADERDIALECT_IR_INTERFACE_H
#define SHADERDIALECT_IR_INTERFACE_H

#include "ShaderDialect/IR/ShaderOps.h"

#include <array>

namespace mlir::shader {

/// A kind of primitive that a mesh shader draws.
struct Topology {
  StringLiteral keyword;
  StringLiteral mode;
  /// The builtin that lists the vertices of each primitive.
  StringLiteral indices;
};

inline constexpr std::array<Topology, 3> kTopologies{
    {{"points", "OutputPoints", "PrimitivePointIndicesEXT"},
     {"lines", "OutputLinesEXT", "PrimitiveLineIndicesEXT"},
     {"triangles", "OutputTrianglesEXT", "PrimitiveTriangleIndicesEXT"}}};

struct MeshLimits {
  const Topology *topology;
  int64_t vertices, primitives;
};

/// Nothing unless `entry` is a mesh shader that states them all.
std::optional<MeshLimits> getMeshLimits(EntryOp entry);

/// What a parameter of this type holds: a pointer's pointee, a memref's element
/// or array of them, or else the type itself. Null for a memref that no single
/// value matches.
Type getContents(Type type);

/// Whether the parameter is an `output`, or a builtin that the shader writes.
bool isOutput(ParamAttr param, Type type);

/// Whether the variable needs the PerPrimitiveEXT decoration in `stage`.
bool isPerPrimitive(ParamAttr param, Stage stage);

/// The entry points of a module that has no more than one draw's worth of them.
/// Each is null if the module lacks it.
struct DrawStages {
  EntryOp vertex, task, mesh, fragment;
};
std::optional<DrawStages> findDrawStages(ModuleOp module);

/// Whether the module came from a binary, and so follows SPIR-V's own rules.
/// Text from the first release lacks `shader.imported`; there, naming a memory
/// model says the same.
inline bool isImported(ModuleOp module) {
  if (auto stated = module->getAttrOfType<BoolAttr>(
          ShaderDialect::ImportedAttrHelper::getNameStr()))
    return stated.getValue();
  return bool(TargetAttr::lookup(module).getMemory());
}

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_INTERFACE_H
