"""Writes docs/study-file.md from the models: python -m tests.reference"""

import json

from osf.sections import SectionWithKind
from study_app.study import StudyFile
from tests.documents import DOCS

INTRODUCTION = """# study.toml

Use this page to look up a key of a study's file. `osf-study init my-study` writes a commented file
to start from. After you change it, look for mistakes:

```sh
osf-study check my-study
```

```text
my-study/study.toml, line 20: session.max_partcipants: unknown key. Did you mean 'max_participants'?
```

`check` lists up to 20 mistakes at once. For the keys in use, see [Designs](designs.md),
[Sessions](sessions.md) and [Within subjects](within-subjects.md).

The tables below are generated from the program's own models. A key without a default is required.
Outside Atari and Mountain Car, some defaults are [fitted](own-environment.md#fitted-defaults) to
the agent.

The file is UTF-8, and paths in it start at its folder. It may have 500 kB, nest 20 deep, and have
keys of 20 parts and bare words of 200 characters. Included files may hold 1,000,000 characters
together.
"""
BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "minItems": "{} or more",
    "maxItems": "up to {}",
}
KINDS = {"integer": "whole number", "string": "text", "array": "list", "object": "table"}


def reference():
    schema = StudyFile.model_json_schema()
    return "\n".join([INTRODUCTION, *_sections("", "Top level", schema, schema["$defs"])])


def _sections(path, title, model, models):
    rows, nested = [], []
    for key, field in model["properties"].items():
        kind = field.get("anyOf", [field])[0]
        inner = kind.get("items") or kind.get("additionalProperties") or kind
        name = inner.get("$ref", "").rpartition("/")[2] if isinstance(inner, dict) else ""
        default = "" if key in model.get("required", ()) else _written(field.get("default"))
        if "properties" in models.get(name, {}):
            full = f"{path}{key}" + (".KEY" if "additionalProperties" in kind else "")
            heading = f"`[[{full}]]`" if "items" in kind else f"`[{full}]`"
            nested += _sections(f"{full}.", heading, models[name], models)
            nested += _sections_of_kinds(f"{full}.", heading, name)
            default = default and "see below"
        rows.append(f"| `{key}` | {_values(kind)} | {default} | {field['description']} |")
    table = ["| Key | Values | Default | Meaning |", "|---|---|---|---|", *rows]
    return [f"## {title}\n", "\n".join(table) + "\n", *nested]


def _sections_of_kinds(path, title, name):
    """Of a table with a `kind`: the keys that each kind adds."""
    for base in (model for model in SectionWithKind.__subclasses__() if model.__name__ == name):
        for kind, model in base.kinds().items():
            schema = model.model_json_schema()
            for key in base.model_fields:
                del schema["properties"][key]
            of_kind = f"{title} of kind `{kind}`"
            heading, *tables = _sections(path, of_kind, schema, schema.get("$defs", {}))
            yield from [heading, schema["description"] + "\n", *tables]


def _values(kind):
    if "enum" in kind:
        return ", ".join(f"`{value}`" for value in kind["enum"])
    if "prefixItems" in kind:
        return f"list of {len(kind['prefixItems'])}"
    name = KINDS.get(kind.get("type", "object"), kind.get("type"))
    return ", ".join(
        [name, *(text.format(kind[key]) for key, text in BOUNDS.items() if key in kind)]
    )


def _written(default):
    return "unset" if default is None else f"`{json.dumps(default, ensure_ascii=False)}`"


if __name__ == "__main__":
    (DOCS / "study-file.md").write_text(reference(), encoding="utf-8")
