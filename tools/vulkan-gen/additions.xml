<!-- What the compiler can emit and vk.xml may not list. An entry of vk.xml with the same name wins. -->
<registry>
  <!-- These are newer than the oldest Vulkan headers that the project builds with. -->
  <extensions>
    <extension name="VK_KHR_device_fault" type="device" supported="vulkan"/>
    <extension name="VK_KHR_shader_constant_data" type="device" supported="vulkan"/>
    <extension name="VK_KHR_shader_abort" type="device" supported="vulkan"
               depends="VK_KHR_device_fault+VK_KHR_shader_constant_data"/>
  </extensions>
  <spirvcapabilities>
    <spirvcapability name="AbortKHR">
      <enable feature="shaderAbort" requires="VK_KHR_shader_abort"/>
    </spirvcapability>
    <spirvcapability name="ConstantDataKHR">
      <enable feature="shaderConstantData" requires="VK_KHR_shader_constant_data"/>
    </spirvcapability>
  </spirvcapabilities>
  <spirvextensions>
    <spirvextension name="SPV_KHR_abort">
      <enable extension="VK_KHR_shader_abort"/>
    </spirvextension>
    <spirvextension name="SPV_KHR_constant_data">
      <enable extension="VK_KHR_shader_constant_data"/>
    </spirvextension>
    <!-- Its decorations are hints, and nothing on a device corresponds to them. -->
    <spirvextension name="SPV_KHR_no_integer_wrap_decoration">
      <enable version="VK_VERSION_1_0"/>
    </spirvextension>
  </spirvextensions>
</registry>
