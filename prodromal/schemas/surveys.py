"""The file that describes a survey: its tables, keys and domains. docs/surveys.md explains it."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import cache, cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    ValidationError,
    model_validator,
)

from prodromal.errors import InputError, near_matches

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
# A list of names, or one text with spaces between them.
Names = Annotated[list[str], BeforeValidator(lambda v: v.split() if isinstance(v, str) else v)]
# A file's name can have spaces.
Files = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Role = Literal["predictor", "cognition", "test", "design"]
Kind = Literal["numeric", "categorical", "text"]


@cache
def _pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    choices = [translate(choice) for glob in globs for choice in glob.split("|")]
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)


def matches(name: str, globs: Iterable[str]) -> bool:
    """Whether any of the patterns names `name`, in any letter case."""
    return bool(_pattern(tuple(globs)).match(name))


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                hint = near_matches(str(key), cls.model_fields)
                hint = hint or f" The keys here are {', '.join(cls.model_fields)}."
                raise ValueError(f"{key} is not a key.{hint}")
        return given


class Table(_Part):
    """One file. With a `key` its rows are households, and otherwise people."""

    files: Files = Field(min_length=1)
    label: str = ""
    key: Names = []
    # The domain of the columns that no domain names.
    domain: Name | None = None
    tests: bool = False
    # The cycles that have it, if not all do.
    cycles: Names = []


class Domain(_Part):
    """A section of the questionnaire."""

    label: str = ""
    variables: Names = []
    role: Role = "predictor"


class Codes(_Part):
    """What a codebook would say of some variables."""

    variables: Names = Field(min_length=1)
    kind: Kind | None = None
    range: tuple[float, float] | None = None
    missing: dict[str, Name] = {}
    amounts: dict[FiniteFloat, FiniteFloat] = {}


class Trait(_Part):
    """The variables that can give a column of `participants`, and its value for each code."""

    variables: Names
    codes: dict[float, float] = {}


class Part(NamedTuple):
    """One cycle's copy of a table."""

    table_name: str
    cycle: str
    table: Table

    @property
    def files(self) -> list[str]:
        """The patterns of its file's name."""
        return [f"{file}_{self.cycle}" if self.cycle else file for file in self.table.files]


class Placing(NamedTuple):
    """Where a variable belongs."""

    domain: str
    domain_label: str
    role: Role

    @property
    def is_placed(self) -> bool:
        """Whether the description mentions the variable or its table."""
        return self is not UNPLACED


# A column that the description does not mention could be an id or a copy of an outcome.
UNPLACED = Placing("other", "In no domain", "design")


class Survey(_Part):
    """A survey. Its first table lists the participants."""

    name: Name
    person: Names = Field(min_length=1)
    household: Names = []
    cycles: Names = []
    tables: dict[Name, Table] = Field(min_length=1)
    domains: dict[Name, Domain] = {}
    codes: list[Codes] = []
    female: Trait | None = None
    education: Trait | None = None
    # Refuse a column that neither labels, a codebook nor `codes` describe.
    needs_codes: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (first := next(iter(self.tables.values()))).key or first.cycles:
            raise ValueError("the first table lists all the people, so it takes no key or cycles.")
        if bad := [cycle for cycle in self.cycles if not re.fullmatch(r"\w+", cycle, re.ASCII)]:
            raise ValueError(f"the cycle {bad[0]!r} must be letters and digits.")
        for name, table in self.tables.items():
            if not {*table.cycles} <= {*self.cycles}:
                raise ValueError(f"the cycles of {name} must be among the survey's.")
            if table.key and not self.household:
                raise ValueError(
                    f"the rows of {name} are households, so household must name the columns that "
                    "identify one. A study would otherwise split them."
                )
            if table.domain and table.domain not in self.domains:
                hint = near_matches(table.domain, self.domains)
                raise ValueError(f"the domain {table.domain} of {name} is not in domains.{hint}")
        return self

    @cached_property
    def parts(self) -> dict[str, Part]:
        """Each source table by its name in the warehouse, in the description's order."""
        return {
            f"{name}_{cycle.lower()}" if cycle else name: Part(name, cycle, table)
            for name, table in self.tables.items()
            for cycle in table.cycles or self.cycles or [""]
        }

    @property
    def census(self) -> list[str]:
        """The source tables that list the participants, one for each cycle."""
        first = next(iter(self.tables))
        return [name for name, part in self.parts.items() if part.table_name == first]

    @property
    def keys(self) -> list[str]:
        """The pattern of every column that identifies a person or a household."""
        joins = (key for table in self.tables.values() for key in table.key)
        return list(dict.fromkeys([*self.person, *self.household, *joins]))

    def lacking(self, name: str, header: Iterable[str]) -> list[str]:
        """The keys that a source table must have and `header` lacks, with their alternatives."""
        needed = self.parts[name].table.key or self.person
        return [
            key.upper().replace("|", " or ")
            for key in dict.fromkeys([*needed, *self.household * (name in self.census)])
            if not any(matches(column, [key]) for column in header)
        ]

    def placing(self, part: Part, variable: str) -> Placing:
        """The first domain that names a variable, or else its table's."""
        if part.table.tests:
            return Placing(part.table_name, part.table.label or part.table_name, "test")
        named = (name for name, d in self.domains.items() if matches(variable, d.variables))
        if (name := next(named, part.table.domain)) is None:
            return UNPLACED
        return Placing(name, self.domains[name].label or name, self.domains[name].role)

    def rules(self, variable: str) -> Iterator[Codes]:
        """The entries of `codes` that name a variable."""
        return (rule for rule in self.codes if matches(variable, rule.variables))


def read_survey(text: str, place: str) -> Survey:
    """Read a description, or say all that is wrong with it."""
    try:
        # Every value is read as text, so that YAML takes neither 010 for 8 nor `no` for false.
        return Survey.model_validate(yaml.load(text, Loader=yaml.CBaseLoader))
    except yaml.YAMLError as error:
        raise InputError(
            f"{place} cannot be read as YAML: {error}\nPut quotes around a pattern that has * or [."
        ) from None
    except ValidationError as error:
        problems = [
            f"\n  {'.'.join(map(str, problem['loc'])) or 'The file'}: "
            + problem["msg"].removeprefix("Value error, ")
            for problem in error.errors()[:10]
        ]
        raise InputError(f"{place}:{''.join(problems)}\nCorrect it and run again.") from None
