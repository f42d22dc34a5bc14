"""The account check's plan and findings in words."""

from collections import Counter

from doorsill.core.formats.account_words import FEATURE_NAMES, PROVIDER_NAMES
from doorsill.core.formats.spending_words import dollars
from doorsill.core.language import marked, tr, tr_in
from doorsill.core.messages.account_check import (
    CheckName,
    CheckOutcome,
    CheckPlan,
    CheckReason,
    CheckReport,
    Finding,
)
from doorsill.core.text import one_line, visible

CHECK_NAMES: dict[CheckName, str] = {
    "reply": marked("A reply"),
    "thinking": marked("Adaptive thinking"),
    "thinking_display": marked("Summaries of thinking"),
    "thinking_replay": marked("Thinking replayed"),
    "effort": marked("The effort setting"),
    "compaction": marked("Compaction accepted"),
    "tool_call": marked("A tool call"),
    "tool_changes": marked("A tool added in mid-chat"),
    "tool_search": marked("Tool search"),
    "caching": marked("The prompt cache"),
    "documents": marked("A document"),
    "citations": marked("Citations from a document"),
    "web_search": marked("Web search"),
    "web_fetch": marked("Web fetch"),
    "code_execution": marked("Code execution"),
}
_REASONS: dict[CheckReason, str] = {
    "refused": marked("The provider refused it."),
    "unfinished": marked("The reply ended early."),
    "no_text": marked("The reply had no text."),
    "no_thinking": marked("The model chose not to think."),
    "empty_thinking": marked("The thinking came back empty."),
    "not_used": marked("The model did not use the tool."),
    "not_found": marked("The search ran, but did not find the tool."),
    "not_arrived": marked(
        "The reply lacks the word that was sent, so that did not reach the model."
    ),
    "taken_for_custom": marked("The provider passed the call back instead of running it."),
    "tool_error": marked("The tool reported an error."),
    "cache_not_reported": marked("The provider reported no use of the cache."),
    "cache_not_read": marked("Writing to the cache was billed, but nothing was read from it."),
    "no_citation": marked("The answer cited nothing."),
    "not_offered": marked("The provider does not offer it."),
    "not_for_model": marked("Doorsill does not use it with this model."),
    "needs_earlier": marked("It depends on an earlier check."),
}


def plan_text(plan: CheckPlan) -> str:
    model = visible(plan.model)
    if plan.cost is None:
        return tr(
            "The check sends some short requests to {model}, whose price is not known.", model=model
        )
    cost = dollars(max(plan.cost, 0.01))
    if plan.price_assumed:
        return tr(
            "The check sends some short requests to {model}, whose price is not known. "
            "At the highest known price they cost about {amount}.",
            model=model,
            amount=cost,
        )
    return tr(
        "The check sends some short requests to {model}. They cost about {amount} in all.",
        model=model,
        amount=cost,
    )


def explanation(finding: Finding) -> str:
    sentences = [tr(_REASONS[finding.reason]) if finding.reason else ""]
    if finding.set_aside:
        sentences.append(tr("Set aside: {feature}.", feature=tr(FEATURE_NAMES[finding.set_aside])))
    return visible(" ".join(filter(None, [*sentences, one_line(finding.said, 600)])))


def outcome_label(outcome: CheckOutcome) -> str:
    return {
        "holds": tr_in("check", "Works"),
        "fails": tr_in("check", "Fails"),
        "unclear": tr_in("check", "Unclear"),
        "skipped": tr_in("check", "Skipped"),
    }[outcome]


def finding_line(finding: Finding) -> str:
    outcome, name = outcome_label(finding.outcome), tr(CHECK_NAMES[finding.check])
    outcome = outcome.upper() if finding.outcome == "fails" else outcome.lower()
    width = max(len(tr(each)) for each in CHECK_NAMES.values()) + 1
    return f"{outcome:<8} {name:<{width}} {explanation(finding)}".rstrip()


def summary(report: CheckReport) -> str:
    counts = Counter(finding.outcome for finding in report.findings)
    figures = [
        tr_in("check", "{outcome}: {count}", outcome=outcome_label(outcome), count=count)
        for outcome, count in counts.items()
    ]
    if report.cost is not None:
        figures.append(tr("Cost: {amount}", amount=dollars(report.cost)))
    lines = [" · ".join(figures)]
    if any(finding.set_aside for finding in report.findings):
        lines.append(
            tr(
                "Chats with this model go without what was set aside, for 30 days or until "
                "a later check finds that it works."
            )
        )
    return "\n".join(lines)


def report_text(report: CheckReport) -> str:
    provider = PROVIDER_NAMES[report.provider]
    if report.custom_address:
        provider = (
            tr("a gateway")
            if report.provider == "anthropic"
            else tr_in("check", "{provider}, own address", provider=provider)
        )
    heading = tr(
        "Doorsill {version} account check, {day}\nProvider: {provider}\nModel: {model}",
        version=report.version,
        day=report.day,
        provider=provider,
        model=visible(report.model),
    )
    return "\n\n".join([heading, "\n".join(map(finding_line, report.findings)), summary(report)])
