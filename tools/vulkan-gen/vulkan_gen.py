"""Writes the tables behind ShaderDialect/Grammar/Vulkan.h.

usage: vulkan_gen.py OUTPUT spirv.core.grammar.json vk.xml additions.xml
"""

from __future__ import annotations

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, parse

#: The types of the members that are listed, each with the enumeration that names its values.
MEMBER_TYPES = {
    "VkBool32": "",
    "VkShaderStageFlags": "VkShaderStageFlagBits",
    "VkSubgroupFeatureFlags": "VkSubgroupFeatureFlagBits",
    "VkShaderFloatControlsIndependence": "VkShaderFloatControlsIndependence",
}


def items(element: Element, attribute: str, default: str = "") -> list[str]:
    return [item for item in element.get(attribute, default).split(",") if item]


def is_vulkan(element: Element) -> bool:
    """The registry also describes Vulkan SC, and extensions that are only reserved."""
    return all("vulkan" in items(element, key, "vulkan") for key in ("api", "supported"))


def version_of(name: str) -> int | None:
    match = re.fullmatch(r"VK_(?:[A-Z]+_)?VERSION_1_(\d+)", name)
    return int(match[1]) if match else None


def first_version(names: Iterable[str]) -> str:
    versions = [version for name in names if (version := version_of(name)) is not None]
    return str(min(versions)) if versions else "kNever"


def alternatives(expression: str) -> list[list[str]]:
    """Multiplies out a `depends`, where + is "and", a comma is "or", and both bind alike."""
    tokens = iter(re.findall(r"[\w:]+|\S", expression))

    def read() -> list[list[str]]:
        result: list[list[str]] = [[]]
        operator = "+"
        for token in tokens:
            if token == ")":
                break
            if token in "+,":
                operator = token
                continue
            right = read() if token == "(" else [[token]]
            result = result + right if operator == "," else [a + b for a in result for b in right]
        return result

    return read()


def row(*fields: object) -> str:
    spelled = (str(field).lower() if isinstance(field, bool) else str(field) for field in fields)
    return "{" + ", ".join(spelled) + "}"


class Registry:
    def __init__(self, paths: list[str]) -> None:
        self.roots = [parse(path).getroot() for path in paths]
        self.versions = self.named("feature")
        self.extensions = {
            name: extension
            for name, extension in self.named("extensions/extension").items()
            # A window system's structures need its headers.
            if extension.get("type") == "device"
            and extension.get("platform") in (None, "provisional")
        }
        self.capabilities = self.named("spirvcapabilities/spirvcapability")
        self.spirv_extensions = self.named("spirvextensions/spirvextension")
        self.types = self.named("types/type[@category='struct']")
        #: The versions and extensions that declare each structure, under any of its names.
        self.providers: dict[str, list[str]] = defaultdict(list)
        for name, provider in {**self.versions, **self.extensions}.items():
            for required in self.required(provider, "type"):
                structure = required.attrib["name"]
                while structure in self.types and (alias := self.types[structure].get("alias")):
                    structure = alias
                self.providers[structure].append(name)

    def named(self, path: str) -> dict[str, Element]:
        """An earlier file wins."""
        found = (element for root in reversed(self.roots) for element in root.iterfind(path))
        return {element.attrib["name"]: element for element in found if is_vulkan(element)}

    @staticmethod
    def required(provider: Element, tag: str, depends: str | None = None) -> list[Element]:
        return [
            element
            for block in provider.iterfind("require")
            if is_vulkan(block) and depends in (None, block.get("depends", ""))
            for element in block.iterfind(tag)
            if is_vulkan(element)
        ]

    def features(self, provider: Element, depends: str) -> list[str]:
        """Those that are required outright: a comma offers a choice."""
        names = (each.attrib["name"] for each in self.required(provider, "feature", depends))
        return [name for name in names if "," not in name]

    def enumerants(self, enumeration: str) -> list[str]:
        found = self.roots[0].findall(f"enums[@name='{enumeration}']/enum")
        for provider in [*self.versions.values(), *self.extensions.values()]:
            found += self.required(provider, f"enum[@extends='{enumeration}']")
        # Unlike a mask such as VK_SHADER_STAGE_ALL, a bit says so in its name.
        names = dict.fromkeys(each.attrib["name"] for each in found if is_vulkan(each))
        return [name for name in names if "_BIT" in name or "FlagBits" not in enumeration]


