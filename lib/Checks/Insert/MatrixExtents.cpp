// SPIR-V requires every operand of these ops to be the same for all invocations
// that share the matrix. A check reads nothing else but the array's length, so
// all of them pass it or none does, and a guard cannot split them.

#include "MatrixExtents.h"
#include "Checker.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Report/Message.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::bounds;

bool mlir::shader::loadsOrStoresMatrix(Operation *op) {
  return isOneOf(getOpcode(op), Opcode::CooperativeMatrixLoadKHR,
                 Opcode::CooperativeMatrixStoreKHR,
                 Opcode::CooperativeMatrixLoadNV,
                 Opcode::CooperativeMatrixStoreNV);
}

/// Of a number or a vector; 0 for any other type.
static uint32_t getBits(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * getBits(vector.getElementType());
  if (getOpcode(type) == Opcode::TypeFloat)
    return cast<IntegerAttr>(cast<GenericType>(type).getOperands()[0])
        .getValue()
        .getZExtValue();
  return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
}

static Value toWord(Emitter &emit, Value value) {
  return emit.resize(emit.signless(value), emit.getI32Type());
}

/// The number of rows or columns, which may be a specialization constant.
static Value getDimension(Emitter &emit, Attribute operand,
                          const SymbolTable &symbols) {
  if (auto number = dyn_cast<IntegerAttr>(operand))
    return emit.i32(static_cast<int64_t>(number.getValue().getZExtValue()));
  auto name = dyn_cast<FlatSymbolRefAttr>(operand);
  auto definition = name ? symbols.lookup<DefineOp>(name.getAttr()) : nullptr;
  return definition && definition.getType().isInteger()
             ? toWord(emit, GetOp::create(emit, definition.getType(), name))
             : Value();
}

std::optional<MatrixExtent>
mlir::shader::measureMatrix(Emitter &emit, Operation *op,
                            const SymbolTable &symbols) {
  assert(loadsOrStoresMatrix(op) && "the op has no such extent");
  unsigned first = op->getNumResults() == 1 ? 1 : 2;
  ArrayAttr list = cast<InstrOp>(op).getLayoutAttr();
  if (op->getNumOperands() < first + 2 ||
      (list && !llvm::all_of(list.getValue().take_front(first + 2),
                             llvm::IsaPred<UnitAttr>)))
    return std::nullopt;
  Type matrix = (first == 1 ? op->getResult(0) : op->getOperand(1)).getType();
  auto pointer = dyn_cast<PointerType>(op->getOperand(0).getType());
  bool isKHR = getOpcode(matrix) == Opcode::TypeCooperativeMatrixKHR;
  if (!pointer ||
      (!isKHR && getOpcode(matrix) != Opcode::TypeCooperativeMatrixNV))
    return std::nullopt;
  // The operands of either type: component, scope, rows, columns.
  ArrayAttr shape = cast<GenericType>(matrix).getOperands();
  auto component = dyn_cast<TypeAttr>(shape[0]);
  uint32_t componentBits = component ? getBits(component.getValue()) : 0;
  uint32_t elementBits = getBits(pointer.getPointee());
  Value rows = getDimension(emit, shape[2], symbols);
  Value columns = getDimension(emit, shape[3], symbols);
  Value layout = op->getOperand(isKHR ? first : first + 1);
  Value stride = op->getOperand(isKHR ? first + 1 : first);
  APInt known;
  if (componentBits == 0 || elementBits < 8 || !rows || !columns ||
      (matchPattern(layout, m_ConstantInt(&known)) && known.ugt(1)))
    return std::nullopt;

  // In both extensions 0 means by rows and 1 by columns. A specialization
  // constant may choose a third layout, of which only the start is known.
  layout = toWord(emit, layout);
  Value byRows = emit.equal(layout, emit.i32(0));
  Value byColumns = emit.equal(layout, emit.i32(1));
  auto choose = [&](Value ifByRows, Value ifByColumns) {
    return emit.select(byRows, ifByRows,
                       emit.select(byColumns, ifByColumns, emit.i32(1)));
  };
  Value lines = choose(rows, columns);
  Value bits = emit.mul(choose(columns, rows), emit.i32(componentBits));
  Value width = emit.div(emit.add(bits, emit.i32(elementBits - 1)),
                         emit.i32(elementBits));
  return MatrixExtent{lines, toWord(emit, stride), width, elementBits / 8};
}

