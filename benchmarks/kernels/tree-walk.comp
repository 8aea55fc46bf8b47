#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// Counts the leaves of a bounding hierarchy that a query overlaps: a private stack, and indices
// that come from the nodes.
struct Node { float low, high; int left, right; };
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Nodes { Node nodes[]; };
layout(binding = 1) readonly buffer Queries { float queries[]; };
layout(binding = 2) writeonly buffer Hits { uint hits[]; };
layout(push_constant) uniform Parameters { uint n; float radius; };

bool overlaps(Node node, float centre) {
  return node.low <= centre + radius && centre - radius <= node.high;
}

void main() {
  uint i = gl_GlobalInvocationID.x, count = 0;
  if (i >= n) return;
  float centre;
  LOAD(centre, queries, i);
  int stack[32], depth = 1;
  stack[0] = 0;
  while (depth > 0) {
    int index;
    Node node;
    LOAD(index, stack, --depth);
    LOAD(node, nodes, index);
    if (!overlaps(node, centre)) continue;
    if (node.left < 0) {
      count++;
    } else {
      STORE(stack, depth++, node.right);
      STORE(stack, depth++, node.left);
    }
  }
  STORE(hits, i, count);
}
