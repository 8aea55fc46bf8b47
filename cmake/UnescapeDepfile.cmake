# cmake -DDEPFILE=FILE -P UnescapeDepfile.cmake
#
# glslang puts a backslash before each bracket in a path. CMake takes that for a
# separator, and would watch files that do not exist.

file(READ "${DEPFILE}" rule)
string(REGEX REPLACE "\\\\([][])" "\\1" rule "${rule}")
file(WRITE "${DEPFILE}" "${rule}")
