"""Random GLSL programs that never fail, whose results the compiler must keep."""
