"""Rewrites the generated parts of the reference: python docs/generate.py

A command is described by its own help, and a key by the docstring under its field. Each page says what goes where, in
a comment such as `<!-- generated: commands -->` or `<!-- generated: MODULE:CLASS -->`.
"""

import ast
import inspect
import json
import re
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal, get_args, get_origin

import click

from orchestrator.campaign.settings import Header
from orchestrator.cli.main import main
from orchestrator.inputs.sections import Section

PAGES = [Path(__file__).parent / "reference" / name for name in ("commands.md", "settings.md")]
BLOCK = re.compile(r"(?s)(<!-- generated: (\S+) -->\n).*?(<!-- end -->)")
BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
FILLED_IN_BY_THE_LOADER = {(Header, "name"): "the file's name", (Header, "budget"): "required, unless solo"}


def table(headings, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) + "\n"


def command_tree(group=main, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from command_tree(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def command_rows(name, command):
    """Nearly every command takes --state, so the page describes that once."""
    context = click.Context(command, info_name=name)
    usage = " ".join([name, *(piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]")])
    yield f"**`{usage}`**", " ".join(command.help.split())
    for option in command.params:
        if isinstance(option, click.Option) and option.name != "state":
            flag, meaning = option.get_help_record(context)
            yield f"`{flag.removesuffix(' RANGE')}`", " ".join(meaning.split())


def descriptions(model):
    """A subclass that only changes a key's default keeps its description."""
    found = {}
    for owner in reversed([each for each in model.__mro__ if issubclass(each, Section)]):
        for field, after in pairwise(ast.parse(inspect.getsource(owner)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[field.target.id] = " ".join(after.value.value.split())
    return found


def number(value):
    return f"{value:,}" if isinstance(value, int) else f"{float(value):.4g}"


def default(field):
    value = field.get_default(call_default_factory=True)
    if field.is_required():
        return "required"
    if value in (None, "", [], {}):
        return ""
    if isinstance(value, Decimal):
        return f'`"{value}"`'
    return f"`{number(value) if isinstance(value, float) else json.dumps(value)}`"


def allowed(field):
    kinds = [each for each in (field.annotation, *get_args(field.annotation)) if each is not type(None)]
    if (choices := [get_args(each) for each in kinds if get_origin(each) is Literal]) and len(choices[0]) > 1:
        return f" One of {', '.join(f'`{json.dumps(choice)}`' for choice in choices[0])}."
    limits = {key: getattr(rule, key) for rule in field.metadata for key in BOUNDS if hasattr(rule, key)}
    words = " and ".join(f"{BOUNDS[key]} {number(limit)}" for key, limit in limits.items())
    return f" {words.capitalize()}." if limits.keys() & {"le", "lt"} else ""


def keys_table(model):
    """The table's own keys come first. `kind` is described by the page."""
    meanings, fields = descriptions(model), model.model_fields
    inherited = model.__base__.model_fields
    rows = [
        (f"`{key}`", FILLED_IN_BY_THE_LOADER.get((model, key)) or default(field), meanings[key] + allowed(field))
        for key, field in sorted(fields.items(), key=lambda item: item[0] in inherited)
        if key != "kind"
    ]
    return table(("Key", "Default", "Meaning"), rows)


def generated(source):
    if source == "commands":
        return table(("Command or option", "Meaning"), [row for each in command_tree() for row in command_rows(*each)])
    return keys_table(resolve_name(source))


def regenerate(text):
    return BLOCK.sub(lambda block: block[1] + generated(block[2]) + block[3], text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerate(page.read_text(encoding="utf-8")), encoding="utf-8")