class Writer:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.lines = ["// Generated from vk.xml. Do not edit."]
        self.lists: dict[tuple[str, ...], str] = {}
        self.values = {
            type: self.list_of(
                "Value",
                [
                    row(f'"{name}"', name)
                    for name in (registry.enumerants(enumeration) if enumeration else ["VK_TRUE"])
                ],
            )
            for type, enumeration in MEMBER_TYPES.items()
        }

    def table(self, type: str, name: str, rows: Iterable[str]) -> None:
        body = "".join(f"    {each},\n" for each in rows)
        self.lines.append(f"constexpr {type} {name}[] = {{\n{body}}};")

    def list_of(self, type: str, rows: list[str]) -> str:
        if not rows:
            return "{}"
        key = (type, *rows)
        if key not in self.lists:
            self.lists[key] = f"kList{len(self.lists)}"
            self.table(type, self.lists[key], rows)
        return self.lists[key]

    def names(self, names: Iterable[str]) -> str:
        return self.list_of("std::string_view", [f'"{name}"' for name in dict.fromkeys(names)])

    def device_extensions(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.registry.extensions]

    def write_extensions(self) -> None:
        registry = self.registry
        enabling = {
            name
            for owner in [*registry.capabilities.values(), *registry.spirv_extensions.values()]
            for enable in owner
            for name in items(enable, "extension") + items(enable, "requires")
        }
        rows = []
        for name, extension in sorted(registry.extensions.items()):
            dependencies = [
                row(
                    max((version_of(each) or 0 for each in names), default=0),
                    self.names(self.device_extensions(names)),
                )
                for names in alternatives(extension.get("depends", ""))
            ]
            promoted = first_version(items(extension, "promotedto"))
            successors = [
                feature
                for version in registry.versions.values()
                if promoted != "kNever"
                for feature in registry.features(version, name)
            ]
            commands = [each.attrib["name"] for each in registry.required(extension, "command")]
            rows.append(
                row(
                    f'"{name}"',
                    promoted,
                    self.list_of("Dependency", dependencies),
                    self.names(registry.features(extension, "")),
                    self.names(successors),
                    name in enabling,
                    any("PhysicalDevice" not in command for command in commands),
                )
            )
        self.table("Extension", "kExtensions", rows)

    def members(self, structure: str, owner: str, prefix: str = "") -> list[str]:
        rows = []
        for member in filter(is_vulkan, self.registry.types[structure].iterfind("member")):
            type, name = member.findtext("type", ""), member.findtext("name", "")
            if type == "VkPhysicalDeviceFeatures":
                rows += self.members(type, owner, f"{name}.")
            elif type in MEMBER_TYPES:
                offset = f"offsetof({owner}, {prefix}{name})"
                is_mask = type == "VkBool32" or type.endswith("Flags")
                rows.append(row(f'"{name}"', offset, self.values[type], is_mask))
        return rows

    def write_structures(self, table: str, root: str) -> None:
        registry = self.registry
        chained = [
            name
            for name, type in registry.types.items()
            if root in items(type, "structextends") and registry.providers[name]
        ]
        rows = []
        for name in [root, *chained]:
            members = self.members(name, name)
            if not members and name != root:
                continue
            providers = registry.providers[name]
            rows.append(
                row(
                    registry.types[name].findall("member")[0].attrib["values"],
                    f"sizeof({name})",
                    # The root holds the members of Vulkan 1.0.
                    0 if name == root else first_version(providers),
                    self.names(self.device_extensions(providers)),
                    name == root or bool(re.match(r"VkPhysicalDeviceVulkan\d+", name)),
                    self.list_of("Member", members),
                )
            )
        self.table("Structure", table, rows)

    def enablers(self, owner: Element) -> str:
        rows = []
        for enable in owner:
            names = [n for key in ("version", "extension", "requires") for n in items(enable, key)]
            extension = next(iter(self.device_extensions(names)), "")
            texts = [extension, *(enable.get(key, "") for key in ("feature", "member", "value"))]
            if extension or first_version(names) != "kNever":
                rows.append(row(first_version(names), *(f'"{text}"' for text in texts)))
        return self.list_of("Enabler", rows)

    def write_spirv(self, grammar_path: str) -> None:
        kinds = json.loads(Path(grammar_path).read_bytes())["operand_kinds"]
        known = {
            name: enumerant
            for kind in kinds
            if kind["kind"] == "Capability"
            for enumerant in kind["enumerants"]
            for name in [enumerant["enumerant"], *enumerant.get("aliases", [])]
        }
        rows = {}
        for name, capability in self.registry.capabilities.items():
            if name in known:
                implied = [str(known[n]["value"]) for n in known[name].get("capabilities", [])]
                value = known[name]["value"]
                rows[value] = row(
                    value, self.enablers(capability), self.list_of("uint32_t", implied)
                )
        self.table("Capability", "kCapabilities", [rows[value] for value in sorted(rows)])
        extensions = sorted(self.registry.spirv_extensions.items())
        self.table(
            "SpirvExtension",
            "kSpirvExtensions",
            [row(f'"{name}"', self.enablers(extension)) for name, extension in extensions],
        )


def main() -> None:
    output, grammar, *registries = sys.argv[1:]
    writer = Writer(Registry(registries))
    writer.write_extensions()
    writer.write_structures("kFeatureStructures", "VkPhysicalDeviceFeatures2")
    writer.write_structures("kPropertyStructures", "VkPhysicalDeviceProperties2")
    writer.write_spirv(grammar)
    Path(output).write_text("\n".join(writer.lines) + "\n")


if __name__ == "__main__":
    main()
