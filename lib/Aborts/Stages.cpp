#include "Stages.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Analysis/WorkgroupSize.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

void mlir::shader::separateEntries(Globals &globals,
                                   const DenseMap<Operation *, Room> &rooms) {
  CallGraph graph(globals.getModule());
  DenseSet<Operation *> goOn = findFunctionsThatGoOn(graph);
  // Entry points that may share functions form a *family*, named by its first
  // member. An entry point in `rooms` is a family by itself.
  DenseMap<std::pair<uint32_t, uint32_t>, Operation *> families;
  DenseSet<Operation *> owned;
  DenseMap<std::pair<Operation *, Operation *>, func::FuncOp> copies;
  SmallVector<std::pair<FunctionOpInterface, Operation *>> pending;
  for (auto entry : globals.getModule().getOps<EntryOp>()) {
    std::pair<uint32_t, uint32_t> key(static_cast<uint32_t>(entry.getStage()),
                                      goOn.contains(entry));
    pending.emplace_back(entry,
                         rooms.contains(entry)
                             ? entry.getOperation()
                             : families.try_emplace(key, entry).first->second);
  }

  // Calls are redirected last, so that each copy starts from an unchanged
  // function.
  SmallVector<std::pair<func::CallOp, func::FuncOp>> redirects;
  while (!pending.empty()) {
    auto [function, owner] = pending.pop_back_val();
    Operation *family = owner;
    function.walk([&](func::CallOp call) {
      func::FuncOp callee = graph.getCallee(call);
      func::FuncOp &copy = copies[{callee, family}];
      if (!copy) {
        copy = callee;
        if (!owned.insert(callee).second) {
          copy = callee.clone();
          copy->setLoc(NameLoc::get(
              StringAttr::get(call.getContext(), getFunctionName(callee)),
              callee.getLoc()));
          globals.insert(copy);
        }
        pending.emplace_back(copy, family);
      }
      redirects.emplace_back(call, copy);
    });
  }
  for (auto [call, callee] : redirects)
    call.setCallee(callee.getSymName());
}

void mlir::shader::identifyInvocation(Emitter &emit, Globals &globals,
                                      EntryOp entry, Event &event) {
  Type word = emit.getI32Type();
  auto add = [&](StringRef builtin, Type type) {
    llvm::append_range(event.invocation, emit.split(globals.loadBuiltin(
                                             emit, entry, builtin, type)));
  };
  switch (entry.getStage()) {
  case Stage::Compute:
    add("GlobalInvocationId", VectorType::get(3, word));
    break;
  case Stage::Task:
  case Stage::Mesh:
  case Stage::TaskNV:
  case Stage::MeshNV:
    add("WorkgroupId", VectorType::get(3, word));
    break;
  case Stage::Fragment:
    add("FragCoord", VectorType::get(4, emit.getF32Type()));
    event.invocation.truncate(2);
    for (Value &part : event.invocation)
      part = arith::FPToUIOp::create(emit, word, part);
    break;
  case Stage::Vertex:
    add("VertexIndex", word);
    add("InstanceIndex", word);
    break;
  case Stage::Geometry:
  case Stage::TessControl:
    add("PrimitiveId", word);
    add("InvocationId", word);
    break;
  case Stage::TessEval:
    add("PrimitiveId", word);
    break;
  default:
    add("LaunchIdKHR", VectorType::get(3, word));
    break;
  }
  event.invocation.resize(3, emit.i32(0));
  event.model = emit.i32(static_cast<int64_t>(entry.getStage()));
}

bool StageLowering::pollsAtEnd(Stage stage) {
  return llvm::is_contained(
      {Stage::Task, Stage::Mesh, Stage::TaskNV, Stage::MeshNV}, stage);
}

//===----------------------------------------------------------------------===//
// Outputs
//===----------------------------------------------------------------------===//

/// The struct that an output is, or is an array of.
static StructType getBlockType(GlobalOp global) {
  Type type = global.getType().getPointee();
  if (auto array = dyn_cast<ArrayType>(type))
    type = array.getElement();
  return dyn_cast<StructType>(type);
}

void StageLowering::findWrittenOutputs() {
  globals.getModule().walk([&](AddressOfOp address) {
    if (address.getType().getStorage() != StorageClass::Output)
      return;
    GlobalOp global = getRootGlobal(address, globals.getSymbols());
    // Pairs of a pointer and how many indices still lie before the member's.
    SmallVector<std::pair<Value, size_t>> pending{
        {address, isa<ArrayType>(global.getType().getPointee())}};
    while (!pending.empty()) {
      auto [pointer, position] = pending.pop_back_val();
      for (Operation *user : pointer.getUsers()) {
        auto access = dyn_cast<AccessOp>(user);
        if (!access || !getBlockType(global))
          written.insert({global, -1});
        else if (position < access.getStaticIndices().size())
          written.insert({global, access.getStaticIndices()[position]});
        else
          pending.emplace_back(access,
                               position - access.getStaticIndices().size());
      }
    }
  });
}

