// The instructions inside a block: raised to ops where passes reason about
// them, and generic otherwise.

#include "FunctionImporter.h"
#include "ShaderDialect/IR/Undefined.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::importer;

FunctionImporter::FunctionImporter(ModuleImporter &module,
                                   FunctionOpInterface function,
                                   ArrayRef<Inst> body, SourcePosition position)
    : module(module), binary(module.binary), loc(module.loc),
      builder(function.getContext()), prologue(function.getContext()),
      function(function), body(body), start(position) {}

void FunctionImporter::run() {
  Block *entry = builder.createBlock(&function.getFunctionBody());
  // A block of its own keeps the prologue out of the regions that wrap others.
  prologue.createBlock(&function.getFunctionBody(),
                       function.getFunctionBody().end());
  ArrayRef<Inst> blocks = importParameters(*entry);
  findPlainVariables();
  if (!module.hasFailed())
    liftControlFlow(*this, blocks, start);
  if (!module.hasFailed())
    finish(*entry);
}

ArrayRef<Inst> FunctionImporter::importParameters(Block &entry) {
  ArrayRef<Inst> rest = body.drop_front();
  ArrayRef<Type> types = function.getArgumentTypes();
  for (; !rest.empty() && rest.front().op != spv::Op::OpLabel;
       rest = rest.drop_front()) {
    const Inst &inst = rest.front();
    if (start.advance(inst) || inst.op != spv::Op::OpFunctionParameter)
      continue;
    unsigned index = entry.getNumArguments();
    if (index == types.size() || module.getType(inst.type) != types[index])
      break;
    values[&inst] = entry.addArgument(types[index], withName(inst.name, loc));
    if (DictionaryAttr decorations = module.getDecorations(inst))
      function.setArgAttr(index,
                          module.dialect.getDecorationsAttrHelper().getName(),
                          decorations);
  }
  if (entry.getNumArguments() != types.size() || rest.empty() ||
      rest.front().op != spv::Op::OpLabel)
    module.failInvalid(body.front(), "lacks a body that fits its type");
  return rest;
}

void FunctionImporter::findPlainVariables() {
  for (const Inst &inst : body) {
    if (inst.op == spv::Op::OpVariable)
      plainVariables.insert(&inst);
    if (inst.op == spv::Op::OpLoad || inst.op == spv::Op::OpLine ||
        inst.set == ExtendedSet::DebugInfo)
      continue;
    // A literal that equals an id errs on the safe side.
    for (Id id : inst.from(inst.op == spv::Op::OpStore ? 1 : 0))
      if (binary[id].op == spv::Op::OpVariable)
        plainVariables.erase(&binary[id]);
  }
}

void FunctionImporter::finish(Block &entry) {
  builder.setInsertionPointToEnd(&entry);
  SmallVector<Value, 1> results;
  if (auto leave =
          entry.empty() ? LeaveOp() : dyn_cast<LeaveOp>(entry.back())) {
    loc = leave.getLoc();
    llvm::append_range(results, leave.getValues());
    leave.erase();
  } else {
    for (Type type : function.getResultTypes())
      results.push_back(ub::PoisonOp::create(prologue, loc, type));
  }
  if (isa<EntryOp>(function))
    ReturnOp::create(builder, loc);
  else
    func::ReturnOp::create(builder, loc, results);
  entry.getOperations().splice(entry.begin(),
                               prologue.getBlock()->getOperations());
  prologue.getBlock()->erase();
  if (!hasAborts)
    return;
  // The text of a message would ask the device for 8-bit integers.
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<ConstructOp, InsertOp, ConstantOp, CastOp>(op) && op->use_empty())
      op->erase();
  });
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Value FunctionImporter::convert(Value value, Type type) {
  if (!value || !type)
    return {};
  if (value.getType() == type)
    return value;
  if (getSignless(value.getType()) == getSignless(type))
    return CastOp::create(builder, loc, type, value);
  // A recursive type is spelled out where it is accessed, and named elsewhere.
  auto isAddress = [](Type candidate) {
    auto pointer = dyn_cast<PointerType>(candidate);
    return pointer &&
           pointer.getStorage() == spv::StorageClass::PhysicalStorageBuffer;
  };
  if (isAddress(value.getType()) && isAddress(type))
    return InstrOp::create(builder, loc, type, Opcode::CopyObject, value)
        .getResult();
  return module.fail("invalid SPIR-V: a value has the wrong type for its use");
}

