# RUN: %python %s 32 | shader-opt --shader-limit-nesting | FileCheck %s --check-prefix=FEW
# RUN: %python %s 40 | shader-opt --shader-limit-nesting \
# RUN:   | FileCheck %s --check-prefix=MANY --strict-whitespace --implicit-check-not=shader.leave

# Up to 32 levels, every exit stays a return.
# FEW:          func.func @row(%{{.*}}: i1) {
# FEW-COUNT-30:   shader.leave
# FEW:          shader.entry
# FEW:            shader.leave
# FEW-NEXT:       }
# FEW-NEXT:       call @row

# Past that, there are runs side by side. The callee learns whether its caller has left, so that
# the call needs no branch around it.
# MANY:         func.func @row(%{{.*}}: i1, %[[RUNNING:.*]]: i1) {
# MANY:           arith.select %[[RUNNING]]
# MANY-COUNT-3: {{^    (%[^ ]* = )?scf.if}}
# MANY-NOT:     {{^    (%[^ ]* = )?scf.if}}
# MANY:         shader.entry
# MANY:         {{^    (func.)?call @row}}(%{{.*}}, %{{.*}}) : (i1, i1) -> ()

import sys

STEP = "%b{0} = shader.subgroup_elect\nscf.if %b{0} {{ shader.leave }}\n"
row = "".join(STEP.format(k) for k in range(int(sys.argv[1]) - 2))
print(f"""func.func @row(%unused: i1) {{
  {row} shader.barrier
  return
}}
shader.entry compute @main() {{
  {STEP.format(0)} func.call @row(%b0) : (i1) -> ()
  shader.return
}}""")
