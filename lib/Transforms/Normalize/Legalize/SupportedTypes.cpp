#include "SupportedTypes.h"
#include "ShaderDialect/Transforms/Legalize.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinDialect.h"

namespace mlir::shader {
#define GEN_PASS_DEF_VERIFYTYPES
#include "ShaderDialect/Transforms/Legalize.h.inc"
} // namespace mlir::shader

using namespace mlir;

/// Ops on a vector are written out for each element.
constexpr int64_t kMaxVectorElements = 4096;

bool shader::isWideVector(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && (vector.getRank() != 1 || vector.getDimSize(0) < 2 ||
                    vector.getDimSize(0) > 4);
}

Operation *shader::findType(ModuleOp module, function_ref<bool(Type)> matches) {
  AttrTypeWalker walker;
  walker.addWalk([&](Type type) {
    return matches(type) ? WalkResult::interrupt() : WalkResult::advance();
  });
  DenseSet<Type> seen;
  auto isMatch = [&](Type type) {
    return seen.insert(type).second && walker.walk(type).wasInterrupted();
  };
  auto isUser = [&](Operation *op) {
    if (op->getParentOp() == module)
      for (NamedAttribute attr : op->getAttrDictionary())
        if (auto declared = dyn_cast<TypeAttr>(attr.getValue());
            declared && isMatch(declared.getValue()))
          return true;
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (llvm::any_of(block.getArgumentTypes(), isMatch))
          return true;
    return llvm::any_of(op->getResultTypes(), isMatch);
  };
  Operation *found = nullptr;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    found = isUser(op) ? op : nullptr;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

static bool isTooLong(VectorType vector) {
  int64_t count = 1;
  for (int64_t size : vector.getShape()) {
    if (size > kMaxVectorElements / count)
      return true;
    count *= size;
  }
  return false;
}

/// What to use in place of `type`; empty if it is supported.
static std::string getAdvice(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, integer.getWidth())
               ? ""
               : "use an integer of 1, 8, 16, 32 or 64 bits";
  if (isa<FloatType>(type))
    return isa<Float16Type, Float32Type, Float64Type>(type)
               ? ""
               : "use f16, f32 or f64";
  if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.isScalable())
      return "use a vector of a fixed size";
    if (isTooLong(vector))
      return "the limit for a vector is " + std::to_string(kMaxVectorElements) +
             " elements; use a memref";
    return "";
  }
  if (isa<TensorType>(type))
    return "bufferize tensors to memrefs first";
  if (isa<UnrankedMemRefType>(type))
    return "give the memref a rank";
  if (isa<IndexType, MemRefType, FunctionType>(type) ||
      !isa<BuiltinDialect>(type.getDialect()))
    return "";
  return "use numbers, vectors, memrefs or the types of the shader dialect";
}

namespace {
struct VerifyTypes : shader::impl::VerifyTypesBase<VerifyTypes> {
  void runOnOperation() override {
    if (failed(shader::verifyTypesAreSupported(getOperation())))
      signalPassFailure();
  }
};
} // namespace

LogicalResult shader::verifyTypesAreSupported(ModuleOp module) {
  Type culprit;
  Operation *op = findType(module, [&](Type type) {
    culprit = type;
    return !getAdvice(type).empty();
  });
  if (!op)
    return success();
  InFlightDiagnostic error = emitError(op->getLoc())
                             << "a shader cannot use the type " << culprit;
  error.attachNote() << getAdvice(culprit);
  return error;
}

DenseElementsAttr shader::getDense(ElementsAttr value) {
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    return dense;
  auto elements = value.tryGetValues<Attribute>();
  if (!elements)
    return {};
  return DenseElementsAttr::get(value.getShapedType(),
                                llvm::to_vector_of<Attribute>(*elements));
}
