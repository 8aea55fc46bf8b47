// The ops of a function that have no regions and do not jump.

#include "FunctionLowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

Type mlir::shader::getReturnType(TypeRange results, UpstreamTypes &types) {
  if (results.empty())
    return {};
  if (results.size() == 1)
    return types.convert(results.front());
  return types.convert(
      StructType::get(results.front().getContext(), llvm::to_vector(results)));
}

static GenericForm getFormOf(InstructionBuilder &builder, InstrOp op) {
  if (ArrayAttr list = op.getLayoutAttr())
    return builder.getForm(getOpcode(op), 0, list.getValue());
  return builder.getForm(getOpcode(op), op->getNumOperands());
}

bool FunctionLowering::isLazy(Operation *op) {
  // The result of an OpSampledImage must be used in the block that makes it.
  if (auto instr = dyn_cast<InstrOp>(op))
    return getOpcode(instr) == Opcode::SampledImage;
  return isa<arith::ConstantOp, spirv::ConstantOp, ConstantOp, ub::PoisonOp,
             spirv::UndefOp, AddressOfOp, GetOp>(op);
}

Value FunctionLowering::lookup(Value value) {
  if (Value known = mapping.lookup(value))
    return known;
  Type type = convert(value.getType());
  return llvm::TypeSwitch<Operation *, Value>(value.getDefiningOp())
      .Case<arith::ConstantOp, spirv::ConstantOp, ConstantOp>([&](auto op) {
        auto number = dyn_cast<IntegerAttr>(op.getValue());
        if (number && value.getType().isIndex())
          return builder.getIndex(number.getInt());
        return builder.getConstant(type, op.getValue());
      })
      .Case([&](AddressOfOp op) {
        return builder.getSymbol(op.getGlobalAttr(), type);
      })
      .Case([&](GetOp op) {
        return builder.getSymbol(op.getDefinitionAttr(), type);
      })
      .Case([&](InstrOp op) {
        return emitFor(op, getFormOf(builder, op), lookup(op.getValues()));
      })
      .Default([&](Operation *) { return builder.getUndef(type); });
}

SmallVector<Value> FunctionLowering::lookup(ValueRange values) {
  return llvm::map_to_vector(values,
                             [&](Value value) { return lookup(value); });
}

Value FunctionLowering::emitFor(Operation *op, const GenericForm &form,
                                ValueRange operands) {
  Type type =
      op->getNumResults() ? convert(op->getResult(0).getType()) : Type();
  return builder.emit(op->getLoc(), form, type, operands, getDecorations(op));
}

Value FunctionLowering::lowerSelect(Operation *op) {
  SmallVector<Value> operands = lookup(op->getOperands());
  Type type = getShaderSpelling(operands[1].getType());
  // Only SPIR-V 1.4 selects aggregates, and naga never does.
  if (isa<StructType, ArrayType, MatrixType>(type) &&
      operands[0].getType().isInteger(1) &&
      llvm::all_equal({op->getOperand(1).getType(), op->getOperand(2).getType(),
                       op->getResult(0).getType()}))
    return selectByBranch(op, operands);
  auto vector = dyn_cast<VectorType>(type);
  if (vector && !isa<VectorType>(operands[0].getType()) &&
      lowering.target.getSpirv() < 4)
    operands[0] =
        builder.emit(op->getLoc(), Opcode::CompositeConstruct,
                     vector.clone(builder.getI1Type()),
                     SmallVector<Value>(vector.getNumElements(), operands[0]));
  return emitFor(op, builder.getForm(Opcode::Select, 3), operands);
}

Value FunctionLowering::lowerIndexCast(Operation *op, bool isSigned) {
  Value source = lookup(op->getOperand(0));
  Type type = convert(op->getResult(0).getType());
  if (source.getType() == type)
    return source;
  if (source.getType().isInteger(1))
    return builder.emit(
        op->getLoc(), Opcode::Select, type,
        {source, builder.getIndex(isSigned ? -1 : 1), builder.getIndex(0)});
  return builder.emit(op->getLoc(),
                      isSigned ? Opcode::SConvert : Opcode::UConvert, type,
                      source);
}

void FunctionLowering::lowerCall(Operation *op, FlatSymbolRefAttr callee) {
  GenericForm form =
      builder.getForm(Opcode::FunctionCall, op->getNumOperands());
  form.list.insert(form.list.begin(), callee);
  Value returned = builder.emit(
      op->getLoc(), form, getReturnType(op->getResultTypes(), lowering.types),
      lookup(op->getOperands()), getDecorations(op));
  if (op->getNumResults() == 1) {
    mapping[op->getResult(0)] = returned;
    return;
  }
  for (OpResult result : op->getResults())
    if (!result.use_empty())
      mapping[result] = builder.emit(
          op->getLoc(), Opcode::CompositeExtract, convert(result.getType()),
          returned, builder.getI64IntegerAttr(result.getResultNumber()),
          getDecorations(op));
}

