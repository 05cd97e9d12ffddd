"""The sizes past which input is refused. The SIGNOFF_LIMITS setting overrides any of them by name."""

from dataclasses import dataclass

KIB = 1024
MIB = 1024 * KIB


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    definition_bytes: int = 2 * MIB
    definition_nodes: int = 2000
    context_bytes: int = 256 * KIB
    context_depth: int = 32
    expression_length: int = 4000
    expression_depth: int = 32
    comment_length: int = 10_000
    automatic_steps: int = 1000
    gate_tasks: int = 1000
    rendered_bytes: int = MIB
    batch_items: int = 1000
    upload_bytes: int = 25 * MIB
    sql_seconds: float = 10
    webhook_seconds: float = 30
    webhook_reply_bytes: int = MIB


DEFAULT_LIMITS = Limits()
