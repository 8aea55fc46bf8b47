// Device addresses, with types that refer to themselves and to each other.
// TARGET: vulkan1.2
// TARGET: vulkan1.3 -gVS
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Leaf { Node owner; float weights[]; };
layout(buffer_reference, buffer_reference_align = 16) buffer Node { Node children[2]; Leaf leaf; uint key; };
layout(buffer_reference) buffer Word { uint value; };
layout(push_constant) uniform Roots { Node root; Word words; };

Node descend(Node node, uint key) { return node.children[uint(key > node.key)]; }

void main() {
  Node node = root;
  while (uint64_t(node.leaf) == 0) node = descend(node, gl_GlobalInvocationID.x);
  node.leaf.weights[node.leaf.owner.key] += 1.0;
  atomicAdd(words[node.key].value, 1);
}
