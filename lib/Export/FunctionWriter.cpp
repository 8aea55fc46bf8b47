// Flattens the regions of a `spirv.func` into blocks. A construct's header
// continues the block that it stands in, and what follows it continues its
// merge block.

#include "ModuleWriter.h"
#include "ShaderDialect/Conversion/SPIRVExtension.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <deque>

using namespace mlir;
using namespace mlir::shader;

constexpr Limit kNesting{"levels of nested control flow", kMaxNesting};
constexpr Limit kCaseCount{"cases in a switch", 16383};
constexpr Limit kLocalCount{"local variables", 524287};
constexpr Limit kIndexCount{"indices in an access", 255};
constexpr Limit kArgumentCount{"arguments in a call", 255};

namespace {
class FunctionWriter {
public:
  explicit FunctionWriter(ModuleWriter &module) : module(module) {}

  void run(spirv::FuncOp function, uint32_t id);

private:
  struct Edge {
    uint32_t from;
    SmallVector<ValueInfo, 1> arguments;
  };

  struct Target {
    uint32_t label = 0;
    bool isWritten = false;
    SmallVector<Edge, 2> incoming;
  };

  Section &code() { return chunks.back(); }
  ValueInfo lookup(Value value);
  Target &getTarget(Block *block);
  uint32_t addEdge(Block *block, ValueRange arguments);
  void startBlock(uint32_t id);
  void writeLine(Location loc);
  void checkChoice(const TypeInfo &type);
  void writePhi(Section &section, const ValueInfo &result, const Target &target,
                unsigned index);
  void writeBlock(Block &block);
  void writeOps(Block &block);
  void writeOp(Operation *op);
  void writeSelection(spirv::SelectionOp op);
  void writeLoop(spirv::LoopOp op);
  void writeMerge(Operation *construct, spv::Op opcode, Words words,
                  uint32_t control);
  void writeConditional(spirv::BranchConditionalOp op);
  void writeSwitch(spirv::SwitchOp op);
  void writeInstruction(Operation *op);
  void writeControl(Words &words, Operation *holder, uint32_t control,
                    spv::Op opcode);

  ModuleWriter &module;
  /// The body in pieces: the variables and the phis of each loop header are
  /// known only after the code that follows them.
  std::deque<Section> chunks;
  Section variables;
  size_t variableCount = 0;
  uint32_t label = 0;
  unsigned nesting = 0;
  FileLineColRange line;
  DenseMap<Value, ValueInfo> values;
  DenseMap<Block *, Target> targets;
  /// Blocks with only a jump, which their one predecessor makes in their place.
  DenseSet<Block *> skipped;
};
} // namespace

ValueInfo FunctionWriter::lookup(Value value) {
  auto found = values.find(value);
  if (found != values.end())
    return found->second;
  module.error() << "a block must come after the blocks that dominate it";
  return {0, module.getType({})};
}

void FunctionWriter::writeLine(Location loc) {
  module.loc = loc;
  if (!module.options.debugInfo)
    return;
  // The walk meets a call site's callee first, which is the innermost frame.
  auto place = loc->findInstanceOf<FileLineColRange>();
  if (place == line)
    return;
  line = place;
  if (place)
    module.emit(code(), spv::Op::OpLine,
                {module.getSource(place.getFilename()), place.getStartLine(),
                 place.getStartColumn()});
  else
    module.emit(code(), spv::Op::OpNoLine, {});
}

//===----------------------------------------------------------------------===//
// Blocks
//===----------------------------------------------------------------------===//

FunctionWriter::Target &FunctionWriter::getTarget(Block *block) {
  Target &target = targets[block];
  if (target.label == 0)
    target.label = module.newId();
  return target;
}

