"""Options of the command line, made from their declarations."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar, get_args, get_origin

import click

from bpe_toolkit._runtime.options import Declaration, alternatives, declarations

Command = TypeVar("Command", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
out_option = click.option(
    "-o", "--out", required=True, metavar="OUT", help="A folder, or one file if it ends in .json."
)
inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1)


def declared(group: type) -> Callable[[Command], Command]:
    """Add a group's options to a command, which gets them under their names in Python."""

    def decorate(command: Command) -> Command:
        for name, declaration in reversed(declarations(group).items()):
            if declaration.option.flag != "":
                command = _click_option(name, declaration)(command)
        return command

    return decorate


def require_inputs(inputs: Sequence[str], options: dict[str, Any]) -> None:
    if not inputs and options["corpora"] is None:
        raise click.UsageError("Missing argument 'INPUT...'.")


def _click_option(name: str, declaration: Declaration) -> Callable[[Command], Command]:
    option, types = declaration
    flag = option.flag or "--" + name.replace("_", "-")
    if types == (bool,):
        flags = f"{flag}/--no-{flag[2:]}" if option.default else flag
        return click.option(flags, name, is_flag=True, default=option.default, show_default=True, help=option.help)
    if declaration.repeats:
        kinds = alternatives(next(get_args(kind)[0] for kind in types if get_origin(kind) is Sequence))
        settings: dict[str, Any] = {"multiple": True, "callback": _none_if_absent, "help": f"{option.help} Repeatable."}
    else:
        kinds, settings = types, {"default": option.default, "show_default": True, "help": option.help}
    return click.option(flag, name, type=_click_type(kinds), metavar=option.metavar, **settings)


def _click_type(kinds: tuple[Any, ...]) -> Any:
    if get_origin(kinds[0]) is Literal:
        return click.Choice(get_args(kinds[0]))
    return str if str in kinds else kinds[0]


def _none_if_absent(_context: click.Context, _option: click.Parameter, values: tuple[Any, ...]) -> list[Any] | None:
    return list(values) or None