/// `loc`, marked if the constant `inst` or some of its parts are OpUndef.
static Location locateConstant(const Binary &binary, const Inst &inst,
                               Location loc) {
  if (inst.op == spv::Op::OpUndef)
    return markUndefined(loc);
  if (inst.op != spv::Op::OpConstantComposite)
    return loc;
  SmallVector<bool> parts = llvm::map_to_vector(
      inst.operands, [&](Id id) { return binary[id].op == spv::Op::OpUndef; });
  return llvm::is_contained(parts, true) ? markUndefined(loc, parts) : loc;
}

Value FunctionImporter::lookUp(Id id, bool signless) {
  const Inst &inst = binary[id];
  if (Value known = values.lookup(&inst))
    return known;
  if (!isModuleValue(inst) && !module.isGlobal(inst))
    return module.failUndefined(id, "value");
  Type type = module.getType(inst.type);
  Attribute constant = module.getConstant(inst);
  if (module.hasFailed())
    return {};
  Location nowhere = function->getParentOp()->getLoc();
  if (constant) {
    if (signless && getSignless(type) != type) {
      type = getSignless(type);
      if (auto dense = dyn_cast<DenseElementsAttr>(constant))
        constant = dense.bitcast(getElementTypeOrSelf(type));
      else
        constant =
            IntegerAttr::get(type, cast<IntegerAttr>(constant).getValue());
    }
    Location at = locateConstant(binary, inst, nowhere);
    // An undefined value stays apart from the zero that it is read as.
    Value &value = constants[{
        at == nowhere ? constant : prologue.getArrayAttr({constant, at}),
        type}];
    if (!value)
      value = createConstant(prologue, at, type, constant);
    return value;
  }
  Value value;
  if (inst.op == spv::Op::OpUndef)
    value = ub::PoisonOp::create(prologue, nowhere, type);
  else if (inst.op == spv::Op::OpVariable)
    value =
        AddressOfOp::create(prologue, nowhere, type, module.getSymbol(inst));
  else
    value = GetOp::create(prologue, nowhere, type, module.getSymbol(inst));
  return values[&inst] = value;
}

Value FunctionImporter::getValue(Id id) {
  Value value = lookUp(id, /*signless=*/false);
  return value ? convert(value, module.getType(binary[id].type)) : Value();
}

Value FunctionImporter::getSignlessValue(Id id) {
  Value value = lookUp(id, /*signless=*/true);
  return value ? convert(value, getSignless(value.getType())) : Value();
}

TypedValue<PointerType> FunctionImporter::getPointer(Id id) {
  Value value = lookUp(id, /*signless=*/false);
  auto type = value ? dyn_cast<PointerType>(value.getType()) : PointerType();
  if (!type)
    return module.failUndefined(id, "pointer");
  if (isa<NamedType>(type.getPointee()))
    value = convert(value,
                    PointerType::get(loc.getContext(),
                                     module.getType(binary[binary[id].type][1]),
                                     type.getStorage(), type.getStride()));
  return cast_if_present<TypedValue<PointerType>>(value);
}

void FunctionImporter::define(const Inst &inst, Value value) {
  Type type = module.getType(inst.type);
  if (value && type && getSignless(value.getType()) != getSignless(type))
    value = convert(value, type);
  if (value)
    values[&inst] = value;
}

void FunctionImporter::decorate(const Inst &inst, Operation *op) {
  if (DictionaryAttr decorations = module.getDecorations(inst))
    module.dialect.getDecorationsAttrHelper().setAttr(op, decorations);
  define(inst, op->getResult(0));
}

