"""What the functions of one kernel share while they are translated."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from .captures import Captures
from .memory import Memory
from .messages import Messages
from .source import Source
from .values import Type


@dataclass
class Unit:
    is_fragment: bool
    memory: Memory = field(default_factory=Memory)
    messages: Messages = field(default_factory=Messages)
    captures: Captures = field(default_factory=Captures)
    #: The text of each helper.
    functions: list[str] = field(default_factory=list)
    #: For a helper and its argument types: the symbol, the result, and the depth from which
    #: that may be shared.
    instances: dict[Hashable, tuple[str, Type, int | None]] = field(default_factory=dict)
    #: The chain of calls that is being translated.
    active: list[Source] = field(default_factory=list)