/// For an access chain that ends in a component of a cooperative matrix or of a
/// long vector, which shader.access cannot express. Null for any other.
Value Checker::boundMatrixElement(Operation *chain) {
  if (chain->getNumOperands() < 2 || cast<InstrOp>(chain).getLayout())
    return {};
  Value base = chain->getOperand(0);
  std::optional<SmallVector<OpFoldResult>> path = toAccessIndices(
      emit, base.getType(), chain->getOperands().drop_front().drop_back());
  if (!path)
    return {};
  if (!path->empty())
    base = AccessOp::create(emit, base, *path);
  Type holder = cast<PointerType>(base.getType()).getPointee();
  Opcode code = getOpcode(holder);
  Value length;
  if (code == Opcode::TypeVectorIdEXT)
    length =
        getDimension(emit, cast<GenericType>(holder).getOperands()[1], symbols);
  else if (isOneOf(code, Opcode::TypeCooperativeMatrixKHR,
                   Opcode::TypeCooperativeMatrixNV))
    length =
        InstrOp::create(emit, emit.getI32Type(),
                        code == Opcode::TypeCooperativeMatrixKHR
                            ? Opcode::CooperativeMatrixLengthKHR
                            : Opcode::CooperativeMatrixLengthNV,
                        ValueRange(), emit.getArrayAttr(TypeAttr::get(holder)))
            .getResult();
  if (!length)
    return {};
  Subject subject{describe(Place(base, symbols), code == Opcode::TypeVectorIdEXT
                                                     ? "a vector"
                                                     : "a cooperative matrix")};
  base = boundPointer(base);
  Value index =
      bound(emit.signless(chain->getOperands().back()), length, subject);
  Operation *copy = emit.clone(*chain);
  copy->setOperands({base, index});
  return copy->getResult(0);
}

void Checker::boundMatrixExtent() {
  auto pointer = dyn_cast<PointerType>(op->getOperand(0).getType());
  // Such a pointer has been counted already.
  if (!pointer ||
      pointer.getStorage() == spv::StorageClass::PhysicalStorageBuffer)
    return;
  if (!policy.whole)
    return leave(Gap::Partial);
  std::optional<MatrixExtent> extent =
      start ? measureMatrix(emit, op, symbols) : std::nullopt;
  // The op takes the elements for packed, whatever the array says.
  if (!extent ||
      (start->arrayStride != 0 && start->arrayStride != extent->elementBytes))
    return leave(Gap::Extent);

  Value one = emit.i32(1);
  Value steps = emit.sub(extent->lines, one);
  Value rest = emit.sub(extent->width, one);
  Value room = emit.sub(emit.i32(-1), rest);
  Value widest = emit.div(room, emit.max(steps, one));
  // The sum below would wrap. With a constant stride this check folds away.
  require(emit.atMost(extent->stride, widest),
          "the stride {} takes a cooperative matrix out of bounds for " +
              shaderdialect::report::escapeMessage(start->array.text),
          extent->stride, start->array.isRobust);
  Value index = emit.resize(start->index, emit.getI32Type(), /*isSigned=*/true);
  Value last = emit.add(index, emit.add(emit.mul(steps, extent->stride), rest));
  Value length = confirmLength(emit, start->length, last);
  Subject end = start->array;
  end.text = "the end of a cooperative matrix in " + end.text;
  if (policy.clamps)
    require(emit.below(last, length), getIndexMessage(end.text), {last, length},
            end.isRobust);
  else
    bound(last, length, end);
}
