"""Reading and writing aws-auth as a manifest: the file that `kubectl get` prints and `kubectl apply` takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml
from yaml.constructor import SafeConstructor
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from denyline_core.cluster import go_yaml
from denyline_core.cluster.aws_auth import SECTIONS
from denyline_core.common.errors import BadInputError

GET_COMMAND = "kubectl get configmap aws-auth -n kube-system -o yaml"
LAST_GOOD_FILE = "aws-auth-last-good.yaml"


@dataclass(frozen=True)
class Manifest:
    """One object of a file of manifests."""

    node: MappingNode

    @property
    def is_config_map(self) -> bool:
        """A paste often begins at `data:`."""
        kind = _text_at(self.node, "kind")
        return kind == "ConfigMap" or (not kind and isinstance(_node_at(self.node, "data"), MappingNode))

    @property
    def name(self) -> str:
        return _text_at(self.node, "metadata", "name")

    @property
    def namespace(self) -> str:
        return _text_at(self.node, "metadata", "namespace")

    def sections(self) -> tuple[dict[str, str], dict[str, int]]:
        """The sections of aws-auth in its `data`, and the line of the file on which each starts."""
        sections = {}
        first_lines = {}
        data = _node_at(self.node, "data")
        for key, value in data.value if isinstance(data, MappingNode) else ():
            section = key.value
            if section not in SECTIONS:
                continue
            if not isinstance(value, ScalarNode):
                problem = f"{section} must be text, or Kubernetes refuses it. Write `{section}: |`."
                raise BadInputError(f"Line {go_yaml.line_of(key)}: {problem}")
            sections[section] = value.value
            # Only in a literal block is each line of the section a line of the file.
            if value.style == "|":
                first_lines[section] = go_yaml.line_of(value) + 1
        return sections, first_lines

    def as_json(self) -> dict[str, Any]:
        try:
            return dict(SafeConstructor().construct_document(self.node))
        except (yaml.YAMLError, ValueError, TypeError):
            raise BadInputError(
                f"The manifest at line {go_yaml.line_of(self.node)} holds a value that is not valid."
            ) from None


def read(text: str) -> tuple[dict[str, str], dict[str, int]]:
    """The sections of the first ConfigMap in the text, which is YAML or JSON."""
    for document in documents(text):
        if document.is_config_map:
            return document.sections()
    raise BadInputError(f"This is not a ConfigMap manifest. `{GET_COMMAND}` prints one.")


def documents(text: str) -> list[Manifest]:
    """A List counts as its items."""
    try:
        roots = go_yaml.documents(text)
    except go_yaml.YamlError as error:
        raise BadInputError(f"The manifest is not YAML: line {error.line}: {error}.") from None
    except go_yaml.YamlLimitError as error:
        raise BadInputError(f"The manifest cannot be read: {error}.") from None
    nodes: list[Node] = []
    for root in roots:
        items = _node_at(root, "items")
        nodes += items.value if isinstance(items, SequenceNode) else [root]
    return [Manifest(node) for node in nodes if isinstance(node, MappingNode)]


def _node_at(node: Node | None, *path: str) -> Node | None:
    for key in path:
        node = go_yaml.fields_of(node).get(key) if isinstance(node, MappingNode) else None
    return node


def _text_at(node: Node, *path: str) -> str:
    return go_yaml.text_of(_node_at(node, *path)) or ""


class _BlockDumper(yaml.SafeDumper):
    """Writes text of several lines as a literal block, as people do."""

    def represent_str(self, data: str) -> ScalarNode:
        style = "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)


_BlockDumper.add_representer(str, _BlockDumper.represent_str)


def write(data: Mapping[str, str]) -> str:
    metadata = {"name": "aws-auth", "namespace": "kube-system"}
    manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": dict(data)}
    return yaml.dump(manifest, Dumper=_BlockDumper, sort_keys=False)
