"""What `step` cannot know and asks of its caller. The live engine and a dry run differ only in this."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import tzinfo
from decimal import Decimal
from typing import Any, Literal, Protocol

from msgspec import Struct

from workflows.core.calendars import Calendar
from workflows.core.graph import Action, Binding, Graph
from workflows.core.state import Person, TaskStatus, UserId


class Profile(Struct, frozen=True, omit_defaults=True):
    """A person in the instance's company. Only an `active` one, an enabled account that belongs there, holds tasks."""

    person: Person
    active: bool = True
    roles: frozenset[str] = frozenset()
    manager: UserId | None = None
    limit: Decimal | None = None


class Blocked(Exception):
    """An inline action cannot go on until an administrator has mended something. It becomes an incident."""


class People(Protocol):
    def find(self, references: Sequence[str]) -> Mapping[str, Person]:
        """The active member that each key or username names. One that names nobody, or two people, is left out."""

    def profiles(self, users: Collection[UserId]) -> Mapping[UserId, Profile]:
        """Deleted accounts are left out."""

    def holders(self, role: str, most: int) -> Sequence[UserId]:
        """Up to `most` active holders of the role."""


class World(People, Protocol):
    @property
    def zone(self) -> tzinfo: ...

    @property
    def instance_url(self) -> str: ...

    def may(self, right: Literal["start", "manage"]) -> bool:
        """Whether the actor has this permission on the definition."""

    def covered(self) -> Sequence[Profile]:
        """Those for whom the actor now stands in, on this workflow."""

    def calendar(self, name: str) -> Calendar | None: ...

    def closed_tasks(self, node: str, task: int) -> tuple[str, Collection[TaskStatus]]:
        """The node and status of a task of a closed visit; without a task, the statuses of the node's last visit."""

    def perform(self, action: Action, node: str, variables: Mapping[str, Any]) -> Any:
        """Runs an inline action and gives its result."""

    def run_sql(self, sql: str, variables: Mapping[str, Any]) -> None: ...

    def read_record(self, binding: Binding) -> Mapping[str, Any] | None:
        """The bound fields' values. The record stays locked until the call ends."""

    def write_record(self, binding: Binding, status: str | None, values: Mapping[str, Any] | None) -> bool:
        """Whether there was such a record."""

    def replace_status(self, binding: Binding, old: str, new: str) -> bool:
        """Whether the record had the old status, and took the new one. It never refuses."""


class Happening(Protocol):
    """An event as the journal gives it back. `keys` has the keys of its people, and of its `actor`."""

    @property
    def type(self) -> str: ...
    @property
    def node(self) -> str | None: ...
    @property
    def decision(self) -> str | None: ...
    @property
    def data(self) -> Mapping[str, Any]: ...
    @property
    def keys(self) -> Mapping[str, UserId]: ...


class Archive(Protocol):
    """What a migration asks besides. Only the live engine's world has versions and a history."""

    @property
    def pinned(self) -> tuple[int, str]:
        """The key and hash of the instance's version."""

    def version(self, key: int, hash: str) -> Graph: ...

    def pin(self, key: int, hash: str) -> Graph:
        """Makes this the instance's version."""

    def history(self) -> Iterable[Happening]: ...
