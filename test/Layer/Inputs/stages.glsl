// Each stage reads past a table of four words, at an index of its own.
#version 460
#if defined(task) || defined(mesh)
#extension GL_EXT_mesh_shader : enable
#endif
#extension GL_EXT_ray_tracing : enable

#ifndef rgen
readonly
#endif
layout(binding = 0) buffer Data {
  uint results[8];
  uint table[];
} data;

vec4 corner(uint index) {
  return vec4(index == 1 ? 3 : -1, index == 2 ? 3 : -1, 0, 1);
}

#if defined(vert)
void main() { gl_Position = corner(gl_VertexIndex + data.table[20]); }
#elif defined(tesc)
layout(vertices = 3) out;
void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  gl_TessLevelOuter = float[](1, 1, 1, 1);
  gl_TessLevelInner[0] = 1 + data.table[21];
}
#elif defined(tese)
layout(triangles) in;
void main() {
  gl_Position = gl_TessCoord.x * gl_in[0].gl_Position + gl_TessCoord.y * gl_in[1].gl_Position +
                gl_TessCoord.z * gl_in[2].gl_Position + data.table[22];
}
#elif defined(geom)
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
void main() {
  for (int index = 0; index < 3; ++index) {
    gl_Position = gl_in[index].gl_Position + data.table[23];
    EmitVertex();
  }
}
#elif defined(frag)
void main() { gl_SampleMask[0] = int(1 + data.table[24]); }
#elif defined(task)
void main() { EmitMeshTasksEXT(1 + data.table[25], 1, 1); }
#elif defined(mesh)
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main() {
  SetMeshOutputsEXT(3, 1);
  for (uint index = 0; index < 3; ++index)
    gl_MeshVerticesEXT[index].gl_Position = corner(index + data.table[26]);
  gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
}
#elif defined(rgen)
layout(push_constant) uniform Push { uvec2 scene; };
layout(location = 0) rayPayloadEXT uint payload;
layout(location = 0) callableDataEXT uint called;
void main() {
  for (int ray = 0; ray < 2; ++ray) {
    traceRayEXT(accelerationStructureEXT(scene), 0, 0xff, 0, 0, 0, vec3(0), 0,
                vec3(0, 0, 1 - 2 * ray), 10, 0);
    data.results[ray] = payload;
  }
  executeCallableEXT(0, 0);
  data.results[2] = called;
  data.results[3] = 4 + data.table[27];
}
#elif defined(rint)
void main() { reportIntersectionEXT(1.5 + data.table[28], 0); }
#elif defined(rahit)
void main() {
  if (data.table[29] != 0)
    ignoreIntersectionEXT;
}
#elif defined(rchit)
layout(location = 0) rayPayloadInEXT uint payload;
void main() { payload = 1 + data.table[30]; }
#elif defined(rmiss)
layout(location = 0) rayPayloadInEXT uint payload;
void main() { payload = 2 + data.table[31]; }
#elif defined(rcall)
layout(location = 0) callableDataInEXT uint called;
void main() { called = 3 + data.table[32]; }
#endif
