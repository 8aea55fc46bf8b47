// SPIR-V can pass only a whole variable of a few storage classes. So the ops
// that make a pointer or an image, its recipe, move into a copy of the callee,
// and the call passes what the recipe starts from: indices and variables. Equal
// recipes share one copy, so a call tree that hands a buffer down stays linear.

#include "Handles.h"
#include "ShaderDialect/Analysis/CallGraph.h"

using namespace mlir;
using namespace mlir::shader;

/// A function may be specialized this many times.
constexpr size_t kMostSpecializations = 4096;

/// The op that makes `value`, if the callee must run it again.
static Operation *getRecipeStep(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa<PointerType, ImageType, SamplerType, SampledImageType>(
          value.getType()) ||
      isStorable(value.getType()))
    return nullptr;
  if (auto load = dyn_cast_if_present<LoadOp>(op))
    return load.getPointer().getType().getStorage() ==
                   spv::StorageClass::UniformConstant
               ? op
               : nullptr;
  return isa_and_present<AddressOfOp, AccessOp, WithSamplerOp,
                         UnrealizedConversionCastOp>(op)
             ? op
             : nullptr;
}

/// Adds the recipe of `value` to `key`, and what it starts from to `passed`.
static void describe(Value value, SmallVectorImpl<Attribute> &key,
                     SmallVectorImpl<Value> &passed) {
  key.push_back(TypeAttr::get(value.getType()));
  Operation *step = getRecipeStep(value);
  if (!step)
    return passed.push_back(value);
  key.append({step->getName().getIdentifier(), step->getAttrDictionary()});
  for (Value operand : step->getOperands())
    describe(operand, key, passed);
}

/// Repeats the recipe of `value` in `body`, with a new argument for each start.
static Value repeat(OpBuilder &builder, Block &body, Value value,
                    Location loc) {
  Operation *step = getRecipeStep(value);
  if (!step)
    return body.addArgument(value.getType(), loc);
  SmallVector<Value> operands;
  for (Value operand : step->getOperands())
    operands.push_back(repeat(builder, body, operand, loc));
  Operation *copy = builder.clone(*step);
  copy->setOperands(operands);
  // A stand-in keeps the place of its parameter, for diagnostics.
  if (!isa<UnrealizedConversionCastOp>(copy))
    copy->setLoc(loc);
  return copy->getResult(0);
}

static func::FuncOp specialize(Globals &globals, func::FuncOp callee,
                               ValueRange operands) {
  func::FuncOp copy = callee.clone();
  copy.setPrivate();
  copy.removeArgAttrsAttr();
  if (getNameOf(callee.getLoc()).empty())
    copy->setLoc(NameLoc::get(callee.getSymNameAttr(), callee.getLoc()));
  globals.insert(copy);
  Block &body = copy.front();
  auto builder = OpBuilder::atBlockBegin(&body);
  for (auto [index, operand] : llvm::enumerate(operands)) {
    BlockArgument old = body.getArgument(index);
    old.replaceAllUsesWith(repeat(builder, body, operand, old.getLoc()));
  }
  body.eraseArguments(0, operands.size());
  copy.setType(
      builder.getFunctionType(body.getArgumentTypes(), copy.getResultTypes()));
  return copy;
}

LogicalResult mlir::shader::specializeForHandles(Globals &globals) {
  ModuleOp module = globals.getModule();
  DenseMap<Attribute, func::FuncOp> copies;
  llvm::StringMap<size_t> counts;
  SetVector<Operation *> reached;
  for (auto entry : module.getOps<EntryOp>())
    reached.insert(entry);

  auto redirect = [&](func::CallOp call) -> WalkResult {
    auto callee = globals.getSymbols().lookup<func::FuncOp>(call.getCallee());
    if (callee.isExternal())
      return WalkResult::advance();
    if (llvm::any_of(call.getOperands(), getRecipeStep)) {
      SmallVector<Attribute> key{callee.getSymNameAttr()};
      SmallVector<Value> passed;
      for (Value operand : call.getOperands())
        describe(operand, key, passed);
      func::FuncOp &copy = copies[ArrayAttr::get(module.getContext(), key)];
      if (!copy) {
        if (++counts[getFunctionName(callee)] > kMostSpecializations)
          return call.emitError()
                 << "'" << getFunctionName(callee) << "' is passed more than "
                 << "the limit of " << kMostSpecializations
                 << " sets of pointers and images";
        copy = specialize(globals, callee, call.getOperands());
      }
      callee = copy;
      call.setCallee(callee.getSymName());
      call.removeArgAttrsAttr();
      call->setOperands(passed);
    }
    reached.insert(callee);
    return WalkResult::advance();
  };
  for (size_t next = 0; next < reached.size(); ++next)
    if (reached[next]->walk(redirect).wasInterrupted())
      return failure();
  if (!copies.empty())
    eraseUnreachableFunctions(module);
  return success();
}
