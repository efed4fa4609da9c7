"""Writes the layer's tables of Vulkan commands, structs and extensions, from the registry.

    generate_tables.py VK_XML FOLDER

Each table is a list of macro calls. They cover what vulkan_core.h declares, so no platform's and nothing provisional.
"""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

DEVICE_HANDLES = {"VkDevice", "VkQueue", "VkCommandBuffer"}
INSTANCE_HANDLES = {"VkInstance", "VkPhysicalDevice"}
# The types that stand for memory which a buffer may share.
MEMORY_TYPES = {"VkBuffer", "VkDeviceAddress", "VkAccelerationStructureKHR", "VkAccelerationStructureNV",
                "VkMicromapEXT", "VkTensorARM"}

# The create infos that agent/layer/variants/deep_copy.cc copies.
COPIED_INFOS = ["VkComputePipelineCreateInfo", "VkGraphicsPipelineCreateInfo", "VkShaderCreateInfoEXT"]
# Structs with handles, unions, or pointers that may be garbage, which that folder's code sees to.
TENDED_STRUCTS = {*COPIED_INFOS, "VkDescriptorSetAndBindingMappingEXT", "VkPipelineDiscardRectangleStateCreateInfoEXT",
                  "VkPipelineLibraryCreateInfoKHR", "VkPipelineMultisampleStateCreateInfo",
                  "VkPipelineRenderingCreateInfo", "VkPipelineShaderStageCreateInfo",
                  "VkPipelineViewportStateCreateInfo", "VkRenderingAttachmentLocationInfo"}


def is_vulkan(element: Element, attribute: str = "api") -> bool:
    """The registry also describes Vulkan SC, and extensions that were never released."""
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def providers(registry: Element) -> dict[str, str]:
    """Maps each command and type of vulkan_core.h to the first version or extension that brings it."""
    sources = [feature for feature in registry.findall("feature") if is_vulkan(feature)]
    sources += [extension for extension in registry.findall("extensions/extension")
                if is_vulkan(extension, "supported") and not extension.get("platform")]
    found: dict[str, str] = {}
    for source in sources:
        for requirement in filter(is_vulkan, source.findall("require")):
            for item in requirement.findall("command") + requirement.findall("type"):
                found.setdefault(item.attrib["name"], source.attrib["name"])
    return found


def may_run_shaders_or_push(name: str, command: Element) -> bool:
    """The registry has no such attribute. This errs towards yes."""
    if not name.startswith("vkCmd"):
        return False
    return command.get("conditionalrendering") == "true" or bool(
        re.search("^vkCmdPush|Draw|Dispatch|Trace|Execute|Launch|Shading[A-Z]*$", name))


def command_tables(registry: Element, provider: dict[str, str]) -> dict[str, list[str]]:
    commands = list(filter(is_vulkan, registry.findall("commands/command")))
    definitions = {command.findtext("proto/name", ""): command for command in commands if not command.get("alias")}
    canonical = {name: name for name in definitions}
    canonical |= {command.attrib["name"]: command.attrib["alias"] for command in commands if command.get("alias")}
    tables: dict[str, list[str]] = {"commands": [], "device_functions": [], "instance_functions": []}
    for name in sorted(canonical.keys() & provider.keys()):
        definition = definitions[canonical[name]]
        flag = str(may_run_shaders_or_push(canonical[name], definition)).lower()
        tables["commands"].append(f'COMMAND("{name}", "{canonical[name]}", "{provider[name]}", {flag})')
        handle = definition.findtext("param/type")
        if handle in DEVICE_HANDLES | INSTANCE_HANDLES and not name.endswith("ProcAddr"):
            table = "device_functions" if handle in DEVICE_HANDLES else "instance_functions"
            tables[table].append(f"FUNCTION({name.removeprefix('vk')})")
    return tables


def memory_command_table(registry: Element, provider: dict[str, str]) -> list[str]:
    """The recorded commands that synchronize, or whose arguments lead to such memory."""
    members = {struct.attrib["name"]: {struct.get("alias"), *(part.text for part in struct.findall("member/type"))}
               for struct in registry.findall("types/type") if struct.get("category") in ("struct", "union")}
    leading = set(MEMORY_TYPES)
    while more := {name for name, types in members.items() if types & leading} - leading:
        leading |= more
    return [f"MEMORY_COMMAND({name.removeprefix('vk')})"
            for command in filter(is_vulkan, registry.findall("commands/command"))
            if (name := command.findtext("proto/name", "")).startswith("vkCmd") and name in provider
            and ("synchronization" in command.get("tasks", "")
                 or leading & {part.text for part in command.findall("param/type")})]


