"""The OpenRPC document as the writers need it. What they could not express is refused, never guessed."""

import re
from dataclasses import dataclass, replace

COMMAND = "python3 clients/generate"
NOTICE = f"Generated from docs/openrpc.json by `{COMMAND}`. Do not edit."

# A client says hello and ends subscriptions by itself.
BY_HAND = {"hello", "unwatch"}

# A later server or a later Claude Code may add to these, so a program must be ready for other words.
OPEN = {"AskKind", "Code", "Status"}

# A subscription is an iterator in the clients.
SUBSCRIPTIONS = {
    "watch": "Yields a snapshot of the sessions, and then each change. Watching again starts with a fresh snapshot.",
    "follow": "Yields each step of a session as it is written, up to `gone`. To go on later, give the last `cursor`.",
}


@dataclass
class Field:
    name: str
    schema: dict
    required: bool
    description: str


@dataclass
class Struct:
    name: str
    description: str
    fields: list[Field]


@dataclass
class Words:
    """A string's known values, each with its description."""

    name: str
    description: str
    words: dict[str, str]

    @property
    def is_open(self):
        return self.name in OPEN


@dataclass
class Union:
    name: str
    description: str
    members: list[str]


@dataclass
class Method:
    name: str
    description: str
    params: Struct
    result: dict

    @property
    def group(self):
        return self.name.rpartition(".")[0]

    @property
    def verb(self):
        return self.name.rpartition(".")[2]


def pascal(name):
    return "".join(part[:1].upper() + part[1:] for part in re.split(r"[^A-Za-z0-9]", name))


def snake(name):
    return re.sub(r"[A-Z]", lambda capital: "_" + capital[0].lower(), name)


def describe(schema):
    return "" if schema is True else " ".join(schema.get("description", "").split())


def fields(schema):
    required = schema.get("required", [])
    properties = schema.get("properties", {}).items()
    return [Field(name, field, name in required, describe(field)) for name, field in properties]


def words(schema):
    """Return the strings that a schema allows with their descriptions, or None if it allows others."""
    if "const" in schema:
        return {schema["const"]: describe(schema)}
    if known := schema.get("enum") or schema.get("examples"):
        return dict.fromkeys(known, "")
    parts = [words(member) for member in schema.get("oneOf", [])]
    return {word: text for part in parts for word, text in part.items()} if parts and all(parts) else None


def declarations(name, schema):
    if found := words(schema):
        return [Words(name, describe(schema), found)]
    if "oneOf" not in schema:
        if schema.get("type") != "object" or schema.keys() & {"anyOf", "allOf"}:
            raise SystemExit(f"cannot generate the type {name}: {schema}")
        return [Struct(name, describe(schema), fields(schema))]
    # Each variant of a tagged enum is named after its tag, and holds the fields that all of them share.
    variants = []
    for member in schema["oneOf"]:
        tags = [field.schema["const"] for field in fields(member) if "const" in field.schema]
        if len(tags) != 1 or member.keys() & {"$ref", "allOf"}:
            raise SystemExit(f"cannot generate the type {name}: each variant needs one tag and named fields")
        variants.append(Struct(name + pascal(tags[0]), describe(member), fields(schema) + fields(member)))
    return [*variants, Union(name, describe(schema), [variant.name for variant in variants])]


def spell(schema, language):
    """Return a type expression. `language` has the primitives' names and the patterns for the rest."""
    if schema is True or not schema.keys() - {"description", "default"}:
        return language["any"]
    if "$ref" in schema:
        return language["reference"].format(schema["$ref"].rpartition("/")[2])
    if found := words(schema):
        return " | ".join(language["word"].format(word) for word in found)
    if len(schema.get("allOf", [])) == 1:
        return spell(schema["allOf"][0], language)
    if "anyOf" in schema:
        return " | ".join(spell(member, language) for member in schema["anyOf"])
    kind = schema.get("type")
    if isinstance(kind, list):
        return " | ".join(spell({**schema, "type": one}, language) for one in kind)
    if kind == "array" and isinstance(schema.get("items"), dict):
        return language["array"].format(spell(schema["items"], language))
    if kind == "object" and "properties" not in schema and (values := schema.get("additionalProperties")):
        return language["map"].format(language["any"] if values is True else spell(values, language))
    if kind in ("string", "integer", "number", "boolean", "null"):
        return language[kind]
    raise SystemExit(f"cannot generate a type for {schema}")


class Api:
    def __init__(self, document):
        schemas = document["components"]["schemas"].items()
        self.types = [found for name, schema in schemas for found in declarations(name, schema)]
        self.notifications = document["x-notifications"]
        self.methods = [self.method(method) for method in document["methods"]]
        self.max_line_bytes = document["x-max-line-bytes"]

    @staticmethod
    def method(method):
        params = [
            Field(one["name"], one["schema"], one["required"], describe(one)) for one in method["params"]
        ]
        struct = Struct(pascal(method["name"]) + "Params", f"The parameters of `{method['name']}`.", params)
        return Method(method["name"], describe(method), struct, method["result"]["schema"])

    def groups(self):
        """Return the methods that a client offers as they are, by the part of their name before the dot."""
        groups = {}
        for method in self.methods:
            if method.name not in BY_HAND and method.name not in SUBSCRIPTIONS:
                groups.setdefault(method.group, []).append(method)
        return groups

    def subscriptions(self):
        """Return the methods that subscribe, each with the type of its events as its result."""
        return [
            replace(method, description=SUBSCRIPTIONS[name], result=self.notifications[f"{name}.event"])
            for method in self.methods
            if (name := method.name) in SUBSCRIPTIONS
        ]
