"""What the functions of one kernel share while they are translated."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import Diagnostic
from .captures import Captures
from .memory import Memory
from .messages import Messages
from .source import Located, Source
from .values import Type


class Instance(NamedTuple):
    """A helper, translated for one list of argument types."""

    symbol: str
    result: Type
    #: The depth from which the result may be shared.
    shared_depth: int | None
    warnings: list[Diagnostic]


@dataclass
class Unit:
    #: 0 for a fragment kernel.
    workgroup_invocations: int
    memory: Memory
    messages: Messages = field(default_factory=Messages)
    captures: Captures = field(default_factory=Captures)
    #: The text of each helper.
    functions: list[str] = field(default_factory=list)
    instances: dict[Hashable, Instance] = field(default_factory=dict)
    #: The chain of calls that is being translated.
    active: list[Source] = field(default_factory=list)
    #: The first call of a subgroup operation.
    subgroup_use: tuple[Source, Located] | None = None

    @property
    def is_fragment(self) -> bool:
        return self.workgroup_invocations == 0
