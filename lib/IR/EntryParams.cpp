#include "EntryParams.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::shader;

/// A number of 8 to 64 bits, or a vector of two to four.
static bool isNumeric(Type type) {
  if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.getRank() != 1 || vector.isScalable() ||
        vector.getNumElements() < 2 || vector.getNumElements() > 4)
      return false;
    type = vector.getElementType();
  }
  return isa<IndexType, Float16Type, Float32Type, Float64Type>(type) ||
         type.isInteger(8) || type.isInteger(16) || type.isInteger(32) ||
         type.isInteger(64);
}

static InFlightDiagnostic refuse(BlockArgument argument, ParamAttr param) {
  return emitError(argument.getLoc())
         << "parameter '" << param.getLabel().getValue() << "' ";
}

static LogicalResult verifyBuiltin(EntryOp entry, BlockArgument argument,
                                   ParamAttr param) {
  StringRef name = param.getBuiltin().getValue();
  int64_t components =
      llvm::StringSwitch<int64_t>(name)
          .Cases({"GlobalInvocationId", "LocalInvocationId", "WorkgroupId",
                  "NumWorkgroups", "WorkgroupSize"},
                 3)
          .Cases({"LocalInvocationIndex", "SubgroupSize", "SubgroupId",
                  "SubgroupLocalInvocationId", "NumSubgroups"},
                 1)
          .Cases({"SubgroupEqMask", "SubgroupGeMask", "SubgroupGtMask",
                  "SubgroupLeMask", "SubgroupLtMask"},
                 4)
          .Default(0);
  if (components == 0 || !entry.hasWorkgroups())
    return refuse(argument, param)
           << "is the builtin " << name << ", which a "
           << stringifyStage(entry.getStage()) << " shader does not have";
  auto withElement = [&](Type element) -> Type {
    return components == 1 ? element : VectorType::get(components, element);
  };
  Type expected = withElement(IntegerType::get(entry.getContext(), 32));
  if (getSignless(argument.getType()) != expected &&
      argument.getType() != withElement(IndexType::get(entry.getContext())))
    return refuse(argument, param) << "has type " << argument.getType()
                                   << ", but " << name << " is " << expected;
  return success();
}

static LogicalResult verifyMemory(BlockArgument argument, ParamAttr param) {
  auto type = dyn_cast<MemRefType>(argument.getType());
  if (!type)
    return refuse(argument, param)
           << "must be a memref, not " << argument.getType();
  if (!type.isStrided())
    return refuse(argument, param) << "has a layout that is not strided";
  if (param.getKind() != ParamKind::Storage &&
      (!type.hasStaticShape() || !type.getLayout().isIdentity()))
    return refuse(argument, param)
           << "needs a static shape and the default layout; only a storage "
              "buffer has a length of its own";
  // In a storage buffer, a vector of any other shape becomes an array.
  Type element = type.getElementType();
  if (auto vector = dyn_cast<VectorType>(element);
      vector && param.getKind() == ParamKind::Storage)
    element = vector.getElementType();
  if (param.getKind() != ParamKind::Workgroup && !isNumeric(element))
    return refuse(argument, param)
           << "has elements of type " << type.getElementType()
           << ", but a buffer holds numbers of 8 to 64 bits, or vectors of two "
              "to four";
  return success();
}

static LogicalResult verifyParam(EntryOp entry, BlockArgument argument,
                                 ParamAttr param) {
  Type type = argument.getType();
  switch (param.getKind()) {
  case ParamKind::Builtin:
    return verifyBuiltin(entry, argument, param);
  case ParamKind::Uniform:
  case ParamKind::PushConstant:
    return isNumeric(type) ? success() : verifyMemory(argument, param);
  case ParamKind::Storage:
  case ParamKind::Workgroup:
    return verifyMemory(argument, param);
  case ParamKind::SpecConstant:
    if (!type.isInteger(1) && (!isNumeric(type) || isa<VectorType>(type)))
      return refuse(argument, param) << "must be a boolean or a number";
    if (param.getInitial() && !isConstantOf(param.getInitial(), type))
      return refuse(argument, param) << "has a default of another type";
    return success();
  default:
    return refuse(argument, param)
           << "cannot be '" << stringifyParamKind(param.getKind()) << "' in a "
           << stringifyStage(entry.getStage()) << " shader";
  }
}

/// What no other parameter may also have; empty if there is nothing.
static std::string getClaim(ParamAttr param) {
  ArrayRef<uint32_t> numbers = param.getNumbers();
  switch (param.getKind()) {
  case ParamKind::Storage:
  case ParamKind::Uniform:
  case ParamKind::Resource:
    return llvm::formatv("binding {0}:{1}", numbers[0], numbers[1]);
  case ParamKind::SpecConstant:
    return llvm::formatv("specialization id {0}", numbers[0]);
  default:
    return "";
  }
}

LogicalResult mlir::shader::verifyParams(EntryOp entry) {
  if (entry.getBody().front().getArgumentTypes() != entry.getArgumentTypes())
    return entry.emitOpError("has a body whose arguments are not its own");
  llvm::StringMap<BlockArgument> owners;
  for (BlockArgument argument : entry.getArguments()) {
    ParamAttr param = entry.getParam(argument.getArgNumber());
    if (failed(verifyParam(entry, argument, param)))
      return failure();
    std::string claim = getClaim(param);
    auto [owner, isNew] = owners.try_emplace(claim, argument);
    if (!claim.empty() && !isNew) {
      InFlightDiagnostic error = refuse(argument, param)
                                 << "uses " << claim << " a second time";
      error.attachNote(owner->second.getLoc()) << "first used here";
      return error;
    }
  }
  return success();
}
