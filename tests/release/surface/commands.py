"""Commands, with their options and arguments, each as the schema of one object."""

import click

from tests.release.command_line import main
from tests.release.surface import schemas


def describe():
    return dict(_commands("procuregraph", main()))


def _commands(name, command):
    fields, required, position = {}, [], 0
    for parameter in command.params:
        spellings = [*parameter.opts, *parameter.secondary_opts]
        if isinstance(parameter, click.Argument):
            spellings = [f"argument {(position := position + 1)}"]
        if not getattr(parameter, "hidden", False):
            fields |= dict.fromkeys(spellings, _value(parameter))
            required += spellings * parameter.required
    yield name, {"properties": fields, "required": required}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            yield from _commands(f"{name} {word}", command.get_command(context, word))


def _value(parameter):
    value = {"type": "flag" if getattr(parameter, "is_flag", False) else "value"}
    if parameter.multiple or parameter.nargs == -1:
        value = {"anyOf": [value, {"type": "several values"}]}
    elif isinstance(parameter.type, click.Choice):
        value["enum"] = list(parameter.type.choices)
    for limit, bound in (("minimum", "min"), ("maximum", "max")):
        if getattr(parameter.type, bound, None) is not None:
            value[limit] = getattr(parameter.type, bound)
    if type(parameter.default) in (str, int, float):
        value["default"] = parameter.default
    return value


def breaks(old, new):
    for name, was in old.items():
        if name in new:
            yield from schemas.breaks(was, new[name], name, sent=True)
        else:
            yield f"{name} is gone"
