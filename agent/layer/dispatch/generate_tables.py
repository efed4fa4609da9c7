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
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        path = Path(folder, f"{name}.inc")
        text = "".join(f"SHADERLOG_{row}\n" for row in rows)
        if not path.exists() or path.read_text() != text:  # An unchanged table causes no rebuild.
            path.write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
