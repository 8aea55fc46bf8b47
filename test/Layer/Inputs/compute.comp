// Eight invocations read a table of four words. Each macro is a variant.
#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_debug_printf : require
#ifdef NARROW
#extension GL_EXT_shader_16bit_storage : require
#endif
#ifndef SET
#define SET 0
#endif

#ifdef CONSTANTS
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint kHalf = 100;
shared uint tile[2 * kHalf];
#else
layout(local_size_x = 8) in;
#endif

layout(set = SET, binding = 0) buffer Data {
  uint results[8];
  uint table[];
}
#ifdef ARRAY
all[];
#else
data;
#endif

#ifdef NARROW
layout(binding = 0) readonly buffer Halves { layout(offset = 32) uint16_t halves[]; };
#endif

#ifdef PUSH
layout(push_constant) uniform Push { layout(offset = PUSH) uint more; };
#else
const uint more = 0;
#endif

#ifndef ARRAY
uint fetch(uint index) {
  return data.table[index]; // FETCH
}
#endif

#ifdef CHAINS
uint early(uint index) { return fetch(index + 2); }
uint late(uint index) { return fetch(index + 4); }
#endif

#ifdef MANY
// Calls on one line would be one chain.
uint calls5(uint index) {
  return fetch(index) +
         fetch(index) +
         fetch(index) +
         fetch(index) +
         fetch(index);
}
uint calls25(uint index) {
  return calls5(index) +
         calls5(index) +
         calls5(index) +
         calls5(index) +
         calls5(index);
}
uint calls125(uint index) {
  return calls25(index) +
         calls25(index) +
         calls25(index) +
         calls25(index) +
         calls25(index);
}
#endif

void main() {
  uint id = gl_LocalInvocationID.x;
#if defined(ARRAY)
  all[0].results[id] = all[nonuniformEXT(id)].table[id % 4]; // ARRAY
#elif defined(CONSTANTS)
  tile[id] = id + kHalf; // TILE
  data.results[id] = gl_WorkGroupSize.x * kHalf;
#elif defined(CLEAN)
  data.results[id] = fetch(id % 4);
#elif defined(NARROW)
  data.results[id] = uint(halves[2 * id]); // NARROW
#elif defined(TWICE)
  data.results[id] = data.table[id] + data.table[id + 2] + fetch(id) + fetch(id); // TWICE
#elif defined(CHAINS)
  data.results[id] = early(id) + late(id);
#elif defined(MANY)
  data.results[id] = calls125(id);
#elif defined(PRINT)
  debugPrintfEXT("half of %02u is %.1f", id, id / 2.0);
#elif defined(MISFIT)
  debugPrintfEXT("%u and %u", id);
#elif defined(DIVIDE)
  data.results[id] = 100 / id; // DIVIDE
#elif defined(LOOP)
  for (uint round = 0; round < data.table[0] * id; ++round) // LOOP
    ++data.results[id];
#else
  data.results[id] = fetch(id) + more; // CALL
#endif
}
