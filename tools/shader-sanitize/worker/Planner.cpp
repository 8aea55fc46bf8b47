// Every call is inlined, and what crosses control flow goes through variables.

#include "Planner.h"
#include "Memory.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Report/Message.h"
#include "ShaderDialect/Report/Tables.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

namespace shaderdialect::layer::proof {

/// With all calls inlined.
constexpr size_t kMostOps = 200000;

namespace {
/// The end of a block or a function, and the variables of its results.
struct Target {
  uint32_t label = 0, variables = 0;
};

class Planner {
public:
  Planner(const shader::CallGraph &graph, EntryOp entry)
      : graph(graph), entry(entry), values(writer),
        memory(writer, values, entry) {}

  Plan run() {
    for (Operation *callback : graph.getCallbacks()) {
      memory.escapeWritesOf(callback);
      callback->walk([&](Operation *op) {
        if (isa<AbortOp, AssertOp, CheckIndexOp, ExpectOp, PrintOp>(op))
          writer.giveUp();
      });
    }
    for (Value argument : entry.getArguments())
      values.set(argument, values.makeUnknown(argument.getType()));
    writer.block([&](uint32_t label) {
      end = function = {label, 0};
      translate(entry.front());
    });
    return writer.finish();
  }

private:
  uint32_t addVariables(TypeRange types) {
    uint32_t count = 0;
    for (Type type : types)
      count += values.getWidths(type).size();
    return writer.addVariables(count);
  }

  void send(ValueRange sources, uint32_t variable) {
    for (Value source : sources) {
      memory.escape(source);
      for (Register leaf : values.get(source))
        writer.set(variable++, leaf);
    }
  }

  void receive(ValueRange targets, uint32_t variable) {
    for (Value target : targets)
      values.set(target,
                 llvm::map_to_vector<4>(values.getWidths(target.getType()),
                                        [&](uint8_t bits) {
                                          return writer.get(variable++, bits);
                                        }));
  }

  void jump(Target target, ValueRange results) {
    send(results, target.variables);
    writer.leave(target.label);
  }

  /// Translates all but the terminator.
  void translate(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (++ops > kMostOps)
        writer.giveUp();
      if (writer.isInVain())
        return;
      translate(&op);
    }
  }

  /// The same, and sends what the block yields to variables.
  void translate(Region &region, uint32_t variables) {
    if (region.empty())
      return;
    translate(region.front());
    if (!writer.isInVain())
      send(region.front().back().getOperands(), variables);
  }

  void translateIf(scf::IfOp op) {
    Register condition = values.getScalar(op.getCondition());
    // The guard of an access holds, or else the proof has failed already.
    if (condition == writer.constant(1, 1)) {
      translate(*op.thenBlock());
      if (writer.isInVain())
        return;
      for (auto [result, value] :
           llvm::zip_equal(op.getResults(), op.thenYield().getOperands())) {
        memory.escape(value);
        values.set(result, values.get(value));
      }
      return;
    }
    uint32_t results = addVariables(op.getResultTypes());
    writer.branch(
        condition, [&] { translate(op.getThenRegion(), results); },
        [&] { translate(op.getElseRegion(), results); });
    receive(op.getResults(), results);
  }

  void translateSwitch(scf::IndexSwitchOp op) {
    Register selector = values.getScalar(op.getArg());
    uint32_t results = addVariables(op.getResultTypes());
    writer.block([&](uint32_t label) {
      for (auto [number, arm] :
           llvm::zip_equal(op.getCases(), op.getCaseRegions())) {
        Region &region = arm;
        writer.branch(
            writer.apply(Op::Equal, {selector, writer.constant(number, 64)}),
            [&] {
              translate(region, results);
              writer.leave(label);
            },
            [] {});
      }
      translate(op.getDefaultRegion(), results);
    });
    receive(op.getResults(), results);
  }