uint32_t FunctionWriter::addEdge(Block *block, ValueRange arguments) {
  Edge edge{label, {}};
  for (Value argument : arguments)
    edge.arguments.push_back(lookup(argument));
  Target &target = getTarget(block);
  if (target.isWritten)
    module.error() << "only a loop's continue block can branch backwards";
  if (target.incoming.empty() || target.incoming.back().from != label)
    target.incoming.push_back(std::move(edge));
  else if (!llvm::equal(edge.arguments, target.incoming.back().arguments,
                        [](const ValueInfo &a, const ValueInfo &b) {
                          return a.id == b.id;
                        }))
    module.error() << "two edges to one block must pass the same values";
  return target.label;
}

void FunctionWriter::startBlock(uint32_t id) {
  label = id;
  line = {};
  module.emit(code(), spv::Op::OpLabel, id);
}

void FunctionWriter::checkChoice(const TypeInfo &type) {
  if (!module.features.addChoice(type))
    module.error() << "Vulkan cannot choose between values of type "
                   << type.type << " at run time";
}

void FunctionWriter::writePhi(Section &section, const ValueInfo &result,
                              const Target &target, unsigned index) {
  Words words{result.type.id, result.id};
  for (const Edge &edge : target.incoming)
    words.append({edge.arguments[index].id, edge.from});
  checkChoice(result.type);
  module.emit(section, spv::Op::OpPhi, words);
}

/// For any block but a loop's header, so that all its predecessors are known.
void FunctionWriter::writeBlock(Block &block) {
  if (skipped.contains(&block) || module.hasFailed())
    return;
  Target &target = getTarget(&block);
  target.isWritten = true;
  startBlock(target.label);
  auto merge = dyn_cast<spirv::MergeOp>(block.front());
  module.loc = block.front().getLoc();
  DictionaryAttr decorations = merge ? getDecorations(merge) : DictionaryAttr();
  for (BlockArgument argument : block.getArguments()) {
    unsigned index = argument.getArgNumber();
    if (target.incoming.empty()) {
      values[argument] = argument.use_empty() ||
                                 isa<NoneType>(argument.getType()) ||
                                 (merge && block.getParentOp()->use_empty())
                             ? ValueInfo()
                             : module.getUndef(argument.getType());
      continue;
    }
    // An argument that is the same on every edge needs no phi.
    ValueInfo value = target.incoming.front().arguments[index];
    if (decorations || llvm::any_of(target.incoming, [&](const Edge &edge) {
          return edge.arguments[index].id != value.id;
        })) {
      value = {module.newId(), value.type};
      value.isNonUniform = decorations && decorations.contains("NonUniform");
      writePhi(code(), value, target, index);
      module.decorate(value.id, decorations);
    }
    values[argument] = value;
  }
  writeOps(block);
}

void FunctionWriter::writeOps(Block &block) {
  for (Operation &op : block)
    if (!module.hasFailed())
      writeOp(&op);
}

//===----------------------------------------------------------------------===//
// Constructs
//===----------------------------------------------------------------------===//

/// Appends the control mask of `opcode`: that of `holder`, or else `control`.
void FunctionWriter::writeControl(Words &words, Operation *holder,
                                  uint32_t control, spv::Op opcode) {
  ArrayAttr list = getDialect(holder).getControlAttrHelper().getAttr(holder);
  if (!list) {
    words.push_back(control);
    return;
  }
  ArrayRef<grammar::Operand> operands =
      grammar::findInstruction(static_cast<uint32_t>(opcode))->operands;
  module.encode(words,
                opcode == spv::Op::OpFunction ? operands.take_front()
                                              : operands.take_back(),
                list.getValue());
}

void FunctionWriter::writeMerge(Operation *construct, spv::Op opcode,
                                Words words, uint32_t control) {
  writeControl(words, &construct->getRegion(0).back().back(), control, opcode);
  module.emit(code(), opcode, words);
}

