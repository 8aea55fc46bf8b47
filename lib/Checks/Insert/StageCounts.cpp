#include "StageCounts.h"
#include "Checker.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Analysis/Uniformity.h"
#include "ShaderDialect/IR/Findings.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::bounds;
using spv::StorageClass;

/// As an unsigned count, one that no index reaches.
constexpr int32_t kNotKnown = -1;

static bool readsPatch(EntryOp entry) {
  return entry.getStage() == Stage::TessControl ||
         entry.getStage() == Stage::TessEval;
}

static GlobalOp createCount(Globals &globals, StringRef name, int32_t initial) {
  Builder builder(globals.getModule());
  GlobalOp count = globals.create(builder.getUnknownLoc(), name,
                                  builder.getI32Type(), StorageClass::Private);
  count.setInitializerAttr(builder.getI32IntegerAttr(initial));
  return count;
}

void StageCounts::record(Globals &globals) {
  shader::CallGraph graph(globals.getModule());
  for (auto entry : globals.getModule().getOps<EntryOp>())
    if (readsPatch(entry) || entry.getStage() == Stage::Mesh)
      for (Operation *function : graph.findReachable(entry))
        (readsPatch(entry) ? patchFunctions : meshFunctions).insert(function);
  if (meshFunctions.empty())
    return;

  // The counts are those of the first invocation. Another's own operands say
  // nothing unless they are surely the same.
  Uniformity uniformity(graph, globals.getSymbols());
  SmallVector<Operation *> sets;
  globals.getModule().walk([&](InstrOp set) {
    if (getOpcode(set) != Opcode::SetMeshOutputsEXT ||
        !meshFunctions.contains(set->getParentOfType<FunctionOpInterface>()))
      return;
    bool isUniform = set->getNumOperands() == 2 &&
                     llvm::all_of(set->getOperands(), [&](Value count) {
                       return uniformity.isUniform(count);
                     });
    if (isUniform)
      sets.push_back(set);
    mayBeUnknown |= !isUniform || uniformity.findDivergentControl(set);
  });
  // No output exists before the counts are set. But an invocation may miss a
  // call that sets them for all.
  bool isSetByAll = !mayBeUnknown && llvm::all_of(sets, [](Operation *set) {
    return bool(set->getParentOfType<EntryOp>());
  });
  vertices = createCount(globals, "mesh_vertices", isSetByAll ? 0 : kNotKnown);
  primitives =
      createCount(globals, "mesh_primitives", isSetByAll ? 0 : kNotKnown);
  for (Operation *set : sets) {
    Emitter emit(set);
    for (auto [count, global] :
         llvm::zip(set->getOperands(), std::array{vertices, primitives}))
      emit.store(emit.signless(count), global);
  }
}

GlobalOp StageCounts::getPatchSize(Globals &globals) {
  if (patchSize)
    return patchSize;
  patchSize = createCount(globals, "patch_size", kNotKnown);
  for (auto entry : globals.getModule().getOps<EntryOp>()) {
    if (!readsPatch(entry))
      continue;
    Emitter emit(&entry.getFunctionBody().front().front());
    emit.store(
        globals.loadBuiltin(emit, entry, "PatchVertices", emit.getI32Type()),
        patchSize);
  }
  return patchSize;
}

/// Whether `global`, an array, or a member of its elements has `decoration`.
static bool isDecorated(GlobalOp global, StringRef decoration) {
  auto block =
      dyn_cast<StructType>(getPartType(global.getType().getPointee(), 0));
  return global.getDecoration(decoration) ||
         (block && llvm::any_of(block.getMemberDecorations(),
                                [&](DictionaryAttr member) {
                                  return member.contains(decoration);
                                }));
}

static bool holdsVertexNumbers(GlobalOp global) {
  return llvm::is_contained({"PrimitivePointIndicesEXT",
                             "PrimitiveLineIndicesEXT",
                             "PrimitiveTriangleIndicesEXT"},
                            getBuiltinName(global));
}

