// Finds the use of a value that was never written, or that was read from an
// invocation which is not active.
//
// Copying such a value is legal and common, so it is followed to its uses, as
// in MemorySanitizer. Beside each scalar that may be undefined lies a *tag*:
// zero, or the number of the variable or shuffle where the undefinedness began.
// An integer that passes masks and shifts also has the bits that are *known* in
// spite of its tag. Whatever is not understood gives a defined result.
//
//   Origins     where undefinedness starts
//   Unwritten   proves that memory is written before it is read
//   Rules       how ops pass it on; Uses has those that must not get it
//   Reach       finds the values between an origin and a use
//   Instrument  gives those a shadow, with Propagate for arithmetic, and with
//               ShadowVariables and WorkgroupShadow for memory

#include "InsertUndefinedChecks.h"
#include "../Insert/Copies.h"
#include "Instrument.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/RequireSteps.h"
#include "ShaderDialect/Transforms/Variables.h"

namespace mlir::shader {
#define GEN_PASS_DEF_INSERTUNDEFINEDCHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;

static void remarkOn(ArrayRef<const Object *> objects, StringRef why) {
  for (const Object *object : objects) {
    GlobalOp global = object->global;
    Location loc = global ? global.getLoc() : object->root.getLoc();
    StringRef name = global ? global.getDisplayName() : getNameOf(loc);
    StringRef noun =
        object->isWorkgroup() ? "a workgroup variable" : "a variable";
    emitRemark(loc) << (name.empty() ? noun.str() : ("'" + name + "'").str())
                    << " is not checked in full for undefined values: " << why;
  }
}

static void remarkOnLostVariables(const Program &program) {
  SmallVector<const Object *> lost;
  for (const Object &object : program.getObjects())
    if (GlobalOp global = object.global; !program.isFollowed(object) &&
                                         !object.isParameter() &&
                                         !(global && global.getInitializer()))
      lost.push_back(&object);
  remarkOn(lost, "it may be written through a cooperative matrix, a passed or "
                 "computed pointer, or a block that overlaps it");
}

namespace {
struct InsertUndefinedChecks
    : shader::impl::InsertUndefinedChecksBase<InsertUndefinedChecks> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireSteps(
            module, {Step::ExpandOps, Step::Structurize, Step::LowerInterface,
                     Step::LowerGraphicsOps, Step::LowerMemRefs})))
      return signalPassFailure();
    Globals globals(module);
    std::string uninitMark = getCheckedMark(checks::kUninit.name);
    std::string laneMark = getCheckedMark(checks::kLane.name);
    bool findsUninit = uninit && !globals.hasString(uninitMark);
    bool findsLane = lane && !globals.hasString(laneMark);
    if (!findsUninit && !findsLane)
      return;
    // The code that writes reports copies much that it never wrote.
    if (hasSiteTable(module)) {
      emitRemark(module.getLoc(), "this module reports already, so it is not "
                                  "checked for undefined values");
      return;
    }
    if (!insert(globals, findsUninit, findsLane))
      return;
    if (findsUninit)
      globals.addString(uninitMark);
    if (findsLane)
      globals.addString(laneMark);
  }

  /// Returns whether anything needed a check.
  bool insert(Globals &globals, bool findsUninit, bool findsLane) {
    ModuleOp module = globals.getModule();
    // A shadow follows a load and a store, and a variable may then be promoted.
    checks::splitCopies(module, [](InstrOp copy) {
      auto getPointee = [&](unsigned operand) {
        return cast<PointerType>(copy->getOperand(operand).getType())
            .getPointee();
      };
      return getPointee(0) == getPointee(1) && isStorable(getPointee(0));
    });
    Origins origins(module);
    for (auto function : module.getOps<FunctionOpInterface>()) {
      if (findsUninit)
        origins.promote(function);
      else
        promoteVariables(function);
    }
    shader::CallGraph graph(module);
    Leaves leaves;
    Program program(graph, globals.getSymbols(), leaves);
    if (findsUninit) {
      origins.addUnwritten(program);
      remarkOnLostVariables(program);
    }
    if (findsLane)
      for (Operation *op : origins.addLanes(program))
        emitRemark(op->getLoc(),
                   "this read of another invocation is not checked: in a "
                   "fragment's quad, a helper may look inactive");

    Reach reach(program, origins);
    if (reach.isEmpty())
      return false;
    std::optional<uint64_t> limit;
    if (workgroupMemoryLimit >= 0)
      limit = workgroupMemoryLimit;
    ShadowVariables variables(program, origins, reach, globals);
    WorkgroupShadow workgroup(program, origins, reach, globals, limit);
    remarkOn(workgroup.getLeftOut(),
             "workgroup memory has no room for its shadow, or a size that "
             "specialization constants decide");
    instrument(program, origins, reach, variables, workgroup, goesOn);
    return true;
  }
};
} // namespace

std::unique_ptr<Pass> undefined::createPass(const CheckOptions &options) {
  InsertUndefinedChecksOptions own;
  own.uninit = llvm::is_contained(options.kinds, CheckKind::Uninit);
  own.lane = llvm::is_contained(options.kinds, CheckKind::Lane);
  own.goesOn = options.onFailure == OnFailure::Continue;
  if (options.workgroupMemoryLimit)
    own.workgroupMemoryLimit = *options.workgroupMemoryLimit;
  return createInsertUndefinedChecks(own);
}
