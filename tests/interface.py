"""What users can name: commands, flags, public names, their arguments, and scorers' options.

To record a release, run this with that release on the path:

    python tests/interface.py > tests/data/interface/VERSION.json
"""

import argparse
import inspect
import json
from importlib import import_module

from fluency import cli, scorers

PUBLIC_MODULES = ("fluency", "fluency.ranking", "fluency.study.rating", "rankstats")


def commands(parser):
    """Each command's flags, and its arguments' choices."""
    offered = []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for subcommand in action.choices.values():
                yield from commands(subcommand)
        else:
            offered += action.option_strings
            offered += [f"{action.dest}={choice}" for choice in action.choices or ()]
    yield parser.prog, offered


def arguments(function):
    """Each argument's name, and its place if it can be passed by position."""
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        if argument.kind in (argument.POSITIONAL_OR_KEYWORD, argument.KEYWORD_ONLY):
            yield argument.name
        if argument.kind is argument.POSITIONAL_OR_KEYWORD:
            yield f"{place}:{argument.name}"


def members(owner):
    """A class's public methods and properties, but for those that other libraries give it."""
    ours = [base for base in owner.__mro__ if base.__module__.startswith(PUBLIC_MODULES)]
    for name, member in {k: v for base in reversed(ours) for k, v in vars(base).items()}.items():
        from_sklearn = type(member).__module__.startswith("sklearn")
        if not name.startswith("_") and hasattr(member, "__get__") and not from_sklearn:
            yield name, getattr(owner, name)


def public_objects():
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            found = getattr(module, name)
            yield f"{module.__name__}.{name}", found
            if inspect.isclass(found):
                for attribute, member in members(found):
                    yield f"{module.__name__}.{name}.{attribute}", member


def interface():
    found = {}
    for command in cli.COMMANDS:  # a parser knows the flags of one command only
        for name, flags in commands(cli._parser([command])):
            if name == "fluency" or name.split()[1] == command:
                found[name] = [flag for flag in flags if flag not in ("-h", "--help")]
    for name, thing in public_objects():
        error = inspect.isclass(thing) and issubclass(thing, Exception)
        found[name] = list(arguments(thing)) if callable(thing) and not error else []
    for name in scorers.BUILT_IN:
        scorer = scorers._class(name)
        found[f"scorer {name}"] = [*scorer.defaults, *(f".{name}" for name, _ in members(scorer))]
    return found


if __name__ == "__main__":
    print(json.dumps({name: " ".join(parts) for name, parts in interface().items()}, indent=0))