//===----------------------------------------------------------------------===//
// Variables, phis and calls
//===----------------------------------------------------------------------===//

void FunctionImporter::importVariable(const Inst &inst, Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  if (!pointer) {
    module.failInvalid(inst, "is not a pointer");
    return;
  }
  // Once promoted, a signless counter is in plain sight of loop analyses.
  if (plainVariables.contains(&inst) && canCompute(pointer.getPointee()))
    pointer = PointerType::get(getSignless(pointer.getPointee()),
                               pointer.getStorage());
  Value variable = VariableOp::create(
      prologue, withName(inst.name, module.locations.getDeclaration(inst, loc)),
      pointer);
  values[&inst] = variable;
  NamedAttrList decorations(module.getDecorations(inst));
  if (inst.operands.size() > 1) {
    decorations.erase("NonWritable");
    if (Value initial = convert(getValue(inst[1]), pointer.getPointee()))
      StoreOp::create(builder, loc, initial, variable);
  }
  if (!decorations.empty())
    module.dialect.getDecorationsAttrHelper().setAttr(
        variable.getDefiningOp(), decorations.getDictionary(loc.getContext()));
}

Value FunctionImporter::getPhiVariable(const Inst &phi) {
  Value &variable = phiVariables[&phi];
  if (Type type = module.getType(phi.type); type && !variable)
    variable = VariableOp::create(
        prologue, withName(phi.name, loc),
        PointerType::get(canCompute(type) ? getSignless(type) : type,
                         spv::StorageClass::Function));
  return variable;
}

void FunctionImporter::storeIncoming(const Inst &phi, Id id) {
  Value variable = getPhiVariable(phi);
  if (!variable)
    return;
  Type type = cast<PointerType>(variable.getType()).getPointee();
  if (Value value = convert(lookUp(id, canCompute(type)), type))
    StoreOp::create(builder, loc, value, variable);
}

void FunctionImporter::importPhi(const Inst &inst) {
  Value variable = getPhiVariable(inst);
  if (!variable)
    return;
  Operation *op = LoadOp::create(builder, loc, variable);
  // The load goes when the variable is promoted, but this must not.
  if (binary.findDecoration(inst, spv::Decoration::NonUniform))
    op = InstrOp::create(builder, loc, op->getResult(0).getType(),
                         Opcode::CopyObject, op->getResults());
  decorate(inst, op);
}

void FunctionImporter::importCall(const Inst &inst, Type type) {
  const Inst &callee = binary[inst[0]];
  if (callee.op != spv::Op::OpFunction) {
    module.failUndefined(inst[0], "function");
    return;
  }
  SmallVector<Value> arguments;
  for (Id id : inst.from(1))
    arguments.push_back(getValue(id));
  if (module.hasFailed())
    return;
  auto call =
      func::CallOp::create(builder, loc, module.getSymbol(callee),
                           type ? TypeRange(type) : TypeRange(), arguments);
  if (type)
    decorate(inst, call);
}

//===----------------------------------------------------------------------===//
// Raising
//===----------------------------------------------------------------------===//

bool FunctionImporter::raiseAccess(const Inst &inst, Type type) {
  auto result = dyn_cast<PointerType>(type);
  if (!result || binary[binary[inst[0]].type].op != spv::Op::OpTypePointer)
    return false;
  TypedValue<PointerType> base = getPointer(inst[0]);
  if (!base)
    return true;
  Type part = base.getType().getPointee();
  SmallVector<int64_t> path;
  for (Id id : inst.from(1)) {
    // A negative index stays a value, for the check to report.
    std::optional<uint64_t> index = binary.getInteger(id);
    path.push_back(index && llvm::isUInt<31>(*index)
                       ? static_cast<int64_t>(*index)
                       : ShapedType::kDynamic);
    part = getPartType(part, path.back());
    if (!part)
      return false;
  }
  SmallVector<Value> dynamic;
  for (auto [id, index] : llvm::zip(inst.from(1), path))
    if (ShapedType::isDynamic(index))
      dynamic.push_back(getSignlessValue(id));
  if (module.hasFailed())
    return true;
  // OpInBoundsAccessChain is a promise that the check is there to test.
  decorate(inst, AccessOp::create(builder, loc,
                                  PointerType::get(loc.getContext(), part,
                                                   base.getType().getStorage(),
                                                   result.getStride()),
                                  base, dynamic, path, /*in_bounds=*/false));
  return true;
}

