#include "PushConstants.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Pointers.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

static uint64_t getNumber(DictionaryAttr decorations, StringRef name) {
  auto number = decorations.getAs<IntegerAttr>(name);
  return number ? number.getValue().getZExtValue() : 0;
}

/// The bytes that a member with `decorations` spans. An array whose length is
/// specialized counts as one element; the host knows better.
static uint64_t getExtent(Type type, DictionaryAttr decorations) {
  if (auto array = dyn_cast<ArrayType>(type))
    return uint64_t{array.getStaticLength().value_or(1)} * array.getStride();
  if (auto matrix = dyn_cast<MatrixType>(type))
    return getNumber(decorations, "MatrixStride") *
           (decorations.contains("RowMajor")
                ? matrix.getColumn().getNumElements()
                : matrix.getColumns());
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * vector.getElementTypeBitWidth() / 8;
  if (auto record = dyn_cast<StructType>(type)) {
    uint64_t end = 0;
    for (auto [member, own] :
         llvm::zip(record.getMembers(), record.getMemberDecorations()))
      end = std::max(end, getNumber(own, "Offset") + getExtent(member, own));
    return end;
  }
  if (type.isIntOrFloat())
    return type.getIntOrFloatBitWidth() / 8;
  return isa<PointerType>(type) ? 8 : 4;
}

/// The value that `block` had before it grew, as `type`.
static Value loadOldMembers(Emitter &emit, Value block, StructType type) {
  Emitter::Values members;
  for (int64_t member : llvm::seq<int64_t>(type.getMembers().size()))
    members.push_back(
        emit.load(emit.access(block, {emit.getI64IntegerAttr(member)})));
  return ConstructOp::create(emit, type, members);
}

/// Gives `pointer`, to a whole block, the block's new `type`. An access to a
/// member is the same as before; what takes the whole block needs the old type.
static LogicalResult retype(Value pointer, PointerType type) {
  auto old =
      cast<StructType>(cast<PointerType>(pointer.getType()).getPointee());
  SmallVector<Value> pending{pointer};
  while (!pending.empty()) {
    Value next = pending.pop_back_val();
    next.setType(type);
    for (Operation *user : llvm::to_vector(next.getUsers())) {
      auto access = dyn_cast<AccessOp>(user);
      Emitter emit(user);
      if (access && !access.getStaticIndices().empty())
        continue;
      if (access || getOpcode(user) == Opcode::CopyObject) {
        pending.push_back(user->getResult(0));
        continue;
      }
      if (isa<LoadOp>(user))
        user->getResult(0).replaceAllUsesWith(loadOldMembers(emit, next, old));
      else if (getOpcode(user) == Opcode::CopyMemory &&
               !cast<InstrOp>(user).getLayout())
        emit.store(loadOldMembers(emit, next, old), user->getOperand(0));
      else
        return emitError(user->getLoc(),
                         "this takes the push constants as a whole, so the "
                         "report's address cannot be added to them; use "
                         "--report-address=spec:ID");
      user->erase();
    }
  }
  return success();
}

static LogicalResult extend(GlobalOp block, ArrayRef<AddressOfOp> uses,
                            uint64_t offset, ArrayRef<StringRef> names) {
  auto old = dyn_cast<StructType>(block.getType().getPointee());
  if (!old)
    return emitError(block.getLoc(),
                     "these push constants are no struct, so the report's "
                     "address cannot be added; use --report-address=spec:ID");
  auto types = llvm::to_vector(old.getMembers());
  auto labels = llvm::to_vector(old.getMemberNames());
  auto decorations = llvm::to_vector(old.getMemberDecorations());
  for (auto [type, label, own] : llvm::zip(types, labels, decorations)) {
    uint64_t start = getNumber(own, "Offset");
    uint64_t end = start + getExtent(type, own);
    if (start < offset + 4 * names.size() && offset < end)
      return emitError(block.getLoc())
             << "the push constant '" << label.getValue() << "' has bytes "
             << start << " to " << end - 1
             << ", which overlap the report's address; choose another offset "
                "with --report-address";
  }
  Builder builder(block);
  for (StringRef name : names) {
    types.push_back(builder.getI32Type());
    labels.push_back(builder.getStringAttr(name));
    decorations.push_back(builder.getDictionaryAttr(NamedAttribute(
        "Offset", builder.getI64IntegerAttr(static_cast<int64_t>(offset)))));
    offset += 4;
  }
  auto type = PointerType::get(
      StructType::get(block.getContext(), old.getLabel(), types, labels,
                      decorations, old.getDecorations()),
      StorageClass::PushConstant);
  block.setType(type);
  return success(llvm::all_of(
      uses, [&](AddressOfOp use) { return succeeded(retype(use, type)); }));
}

static GlobalOp createEmptyBlock(Globals &globals) {
  Builder builder(globals.getModule());
  return globals.create(
      builder.getUnknownLoc(), "shader_push",
      StructType::get(builder.getContext(), builder.getStringAttr(""), {}, {},
                      {},
                      builder.getDictionaryAttr(
                          NamedAttribute("Block", builder.getUnitAttr()))),
      StorageClass::PushConstant);
}

FailureOr<SmallVector<GlobalOp>>
mlir::shader::addPushedWords(Globals &globals, ArrayRef<EntryOp> entries,
                             uint32_t offset, ArrayRef<StringRef> names) {
  ModuleOp module = globals.getModule();
  for (auto definition : module.getOps<DefineOp>())
    if (!definition.getLayout().empty() &&
        definition.getLayout()[0] ==
            StringAttr::get(module.getContext(), "PushConstant"))
      return emitError(definition.getLoc(),
                       "the report's address cannot be added to untyped push "
                       "constants; use --report-address=spec:ID");

  DenseMap<Operation *, SmallVector<AddressOfOp>> uses;
  DenseMap<Operation *, GlobalOp> usedBy;
  module.walk([&](AddressOfOp use) {
    if (use.getType().getStorage() != StorageClass::PushConstant)
      return;
    GlobalOp block = getRootGlobal(use, globals.getSymbols());
    uses[block].push_back(use);
    usedBy[use->getParentOfType<FunctionOpInterface>()] = block;
  });
  CallGraph graph(module);
  for (FunctionOpInterface function : graph.getCalleesFirst())
    for (func::CallOp call : graph.getCallsIn(function))
      if (GlobalOp block = usedBy.lookup(graph.getCallee(call)))
        usedBy[function] = block;

  auto isPushed = [](GlobalOp global) {
    return global &&
           global.getType().getStorage() == StorageClass::PushConstant;
  };
  // A module's only block serves all, whoever names it.
  auto declared = llvm::filter_to_vector(module.getOps<GlobalOp>(), isPushed);
  GlobalOp spare = declared.size() == 1 ? declared.front() : GlobalOp();
  SmallVector<GlobalOp> blocks;
  DenseSet<Operation *> extended;
  for (EntryOp entry : entries) {
    GlobalOp block = usedBy.lookup(entry);
    if (ArrayAttr listed = entry.getInterfaceAttr(); listed && !block)
      for (auto name : listed.getAsRange<FlatSymbolRefAttr>())
        if (auto global = globals.getSymbols().lookup<GlobalOp>(name.getAttr());
            isPushed(global))
          block = global;
    if (!block && !spare)
      spare = createEmptyBlock(globals);
    blocks.push_back(block ? block : spare);
    if (extended.insert(blocks.back()).second &&
        failed(
            extend(blocks.back(), uses.lookup(blocks.back()), offset, names)))
      return failure();
  }
  return blocks;
}
