# Writes the reference pages from TableGen. Run with -P, and with TBLGEN,
# INCLUDE (ours), MLIR_INCLUDE and OUT defined.

function(write_page name title generator)
  set(page "# ${title}\n\nGenerated from TableGen by the CMake target `update-reference`.\n")
  list(TRANSFORM MLIR_INCLUDE PREPEND -I)
  foreach(source IN LISTS ARGN)
    execute_process(COMMAND ${TBLGEN} ${generator} -I${INCLUDE} ${MLIR_INCLUDE} ${source}
      OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE "<!--[^\n]*-->\n" "" text "${text}")
    string(REPLACE "\n##" "\n#" text "${text}")
    # Lists of C++ interfaces say nothing to the author of a shader.
    string(REGEX REPLACE "\n(Traits|Interfaces|Effects): [^\n]*\n" "" text "${text}")
    string(APPEND page "${text}")
  endforeach()
  string(REGEX REPLACE "\n\n\n+" "\n\n" page "${page}")
  file(WRITE ${OUT}/${name}.md "${page}")
endfunction()

set(passes Transforms/CorePasses Transforms/Legalize Checks/Passes Aborts/Passes Conversion/Passes)
list(TRANSFORM passes REPLACE ".+" "${INCLUDE}/ShaderDialect/\\0.td")
write_page(ops "Ops" -gen-op-doc ${INCLUDE}/ShaderDialect/IR/ShaderOps.td)
write_page(types "Types" -gen-typedef-doc ${INCLUDE}/ShaderDialect/IR/ShaderTypes.td)
write_page(passes "Passes" -gen-pass-doc ${passes})
