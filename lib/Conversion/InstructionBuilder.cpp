#include "InstructionBuilder.h"
#include "ShaderDialect/Conversion/SPIRVExtension.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::shader;

InstructionBuilder::InstructionBuilder(LoweringContext &lowering,
                                       spirv::FuncOp function)
    : OpBuilder(function.getBody()), lowering(lowering), function(function) {}

//===----------------------------------------------------------------------===//
// Signedness
//===----------------------------------------------------------------------===//

constexpr unsigned kAllOperands = ~0U;

/// A bit for each SSA operand that the instruction reads as signed; nothing if
/// it is no signed instruction. SPIR-V ignores the signedness of their types,
/// but naga takes the operation from the types, and so miscompiles in silence.
static std::optional<unsigned> getSignedOperands(Opcode code) {
  if (isOneOf(code, Opcode::SDiv, Opcode::SRem, Opcode::SMod, Opcode::SNegate,
              Opcode::SLessThan, Opcode::SLessThanEqual, Opcode::SGreaterThan,
              Opcode::SGreaterThanEqual, Opcode::SConvert, Opcode::ConvertSToF,
              Opcode::ConvertFToS, Opcode::GlslSAbs, Opcode::GlslSSign,
              Opcode::GlslSMin, Opcode::GlslSMax, Opcode::GlslSClamp,
              Opcode::GlslFindSMsb, Opcode::GlslLdexp))
    return kAllOperands;
  if (isOneOf(code, Opcode::ShiftRightArithmetic, Opcode::BitFieldSExtract,
              Opcode::GroupNonUniformSMin, Opcode::GroupNonUniformSMax))
    return 1U;
  return std::nullopt;
}

/// Whether the bits of the result are the same for either signedness.
static bool ignoresSignedness(Opcode code) {
  return isOneOf(code, Opcode::IAdd, Opcode::ISub, Opcode::IMul, Opcode::IEqual,
                 Opcode::INotEqual, Opcode::Not, Opcode::BitwiseAnd,
                 Opcode::BitwiseOr, Opcode::BitwiseXor);
}

static Type getSigned(Type type) {
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  if (!integer || integer.getWidth() == 1 ||
      !isa<IntegerType, VectorType>(type))
    return type;
  return getShapedLike(type,
                       IntegerType::get(type.getContext(), integer.getWidth(),
                                        IntegerType::Signed));
}

/// What `value` is a plain change of signedness of; null if it is none.
static Value getCastSource(Value value) {
  auto op = value.getDefiningOp<spirv::BitcastOp>();
  if (!op || !op->getRawDictionaryAttrs().empty() ||
      getSignless(op.getOperand().getType()) != getSignless(op.getType()))
    return {};
  return op.getOperand();
}

/// Whether the values that are not constants were all cast from signed types.
static bool comeFromSigned(ValueRange values) {
  bool any = false;
  for (Value value : values) {
    if (value.getDefiningOp<spirv::ConstantOp>())
      continue;
    Value source = getCastSource(value);
    if (!source || !getElementTypeOrSelf(source.getType()).isSignedInteger())
      return false;
    any = true;
  }
  return any;
}

/// Whether `op` does nothing but cut an integer to fewer than 32 bits.
static bool isNarrowing(Operation *op) {
  if (!isa_and_present<spirv::UConvertOp>(op) ||
      !op->getRawDictionaryAttrs().empty())
    return false;
  auto getWidth = [](Value value) {
    return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  };
  return getWidth(op->getResult(0)) <
         std::min(32U, getWidth(op->getOperand(0)));
}

Value InstructionBuilder::bitcast(Location loc, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (Value source = getCastSource(value))
    return bitcast(loc, source, type);
  if (auto constant = value.getDefiningOp<spirv::ConstantOp>()) {
    if (auto number = dyn_cast<IntegerAttr>(constant.getValue()))
      return getConstant(type, IntegerAttr::get(type, number.getValue()));
    return getConstant(type, cast<DenseElementsAttr>(constant.getValue())
                                 .bitcast(getElementTypeOrSelf(type)));
  }
  // A conversion can give a narrow type itself, where a cast would need the
  // capability for arithmetic on it.
  Operation *op = value.getDefiningOp();
  if (isNarrowing(op) && getElementTypeOrSelf(type).isSignedInteger()) {
    Value wide = op->getOperand(0);
    erasableIfUnused.insert(op);
    op = spirv::SConvertOp::create(
        *this, loc, type, bitcast(loc, wide, getSigned(wide.getType())));
  } else {
    op = spirv::BitcastOp::create(*this, loc, type, value);
  }
  erasableIfUnused.insert(op);
  return op->getResult(0);
}