void FunctionWriter::writeSelection(spirv::SelectionOp op) {
  Block &header = *op.getHeaderBlock();
  for (Operation &inner : header.without_terminator())
    writeOp(&inner);
  writeLine(header.back().getLoc());
  if (isa<spirv::BranchConditionalOp, spirv::SwitchOp>(header.back()))
    writeMerge(op, spv::Op::OpSelectionMerge,
               {getTarget(op.getMergeBlock()).label},
               static_cast<uint32_t>(op.getSelectionControl()));
  writeOp(&header.back());
  for (Block &block : llvm::drop_begin(op.getBody()))
    writeBlock(block);
}

void FunctionWriter::writeLoop(spirv::LoopOp op) {
  Block &header = *op.getHeaderBlock();
  writeOps(*op.getEntryBlock());
  if (module.hasFailed())
    return;
  startBlock(getTarget(&header).label);
  for (auto [argument, initial] :
       llvm::zip(header.getArguments(),
                 getTarget(&header).incoming.front().arguments))
    values[argument] = {module.newId(), initial.type};
  Section &phis = chunks.emplace_back();
  chunks.emplace_back();

  auto writeLoopMerge = [&](Location loc) {
    writeLine(loc);
    uint32_t merge = getTarget(op.getMergeBlock()).label;
    writeMerge(op, spv::Op::OpLoopMerge,
               {merge, getTarget(op.getContinueBlock()).label},
               static_cast<uint32_t>(op.getLoopControl()));
  };
  // The merge instruction must stand in the header, straight before a branch.
  if (isa<spirv::BranchOp, spirv::BranchConditionalOp>(header.back()) &&
      llvm::none_of(header, llvm::IsaPred<spirv::SelectionOp, spirv::LoopOp>)) {
    for (Operation &inner : header.without_terminator())
      writeOp(&inner);
    writeLoopMerge(header.back().getLoc());
    writeOp(&header.back());
  } else {
    writeLoopMerge(op.getLoc());
    uint32_t body = module.newId();
    module.emit(code(), spv::Op::OpBranch, body);
    startBlock(body);
    writeOps(header);
  }
  for (Block &block : llvm::drop_begin(op.getBody(), 2))
    writeBlock(block);
  module.loc = op.getLoc();
  for (BlockArgument argument : header.getArguments())
    writePhi(phis, lookup(argument), getTarget(&header),
             argument.getArgNumber());
}

void FunctionWriter::writeConditional(spirv::BranchConditionalOp op) {
  Block *block = op->getBlock();
  // Without a merge instruction, one target must be the way out of a construct.
  bool needsExit =
      !(block->isEntryBlock() && isa<spirv::SelectionOp>(op->getParentOp()));
  Words words{lookup(op.getCondition()).id};
  for (unsigned index : {0, 1}) {
    Block *target = op->getSuccessor(index);
    Operation *first = &target->front();
    if (needsExit && ext::isJump(first) && target->args_empty() &&
        target->getSinglePredecessor()) {
      needsExit = false;
      skipped.insert(target);
      words.push_back(addEdge(ext::getJumpTarget(first), first->getOperands()));
      continue;
    }
    words.push_back(addEdge(target, index == 0 ? op.getTrueTargetOperands()
                                               : op.getFalseTargetOperands()));
  }
  if (ArrayAttr weights = op.getBranchWeightsAttr())
    for (auto weight : weights.getAsRange<IntegerAttr>())
      encodeNumber(words, weight);
  module.emit(code(), spv::Op::OpBranchConditional, words);
}