bool FunctionImporter::raiseComposite(const Inst &inst, Type type) {
  if (inst.op == spv::Op::OpCompositeConstruct) {
    if (getPartCount(type) != inst.operands.size())
      return false;
    SmallVector<Value> parts;
    for (Id id : inst.operands)
      parts.push_back(getValue(id));
    if (!module.hasFailed())
      decorate(inst, ConstructOp::create(builder, loc, type, parts));
    return true;
  }
  bool inserts = inst.op == spv::Op::OpCompositeInsert;
  Id whole = inst[inserts ? 1 : 0];
  SmallVector<int64_t> position(inst.from(inserts ? 2 : 1));
  Type part = module.getType(binary[whole].type);
  for (int64_t index : position)
    part = part ? getPartType(part, index) : Type();
  if (!part)
    return false;
  Value composite = getValue(whole);
  Value inserted = inserts ? getValue(inst[0]) : Value();
  if (module.hasFailed())
    return true;
  if (inserts)
    decorate(inst, InsertOp::create(builder, loc, type, inserted, composite,
                                    position));
  else
    decorate(inst, ExtractOp::create(builder, loc, type, composite, position));
  return true;
}

bool FunctionImporter::raiseBarrier(const Inst &inst) {
  std::optional<uint64_t> scope = binary.getInteger(inst[1]);
  std::optional<uint64_t> semantics = binary.getInteger(inst[2]);
  if (binary.getInteger(inst[0]) !=
          llvm::to_underlying(spv::Scope::Workgroup) ||
      !scope || !semantics)
    return false;
  BarrierOp::create(builder, loc, static_cast<uint32_t>(*scope),
                    static_cast<uint32_t>(*semantics));
  return true;
}

bool FunctionImporter::raise(const Inst &inst, Type type) {
  switch (inst.op) {
  case spv::Op::OpLoad:
  case spv::Op::OpStore: {
    if (binary[binary[inst[0]].type].op != spv::Op::OpTypePointer)
      return false;
    TypedValue<PointerType> pointer = getPointer(inst[0]);
    if (!pointer)
      return true;
    Type pointee = pointer.getType().getPointee();
    if (inst.op == spv::Op::OpLoad)
      decorate(inst, LoadOp::create(builder, loc, pointee, pointer,
                                    module.readMask(inst, 1)));
    else if (Value value = convert(
                 lookUp(inst[1], getSignless(pointee) == pointee), pointee))
      StoreOp::create(builder, loc, value, pointer, module.readMask(inst, 2));
    return true;
  }
  case spv::Op::OpAccessChain:
  case spv::Op::OpInBoundsAccessChain:
    return raiseAccess(inst, type);
  case spv::Op::OpArrayLength:
    if (!type.isInteger(32))
      return false;
    if (Value buffer = getPointer(inst[0]))
      decorate(inst,
               ArrayLengthOp::create(builder, loc, getSignless(type), buffer));
    return true;
  case spv::Op::OpCompositeConstruct:
  case spv::Op::OpCompositeExtract:
  case spv::Op::OpCompositeInsert:
    return raiseComposite(inst, type);
  case spv::Op::OpCopyObject:
  case spv::Op::OpCopyLogical:
  case spv::Op::OpBitcast: {
    // Types that differed in their ids alone are one type here.
    Type source = module.getType(binary[inst[0]].type);
    if (!source || (source != type && !canCompute(source)) ||
        getSignless(source) != getSignless(type))
      return false;
    if (!binary.findDecoration(inst, spv::Decoration::NonUniform)) {
      define(inst, isa<PointerType>(type) ? getValue(inst[0])
                                          : lookUp(inst[0], canCompute(type)));
      return true;
    }
    if (isa<PointerType>(type) && inst.operands.size() == 1)
      return raiseAccess(inst, type);
    if (Value value = convert(getValue(inst[0]), type))
      decorate(inst,
               InstrOp::create(builder, loc, type, Opcode::CopyObject, value));
    return true;
  }
  case spv::Op::OpControlBarrier:
    return raiseBarrier(inst);
  default:
    return type && raiseArithmetic(inst, type);
  }
}

