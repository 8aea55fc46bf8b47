#include "Subgroups.h"
#include "ShaderDialect/Analysis/Uniformity.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::shader;

bool mlir::shader::needsWholeSubgroup(Operation *op) {
  if (!isa<InstrOp>(op))
    return false;
  Semantics semantics = getSemantics(op);
  return semantics.needsWholeScope &&
         semantics.convergence == Convergence::Subgroup;
}

/// The number of active invocations in the subgroup for which `counts` holds.
static Value countInvocations(Emitter &emit, Value counts) {
  Type word = emit.getI32Type();
  Attribute scope =
      emit.getI32IntegerAttr(static_cast<int32_t>(spv::Scope::Subgroup));
  Attribute operand = emit.getUnitAttr();
  Value ballot = InstrOp::create(emit, VectorType::get(4, word),
                                 Opcode::GroupNonUniformBallot, counts,
                                 emit.getArrayAttr({scope, operand}))
                     .getResult();
  return InstrOp::create(
             emit, word, Opcode::GroupNonUniformBallotBitCount, ballot,
             emit.getArrayAttr({scope, emit.getStringAttr("Reduce"), operand}))
      .getResult();
}

static GlobalOp getFirstCount(Emitter &emit, FailureState &state) {
  return state.get("subgroup", emit.getI32Type());
}

namespace {
/// Finds the ops that need a count: those at which the subgroup is not known to
/// be *intact*, that is, to have lost no invocation to a failure.
class GuardFinder {
public:
  GuardFinder(FunctionOpInterface function, const Subgroups::Setting &setting)
      : setting(setting) {
    // A jump may lead to an abort further on, so the ops that it leaves may
    // lose an invocation too.
    function.walk([&](Operation *op) {
      Operation *end = function;
      if (auto jump = dyn_cast<BreakOp>(op))
        end = jump.getTarget();
      else if (!isJump(op) && !setting.mayFail(op))
        return;
      for (; op != end; op = op->getParentOp())
        mayLose.insert(op);
    });
    visit(function.front(), isa<EntryOp>(function));
  }

  SmallVector<Operation *> found;

private:
  void visit(Block &block, bool isIntact) {
    for (Operation &op : block) {
      if (needsWholeSubgroup(&op)) {
        if (!isIntact)
          found.push_back(&op);
        isIntact = true;
      } else if (isCollective(&op)) {
        isIntact |= setting.barriersStop && !isWorkgroupReduction(&op);
      } else {
        // The whole subgroup takes the same copy of a versioned loop, so a
        // failure in one copy does not affect the other.
        bool wasIntact = isIntact;
        isIntact &= !mayLose.contains(&op);
        bool isVersioned =
            isa<scf::IfOp>(op) &&
            getDialect(&op).getVersionedAttrHelper().isAttrPresent(&op);
        for (Region &region : op.getRegions())
          if (!region.empty())
            visit(region.front(), isVersioned ? wasIntact : isIntact);
      }
    }
  }

  const Subgroups::Setting &setting;
  DenseSet<Operation *> mayLose;
};
} // namespace

void Subgroups::guard(FunctionOpInterface function, const Setting &setting) {
  GuardFinder finder(function, setting);
  for (Operation *op : finder.found) {
    Emitter emit(op);
    Value present = countInvocations(emit, setting.goesOn ? state.isAlive(emit)
                                                          : emit.boolean(true));
    emit.ifThen(emit.below(present, emit.load(getFirstCount(emit, state))),
                [&] { AbortOp::create(emit, "", ValueRange()); });
    guarded.insert(function);
  }
}

void Subgroups::initialize(Emitter &emit) {
  Value present = countInvocations(emit, emit.boolean(true));
  emit.store(present, getFirstCount(emit, state));
}
