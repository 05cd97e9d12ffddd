"""Directories that need no database."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal

from workflows.core.state import Person, UserId
from workflows.core.world import Profile

_BOSS = "manager of "


class Roster:
    """Exactly these people, known by username."""

    def __init__(self, profiles: Iterable[Profile] = ()) -> None:
        self._named: dict[str, Profile] = {}
        self._by_id: dict[UserId, Profile] = {}
        self._holders: defaultdict[str, dict[UserId, None]] = defaultdict(dict)
        for profile in profiles:
            self.add(profile)

    def add(self, profile: Profile) -> None:
        """Adds a person, or replaces the one of that username."""
        if old := self._named.get(profile.person.username):
            del self._by_id[old.person.id]
            for role in old.roles:
                self._holders[role].pop(old.person.id, None)
        self._named[profile.person.username] = self._by_id[profile.person.id] = profile
        for role in profile.roles if profile.active else ():
            self._holders[role][profile.person.id] = None

    def __getitem__(self, username: str) -> Profile:
        return self._named[username]

    def __contains__(self, username: object) -> bool:
        return username in self._named

    def find(self, references: Sequence[str]) -> Mapping[str, Person]:
        return {text: found.person for text in references if (found := self._named.get(text)) and found.active}

    def profiles(self, users: Collection[UserId]) -> Mapping[UserId, Profile]:
        return {user: self._by_id[user] for user in users if user in self._by_id}

    def holders(self, role: str, most: int) -> Sequence[UserId]:
        return [user for user, _place in zip(self._holders[role], range(most), strict=False)]


class StandIns:
    """A company in which everybody exists. `Finance #2` holds the role Finance, and `manager of ann` may approve any
    amount for ann."""

    def find(self, references: Sequence[str]) -> Mapping[str, Person]:
        return {text: Person(text, text) for text in references if text}

    def profiles(self, users: Collection[UserId]) -> Mapping[UserId, Profile]:
        return {user: self.profile(str(user)) for user in users}

    def profile(self, name: str) -> Profile:
        role, mark, number = name.rpartition(" #")
        roles = frozenset([role] if mark and number.isdigit() and not name.startswith(_BOSS) else [])
        return Profile(Person(name, name), True, roles, _BOSS + name, Decimal(10**64 - 1))

    def holders(self, role: str, most: int) -> Sequence[UserId]:
        return [f"{role} #{number}" for number in range(1, most + 1)]
