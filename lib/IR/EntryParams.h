// The rules for the parameters of an entry point.

#ifndef SHADERDIALECT_LIB_IR_ENTRYPARAMS_H
#define SHADERDIALECT_LIB_IR_ENTRYPARAMS_H

#include "ShaderDialect/IR/Interface.h"

namespace mlir::shader {

LogicalResult verifyParams(EntryOp entry);

/// One parameter, while it is verified.
struct Param {
  EntryOp entry;
  BlockArgument argument;
  ParamAttr attr;

  Type getType() const { return argument.getType(); }
  Stage getStage() const { return EntryOp(entry).getStage(); }

  /// An error at the parameter, to be continued after its name.
  InFlightDiagnostic refuse() const {
    return emitError(argument.getLoc())
           << "parameter '" << attr.getLabel().getValue() << "' ";
  }
  LogicalResult refuseInStage() const {
    return refuse() << "cannot be '" << stringifyParamKind(attr.getKind())
                    << "' in a " << stringifyStage(getStage()) << " shader";
  }
  /// Refuses the qualifiers that are not `allowed`.
  LogicalResult allow(Qualifiers allowed) const;
  /// If the parameter is a pointer, it must be one into `storage`.
  LogicalResult expectStorage(spv::StorageClass storage) const;
};

/// A number of 8 to 64 bits, or a vector of two to four.
bool isNumeric(Type type);

/// The first part of `type` that is no struct, array or matrix and that
/// `matches`; null if there is none.
Type findLeaf(Type type, function_ref<bool(Type)> matches);

LogicalResult verifyBuiltin(const Param &param);
LogicalResult verifyVarying(const Param &param);

/// Checks that the inputs and outputs, each valid alone, do not overlap.
LogicalResult verifyLocations(ArrayRef<Param> params);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_IR_ENTRYPARAMS_H