  void translateWhile(scf::WhileOp op) {
    uint32_t carried = addVariables(op.getInits().getTypes());
    uint32_t results = addVariables(op.getResultTypes());
    send(op.getInits(), carried);
    writer.block([&](uint32_t label) {
      writer.loop([&] {
        receive(op.getBeforeArguments(), carried);
        translate(*op.getBeforeBody());
        if (writer.isInVain())
          return;
        scf::ConditionOp test = op.getConditionOp();
        writer.branch(
            values.getScalar(test.getCondition()), [] {},
            [&] { jump({label, results}, test.getArgs()); });
        for (auto [argument, value] :
             llvm::zip_equal(op.getAfterArguments(), test.getArgs()))
          values.set(argument, values.get(value));
        translate(op.getAfter(), carried);
      });
    });
    receive(op.getResults(), results);
  }

  void translateBlock(BlockOp op) {
    uint32_t results = addVariables(op.getResultTypes());
    writer.block([&](uint32_t label) {
      targets[op] = {label, results};
      translate(op->getRegion(0), results);
    });
    receive(op.getResults(), results);
  }

  void translateCall(func::CallOp op) {
    func::FuncOp callee = graph.getCallee(op);
    if (!callee || callee.isExternal())
      return writer.giveUp();
    for (auto [parameter, value] :
         llvm::zip_equal(callee.getArguments(), op.getOperands())) {
      values.set(parameter, values.get(value));
      memory.pass(value, parameter);
    }
    uint32_t results = addVariables(op.getResultTypes());
    writer.block([&](uint32_t label) {
      Target caller = std::exchange(function, {label, results});
      translate(callee.getBody(), results);
      function = caller;
    });
    receive(op.getResults(), results);
  }

  /// Keeps what the layer says if the descriptor is destroyed after a proof.
  void describeDescriptor(Operation *check, StringRef message) {
    std::optional<Input> input = matchState(check->getOperands().back());
    if (!input)
      return;
    std::string lead = report::parseMessage(message).texts.front();
    if (!StringRef(lead).ends_with(report::kStateLead))
      return;
    input->message = report::explainDescriptorState(
        lead + std::to_string(report::kDestroyed));
    input->frame.function =
        getFunctionName(check->getParentOfType<FunctionOpInterface>());
    if (auto place = check->getLoc()->findInstanceOf<FileLineColRange>()) {
      input->frame.file = place.getFilename().str();
      input->frame.line = place.getStartLine();
      input->frame.column = place.getStartColumn();
    }
    writer.input(*input);
  }

  void translate(Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([&](scf::IfOp branch) { translateIf(branch); })
        .Case([&](scf::IndexSwitchOp choice) { translateSwitch(choice); })
        .Case([&](scf::WhileOp loop) { translateWhile(loop); })
        .Case([&](BlockOp block) { translateBlock(block); })
        .Case([&](func::CallOp call) { translateCall(call); })
        .Case([&](BreakOp leave) {
          jump(targets.at(leave.getTarget()), leave.getValues());
        })
        .Case([&](LeaveOp leave) { jump(function, leave.getValues()); })
        .Case<AbortOp, TerminateOp>([&](Operation *) {
          if (getOpcode(op) != Opcode::Unreachable)
            writer.check(writer.constant(0, 1));
          jump(end, {});
        })
        .Case<AssertOp, ExpectOp>([&](auto check) {
          describeDescriptor(check, check.getMessage());
          writer.check(values.getScalar(check.getCondition()));
          for (Value passed : op->getResults())
            values.set(passed, {writer.constant(1, 1)});
        })
        .Case([&](CheckIndexOp check) {
          writer.check(
              writer.apply(Op::Less, {values.getScalar(check.getIndex()),
                                      values.getScalar(check.getLength())}));
        })
        .Default([&](Operation *) {
          if (op->getNumRegions() != 0 || isa<PrintOp, HostAtomicOp>(op))
            return writer.giveUp();
          if (memory.translate(op))
            return;
          for (Value operand : op->getOperands())
            memory.escape(operand);
          values.compute(op);
        });
  }

  const shader::CallGraph &graph;
  EntryOp entry;
  PlanWriter writer;
  Values values;
  Memory memory;
  DenseMap<Operation *, Target> targets;
  /// Of the function that is being translated, and of the entry point.
  Target function, end;
  size_t ops = 0;
};
} // namespace

Plan makePlan(ModuleOp module) {
  shader::CallGraph graph(module);
  assert(llvm::hasSingleElement(module.getOps<EntryOp>()));
  return Planner(graph, *module.getOps<EntryOp>().begin()).run();
}

} // namespace shaderdialect::layer::proof