bool StageLowering::isWritten(Output output) const {
  return written.contains({output.global, -1}) ||
         written.contains({output.global, output.member.value_or(-1)});
}

SmallVector<GlobalOp> StageLowering::getOutputs(EntryOp entry) {
  SmallVector<GlobalOp> outputs;
  if (ArrayAttr listed = entry.getInterfaceAttr())
    for (auto name : listed.getAsRange<FlatSymbolRefAttr>())
      if (auto global = globals.getSymbols().lookup<GlobalOp>(name.getAttr());
          global && global.getType().getStorage() == StorageClass::Output)
        outputs.push_back(global);
  return outputs;
}

StageLowering::Output StageLowering::findOutput(EntryOp entry,
                                                StringRef builtin) {
  for (GlobalOp global : getOutputs(entry)) {
    if (getBuiltinName(global) == builtin)
      return {global, std::nullopt};
    if (StructType block = getBlockType(global))
      for (auto [index, decorations] :
           llvm::enumerate(block.getMemberDecorations()))
        if (auto name = decorations.getAs<StringAttr>("BuiltIn");
            name && name == builtin)
          return {global, index};
  }
  return {};
}

/// A builtin that the shader never writes is not zeroed: writing it would
/// switch on clipping or a point size that the shader did not ask for.
void StageLowering::zeroOutputs(Emitter &emit, EntryOp entry) {
  auto clear = [&](Value pointer) {
    emit.store(emit.zero(cast<PointerType>(pointer.getType()).getPointee()),
               pointer);
  };
  for (GlobalOp global : getOutputs(entry)) {
    auto block = dyn_cast<StructType>(global.getType().getPointee());
    if (global.getInitializer())
      continue;
    if (!block) {
      if (getBuiltinName(global).empty() ||
          getBuiltinName(global) == "Position" ||
          isWritten({global, std::nullopt}))
        clear(emit.addressOf(global));
      continue;
    }
    for (auto [index, decorations] :
         llvm::enumerate(block.getMemberDecorations())) {
      auto member = static_cast<int64_t>(index);
      auto builtin = decorations.getAs<StringAttr>("BuiltIn");
      if (!builtin || builtin == "Position" || isWritten({global, member}))
        clear(emit.access(emit.addressOf(global),
                          {emit.getI64IntegerAttr(member)}));
    }
  }
}

//===----------------------------------------------------------------------===//
// Task and mesh shaders
//===----------------------------------------------------------------------===//

static bool launchesMeshes(Operation *op) {
  auto terminate = dyn_cast<TerminateOp>(op);
  return getOpcode(terminate) == Opcode::EmitMeshTasksEXT;
}

void StageLowering::deferCounts(EntryOp entry, const CallGraph &graph) {
  if (entry.getStage() != Stage::Task && entry.getStage() != Stage::Mesh)
    return;
  if (!launchers)
    launchers = graph.findUsers(launchesMeshes);
  for (FunctionOpInterface function : graph.findReachable(entry)) {
    if (!deferred.insert(function).second)
      continue;
    function.walk([&](Operation *op) {
      Emitter emit(op);
      auto keep = [&](const Twine &name, Value value) {
        emit.store(emit.signless(value), state.get(name, emit.getI32Type()));
      };
      auto instr = dyn_cast<InstrOp>(op);
      auto call = dyn_cast<func::CallOp>(op);
      if (launchesMeshes(op)) {
        for (unsigned axis : llvm::seq(3U))
          keep("groups" + Twine(axis), op->getOperand(axis));
        if (op->getNumOperands() > 3)
          payloads[function] =
              getRootGlobal(op->getOperand(3), globals.getSymbols());
        state.stop(emit);
        op->erase();
      } else if (call && launchers->contains(graph.getCallee(call))) {
        emit.setInsertionPointAfter(op);
        state.leaveIfStopped(emit);
      } else if (instr && getOpcode(instr) == Opcode::SetMeshOutputsEXT) {
        emit.setInsertionPointAfter(op);
        keep("primitives", op->getOperand(1));
      }
    });
  }
  for (FunctionOpInterface function : graph.findReachable(entry))
    if (GlobalOp payload = payloads.lookup(function))
      payloads[entry] = payload;
}

void StageLowering::launchMeshes(Emitter &emit, EntryOp entry,
                                 Value anyFailed) {
  Emitter::Values operands;
  for (unsigned axis : llvm::seq(3U))
    operands.push_back(emit.select(
        anyFailed, emit.i32(0),
        emit.load(state.get("groups" + Twine(axis), emit.getI32Type()))));
  if (GlobalOp payload = payloads.lookup(entry))
    operands.push_back(emit.addressOf(payload));
  TerminateOp::create(emit, Opcode::EmitMeshTasksEXT, operands, ArrayAttr());
}

