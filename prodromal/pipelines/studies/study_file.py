"""Read a study file, apply its protocols and the user's changes, and explain what is wrong."""

import copy
import tomllib
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from prodromal.errors import InputError, near_matches
from prodromal.pipelines.studies.settings import DEFAULT_PROTOCOL, Study

SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("shipped").glob("*.toml"))}
TEMPLATES = Path(__file__).with_name("templates")
# A kind has a commented template and, in its subpackage, a subclass of `Study`.
KINDS: dict[str, type[Study]] = {
    kind: getattr(import_module(f"{__package__}.{kind}.settings"), f"{kind.title()}Study")
    for kind in sorted(path.stem for path in TEMPLATES.glob("*.toml"))
}

MAX_BYTES = 1_000_000


def template(name: str) -> str:
    """The text of a file to edit: a kind's commented template, or a shipped study."""
    files = {kind: TEMPLATES / f"{kind}.toml" for kind in KINDS} | SHIPPED
    if name not in files:
        raise InputError(
            f"{name!r} is neither a kind of study nor a shipped study. Choose from "
            f"{', '.join(files)}.{near_matches(name, files)}"
        )
    return files[name].read_text(encoding="utf-8")


def load(study: str, changes: Mapping[str, Any]) -> dict[str, Study]:
    """The study under each of its protocols, the chosen one first.

    `changes` has dotted keys. It outranks a protocol, which outranks the rest of the file.
    """
    place = f"{study} (with your --set changes)" if changes else study
    document = _read(study)
    base = validate(_changed(document, changes), place)
    names = [DEFAULT_PROTOCOL, *base.protocols]
    if base.protocol not in names:
        raise InputError(
            f"{place}: protocol is {base.protocol!r} but must be {' or '.join(names)}."
            + near_matches(base.protocol, names)
        )
    rewritten = {}
    for name, protocol in base.protocols.items():
        # The description would no longer be true.
        keys = {key for key, _ in dotted(changes)} & {key for key, _ in dotted(protocol.settings)}
        if keys:
            rewritten[f"protocols.{name}.description"] = (
                f"This run sets {', '.join(sorted(keys))} itself, under every protocol. The {name} "
                "protocol's other settings apply as usual."
            )
    studies = {}
    for name in (base.protocol, *names):
        own = dict(dotted(base.protocols[name].settings)) if name in base.protocols else {}
        changed = _changed(_changed(document, own), {**changes, **rewritten, "protocol": name})
        studies[name] = validate(changed, f"{place}, protocol {name}")
    return studies


def parse_assignment(text: str) -> tuple[str, Any]:
    """Split KEY=VALUE. The value is TOML, or else plain text."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {text}: expected KEY=VALUE, such as --set seed=1.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value


def validate(document: Mapping[str, Any], place: str) -> Study:
    kind = document.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        found = "missing" if kind is None else repr(kind)
        raise InputError(f"{place}: kind is {found} but must be {' or '.join(KINDS)}.")
    try:
        return KINDS[kind].model_validate(document)
    except ValidationError as error:
        # A mistyped key also makes the intended one "missing"; the typo is the better lead.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        lines = "".join(f"\n  {_explain(KINDS[kind], problem)}" for problem in problems[:10])
        raise InputError(f"{place}:{lines}\nNothing was run. Correct this and run again.") from None


def _read(study: str) -> dict[str, Any]:
    path = SHIPPED.get(study) or Path(study).expanduser()
    if not path.is_file():
        raise InputError(
            f"{study} is neither a study file nor a shipped study ({', '.join(SHIPPED)})."
            + near_matches(study, SHIPPED)
        )
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes, too large to be a study file.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} cannot be read as TOML in UTF-8: {error}.") from None


def _changed(document: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    document = copy.deepcopy(document)
    for key, value in changes.items():
        *parents, last = key.split(".")
        table = document
        for parent in parents:
            table = table.setdefault(parent, {})
            if not isinstance(table, dict):
                raise InputError(f"Cannot set {key}: {parent} is a value, not a table of settings.")
        table[last] = copy.deepcopy(value)
    return document


def dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key, as `--set` spells it."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _explain(model: type[Study], problem: ErrorDetails) -> str:
    *parents, last = problem["loc"] or ("",)
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        known = _keys_at(model, parents)
        hint = near_matches(str(last), known) or f" The settings here are {', '.join(known)}."
        return f"{key} is not a setting.{hint}"
    if problem["type"] == "missing":
        return f"{key} is missing."
    if problem["type"] == "value_error":
        return f"{key}{': ' if key else ''}{problem['ctx']['error']}"
    if last == "[key]":
        return (
            f"{key.removesuffix('.[key]')}: a name must be a letter followed by up to 39 letters, "
            "digits or underscores."
        )
    expected = "It should be a table" if problem["type"] == "model_type" else problem["msg"]
    return f"{key} is {problem['input']!r}. {expected.replace('Input', 'It', 1)}."


def _keys_at(table: Any, path: list[int | str]) -> list[str]:
    """The settings allowed at `path` below the model `table`."""
    for part in path:
        if get_origin(table) is dict:
            table = get_args(table)[1]
        else:
            table = table.model_fields[part].annotation
        if type(None) in get_args(table):
            table = get_args(table)[0]
    assert issubclass(table, BaseModel)
    return list(table.model_fields)
