// The checks of one op for --shader-insert-bounds-checks. Checker.cpp says what
// a check becomes under each policy; Indices.cpp, Images.cpp, MatrixExtents.cpp
// and StageCounts.cpp find what there is to check.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_CHECKER_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_CHECKER_H

#include "Bounds.h"
#include "Subjects.h"

namespace mlir::shader::bounds {

/// What an index selects from.
struct Subject {
  std::string text;
  bool isDescriptorArray = false;
  /// Whether the host's robustness defines the access for a bad index.
  bool isRobust = false;
  /// In place of the usual message, with its index and length.
  std::string message = {};
  /// What the message shows, if not the index and the length.
  Emitter::Values shown = {};
};

/// An element of an array, as the start of a cooperative matrix.
struct Element {
  Value index, length;
  uint32_t arrayStride;
  Subject array;
};

class Checker {
public:
  using Values = Emitter::Values;

  Checker(Operation *op, Policy policy, Lengths &lengths, Findings &findings);

  /// Makes the indices that the op uses safe. It may erase the op.
  void run();

private:
  // Checker.cpp

  /// Returns the index to use.
  Value bound(Value index, Value length, const Subject &subject);
  /// A check for which no operand can be clamped, so that the op is skipped.
  void require(Value holds, StringRef message, ValueRange values,
               bool isRobust = false);
  void leave(Gap gap) { findings.gaps[gap].push_back(emit.getLoc()); }
  std::string describe(const Place &place, StringRef noun) const {
    return place.describe(noun, emit.getLoc(), policy.namesBindings);
  }
  void boundSubscript(SubscriptOp subscript);
  void boundOperands();
  void boundPosition(MutableOperandRange position, Value vector);
  void boundInstruction(InstrOp instr);
  void skipUnlessSafe();

  // Indices.cpp

  /// The pointer that is being walked, as far as the walk has come.
  struct Walk {
    Value base;
    GlobalOp global;
    Place place;
    /// The struct whose member the walk stands at, if it does.
    std::function<Value()> getStruct = nullptr;
    /// For a computed pointer, its entry in PointerPositions.
    Value position = {};
    /// Whether it stands at an array of descriptors, or at what ends a buffer.
    bool isAtDescriptors = false, isAtEnd = false;
  };

  /// The pointer that the op reads or writes through, while that is checked.
  Value followed;

  void boundOperand(unsigned index);
  void boundArguments(func::CallOp call);
  Value boundPointer(Value pointer);
  Value boundComputed(Value root);
  Value boundChoice(Operation *select);
  void checkIfChosen(Value isChosen, Value pointer);
  Value boundStep(Operation *step);
  void boundTracked(Value root);
  void boundAccess(AccessOp access, Walk &walk);
  bool boundIndex(OpFoldResult &index, Type type, bool inBounds, Walk &walk);
  Subject getSubject(Type type, const Walk &walk);
  void countInBytes(Subject &subject, Value index, Value length, Type type,
                    const Walk &walk);
  Value getLength(Type type, Walk &walk);
  Value materialize(OpFoldResult index);
  Value accessLike(AccessOp original, Value base,
                   ArrayRef<OpFoldResult> indices);
  Value cloneWith(Operation *original, ValueRange operands);

  // Images.cpp

  struct Texel;
  void boundImageInstruction(InstrOp instr);
  Value boundTexelPointer(Operation *source);
  void boundTexel(Value image, Texel &texel);
  void boundCoordinate(Texel &texel, ArrayRef<Value> sizes, StringRef name,
                       bool isRobust);

  // MatrixExtents.cpp

  void boundMatrixExtent();
  Value boundMatrixElement(Operation *chain);

  // StageCounts.cpp

  void boundStageIndex(Value pointer);
  void boundVertexNumbers(StoreOp store);

  Operation *op;
  Emitter emit;
  Policy policy;
  SymbolTable &symbols;
  Lengths &lengths;
  Findings &findings;
  std::optional<Guard> ownGuard;
  /// Null unless the invocation goes on.
  Guard *guard = nullptr;
  /// Where indices are clamped, the op runs only if none of these lengths is
  /// zero, and all of these conditions hold.
  Values mayBeEmpty, conditions;
  unsigned choices = 0;
  /// Whether the op loads or stores a cooperative matrix, and then where.
  bool movesMatrix;
  std::optional<Element> start;
};

} // namespace mlir::shader::bounds

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_CHECKER_H