void StageLowering::cullPrimitives(Emitter &emit, EntryOp entry,
                                   Value anyFailed) {
  DictionaryAttr modes = entry.getModesAttr();
  auto limit =
      modes ? modes.getAs<IntegerAttr>("OutputPrimitivesEXT") : IntegerAttr();
  if (!limit || limit.getValue().isZero())
    return;
  uint32_t most = limit.getValue().getZExtValue();
  Output cull = findOutput(entry, "CullPrimitiveEXT");
  if (!cull.global) {
    cull.global = globals.create(
        entry.getLoc(), "shader_cull", ArrayType::get(emit.getI1Type(), most),
        StorageClass::Output,
        {{"BuiltIn", emit.getStringAttr("CullPrimitiveEXT")},
         {"PerPrimitiveEXT", emit.getUnitAttr()}});
    Globals::list(entry, cull.global);
  }
  auto setCulled = [&](Value index, Value value) {
    SmallVector<OpFoldResult> path{index};
    if (cull.member)
      path.push_back(emit.getI64IntegerAttr(*cull.member));
    emit.store(value, emit.access(emit.addressOf(cull.global), path));
  };

  // If the workgroup's size may be specialized, the first invocation handles
  // every primitive.
  int64_t size = 1;
  for (uint32_t extent : getWorkgroupSize(entry))
    size *= extent;
  if (!globals.getModule().getOps<DefineOp>().empty())
    size = 1;
  Type word = emit.getI32Type();
  Value first = globals.loadBuiltin(emit, entry, "LocalInvocationIndex", word);
  Value count =
      emit.min(emit.load(state.get("primitives", word)), emit.i32(most));
  count = emit.select(emit.below(first, emit.i32(size)), count, emit.i32(0));
  emit.forEach(first, count, emit.i32(size), [&](Value index) {
    // Constants only: a computed value here has crashed a driver.
    if (!isWritten(cull))
      setCulled(index, emit.boolean(false));
    emit.ifThen(anyFailed, [&] {
      setCulled(index, emit.boolean(true));
      // Even a culled primitive must name vertices that exist.
      for (StringRef name :
           {"PrimitivePointIndicesEXT", "PrimitiveLineIndicesEXT",
            "PrimitiveTriangleIndicesEXT"}) {
        if (GlobalOp indices = findOutput(entry, name).global) {
          Value zero =
              emit.zero(getPartType(indices.getType().getPointee(), 0));
          emit.store(zero, emit.access(emit.addressOf(indices), {index}));
        }
      }
    });
  });
}

//===----------------------------------------------------------------------===//
// Prologue and epilogue
//===----------------------------------------------------------------------===//

void StageLowering::emitPrologue(Emitter &emit, EntryOp entry) {
  if (entry.getStage() == Stage::Vertex || entry.getStage() == Stage::TessEval)
    zeroOutputs(emit, entry);
}

void StageLowering::finishFragment(Emitter &emit, EntryOp entry) {
  for (GlobalOp global :
       markFragments ? getOutputs(entry) : SmallVector<GlobalOp>()) {
    auto location =
        dyn_cast_if_present<IntegerAttr>(global.getDecoration("Location"));
    Type type = global.getType().getPointee();
    if (!location || !location.getValue().isZero() || !isa<VectorType>(type) ||
        !getElementTypeOrSelf(type).isFloat())
      continue;
    SmallVector<Attribute> magenta;
    for (uint32_t channel : llvm::seq(getPartCount(type).value_or(0)))
      magenta.push_back(
          emit.getFloatAttr(getElementTypeOrSelf(type), channel != 1));
    return emit.store(
        createConstant(emit, emit.getLoc(), type,
                       DenseElementsAttr::get(cast<VectorType>(type), magenta)),
        global);
  }
  TerminateOp::create(emit, Opcode::Kill);
}

void StageLowering::emitEpilogue(Emitter &emit, EntryOp entry,
                                 Workgroup *workgroup) {
  switch (entry.getStage()) {
  case Stage::Fragment:
    return emit.ifThen(state.hasFailed(emit),
                       [&] { finishFragment(emit, entry); });
  case Stage::Task:
    return launchMeshes(emit, entry, workgroup->poll(emit));
  case Stage::Mesh:
    return cullPrimitives(emit, entry, workgroup->poll(emit));
  case Stage::TaskNV:
  case Stage::MeshNV:
    return emit.ifThen(workgroup->poll(emit), [&] {
      for (StringRef name : {"TaskCountNV", "PrimitiveCountNV"})
        if (GlobalOp count = findOutput(entry, name).global)
          emit.store(emit.zero(count.getType().getPointee()), count);
    });
  default:
    return;
  }
}