Value InstructionBuilder::emitSigned(Location loc, const GenericForm &form,
                                     Type type, ValueRange values,
                                     DictionaryAttr decorations,
                                     unsigned operandMask) {
  // A cast of a byte would need Int8 where storage alone does, and naga has no
  // bytes to get wrong.
  auto choose = [&](Type given) {
    bool isByte = getElementTypeOrSelf(given).isInteger(8);
    return isByte && form.instruction->code == Opcode::SConvert
               ? given
               : getSigned(given);
  };
  SmallVector<Value> operands;
  for (Value value : values) {
    operands.push_back(
        operandMask & 1 ? bitcast(loc, value, choose(value.getType())) : value);
    operandMask >>= 1;
  }
  Type chosen = choose(type);
  Value result = emitAsIs(loc, form, chosen, operands, decorations);
  if (chosen == type || !decorations || !decorations.contains("NonUniform"))
    return bitcast(loc, result, type);
  return emit(loc, Opcode::Bitcast, type, result, {},
              getDictionaryAttr(getNamedAttr("NonUniform", getUnitAttr())));
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

GenericForm InstructionBuilder::getForm(Opcode code, size_t count,
                                        ArrayRef<Attribute> literals) {
  GenericForm form{&grammar::getInstruction(code), {}};
  form.list.assign(count, getUnitAttr());
  llvm::append_range(form.list, literals);
  return form;
}

/// The operand list of a generic op, which leaves out one of SSA values alone.
static ArrayAttr getLayout(Builder &builder, const GenericForm &form) {
  if (llvm::all_of(form.list, llvm::IsaPred<UnitAttr>))
    return {};
  return builder.getArrayAttr(form.list);
}

/// Whether the text of upstream's op has room for other attributes.
static bool printsDecorations(Opcode code) {
  return !isOneOf(code, Opcode::CompositeExtract, Opcode::CompositeInsert);
}

Value InstructionBuilder::emitAsIs(Location loc, const GenericForm &form,
                                   Type type, ValueRange values,
                                   DictionaryAttr decorations) {
  Operation *op = nullptr;
  if (!decorations || printsDecorations(form.instruction->code))
    op = lowering.ops.tryCreate(*this, loc, form, type, values,
                                [&](TypedAttr number) {
                                  return getConstant(number.getType(), number);
                                });
  if (!op)
    op = ext::InstrOp::create(*this, loc, type, form.instruction->name, values,
                              getLayout(*this, form));
  if (decorations)
    getDialect(op).getDecorationsAttrHelper().setAttr(op, decorations);
  return type ? op->getResult(0) : Value();
}

Value InstructionBuilder::emit(Location loc, const GenericForm &form, Type type,
                               ValueRange values, DictionaryAttr decorations) {
  Opcode code = form.instruction->code;
  std::optional<unsigned> mask = getSignedOperands(code);
  // Staying in the signed type lets the casts on both sides cancel.
  if (!mask && ignoresSignedness(code) && comeFromSigned(values))
    mask = kAllOperands;
  if (mask && type)
    return emitSigned(loc, form, type, values, decorations, *mask);
  return emitAsIs(loc, form, type, values, decorations);
}

Value InstructionBuilder::emit(Location loc, Opcode code, Type type,
                               ValueRange values, ArrayRef<Attribute> literals,
                               DictionaryAttr decorations) {
  return emit(loc, getForm(code, values.size(), literals), type, values,
              decorations);
}

void InstructionBuilder::terminate(Location loc, const GenericForm &form,
                                   ValueRange values) {
  auto getNumber = [&](TypedAttr number) {
    return getConstant(number.getType(), number);
  };
  // Upstream takes an entry block for one whose end must be reachable.
  bool isRefused = form.instruction->code == Opcode::Unreachable &&
                   getInsertionBlock()->isEntryBlock();
  if (isRefused ||
      !lowering.ops.tryCreate(*this, loc, form, {}, values, getNumber))
    ext::TerminateOp::create(*this, loc, form.instruction->name, values,
                             getLayout(*this, form));
}

//===----------------------------------------------------------------------===//
// The start of the function
//===----------------------------------------------------------------------===//

Value InstructionBuilder::hoist(function_ref<Value()> create) {
  InsertionGuard guard(*this);
  if (lastHoisted)
    setInsertionPointAfter(lastHoisted);
  else
    setInsertionPointToStart(&function.front());
  Value value = create();
  lastHoisted = value.getDefiningOp();
  return value;
}

Value InstructionBuilder::getHoisted(Attribute key, Type type,
                                     function_ref<Value()> create) {
  Value &value = hoisted[{key, type}];
  if (!value) {
    value = hoist(create);
    erasableIfUnused.insert(value.getDefiningOp());
  }
  return value;
}

Value InstructionBuilder::getConstant(Type type, Attribute value) {
  bool isNumeric = isa<IntegerType, FloatType, VectorType>(type);
  if (isNumeric && isa<UnitAttr>(value))
    value = getZeroAttr(type);
  return getHoisted(value, type, [&]() -> Value {
    bool isTable = isa<spirv::ArrayType>(type) && isa<DenseElementsAttr>(value);
    if (isTable || (isNumeric && isUpstreamType(type)))
      return spirv::ConstantOp::create(*this, function.getLoc(), type, value);
    return ext::ConstantOp::create(*this, function.getLoc(), type, value);
  });
}

Value InstructionBuilder::getIndex(int64_t index) {
  return getConstant(getI32Type(),
                     getI32IntegerAttr(static_cast<int32_t>(index)));
}

Value InstructionBuilder::getUndef(Type type) {
  return getHoisted({}, type, [&] {
    return emit(function.getLoc(), Opcode::Undef, type, {});
  });
}

Value InstructionBuilder::getSymbol(FlatSymbolRefAttr symbol, Type type) {
  return getHoisted(symbol, type, [&]() -> Value {
    Location loc = function.getLoc();
    Operation *declaration = lowering.symbols.lookup(symbol.getAttr());
    if (isa_and_present<spirv::GlobalVariableOp>(declaration))
      return spirv::AddressOfOp::create(*this, loc, type, symbol);
    if (isa_and_present<spirv::SpecConstantOp>(declaration))
      return spirv::ReferenceOfOp::create(*this, loc, type, symbol);
    return ext::GetOp::create(*this, loc, type, symbol);
  });
}

Value InstructionBuilder::createVariable(Location loc, Type type,
                                         DictionaryAttr decorations) {
  return hoist([&] {
    return emit(loc, Opcode::Variable, type, {}, getStringAttr("Function"),
                decorations);
  });
}

void InstructionBuilder::finish() {
  for (Operation *op : llvm::reverse(erasableIfUnused))
    if (op->use_empty())
      op->erase();
}