//===----------------------------------------------------------------------===//
// Generic instructions
//===----------------------------------------------------------------------===//

ArrayAttr FunctionImporter::readOperands(const Inst &inst,
                                         SmallVectorImpl<Value> &operands) {
  auto readId = [&](Id id, const grammar::OperandKind &kind) -> Attribute {
    const Inst &operand = binary[id];
    // Scopes and semantics must stay constants, whatever passes do to values.
    if (!operand.type || operand.op == spv::Op::OpFunction ||
        (kind.name != "IdRef" && isModuleValue(operand)))
      return module.getReference(id);
    operands.push_back(getValue(id));
    return builder.getUnitAttr();
  };
  ArrayAttr list =
      module.readOperands(inst, inst.info->operands, inst.operands, readId);
  return list && list.size() != operands.size() ? list : ArrayAttr();
}

void FunctionImporter::importGeneric(const Inst &inst, Type type) {
  SmallVector<Value> operands;
  ArrayAttr list = readOperands(inst, operands);
  if (module.hasFailed())
    return;
  auto op =
      InstrOp::create(builder, loc, type, inst.info->name, operands, list);
  if (type)
    decorate(inst, op);
}

void FunctionImporter::importInstruction(const Inst &inst) {
  if (inst.op == spv::Op::OpNop || inst.op == spv::Op::OpUndef ||
      inst.set == ExtendedSet::DebugInfo || inst.set == ExtendedSet::Ignored)
    return;
  // Old inliners leave a variable for the result of a function that has none.
  if (inst.op == spv::Op::OpVariable &&
      binary[binary[inst.type][1]].op == spv::Op::OpTypeVoid)
    return;
  if (inst.set == ExtendedSet::Printf && !module.isChecked)
    return importPrintf(inst);
  Type type =
      inst.type || inst.info->hasType ? module.getType(inst.type) : Type();
  if (isa_and_present<NoneType>(type) &&
      (inst.op == spv::Op::OpExtInst || inst.op == spv::Op::OpFunctionCall))
    type = {};
  if (isa_and_present<NoneType, FunctionType>(type))
    module.failInvalid(inst, "has a type that is no data");
  if (module.hasFailed())
    return;
  if (inst.op == spv::Op::OpVariable)
    importVariable(inst, type);
  else if (inst.op == spv::Op::OpPhi)
    importPhi(inst);
  else if (inst.op == spv::Op::OpFunctionCall)
    importCall(inst, type);
  else if (!raise(inst, type))
    importGeneric(inst, type);
}

void FunctionImporter::importInstructions(ArrayRef<Inst> instructions,
                                          SourcePosition position) {
  loc = module.locations.get(position);
  for (const Inst &inst : instructions) {
    if (module.hasFailed())
      return;
    bool moves = position.advance(inst);
    if (moves || !position.line)
      loc = module.locations.get(position, inst);
    if (!moves)
      importInstruction(inst);
  }
}

void FunctionImporter::importExit(const Inst &inst) {
  if (inst.op == spv::Op::OpAbortKHR && !module.isChecked)
    return importAbort(inst);
  SmallVector<Value> operands;
  ArrayAttr list = readOperands(inst, operands);
  if (module.hasFailed())
    return;
  if (inst.op == spv::Op::OpReturn || inst.op == spv::Op::OpReturnValue)
    LeaveOp::create(builder, loc, operands);
  else
    TerminateOp::create(builder, loc, inst.info->name, operands, list);
}
