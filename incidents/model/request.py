"""The asking for approval of a plan, and its answer."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from incidents.authority.levels import Autonomy
from incidents.steps import OwnerStep, Plan, Step


class Outcome(StrEnum):
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


class Mandate(Struct, frozen=True):
    """What stands in for an approval at L3 and L4."""

    level: Autonomy
    cause: str
    granted_by: str | None
    """None where the configuration lists the cause."""


class Decision(Struct, frozen=True):
    outcome: Outcome
    at: datetime
    by: str | None = None
    mandate: Mandate | None = None
    choice: str | None = None
    """The key of the option that was chosen, where the plan has some."""


class Request(Struct, frozen=True):
    """One asking for approval. Its id is what the buttons carry."""

    id: str
    incident_id: int
    number: int
    plan: Plan
    expires_at: datetime
    decision: Decision | None = None
    """It is approved once its first step is. Later steps wait for their own approvers."""
    approved: dict[int, str] = {}
    """Who has approved each step, by its place in the plan."""
    countersigned: dict[str, tuple[str, ...]] = {}
    """Who has added their approval to those, by the role in which they did."""
    asked_by: str | None = None
    """None where Headwater itself proposed it."""
    begun: int = 0
    """How many of its first steps need nothing more to be sent."""

    @property
    def deciders(self) -> set[str]:
        """Who has approved a step that is the domain's to allow, and not some owner's."""
        steps = self.plan.steps
        return {by for n, by in self.approved.items() if not isinstance(steps[n], OwnerStep)}

    @property
    def mandate(self) -> Mandate | None:
        return self.decision.mandate if self.decision else None

    @property
    def to_tell(self) -> tuple[str, ...]:
        """Who has to hear if it goes wrong."""
        if self.mandate:
            return self.plan.approvers
        return (self.decision.by,) if self.decision and self.decision.by else ()

    @property
    def left(self) -> tuple[Step, ...]:
        """The steps that nobody has approved yet."""
        return tuple(step for n, step in enumerate(self.plan.steps) if n not in self.approved)

    @property
    def awaited(self) -> tuple[str, ...]:
        return self.yet_to_sign(Plan(self.plan.domain, self.left).approvers)

    @property
    def signers(self) -> tuple[str, ...]:
        return tuple(user for users in self.countersigned.values() for user in users)

    def yet_to_sign(self, approvers: tuple[str, ...]) -> tuple[str, ...]:
        """A step is never shown as waiting for nobody."""
        return tuple(person for person in approvers if person not in self.signers) or approvers
