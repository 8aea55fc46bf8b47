#include "Room.h"
#include "ShaderDialect/Analysis/WorkgroupMemory.h"

using namespace mlir;
using namespace mlir::shader;

/// Appends the indices of the first scalar in `type` that `suits`, if any does.
static bool findScalar(Type type, function_ref<bool(Type)> suits,
                       SmallVectorImpl<int64_t> &path, DenseSet<Type> &seen) {
  if (type.isIntOrFloat())
    return suits(type);
  if (!isa<StructType, ArrayType, MatrixType, VectorType>(type) ||
      !seen.insert(type).second)
    return false;
  int64_t count = isa<StructType>(type) ? getPartCount(type).value_or(0) : 1;
  for (int64_t index : llvm::seq(count)) {
    path.push_back(index);
    if (findScalar(getPartType(type, index), suits, path, seen))
      return true;
    path.pop_back();
  }
  return false;
}

/// A 32-bit integer is best, as it has atomics and needs no capability.
static bool findLender(Room &room) {
  std::array<bool (*)(Type), 3> choices{
      [](Type type) { return type.isInteger(32); },
      [](Type type) { return type.isF32(); }, [](Type) { return true; }};
  for (auto *suits : choices) {
    DenseSet<Type> seen;
    for (GlobalOp variable : room.variables) {
      if (findScalar(variable.getType().getPointee(), suits, room.path, seen)) {
        room.lender = variable;
        return true;
      }
    }
  }
  return false;
}

static LogicalResult chooseKind(Room &room, const WorkgroupMemory &memory,
                                std::optional<uint64_t> limit) {
  room.variables = memory.variables;
  room.bytes = memory.bytes;
  uint64_t offset = llvm::alignTo(room.bytes, 4);
  bool fits = offset + Room::kBytes <= limit.value_or(UINT32_MAX);
  bool isUnknown = !memory.isFixed && (limit || memory.isExplicit);
  if ((isUnknown || !fits) && findLender(room)) {
    room.kind = isUnknown ? Room::Kind::Unknown : Room::Kind::Full;
  } else if (memory.isExplicit && !memory.isFixed) {
    return emitError(room.variables.front().getLoc(),
                     "this block of workgroup memory has no fixed size and "
                     "holds no number, so an abort cannot be made safe ahead "
                     "of a barrier; use --bounds=clamp");
  } else if (memory.isExplicit) {
    room.kind = Room::Kind::Behind;
    room.offset = static_cast<uint32_t>(offset);
  }
  return success();
}

FailureOr<DenseMap<Operation *, Room>>
mlir::shader::findRooms(const CallGraph &graph, const SymbolTable &symbols,
                        std::optional<uint64_t> limit) {
  DenseMap<Operation *, WorkgroupMemory> memories =
      findWorkgroupMemory(graph, symbols);
  DenseMap<Operation *, Room> rooms;
  for (Operation *entry : graph.getCalleesFirst()) {
    auto memory = memories.find(entry);
    if (memory == memories.end())
      continue;
    Room room;
    if (failed(chooseKind(room, memory->second, limit)))
      return failure();
    if (room.kind != Room::Kind::Beside)
      rooms[entry] = std::move(room);
  }
  return rooms;
}
