"""The receipt: the reply that ends a mended incident's thread."""

from datetime import datetime

from checks.credits.wording import amount, node_name
from checks.quality import Standing
from checks.watches import named
from connectors.slack import Message
from core.clock import format_moment
from core.durations import format_duration
from core.wording import count, quote, series
from handlers.cards import authority, steps
from handlers.cards.markup import (
    Markup,
    Mention,
    Paragraph,
    addressing,
    asker,
    bold,
    bulleted,
    code_block,
    code_pieces,
    compose,
    footnote,
    labelled,
    lines,
    link,
    listed,
    markup,
    paragraph,
)
from handlers.cards.plan import covering, undo
from incidents.events import Approved, Costed, Countersigned, RunCost, RunEnded
from incidents.model import Wish
from incidents.receipts import Receipt
from incidents.steps import Option


def render(receipt: Receipt, mention: Mention) -> Message:
    failures, approval = receipt.verified.failures, receipt.approval
    wish = receipt.wish
    tables = listed(dict.fromkeys(named(failure.subject) for failure in failures), most=3)
    what = f"{wish.summary} done" if wish else markup(tables, " mended")
    took = format_duration(receipt.elapsed)
    title = markup(": ", what, f" and verified in {took}")
    if chore := wish and wish.chore:
        title = markup(f": {chore.title} · done in {took}")
    before = [failure.result.message for failure in failures]
    after = [message for failure in failures for message in failure.recovery]
    after += [result.message for result in receipt.verified.backfilled]
    proof = next((each.proof for each in reversed(receipt.steps) if each.proof), approval.proof)
    given: list[tuple[Approved | Countersigned, datetime]] = [*receipt.approvals]
    given += receipt.countersigned
    return compose(
        [
            paragraph("✅ ", bold("Receipt", title)),
            _asked(wish, mention)
            if wish and not wish.is_found
            else labelled("Found" if chore else "Cause", approval.cause.summary),
            labelled(
                "Approved",
                listed(
                    (_approval(*each, mention) for each in given),
                    most=5,
                ),
                ".",
            ),
            *_chosen(approval.choice, mention),
            bulleted("Done", _done(receipt, mention)),
            labelled("Proof", proof.summary) if proof else None,
            labelled("Ran", listed(map(_run, receipt.runs), most=10), ".")
            if receipt.runs
            else None,
            _cost(receipt.cost) if receipt.cost else None,
            bulleted("Before", before),
            bulleted("After", after, most=12),
            _others(receipt),
            labelled("Undo", undo(approval.plan))
            if not chore or any(step.undo for step in approval.plan.steps)
            else None,
            authority.undo_button(approval.request_id if receipt.can_be_undone else None),
            *_diff(approval.plan.diff),
            footnote(
                f"Ledger entry {receipt.entry.seq} {quote(receipt.entry.hash[:12])}",
                f"plan {quote(approval.plan_hash[:12])}",
            ),
        ],
        text=markup("Receipt", title),
    )


def _asked(wish: Wish, mention: Mention) -> Paragraph:
    why = f": {quote(wish.reason)}" if wish.reason else "."
    return labelled("Asked", "by ", asker(wish.by, mention), covering(wish.interval), why)


def _chosen(choice: Option | None, mention: Mention) -> list[Paragraph | None]:
    if not choice:
        return []
    changes = [markup(addressing(each.owners, mention), each.summary) for each in choice.changes]
    return [
        labelled("Chosen", choice.summary, "."),
        paragraph(code_block(choice.code)) if choice.code else None,
        bulleted("To change", changes, most=15),
    ]


def _diff(diff: str | None) -> list[Paragraph]:
    pieces = code_pieces(diff) if diff else []
    return [paragraph("The diff is further up in this thread.")] if pieces[2:] else pieces


def _approval(approval: Approved | Countersigned, at: datetime, mention: Mention) -> Markup:
    if isinstance(approval, Approved) and approval.mandate:
        return markup(authority.under(approval.mandate, mention), ", ", format_moment(at))
    where = ", on the host" if approval.on_host else ""
    role = (
        f" for {quote(approval.freeze)}"
        if isinstance(approval, Countersigned) and approval.freeze
        else ""
    )
    return markup("by ", mention(approval.by or ""), role, ", ", format_moment(at), where)


def _done(receipt: Receipt, mention: Mention) -> list[Markup]:
    """What was done besides the runs."""
    pull = (
        markup(" (", link(receipt.pull_request, "pull request"), ")")
        if receipt.pull_request
        else ""
    )
    return [
        *(
            markup(
                each.step.summary,
                pull if each.step.kind == "merge_diff" else "",
                steps.how_it_shows(each, mention),
            )
            for each in receipt.steps
        ),
        *(
            markup(each.errand.summary, ", as reported by ", mention(each.by))
            for each in receipt.errands
        ),
    ]


def _run(ended: RunEnded) -> Markup:
    job, run = ended.step.what, ended.run
    if run is None:
        return markup(f"{job} (outcome unknown)")
    took = f" in {format_duration(run.duration)}" if run.duration is not None else ""
    return markup(f"{job} (", link(run.url, run.state.value), f"{took})")


def _cost(cost: Costed) -> Paragraph | None:
    said = [_credits(each, cost.hitch) for each in cost.runs]
    if len(said) == 1:
        return labelled("Cost", *said)
    return bulleted("Cost", [f"{quote(e.job)}: {s}" for e, s in zip(cost.runs, said, strict=True)])


def _credits(run: RunCost, hitch: str | None) -> str:
    found = run.found
    queries = count(found.queries, "query")
    if not found.queries:
        return f"Unknown. {hitch or 'No query in its time can be traced to the run.'}"
    if found.credits is None:
        return f"Unknown. Snowflake attributes no credits to its {queries}."
    whose = series([*map(node_name, found.nodes)], most=3)
    if found.is_mixed:
        said = (
            f"Up to {amount(found.credits)}. More than one run built {whose} in that time, "
            f"and their {queries} cannot be told apart."
        )
    elif found.invocations:
        invocations = series([*map(quote, found.invocations)], most=2)
        said = f"{amount(found.credits)}, for {queries} of dbt's invocation {invocations}."
    else:
        said = (
            f"{amount(found.credits)}, for {queries} of {whose}. dbt's comments name no "
            "invocation, so the rest of the run is not counted."
        )
    if found.unpriced:
        said += f" Snowflake gives no figure for {found.unpriced:,} of them."
    shared = series([f"incident {id}" for id in run.shared_with], most=5)
    return f"{said} The run served {shared} too." if shared else said


def _others(receipt: Receipt) -> Paragraph | None:
    others, more = receipt.verified.others, receipt.verified.more_passed
    if not others:
        return None
    short = [r.message for r in others if Standing.of(r) is not Standing.PASSING]
    tables = listed(map(quote, dict.fromkeys([*(each.subject for each in others), *more])), most=5)
    checks = len(others) + sum(more.values())
    passed = f"{checks - len(short):,} of " if short else ""
    summary = markup(
        f"{passed}{count(checks, 'check' if receipt.wish else 'other check')} passed, on ",
        tables,
        ".",
    )
    rest = markup(" These did not pass before the run either:\n", lines(short, most=5))
    return labelled("Checked" if receipt.wish else "Also checked", summary, rest if short else "")
