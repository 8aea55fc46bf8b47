// Lowers the body of one function. It builds the new body beside the old one
// in a single walk, so that no block is ever split.

#ifndef SHADERDIALECT_LIB_CONVERSION_FUNCTIONLOWERING_H
#define SHADERDIALECT_LIB_CONVERSION_FUNCTIONLOWERING_H

#include "InstructionBuilder.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::shader {

/// The one type that a function with these results returns; null for none.
Type getReturnType(TypeRange results, UpstreamTypes &types);

class FunctionLowering {
public:
  FunctionLowering(LoweringContext &lowering, spirv::FuncOp function)
      : lowering(lowering), function(function), builder(lowering, function) {}

  LogicalResult run(Block &body);

private:
  /// Whether control gets past what was lowered. If it does not, the current
  /// block has its terminator, or an error was reported.
  enum class Flow : uint8_t { Continues, Ends, Failed };

  /// A merge or continue block.
  struct Target {
    Block *block = nullptr;
    bool isReached = false;
  };

  /// A `spirv.mlir.selection` or `spirv.mlir.loop` that is being built.
  struct Construct {
    Operation *op = nullptr;
    /// The op that it is made from, and the one whose results it gives: the
    /// same, or the `shader.block` around it.
    Operation *source = nullptr;
    Operation *owner = nullptr;
    Target merge;
  };

  struct Loop : Construct {
    Block *header = nullptr;
    Target next;
    SmallVector<Value> initial;
    /// Whether a `shader.block` has `next` as its end.
    bool isContinued = false;
  };

  // LowerControlFlow.cpp
  Flow lowerOps(Block &block);
  Flow lowerOp(Operation *op);
  Flow lowerBlock(BlockOp block);
  Flow lowerContinuedBlock(BlockOp block);
  Flow lowerOnce(BlockOp block, bool asSwitch);
  Flow lowerIf(scf::IfOp op);
  Flow lowerConditionalBreak(scf::IfOp op, BreakOp jump, bool breaksIfTrue);
  Flow lowerTwoWay(Operation *op, Value condition, Region &first,
                   Region &second);
  Flow lowerSwitch(scf::IndexSwitchOp op, Operation *owner);
  Flow lowerWhile(scf::WhileOp op, Operation *owner);
  Flow lowerIteration(scf::WhileOp op, Loop &loop);
  Flow lowerInline(Block &block, ValueRange results);
  LogicalResult lowerArm(Region &region, Construct &construct);
  Flow lowerBreak(BreakOp op);
  Flow lowerReturn(Operation *op);
  Value selectByBranch(Operation *op, ValueRange operands);

  Construct beginSelection(Operation *source, Operation *owner);
  Loop beginLoop(Operation *source, Operation *owner, ValueRange initial);
  void addMerge(Construct &construct);
  Flow endConstruct(Construct &construct);
  Flow endLoop(Loop &loop);
  SmallVector<Value> getExitValues(Construct &construct, ValueRange results);
  void branch(Location loc, Target &target, ValueRange arguments);
  Block *addBlock();
  SmallVector<Value> carry(ValueRange values);
  Type getCarriedType(Type type);
  void mapCarried(ValueRange values, ValueRange carried);

  // LowerValues.cpp
  LogicalResult lowerValueOp(Operation *op);
  LogicalResult lowerInstruction(Operation *op, const GenericForm &form);
  void lowerCall(Operation *op, FlatSymbolRefAttr callee);
  Value lowerSelect(Operation *op);
  Value lowerIndexCast(Operation *op, bool isSigned);
  Value lowerSignedAtomic(Operation *op, const GenericForm &form);
  Value emitFor(Operation *op, const GenericForm &form, ValueRange operands);
  /// Whether `op` is made where it is used, and so lowers to nothing itself.
  static bool isLazy(Operation *op);
  Value lookup(Value value);
  SmallVector<Value> lookup(ValueRange values);
  Type convert(Type type) { return lowering.types.convert(type); }

  LoweringContext &lowering;
  spirv::FuncOp function;
  InstructionBuilder builder;
  DenseMap<Value, Value> mapping;
  /// Where the breaks of each `shader.block` go.
  DenseMap<Operation *, Target *> targets;
  unsigned nesting = 0;
  Loop *innermostLoop = nullptr;
  /// Null if a loop lies in between.
  Construct *innermostSwitch = nullptr;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CONVERSION_FUNCTIONLOWERING_H
