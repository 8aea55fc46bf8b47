#include "ShaderDialect/IR/OperandList.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::shader;

static void appendYield(Block &block, Location loc) {
  OpBuilder builder(loc.getContext());
  block.push_back(YieldOp::create(builder, loc, ValueRange()));
}

void BlockOp::build(OpBuilder &builder, OperationState &state,
                    TypeRange resultTypes) {
  state.addTypes(resultTypes);
  Block &body = state.addRegion()->emplaceBlock();
  body.addArgument(builder.getType<LabelType>(), state.location);
  if (resultTypes.empty())
    appendYield(body, state.location);
}

ParseResult BlockOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::Argument label;
  label.type = LabelType::get(parser.getContext());
  Region &region = *state.addRegion();
  if (parser.parseArgument(label) ||
      parser.parseOptionalArrowTypeList(state.types) ||
      parser.parseRegion(region, label) ||
      parser.parseOptionalAttrDict(state.attributes))
    return failure();
  if (!region.back().mightHaveTerminator())
    appendYield(region.back(), state.location);
  return success();
}

void BlockOp::print(OpAsmPrinter &printer) {
  printer << " " << getLabel();
  printer.printOptionalArrowTypeList(getResultTypes());
  printer << " ";
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false,
                      /*printBlockTerminators=*/getNumResults() != 0);
  printer.printOptionalAttrDict((*this)->getAttrs());
}

LogicalResult BlockOp::verifyRegions() {
  if (getBody()->getNumArguments() != 1 ||
      !isa<LabelType>(getLabel().getType()))
    return emitOpError("needs its label as the only argument of its body");
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getValues().getTypes() != getResultTypes())
    return emitOpError("must end in a shader.yield of its result types");
  for (OpOperand &use : getLabel().getUses())
    if (!isa<BreakOp>(use.getOwner()) || use.getOperandNumber() != 0)
      return use.getOwner()->emitOpError("cannot take a label");
  return success();
}

BlockOp BreakOp::getTarget() {
  return cast<BlockOp>(getLabel().getParentBlock()->getParentOp());
}

LogicalResult BreakOp::verify() {
  if (!isa<BlockArgument>(getLabel()) ||
      !isa<BlockOp>(getLabel().getParentBlock()->getParentOp()))
    return emitOpError("needs the label of an enclosing shader.block");
  if (getValues().getTypes() != getTarget().getResultTypes())
    return emitOpError("must give the result types of its block");
  return success();
}

LogicalResult LeaveOp::verify() {
  auto function = (*this)->getParentOfType<FunctionOpInterface>();
  if (!function ||
      !llvm::equal(getValues().getTypes(), function.getResultTypes()))
    return emitOpError("must give the result types of its function");
  return success();
}

void TerminateOp::build(OpBuilder &builder, OperationState &state,
                        Opcode opcode, ValueRange values, ArrayAttr layout) {
  build(builder, state, grammar::getInstruction(opcode).name, values, layout);
}

LogicalResult TerminateOp::verify() {
  if (!isOneOf(shader::getOpcode(*this), Opcode::Kill,
               Opcode::TerminateInvocation, Opcode::Unreachable,
               Opcode::AbortKHR, Opcode::EmitMeshTasksEXT,
               Opcode::IgnoreIntersectionKHR, Opcode::TerminateRayKHR))
    return emitOpError() << getOpcodeAttr() << " does not end an invocation";
  return verifyInstruction([&] { return emitOpError(); }, getOpcodeAttr(),
                           getLayoutAttr(), getValues().size());
}