def structure_table(registry: Element, provider: dict[str, str]) -> list[str]:
    return [f"STRUCTURE({member.attrib['values']}, {struct.attrib['name']})"
            for struct in registry.findall("types/type[@category='struct']") if struct.attrib["name"] in provider
            for member in struct.findall("member[@values]") if is_vulkan(member)]


class DeepCopies:
    """Finds the structs that those create infos lead to, and the code that copies what each points to."""

    def __init__(self, registry: Element, provider: dict[str, str]) -> None:
        types = {kind.get("name") or kind.findtext("name", ""): kind
                 for kind in filter(is_vulkan, registry.findall("types/type"))}
        self.opaque = {name for name, kind in types.items() if kind.get("category") in ("handle", "union")}
        self.structs = {name: kind for name, kind in types.items()
                        if kind.get("category") == "struct" and not kind.get("alias") and name in provider}
        self.code: dict[str, str | None] = {}  # None for a struct that can't be copied.
        for name in COPIED_INFOS:
            if not self.visit(name):
                sys.exit(f"{name} can't be copied with this registry")

    def visit(self, name: str) -> bool:
        """Returns whether the struct can be copied."""
        if name not in self.code:
            self.code[name] = None
            steps = [self.step(name, member) for member in filter(is_vulkan, self.structs[name].findall("member"))]
            if None not in steps:
                self.code[name] = " ".join(filter(None, steps))
                for other, struct in self.structs.items():
                    if name in struct.get("structextends", "").split(","):
                        self.visit(other)
        return self.code[name] is not None

    def step(self, struct: str, member: Element) -> str | None:
        name, kind = member.findtext("name", ""), member.findtext("type", "")
        declaration = "".join(member.itertext()).removesuffix(member.findtext("comment", ""))
        if name == "pNext":
            return "Chain(s.pNext);"
        needs_care = kind in self.opaque or ("*" in declaration and member.get("noautovalidity"))
        if (needs_care and struct not in TENDED_STRUCTS) or (kind in self.structs and not self.visit(kind)):
            return None
        if "*" not in declaration:
            if kind not in self.structs or not self.code[kind]:
                return ""
            return None if "[" in declaration else f"Deepen(s.{name});"
        length = member.get("altlen", member.get("len"))
        if not declaration.startswith("const") or declaration.count("*") > 1 or (kind == "void" and not length):
            return None
        if length == "null-terminated":
            return f"String(s.{name});"
        count = re.sub("[a-z][A-Za-z]*", r"s.\g<0>", length or "1")
        return f"Array(s.{name}, {count});"

    def tables(self) -> dict[str, list[str]]:
        chained = [f"{'UN' if code is None else ''}COPYABLE({member.attrib['values']}, {name})"
                   for name, code in self.code.items() if self.structs[name].get("structextends")
                   for member in self.structs[name].findall("member[@values]")]
        members = [f"MEMBERS({name}, {code})" for name, code in self.code.items() if code is not None]
        return {"chained_structures": chained, "structure_members": members}


def extension_table(registry: Element) -> list[str]:
    return [f'EXTENSION("{extension.attrib["name"]}")' for extension in registry.findall("extensions/extension")
            if is_vulkan(extension, "supported") and extension.get("type") == "device"]


def main(registry_path: str, folder: str) -> None:
    registry = ElementTree.parse(registry_path).getroot()
    provider = providers(registry)
    tables = command_tables(registry, provider)
    tables["memory_commands"] = memory_command_table(registry, provider)
    tables["structures"] = structure_table(registry, provider)
    tables["extensions"] = extension_table(registry)
    tables |= DeepCopies(registry, provider).tables()
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        path = Path(folder, f"{name}.inc")
        text = "".join(f"SHADERLOG_{row}\n" for row in rows)
        if not path.exists() or path.read_text() != text:  # An unchanged table causes no rebuild.
            path.write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
