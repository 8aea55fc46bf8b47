// The correspondence between upstream's `spirv` ops and types and our generic
// forms. The conversion reads it one way and the exporter the other.

#ifndef SHADERDIALECT_CONVERSION_UPSTREAM_H
#define SHADERDIALECT_CONVERSION_UPSTREAM_H

#include "ShaderDialect/Grammar/Grammar.h"
#include "mlir/IR/Builders.h"

namespace mlir::shader {

class StructType;

/// An instruction with its whole operand list.
struct GenericForm {
  const grammar::Instruction *instruction;
  SmallVector<Attribute> list;
};

/// Matches ops to instructions by name, and attributes to operands by kind.
class UpstreamOps {
public:
  /// What an op of the `spirv` dialect stands for, generic ones included. It
  /// gives nothing for an op that is not one instruction.
  std::optional<GenericForm> describe(Operation *op);

  /// Creates upstream's op for `form`, if there is one that loses nothing and
  /// verifies with these types. `getConstant` gives the value of a number that
  /// the op takes as an operand.
  Operation *tryCreate(OpBuilder &builder, Location loc,
                       const GenericForm &form, Type type, ValueRange values,
                       function_ref<Value(TypedAttr)> getConstant);

private:
  DenseMap<OperationName, const grammar::Instruction *> instructions;
  DenseMap<const grammar::Instruction *, std::optional<RegisteredOperationName>>
      names;
  /// The operand and result types for which the op did not verify.
  DenseMap<const grammar::Instruction *, DenseSet<Type>> refused;
};

/// The `shader.decorations` of `op`, with those that upstream spells as
/// attributes of their own, such as `no_contraction`. Null if it has none.
DictionaryAttr getDecorations(Operation *op);

/// Upstream's structs have no member names. So this attribute of a spirv.module
/// gives, for the identifier of a struct, its own name and then those of its
/// members.
constexpr StringLiteral kStructNames = "shader.struct_names";

/// Converts types to upstream's, where those lose nothing. Any other type stays
/// whole, so one SPIR-V type can have two spellings in a module.
class UpstreamTypes {
public:
  Type convert(Type type);

  /// What to store under kStructNames; null if no struct has a name.
  DictionaryAttr getStructNames(MLIRContext *context) const {
    return structNames.empty() ? nullptr
                               : DictionaryAttr::get(context, structNames);
  }

private:
  Type convertStruct(StructType type);
  Type convertUncached(Type type);

  DenseMap<Type, Type> converted;
  SmallVector<NamedAttribute> structNames;
  unsigned depth = 0;
};

/// Whether upstream's ops take values of `type`.
bool isUpstreamType(Type type);

/// Our spelling of an upstream type, with its parts as they are. Other types
/// come back unchanged.
Type getShaderSpelling(Type type);

/// The same, with the names that `structNames`, which may be null, has for a
/// struct.
Type getShaderSpelling(Type type, DictionaryAttr structNames);

} // namespace mlir::shader

#endif // SHADERDIALECT_CONVERSION_UPSTREAM_H
