"""Tokens, cache share, context and cost, in words."""

from doorsill.core.language import figure, tr
from doorsill.core.messages.chats import Usage


def cost_words(usage: Usage) -> str:
    if usage.cost is None:
        return tr("cost not known")
    if usage.cost < 0.001:
        return tr("under {amount}", amount=figure("$0.001"))
    digits = 2 if usage.cost >= 0.1 else 3
    return tr("about {amount}", amount=figure(f"${usage.cost:.{digits}f}"))


def usage_line(usage: Usage) -> str:
    read = usage.input + usage.cache_read + usage.cache_write
    facts = [
        tr("{read} tokens in", read=figure(f"{read:,}")),
        tr("{count} out", count=figure(f"{usage.output:,}")),
    ]
    if usage.cache_read:
        facts.append(tr("{number}% cached", number=usage.cache_read * 100 // read))
    if usage.context and usage.context_limit:
        facts.append(
            tr("context {number}% full", number=usage.context * 100 // usage.context_limit or "<1")
        )
    # The cost comes first, because a narrow window cuts off the end.
    cost = [cost_words(usage)] if usage.cost is not None else []
    cost += [tr("price assumed")] if usage.price_assumed else []
    return " · ".join(cost + facts)


def usage_details(usage: Usage) -> str:
    held = (
        tr(
            "In the context: {context} of {context_limit}",
            context=figure(f"{usage.context:,}"),
            context_limit=figure(f"{usage.context_limit:,}"),
        )
        if usage.context_limit
        else tr("In the context: {context}", context=figure(f"{usage.context:,}"))
    )
    cost = (
        tr("There is no cost estimate: this model's price is not known.")
        if usage.cost is None
        else tr("Estimated cost: {amount}", amount=figure(f"${usage.cost:,.4f}"))
    )
    if usage.price_assumed:
        cost += "\n" + tr("A model without a known price was counted at the highest known price.")
    return (
        tr(
            "Input: {input} tokens\nRead from the cache: {cache_read}\nWritten to the "
            "cache: {cache_write}\nOutput: {output}",
            input=figure(f"{usage.input:,}"),
            cache_read=figure(f"{usage.cache_read:,}"),
            cache_write=figure(f"{usage.cache_write:,}"),
            output=figure(f"{usage.output:,}"),
        )
        + f"\n{held}\n{cost}"
    )
