#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/Interface.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/StringSwitch.h"

#include <map>

namespace mlir::shader {
#define GEN_PASS_DEF_VERIFYSTAGES
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

//===----------------------------------------------------------------------===//
// Ops in their stages
//===----------------------------------------------------------------------===//

static bool launchesMeshes(Operation *op) {
  return isa<EmitMeshTasksOp>(op) || getOpcode(op) == Opcode::EmitMeshTasksEXT;
}

/// The stages that `op` needs, if that of `entry` is not among them.
static StringRef findMissingStage(Operation *op, EntryOp entry) {
  Stage stage = entry.getStage();
  Opcode opcode = getOpcode(op);
  if (launchesMeshes(op))
    return stage == Stage::Task ? "" : "task";
  if (isa<SetMeshOutputsOp>(op) || opcode == Opcode::SetMeshOutputsEXT)
    return stage == Stage::Mesh ? "" : "mesh";
  if (isa<BarrierOp>(op))
    return entry.hasWorkgroups() || stage == Stage::TessControl
               ? ""
               : "compute, task or mesh";
  if (stage == Stage::Fragment)
    return "";
  if (takesDerivative(op)) {
    DictionaryAttr modes = entry.getModesAttr();
    bool hasQuads =
        modes && llvm::any_of(modes, [](NamedAttribute mode) {
          return mode.getName().getValue().starts_with("DerivativeGroup");
        });
    return hasQuads ? "" : "fragment";
  }
  auto call = dyn_cast<GlslOp>(op);
  bool needsPixel =
      isa<DiscardOp>(op) || (call && call.interpolates()) ||
      isOneOf(opcode, Opcode::Kill, Opcode::TerminateInvocation,
              Opcode::DemoteToHelperInvocation, Opcode::IsHelperInvocationEXT,
              Opcode::GlslInterpolateAtCentroid,
              Opcode::GlslInterpolateAtSample, Opcode::GlslInterpolateAtOffset);
  return needsPixel ? "fragment" : "";
}

/// `callers` has the call by which each function was first reached.
static LogicalResult
refuseOp(Operation *op, EntryOp entry, StringRef needed,
         const DenseMap<Operation *, func::CallOp> &callers) {
  // A chain may be very long, and each note quotes a line.
  constexpr size_t mostNotes = 16;
  Opcode code = getOpcode(op);
  InFlightDiagnostic error =
      emitError(op->getLoc())
      << "'"
      << (code == Opcode::None ? op->getName().getStringRef()
                               : StringRef(grammar::getInstruction(code).name))
      << "' needs a " << needed << " shader, but '" << getFunctionName(entry)
      << "' is a " << stringifyStage(entry.getStage()) << " shader";
  if (isa<SampleOp>(op))
    error.attachNote() << "give it lod(...) or grad(...)";
  auto function = op->getParentOfType<FunctionOpInterface>();
  for (size_t count = 0; function != entry && count < mostNotes; ++count) {
    func::CallOp call = callers.lookup(function);
    error.attachNote(call.getLoc())
        << "'" << getFunctionName(function) << "' is called here";
    function = call->getParentOfType<FunctionOpInterface>();
  }
  return error;
}

static LogicalResult verifyOps(EntryOp entry, const shader::CallGraph &graph) {
  DenseMap<Operation *, func::CallOp> callers;
  for (FunctionOpInterface function : graph.findReachable(entry)) {
    for (func::CallOp call : graph.getCallsIn(function))
      callers.try_emplace(graph.getCallee(call), call);
    WalkResult result = function.walk([&](Operation *op) -> WalkResult {
      if (StringRef needed = findMissingStage(op, entry); !needed.empty())
        return refuseOp(op, entry, needed, callers);
      if (isa<SetMeshOutputsOp, EmitMeshTasksOp>(op) && function != entry)
        return emitError(op->getLoc())
               << "'" << op->getName()
               << "' must stand in the entry point itself";
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return failure();
  }
  return success();
}

static LogicalResult verifyModes(EntryOp entry) {
  for (NamedAttribute mode : NamedAttrList(entry.getModesAttr())) {
    auto needed =
        llvm::StringSwitch<std::optional<Stage>>(mode.getName())
            .Cases({"EarlyFragmentTests", "DepthReplacing", "DepthGreater",
                    "DepthLess", "DepthUnchanged", "OriginUpperLeft"},
                   Stage::Fragment)
            .Case("OutputPrimitivesEXT", Stage::Mesh)
            .Default(std::nullopt);
    if (needed && needed != entry.getStage() &&
        entry.getStage() != Stage::MeshNV)
      return emitError(entry.getLoc())
             << "only a " << stringifyStage(*needed) << " shader has the mode "
             << mode.getName().getValue();
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Task and mesh shaders
//===----------------------------------------------------------------------===//

/// Whether control can get to the end of `block`, past the ops that `ends`.
/// Sets `exit` to a way out that launches nothing.
static bool fallsThrough(Block &block, function_ref<bool(Operation *)> ends,
                         Operation *&exit) {
  for (Operation &op : block) {
    if (isa<ReturnOp, LeaveOp>(op))
      exit = &op;
    if (isJump(&op) || ends(&op))
      return false;
    bool anyFalls = op.getNumRegions() == 0;
    for (Region &region : op.getRegions())
      anyFalls |= region.empty() || fallsThrough(region.front(), ends, exit);
    auto labelled = dyn_cast<BlockOp>(op);
    bool runsOneRegion = isa<scf::IfOp, scf::IndexSwitchOp>(op) ||
                         (labelled && labelled.getLabel().use_empty());
    if (runsOneRegion && !anyFalls)
      return false;
  }
  return true;
}

static LogicalResult verifyTask(EntryOp entry, const shader::CallGraph &graph) {
  DenseSet<Operation *> launchers = graph.findUsers(launchesMeshes);
  auto ends = [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    return call && launchers.contains(graph.getCallee(call));
  };
  SetVector<Block *> reached;
  reached.insert(&entry.front());
  Operation *exit = nullptr;
  for (size_t next = 0; next < reached.size() && !exit; ++next)
    if (Block *block = reached[next]; fallsThrough(*block, ends, exit))
      reached.insert_range(block->getSuccessors());
  if (!exit)
    return success();
  InFlightDiagnostic error = emitError(
      exit->getLoc(), "a task shader must end in shader.emit_mesh_tasks");
  error.attachNote() << "to draw nothing, emit a grid of size zero";
  return error;
}

static LogicalResult verifyMesh(EntryOp entry) {
  std::optional<MeshLimits> limits = getMeshLimits(entry);
  if (!limits || limits->vertices < 1 || limits->primitives < 1)
    return emitError(
        entry.getLoc(),
        "a mesh shader needs its topology and limits of at least 1, "
        "such as triangles(vertices = 3, primitives = 1)");
  DominanceInfo dominance(entry);
  SetMeshOutputsOp previous;
  WalkResult result = entry.walk([&](SetMeshOutputsOp op) -> WalkResult {
    bool follows = previous && dominance.properlyDominates(previous, op);
    previous = op;
    if (!follows)
      return WalkResult::advance();
    return emitError(op.getLoc(),
                     "a mesh shader may set its outputs only once");
  });
  return failure(result.wasInterrupted());
}

static LogicalResult verifyEntry(EntryOp entry,
                                 const shader::CallGraph &graph) {
  if (failed(verifyModes(entry)) || failed(verifyOps(entry, graph)))
    return failure();
  Stage stage = entry.getStage();
  bool needsMeshes = stage == Stage::Task || stage == Stage::Mesh;
  for (unsigned index : llvm::seq(entry.getNumArguments()))
    needsMeshes |= entry.getParam(index).has(Qualifiers::PerPrimitive);
  if (needsMeshes && TargetAttr::lookup(entry).getSpirv() < 4)
    return emitError(entry.getLoc(),
                     "mesh shading needs --target-env=vulkan1.2 or later");
  if (stage == Stage::Task)
    return verifyTask(entry, graph);
  return stage == Stage::Mesh ? verifyMesh(entry) : success();
}

//===----------------------------------------------------------------------===//
// The stages of one draw
//===----------------------------------------------------------------------===//

static ParamAttr getParam(BlockArgument argument) {
  return cast<EntryOp>(argument.getOwner()->getParentOp())
      .getParam(argument.getArgNumber());
}

static SmallVector<BlockArgument> findParams(EntryOp entry, ParamKind kind) {
  return llvm::filter_to_vector(entry.getArguments(), [&](BlockArgument each) {
    return getParam(each).getKind() == kind;
  });
}

static InFlightDiagnostic refuse(BlockArgument argument) {
  return emitError(argument.getLoc())
         << "parameter '" << getParam(argument).getLabel().getValue() << "' ";
}

static LogicalResult disagree(BlockArgument argument, BlockArgument other,
                              StringRef what) {
  auto entry = cast<EntryOp>(other.getOwner()->getParentOp());
  InFlightDiagnostic error = refuse(argument)
                             << "disagrees with the "
                             << stringifyStage(entry.getStage())
                             << " shader about " << what;
  error.attachNote(other.getLoc())
      << "there '" << getParam(other).getLabel().getValue() << "' is "
      << other.getType();
  return error;
}

static LogicalResult verifyVaryings(EntryOp producer, EntryOp fragment) {
  auto getPlace = [](BlockArgument argument) {
    ArrayRef<uint32_t> numbers = getParam(argument).getNumbers();
    return std::pair(numbers.front(), numbers.size() > 1 ? numbers.back() : 0);
  };
  std::map<std::pair<uint32_t, uint32_t>, BlockArgument> outputs;
  for (BlockArgument output : findParams(producer, ParamKind::Output))
    outputs[getPlace(output)] = output;
  for (BlockArgument input : findParams(fragment, ParamKind::Input)) {
    auto found = outputs.find(getPlace(input));
    if (found == outputs.end()) {
      InFlightDiagnostic error = refuse(input)
                                 << "reads location " << getPlace(input).first
                                 << ", component " << getPlace(input).second
                                 << ", where no output of the "
                                 << stringifyStage(producer.getStage())
                                 << " shader starts";
      error.attachNote(producer.getLoc()) << "that shader is here";
      return error;
    }
    BlockArgument output = found->second;
    Type type = getContents(output.getType());
    if (producer.getStage() == Stage::Mesh)
      type = getPartType(type, 0);
    if (type != input.getType())
      return disagree(input, output, "its type");
    if (getParam(input).has(Qualifiers::PerPrimitive) !=
        getParam(output).has(Qualifiers::PerPrimitive))
      return disagree(input, output, "'per_primitive'");
  }
  return success();
}

static LogicalResult verifyPayloads(EntryOp task, EntryOp mesh) {
  SmallVector<BlockArgument> sent = findParams(task, ParamKind::Payload);
  for (BlockArgument received : findParams(mesh, ParamKind::Payload)) {
    if (sent.empty())
      return refuse(received) << "is a payload, but the task shader sends none";
    if (getContents(sent.front().getType()) != getContents(received.getType()))
      return disagree(received, sent.front(), "its type");
  }
  return success();
}

/// One host binds each descriptor and pushes each constant for all the stages.
static LogicalResult verifyHostData(ArrayRef<EntryOp> entries) {
  const Qualifiers layouts = Qualifiers::Std140 | Qualifiers::Std430 |
                             Qualifiers::Scalar | Qualifiers::Descriptors;
  auto describe = [&](BlockArgument argument) {
    ParamAttr param = getParam(argument);
    auto pointer = dyn_cast<PointerType>(argument.getType());
    return std::tuple(param.getKind(), param.getNumbers(),
                      param.getQualifiers() & layouts,
                      pointer ? pointer.getPointee() : argument.getType());
  };
  llvm::StringMap<BlockArgument> owners;
  for (EntryOp entry : entries) {
    for (BlockArgument argument : entry.getArguments()) {
      ParamAttr param = getParam(argument);
      ArrayRef<uint32_t> numbers = param.getNumbers();
      std::string what;
      if (param.getKind() == ParamKind::PushConstant)
        what = "the push constant '" + param.getLabel().str() + "'";
      else if (llvm::is_contained({ParamKind::Storage, ParamKind::Uniform,
                                   ParamKind::Resource},
                                  param.getKind()))
        what = ("binding " + Twine(numbers[0]) + ":" + Twine(numbers[1])).str();
      else
        continue;
      BlockArgument owner = owners.try_emplace(what, argument).first->second;
      if (describe(owner) != describe(argument))
        return disagree(argument, owner, what);
    }
  }
  return success();
}

static LogicalResult verifyDraw(const DrawStages &stages) {
  // An entry point that lists globals has an interface beyond its parameters.
  auto isTyped = [](EntryOp entry) { return entry && !entry.getInterface(); };
  EntryOp producer = stages.vertex ? stages.vertex : stages.mesh;
  if (isTyped(producer) && stages.fragment &&
      failed(verifyVaryings(producer, stages.fragment)))
    return failure();
  if (isTyped(stages.task) && stages.mesh &&
      failed(verifyPayloads(stages.task, stages.mesh)))
    return failure();
  SmallVector<EntryOp> entries{stages.task, producer, stages.fragment};
  llvm::erase(entries, EntryOp());
  return verifyHostData(entries);
}

namespace {
struct VerifyStages : shader::impl::VerifyStagesBase<VerifyStages> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    markAllAnalysesPreserved();
    if (isImported(module))
      return;
    shader::CallGraph graph(module);
    for (auto entry : module.getOps<EntryOp>())
      if (failed(verifyEntry(entry, graph)))
        return signalPassFailure();
    if (std::optional<DrawStages> stages = findDrawStages(module);
        stages && failed(verifyDraw(*stages)))
      signalPassFailure();
  }
};
} // namespace