static bool isPerPrimitive(GlobalOp global) {
  return isDecorated(global, "PerPrimitiveEXT") ||
         isDecorated(global, "PerPrimitiveNV") || holdsVertexNumbers(global) ||
         llvm::is_contained({"PrimitiveId", "Layer", "ViewportIndex",
                             "CullPrimitiveEXT", "PrimitiveShadingRateKHR"},
                            getBuiltinName(global));
}

/// The index that `pointer` takes first from its variable; null if it has none.
static OpFoldResult getFirstIndex(Value pointer) {
  OpFoldResult first;
  for (Value root = getRootPointer(pointer); pointer != root;
       pointer = pointer.getDefiningOp()->getOperand(0))
    if (auto access = pointer.getDefiningOp<AccessOp>();
        access && !access.getStaticIndices().empty())
      first = access.getIndices().front();
  return first;
}

void Checker::boundStageIndex(Value pointer) {
  StageCounts &stages = lengths.stages;
  StorageClass storage = cast<PointerType>(pointer.getType()).getStorage();
  if (storage != StorageClass::Input && storage != StorageClass::Output)
    return;
  bool isMesh = storage == StorageClass::Output;
  GlobalOp global = getRootGlobal(pointer, symbols);
  if (!global || !isa<ArrayType>(global.getType().getPointee()) ||
      !(isMesh ? stages.meshFunctions : stages.patchFunctions)
           .contains(op->getParentOfType<FunctionOpInterface>()) ||
      isDecorated(global, "Patch") ||
      getBuiltinName(global).starts_with("TessLevel"))
    return;
  OpFoldResult first = getFirstIndex(pointer);
  if (!first || (isMesh && stages.mayBeUnknown))
    leave(Gap::Stage);
  if (!first)
    return;

  GlobalOp count = stages.vertices;
  StringRef meaning = ", the count of vertices that was set";
  if (!isMesh) {
    count = stages.getPatchSize(lengths.globals);
    meaning = ", the size of the patch";
  } else if (isPerPrimitive(global)) {
    count = stages.primitives;
    meaning = ", the count of primitives that was set";
  }
  Value index =
      emit.resize(materialize(first), emit.getI32Type(), /*isSigned=*/true);
  Value length = emit.load(count);
  std::string name =
      describe(Place(getRootPointer(pointer), symbols), "an array");
  require(emit.below(index, length), getIndexMessage(name) + meaning.str(),
          {index, length});
}

/// Dropping such a store would leave the primitive undefined. It gets zeros
/// instead, which make a line or a triangle of no size.
void Checker::boundVertexNumbers(StoreOp store) {
  if (!lengths.stages.vertices ||
      store.getPointer().getType().getStorage() != StorageClass::Output)
    return;
  GlobalOp global = getRootGlobal(store.getPointer(), symbols);
  Value value = store.getValue();
  if (!global || !holdsVertexNumbers(global) ||
      !getElementTypeOrSelf(value.getType()).isInteger(32))
    return;
  findings.changed = true;
  Values numbers = emit.split(emit.signless(value));
  Value largest = numbers.front();
  for (Value number : llvm::drop_begin(numbers))
    largest = emit.max(largest, number);
  Value count = emit.load(lengths.stages.vertices);
  Value holds = emit.below(largest, count);
  StringRef message = "vertex number {:u} is out of bounds for a mesh whose "
                      "count of vertices was set to {:u}";
  Values shown{largest, count};
  if (guard) {
    holds = ExpectOp::create(emit, holds, message, shown, /*warning=*/false);
    setFindingKind(holds.getDefiningOp(), "bounds");
  } else if (policy.checks) {
    setFindingKind(AssertOp::create(emit, holds, message, shown), "bounds");
  }
  if (guard || policy.clamps)
    store.getValueMutable().set(emit.ifElse(
        holds, [&] { return Values{value}; },
        [&] { return Values{emit.zero(value.getType())}; })[0]);
}