void FunctionWriter::writeSwitch(spirv::SwitchOp op) {
  module.check(kCaseCount, op.getTargets().size());
  Words words{lookup(op.getSelector()).id,
              addEdge(op.getDefaultTarget(), op.getDefaultOperands())};
  if (DenseIntElementsAttr literals = op.getLiteralsAttr()) {
    for (auto [literal, target, arguments] :
         llvm::zip(literals.getValues<IntegerAttr>(), op.getTargets(),
                   op.getTargetOperands())) {
      encodeNumber(words, literal);
      words.push_back(addEdge(target, arguments));
    }
  }
  module.emit(code(), spv::Op::OpSwitch, words);
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

void FunctionWriter::writeInstruction(Operation *op) {
  std::optional<GenericForm> form = module.upstream.describe(op);
  if (!form) {
    module.error() << "'" << op->getName() << "' cannot be exported";
    return;
  }
  const grammar::Instruction &instruction = *form->instruction;
  spv::Op opcode = instruction.set.empty()
                       ? static_cast<spv::Op>(instruction.opcode)
                       : spv::Op::OpExtInst;
  Value result = op->getNumResults() != 0 ? op->getResult(0) : Value();
  if (result && opcode == spv::Op::OpUndef) {
    values[result] = module.getUndef(result.getType());
    return;
  }
  auto operands = llvm::map_to_vector<4>(
      op->getOperands(), [&](Value value) { return lookup(value); });
  DictionaryAttr decorations = getDecorations(op);
  ValueInfo info;
  info.isNonUniform = decorations && decorations.contains("NonUniform");
  Words words;
  if (instruction.hasType) {
    info.type = module.getType(result ? result.getType() : Type());
    words.push_back(info.type.id);
  }
  // Two spellings of one type need no cast.
  if (result && opcode == spv::Op::OpBitcast && operands.size() == 1 &&
      operands.front().type.id == info.type.id) {
    opcode = spv::Op::OpCopyObject;
    if (!decorations) {
      values[result] = operands.front();
      return;
    }
  }
  if (instruction.hasResult)
    words.push_back(info.id = module.newId());
  if (opcode == spv::Op::OpExtInst)
    words.append(
        {module.getInstructionSet(instruction.set), instruction.opcode});

  size_t start = words.size();
  module.require(instruction.name, instruction.requirements);
  module.encode(words, instruction.operands, form->list, operands);
  if (module.hasFailed())
    return;
  module.features.addInstruction(*form, info, operands);
  size_t count = words.size() - start;
  if (opcode == spv::Op::OpAccessChain ||
      opcode == spv::Op::OpInBoundsAccessChain ||
      opcode == spv::Op::OpCompositeExtract)
    module.check(kIndexCount, count - 1);
  else if (opcode == spv::Op::OpCompositeInsert)
    module.check(kIndexCount, count - 2);
  else if (opcode == spv::Op::OpFunctionCall)
    module.check(kArgumentCount, count - 1);
  else if (opcode == spv::Op::OpExtInst)
    module.check(kArgumentCount, count);
  else if (opcode == spv::Op::OpSelect)
    checkChoice(info.type);
  else if (opcode == spv::Op::OpReturnValue &&
           isa_and_present<PointerType>(
               op->getNumOperands() ? operands.front().type.type : Type()))
    checkChoice(operands.front().type);

  auto pointer = dyn_cast_if_present<PointerType>(info.type.type);
  if (opcode == spv::Op::OpVariable && pointer) {
    module.check(kLocalCount, ++variableCount);
    module.features.addVariable(pointer, module.getType(pointer.getPointee()));
    module.addName(info.id, getNameOf(op->getLoc()));
    module.emit(variables, opcode, words);
  } else {
    writeLine(op->getLoc());
    module.emit(code(), opcode, words);
  }
  if (info.id != 0)
    module.decorate(info.id, decorations);
  if (result)
    values[result] = info;
}

void FunctionWriter::writeOp(Operation *op) {
  module.loc = op->getLoc();
  auto define = [&](const ValueInfo &info) { values[op->getResult(0)] = info; };
  auto writeBranch = [&](Block *target) {
    writeLine(op->getLoc());
    module.emit(code(), spv::Op::OpBranch, addEdge(target, op->getOperands()));
  };
  auto enter = [&](function_ref<void()> write) {
    llvm::SaveAndRestore deeper(nesting, nesting + 1);
    if (!op->getRegion(0).empty() && module.check(kNesting, nesting))
      write();
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case<spirv::ConstantOp, ext::ConstantOp>([&](auto constant) {
        if (!op->use_empty())
          define(module.getConstant(constant.getType(), constant.getValue()));
      })
      .Case([&](spirv::AddressOfOp use) {
        define(module.getSymbol(use.getVariableAttr().getAttr()));
      })
      .Case([&](spirv::ReferenceOfOp use) {
        define(module.getSymbol(use.getSpecConstAttr().getAttr()));
      })
      .Case([&](ext::GetOp use) {
        ValueInfo value = module.getSymbol(use.getSymbolAttr().getAttr());
        if (value.type.id != module.getType(use.getType()).id)
          module.error() << use.getSymbolAttr() << " is not of type "
                         << use.getType();
        define(value);
      })
      .Case([&](ext::CarryOp carry) {
        ValueInfo value = lookup(carry.getSource());
        // Only a block that nothing reaches has arguments without a value.
        define(value.id != 0 || isa<NoneType>(carry.getType())
                   ? value
                   : module.getUndef(carry.getType()));
      })
      .Case([&](spirv::SelectionOp selection) {
        enter([&] { writeSelection(selection); });
      })
      .Case([&](spirv::LoopOp loop) { enter([&] { writeLoop(loop); }); })
      .Case([&](spirv::MergeOp) {
        for (auto [result, value] :
             llvm::zip(op->getParentOp()->getResults(), op->getOperands())) {
          ValueInfo info = lookup(value);
          values[result] = info;
        }
      })
      .Case([&](spirv::BranchOp branch) { writeBranch(branch.getTarget()); })
      .Case<ext::BreakOp, ext::ContinueOp, ext::BreakSwitchOp>(
          [&](Operation *) { writeBranch(ext::getJumpTarget(op)); })
      .Case([&](spirv::BranchConditionalOp branch) {
        writeLine(op->getLoc());
        writeConditional(branch);
      })
      .Case([&](spirv::SwitchOp branch) { writeSwitch(branch); })
      .Default([&](Operation *) { writeInstruction(op); });
}

void FunctionWriter::run(spirv::FuncOp function, uint32_t id) {
  if (function.isExternal()) {
    module.loc = function.getLoc();
    module.error() << "function '" << function.getName() << "' has no body";
    return;
  }
  chunks.emplace_back();
  writeLine(function.getLoc());
  FunctionType type = function.getFunctionType();
  TypeInfo returned =
      module.getType(type.getNumResults() ? type.getResult(0) : Type());
  module.features.addArithmetic(returned);
  Words words{returned.id, id};
  writeControl(words, function,
               static_cast<uint32_t>(function.getFunctionControl()),
               spv::Op::OpFunction);
  words.push_back(module.getFunctionType(type));
  module.emit(code(), spv::Op::OpFunction, words);
  module.decorate(id, getDecorations(function));

  StringAttr decorations =
      getDialect(function).getDecorationsAttrHelper().getName();
  for (BlockArgument argument : function.getArguments()) {
    ValueInfo info{module.newId(), module.getType(argument.getType())};
    module.features.addArithmetic(info.type);
    module.emit(code(), spv::Op::OpFunctionParameter, {info.type.id, info.id});
    module.addName(info.id, getNameOf(argument.getLoc()));
    module.decorate(info.id, function.getArgAttrOfType<DictionaryAttr>(
                                 argument.getArgNumber(), decorations));
    values[argument] = info;
  }
  startBlock(module.newId());
  Section &start = chunks.emplace_back();
  chunks.emplace_back();
  writeOps(function.front());
  for (Block &block : llvm::drop_begin(function.getBody()))
    writeBlock(block);
  module.emit(code(), spv::Op::OpFunctionEnd, {});
  start = std::move(variables);
  for (const Section &chunk : chunks)
    llvm::append_range(module.functions, chunk);
}

void mlir::shader::writeFunction(ModuleWriter &writer, spirv::FuncOp function,
                                 uint32_t id) {
  FunctionWriter(writer).run(function, id);
}