LogicalResult FunctionLowering::lowerInstruction(Operation *op,
                                                 const GenericForm &form) {
  Opcode name = form.instruction->code;
  Value result;
  if (name == Opcode::Select && op->getNumOperands() == 3)
    result = lowerSelect(op);
  else if (name == Opcode::AtomicSMin || name == Opcode::AtomicSMax)
    result = lowerSignedAtomic(op, form);
  else
    result = emitFor(op, form, lookup(op->getOperands()));
  if (result)
    mapping[op->getResult(0)] = result;
  return success();
}

LogicalResult FunctionLowering::lowerValueOp(Operation *op) {
  Location loc = op->getLoc();
  auto define = [&](Value result) {
    mapping[op->getResult(0)] = result;
    return success();
  };
  auto lowerAs = [&](Opcode name, ArrayRef<Attribute> literals = {}) {
    return lowerInstruction(
        op, builder.getForm(name, op->getNumOperands(), literals));
  };
  auto getNumbers = [&](ArrayRef<int64_t> numbers) {
    return builder.getI64ArrayAttr(numbers).getValue();
  };
  auto getList = [](ArrayAttr list) {
    return list ? list.getValue() : ArrayRef<Attribute>();
  };
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](InstrOp instr) {
        return lowerInstruction(op, getFormOf(builder, instr));
      })
      .Case([&](LoadOp load) {
        return lowerAs(Opcode::Load, getList(load.getMemoryAttr()));
      })
      .Case([&](StoreOp store) {
        emitFor(
            op,
            builder.getForm(Opcode::Store, 2, getList(store.getMemoryAttr())),
            {lookup(store.getPointer()), lookup(store.getValue())});
        return success();
      })
      .Case([&](AccessOp access) {
        SmallVector<Value> operands{lookup(access.getBase())};
        auto dynamic = access.getDynamicIndices().begin();
        for (int64_t index : access.getStaticIndices())
          operands.push_back(ShapedType::isDynamic(index)
                                 ? lookup(*dynamic++)
                                 : builder.getIndex(index));
        if (operands.size() == 1 && !getDecorations(op) &&
            access.getType() == access.getBase().getType())
          return define(operands.front());
        return define(
            emitFor(op, builder.getForm(Opcode::AccessChain, operands.size()),
                    operands));
      })
      .Case([&](VariableOp variable) {
        return define(builder.createVariable(loc, convert(variable.getType()),
                                             getDecorations(op)));
      })
      .Case([&](ArrayLengthOp length) {
        auto buffer =
            cast<StructType>(length.getBuffer().getType().getPointee());
        int64_t count = llvm::size(buffer.getMembers());
        return lowerAs(Opcode::ArrayLength, getNumbers(count - 1));
      })
      .Case([&](CastOp change) {
        if (!getDecorations(op))
          return define(builder.bitcast(loc, lookup(change.getSource()),
                                        change.getType()));
        return lowerAs(Opcode::Bitcast);
      })
      .Case([&](ConstructOp) { return lowerAs(Opcode::CompositeConstruct); })
      .Case([&](ExtractOp extract) {
        return lowerAs(Opcode::CompositeExtract,
                       getNumbers(extract.getPosition()));
      })
      .Case([&](InsertOp insert) {
        return lowerAs(Opcode::CompositeInsert,
                       getNumbers(insert.getPosition()));
      })
      .Case([&](BarrierOp barrier) {
        auto scope = static_cast<int32_t>(spv::Scope::Workgroup);
        return lowerAs(
            Opcode::ControlBarrier,
            builder
                .getI32ArrayAttr(
                    {scope, static_cast<int32_t>(barrier.getMemoryScope()),
                     static_cast<int32_t>(barrier.getSemantics())})
                .getValue());
      })
      .Case([&](func::CallOp call) {
        lowerCall(op, call.getCalleeAttr());
        return success();
      })
      .Case([&](arith::SelectOp) { return lowerAs(Opcode::Select); })
      .Case<arith::IndexCastOp, arith::IndexCastUIOp>([&](Operation *) {
        return define(lowerIndexCast(op, isa<arith::IndexCastOp>(op)));
      })
      .Default([&](Operation *) -> LogicalResult {
        std::optional<GenericForm> form = lowering.ops.describe(op);
        if (form && !isa<spirv::VariableOp>(op))
          return lowerInstruction(op, *form);
        return emitError(loc)
               << "'" << op->getName() << "' cannot be lowered to SPIR-V";
      });
}
