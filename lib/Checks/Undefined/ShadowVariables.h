// The shadows of local and private variables. Each plane is a variable of the
// same shape and storage class, reached by the same indices. A driver keeps it
// in registers wherever it can keep the program's own there.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_SHADOWVARIABLES_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_SHADOWVARIABLES_H

#include "Reach.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShadowBuilder.h"

namespace mlir::shader::undefined {

class ShadowVariables {
public:
  ShadowVariables(const Program &program, const Origins &origins,
                  const Reach &reach, Globals &globals);

  /// The same for a whole family, since its pointers are passed along.
  ArrayRef<Plane> getPlanes(const Object &object) const {
    return ArrayRef(kPlanes).take_front(planeCounts[program.getFamily(object)]);
  }
  PointerType getPointerType(const Object &object, Plane plane) const;

  /// Each object gets its shadow from one of these.
  void declare(ShadowBuilder &emit, const Object &local);
  void setParameter(const Object &parameter, Plane plane, Value pointer) {
    roots[&parameter][plane] = pointer;
  }
  void emitPrologue(ShadowBuilder &emit, EntryOp entry);

  /// A pointer for each plane. `isInside` is as in ShadowBuilder::clampIndex.
  Shadow access(ShadowBuilder &emit, const Part &part, Value &isInside);
  Shadow load(ShadowBuilder &emit, const Part &part);
  void store(ShadowBuilder &emit, const Part &part, Shadow shadow);

private:
  Value getRoot(ShadowBuilder &emit, const Object &object, Plane plane);
  void initialize(ShadowBuilder &emit, const Object &object);

  const Program &program;
  const Origins &origins;
  const Reach &reach;
  /// By family.
  SmallVector<uint8_t> planeCounts;
  DenseMap<const Object *, Shadow> roots;
  DenseMap<const Object *, SmallVector<GlobalOp, 2>> privates;
};

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_SHADOWVARIABLES_H
